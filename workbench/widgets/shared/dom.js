// Elements and buttons.

/** An element. Children that are strings become text nodes, so a label can never become markup. */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat().filter((child) => child || child === 0);

/** Replace an element's children. If one of them had the focus, the widget keeps it. */
export function refill(element, ...children) {
  if (element !== document.activeElement && element.contains(document.activeElement)) {
    element.closest(".cw-root")?.focus({ preventScroll: true });
  }
  element.replaceChildren(...present(children));
}

export function button(text, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, text);
}

/** A row of buttons of which one is pressed. Options are {value, text, hint, role, faint}. */
export class Choice {
  constructor(label, onchoose) {
    this.onchoose = onchoose;
    this.el = h("div", { class: "cw-choice", role: "group", "aria-label": label });
  }

  set(options, chosen) {
    const signature = JSON.stringify(options);
    if (signature !== this.signature) {
      this.signature = signature;
      const buttons = options.map(({ value, text, hint, role, faint }) => {
        const attributes = { "data-value": value, "data-role": role, title: hint, class: faint && "cw-faint" };
        return button(text, () => this.onchoose(value), attributes);
      });
      refill(this.el, buttons);
    }
    for (const each of this.el.children) each.setAttribute("aria-pressed", each.dataset.value === String(chosen));
  }
}

/** A strip with a message, which is hidden until it has one. */
export class Message {
  constructor(role = "status") {
    this.el = h("div", { class: "cw-banner", role, hidden: true });
  }

  /** `content` is text or elements. `tone` sets the colour, and `actions` are buttons. */
  show(content, tone = "undecided", ...actions) {
    this.el.hidden = false;
    this.el.dataset.tone = tone;
    refill(this.el, h("div", { class: "cw-grow" }, typeof content === "string" ? h("p", {}, content) : content), actions);
  }

  showClosable(content, tone, ...actions) {
    this.show(content, tone, ...actions, button("✕", () => this.hide(), { class: "cw-quiet", "aria-label": "Close" }));
  }

  hide() {
    refill(this.el);
    this.el.hidden = true;
  }
}

export const blobUrl = (bytes) => URL.createObjectURL(new Blob([bytes]));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const count = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** The share of an element's height that must be on the screen for it to count as in view. */
export const IN_VIEW = 0.75;

/** Whether most of an element's height is inside the window and inside everything that scrolls around it. */
export function isInView(element) {
  const own = element.getBoundingClientRect();
  let [top, bottom] = [Math.max(own.top, 0), Math.min(own.bottom, innerHeight)];
  for (let parent = element.parentElement; parent && parent !== document.body; parent = parent.parentElement) {
    if (parent.scrollHeight <= parent.clientHeight || getComputedStyle(parent).overflowY === "visible") continue;
    const frame = parent.getBoundingClientRect();
    [top, bottom] = [Math.max(top, frame.top), Math.min(bottom, frame.bottom)];
  }
  return own.height > 0 && bottom - top >= IN_VIEW * own.height;
}

/** Scroll a list as little as it takes to show one of its children whole, or else its top. The notebook stays put. */
export function scrollListTo(list, { offsetTop, offsetHeight }) {
  const margin = 4;
  list.scrollTop = Math.min(Math.max(list.scrollTop, offsetTop + offsetHeight + margin - list.clientHeight), offsetTop - margin);
}
