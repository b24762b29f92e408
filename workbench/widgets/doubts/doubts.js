// The gallery of doubts: one key accepts Claude's text or the page's. The kernel's side is widget.py.
import { button, Choice, clamp, h, isInView, Message, refill, scrollListTo } from "../shared/dom.js";
import { ask, reporter } from "../shared/kernel.js";
import { Keymap } from "../shared/keymap.js";
import { mount } from "../shared/mount.js";
import { Pager } from "../shared/pager.js";
import { DoubtRow, plainText } from "./row.js";

class Doubts {
  constructor(model, el) {
    Object.assign(this, { model, report: reporter(model), status: "", page: null, rows: [], cursor: 0, steps: [], turn: 0, revision: 0 });
    const keymap = new Keymap(this.bindings());
    this.views = new Choice("Doubts", (status) => this.load({ around: "open" }, status));
    this.pager = new Pager(keymap, "doubt");
    [this.error, this.message] = [new Message("alert"), new Message("log")];
    this.summary = h("p", { class: "cw-grow", role: "status" });
    this.list = h("div", { class: "cw-doubt-list", role: "listbox", "aria-label": "Doubts" });
    const action = (text, key) => keymap.button([text, h("kbd", {}, key === "Delete" ? "Del" : key)], key);
    ({ root: this.root, dispose: this.unmount } = mount(model, el, "cw-doubts", keymap));
    this.root.append(
      this.error.el,
      h("div", { class: "cw-bar" }, this.views.el, h("span", { class: "cw-tools" }, keymap.icon("?", "?"))),
      keymap.help, this.list,
      h("div", { class: "cw-bar cw-actions" }, action("Type the text", "v"), action("Delete the mark", "Delete"), action("Undo", "z"), this.pager.el),
      this.message.el, this.summary);
    this.listener = () => this.page && model.get("revision") > this.revision && this.follow();
    model.on("change:revision", this.listener);
    this.load({ around: "open" });
  }

  bindings() {
    // Until a page is on show, no key can act on it. A held key would settle what nobody has seen.
    const onRow = (run) => (key, event) => this.page && this.row && run(key, event);
    const choose = (choice) => onRow((_, event) => event?.repeat || event?.detail > 1 || this.choose(this.row, choice));
    const turn = (by) => onRow(() => this.turnTo(this.page.number + by));
    return [
      { keys: ["c"], help: "Claude's text is right; if it is elsewhere, move the box there", run: choose("claude") },
      { keys: ["p"], help: "take what the page says in Claude's box", run: choose("page") },
      { keys: ["v"], help: "type the right text", run: onRow(() => this.type(this.row)) },
      { keys: ["Delete", "Backspace"], help: "delete the mark: the value is not on the page", run: choose("delete") },
      { keys: ["z", "Ctrl+z"], help: "undo your last step, and go to it", run: () => (this.undoing = Promise.resolve(this.undoing).then(() => this.undo())) },
      { keys: ["ArrowDown", "j"], help: "next doubt", run: onRow(() => this.move(1)) },
      { keys: ["ArrowUp", "k"], help: "previous doubt", run: onRow(() => this.move(-1)) },
      { keys: ["[", "PageUp"], help: "previous page", run: turn(-1) },
      { keys: ["]", "PageDown"], help: "next page", run: turn(1) },
    ];
  }

  get row() {
    return this.rows[this.cursor];
  }

  async request(type, args) {
    try {
      return await ask(this.model, type, args);
    } catch (error) {
      this.error.showClosable(error.message, "error");
    }
  }

