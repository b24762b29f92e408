"""How likely each box and point of one image is to be misplaced, and why."""

from __future__ import annotations

import msgspec
import numpy as np

from workbench.diagnosis.edges import Edges, working_size
from workbench.diagnosis.support import axis_odds
from workbench.formats.disk import Cache
from workbench.formats.items import Item
from workbench.formats.pixels import decode

_METHOD = 1
_CACHE = Cache("suspicion", 256 << 20)


class Suspicion(msgspec.Struct, frozen=True, array_like=True):
    """Scores from 0 (fits well) to 1 (misplaced), under the item's reading in force."""

    boxes: list[float]
    points: list[float]
    image: float
    reasons: list[str]
    """One for each box, and then one for each point."""
    reason: str


def suspicion(item: Item) -> Suspicion:
    picture, framing = item.usable()
    boxes, points = item.place()
    size = working_size(framing)
    edges, zoom = Edges(decode(picture, size, gray=True, fast=True)), np.divide(size, framing.original)
    odds = axis_odds(edges.sides(boxes.array[None] * np.tile(zoom, 2)))[0].mean(axis=2).prod(axis=1)
    scores = [*(1 / (1 + odds)).tolist(), *(1 / (1 + edges.hits(points.array * zoom))).tolist()]
    reasons = ["fits its content" if score < 0.5 else "does not fit its content" for score in scores]
    worst = int(np.argmax(scores or [0]))
    return Suspicion(
        scores[: len(boxes)],
        scores[len(boxes) :],
        max(scores, default=0),
        reasons,
        (reasons or ["has no marks"])[worst],
    )
