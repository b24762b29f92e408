"""How strongly an image supports one placement of its marks, as log odds against chance.

Nobody says how exact or how loose the boxes are. So support is kept apart for each *style* (a
noise, and a margin for each side of an axis), added up over the images, and only then averaged.
All lengths are in working pixels: those that Claude saw, or fewer for a very large image.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from workbench.geometry.spaces import Floats

Singles = NDArray[np.float32]

NOISES = np.array([1, 2, 3.5, 6, 10, 20], np.float32)
"""How far sides scatter. The last is no style: it stands for sides that merely lie near content."""
MARGINS = np.array([-2, 0, 2, 4, 6, 9, 12, 16], np.float32)
"""How far outside its content a side is drawn."""
STRAY_SIDES = 0.12
"""The share of sides that is expected to fit nothing."""
STRAY_MARKS = 0.1
"""The same for whole marks."""
CERTAIN = 6.0
"""The most log odds that one mark can give for being misplaced, or against it."""

# The two margins of an axis may differ a little, as above and below a line of text.
_FIRST_MARGIN, _SECOND_MARGIN = np.nonzero(np.abs(MARGINS[:, None] - MARGINS) <= 4)
STYLE_NOISES = np.repeat(NOISES, len(_FIRST_MARGIN))
STYLE_MARGINS = np.tile(np.column_stack([MARGINS[_FIRST_MARGIN], MARGINS[_SECOND_MARGIN]]), (len(NOISES), 1))
_REAL_STYLES = slice(0, -len(_FIRST_MARGIN))
_NEARBY_STYLE = int(np.flatnonzero((NOISES[-1] == STYLE_NOISES) & ~STYLE_MARGINS.any(axis=1))[0])


def _style_prior() -> Singles:
    """Small and equal margins are likeliest, and all noises are equally likely."""
    first, second = STYLE_MARGINS.T
    prior: Singles = np.exp(-0.75 * np.abs(first - second) - np.abs(first) / 8)
    prior[NOISES[-1] == STYLE_NOISES] = 0
    prior /= prior.sum()
    return prior


STYLE_PRIOR = _style_prior()


class Scorer(Protocol):
    """What marks are checked against: an image's pixels, or its true marks."""

    printed: float
    """From 0 to 1, how far unrelated boxes may fit by sharing a layout, and right ones must fit."""

    is_blank: bool
    """Whether there is nothing to check the marks against."""

    def misplaced(self, boxes: Floats, points: Floats) -> Floats:
        """For (n, 4) boxes and then (n, 2) points, the log odds that each is out of place and not right."""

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
    nearby: Floats
    """What boxes on a page or a screen would get by being near content, wherever exactly their sides lay.

    On a photograph it takes a thing of the box's size to earn that, so it is not set apart there.
    """
    points: Floats
    fitting: Floats
    """How many of the `marks` fit, a doubtful one counting as half."""
    marks: Floats
    printed: Floats
    """How many of the marks are on a page or a screen."""

    @property
    def total(self) -> Floats:
        return self.across + self.down + self.points

    @property
    def sharp(self) -> Floats:
        """The support that comes from the exact places of the sides."""
        return self.total - self.nearby

    @property
    def fitting_share(self) -> Floats:
        return self.fitting / np.maximum(self.marks, 1)

    @property
    def printed_share(self) -> Floats:
        return self.printed / np.maximum(self.marks, 1)


