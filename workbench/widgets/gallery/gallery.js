// The gallery: pages of tiles that are reviewed by keyboard. This file joins the parts and holds the keys.
// The kernel's side is widget.py.
import { Banner } from "../shared/banner.js";
import { button, Choice, count, counted, h, refill } from "../shared/dom.js";
import { reporter } from "../shared/kernel.js";
import { Keymap } from "../shared/keymap.js";
import { mount } from "../shared/mount.js";
import { ReadingToggle } from "../shared/toggle.js";
import { Browser } from "./browser.js";
import { Filters } from "./filters.js";
import { Footer, VERDICT_KEYS } from "./footer.js";
import { Grid } from "./grid.js";
import { NoteField } from "./note.js";
import { Opened } from "./opened.js";
import { Steps } from "./steps.js";

/** Milliseconds for which new tiles must have been on show, after others were accepted, to be accepted too. */
const TIME_TO_LOOK = 700;
const MODES = [{ value: "images", text: "Images" }, { value: "crops", text: "Crops" }];

class Gallery {
  constructor(model, el) {
    Object.assign(this, { model, report: reporter(model), views: [], isDone: false, hasBegun: false, acceptedAt: null });
    this.lastUndo = Promise.resolve();
    this.grid = new Grid();
    this.banner = new Banner(model, () => this.browser.follow());
    this.toggle = new ReadingToggle(() => this.changeReading());
    this.noteField = new NoteField((tile, note) => this.steps.judge([tile], { note }, this.place));
    this.browser = new Browser(model, {
      handlers: { onselect: (tile) => this.select(this.grid.tiles.indexOf(tile)), onopen: (row) => this.open(row) },
      cursorItem: () => this.grid.tile?.index,
      byUrgency: () => this.grid.byUrgency(),
      onloading: () => this.drawProgress(),
      ontile: (tile) => this.showTile(tile),
      onpage: (...page) => this.showPage(...page),
      onstatus: (status) => this.showStatus(status),
      onerror: (error) => this.banner.say(error.message, "error"),
    });
    this.steps = new Steps(model, { tiles: () => this.browser.pages.tiles, follow: () => this.browser.follow(), say: (text) => this.banner.say(text, "error") });
    this.keymap = new Keymap(this.bindings());
    this.opened = new Opened(model, this.keymap, {
      readingState: this.toggle.state,
      onedit: (tile, answer) => this.noteEdit(tile, answer),
      onshow: () => this.drawReading(),
      onclose: () => this.close(),
    });
    this.build(el);
    this.onscoring = () => this.followScoring(model.get("scoring"));
    model.on("change:scoring", this.onscoring);
    this.browser.jump(this.browser.query, "unjudged");
  }

  bindings() {
    // Until a page is on show, no key can act on it.
    const onPage = (run) => (key, event) => this.browser.page && !this.browser.isLoading && run(key, event);
    const turn = (by) => onPage(() => this.browser.turnTo(this.browser.page.number + by));
    const move = (by) => onPage(() => this.move(by()));
    const isOpen = () => Boolean(this.opened?.isOpen);
    return [
      ...Object.entries(VERDICT_KEYS).map(([key, verdict]) => ({ keys: [key], help: `${verdict}, and move on`, run: onPage((_, event) => this.judge(verdict, event)) })),
      { keys: ["a"], help: "accept as good the rest of the tiles that you have had in view", when: () => !isOpen(), run: onPage((_, event) => this.acceptRest(event)) },
      { keys: ["n"], help: "write a note", run: onPage(() => this.grid.tile?.canBeJudged && this.noteField.open(this.grid.tile)) },
      { keys: ["z", "Ctrl+z"], help: "undo your last step, and go to it", run: () => this.undoInTurn() },
      { keys: ["ArrowLeft", "h"], help: "previous item", run: move(() => -1) },
      { keys: ["ArrowRight", "l"], help: "next item", run: move(() => 1) },
      { keys: ["ArrowUp", "k"], help: "up a row", run: move(() => -this.grid.columns) },
      { keys: ["ArrowDown", "j"], help: "down a row", run: move(() => this.grid.columns) },
      { keys: ["[", "PageUp"], help: "previous page", run: turn(-1) },
      { keys: ["]", "PageDown"], help: "next page", run: turn(1) },
      { keys: ["Enter"], help: "open the item in the viewer", run: onPage(() => this.open()) },
      { keys: ["e"], help: "open the item and edit it", run: onPage(() => this.open().then(() => this.opened.inspector?.editor.setOn(true))) },
      { keys: ["Escape"], help: "close the viewer", when: isOpen, run: () => this.close() },
      ...this.toggle.bindings,
      { keys: ["m"], help: "whole images, or a magnified crop for each mark", run: onPage(() => this.setCrops(!this.browser.query.crops)) },
      this.banner.binding,
    ];
  }

