"""Whether boxes would fit clearly better if each moved a little, by an amount that depends on its place.

A skew, a lens or a second column in another frame leaves many boxes only a little off, and no one of
them is clearly out of place. Taken together they are.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.diagnosis.evidence.image import Hypothesis, ImageEvidence
from workbench.diagnosis.evidence.slides import SLIDES, STEP
from workbench.diagnosis.evidence.support import Singles, allowing_for_strays, log_mean
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.geometry.spaces import Floats

_MIN_BOXES, _MAX_BOXES = 4, 160
_SPLITS = (0.3, 0.4, 0.5, 0.6, 0.7)
"""The shares of the boxes that lie before a line at which the frame may change."""
_AMOUNTS = SLIDES[np.abs(SLIDES) > THRESHOLDS.min_warp]
_SMOOTH_AMOUNTS = _AMOUNTS[::2]
_SMOOTH_OFFSETS = np.arange(-27, 28, 9)
_HARMLESS_OFFSETS = np.array([-3, 0, 3])


def warp_odds(images: Sequence[ImageEvidence], hypothesis: Hypothesis) -> float:
    """The log odds of some warp against none. Only one that moves over a quarter of the boxes counts."""
    places, odds = _boxes(images, hypothesis)
    if not len(places):
        return -np.inf
    log_odds = allowing_for_strays(odds)
    none = _support(log_odds, np.outer(_HARMLESS_OFFSETS, np.ones(len(places))))
    shifts = np.outer(_AMOUNTS, np.ones(len(places)))
    warps = (_steps(places), _curves(places)) if len(places) >= _MIN_BOXES else ()
    kinds = [_support(log_odds, moves) for moves in (shifts, *map(_harmful, warps)) if len(moves)]
    across, down = log_mean(np.array(kinds)) - none - THRESHOLDS.warp_gain_per_mark * len(places)
    return float(log_mean(np.array([across, down, across + down])))


def _boxes(images: Sequence[ImageEvidence], hypothesis: Hypothesis) -> tuple[Floats, Floats]:
    """Each box's centre, from -1 to 1 across its image, and its odds at each slide."""
    places: list[Floats] = []
    odds: list[Singles] = []
    for image in images:
        if len(image.boxes) and not image.has_truth and sum(map(len, places)) < _MAX_BOXES:
            (boxes,), _ = image.place([hypothesis])
            places.append((boxes[:, :2] + boxes[:, 2:]) / (image.zoom * image.framing.original) - 1)
            odds.append(image.slides(hypothesis))
    return (np.vstack(places), np.vstack(odds)) if places else (np.empty(0), np.empty(0))


def _steps(places: Floats) -> Floats:
    """Moves of the boxes on one side of an upright or a level line: (warps, boxes)."""
    is_beyond = places > np.quantile(places, _SPLITS, axis=0)[:, None]
    parts = np.vstack([is_beyond[..., 0], is_beyond[..., 1], ~is_beyond[..., 0], ~is_beyond[..., 1]])
    moves: Floats = (_AMOUNTS[:, None, None] * parts).reshape(-1, len(places))
    return moves


def _curves(places: Floats) -> Floats:
    """Moves that grow smoothly over the image: (warps, boxes)."""
    x, y = places.T
    shapes = np.array([x, y, x * y, x * x, y * y, x * (x * x + y * y), y * (x * x + y * y)])
    shapes -= np.median(shapes, axis=1, keepdims=True)
    shapes /= np.abs(shapes).max(axis=1, keepdims=True) + 1e-9
    moves: Floats = _SMOOTH_AMOUNTS[:, None, None, None] * shapes + _SMOOTH_OFFSETS[:, None, None]
    return moves.reshape(-1, len(places))


def _harmful(moves: Floats) -> Floats:
    harmful: Floats = moves[(np.abs(moves) > THRESHOLDS.min_warp).mean(axis=1) > THRESHOLDS.max_stray_share]
    return harmful


def _support(log_odds: NDArray[np.floating], moves: Floats) -> Floats:
    """Across and down, the log odds under (warps, boxes) moves, averaged over the warps and styles."""
    slides = np.rint((moves - SLIDES[0]) / STEP).astype(int).clip(0, len(SLIDES) - 1)
    totals = sum(own[:, at] for own, at in zip(log_odds, slides.T, strict=True))
    return log_mean(np.reshape(totals, (2, -1)).T)
