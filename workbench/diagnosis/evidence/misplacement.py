"""Whether a box on a page or a screen is out of place, by a close look at its corners and sides.

The odds in `outlines` compare a side with one drawn at random. A box that is a line too low beats that
easily, so they can choose among readings but cannot check the chosen one. This network is fitted to
tell right boxes, however rough, from boxes that are near a right place but not on it.
`benchmarks/diagnosis/train_boxes.py` fits it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from workbench.diagnosis.evidence.convolutional import ConvolutionalNetwork
from workbench.diagnosis.evidence.support import Singles
from workbench.geometry.spaces import Floats
from workbench.io.images.pixels import Pixels

NETWORK = ConvolutionalNetwork("misplacement.npz", strides=(2, 2, 1, 2, 2))

_SIDE_LINES = np.array([-54, -40, -30, -23, *range(-18, 19, 2), 22, 27, 34, 44])
"""The lines between a patch's cells around each side, in working pixels inward from it."""
_MIDDLE_LINES = np.linspace(0, 1, 13)
"""Between those of two opposite sides come these, as shares of the whole box."""
CELLS = 2 * (len(_SIDE_LINES) - 1) + len(_MIDDLE_LINES) - 1
_SAMPLES = 4
"""A cell is the mean of this many pixels by this many, however large it is."""
_FAINT = 24
"""Grey levels. Contrast well below this is not stretched to the full range."""
_SAME_LINE = 6
"""Working pixels. Sides that are this close lie on one line."""
_AT_BORDER = 12
"""Working pixels. A side that is this close to the image's border may have been cut off by it."""


class Misplacement(NamedTuple):
    boxes: Singles
    """For each box, the log odds that it is out of place."""
    sides: Singles
    """(n, 4): the same for each of its sides."""


def misplacement(gray: Pixels, boxes: Floats) -> Misplacement:
    """Judge the (n, 4) boxes of one image."""
    scores = NETWORK(patches(gray, boxes), measures(gray, boxes))
    return Misplacement(scores[:, 0], scores[:, 1:5])


def patches(gray: Pixels, boxes: Floats) -> Singles:
    """(n, cells, cells, 1): each box, finely around its sides and coarsely between. Ink is positive."""
    near_side, middle = _samples_between(_SIDE_LINES), _samples_between(_MIDDLE_LINES)
    low, high = boxes[:, :2, None], boxes[:, 2:, None]
    places = np.concatenate([low + near_side, low + (high - low) * middle, high - near_side[::-1]], axis=2)
    pixels = places.clip(0, np.array(gray.shape[::-1])[:, None] - 1).astype(int)

    cells = np.empty((len(boxes), CELLS, CELLS), np.float32)
    for patch, (columns, rows) in zip(cells, pixels, strict=True):
        first, last = columns.min(), columns.max()
        row_sums = _cell_sums(gray[rows, first : last + 1])
        patch[:] = _cell_sums(row_sums.T[columns - first]).T
    cells /= _SAMPLES**2

    cells -= np.median(cells[:, ::3, ::3], axis=(1, 2), keepdims=True)
    cells[cells.mean(axis=(1, 2)) < 0] *= -1
    strength = np.abs(cells)
    strength /= strength.max(axis=(1, 2), keepdims=True) + _FAINT
    stretched: Singles = np.copysign(np.sqrt(strength), cells)
    return stretched[..., None]


def measures(gray: Pixels, boxes: Floats) -> Singles:
    """Each box's size, and for each side whether it is at the border or in line with those of other boxes.

    Rows of a list are often as wide as the list, with nothing at their ends but each other.
    """
    sizes = np.log((boxes[:, 2:] - boxes[:, :2]).clip(4) / 60)
    to_border = np.hstack([boxes[:, :2], gray.shape[::-1] - boxes[:, 2:]]).clip(0)
    others_in_line = np.exp(-0.5 * np.square((boxes[:, None] - boxes) / _SAME_LINE)).sum(axis=1) - 1
    return np.hstack([sizes, np.exp(-to_border / _AT_BORDER), others_in_line.clip(max=2)], dtype=np.float32)


def _samples_between(lines: Floats) -> Floats:
    shares = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    samples: Floats = lines[:-1, None] + np.diff(lines)[:, None] * shares
    return samples.ravel()


def _cell_sums(rows: np.ndarray) -> np.ndarray:
    sums: np.ndarray = rows.reshape(CELLS, _SAMPLES, -1).sum(axis=1, dtype=np.uint16)
    return sums