  build(el) {
    const { keymap, browser } = this;
    this.viewChoice = new Choice("Items", (view) => browser.search({ view }));
    this.modeChoice = new Choice("Mode", (mode) => this.setCrops(mode === "crops"));
    this.filters = new Filters(this.model.get("data").choices, (filters) =>
      browser.search({ filters, view: browser.query.view === "suspicion" ? "suspicion" : "all" }));
    this.notice = h("div", { class: "cw-bar cw-notice" });
    this.footer = new Footer(keymap, this.noteField);
    this.helpPlace = h("div", {}, keymap.help);
    this.overview = h("div", {},
      h("div", { class: "cw-bar" }, this.viewChoice.el, h("span", { class: "cw-grow" }), this.filters.el),
      h("div", { class: "cw-bar" }, this.toggle.el,
        h("span", { class: "cw-tools" }, this.modeChoice.el, keymap.button("Edit", "e"), keymap.button("Diagnose", "d"), keymap.icon("?", "?"))),
      this.helpPlace, this.notice, this.grid.el);
    ({ root: this.root, dispose: this.unmount } = mount(this.model, el, "cw-gallery", keymap));
    this.root.append(this.steps.alert.el, this.banner.el, this.overview, this.opened.el, this.footer.el);
  }

  /** Where the gallery is, for undo to come back to. */
  get place() {
    return { query: this.browser.query };
  }

  // Showing

  showPage(page, cursor, { keepScroll, reveal }) {
    const { query } = this.browser;
    if (page.edition !== this.edition && this.edition) this.toggle.reset();
    const isNewListing = page.edition !== this.edition || query.serial !== this.serial;
    // Any other page may have been fetched ahead, and then its count of scores is old.
    if (isNewListing) Object.assign(this, { edition: page.edition, serial: query.serial, scoring: page.scoring, hasBegun: false });
    if (this.acceptedAt !== null) this.acceptedAt = performance.now();
    this.modeChoice.set(MODES, query.crops ? "crops" : "images");
    this.viewChoice.set(this.views, query.view);
    this.filters.show(query.filters);
    this.footer.pager.show(page);
    this.grid.show(page.tiles, query.crops, { keepScroll });
    this.drawReading();
    this.select(cursor, { reveal });
    this.drawProgress();
    this.report({ query, number: page.number });
    // Scoring may have ended while the page was being listed. An item that is being revealed stays where it is.
    if (isNewListing && !reveal) this.followScoring(page.scoring);
  }

  showTile(tile) {
    const { grid } = this;
    if (this.acceptedAt !== null && grid.isOnScreen(tile)) this.acceptedAt = performance.now();
    grid.watch(tile);
    this.drawReading(this.isComplete ? grid.tiles : [tile]);
    this.drawProgress();
    if (tile === grid.tile && this.opened.isOpen) this.open();
  }

  get isComplete() {
    return this.grid.tiles.every((tile) => tile.isReady);
  }

  drawProgress() {
    this.grid.el.classList.toggle("cw-outgoing", this.browser.isLoading);
    this.root.setAttribute("aria-busy", this.browser.isLoading || !this.isComplete);
  }

