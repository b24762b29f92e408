"""A few images with their witnesses kept at hand, to try many scales and offsets on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.diagnosis.exhibits import Exhibit
from workbench.diagnosis.support import Support, weigh
from workbench.geometry.readings import Reading
from workbench.geometry.spaces import Floats

_IMAGES_OF_BOXES, _IMAGES_OF_POINTS, _MARKS = 16, 40, 100


class Spread(NamedTuple):
    """Across and down, in original pixels: where nearly all the marks start and end."""

    low: Floats
    high: Floats


class Bench:
    def __init__(self, exhibits: Sequence[Exhibit]) -> None:
        fullest = sorted(exhibits, key=lambda e: -min(e.count, 8))
        fullest = fullest[: _IMAGES_OF_BOXES if len(fullest[0].boxes) else _IMAGES_OF_POINTS]
        counts = np.cumsum([exhibit.count for exhibit in fullest])
        self.exhibits = fullest[: max(int(np.searchsorted(counts, _MARKS)) + 1, 6)]
        self.marks = int(counts[len(self.exhibits) - 1])
        self.size: Floats = np.max([exhibit.framing.region.size for exhibit in self.exhibits], axis=0)
        self.pixel: Floats = 1 / np.median([exhibit.zoom for exhibit in self.exhibits], axis=0)
        """The size of a working pixel in original ones."""
        self._witnesses = [exhibit.witness() for exhibit in self.exhibits]
        self._corners = [exhibit.zoom * exhibit.framing.region[:2] for exhibit in self.exhibits]
        self._placed: dict[Reading, list[tuple[Floats, Floats]]] = {}

    def spread(self, base: Reading) -> Spread:
        pairs = zip(self.exhibits, self._place(base), strict=True)
        xy = np.vstack([rows.reshape(-1, 2) / exhibit.zoom for exhibit, marks in pairs for rows in marks])
        low, high = np.quantile(xy, [0.04, 0.96], axis=0)
        return Spread(low, np.maximum(high, low.clip(0) + 1e-3))

    def supports(self, base: Reading, numbers: Floats) -> Floats:
        """The support for each row of (scale x, scale y, offset x, offset y), applied after `base`."""
        support = self.weighed(base, numbers)
        return support.total - support.vague / 2

    def weighed(self, base: Reading, numbers: Floats, stride: int = 1) -> Support:
        """The same in its parts, from every `stride`th box."""
        tallies = []
        for index, (boxes, points) in enumerate(self._place(base)):
            scale = numbers[:, None, :2]
            offset = numbers[:, None, 2:] * self.exhibits[index].zoom + self._corners[index]
            boxes = boxes[index % stride :: stride] * np.tile(scale, 2) + np.tile(offset, 2)
            tallies.append(weigh(self._witnesses[index], boxes, points * scale + offset))
        return Support.of(np.sum(tallies, axis=0))

    def scan(self, base: Reading, across: Floats, down: Floats, marks: int) -> Floats:
        """By about `marks` marks, a rough score for each (scale, offset) `down` with each `across`."""
        scores = np.zeros((len(down), len(across)))
        quota = max(4, -(-marks // len(self.exhibits)))
        for index, (boxes, points) in enumerate(self._place(base)):
            rows, zoom, corner = (
                boxes if len(boxes) else points,
                self.exhibits[index].zoom,
                self._corners[index],
            )
            rows = rows[:: -(-len(rows) // quota)]
            xs, ys = (
                rows[:, axis::2] * grid[:, :1, None] + grid[:, 1:, None] * zoom[axis] + corner[axis]
                for axis, grid in enumerate((across, down))
            )
            scores += self._witnesses[index].scan(xs, ys)
            if (marks := marks - len(rows)) <= 0:
                break
        return scores

    def _place(self, base: Reading) -> list[tuple[Floats, Floats]]:
        """Each image's boxes and points under `base`, in working pixels from the sent region's corner."""
        if base not in self._placed:
            placed = zip((exhibit.place([base]) for exhibit in self.exhibits), self._corners, strict=True)
            self._placed[base] = [(b[0] - np.tile(corner, 2), p[0] - corner) for (b, p), corner in placed]
        return self._placed[base]
