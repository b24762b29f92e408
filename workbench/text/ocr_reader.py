"""Read the pixels of one page by OCR, whichever way its text runs."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

from msgspec.structs import replace
from PIL import Image

from workbench.data.picture import Picture
from workbench.io.images.pixels import decode
from workbench.text.checks import Box, Check
from workbench.text.lazy import lazy
from workbench.text.models import can_spell
from workbench.text.scan import Scan, text_height
from workbench.text.scan_checks import check_scan

_MANY_VALUES = 60
"""With more values than this, reading the whole page once is quicker than reading around each."""
_TALL = 1.5
"""A box this many times higher than wide may hold text that runs up or down the page."""


class OcrReader:
    def __init__(self, picture: Picture, values: Sequence[tuple[str, Box]]) -> None:
        """`values` are those that will be checked. Their boxes say how large the page's text is."""
        height = median(text_height(*each) for each in values) if values else None
        self.scan = Scan(Image.fromarray(decode(picture)).convert("L"), height)
        self._has_many = len(values) > _MANY_VALUES

    def check_box(self, mark: str, value: str, box: Box, *, search: bool = True) -> Check:
        """Without `search`, only the box is read."""
        left, top, right, bottom = box
        is_tall = bottom - top > _TALL * (right - left) and len(value) > 2
        if is_tall and (turned := self._match_turned(mark, value, box)):
            return turned
        check = check_scan(mark, value, box, self.scan, whole_page=self._has_many, search=search)
        if is_tall and check.status == "differs" and check.found:
            return Check.unreadable(mark, check.found, "the text may run up or down the page")
        return check

    def locate(self, value: str) -> list[Box]:
        """Every place where `value` is printed."""
        return [place.box for place in self.scan.anywhere(value).places(value)] if can_spell(value) else []

    def _match_turned(self, mark: str, value: str, box: Box) -> Check | None:
        left, top, right, bottom = box
        (width, height), (to_left, to_right) = self.scan.image.size, self._turned_scans
        check = check_scan(mark, value, (top, width - right, bottom, width - left), to_left, search=False)
        if turned := check.snapped:
            return replace(check, snapped=(width - turned[3], turned[0], width - turned[1], turned[2]))
        check = check_scan(mark, value, (height - bottom, left, height - top, right), to_right, search=False)
        if turned := check.snapped:
            return replace(check, snapped=(turned[1], height - turned[2], turned[3], height - turned[0]))
        return None

    @lazy
    def _turned_scans(self) -> tuple[Scan, Scan]:
        """The page turned left, for text that runs down it, and turned right, for text that runs up."""
        to_left = self.scan.image.transpose(Image.Transpose.ROTATE_90)
        return Scan(to_left), Scan(to_left.transpose(Image.Transpose.ROTATE_180))
