"""Scores from the pixels: a right box hugs its content, and a right click lands in the middle of some."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.diagnosis.evidence.ink import Ink
from workbench.diagnosis.evidence.misplacement import misplacement
from workbench.diagnosis.evidence.outlines import Outlines, in_each_style
from workbench.diagnosis.evidence.slides import SLIDE_SHAPE, slide_odds
from workbench.diagnosis.evidence.support import CERTAIN, MARGINS, NOISES, Singles, among_peers, if_near
from workbench.diagnosis.evidence.things import Things
from workbench.diagnosis.evidence.working_image import WorkingImage
from workbench.geometry.spaces import Floats

_MAX_LINE_HEIGHT, _MIN_LINE_ASPECT = 48, 1.5
"""In working pixels, and as width over height: the shape of a line of text. Other boxes hold things."""
_UNSEEN_TEXT, _UNSEEN_OUTLINES = 0.25, 0.7
"""On a photograph, the share of sides that have no outline along them: of a line, and of a thing."""
_OUTLINE_TRUST = 0.6
"""On a photograph, the log odds of an outline count for this much beside those of a thing."""
_UNSEEN_THINGS = 0.03
"""The share of right boxes on a photograph that look no better than stray ones."""
_NEAR_MISSES = 0.7
"""The share of misplaced boxes on a photograph that are still near their thing."""
_TYPICAL_ON_PHOTO = -1
"""Log odds against chance. A box on a photograph is suspect below this."""
_WEAK_SIDE = 0.3
"""Odds against chance. On a photograph, a side with less is off."""
_MAX_OVERHANG = 32
"""Working pixels. A box that reaches further than this beyond the image is out of place."""
_CLICK_DISCOUNT = 0.85
"""On a busy image, clicks made at random would otherwise gain a little each."""
_BLANK_RANGE = 4
"""An image whose brightness varies by no more than this shows nothing."""
_AT_ONCE = 64
"""Boxes to score in one go: few enough for their features to stay in the processor's cache."""


class Inspection(NamedTuple):
    misplaced: Floats
    """For each box, the log odds that it is out of place."""
    suspect: Floats
    """The same for ranking boxes. On a photograph it gives none the benefit of the doubt."""
    is_side_off: NDArray[np.bool_]
    """(n, 4): whether each side is away from where its content starts."""


def _misplaced_on_photo(in_place: Floats, near: Floats) -> Floats:
    """From the odds against chance of boxes that are right, and that are only near their things."""
    in_place, near = (_UNSEEN_THINGS + (1 - _UNSEEN_THINGS) * odds for odds in (in_place, near))
    misplaced: Floats = np.log((1 - _NEAR_MISSES + _NEAR_MISSES * near) / in_place)
    return misplaced


