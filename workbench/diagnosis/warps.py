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
from workbench.diagnosis.evidence.support import allowing_for_strays, log_mean
from workbench.diagnosis.misfits import all_in_place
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
    tested = _first_with_boxes(images)
    if not tested:
        return -np.inf
    places = np.vstack([_places(image, hypothesis) for image in tested])
    log_odds = allowing_for_strays(np.vstack([image.slides(hypothesis) for image in tested]))
    none = _support(log_odds, np.outer(_HARMLESS_OFFSETS, np.ones(len(places))))
    shifts = np.outer(_AMOUNTS, np.ones(len(places)))
    warps = (_steps(places), _curves(places)) if len(places) >= _MIN_BOXES else ()
    kinds = [moves for moves in (shifts, *map(_harmful, warps)) if len(moves)]
    supports = [_support(log_odds, moves) for moves in kinds]

    gains = log_mean(np.array([log_mean(each) for each in supports])) - log_mean(none)
    across, down = gains - THRESHOLDS.warp_gain_per_mark * len(places)
    odds = float(log_mean(np.array([across, down, across + down])))
    if odds <= 0:
        return odds

    axis = int(down > across)
    likeliest = np.vstack(kinds)[np.vstack(supports)[:, axis].argmax()]
    moves = np.outer(likeliest, np.tile(np.eye(2)[axis], 2))
    return -np.inf if _spoils_boxes(tested, hypothesis, moves) else odds


def _spoils_boxes(images: Sequence[ImageEvidence], hypothesis: Hypothesis, moves: Floats) -> bool:
    """Whether boxes on pages are clearly less in place after these (n, 4) moves.

    Wide boxes with little in them can gain outlines by a move that takes them off their content.
    """
    if any(image.is_photo for image in images):
        return False
    loss, moves_by_image = 0.0, np.split(moves, np.cumsum([len(image.boxes) for image in images[:-1]]))
    for image, own_moves in zip(images, moves_by_image, strict=True):
        (boxes,), (points,) = image.place([hypothesis])
        before = image.misplaced(hypothesis)[: len(boxes)]
        if len(before):  # A blank image has no judgements.
            after = image.scorer().misplaced(boxes + own_moves, points[:0])
            loss += all_in_place(before) - all_in_place(after)
    return loss > THRESHOLDS.max_warp_loss_per_mark * len(moves)


def _first_with_boxes(images: Sequence[ImageEvidence]) -> list[ImageEvidence]:
    chosen: list[ImageEvidence] = []
    for image in images:
        if len(image.boxes) and not image.has_truth and sum(len(each.boxes) for each in chosen) < _MAX_BOXES:
            chosen.append(image)
    return chosen


def _places(image: ImageEvidence, hypothesis: Hypothesis) -> Floats:
    """Each box's centre, from -1 to 1 across its image."""
    (boxes,), _ = image.place([hypothesis])
    places: Floats = (boxes[:, :2] + boxes[:, 2:]) / (image.zoom * image.framing.original) - 1
    return places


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
    """The log odds under (warps, boxes) moves across and down, averaged over the styles: (warps, 2)."""
    slides = np.rint((moves - SLIDES[0]) / STEP).astype(int).clip(0, len(SLIDES) - 1)
    totals = sum(own[:, at] for own, at in zip(log_odds, slides.T, strict=True))
    return log_mean(np.transpose(totals))
