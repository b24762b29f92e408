// A widget's root element: it takes the keys, hides the still picture, and says when the kernel has gone.
import { h, Message } from "./dom.js";
import { ask, KERNEL_GONE, whenKernelGoes } from "./kernel.js";
import { keyName } from "./keymap.js";

/** Gives the root, and the function that the view calls when it is removed. */
export function mount(model, el, name, keymap = null) {
  const alert = new Message("alert");
  const root = h("div", { class: `cw-root ${name}`, tabindex: 0 }, alert.el);
  root.addEventListener("keydown", (event) => routeKey(event, keymap));
  // After a click, Enter and Space should go to the widget rather than press that button again.
  root.addEventListener("click", (event) => {
    if (event.detail && document.activeElement?.matches(".cw-root button")) root.focus({ preventScroll: true });
  });
  el.append(root);
  const stopWatching = whenKernelGoes(model, () => {
    root.classList.add("cw-gone");
    alert.show(KERNEL_GONE, "error");
  });
  const showFailure = () => (model.get("failure") ? alert.show(model.get("failure"), "error") : alert.hide());
  model.on("change:failure", showFailure);
  showFailure();
  const showPicture = hidePicture(root);
  ask(model, "mounted").catch(() => {}); // The kernel holds back the still picture until now.
  function dispose() {
    model.off("change:failure", showFailure);
    stopWatching();
    showPicture();
  }
  return { root, dispose };
}

/**
 * JupyterLab would cut, delete or insert cells on plain keys, so it only gets those that leave
 * the widget (Tab, an unused Escape), run the cell or save the notebook.
 */
function routeKey(event, keymap) {
  const { key, target } = event;
  const command = event.ctrlKey || event.metaKey;
  if (key === "Tab" || (key === "Enter" && (command || event.shiftKey)) || (command && key === "s")) return;
  const native = target.matches("input, select, textarea") || (target.matches("button, summary") && (key === " " || key === "Enter"));
  const used = !native && Boolean(keymap?.press(keyName(event), event));
  if (used) event.preventDefault();
  if (used || key !== "Escape" || native) event.stopPropagation();
}

/** The picture and its caption are the two outputs before the widget's own; see outputs.py. */
function hidePicture(root) {
  let [caption, hidden] = [null, []];
  function hide() {
    hidden = [caption, caption.previousElementSibling].filter(Boolean);
    for (const element of hidden) element.classList.add("cw-behind-widget");
  }
  // JupyterLab replaces the first output's element when its text gives way to the picture.
  const replacements = new MutationObserver(hide);
  const arrival = new ResizeObserver(() => {
    if (!root.isConnected) return;
    arrival.disconnect();
    let output = root;
    for (let depth = 0; depth < 8 && output && !isCaption(output.previousElementSibling); depth++) output = output.parentElement;
    caption = output?.previousElementSibling;
    if (!isCaption(caption)) return;
    hide();
    replacements.observe(caption.parentElement, { childList: true });
  });
  arrival.observe(root);
  return () => {
    for (const observer of [arrival, replacements]) observer.disconnect();
    for (const element of hidden) element.classList.remove("cw-behind-widget");
  };
}

const isCaption = (element) => Boolean(element?.querySelector(".cw-caption-of-picture")) && !element.querySelector(".cw-root, img");
