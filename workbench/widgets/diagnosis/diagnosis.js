// A diagnosis by itself: the verdict with its button, above the evidence. The kernel's side is widget.py.
import { explained } from "../shared/banner.js";
import { blobUrl, button, h, Message } from "../shared/dom.js";
import { ask } from "../shared/kernel.js";
import { mount } from "../shared/mount.js";

function render({ model, el }) {
  const url = blobUrl(model.get("image"));
  const [verdict, failure] = [new Message(), new Message("alert")];
  const request = (type) => () => ask(model, type).then(() => failure.hide(), (error) => failure.showClosable(error.message, "error"));

  function draw() {
    const { text, change, canApply, applied, verdict: tone } = model.get("data");
    if (applied) verdict.show(explained(`Fix applied. What was found before it: ${text}`, change), "aligned", button("Undo the fix", request("undo")));
    else verdict.show(explained(text, change), tone, canApply && button("Apply the fix", request("apply"), { class: "cw-primary" }));
  }

  const { root, dispose } = mount(model, el, "cw-diagnosis");
  const alt = "The evidence for the diagnosis, and the image before and after the fix";
  root.append(failure.el, verdict.el, h("img", { class: "cw-figure", src: url, alt }));
  draw();
  model.on("change:data", draw);
  return () => {
    model.off("change:data", draw);
    URL.revokeObjectURL(url);
    dispose();
  };
}

export default { render };
