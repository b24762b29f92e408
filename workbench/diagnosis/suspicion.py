"""How likely each box and point of one image is to be misplaced, and why."""

from __future__ import annotations

import msgspec
import numpy as np

from workbench.diagnosis.colours import colour_cues
from workbench.diagnosis.edges import Edges, grey, working_size
from workbench.diagnosis.support import among_peers
from workbench.formats.disk import Cache
from workbench.formats.items import Item
from workbench.formats.pixels import Pixels, decode
from workbench.geometry.coordinates import REVERSED
from workbench.geometry.spaces import Floats

_METHOD = 5
"""Part of the cache key. Raise it when the scores change."""
_CACHE = Cache("suspicion", 256 << 20)

# A logistic fit: the sides together, the worst side, edge contrast, and the three colour cues.
_WEIGHTS, _BIAS = np.array([0.3, 0.2, 0.6, 2, 0.8, 0.18]), -3.4
_SOFTNESS = 1.5
_SIDES = ("left", "top", "right", "bottom")
_AT_ONCE = 256

Scored = tuple[float, str]


class Suspicion(msgspec.Struct, frozen=True, array_like=True):
    """Scores from 0 (fits well) to 1 (misplaced), under the item's reading in force."""

    boxes: list[float]
    points: list[float]
    image: float
    reasons: list[str]
    """One for each box, and then one for each point."""
    reason: str


def suspicion(item: Item) -> Suspicion:
    """Score an item from its pixels, or recall its scores. Raises ImageError if it cannot be decoded."""
    picture, framing = item.usable()
    boxes, points = item.place(clamp=False)
    size, swapped = working_size(framing), [REVERSED in flags for flags in boxes.flags]
    marks = boxes.array.tobytes(), points.array.tobytes(), swapped, item.marks.packed_labels
    key = (_METHOD, picture.stamp(), size, marks)
    if known := _CACHE.get(key):
        return msgspec.msgpack.decode(known, type=Suspicion)

    pixels, zoom = decode(picture, size, fast=True), np.divide(size, framing.original)
    edges, corners = Edges(grey(pixels)), boxes.array * np.tile(zoom, 2)
    scored: list[Scored] = []
    for start in range(0, len(corners), _AT_ONCE):
        scored += _boxes(edges, pixels, corners[start : start + _AT_ONCE])
    for index in np.flatnonzero(swapped):
        scored[index] = max(scored[index][0], 0.6), "its corners were swapped"
    if len(points):
        scored += _points(edges, points.array * zoom)

    scores, reasons = [round(score, 4) for score, _ in scored], [reason for _, reason in scored]
    image = round((max(scores) + sum(scores) / len(scores)) / 2, 4) if scores else 0.0
    found = Suspicion(scores[: len(boxes)], scores[len(boxes) :], image, reasons, _summary(item, scored))
    _CACHE.put(key, msgspec.msgpack.encode(found))
    return found


def _boxes(edges: Edges, pixels: Pixels, given: Floats) -> list[Scored]:
    limits = np.tile(edges.size, 2)
    boxes = given.clip(0, limits)
    sides, contrast = edges.sides(boxes[None])[0], edges.outlines.contrast(boxes)
    # A misplaced box is clamped to the border as readily as a right one ends there.
    border = (boxes < 2) | (boxes > limits - 2)
    sides[border], contrast[border] = 1.5, 0.1
    each_side = np.log(0.05 + sides[:, :, 1:4, 1:4].mean(axis=(2, 3)))
    cues = [among_peers(sides), each_side.min(axis=1), contrast.sum(axis=1), colour_cues(pixels, boxes)]
    scores = 1 / (1 + np.exp((np.column_stack(cues) @ _WEIGHTS + _BIAS) / _SOFTNESS))

    kept, whole = ((rows[:, 2:] - rows[:, :2]).prod(axis=1) for rows in (boxes, given))
    scored = []
    for score, weak, flat, area, full in zip(
        scores, each_side < -1, np.abs(contrast).max(axis=1) < 0.02, kept, whole, strict=True
    ):
        if area < 0.75 * full:
            lost = 1 - area / full
            scored.append(
                (float(max(score, 0.9) + lost * min(1 - score, 0.1)), f"{lost:.0%} of it is off the image")
            )
        elif not area:
            scored.append((1.0, "it has no area"))
        else:
            scored.append((float(score), _reason(score, weak, flat)))
    return scored


def _reason(score: float, weak: Floats, flat: bool) -> str:
    names = [name for name, is_weak in zip(_SIDES, weak, strict=True) if is_weak]
    if score < 0.5:
        return "it fits its content"
    if flat:
        return "its sides lie on a blank area"
    if len(names) in (0, 4):
        return "it does not stand out from what is around it"
    if len(names) == 1:
        return f"its {names[0]} side follows no outline"
    return f"its {', '.join(names[:-1])} and {names[-1]} sides follow no outline"


def _points(edges: Edges, points: Floats) -> list[Scored]:
    def reason(odds: float) -> str:
        if odds > 1:
            return "it lands on something"
        return "it is not in the middle of anything" if odds else "it is off the image"

    return [(1 / (1 + odds), reason(odds)) for odds in edges.hits(points).tolist()]


def _summary(item: Item, scored: list[Scored]) -> str:
    if not scored:
        return "there are no boxes or points"
    if not (doubtful := sum(score >= 0.5 for score, _ in scored)):
        return "everything fits"
    worst = max(range(len(scored)), key=lambda index: scored[index][0])
    kind, label = "box" if worst < len(item.marks.boxes) else "point", item.marks.labels[worst]
    name = f'the {kind} "{label:.40}"' if label else f"a {kind}"
    count = f"{doubtful} of {len(scored)} look misplaced; worst is" if doubtful > 1 else "look at"
    return f"{count} {name}: {scored[worst][1]}"
