"""How strongly an image supports one placement of its marks, as log odds against chance.

Nobody says how exact or how loose the boxes are. So support is kept apart for each *style* (a
noise, and a margin for each side of an axis), added up over the images, and only then averaged.
All lengths are in working pixels: those that Claude saw, or fewer for a very large image.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from workbench.geometry.spaces import Floats

Singles = NDArray[np.float32]

NOISES = np.array([1, 2, 3.5, 6, 10, 20], np.float32)
"""The last is no style: it stands for sides that merely lie in a busy neighbourhood."""
MARGINS = np.array([-2, 0, 2, 4, 6, 9, 12, 16], np.float32)
STRAY_SIDES, STRAY_MARKS = 0.12, 0.1
"""The shares of sides and of marks that are expected to fit nothing."""

# The two margins of an axis may differ a little, as above and below a line of text.
_NEAR, _FAR = np.nonzero(np.abs(MARGINS[:, None] - MARGINS) <= 4)
_PRIOR = np.exp(-np.abs(MARGINS[_NEAR] - MARGINS[_FAR]) * 0.75 - np.abs(MARGINS[_NEAR]) / 8)
_PRIOR = np.outer(NOISES[-1] > NOISES, _PRIOR).ravel()
_PRIOR /= _PRIOR.sum()
_VAGUE = len(_PRIOR) - len(_NEAR) + np.flatnonzero((MARGINS[_NEAR] == 0) & (MARGINS[_FAR] == 0))[0]
_STYLES = len(_PRIOR)


class Witness(Protocol):
    """What marks are checked against: an image's edges, or its true marks."""

    printed: float
    """From 0 to 1, how far unrelated boxes may fit by sharing a layout, and right ones must fit."""

    def sides(self, boxes: Floats) -> Singles:
        """(placements, n, 4) boxes to odds of shape (placements, boxes, 4, noises, margins)."""

    def hits(self, points: Floats) -> Floats:
        """(placements, n, 2) points to odds of shape (placements, points)."""

    def scan(self, xs: Floats, ys: Floats) -> Singles:
        """A quick, rough score for each pairing of placements across and down: (len(ys), len(xs)).

        Each has the shape (placements, n, 2) for boxes, or (placements, n, 1) for points.
        """


class Support(NamedTuple):
    """For each placement: log odds from the boxes' two axes and from the points, and counts."""

    across: Floats
    down: Floats
    vague: Floats
    """What the boxes would get by being near busy content, wherever exactly their sides lay."""
    points: Floats
    fitting: Floats
    """How many of the `marks` fit, a doubtful one counting as half."""
    marks: Floats
    printed: Floats
    """How many of the marks are on a page or a screen."""

    @property
    def total(self) -> Floats:
        return self.across + self.down + self.points

    @classmethod
    def of(cls, tally: Floats) -> Support:
        """From a tally of `weigh`, or the sum of several."""
        styles = tally[:, : 2 * _STYLES].reshape(len(tally), 2, _STYLES)
        real = styles[..., : -len(_NEAR)]
        best = real.max(axis=2)
        across, down = (best + np.log(np.exp(real - best[..., None]) @ _PRIOR[: -len(_NEAR)])).T
        return cls(across, down, styles[..., _VAGUE].clip(0).sum(axis=1), *tally[:, 2 * _STYLES :].T)


def kernels(gaps: NDArray[np.floating]) -> Singles:
    """The density of each gap between a side and its content: (..., noises, margins)."""
    squares = np.square(
        (gaps.clip(-1e4, 1e4).astype(np.float32)[..., None, None] - MARGINS) / NOISES[:, None]
    )
    # Student's t with 7 degrees of freedom: a bell with room for the odd larger slip.
    density: Singles = 0.385 / NOISES[:, None] / np.square(np.square(1 + squares / 7))
    return density


def axis_odds(sides: Singles) -> Singles:
    """From the odds of each side to those of each axis in each style: (..., 2, styles)."""
    sides = STRAY_SIDES + (1 - STRAY_SIDES) * sides
    pairs = sides[..., :2, :, :][..., _NEAR] * sides[..., 2:, :, :][..., _FAR]
    return pairs.reshape(*pairs.shape[:-2], _STYLES)


def among_peers(sides: Singles) -> Floats:
    """Each box's log odds, in the style that the image's other boxes suggest."""
    odds = axis_odds(sides).astype(float)
    votes = np.log(0.2 + 0.8 * odds)
    others = votes.sum(axis=0) - votes
    styles = _PRIOR * np.exp((others - others.max(axis=2, keepdims=True)) / 2)
    styles = 0.8 * styles / styles.sum(axis=2, keepdims=True) + 0.2 * _PRIOR
    total: Floats = np.log((odds * styles).sum(axis=2)).sum(axis=1)
    return total


def _belief(odds: Floats) -> Floats:
    return odds / (1 + odds)


def weigh(witness: Witness, boxes: Floats, points: Floats) -> Floats:
    """A tally with a row for each placement. Tallies of different images add up."""
    tally = np.zeros((len(boxes), 2 * _STYLES + 4))
    if boxes.size:
        odds = axis_odds(witness.sides(boxes))
        tally[:, :-4] = np.log(STRAY_MARKS + (1 - STRAY_MARKS) * odds).sum(axis=1).reshape(len(boxes), -1)
        tally[:, -3] += _belief((odds @ _PRIOR).min(axis=2)).sum(axis=1)
        tally[:, -2] += odds.shape[1]
    if points.size:
        hits = witness.hits(points)
        tally[:, -4] = np.log(STRAY_MARKS + (1 - STRAY_MARKS) * hits).sum(axis=1)
        tally[:, -3] += _belief(hits).sum(axis=1)
        tally[:, -2] += hits.shape[1]
    tally[:, -1] = tally[:, -2] * (witness.printed if boxes.size else 1)
    return tally