  async load(where, status = this.status, cursor = null) {
    const [turn, before] = [++this.turn, this.page];
    this.page = null;
    this.root.setAttribute("aria-busy", true);
    const answer = await this.request("page", { status, ...where });
    if (turn !== this.turn) return;
    this.root.setAttribute("aria-busy", false);
    if (!answer) return void (this.page = before);
    const { buffers, rows, ...page } = answer;
    const rest = [...buffers];
    const handlers = { onselect: (row) => this.select(this.rows.indexOf(row)), onchoose: (row, choice) => this.choose(row, choice) };
    for (const row of this.rows) row.dispose();
    Object.assign(this, { page, status, rows: rows.map((data) => new DoubtRow(data, rest.splice(0, data.places.length), handlers)) });
    refill(this.list, rows.length ? this.rows.map((row) => row.el) : h("p", { class: "cw-empty" }, "No value is in doubt."));
    this.list.scrollTop = 0;
    this.views.set(this.model.get("data").views, status);
    this.pager.show(page);
    this.select(cursor ?? page.cursor);
    this.report({ status, number: page.number });
    await this.follow();
  }

  /** Take in what has been settled, here or elsewhere. */
  async follow() {
    const answer = await this.request("status", { status: this.status, keys: this.rows.map(({ key }) => key) });
    if (!answer) return;
    this.revision = answer.revision;
    this.summary.textContent = answer.summary;
    for (const row of this.rows) if (row.key in answer.states) row.show(answer.states[row.key]);
    if (answer.done && this.rows.length) this.message.show("Done: every doubt in this view is settled.", "aligned");
    else if (this.isDone) this.message.hide();
    this.isDone = answer.done;
  }

  turnTo(number, cursor = 0) {
    const exists = number >= 0 && number < this.page.pages;
    if (exists) this.load({ number }, this.status, cursor);
    return exists;
  }

  select(cursor, reveal = false) {
    this.cursor = clamp(cursor, 0, Math.max(0, this.rows.length - 1));
    for (const row of this.rows) row.el.setAttribute("aria-selected", row === this.row);
    if (!this.row) return;
    scrollListTo(this.list, this.row.el);
    if (reveal && !isInView(this.row.el)) this.row.el.scrollIntoView({ block: "nearest" });
  }

  /** Says whether there was anywhere to go. */
  move(by) {
    const cursor = this.cursor + by;
    if (cursor >= this.rows.length && this.turnTo(this.page.number + 1)) return true;
    if (cursor < 0 && this.turnTo(this.page.number - 1, Infinity)) return true;
    this.select(cursor, true);
    return cursor === this.cursor;
  }

  async choose(row, choice, text = null) {
    if (!this.page) return;
    if (!isInView(row.el)) return this.select(this.rows.indexOf(row), true);
    if (choice === "page" && !plainText(row.data.page)) return this.message.show("Nothing was read there. Type the text, or delete the mark.");
    this.message.hide();
    const saved = this.request("settle", { key: row.key, choice, text });
    this.steps.push({ key: row.key, saved });
    this.select(this.rows.indexOf(row));
    const goBack = button("Go to the first open one", () => (this.message.hide(), this.load({ around: "open" })));
    if (!this.move(1)) this.message.show("That was the last doubt. Some are still open.", "undecided", goBack);
    if (await saved) await this.follow();
  }

  type(row) {
    if (row.texts.querySelector("input")) return;
    const input = h("input", { "aria-label": "The right text", title: "Enter saves, Escape cancels" });
    input.addEventListener("blur", () => input.remove());
    input.addEventListener("keydown", (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      this.root.focus({ preventScroll: true });
      if (event.key === "Enter" && input.value) this.choose(row, "typed", input.value);
    });
    row.texts.append(input);
    input.value = plainText(row.data.claude);
    input.focus();
    input.select();
  }

  async undo() {
    const step = this.steps.pop();
    if (!step) return this.message.show("There is nothing of yours to undo here.");
    const steps = (await step.saved)?.steps ?? [];
    if (!steps.length) return this.undo();
    if (!(await this.request("undo", { steps }))) return this.steps.push(step);
    const position = this.page ? this.rows.findIndex(({ key }) => key === step.key) : -1;
    if (position < 0) return this.load({ around: step.key }, "");
    this.select(position, true);
    await this.follow();
  }

  dispose() {
    this.model.off("change:revision", this.listener);
    for (const row of this.rows) row.dispose();
    this.unmount();
  }
}

export default {
  render({ model, el }) {
    const doubts = new Doubts(model, el);
    return () => doubts.dispose();
  },
};
