// The pages that have been fetched: the one on show and its neighbours.
import { ask } from "../shared/kernel.js";
import { Tile } from "./tile.js";

export class Pages {
  /** `handlers` are those of each Tile. `ontile(page, tile)` hears of each tile that has become ready. */
  constructor(model, handlers, ontile) {
    Object.assign(this, { model, handlers, ontile, byNumber: new Map(), alive: new Set() });
  }

  /** The tiles of all pages that are kept. */
  get tiles() {
    return [...this.alive].flatMap((page) => page.tiles);
  }

  /** A page of this query, from those fetched ahead if it is among them. */
  get(query, number) {
    if (!this.byNumber.has(number)) {
      const page = this.fetch(query, { number });
      page.catch(() => this.byNumber.delete(number));
      this.byNumber.set(number, page);
    }
    return this.byNumber.get(number);
  }

  /** A page afresh, with all others forgotten. `where` has its `number`, and may have an item to be `around`. */
  restart(query, where) {
    this.byNumber = new Map();
    return this.fetch(query, where);
  }

  async fetch(query, where) {
    const { byNumber } = this;
    const page = await ask(this.model, "page", { query, ...where });
    page.tiles = page.items.map((item) => new Tile(item, this.handlers));
    Object.assign(page, { query, fetchedWith: byNumber, filled: null });
    this.alive.add(page);
    if (!byNumber.has(page.number)) byNumber.set(page.number, Promise.resolve(page));
    return page;
  }

  /** Fetch the pictures of a page's tiles in this order, unless they are on their way. Resolves when all are there. */
  fill(page, tiles = page.tiles) {
    const indices = tiles.filter((tile) => !tile.isReady).map((tile) => tile.index);
    const receive = ({ tile: data, buffers }) => {
      if (!this.alive.has(page)) return;
      const tile = page.tiles.find(({ index }) => index === data.index);
      tile.fill(data, buffers);
      this.ontile(page, tile);
    };
    page.filled ??= ask(this.model, "tiles", { query: page.query, indices }, receive).catch((error) => {
      page.filled = null;
      throw error;
    });
    return page.filled;
  }

  /** Drop all but this page and its neighbours. Without a page, drop all. */
  keepAround(shown) {
    for (const page of this.alive) {
      if (shown && page.fetchedWith === this.byNumber && Math.abs(page.number - shown.number) <= 1) continue;
      if (page === shown) continue;
      if (page.fetchedWith === this.byNumber) this.byNumber.delete(page.number);
      this.alive.delete(page);
      for (const tile of page.tiles) tile.dispose();
    }
  }
}
