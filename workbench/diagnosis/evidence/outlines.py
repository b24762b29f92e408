"""Where content starts, near each side of a box.

For each side, the edge energy is averaged along the side at every step inward and outward. A small
network reads that profile and scores each step as the place where the box's content begins.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from workbench.diagnosis.evidence.network import network
from workbench.diagnosis.evidence.support import MARGINS, NOISES, Singles, kernels
from workbench.geometry.spaces import Floats
from workbench.io.images.pixels import Pixels

GAPS = np.arange(-32, 33)
"""The steps inward from a side at which its content is looked for."""
CHANCE = np.exp(-0.5 * (GAPS / 20) ** 2).astype(np.float32)
CHANCE /= CHANCE.sum()
"""How the gaps are spread if the side has nothing to do with the content."""
GAIN = 12.0
"""The odds that a side has against chance if it is near clear content, wherever exactly that starts."""
INWARD = np.array([1, 1, -1, -1])

_WINDOWS = ((-24, 14), (-10, 6), (-4, 3), (-1, 1), (0, 1), (1, 1), (2, 3), (5, 6), (11, 14))
"""The first step and the width of each stretch of the profile that the network sees."""
_MARGIN = 24
STEPS = np.arange(GAPS[0] - _MARGIN, GAPS[-1] + _MARGIN + 1)
"""The steps inward from a side at which its profile is taken."""
_KERNELS = kernels(GAPS.astype(float)).reshape(len(GAPS), -1)
_RIM = 4
"""A strip is this many pixels longer than its side."""

Integers = NDArray[np.int_]


def energy_levels(gray: Pixels) -> bytes:
    """A table from a step in brightness to its energy, 0 to 48.

    The image's grain counts for nothing, and a faint outline for much of a bold one.
    """
    rows = gray[::13]
    floor = 1 + 2 * float(np.median(difference(rows[:, 1::5], rows[:, :-1:5]))) if rows.shape[1] > 1 else 1
    return bytes(np.rint(48 * ((np.arange(256) - floor) / 128).clip(0, 1) ** 0.6).astype(np.uint8))


def difference(first: Pixels, second: Pixels) -> Pixels:
    return np.maximum(first, second) - np.minimum(first, second)


def energy(steps: Pixels, levels: bytes) -> Pixels:
    return np.frombuffer(steps.tobytes().translate(levels), np.uint8).reshape(steps.shape)


def _channels(gray: Pixels, levels: bytes) -> list[Pixels]:
    """For upright sides, at each pixel edge across and each second row, three kinds of energy.

    They are of edges that run along the side, of edges that cross it, and of soft edges along it.
    `gray` has a rim of two pixels on each side.
    """
    middle, below, above = gray[2:-2:2], gray[3:-1:2], gray[1:-3:2]
    along = difference(middle[:, 1:-2], middle[:, 2:-1])
    crossing = np.maximum(difference(middle, below), difference(middle, above))[:, 2:-1]
    smooth = (middle >> 1) + (below >> 1)
    soft = difference(smooth[:, :-3], smooth[:, 3:])
    return [energy(steps, levels) for steps in (along, crossing, soft)]


class Outlines:
    """An image's energy, read in strips along the sides of boxes.

    Once that has cost as much as reading the whole image, running sums of the whole are made. Any step
    of any profile then costs two look-ups.
    """

    def __init__(self, gray: Pixels) -> None:
        self.size = np.array(gray.shape[::-1])
        self._levels, self._rimmed = energy_levels(gray), np.pad(gray, (2, 3), "edge")
        self._sums: list[NDArray[np.uint16]] = []
        self._pixels_read = 0

    def profiles(self, boxes: Floats) -> Singles:
        """Each kind of energy at each step inward from each side of (n, 4) boxes: (3, n, 4, steps)."""
        lines = np.rint(boxes).astype(int)
        self._pixels_read += int((np.abs(lines[:, 2:] - lines[:, :2]) + _RIM).sum()) * len(STEPS)
        if not self._sums and self._pixels_read > self._rimmed.size:
            views = (self._rimmed[:-1, :-1], np.ascontiguousarray(self._rimmed[:-1, :-1].T))
            self._sums = [_running(_channels(view, self._levels)) for view in views]
        profiles = np.empty((3, len(boxes), 4, len(STEPS)), np.float32)
        for axis in (0, 1):
            start, end = ((lines[:, 1 - axis :: 2] + 1) // 2).clip(0, (self.size[1 - axis] + 1) // 2).T
            at = (lines[:, axis::2, None] + INWARD[axis::2, None] * STEPS).clip(0, self.size[axis])
            totals = (self._from_sums if self._sums else self._from_strips)(axis, start, end, at)
            profiles[:, :, axis::2] = totals / np.maximum(end - start, 1).astype(np.float32)[:, None, None]
        return profiles

    def _from_sums(self, axis: int, start: Integers, end: Integers, at: Integers) -> NDArray[np.uint16]:
        """The energy from each box's `start` to its `end`, in pairs of rows, at (n, 2, steps) columns."""
        sums = self._sums[axis]
        flat, stride = sums.reshape(len(sums), -1), sums.shape[2]
        first, last = (flat.take(row[:, None, None] * stride + at, axis=1) for row in (start, end))
        totals: NDArray[np.uint16] = last - first
        return totals

    def _from_strips(self, axis: int, start: Integers, end: Integers, at: Integers) -> NDArray[np.uint16]:
        """The same without the sums. All strips are read as one picture, each with its rim."""
        view = self._rimmed.T if axis else self._rimmed
        width = min(len(STEPS), self.size[axis] + 1)
        lefts = at.min(axis=2).clip(max=self.size[axis] + 1 - width)
        lengths = np.repeat((end - start).clip(0), 2)
        strips = [
            view[top : top + 2 * length + 4, left : left + width + 3]
            for top, length, left in zip(np.repeat(2 * start, 2), lengths, lefts.flat, strict=True)
        ]
        # Two rows of each channel lie on the rims between one strip and the next.
        firsts = np.cumsum(lengths + 2) - lengths - 2
        bounds = np.column_stack([firsts, firsts + lengths]).ravel()
        picture = np.concatenate([*strips, np.zeros((4, width + 3), np.uint8)])
        channels = _channels(np.ascontiguousarray(picture), self._levels)
        sums = np.array([np.add.reduceat(each, bounds, dtype=np.uint16)[::2] for each in channels])
        sums[:, lengths == 0] = 0
        columns = (at - lefts[..., None]).reshape(1, len(lengths), -1)
        return np.take_along_axis(sums, columns, axis=2).reshape(3, *at.shape)

    def features(self, boxes: Floats) -> Singles:
        """What the network sees at each gap of each side of (n, 4) boxes: (features, n, 4, gaps)."""
        lines, profiles = np.rint(boxes).astype(int), self.profiles(boxes)
        features = np.empty((len(profiles) * len(_WINDOWS) + 4, len(boxes), 4, len(GAPS)), np.float32)
        means = _log_means(profiles)
        for row, (first, width) in enumerate(_WINDOWS):
            features[row : -4 : len(_WINDOWS)] = means[width][..., _MARGIN + first :][..., : len(GAPS)]
        extent = np.log((boxes[:, 2:] - boxes[:, :2]).clip(4) / 60)[..., None]
        border = np.hstack([-lines[:, :2], lines[:, 2:] - self.size])[..., None]
        features[-4], features[-3] = extent[:, [1, 0, 1, 0]], extent[:, [0, 1, 0, 1]]
        features[-2], features[-1] = 3 * (border == GAPS), 1
        return features

    def odds(self, boxes: Floats) -> Singles:
        """For each gap of each side, the odds against chance that the content starts there."""
        weights = np.exp(network("side")(self.features(boxes)))
        # The profiles start from whole pixels, so shift them by what rounding took.
        slip = ((boxes - np.rint(boxes)) * INWARD).astype(np.float32)[..., None]
        neighbour = np.where(slip > 0, np.roll(weights, -1, axis=-1), np.roll(weights, 1, axis=-1))
        weights += np.abs(slip) * (neighbour - weights)
        odds: Singles = weights * (GAIN / (weights @ CHANCE + 1))[..., None]
        return odds