class PixelScorer:
    """Each of an image's maps is made when it is first needed."""

    def __init__(self, image: WorkingImage) -> None:
        self._gray, self.printed, self._colours = image
        self.size = np.array(image.gray.shape[::-1])
        self.is_blank = bool(np.ptp(image.gray) <= _BLANK_RANGE)
        # Not cached_property: before Python 3.12 all threads would wait on its one lock.
        self._outlines: Outlines | None = None
        self._ink: Ink | None = None
        self._things: Things | None = None

    @property
    def outlines(self) -> Outlines:
        self._outlines = self._outlines or Outlines(self._gray)
        return self._outlines

    @property
    def ink(self) -> Ink:
        self._ink = self._ink or Ink(self._gray)
        return self._ink

    def sides(self, boxes: Floats) -> Singles:
        flat = boxes.reshape(-1, 4)
        odds = np.zeros((len(flat), 4, len(NOISES), len(MARGINS)), np.float32)
        rows = np.flatnonzero(self._is_scorable(flat))
        for start in range(0, len(rows), _AT_ONCE):
            chunk = rows[start : start + _AT_ONCE]
            odds[chunk] = in_each_style(self._gap_odds(flat[chunk]))
        return odds.reshape(*boxes.shape, len(NOISES), len(MARGINS))

    def slides(self, boxes: Floats) -> Singles:
        """As `slide_odds`. A box that cannot be scored fits no better in one place than in another."""
        is_scorable = self._is_scorable(boxes)
        odds = np.ones((len(boxes), *SLIDE_SHAPE), np.float32)
        if is_scorable.any():
            odds[is_scorable] = slide_odds(self._gap_odds, boxes[is_scorable])
        return odds

    def misplaced(self, boxes: Floats, points: Floats) -> Floats:
        log_odds = self.inspect(boxes).misplaced
        if len(points):
            log_odds = np.append(log_odds, -np.log(self.ink.hits(points) + math.exp(-CERTAIN)))
        return log_odds.clip(-CERTAIN, CERTAIN)

    def inspect(self, boxes: Floats) -> Inspection:
        """Judge the (n, 4) boxes of the image."""
        misplaced, suspect = np.full((2, len(boxes)), CERTAIN)
        is_side_off = np.ones(boxes.shape, bool)
        rows = self._is_scorable(boxes)
        if rows.any():
            judge = self._inspect_on_page if self._colours is None else self._inspect_on_photo
            misplaced[rows], suspect[rows], is_side_off[rows] = judge(boxes[rows])
        overhang = np.hstack([-boxes[:, :2], boxes[:, 2:] - self.size]).max(axis=1)
        misplaced[overhang > _MAX_OVERHANG] = CERTAIN
        return Inspection(misplaced, suspect, is_side_off)

    def _inspect_on_page(self, boxes: Floats) -> Inspection:
        found = misplacement(self._gray, boxes)
        log_odds = found.boxes.astype(float)
        return Inspection(log_odds, log_odds, found.sides > 0)

    def _inspect_on_photo(self, boxes: Floats) -> Inspection:
        sides = in_each_style(self._gap_odds(boxes))
        in_place = among_peers(sides)
        in_usual_styles = sides[:, :, 1:4, 1:4].mean(axis=(2, 3))
        misplaced = _misplaced_on_photo(np.exp(in_place), if_near(sides))
        return Inspection(misplaced, _TYPICAL_ON_PHOTO - in_place, in_usual_styles < _WEAK_SIDE)

    def _gap_odds(self, boxes: Floats) -> Singles:
        """For each gap of each side, the odds against chance that the content starts there."""
        by_outline = self.outlines.odds(boxes)
        if self._colours is None:
            return by_outline
        # Text on a photograph, or on a page that looks like one, still has its outlines.
        odds: Singles = _UNSEEN_TEXT + (1 - _UNSEEN_TEXT) * by_outline
        width, height = (boxes[:, 2:] - boxes[:, :2]).T
        is_thing = (height > _MAX_LINE_HEIGHT) | (width < _MIN_LINE_ASPECT * height)
        if is_thing.any():
            self._things = self._things or Things(self._colours, self.size)
            outlined = _UNSEEN_OUTLINES + (1 - _UNSEEN_OUTLINES) * by_outline[is_thing]
            odds[is_thing] = self._things.odds(boxes[is_thing]) * outlined**_OUTLINE_TRUST
        return odds

    def _is_scorable(self, boxes: Floats) -> NDArray[np.bool_]:
        """Whether each box is more than a speck, has its corners in order, and is mostly on the image."""
        extent = boxes[:, 2:] - boxes[:, :2]
        inside = np.minimum(boxes[:, 2:], self.size) - np.maximum(boxes[:, :2], 0)
        is_scorable: NDArray[np.bool_] = (inside > extent.clip(0) / 2).all(axis=1) & (extent.max(axis=1) > 5)
        return is_scorable

    def hits(self, points: Floats) -> Floats:
        return self.ink.hits(points) * _CLICK_DISCOUNT

    def scan(self, xs: Floats, ys: Floats) -> Singles:
        scores = np.zeros((len(ys), len(xs)), np.float32)
        for x, y in zip(xs.swapaxes(0, 1), ys.swapaxes(0, 1), strict=True):
            scores += self.ink.scan(x, y)
        return scores
