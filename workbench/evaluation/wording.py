"""A run's scores in sentences: the figures, and all that a reader must know to trust them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from workbench.evaluation.coco_map import MOST_BOXES, mean_of
from workbench.evaluation.counts import WRONG_TEXT
from workbench.evaluation.grading import Grade
from workbench.evaluation.scores import NO_RESULT, Scores
from workbench.plurals import counted

NO_SCORES = "Without scores to rank the boxes, mAP depends on their order."

METRIC_NAMES = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "map": "mAP",
    "map50": "mAP50",
    "click_accuracy": "click accuracy",
    "text_accuracy": "text accuracy",
    "combined_f1": "F1 of boxes and clicks",
}

DIFFERENCE_NAMES = {
    "missed": "only before",
    "extra": "only after",
    "duplicate": "repeated",
    "wrong label": "relabelled",
    "loose box": "moved",
    WRONG_TEXT: "with other text",
}
"""What each kind of error is called between two runs, of which neither is the truth."""


def share(value: float | None) -> str:
    """To three decimals, but 1.000 only if nothing is wrong and 0.000 only if nothing is right."""
    if value is None:
        return "n/a"
    return f"{min(max(value, 0.001), 0.999) if 1e-9 < value < 1 - 1e-9 else value:.3f}"


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {kind}" for kind, number in counts.items() if number)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def figure_lines(scores: Scores) -> list[str]:
    totals, rules, images = scores.totals, scores.rules, counted(scores.images, "image")
    lines = []
    if totals.true_boxes[0] or totals.boxes[0]:
        precision, recall, f1 = (share(scores.ratio(name)) for name in ("precision", "recall", "f1"))
        lines.append(f"F1 {f1} on {images}: precision {precision}, recall {recall}.")
        lines.append(
            f"Boxes: {totals.true_boxes[0]:,} true, {totals.boxes[0]:,} predicted, "
            f"{totals.matched_boxes[0]:,} matched at IoU {rules.iou:g} and "
            f"{'with the right label' if rules.labels else 'whatever the label'}."
        )
    if totals.true_boxes[0]:
        lines.append(_map_line(scores))
    if totals.targets[0] or totals.clicks[0]:
        line = f"Click accuracy {share(scores.ratio('click_accuracy'))} on {images}: "
        line += f"{counted(totals.hits[0], 'hit')} for {counted(totals.targets[0], 'target')}"
        surplus = totals.surplus_clicks[0]
        lines.append(line + (f" and {counted(surplus, 'click')} beyond those." if surplus else "."))
    if compared := totals.compared_texts[0]:
        right, others = compared - totals.errors[WRONG_TEXT][0], totals.true_texts[0] - compared
        line = f"Text accuracy {share(scores.ratio('text_accuracy'))}: {right:,} of {compared:,} right."
        lines.append(f"{line} True texts that had none to compare with: {others:,}." if others else line)
    if not lines:
        return [f"Nothing to score on {images}: neither the truth nor the run has a mark."]
    errors = listed({kind: numbers[0] for kind, numbers in totals.errors.items()})
    return [*lines, f"Errors: {errors or 'none'}."]


def _map_line(scores: Scores) -> str:
    precision = mean_of(scores.map_by_label)
    line = f"mAP {share(precision.map)}, mAP50 {share(precision.map50)}."
    if scores.depends_on_order:
        line += f" {NO_SCORES}"
    if scores.coco.left_out:
        line += f" As in COCO, it takes only the first {MOST_BOXES} boxes of a label on an image."
    return line


def failure_lines(scores: Scores) -> list[str]:
    lines = []
    if failures := scores.failures:
        line = f"Results that count as misses: {listed(dict(failures.most_common()))}."
        if all(item.problem for item in scores.scored_items) and scores.scored_items:
            item = scores.scored_items[0]
            line += f" None is usable; for {item.name}, {item.problem and item.problem.message}."
        if failures[NO_RESULT] > len(scores.tasks) / 2:
            line += " To score only what was run, give skip_missing=True or --skip-missing."
        lines.append(line)
    return lines


def unscored_lines(scores: Scores) -> list[str]:
    scored = {row for task in scores.tasks for row in task.results}
    others = [item for row, item in enumerate(scores.items) if row not in scored]
    if not others:
        return []
    amount = f"{len(others):,} of {counted(len(scores.items), 'result')}"
    return [f"Not scored, for want of truth: {amount}, such as {others[0].name}."]


def rule_lines(scores: Scores) -> list[str]:
    """Where labels, crowds or crops have played a part that the user may not expect."""
    grading, lines = scores.grading, []
    if scores.given_rules.labels and not scores.rules.labels and scores.totals.boxes[0]:
        lines.append("Labels are not compared, as one side has none.")
    mislabelled = np.flatnonzero(grading.grades == Grade.WRONG_LABEL)
    if len(mislabelled) > scores.totals.matched[0]:
        row = mislabelled[0]
        lines.append(
            f"Most marks in the right place have another label, such as {grading.marks.label(row)!r:.60} for "
            f"{grading.truth.label(grading.partners[row])!r:.60}. To score places alone, give labels=False "
            "or --ignore-labels."
        )
    if len(grading.ignored):
        lines.append(
            "Regions that need not be found (crowds, difficult objects, boxes mostly outside a crop): "
            f"{len(grading.ignored):,}. Marks in them, which count neither way: "
            f"{np.count_nonzero(grading.grades == Grade.IGNORED):,}."
        )
    return lines