  showStatus({ views, rate, fix, done }) {
    this.views = views;
    this.viewChoice.set(views, this.browser.query.view);
    this.footer.showRate(rate);
    this.banner.showFix(fix);
    if (done !== this.isDone) {
      this.isDone = done;
      this.say(null);
    }
  }

  /** Tell the reviewer what has just happened. With no text, only say whether the view is done. */
  say(text, ...actions) {
    const done = this.isDone && "Done: every item in this view has a verdict.";
    if (text || done) this.footer.message.show(text || done, text ? "undecided" : "aligned", ...actions);
    else this.footer.message.hide();
  }

  changeReading() {
    this.drawReading();
    this.grid.forgetLooks();
  }

  /** Offer the readings of the page, and draw these tiles under the chosen one. */
  drawReading(tiles = this.grid.tiles) {
    const { toggle } = this;
    const all = this.grid.tiles.flatMap((tile) => tile.data.layers ?? []);
    // Until all tiles are there, the readings of the last page stay on offer, so that the choice among them holds.
    if (!this.isComplete) all.push(...toggle.layers);
    // After a fix, the reading in force can differ from tile to tile, so they all share the first button.
    const title = all.find((layer) => layer.title === "Fixed")?.title ?? all[0]?.title ?? "Resized";
    const mistakes = new Map();
    for (const layer of all.filter(({ role }) => role !== "right")) {
      mistakes.set(layer.key, { ...layer, harmless: layer.harmless && (mistakes.get(layer.key)?.harmless ?? true) });
    }
    toggle.setLayers([{ key: "", title, role: "right" }, ...mistakes.values()]);
    for (const tile of tiles) tile.draw(toggle.state.compare ? toggle.rival : toggle.chosen, toggle.state.compare);
    this.drawNotice();
  }

  followScoring(scoring) {
    const { browser } = this;
    this.scoring = scoring;
    if (browser.query.view !== "suspicion" || browser.isLoading) return;
    // Tiles move by themselves only before the reviewer has begun on them.
    const isIdle = !this.hasBegun && !this.opened.isOpen;
    if (scoring.done === scoring.total && scoring.done > browser.page.scored && isIdle) browser.search({});
    else this.drawNotice();
  }

  drawNotice() {
    const { query, page } = this.browser;
    const parts = [];
    if (query.view === "suspicion" && page) {
      const { done, total, error } = this.scoring;
      const order = page.scored === total ? "Worst first." : `Not in its final order: ${count(page.scored)} of ${count(total)} were scored when this was sorted.`;
      const progress = error ? `Scoring stopped: ${error}.` : page.scored < total && `${count(done)} are scored now.`;
      parts.push([order, progress, "This order has no part in the error rate."].filter(Boolean).join(" "));
      parts.push(done > page.scored && button("Sort again", () => this.browser.search({})));
    }
    if (query.view === "rare") parts.push("One item of each size and model that the sample missed. These are outside the error rate.");
    if (!this.toggle.isRight && !this.toggle.state.compare) parts.push(h("span", { class: "cw-flag" }, "A verdict under this reading is kept, but not counted"));
    refill(this.notice, parts);
  }

  // Moving

  select(cursor, options) {
    this.grid.select(cursor, options);
    if (this.opened.isOpen) this.open();
  }

  /** Move the cursor, on to the next or previous page if need be. Says whether there was anywhere to go. */
  move(by) {
    const { grid, browser } = this;
    const cursor = grid.cursor + by;
    this.hasBegun = true;
    if (cursor >= grid.tiles.length && browser.turnTo(browser.page.number + 1)) return true;
    if (cursor < 0 && browser.turnTo(browser.page.number - 1, Infinity)) return true;
    this.select(cursor, { reveal: true });
    return cursor === grid.cursor;
  }

  setCrops(crops) {
    this.browser.jump({ ...this.browser.query, crops }, this.grid.tile?.index ?? null, { reveal: true });
  }

