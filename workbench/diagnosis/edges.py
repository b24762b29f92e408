"""The pixels as a witness: a right box hugs its content, and a right click lands on some."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from workbench.diagnosis.support import MARGINS, NOISES, Singles, kernels
from workbench.formats.pixels import Pixels
from workbench.geometry.framing import Framing
from workbench.geometry.spaces import Floats, Size

REACH = 36
"""How far from a side its content is looked for."""
CELL = 4
"""The grain of the rough map that clicks and searches use."""

_MOST_PIXELS, _LONGEST = 1920 * 1080, 2576
_NARROW, _WIDE = 3, 10
_GAPS = np.arange(-REACH, REACH + 1)
_STEPS = np.arange(-REACH - _WIDE, REACH + _WIDE + 1)
_KERNELS = kernels(_GAPS).reshape(len(_GAPS), -1)
_CHANCE = np.exp(-0.5 * (_GAPS / 22) ** 2).astype(np.float32)
_CHANCE /= _CHANCE.sum()
_INWARD = np.array([1, 1, -1, -1])


def working_size(framing: Framing) -> Size:
    """The whole original at the scale at which Claude saw it, and never large."""
    width, height = framing.original
    seen = math.sqrt(math.prod(framing.resized) / math.prod(framing.region.size))
    scale = min(max(seen, 800 / max(width, height)), math.sqrt(_MOST_PIXELS / (width * height)))
    return framing.original.within(min(width * scale, _LONGEST), min(height * scale, _LONGEST))


class Edges:
    """The edge energy of a grey image, summed so that any strip costs two look-ups."""

    def __init__(self, gray: Pixels) -> None:
        self.size = np.array(gray.shape[::-1])
        across, down = _steps(gray, 1), _steps(gray, 0)
        # Grain and paper texture set the floor, and a faint outline counts for much of a bold one.
        floor = 1 + 2 * float(np.median(across[::7, ::7]))
        levels = (24 * np.sqrt(((np.arange(256) - floor) / 64).clip(0, 1))).astype(np.uint8)
        self._energy = levels.take(across), levels.take(down)

    @cached_property
    def _sums(self) -> tuple[NDArray[np.uint16], ...]:
        """For upright and for level sides: running sums along the side of (crossing, parallel) energy."""
        across, down = self._energy
        return tuple(_running(np.stack(pair)) for pair in ((across, down), (down.T, across.T)))

    @cached_property
    def _ink(self) -> Singles:
        """The integral image of the mean energy in each cell."""
        energy = np.pad(np.maximum(*self._energy)[:-1, :-1], [(0, -edge % CELL) for edge in self.size[::-1]])
        rows = energy.reshape(-1, CELL, energy.shape[1]).sum(axis=1, dtype=np.uint16)
        cells = sum(rows[:, start::CELL] for start in range(CELL)) / CELL**2
        return np.pad(cells, ((1, 0), (1, 0))).cumsum(axis=0).cumsum(axis=1).astype(np.float32)

    def profiles(self, boxes: Floats) -> Singles:
        """Mean energy at each step inward from each side of (n, 4) boxes: (2, n, 4, steps)."""
        lines = np.rint(boxes).astype(int)
        profiles = np.empty((2, len(boxes), 4, len(_STEPS)), np.float32)
        for axis, sums in enumerate(self._sums):
            start, end = lines[:, [1 - axis, 3 - axis]].clip(0, self.size[1 - axis]).T[..., None, None]
            at = (lines[:, axis::2, None] + _INWARD[axis::2, None] * _STEPS).clip(0, self.size[axis])
            flat, stride = sums.reshape(2, -1), sums.shape[2]
            totals = flat.take(end * stride + at, axis=1) - flat.take(start * stride + at, axis=1)
            profiles[:, :, axis::2] = totals / np.maximum(end - start, 1).astype(np.float32)
        return profiles

    def outlines(self, boxes: Floats) -> Singles:
        """How much each gap inward from each side looks like the start of content: (n, 4, gaps)."""
        crossing, parallel = self.profiles(boxes)
        energy = np.cumsum(crossing + parallel, axis=-1)
        count = len(_GAPS)

        def mean(first: int, last: int) -> Singles:
            low, high = _WIDE + first - 1, _WIDE + last
            return (energy[..., high : high + count] - energy[..., low : low + count]) / (last - first + 1)

        narrow = (mean(0, _NARROW - 1) + 0.6) / (mean(-_NARROW, -1) + 0.6)
        wide = (mean(0, _WIDE - 1) + 0.6) / (mean(1 - _WIDE, -1) + 0.6)
        line = (crossing[..., _WIDE:-_WIDE] + 1) / (parallel[..., _WIDE:-_WIDE] + 1)
        weights: Singles = narrow * np.sqrt(wide * line)
        # Whatever the picture cuts off ends at its border.
        border = np.rint(np.hstack([-boxes[:, :2], boxes[:, 2:] - self.size]))[..., None]
        weights[border == _GAPS] += 8
        return weights

    def sides(self, boxes: Floats) -> Singles:
        odds = np.zeros((*boxes.shape, len(NOISES), len(MARGINS)), np.float32)
        extent = boxes[..., 2:] - boxes[..., :2]
        inside = np.minimum(boxes[..., 2:], self.size) - np.maximum(boxes[..., :2], 0)
        sound = (inside > np.maximum(extent / 2, 1)).all(axis=-1) & (extent.max(axis=-1) > 5)
        boxes = boxes[sound]
        weights = self.outlines(boxes)
        # The profiles start from whole pixels, so shift them by what rounding took.
        slip = ((boxes - np.rint(boxes)) * _INWARD).astype(np.float32)[..., None]
        neighbour = np.where(slip > 0, np.roll(weights, -1, axis=-1), np.roll(weights, 1, axis=-1))
        weights += np.abs(slip) * (neighbour - weights)
        weights /= (weights @ _CHANCE)[..., None] + 0.5
        odds[sound] = (weights.reshape(-1, len(_GAPS)) @ _KERNELS).reshape(-1, *odds.shape[2:])
        return odds

    def ink(self, x1: Floats, y1: Floats, x2: Floats, y2: Floats) -> Singles:
        """The mean energy in rectangles, to the nearest cell. The arguments broadcast."""
        rows, columns = self._ink.shape
        left, right = (np.rint(x / CELL).astype(int).clip(0, columns - 1) for x in (x1, x2))
        top, bottom = (np.rint(y / CELL).astype(int).clip(0, rows - 1) for y in (y1, y2))
        sums = self._ink
        total = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
        return total.clip(0) / np.maximum((right - left) * (bottom - top), 1)

    def hits(self, points: Floats) -> Floats:
        return self._hits(points[..., 0], points[..., 1])

    def _hits(self, x: Floats, y: Floats) -> Floats:
        near, around = self.ink(x - 10, y - 6, x + 10, y + 6), self.ink(x - 60, y - 40, x + 60, y + 40)
        overall = self._ink[-1, -1] / self._ink.size
        inside = (x >= 0) & (x <= self.size[0]) & (y >= 0) & (y <= self.size[1])
        odds: Floats = inside * (near + 0.3) / ((around + overall) / 2 + 0.3)
        return odds

    def scan(self, xs: Floats, ys: Floats) -> Singles:
        scores = np.zeros((len(ys), len(xs)), np.float32)
        for x, y in zip(xs.swapaxes(0, 1), ys.swapaxes(0, 1), strict=True):
            scores += self._contrast(x, y) if x.shape[1] == 2 else np.log(0.2 + self._hits(x.T, y))
        return scores

    def _contrast(self, x: Floats, y: Floats) -> Singles:
        """Summed over the sides of one box, how much more energy lies just inside than just outside."""
        scores = np.zeros((len(y), len(x)), np.float32)
        x, y = np.rint(x / CELL).astype(int), np.rint(y / CELL).astype(int)
        for sums, at, span, into in ((self._ink, x, y, scores), (self._ink.T, y, x, scores.T)):
            strips = sums.take(span[:, 1], axis=0, mode="clip") - sums.take(span[:, 0], axis=0, mode="clip")
            strips = np.diff(np.pad(strips, ((0, 0), (2, 2)), "edge"), axis=1).clip(0)
            strips = strips[:, 1:] + strips[:, :-1] + (span[:, 1:] - span[:, :1]).clip(1).astype(np.float32)
            steps = np.diff(np.log(strips), axis=1)
            steps = np.pad(steps[:, 1:] + steps[:, :-1], ((0, 0), (1, 1)))
            into += steps.take(at[:, 0] + 1, axis=1, mode="clip") - steps.take(
                at[:, 1] + 1, axis=1, mode="clip"
            )
        return scores


def _steps(gray: Pixels, axis: int) -> Pixels:
    """The step in brightness at each pixel edge across `axis`: (height + 1, width + 1)."""
    before, after = (gray[:, :-1], gray[:, 1:]) if axis else (gray[:-1], gray[1:])
    steps = np.maximum(before, after) - np.minimum(before, after)
    return np.pad(steps, ((1 - axis, 1), (axis, 1)))


def _running(energy: Pixels) -> NDArray[np.uint16]:
    sums = np.zeros((2, energy.shape[1] + 1, energy.shape[2]), np.uint16)
    np.cumsum(energy, axis=1, dtype=np.uint16, out=sums[:, 1:])
    return sums
