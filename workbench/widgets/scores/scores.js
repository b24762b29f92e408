// The gallery of errors, or of differences between two runs. The kernel's side is widget.py.
import { Choice, clamp, h, Message, refill, scrollListTo } from "../shared/dom.js";
import { ask, reporter } from "../shared/kernel.js";
import { Keymap } from "../shared/keymap.js";
import { mount } from "../shared/mount.js";
import { Pager } from "../shared/pager.js";
import { zoomBindings, zoomButtons } from "../shared/stage.js";
import { Card } from "./card.js";

const LAYOUTS = [{ value: "apart", text: "Side by side" }, { value: "together", text: "On one image" }];

class Scores {
  constructor(model, el) {
    const data = model.get("data");
    Object.assign(this, { model, data, report: reporter(model), heading: "All", layout: "apart", page: null, cards: [], cursor: 0, isOpen: false, turn: 0 });
    this.hasTwoRuns = Boolean(data.legends.together);
    const keymap = new Keymap(this.bindings());
    this.lists = new Choice("Images", (heading) => this.load(heading, 0));
    this.layouts = new Choice("Layout", (layout) => this.setLayout(layout));
    this.pager = new Pager(keymap, "image");
    this.error = new Message("alert");
    this.legend = h("span", { class: "cw-legend" });
    this.openTools = h("span", { class: "cw-tools", hidden: true }, zoomButtons(keymap), keymap.button("Close", "Escape"));
    this.grid = h("div", { class: "cw-cards", role: "listbox", "aria-label": "Images" });
    ({ root: this.root, dispose: this.unmount } = mount(model, el, "cw-scores", keymap));
    this.root.append(
      this.error.el,
      h("p", { class: "cw-note" }, data.headline),
      h("div", { class: "cw-bar" }, this.lists.el, h("span", { class: "cw-tools" }, this.openTools, this.hasTwoRuns && this.layouts.el, keymap.icon("?", "?"))),
      keymap.help, this.grid,
      h("div", { class: "cw-bar cw-foot" }, this.legend, this.pager.el));
    this.load("All", 0);
  }

  bindings() {
    const isOpen = () => this.isOpen;
    const move = (by) => () => this.move(by());
    return [
      { keys: ["Enter"], help: "open the image, to zoom in", when: () => !this.isOpen, run: () => this.setOpen(true) },
      { keys: ["Escape", "Enter"], help: "close the image", when: isOpen, run: () => this.setOpen(false) },
      { keys: ["ArrowRight", "l"], help: "next image", run: move(() => 1) },
      { keys: ["ArrowLeft", "h"], help: "previous image", run: move(() => -1) },
      { keys: ["ArrowDown", "j"], help: "next row", run: move(() => this.columns) },
      { keys: ["ArrowUp", "k"], help: "previous row", run: move(() => -this.columns) },
      { keys: ["[", "PageUp"], help: "previous page", run: () => this.turnBy(-1, 0) },
      { keys: ["]", "PageDown"], help: "next page", run: () => this.turnBy(1, 0) },
      { keys: ["t"], help: "the runs side by side, or on one image", when: () => this.hasTwoRuns, run: () => this.setLayout(this.layout === "apart" ? "together" : "apart") },
      ...zoomBindings(() => this.card.stages.slice(0, 1)).map((binding) => ({ ...binding, when: isOpen })),
    ];
  }

  get card() {
    return this.cards[this.cursor];
  }

  get columns() {
    return this.isOpen ? 1 : getComputedStyle(this.grid).gridTemplateColumns.split(" ").length;
  }

  async request(type, args) {
    try {
      return await ask(this.model, type, args);
    } catch (error) {
      this.error.showClosable(error.message, "error");
    }
  }

  async load(heading, number, cursor = 0) {
    const turn = ++this.turn;
    this.root.setAttribute("aria-busy", true);
    const answer = await this.request("page", { heading, number });
    if (turn !== this.turn) return;
    this.root.setAttribute("aria-busy", false);
    if (!answer) return;
    const { buffers, cards, ...page } = answer;
    const jpegs = [...(buffers ?? [])];
    for (const card of this.cards) card.dispose();
    Object.assign(this, { heading, page, cards: cards.map((data) => new Card(data, data.problem ? null : jpegs.shift())) });
    for (const [position, card] of this.cards.entries()) {
      card.el.addEventListener("click", () => this.openAt(position));
    }
    refill(this.grid, cards.length ? this.cards.map((card) => card.el) : h("p", { class: "cw-no-image" }, this.data.empty));
    this.grid.scrollTop = 0;
    this.cursor = clamp(cursor, 0, Math.max(0, cards.length - 1));
    this.lists.set(this.data.lists, heading);
    this.pager.show(page);
    this.draw();
  }

  /** Says whether there is such a page. */
  turnBy(by, cursor) {
    const number = this.page?.number + by;
    const exists = number >= 0 && number < this.page.pages;
    if (exists) this.load(this.heading, number, cursor);
    return exists;
  }

  move(by) {
    const cursor = this.cursor + by;
    if (cursor >= this.cards.length && this.turnBy(1, 0)) return;
    if (cursor < 0 && this.turnBy(-1, Infinity)) return;
    this.cursor = clamp(cursor, 0, Math.max(0, this.cards.length - 1));
    if (this.isOpen) this.draw();
    else this.showCursor();
  }

  openAt(position) {
    if (this.isOpen) return;
    this.cursor = position;
    this.setOpen(true);
  }

  setOpen(isOpen) {
    this.isOpen = isOpen && Boolean(this.card);
    this.draw();
  }

  setLayout(layout) {
    this.layout = layout;
    this.draw();
  }

  draw() {
    const { layout, isOpen, card } = this;
    this.grid.classList.toggle("cw-pairs", this.hasTwoRuns && layout === "apart");
    this.grid.classList.toggle("cw-has-open", isOpen);
    this.openTools.hidden = !isOpen;
    this.layouts.set(LAYOUTS, layout);
    refill(this.legend, Object.entries(this.data.legends[layout]).map(([role, name]) => h("span", { "data-role": role }, name)));
    for (const each of this.cards) each.draw(layout, isOpen && each === card);
    this.showCursor();
    if (this.page) this.report({ heading: this.heading, number: this.page.number, layout, opened: isOpen ? card.data.key : null });
    if (isOpen && !card.isSharp && !card.data.problem) this.sharpen(card);
  }

  async sharpen(card) {
    const answer = await this.request("image", { key: card.data.key });
    if (answer && this.cards.includes(card)) card.sharpen(answer.buffers[0]);
  }

  showCursor() {
    for (const card of this.cards) card.el.setAttribute("aria-selected", card === this.card);
    if (this.card) scrollListTo(this.grid, this.card.el);
  }

  dispose() {
    for (const card of this.cards) card.dispose();
    this.unmount();
  }
}

export default {
  render({ model, el }) {
    const scores = new Scores(model, el);
    return () => scores.dispose();
  },
};
