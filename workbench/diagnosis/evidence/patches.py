"""A box and its surroundings as a small square picture, whatever the box's size and shape."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from workbench.diagnosis.evidence.support import Singles
from workbench.geometry.spaces import Floats
from workbench.io.images.pixels import Pixels

CELLS = 32
"""A patch has this many cells along each side."""
_CONTEXT = 1.5
"""A patch is this many times as wide as its box's span."""
_SLACK = 24
"""Working pixels. A span is this much more than the box, so that a small box can be rough too."""
_MAX_UNREDUCED = 900
"""A larger image is halved first. A patch could not show its detail."""
_LINES = (np.arange(CELLS + 1) / CELLS - 0.5) * _CONTEXT
_FROM_CENTRE = np.abs(_LINES[:-1] + _LINES[1:]) / 2
_IS_CORE = np.maximum.outer(_FROM_CENTRE, _FROM_CENTRE) < 0.24
_IS_SURROUND = np.maximum.outer(_FROM_CENTRE, _FROM_CENTRE) > 0.56
_TONES = np.array([[1 / 3, 1, 0], [1 / 3, -1, -1], [1 / 3, 0, 1]], np.float32)
"""From red, green and blue to brightness, and to red and blue against green."""
_LEVELS = 6
"""Each tone is counted in this many levels."""


def spans(boxes: Floats) -> Floats:
    """Across and down, the length that the patch of each of (n, 4) boxes is scaled by."""
    return boxes[:, 2:] - boxes[:, :2] + _SLACK


def reduced(pixels: Pixels) -> Pixels:
    """As much of an RGB image as patches need."""
    if max(pixels.shape) <= _MAX_UNREDUCED:
        return pixels
    return np.asarray(Image.fromarray(pixels).reduce(2))


class Patches:
    """Running sums of an RGB image, so that the mean colour of a cell costs four look-ups."""

    def __init__(self, pixels: Pixels, size: Floats) -> None:
        """`size` is that of the image in the boxes' pixels, which may be finer than `pixels`."""
        self._shape = np.array(pixels.shape[1::-1])
        self._zoom = self._shape / size
        self._sums = np.pad(pixels.astype(np.int32), ((1, 0), (1, 0), (0, 0)))
        self._sums.cumsum(axis=0, out=self._sums)
        self._sums.cumsum(axis=1, out=self._sums)

    def of(self, boxes: Floats) -> Singles:
        """(n, cells, cells, 5): each cell's three tones, its likeness to the core, and 1 off the image."""
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        lines = (centres[..., None] + spans(boxes)[..., None] * _LINES) * self._zoom[:, None]
        middles = (lines[..., :-1] + lines[..., 1:]) / 2
        is_beyond = (middles < 0) | (middles > self._shape[:, None])
        is_off = is_beyond[:, 0, None, :] | is_beyond[:, 1, :, None]

        tones = self._mean_colours(lines) @ _TONES
        tones -= tones.mean(axis=(1, 2), keepdims=True)
        tones /= np.sqrt(np.square(tones).mean(axis=(1, 2, 3), keepdims=True)) + 2
        patches = np.empty((*is_off.shape, 5), np.float32)
        patches[..., :3], patches[..., 3] = tones, _likeness_to_core(tones, is_off)
        patches[is_off] = 0
        patches[..., 4] = is_off
        return patches

    def _mean_colours(self, lines: Floats) -> Singles:
        """Between (n, 2, cells + 1) lines across and down. A cell holds at least one pixel."""
        starts = np.rint(lines[..., :-1]).clip(0, self._shape[:, None] - 1).astype(int)
        ends = np.rint(lines[..., 1:]).clip(starts + 1, self._shape[:, None]).astype(int)
        sums, stride = self._sums.reshape(-1, 3), self._sums.shape[1]
        left, right = starts[:, 0, None, :], ends[:, 0, None, :]
        top, bottom = starts[:, 1, :, None] * stride, ends[:, 1, :, None] * stride
        totals = sums.take(bottom + right, axis=0) - sums.take(bottom + left, axis=0)
        totals -= sums.take(top + right, axis=0) - sums.take(top + left, axis=0)
        areas = (right - left) * (bottom - top) // stride
        means: Singles = np.divide(totals, areas[..., None], dtype=np.float32)
        return means


def _likeness_to_core(tones: Singles, is_off: NDArray[np.bool_]) -> Singles:
    """From -1 to 1, how much commoner each cell's colour is in the box's core than around the box."""
    levels = (tones * 1.4 + _LEVELS / 2).clip(0, _LEVELS - 1).astype(np.int32)
    count = _LEVELS**3
    bins = (levels[..., 0] * _LEVELS + levels[..., 1]) * _LEVELS + levels[..., 2]
    bins += count * np.arange(len(tones), dtype=np.int32)[:, None, None]
    core, surround = (
        np.bincount(bins[mask], minlength=count * len(tones)).reshape(-1, count)
        / mask.sum(axis=(1, 2)).clip(1)[:, None]
        for mask in (_IS_CORE & ~is_off, _IS_SURROUND & ~is_off)
    )
    likeness: Singles = ((core - surround) / (core + surround + 0.01)).astype(np.float32).take(bins)
    return likeness
