"""Find the lines of text in part of an image, each as a straight strip."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from workbench.geometry.spaces import Floats
from workbench.text import models
from workbench.text.checks import Box
from workbench.text.ink import runs

Indices = NDArray[np.intp]

_CORE_PROBABILITY = 0.25
"""A pixel is in the core of a line from this probability."""
_LINE_PROBABILITY = 0.45
"""A core is a line if its pixels have this mean probability."""
_GROWTH = 1.5
"""The detector marks a shrunken core. It is grown on each side by this times its area over its perimeter."""
_JOINING_GAP = 0.8
"""Two strips on one row are joined across a gap of up to this many heights."""
_SLOPED_LENGTH = 4
"""A strip's slope is measured if it is this many times longer than high."""
_SMALLEST_CORE = 5
"""In the detector's pixels."""
_WIDEST_COLUMN = 2.5
"""A core up to this many times wider than high may be several rows of short values."""
_LOWEST_ROW = 7
"""The least height of such a row, in the detector's pixels."""
_BETWEEN_ROWS = 0.62
"""Rows part where the contrast across them falls below this share of the usual."""
_RULE_SHADE = 10
"""A column holds a table's rule if even its palest pixel is this much darker than usual, out of 255."""
_MARGINS = 1.35
"""A strip is this many times as high as its ink."""
_MOST_PIXELS = 2_500_000
"""The largest input of the detector."""


class Strip(NamedTuple):
    """A band along a line of text, in the pixels of the image."""

    left: float
    right: float
    middle: float
    """The y of its centre line at `left`."""
    slope: float
    height: float

    def middle_at(self, x: float) -> float:
        return self.middle + self.slope * (x - self.left)

    def between(self, left: float, right: float) -> Strip:
        return self._replace(left=left, right=right, middle=self.middle_at(left))

    @property
    def box(self) -> Box:
        high, low = sorted((self.middle, self.middle_at(self.right)))
        return self.left, high - self.height / 2, self.right, low + self.height / 2


def find_strips(image: Image.Image, region: Box, zoom: float) -> list[Strip]:
    """The lines in a `region` of a grey image, which the detector sees enlarged by `zoom`."""
    left, top = max(0, math.floor(region[0])), max(0, math.floor(region[1]))
    right, bottom = min(image.width, math.ceil(region[2])), min(image.height, math.ceil(region[3]))
    if right <= left or bottom <= top:
        return []
    extent = np.array([right - left, bottom - top])
    zoom = min(zoom, math.sqrt(_MOST_PIXELS / extent.prod()))
    size = np.maximum(1, np.round(extent * zoom / models.DETECTOR_STEP)).astype(int) * models.DETECTOR_STEP
    view = image.resize((size[0], size[1]), Image.Resampling.BICUBIC, (left, top, right, bottom))
    pixels = np.asarray(ImageOps.autocontrast(view, 0.2))
    probabilities, pixel = models.detect(pixels), extent / size
    strips = []
    for ys, xs in _components(probabilities > _CORE_PROBABILITY):
        if len(xs) < _SMALLEST_CORE or probabilities[ys, xs].mean() < _LINE_PROBABILITY:
            continue
        rows = _stacked_rows(pixels, ys, xs)
        for row in rows:
            x1, y1, x2, y2 = (np.reshape(row, (2, 2)) * pixel + (left, top)).ravel().tolist()
            strips.append(Strip(x1, x2, (y1 + y2) / 2, 0, _MARGINS * (y2 - y1)))
        if not rows:
            strips.append(_strip((xs + 0.5) * pixel[0] + left, (ys + 0.5) * pixel[1] + top, pixel))
    return _joined(strips)


def _stacked_rows(pixels: models.Grey, ys: Indices, xs: Indices) -> list[Box]:
    """The box of each row, if the detector has taken short values that stand close for one piece of text."""
    width, height = np.ptp(xs) + 1, np.ptp(ys) + 1
    if height < 2 * _LOWEST_ROW or width > _WIDEST_COLUMN * height:
        return []
    margin = min(width, height) // 2 + 2
    left, top = max(0, xs.min() - _LOWEST_ROW), max(0, ys.min() - margin)
    area = pixels[top : ys.max() + margin + 1, left : xs.max() + _LOWEST_ROW + 1].astype(int)
    ink = np.abs(area - np.median(area))
    palest = ink.min(axis=0)
    is_free_of_rules = palest <= np.median(palest) + _RULE_SHADE
    contrast = np.ptp(ink[:, is_free_of_rules], axis=1)
    rows = [
        (left, top + start, left + area.shape[1], top + end)
        for start, end in runs(contrast > _BETWEEN_ROWS * np.percentile(contrast, 70))
        if end - start >= _LOWEST_ROW and top + start < ys.max() and ys.min() < top + end
    ]
    return rows if len(rows) > 1 else []


def _strip(xs: Floats, ys: Floats, pixel: Floats) -> Strip:
    """The strip around the core of a line. `pixel` is the width and height of each of the core's pixels."""
    left, right = xs.min() - pixel[0] / 2, xs.max() + pixel[0] / 2
    length = right - left
    thickness = len(xs) * pixel.prod() / length
    slope = 0.0
    if length > _SLOPED_LENGTH * 2 * thickness:
        slope = np.mean((xs - xs.mean()) * (ys - ys.mean())) / xs.var()
    thickness = max(thickness, math.sqrt(12 * np.var(ys - slope * xs))) + pixel[1]
    margin = _GROWTH * length * thickness / (2 * (length + thickness))
    middle = ys.mean() + slope * (left - margin - xs.mean())
    return Strip(*map(float, (left - margin, right + margin, middle, slope, thickness + 2 * margin)))


def _joined(strips: list[Strip]) -> list[Strip]:
    """Join close neighbours on a row, so that no number is read apart from its sign or its first digit."""
    rows: list[Strip] = []
    for strip in sorted(strips):
        for index, row in enumerate(rows):
            low, high = sorted((row.height, strip.height))
            is_level = abs(row.middle_at(strip.left) - strip.middle) < 0.3 * high
            if is_level and high < 2 * low and strip.left - row.right < _JOINING_GAP * low:
                longer = max(row, strip, key=lambda each: each.right - each.left)
                rows[index] = longer.between(row.left, max(row.right, strip.right))._replace(height=high)
                break
        else:
            rows.append(strip)
    return rows


def _components(mask: NDArray[np.bool_]) -> list[tuple[Indices, Indices]]:
    """The rows and columns of each connected area, found by linking runs of pixels to the runs above."""
    width = mask.shape[1] + 1
    edges = np.flatnonzero(np.diff(np.pad(mask, ((0, 0), (0, 1))).ravel(), prepend=False))
    starts, ends = edges[::2], edges[1::2]
    parents = list(range(len(starts)))

    def root(run: int) -> int:
        while parents[run] != run:
            parents[run] = parents[parents[run]]
            run = parents[run]
        return run

    firsts, lasts = np.searchsorted(ends, starts - width, "right"), np.searchsorted(starts, ends - width)
    for run, (first, last) in enumerate(zip(firsts.tolist(), lasts.tolist(), strict=True)):
        for above in range(first, last):
            parents[root(above)] = root(run)
    areas: dict[int, list[Indices]] = {}
    for run, (start, end) in enumerate(zip(starts, ends, strict=True)):
        areas.setdefault(root(run), []).append(np.arange(start, end))
    return [np.divmod(np.concatenate(runs), width) for runs in areas.values()]