  async open(row = null) {
    const { tile } = this.grid;
    if (tile && !tile.isReady) return;
    if (!tile?.data.cuts.length) return this.close();
    try {
      await this.opened.open(tile, this.browser.query.view === "suspicion", row);
    } catch (error) {
      this.banner.say(error.message, "error");
      return this.close();
    }
    if (!this.opened.isOpen) return;
    if (this.overview.contains(document.activeElement)) this.root.focus({ preventScroll: true });
    this.overview.hidden = this.footer.accept.hidden = true;
  }

  close() {
    this.opened.close();
    this.helpPlace.append(this.keymap.help);
    this.overview.hidden = this.footer.accept.hidden = false;
    this.grid.select(this.grid.cursor);
  }

  // Deciding

  judge(verdict, event) {
    const { grid, opened } = this;
    // A held key, a double click, or a key pressed while the next picture loads, would judge what nobody has seen.
    if (!grid.tile?.isReady || opened.isLoading || event?.repeat || event?.detail > 1) return;
    if (opened.inspector?.isWhatIf) return opened.inspector.update({ tier: null });
    if (!opened.isOpen && !grid.isOnScreen(grid.tile)) return grid.select(grid.cursor, { reveal: true });
    opened.inspector?.editor.flush();
    this.say(null);
    if (grid.tile.canBeJudged) this.steps.judge([grid.tile], { verdict }, this.place);
    if (!this.move(1)) this.sayLast();
  }

  acceptRest(event) {
    const { grid, browser } = this;
    if (event?.repeat || event?.detail > 1 || performance.now() - (this.acceptedAt ?? -Infinity) < TIME_TO_LOOK) return;
    grid.noteAllInView();
    const waiting = grid.tiles.filter((tile) => tile.awaitsVerdict);
    const seen = waiting.filter((tile) => !grid.unseen(tile).length);
    const rest = waiting.filter((tile) => !seen.includes(tile));
    if (seen.length) this.steps.judge(seen, { verdict: "good" }, this.place, { onlyUnjudged: true });
    Object.assign(this, { hasBegun: true, acceptedAt: performance.now() });
    this.say(rest.length ? `Accepted ${counted(seen.length, "item")}. ${count(rest.length)} more on this page had not been in view.` : null);
    if (rest.length) grid.scrollTo(grid.unseen(rest[0])[0]);
    else if (!browser.turnTo(browser.page.number + 1)) this.sayLast();
  }

  /** If that completes the view, "Done" takes this message's place once the verdict is saved. */
  sayLast() {
    const goBack = button("Go to the first without one", () => {
      this.say(null);
      this.browser.jump(this.browser.query, "unjudged", { reveal: true });
    });
    if (!this.isDone) this.say("That was the last item. Some still have no verdict.", goBack);
  }

  noteEdit(tile, answer) {
    this.hasBegun = true;
    this.steps.noteEdit(tile, answer, this.place);
    answer.then(() => this.browser.follow(), () => {});
  }

  undoInTurn() {
    this.lastUndo = this.lastUndo.then(() => this.undo());
  }

  /** The undone item always comes into view, so that nothing changes out of sight. */
  async undo() {
    const { browser, grid } = this;
    let step;
    try {
      step = await this.steps.undo();
    } catch (error) {
      return this.banner.say(error.message, "error");
    }
    if (!step) return this.say("There is nothing of yours to undo in this gallery.");
    const position = () => grid.tiles.findIndex((tile) => tile.index === step.index);
    if (position() >= 0 && !browser.isLoading) {
      this.select(position(), { reveal: true });
      await browser.follow();
    } else {
      await browser.jump(step.place.query, step.index, { reveal: true });
      if (position() < 0) await browser.search({ view: "all", filters: {} }, step.index);
    }
    this.say(`Undid ${step.text}.`);
  }

  dispose() {
    this.model.off("change:scoring", this.onscoring);
    for (const part of [this.browser, this.grid]) part.dispose();
    this.opened.close();
    this.unmount();
  }
}

export default {
  render({ model, el }) {
    const gallery = new Gallery(model, el);
    return () => gallery.dispose();
  },
};
