"""A rough map of where an image has detail: for clicks, and for searches that try many places."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from workbench.diagnosis.evidence.network import network
from workbench.diagnosis.evidence.outlines import difference, energy, energy_levels
from workbench.diagnosis.evidence.support import Singles
from workbench.geometry.spaces import Floats
from workbench.io.images.pixels import Pixels

CELL = 4
"""The map's grain, in working pixels."""

# The lines of the grid that is laid around a click, in cells.
_COLUMNS = np.array([-40, -22, -13, -8, -4, -1.5, 1.5, 4, 8, 13, 22, 40])
_ROWS = np.array([-24, -10, -5, -3, -2, -1, 1, 2, 3, 5, 10, 24])


class Ink:
    def __init__(self, gray: Pixels) -> None:
        self.size = np.array(gray.shape[::-1])
        rimmed = np.pad(gray, [(1, 1 + -edge % CELL) for edge in gray.shape], "edge")
        across, down = (
            difference(rimmed[1:-1, 2:], rimmed[1:-1, :-2]),
            difference(rimmed[2:, 1:-1], rimmed[:-2, 1:-1]),
        )
        values = energy(np.maximum(across, down), energy_levels(gray))
        rows = values.reshape(-1, CELL, values.shape[1]).sum(axis=1, dtype=np.uint16)
        cells = np.add.reduce([rows[:, start::CELL] for start in range(CELL)]) / CELL**2
        self._sums: Floats = np.pad(cells, ((1, 0), (1, 0))).cumsum(axis=0).cumsum(axis=1)
        self._strips: tuple[Singles, Singles] | None = None

    def features(self, points: Floats) -> Singles:
        """The ink on a grid around (n, 2) points, folded about both axes: (features, n)."""
        x, y = points.T / CELL
        sums = self._between(x + _COLUMNS[:, None], y + _ROWS[:, None])
        means = (
            np.diff(np.diff(sums, axis=0), axis=1) / np.outer(np.diff(_ROWS), np.diff(_COLUMNS))[..., None]
        )
        grid = np.log(means.clip(0) + 0.3)
        half = len(grid) // 2 + 1
        left, right, top, bottom = grid[:, :half], grid[:, ::-1][:, :half], grid[:half], grid[::-1][:half]
        level = (left + right)[:half] + (left + right)[::-1][:half]
        lopsided = (
            np.abs(left - right)[half - 2 : half + 1].mean(axis=0),
            np.abs(top - bottom)[:, half - 2 : half + 1].mean(axis=1),
        )
        rows = [
            level.reshape(half * half, len(x)) / 4,
            *(side[:-1] for side in lopsided),
            np.ones((1, len(x))),
        ]
        return np.vstack(rows, dtype=np.float32)

    def hits(self, points: Floats) -> Floats:
        """The odds against chance that each of (..., 2) points is the middle of something."""
        odds = np.exp(network("click")(self.features(points.reshape(-1, 2)))).reshape(points.shape[:-1])
        hits: Floats = odds * ((points >= 0) & (points <= self.size)).all(axis=-1)
        return hits

    def scan(self, x: Floats, y: Floats) -> Singles:
        """A rough score for one mark at each pairing of a place across with one down: (len(y), len(x)).

        A box scores by how much more ink lies just inside its sides than just outside.
        """
        if x.shape[1] == 1:
            sums = [self._at(x[:, 0] + a, y[:, 0] + b) for a in (-10, 10) for b in (-6, 6)]
            near: Singles = np.log((sums[0] - sums[1] - sums[2] + sums[3]).clip(0) + 16, dtype=np.float32)
            return near
        columns, rows = np.rint(x / CELL).astype(int), np.rint(y / CELL).astype(int)
        upright, level = self._strips = self._strips or (_strips(self._sums), _strips(self._sums.T))
        return _contrast(upright, columns, rows) + _contrast(level, rows, columns).T

    def _at(self, x: Floats, y: Floats) -> Floats:
        rows = self._sums.take(np.rint(y / CELL).astype(int), axis=0, mode="clip")
        return rows.take(np.rint(x / CELL).astype(int), axis=1, mode="clip")

    def _between(self, x: Floats, y: Floats) -> Floats:
        """The integral of the ink up to each pairing of (columns, n) with (rows, n), interpolated."""
        x, y = x.clip(0, self._sums.shape[1] - 1.001)[None], y.clip(0, self._sums.shape[0] - 1.001)[:, None]
        left, top, sums = x.astype(int), y.astype(int), self._sums
        upper, lower = (
            sums[row, left] + (x - left) * (sums[row, left + 1] - sums[row, left]) for row in (top, top + 1)
        )
        values: Floats = upper + (y - top) * (lower - upper)
        return values


def _strips(sums: Floats) -> Singles:
    """Running sums of the ink down each upright strip that is two cells wide."""
    rimmed = np.pad(sums, ((0, 0), (2, 2)), "edge")
    return np.ascontiguousarray(rimmed[:, 2:] - rimmed[:, :-2], np.float32)


def _contrast(strips: Singles, sides: NDArray[np.int_], spans: NDArray[np.int_]) -> Singles:
    """For a pair of upright sides at each of `sides`, reaching over each of `spans`."""
    ink = strips.take(spans[:, 1], axis=0, mode="clip")
    ink -= strips.take(spans[:, 0], axis=0, mode="clip")
    np.maximum(ink, 0, out=ink)
    ink += np.maximum(np.diff(spans), 1).astype(np.float32)
    np.log(ink, out=ink)
    steps = np.zeros_like(ink)
    np.subtract(ink[:, 2:], ink[:, :-2], out=steps[:, 1:-1])
    return steps.take(sides[:, 0] + 1, axis=1, mode="clip") - steps.take(sides[:, 1] + 1, axis=1, mode="clip")
