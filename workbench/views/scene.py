"""What is drawn for one item: a finished layer for each reading. Every renderer takes it from here."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from workbench.formats.items import Item
from workbench.geometry.coordinates import Boxes, Points, extents
from workbench.geometry.marks import Marks
from workbench.geometry.readings import RESIZED, Reading, reading_named, toggles
from workbench.geometry.spaces import Floats, Rect, Size

Role = Literal["right", "wrong", "truth"]


class Style(NamedTuple):
    colour: str
    dashes: tuple[float, ...]


# Okabe-Ito colours, which people with any common colour blindness tell apart. base.css repeats them.
STYLES: dict[Role, Style] = {
    "right": Style("#0072B2", ()),
    "wrong": Style("#D55E00", (4, 2)),
    "truth": Style("#009E73", (1, 1.5)),
}


@dataclass(frozen=True)
class Layer:
    """Boxes and points in original pixels, with how to draw them."""

    key: str
    title: str
    role: Role
    boxes: Boxes
    points: Points

    @property
    def labels(self) -> list[str]:
        return self.boxes.labels + self.points.labels

    @cached_property
    def extents(self) -> Floats:
        return extents(self.boxes, self.points)

    def to_json(self) -> dict[str, Any]:
        """What `Stage.draw` in overlay.js takes."""
        boxes, points = self.boxes.array.round(1).tolist(), self.points.array.round(1).tolist()
        return {"key": self.key, "title": self.title, "role": self.role, "boxes": boxes, "points": points}


class Drift(NamedTuple):
    """How far a reading moves each box, and then each point, from the reading in force."""

    errors: Floats
    ious: Floats
    """For boxes only."""
    arrows: Floats
    """(n, 4): from the right place to the wrong one, at the corner that moves most."""

    @property
    def worst(self) -> float:
        return float(self.errors.max(initial=0))


class Scene:
    def __init__(self, item: Item, truth: Marks | None = None) -> None:
        self.item = item
        self.picture, self.framing = item.usable()
        self.readings = list(dict.fromkeys([item.reading, *toggles(self.framing)]))
        self.truth = None
        if truth is not None and len(truth):
            self.truth = Layer("truth", "True", "truth", *RESIZED.place(truth, self.framing, mapped=True))

    def layer(self, reading: Reading | str | None = None) -> Layer:
        """The marks under a reading. Only the one in force is clamped, so that a mistake shows in full."""
        reading = reading_named(reading or self.item.reading)
        right = self.twin(reading) == self.item.reading
        boxes, points = self.item.place(self.item.reading if right else reading, clamp=right)
        title = "As given" if reading == RESIZED and self.item.mapped else reading.title
        if reading == self.item.reading != RESIZED:
            title = "Fixed"
        return Layer(reading.key, title, "right" if reading == self.item.reading else "wrong", boxes, points)

    def twin(self, reading: Reading) -> Reading:
        """The first reading that gives the same numbers on this image, which may be `reading` itself."""
        own = reading.conversion(self.framing, self.item.mapped)
        for other in self.readings:
            theirs = other.conversion(self.framing, self.item.mapped)
            if other == reading or (own and theirs and own.same_as(theirs)):
                return other
        return reading

    def drift(self, reading: Reading | str) -> Drift:
        right_boxes, right_points = self.item.place(clamp=False)
        boxes, points = self.item.place(reading_named(reading), clamp=False)
        errors = np.append(boxes.distance(right_boxes), points.distance(right_points))
        start, end = extents(right_boxes, right_points), extents(boxes, points)
        moves = np.abs(end - start)
        second = moves[:, 2:] >= moves[:, :2]
        tips = [np.where(second, corners[:, 2:], corners[:, :2]) for corners in (start, end)]
        ious = np.where(errors[: len(boxes)] < 1e-6, 1.0, boxes.iou(right_boxes))
        return Drift(errors, ious, np.concatenate(tips, axis=1))

    def note(self, reading: Reading | str) -> str:
        """One sentence on what the reading does to this image."""
        reading = reading_named(reading)
        if reading == self.item.reading != RESIZED:
            subject = "pipeline" if reading.about == "pipeline" else "numbers"
            return f"Placed on the understanding that the {subject} {reading.story}."
        if reading == RESIZED and self.item.mapped and reading == self.item.reading:
            return "The numbers as given, which claim to be original pixels."
        if reading == self.item.reading:
            return f"Divided by the resized size {self.framing.resized}, which is what Claude saw."
        if (same := self.twin(reading)) == self.item.reading:
            return f"The same as {self.layer().title} for this image: the mistake would not show here."
        drift = self.drift(reading)
        size = f"up to {drift.worst:.1f} px {_direction(drift)}"
        if len(drift.ious):
            size += f", IoU down to {drift.ious.min():.2f}"
        if self.item.mapped:
            what = "As given" if reading == RESIZED else f"Where they belong if the pipeline {reading.story}"
        else:
            what = f"If the pipeline {reading.story}"
            if reading.id in ("resized", "padded", "long-edge", "approximate", "other-tier"):
                what += " ({:.0f}x{:.0f})".format(*reading.divisor(self.framing) or ())
        return f"{what}: {size}." + (f" The same as {same.title} for this image." if same != reading else "")


def surroundings(boxes: Floats, bounds: Size, aspect: float = 2.0) -> Rect:
    """A block of pixels around some (n, 4) boxes, for a magnified crop. It has `aspect` if there is room."""
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    span = high - low + 2 * max(max(bounds) / 100, 0.12 * (high - low).min())
    span = np.minimum(np.maximum(span, (span[1] * aspect, span[0] / aspect)), bounds)
    start = np.clip((low + high - span) / 2, 0, bounds - span)
    return Rect.round_out([*start, *(start + span)], bounds)


def _direction(drift: Drift) -> str:
    if not drift.worst:
        return "away"
    x1, y1, x2, y2 = drift.arrows[drift.errors.argmax()]
    words = []
    if abs(y2 - y1) > drift.worst / 3:
        words.append("higher" if y2 < y1 else "lower")
    if abs(x2 - x1) > drift.worst / 3:
        words.append("further left" if x2 < x1 else "further right")
    return " and ".join(words)
