"""How well each box would fit if it slid along one axis, keeping its size."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from workbench.diagnosis.evidence.outlines import GAPS
from workbench.diagnosis.evidence.support import MARGINS, NOISES, STRAY_SIDES, Singles, kernels
from workbench.geometry.spaces import Floats

STEP = 3
_NEAR = np.arange(-21, 22, STEP)
"""The slides that one look at a box's sides can judge."""
_LOOK = len(_NEAR) * STEP
SLIDES = np.concatenate([_NEAR - _LOOK, _NEAR, _NEAR + _LOOK])
"""In working pixels."""
_MOVES = _LOOK * np.array([(0, 0, 0, 0), (-1, 0, -1, 0), (1, 0, 1, 0), (0, -1, 0, -1), (0, 1, 0, 1)])
_IS_STYLE = np.outer(np.isin(NOISES, (2, 3.5, 6)), np.isin(MARGINS, (0, 4, 9)))
"""A few styles are enough here."""
SLIDE_SHAPE = (2, len(SLIDES), int(_IS_STYLE.sum()))
"""Axes, slides and styles."""
_FIRST_SIDE, _SECOND_SIDE = (
    kernels((GAPS[:, None] - inward * _NEAR).astype(float))[..., _IS_STYLE].reshape(len(GAPS), -1)
    for inward in (1, -1)
)


def slide_odds(gap_odds: Callable[[Floats], Singles], boxes: Floats) -> Singles:
    """For (n, 4) boxes, the odds against chance of each axis: (n, *SLIDE_SHAPE)."""
    looks = gap_odds((boxes[:, None] + _MOVES).reshape(-1, 4)).reshape(len(boxes), len(_MOVES), 4, -1)
    axes = []
    for axis, moves in enumerate(([1, 0, 2], [3, 0, 4])):
        first, second = looks[:, moves, axis] @ _FIRST_SIDE, looks[:, moves, axis + 2] @ _SECOND_SIDE
        both = (STRAY_SIDES + (1 - STRAY_SIDES) * first) * (STRAY_SIDES + (1 - STRAY_SIDES) * second)
        axes.append(both.reshape(len(boxes), len(SLIDES), -1))
    return np.stack(axes, axis=1)
