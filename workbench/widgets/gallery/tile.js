// One item of a gallery page: its picture or crops, its layers, and what has been said of it.
import { blobUrl, h, refill } from "../shared/dom.js";
import { layerNamed } from "../shared/layers.js";
import { Stage } from "../shared/stage.js";

export const VERDICT_TEXT = { good: "✓ Good", bad: "✕ Bad", unsure: "? Unsure" };
const STATE_TEXT = { ...VERDICT_TEXT, saving: "Saving…", failed: "Not saved" };
const NO_OPINION = { verdict: null, note: "" };

export class Tile {
  /** It starts as a placeholder, from `placeholder_json` in tiles.py. */
  constructor({ index, name, crops }, { onselect, onopen }) {
    Object.assign(this, { index, onopen, data: { name, cuts: [] }, isReady: false, pending: [], failed: false, urls: [], stages: [] });
    this.figures = Array.from({ length: crops || 1 }, () => h("figure", {}, h("div", { class: "cw-stage" }), crops > 0 && h("figcaption", {})));
    this.cuts = h("div", { class: "cw-cuts" }, this.figures);
    this.status = h("span", { class: "cw-badges" });
    this.remark = h("div", { class: "cw-remark" });
    this.el = h("div", { class: "cw-tile", role: "option", "aria-busy": "true", "data-index": index, onclick: () => onselect(this) },
      this.cuts,
      h("div", { class: "cw-name" }, h("span", { class: "cw-grow", title: name }, name), this.status),
      this.remark,
    );
  }

  /** `data` is from `tile_json` in tiles.py, and `buffers` has a JPEG for each of its cuts. */
  fill(data, buffers) {
    Object.assign(this, { data, isReady: true, urls: buffers.map(blobUrl) });
    this.stages = data.cuts.map(({ window }, i) => {
      const stage = new Stage();
      stage.setImage(this.urls[i], window);
      stage.image.decode?.().catch(() => {});
      return stage;
    });
    this.figures = data.cuts.map(({ row, caption }, i) =>
      h("figure", { ondblclick: () => this.onopen(row) }, this.stages[i].el, row !== null && h("figcaption", { title: caption }, caption || `#${row + 1}`)));
    const more = data.cuts.some(({ row }) => row !== null) && data.marks - data.cuts.length;
    refill(this.cuts,
      this.figures,
      more > 0 && h("div", { class: "cw-problem" }, `${more} more in the viewer`),
      !data.cuts.length && h("div", { class: "cw-problem" }, h("b", {}, data.kind), data.problem));
    this.el.removeAttribute("aria-busy");
  }

  get canBeJudged() {
    return this.isReady && !this.data.problem;
  }

  get isEdited() {
    return Boolean(this.data.edits?.length);
  }

  /** A verdict is about the layer on show, so it is filed under that layer's `seen`. */
  get opinion() {
    return this.data.opinions?.[this.layer?.seen] ?? NO_OPINION;
  }

  /** The same, with what is still on its way to the kernel. */
  get expected() {
    return Object.assign({}, this.opinion, ...this.pending.filter(({ seen }) => seen === this.layer?.seen));
  }

  /** A tile that is not ready may need one, so it counts as waiting. */
  get awaitsVerdict() {
    return !this.isReady || (this.canBeJudged && !this.isEdited && !this.expected.verdict);
  }

  /** What the kernel needs in order to save a verdict or a note on the marks that are on show. */
  entry(changes) {
    return { index: this.index, seen: this.layer.seen, reading: this.layer.key, inForce: this.data.layers[0].seen, ...changes };
  }

  /** Show a reading, or with `compare` show it beside the one in force. */
  draw(reading, compare) {
    const { layers, edits, cuts } = this.data;
    if (layers) {
      const [right, chosen] = [layers[0], layerNamed(layers, reading)];
      this.layer = compare ? right : chosen;
      const shown = [...(chosen === right ? [] : [chosen]), ...(this.layer === right ? [right, ...edits] : [])];
      for (const [i, { row }] of cuts.entries()) {
        this.stages[i].draw({ layers: row === null ? shown : shown.map((layer) => ({ ...layer, marks: [layer.marks[row]] })) });
      }
    }
    this.drawStatus();
  }

  drawStatus() {
    if (!this.isReady) return;
    const state = this.pending.length ? "saving" : this.failed ? "failed" : this.opinion.verdict;
    this.el.dataset.verdict = state ?? (this.isEdited ? "edited" : "");
    refill(this.status,
      this.data.problem && this.data.cuts.length > 0 && h("span", { class: "cw-flag" }, "unusable"),
      this.isEdited && h("span", { class: "cw-status", "data-verdict": "edited", title: "An edited item counts as bad in the error rate" }, "Edited"),
      state && h("span", { class: "cw-status", "data-verdict": state }, STATE_TEXT[state]));
    const flags = this.data.flags?.map((flag) => h("span", { class: "cw-flag" }, flag));
    const { detail, marks, problem } = this.data;
    const remarks = this.remarks().map((line) => h("p", { title: line }, line));
    const plain = !remarks.length && !problem && (marks ? detail : `No marks · ${detail}`);
    refill(this.remark, (plain || flags?.length > 0) && h("div", { title: plain }, flags, plain), remarks);
  }

  remarks() {
    const { data, opinion } = this;
    const earlier = Object.values(data.opinions ?? {}).filter((other) => other !== opinion);
    const verdict = !opinion.verdict && earlier.findLast((other) => other.verdict)?.verdict;
    const note = opinion.note || earlier.findLast((other) => other.note)?.note;
    return [
      data.problem && data.cuts.length > 0 && data.problem,
      ...(data.assumptions ?? []).map((assumption) => `Assumed: ${assumption}`),
      data.suspicion && `${data.suspicion[0].toFixed(2)} · ${data.suspicion[1]}`,
      verdict && `Was ${verdict} with other boxes`,
      note && (opinion.note ? `“${note}”` : `Earlier note: “${note}”`),
    ].filter(Boolean);
  }

  dispose() {
    for (const stage of this.stages) stage.dispose();
    for (const url of this.urls) URL.revokeObjectURL(url);
  }
}
