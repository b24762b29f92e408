"""Read one page from its text layer where that is sound, and otherwise from its pixels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from workbench.data.picture import Picture
from workbench.text import models
from workbench.text.characters import UNREAD, essence, fold
from workbench.text.checks import Box, Check, OcrMissing
from workbench.text.layer_checks import check_layer
from workbench.text.lazy import lazy
from workbench.text.lines import Line, distances, grown

if TYPE_CHECKING:
    from workbench.text.ocr_reader import OcrReader
    from workbench.text.text_layer import TextLayer

Point = tuple[float, float]

_LIKE_ICONS = frozenset("0OoQCDVvXx口一三")
"""Alone, these are what OCR makes of a switch, a radio button, an arrow or a menu's icon."""
_POINT_REACH = 3
"""Text is near a point within this many text heights."""
_LAYER_REACH = 0.1
"""Lines further from a point than this share of the page are not considered."""
_POINT_RADIUS = 4
"""A point with no text near it is checked as a box that reaches this many pixels around it."""


class PageReader:
    """Nothing is read until it is asked for, and nothing twice. For use by one thread."""

    def __init__(self, picture: Picture, values: Sequence[tuple[str, Box]] = ()) -> None:
        """`values` are those that will be checked, each with its box."""
        self.picture, self._values = picture, values

    @lazy
    def layer(self) -> TextLayer | None:
        if self.picture.kind != "pdf":
            return None
        from workbench.text.text_layer import TextLayer  # An image needs no pdfium.

        layer = TextLayer(self.picture)
        return layer if layer.lines else None

    @lazy
    def _ocr(self) -> OcrReader:
        if not models.is_installed():
            raise OcrMissing.reading(self.picture.name)
        from workbench.text.ocr_reader import OcrReader  # A text layer needs none of what this imports.

        return OcrReader(self.picture, self._values)

    def check_box(self, mark: str, value: str, box: Box) -> Check:
        if box[2] <= box[0] or box[3] <= box[1]:
            places = self.locate(value)
            if not places:
                return Check.unreadable(mark, None, "the box is empty or off the page")
            nearest = places[int(distances(np.array(places), box).argmin())]
            return Check(mark, "moved", "", nearest, len(places) - 1)
        if self.layer is None:
            return self._ocr.check_box(mark, value, box)
        check = check_layer(mark, value, box, self.layer)
        if check.status == "match" or not self._needs_pixels(check, value, box, self.layer):
            return check
        if not models.is_installed():
            is_near_miss = check.found and _is_similar(value, check.found)
            if check.status != "unreadable" and (is_near_miss or not self.layer.may_lack(box)):
                return check
            reason = f"{check.reason or 'the text layer may lack what is there'}, and OCR is not installed"
            return Check.unreadable(mark, check.found or None, reason)
        search = check.status == "unreadable" or (check.status == "differs" and self.layer.has_scan)
        seen = self._ocr.check_box(mark, value, box, search=search)
        if seen.status == "match" or check.status == "unreadable":
            return seen
        if check.status == "differs" and (seen.status == "moved" or not _shows(seen, check)):
            return seen
        return check

    def check_point(self, mark: str, value: str | None, point: Point) -> Check:
        """A point's value must be in the word under it or nearest to it, or run through that word."""
        near = self.words_at(point)
        found = near[0] if near else None
        if value is None:
            return Check(mark, None, found, None)
        box = near[1] if near else grown((*point, *point), _POINT_RADIUS, _POINT_RADIUS)
        return replace(self.check_box(mark, value, box), found=found)

    def words_at(self, point: Point) -> tuple[str, Box] | None:
        """The phrase under or nearest to `point`, and the box of its nearest word."""
        spot = (*point, *point)
        if self.layer:
            near = _nearest_phrase(self.layer.near(spot, _LAYER_REACH * max(self.picture.size)), spot)
            if not (self.layer.may_lack(spot) and models.is_installed()):
                return near
            if near and not distances(np.array([near[1]]), spot)[0]:
                return near
        lines = self._ocr.scan.around(point, _POINT_REACH)
        near = _nearest_phrase(lines, spot)
        return None if near and near[0] in _LIKE_ICONS else near

    def locate(self, value: str) -> list[Box]:
        """Every place where `value` is printed."""
        if self.layer:
            shown = [place.box for place in self.layer.index.places(value)]
            if shown or not (self.layer.has_scan and models.is_installed()):
                return shown
        return self._ocr.locate(value)

    @staticmethod
    def _needs_pixels(check: Check, value: str, box: Box, layer: TextLayer) -> bool:
        """Whether the layer's word against a value could be due to text that it lacks or has garbled."""
        if check.status == "unreadable":
            return check.found is None or UNREAD in check.found or not essence(fold(check.found)).text
        if not check.found:
            return layer.has_scan or not layer.is_blank(box)
        return layer.may_lack(box) or (check.status == "differs" and not _is_similar(value, check.found))


def _is_similar(a: str, b: str) -> bool:
    from workbench.text.slips import is_similar  # A page whose values all match needs no string distance.

    return is_similar(a, b)


def _shows(seen: Check, check: Check) -> bool:
    """Whether the pixels leave the layer's text standing: they show it, or they cannot be read."""
    in_layer = check.found or ""
    if not seen.found or _is_similar(seen.found, in_layer):
        return True
    return seen.status != "differs" and not models.can_spell(in_layer)


def _nearest_phrase(lines: Sequence[Line], spot: Box) -> tuple[str, Box] | None:
    phrases = [phrase for line in lines for phrase in line.columns() if any(map(str.isalnum, phrase.text))]
    if not phrases:
        return None
    phrase = min(phrases, key=lambda each: float(distances(each.words[1], spot).min()))
    gaps = distances(phrase.words[1], spot)
    if gaps.min() > _POINT_REACH * phrase.height:
        return None
    left, top, right, bottom = phrase.words[1][gaps.argmin()].tolist()
    return phrase.plain.strip(UNREAD + " "), (left, top, right, bottom)
