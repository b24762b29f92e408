// Moves through the gallery's pages, and keeps the one on show in step with the review log.
import { ask } from "../shared/kernel.js";
import { Pages } from "./pages.js";

export class Browser {
  /**
   * `onpage(page, cursor, options)` shows a page, `onstatus(status)` the state of the review, and
   * `onerror(error)` a failure. `cursorItem()` gives the selected item, and `handlers` are those of each Tile.
   * `ontile(tile)` draws a tile of the page on show that has become ready. `byUrgency()` gives that page's tiles in the order to fetch them.
   */
  constructor(model, { handlers, onloading, onpage, onstatus, ontile, onerror, cursorItem, byUrgency }) {
    Object.assign(this, { model, onloading, onpage, onstatus, onerror, cursorItem, byUrgency, query: structuredClone(model.get("data").query) });
    this.pages = new Pages(model, handlers, (page, tile) => page === this.page && ontile(tile));
    Object.assign(this, { page: null, isLoading: true, turn: 0, revision: 0 });
    this.listener = () => this.page && model.get("revision") > this.revision && this.follow();
    model.on("change:revision", this.listener);
  }

  /** List the items afresh for another view or filter, and go to `around`: an item, or the first "unjudged". */
  search(changes, around = "unjudged") {
    return this.jump({ ...this.query, serial: Math.random(), ...changes }, around);
  }

  jump(query, around, options = {}) {
    const number = query === this.query ? (this.page?.number ?? 0) : 0;
    this.query = query;
    return this.show(this.pages.restart(query, { number, around }), null, options);
  }

  turnTo(number, cursor = 0) {
    if (number < 0 || number >= this.page.pages) return false;
    this.show(this.pages.get(this.query, number), cursor, { reveal: true });
    return true;
  }

  /** With `quietly`, the old page stays in use until the new one is there. */
  async show(promise, cursor, { quietly = false, reveal = false }) {
    const turn = ++this.turn;
    this.isLoading = !quietly || this.isLoading;
    this.onloading(this.isLoading);
    let page;
    try {
      page = await promise;
      if (quietly) await this.pages.fill(page);
    } catch (error) {
      page = null;
      this.onerror(error);
    }
    if (turn !== this.turn) return;
    this.isLoading = false;
    this.onloading(false);
    if (!page) return;
    // The reviewer may have moved on while the page was being fetched.
    const stayed = quietly ? page.tiles.findIndex((tile) => tile.index === this.cursorItem()) : -1;
    this.page = page;
    this.onpage(page, stayed >= 0 ? stayed : (cursor ?? page.cursor), { keepScroll: stayed >= 0, reveal });
    this.pages.keepAround(page);
    if (!page.tiles.every((tile) => tile.isReady)) {
      const filled = this.pages.fill(page, this.byUrgency()).catch(this.onerror);
      await Promise.all([filled, this.follow()]);
    }
    await this.follow();
    if (turn === this.turn && page.number + 1 < page.pages) this.prefetch(page.number + 1);
  }

  async prefetch(number) {
    try {
      const page = await this.pages.get(this.query, number);
      await this.pages.fill(page);
      if (page.revision !== this.revision) this.follow();
    } catch {
      // Turning to the page fetches it again, and shows the error.
    }
  }

  /** Take in what has been saved, here or elsewhere. If that changes what a tile draws, fetch the page again. */
  async follow() {
    const { query, turn } = this;
    let status;
    try {
      status = await ask(this.model, "status", { query, indices: this.pages.tiles.filter((tile) => tile.isReady).map(({ index }) => index) });
    } catch (error) {
      return this.onerror(error);
    }
    this.revision = status.revision;
    let isOutdated = this.page && status.edition !== this.page.edition;
    for (const tile of this.pages.tiles) {
      const state = status.tiles[tile.index];
      if (!state || !tile.canBeJudged) continue;
      isOutdated ||= state.version !== tile.data.version;
      tile.data.opinions = state.opinions;
      tile.drawStatus();
    }
    if (query === this.query) this.onstatus(status);
    if (!isOutdated || turn !== this.turn || this.isLoading) return;
    // After a fix or with a new sample, the review starts over. After an edit, it stays where it is.
    const isNewEdition = status.edition !== this.page.edition;
    this.jump(query, isNewEdition ? "unjudged" : this.cursorItem(), { quietly: !isNewEdition });
  }

  dispose() {
    this.model.off("change:revision", this.listener);
    this.pages.keepAround(null);
  }
}