def in_each_style(gap_odds: Singles) -> Singles:
    """From the odds of each gap of (n, 4) sides to those of each side: (n, 4, noises, margins)."""
    odds: Singles = gap_odds @ _KERNELS
    return odds.reshape(len(odds), 4, len(NOISES), len(MARGINS))


def _running(maps: list[Pixels]) -> NDArray[np.uint16]:
    sums = np.zeros((len(maps), maps[0].shape[0] + 1, maps[0].shape[1]), np.uint16)
    for values, into in zip(maps, sums, strict=True):
        into[1:] = values
    # Row by row is several times faster than cumsum down the columns.
    for above, row in pairwise(sums.swapaxes(0, 1)):
        row += above
    return sums


def _log_means(profiles: Singles) -> dict[int, Singles]:
    """By width, the log of the mean of the stretch that starts at each step."""
    three = profiles[..., :-2] + profiles[..., 1:-1] + profiles[..., 2:]
    six = three[..., :-3] + three[..., 3:]
    fourteen = six[..., :-8] + six[..., 6:-2] + profiles[..., 12:-1] + profiles[..., 13:]
    return {
        width: np.log(sums / width + 0.3)
        for width, sums in zip((1, 3, 6, 14), (profiles, three, six, fourteen), strict=True)
    }