class Tally(NamedTuple):
    """Support before the styles are averaged, so that the tallies of different images can be added.

    All fields have the same leading axes, such as (placements,) or (images, placements).
    """

    styles: Floats
    """(..., 2, styles): the boxes' log odds across and down."""
    points: Floats
    fitting: Floats
    marks: Floats
    printed: Floats

    @classmethod
    def joined(cls, tallies: Sequence[Tally], join: Callable[[Any], Floats] = np.array) -> Tally:
        """The tallies along a new first axis, or as `join` puts arrays together."""
        return cls(*(join(arrays) for arrays in zip(*tallies, strict=True)))

    def take(self, rows: Any) -> Tally:
        return Tally(*(array[rows] for array in self))

    def summed(self) -> Tally:
        """The sum along the first axis."""
        return Tally(*(array.sum(axis=0) for array in self))

    def support(self) -> Support:
        styles = self.styles[..., _REAL_STYLES]
        best = styles.max(axis=-1)
        averaged = best + np.log(np.exp(styles - best[..., None]) @ STYLE_PRIOR[_REAL_STYLES])
        across, down = np.moveaxis(averaged, -1, 0)
        printed_share = self.printed / np.maximum(self.marks, 1)
        nearby = self.styles[..., _NEARBY_STYLE].clip(0).sum(axis=-1) * printed_share
        return Support(across, down, nearby, self.points, self.fitting, self.marks, self.printed)


def kernels(gaps: NDArray[np.floating]) -> Singles:
    """The density of each gap between a side and its content: (..., noises, margins)."""
    deviations = (gaps.clip(-1e4, 1e4).astype(np.float32)[..., None, None] - MARGINS) / NOISES[:, None]
    # Student's t with 7 degrees of freedom: a bell with room for the odd larger slip.
    density: Singles = 0.385 / NOISES[:, None] / np.square(np.square(1 + np.square(deviations) / 7))
    return density


def axis_odds(sides: Singles) -> Singles:
    """From the odds of each side to those of each axis in each style: (..., 2, styles)."""
    sides = STRAY_SIDES + (1 - STRAY_SIDES) * sides
    pairs = sides[..., :2, :, :][..., _FIRST_MARGIN] * sides[..., 2:, :, :][..., _SECOND_MARGIN]
    return pairs.reshape(*pairs.shape[:-2], len(STYLE_PRIOR))


def among_peers(sides: Singles) -> Floats:
    """Each box's log odds, in the style that the image's other boxes suggest."""
    odds = axis_odds(sides).astype(float)
    votes = np.log(0.2 + 0.8 * odds)
    others = votes.sum(axis=0) - votes
    styles = STYLE_PRIOR * np.exp((others - others.max(axis=2, keepdims=True)) / 2)
    styles = 0.8 * styles / styles.sum(axis=2, keepdims=True) + 0.2 * STYLE_PRIOR
    total: Floats = np.log((odds * styles).sum(axis=2)).sum(axis=1)
    return total


def if_near(sides: Singles) -> Floats:
    """Each box's odds if it is only near its place, with sides that scatter more than in any style."""
    odds: Floats = axis_odds(sides)[..., _NEARBY_STYLE].prod(axis=1, dtype=float)
    return odds


def tally(scorer: Scorer, boxes: Floats, points: Floats) -> Tally:
    """Score (placements, n, 4) boxes and (placements, n, 2) points on one image."""
    styles = np.zeros((len(boxes), 2, len(STYLE_PRIOR)))
    point_support, fitting, marks = np.zeros((3, len(boxes)))
    if boxes.size and not scorer.is_blank:
        odds = axis_odds(scorer.sides(boxes))
        styles += allowing_for_strays(odds).sum(axis=1)
        fitting += _probability((odds @ STYLE_PRIOR).min(axis=2)).sum(axis=1)
        marks += odds.shape[1]
    if points.size and not scorer.is_blank:
        hits = scorer.hits(points)
        point_support += allowing_for_strays(hits).sum(axis=1)
        fitting += _probability(hits).sum(axis=1)
        marks += hits.shape[1]
    printed = marks * scorer.printed if boxes.size else marks
    return Tally(styles, point_support, fitting, marks, printed)


def allowing_for_strays(odds: NDArray[np.floating]) -> NDArray[np.floating]:
    """From marks' odds against chance to their log odds, given that some marks are strays."""
    return np.log(STRAY_MARKS + (1 - STRAY_MARKS) * odds)


def log_mean(logs: Floats) -> Floats:
    """From the logs of some odds to the log of their mean, along the first axis."""
    most = logs.max(axis=0)
    mean: Floats = most + np.log(np.exp(logs - most).mean(axis=0))
    return mean


def _probability(odds: Floats) -> Floats:
    return odds / (1 + odds)
