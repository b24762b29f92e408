"""One page, read from its text layer where that is sound, and otherwise from its pixels."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

import numpy as np
from msgspec.structs import replace
from PIL import Image
from rapidfuzz import fuzz

from workbench.data.picture import Picture
from workbench.text import models, slips
from workbench.text.characters import UNREAD, essence, fold
from workbench.text.checks import Box, Check, OcrMissing
from workbench.text.deciding import check_layer, check_scan
from workbench.text.layer import Layer
from workbench.text.lazy import lazy
from workbench.text.lines import Line, distances, grown
from workbench.text.recognition import can_spell
from workbench.text.scan import Scan, text_height

Point = tuple[float, float]

_MANY_VALUES = 60
"""With more values than this, reading the whole page once is quicker than reading around each."""
_LIKE_ICONS = frozenset("0OoQCDVvXx口一三")
"""Alone, these are what OCR makes of a switch, a radio button, an arrow or a menu's icon."""
_POINT_REACH = 3
"""Text is near a point within this many text heights."""
_LAYER_REACH = 0.1
"""Lines further from a point than this share of the page are not considered."""
_POINT_RADIUS = 4
"""A point with no text near it is checked as a box that reaches this many pixels around it."""
_TALL = 1.5
"""A box this many times higher than wide may hold text that runs up or down the page."""


class Page:
    """Nothing is read until it is asked for, and nothing twice. For use by one thread."""

    def __init__(self, picture: Picture, values: Sequence[tuple[str, Box]] = ()) -> None:
        """`values` are those that will be checked. Their boxes say how large the page's text is."""
        self.picture = picture
        self._has_many = len(values) > _MANY_VALUES
        self._text_height = median(text_height(*each) for each in values) if values else None

    @lazy
    def layer(self) -> Layer | None:
        layer = Layer(self.picture) if self.picture.kind == "pdf" else None
        return layer if layer and layer.lines else None

    def check_box(self, mark: str, value: str, box: Box) -> Check:
        if box[2] <= box[0] or box[3] <= box[1]:
            places = self.locate(value)
            if not places:
                return Check(mark, "unreadable", None, None, reason="the box is empty or off the page")
            nearest = places[int(distances(np.array(places), box).argmin())]
            return Check(mark, "moved", "", nearest, len(places) - 1)
        if self.layer is None:
            return self._check_pixels(mark, value, box)
        check = check_layer(mark, value, box, self.layer)
        if check.status == "match" or not self._needs_pixels(check, value, box, self.layer):
            return check
        if not models.is_installed():
            is_near_miss = check.found and _is_similar(value, check.found)
            if check.status != "unreadable" and (is_near_miss or not self.layer.may_lack(box)):
                return check
            reason = f"{check.reason or 'the text layer may lack what is there'}, and OCR is not installed"
            return Check(mark, "unreadable", check.found or None, None, reason=reason)
        search = check.status == "unreadable" or (check.status == "differs" and self.layer.has_scan)
        seen = self._check_pixels(mark, value, box, search=search)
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
        lines = self._scan.around(point, _POINT_REACH)
        near = _nearest_phrase(lines, spot)
        return None if near and near[0] in _LIKE_ICONS else near

    def locate(self, value: str) -> list[Box]:
        """Every place where `value` is printed."""
        if self.layer:
            shown = [place.box for place in self.layer.index.places(value)]
            if shown or not (self.layer.has_scan and models.is_installed()):
                return shown
        scan = self._scan  # First, because it says so if OCR is missing.
        return [place.box for place in scan.anywhere(value).places(value)] if can_spell(value) else []

    @lazy
    def _scan(self) -> Scan:
        if not models.is_installed():
            raise OcrMissing.reading(self.picture.name)
        return Scan.of(self.picture, self._text_height)

    @lazy
    def _turned_scans(self) -> tuple[Scan, Scan]:
        """The page turned left, for text that runs down it, and turned right, for text that runs up."""
        to_left = self._scan.image.transpose(Image.Transpose.ROTATE_90)
        return Scan(to_left), Scan(to_left.transpose(Image.Transpose.ROTATE_180))

    def _check_pixels(self, mark: str, value: str, box: Box, *, search: bool = True) -> Check:
        left, top, right, bottom = box
        is_tall = bottom - top > _TALL * (right - left) and len(value) > 2
        if is_tall:
            (width, height), (to_left, to_right) = self.picture.size, self._turned_scans
            check = check_scan(mark, value, (top, width - right, bottom, width - left), to_left, search=False)
            if turned := check.snapped:
                return replace(check, snapped=(width - turned[3], turned[0], width - turned[1], turned[2]))
            check = check_scan(
                mark, value, (height - bottom, left, height - top, right), to_right, search=False
            )
            if turned := check.snapped:
                return replace(check, snapped=(turned[1], height - turned[2], turned[3], height - turned[0]))
        check = check_scan(mark, value, box, self._scan, whole_page=self._has_many, search=search)
        if is_tall and check.status == "differs" and check.found:
            return replace(check, status="unreadable", reason="the text may run up or down the page")
        return check

    @staticmethod
    def _needs_pixels(check: Check, value: str, box: Box, layer: Layer) -> bool:
        """Whether the layer's word against a value could be due to text that it lacks or has garbled."""
        if check.status == "unreadable":
            return check.found is None or UNREAD in check.found or not essence(fold(check.found)).text
        if not check.found:
            return layer.has_scan or not layer.is_blank(box)
        return layer.may_lack(box) or (check.status == "differs" and not _is_similar(value, check.found))


def _is_similar(a: str, b: str) -> bool:
    return fuzz.partial_ratio(essence(fold(a)).text, essence(fold(b)).text) >= slips.SIMILAR


def _shows(seen: Check, check: Check) -> bool:
    """Whether the pixels leave the layer's text standing: they show it, or they cannot be read."""
    in_layer = check.found or ""
    if not seen.found or _is_similar(seen.found, in_layer):
        return True
    return seen.status != "differs" and not can_spell(in_layer)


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
