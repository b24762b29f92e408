"""How likely each box and point of one image is to be misplaced, and why."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor

import msgspec
import numpy as np
from PIL import Image

from workbench.data.item import Item, Problem
from workbench.data.marks import REVERSED, Marks
from workbench.diagnosis.evidence.pixels import PixelScorer
from workbench.diagnosis.evidence.working_image import WorkingImage, working_size
from workbench.errors import ImageError
from workbench.geometry.spaces import Floats
from workbench.io.cache import Cache
from workbench.io.images.pixels import Pixels, decode
from workbench.work import each

_METHOD = 8
"""Part of the cache key. Raise it when the scores change."""
_CACHE = Cache("suspicion", 256 << 20)

_SOFTNESS = 1.5
"""The log odds are divided by this, so that scores near 0 and 1 can still be told apart."""
_BLANK_RANGE = 8
"""Grey levels. A box's area is blank if it varies by no more than this, once its grain is smoothed away."""
_SIDES = ("left", "top", "right", "bottom")
_AT_ONCE = 256

Scored = tuple[float, str]


class Suspicion(msgspec.Struct, frozen=True, array_like=True):
    """Scores from 0 (fits well) to 1 (misplaced), for an item's marks as they stand now."""

    marks: list[float]
    reasons: list[str]
    """One for each mark."""
    is_point: list[bool]
    image: float
    reason: str

    @property
    def boxes(self) -> list[float]:
        return [score for score, is_point in zip(self.marks, self.is_point, strict=True) if not is_point]

    @property
    def points(self) -> list[float]:
        return [score for score, is_point in zip(self.marks, self.is_point, strict=True) if is_point]


def suspicion(item: Item) -> Suspicion:
    """Score an item from its pixels, or recall its scores. Raises ImageError if it cannot be decoded."""
    picture, framing = item.usable()
    marks, size = item.current(clamp=False), working_size(framing)
    swapped = [REVERSED in flags for flags in marks.flags]
    key = (_METHOD, picture.stamp(), size, marks.content(), swapped)
    if known := _CACHE.get(key):
        return msgspec.msgpack.decode(known, type=Suspicion)

    image = WorkingImage.of(decode(picture, size, fast=True))
    scorer, corners = PixelScorer(image), marks.corners * np.tile(np.divide(size, framing.original), 2)
    box_rows, point_rows = np.flatnonzero(~marks.is_point), np.flatnonzero(marks.is_point)
    by_row: dict[int, Scored] = {}
    for start in range(0, len(box_rows), _AT_ONCE):
        rows = box_rows[start : start + _AT_ONCE]
        by_row.update(zip(rows.tolist(), _boxes(scorer, image.gray, corners[rows]), strict=True))
    if marks.has_points:
        by_row.update(zip(point_rows.tolist(), _points(scorer, corners[point_rows, :2]), strict=True))
    scored = [by_row[row] for row in range(len(marks))]
    for row in np.flatnonzero(swapped):
        scored[row] = max(scored[row][0], 0.6), "its corners were swapped"

    scores, reasons = [round(score, 4) for score, _ in scored], [reason for _, reason in scored]
    overall = round((max(scores) + sum(scores) / len(scores)) / 2, 4) if scores else 0.0
    found = Suspicion(scores, reasons, marks.is_point.tolist(), overall, _summary(marks, scored))
    _CACHE.put(key, msgspec.msgpack.encode(found))
    return found


def suspicions(items: Iterable[Item], executor: Executor | None = None) -> Iterator[Suspicion | Problem]:
    """For each item in turn, its suspicion, or else why it has none."""
    return each(_or_problem, items, executor)


def _or_problem(item: Item) -> Suspicion | Problem:
    try:
        return item.problem or suspicion(item)
    except ImageError as error:
        return Problem.of(error)


def _boxes(scorer: PixelScorer, gray: Pixels, given: Floats) -> list[Scored]:
    limits = np.tile(scorer.size, 2)
    boxes = given.clip(0, limits)
    found = scorer.inspect(boxes)
    scores = 1 / (1 + np.exp(-found.suspect / _SOFTNESS))
    is_off = found.is_side_off & (boxes >= 2) & (boxes <= limits - 2)

    kept, whole = ((rows[:, 2:] - rows[:, :2]).prod(axis=1) for rows in (boxes, given))
    scored = []
    for score, box, off, area, full in zip(scores, boxes, is_off, kept, whole, strict=True):
        if area < 0.75 * full:
            lost = 1 - area / full
            scored.append(
                (float(max(score, 0.9) + lost * min(1 - score, 0.1)), f"{lost:.0%} of it is off the image")
            )
        elif not area:
            scored.append((1.0, "it has no area"))
        elif score < 0.5:
            scored.append((float(score), "it fits its content"))
        elif _is_blank(gray, box):
            scored.append((float(score), "its sides lie on a blank area"))
        else:
            scored.append((float(score), _reason(off)))
    return scored


def _is_blank(gray: Pixels, box: Floats) -> bool:
    (left, top), (right, bottom) = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
    smooth = Image.fromarray(gray[top:bottom, left:right]).reduce(4)
    return bool(np.ptp(np.asarray(smooth)) <= _BLANK_RANGE)


def _reason(is_side_off: Iterable[bool]) -> str:
    names = [name for name, is_off in zip(_SIDES, is_side_off, strict=True) if is_off]
    if len(names) in (0, 4):
        return "it does not stand out from what is around it"
    if len(names) == 1:
        return f"its {names[0]} side follows no outline"
    return f"its {', '.join(names[:-1])} and {names[-1]} sides follow no outline"


def _points(scorer: PixelScorer, points: Floats) -> list[Scored]:
    def reason(odds: float) -> str:
        if odds > 1:
            return "it lands on something"
        return "it is not in the middle of anything" if odds else "it is off the image"

    return [(1 / (1 + odds), reason(odds)) for odds in scorer.hits(points).tolist()]


def _summary(marks: Marks, scored: list[Scored]) -> str:
    if not scored:
        return "there are no boxes or points"
    if not (doubtful := sum(score >= 0.5 for score, _ in scored)):
        return "everything fits"
    worst = max(range(len(scored)), key=lambda index: scored[index][0])
    kind, label = "point" if marks.is_point[worst] else "box", marks.labels[worst]
    name = f'the {kind} "{label:.40}"' if label else f"a {kind}"
    count = f"{doubtful} of {len(scored)} look misplaced; worst is" if doubtful > 1 else "look at"
    return f"{count} {name}: {scored[worst][1]}"
