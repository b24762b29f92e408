"""Whether a box on a page or a screen is out of place, by its four sides and the image's other boxes.

The odds in `outlines` compare a side with one drawn at random. A box that is a line too low beats that
easily, so they can choose among readings but cannot check the chosen one. This network is fitted to
tell right boxes, however rough, from boxes that are near a right place but not on it.
"""

from __future__ import annotations

import numpy as np

from workbench.diagnosis.evidence.outlines import GAPS, STEPS, in_each_style
from workbench.diagnosis.evidence.support import (
    STYLE_MARGINS,
    STYLE_NOISES,
    STYLE_PRIOR,
    Singles,
    axis_odds,
)
from workbench.geometry.spaces import Floats

_BIN_EDGES = np.array([-32, -20, -12, -7, -3, 0, 3, 7, 12, 20, 32])
"""In working pixels inward from a side."""
_SAME_LINE = 6
"""In working pixels."""


def box_features(boxes: Floats, size: Floats, profiles: Singles, gap_odds: Singles) -> Singles:
    """What the network sees of the (n, 4) boxes of one image: (features, n)."""
    energy = np.log(_binned(profiles, STEPS[0]) + 0.3)
    starts = np.log(_binned(gap_odds, GAPS[0]) + 0.1)

    odds = axis_odds(in_each_style(gap_odds)).astype(float)
    votes = np.log(0.2 + 0.8 * odds).sum(axis=0)
    styles = STYLE_PRIOR * np.exp(votes - votes.max(axis=1, keepdims=True))
    styles /= styles.sum(axis=1, keepdims=True)
    in_common_style = np.log((odds * styles).sum(axis=2))
    of_image = [
        *(styles @ np.log(STYLE_NOISES)),
        *(styles @ STYLE_MARGINS.mean(axis=1) / 4),
        *np.quantile(in_common_style, 0.75, axis=0) / 2,
        1,
    ]
    columns = [
        energy.swapaxes(0, 1).reshape(len(boxes), -1) / 2,
        starts.reshape(len(boxes), -1) / 2,
        in_common_style / 2,
        np.log(odds @ STYLE_PRIOR) / 2,
        np.log((boxes[:, 2:] - boxes[:, :2]).clip(4) / 60),
        np.hstack([boxes[:, :2] < 3, boxes[:, 2:] > size - 3]),
        _shared_sides(boxes),
        np.tile(of_image, (len(boxes), 1)),
    ]
    return np.hstack(columns, dtype=np.float32).T


def _shared_sides(boxes: Floats) -> Floats:
    """For each side, from 0 to 2, how many other boxes have theirs on the same line.

    Rows of a list are often as wide as the list, with nothing at their ends but each other.
    """
    others = np.exp(-0.5 * np.square((boxes[:, None] - boxes) / _SAME_LINE)).sum(axis=1) - 1
    shared: Floats = others.clip(max=2)
    return shared


def _binned(values: Singles, first_step: int) -> Singles:
    """The mean over each bin, along the last axis."""
    sums = np.add.reduceat(values, _BIN_EDGES - first_step, axis=-1)[..., :-1]
    return (sums / np.diff(_BIN_EDGES)).astype(np.float32)
