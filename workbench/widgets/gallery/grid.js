// The tiles of one page: which is selected, and which have been in view.
import { clamp, h, IN_VIEW, isInView, refill, scrollListTo } from "../shared/dom.js";

/** Milliseconds for which a picture must have been in view, if it no longer is. Scrolling past is not looking. */
const GLANCE = 300;

export class Grid {
  constructor() {
    Object.assign(this, { tiles: [], cursor: 0, inViewSince: new Map(), looked: new Set() });
    this.el = h("div", { class: "cw-tiles", role: "listbox", "aria-label": "Items" }, h("p", { class: "cw-empty" }, "Loading…"));
    this.observer = new IntersectionObserver((entries) => entries.forEach((entry) => this.noteVisibility(entry)), { threshold: IN_VIEW });
  }

  get tile() {
    return this.tiles[this.cursor];
  }

  get columns() {
    return this.tiles.filter((tile) => tile.el.offsetTop === this.tiles[0].el.offsetTop).length || 1;
  }

  show(tiles, crops, { keepScroll = false } = {}) {
    const { scrollTop } = this.el;
    this.tiles = tiles;
    this.el.classList.toggle("cw-crops", crops);
    refill(this.el, tiles.length ? tiles.map((tile) => tile.el) : h("p", { class: "cw-empty" }, "No item matches."));
    this.el.scrollTop = keepScroll ? scrollTop : 0;
    this.forgetLooks();
  }

  /** What was seen under other marks does not count for these. */
  forgetLooks() {
    this.observer.disconnect();
    this.inViewSince.clear();
    this.looked.clear();
    for (const tile of this.tiles) this.watch(tile);
  }

  /** Note from now on when this tile's pictures are in view. */
  watch(tile) {
    for (const figure of tile.figures) this.observer.observe(figure);
  }

  /** The tiles on the screen, and then the others. Of each, those nearest to the cursor come first. */
  byUrgency() {
    const distance = (tile) => Math.abs(this.tiles.indexOf(tile) - this.cursor);
    const nearest = [...this.tiles].sort((a, b) => distance(a) - distance(b));
    const onScreen = nearest.filter((tile) => this.isOnScreen(tile));
    return [...onScreen, ...nearest.filter((tile) => !onScreen.includes(tile))];
  }

  /** With `reveal`, the notebook scrolls too if that is what it takes to show the tile. */
  select(cursor, { reveal = false } = {}) {
    this.cursor = clamp(cursor, 0, Math.max(0, this.tiles.length - 1));
    for (const tile of this.tiles) tile.el.setAttribute("aria-selected", tile === this.tile);
    if (!this.tile) return;
    scrollListTo(this.el, this.tile.el);
    if (reveal && !this.isOnScreen(this.tile)) this.tile.el.scrollIntoView({ block: "nearest" });
  }

  /** Scroll so that this picture comes first, with as many new ones after it as fit. */
  scrollTo(figure) {
    const tile = this.tiles.find(({ figures }) => figures.includes(figure));
    this.select(this.tiles.indexOf(tile));
    const target = figure === tile.figures[0] ? tile.el : figure;
    this.el.scrollTop += target.getBoundingClientRect().top - this.el.getBoundingClientRect().top - 4;
    if (!isInView(figure)) figure.scrollIntoView({ block: "nearest" });
  }

  isOnScreen(tile) {
    return tile.figures.length ? tile.figures.some(isInView) : isInView(tile.el);
  }

  /** The pictures of a tile that have not been in view. A placeholder in view shows nothing. */
  unseen(tile) {
    if (!tile.isReady) return tile.figures;
    return tile.figures.filter((figure) => !this.looked.has(figure) && !isInView(figure));
  }

  /** Count all that is in view now as seen, before it scrolls away. */
  noteAllInView() {
    for (const tile of this.tiles) for (const figure of tile.figures) if (isInView(figure)) this.looked.add(figure);
  }

  noteVisibility({ target, intersectionRatio, time }) {
    if (intersectionRatio >= IN_VIEW) return void this.inViewSince.set(target, time);
    if (time - (this.inViewSince.get(target) ?? time) >= GLANCE) this.looked.add(target);
    this.inViewSince.delete(target);
  }

  dispose() {
    this.observer.disconnect();
  }
}
