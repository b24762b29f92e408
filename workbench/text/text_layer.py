"""The text layer of a PDF page: only the text that a reader of the page can see."""

from __future__ import annotations

import ctypes
import re
import sys
import unicodedata
from contextlib import closing
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium

from workbench.data.picture import Picture
from workbench.geometry.spaces import Floats, Rect, Size
from workbench.io.images import pdf
from workbench.text.characters import UNREAD
from workbench.text.checks import Box
from workbench.text.lazy import lazy
from workbench.text.lines import WIDE_GAP, Line, distances
from workbench.text.places import LineIndex

_MOST_GARBLED = 0.3
"""A layer is unusable if more than this share of its characters have no meaning."""
_SCAN_AREA = 0.5
"""An image that covers this share of the page hides the text that was drawn under it."""
_OVERPRINTED = 1.2
"""Text is overprinted where the boxes of its characters add up to this many times its area."""
_PREVIEW_PIXELS = 1100
"""The long edge at which the page is drawn to see where it is blank."""
_BLANK_CONTRAST = 8
"""An area is blank if its values span no more than this, out of 255."""
_HYPHEN_AT_LINE_END = (2, 0xFFFE)
_INVISIBLE = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)


class TextLayer:
    """The lines of one page, in original pixels. There are none if the layer is missing or garbled."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        with (
            pdf.opened_page(picture.source, picture.page) as (_, page),
            closing(page.get_textpage()) as text_page,
        ):
            images, hidden = _images(page)
            text, boxes = _characters(text_page.raw, hidden)
            boxes, page_turns = _to_pixels(boxes, page, picture.size), page.get_rotation() // 90
            self._drawn = _to_pixels(np.reshape(images + _annotations(page), (-1, 4)), page, picture.size)
        areas = (self._drawn[:, 2:] - self._drawn[:, :2]).prod(axis=1)
        self.has_scan = bool(areas.sum() >= _SCAN_AREA * picture.size.width * picture.size.height)
        """Whether images cover so much of the page that the layer may lack most of its text."""
        is_garbled = text.count(UNREAD) > _MOST_GARBLED * len("".join(text.split()))
        self.lines = [] if is_garbled else _lines(text, boxes, picture.size, page_turns)
        self._character_boxes = boxes
        self._boxes = np.reshape([line.box for line in self.lines], (-1, 4))

    @lazy
    def index(self) -> LineIndex:
        return LineIndex(self.lines, lambda box: not self.is_blank(box))

    def near(self, box: Box, reach: float) -> list[Line]:
        return [self.lines[index] for index in np.flatnonzero(distances(self._boxes, box) <= reach)]

    def may_lack(self, box: Box) -> bool:
        """Whether an image, a form field or an annotation lies there, whose text is not in the layer."""
        return bool((distances(self._drawn, box) == 0).any())

    def is_overprinted(self, box: Box) -> bool:
        """Whether characters lie on top of each other there, as when a value was painted out and retyped."""
        boxes = self._character_boxes
        shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0)
        return bool(np.nansum(shared.prod(axis=1)) > _OVERPRINTED * (box[2] - box[0]) * (box[3] - box[1]))

    def is_blank(self, box: Box) -> bool:
        """Whether the page, as it is drawn, has one colour all over `box`."""
        zoom = self._preview.shape[1] / self.picture.size.width
        left, top, right, bottom = (max(0, round(edge * zoom)) for edge in box)
        area = self._preview[top : max(bottom, top + 2), left : max(right, left + 2)]
        return not area.size or int(np.ptp(area, axis=(0, 1)).max()) <= _BLANK_CONTRAST

    @lazy
    def _preview(self) -> Any:
        picture = self.picture
        size = Size(*(max(1, round(edge * _PREVIEW_PIXELS / max(picture.size))) for edge in picture.size))
        return pdf.render(picture.source, picture.page, picture.size, Rect(0, 0, *picture.size), size)


def _address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def _bounds(handle: Any) -> list[float]:
    edges = [ctypes.c_float() for _ in range(4)]
    pdfium.FPDFPageObj_GetBounds(handle, *edges)
    return [edge.value for edge in edges]


def _leaves(handle: Any) -> list[Any]:
    """A page object, or all that a form object holds."""
    if pdfium.FPDFPageObj_GetType(handle) != pdfium.FPDF_PAGEOBJ_FORM:
        return [handle]
    count = pdfium.FPDFFormObj_CountObjects(handle)
    return [leaf for index in range(count) for leaf in _leaves(pdfium.FPDFFormObj_GetObject(handle, index))]


def _images(page: Any) -> tuple[list[list[float]], set[int]]:
    """The bounds of the images, and the addresses of the text objects that are invisible or under a scan."""
    width, height = page.get_size()
    images, drawn, hidden = [], [], set()
    for index in range(pdfium.FPDFPage_CountObjects(page.raw)):
        outer = pdfium.FPDFPage_GetObject(page.raw, index)
        for leaf in _leaves(outer):
            kind = pdfium.FPDFPageObj_GetType(leaf)
            if kind == pdfium.FPDF_PAGEOBJ_TEXT:
                drawn.append(_address(leaf))
                if pdfium.FPDFTextObj_GetTextRenderMode(leaf) in _INVISIBLE:
                    hidden.add(drawn[-1])
            elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                images.append(_bounds(outer))
                left, bottom, right, top = _bounds(leaf)
                if (right - left) * (top - bottom) >= _SCAN_AREA * width * height:
                    hidden.update(drawn)
    return images, hidden


def _annotations(page: Any) -> list[list[float]]:
    found = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        annotation, rect = pdfium.FPDFPage_GetAnnot(page.raw, index), pdfium.FS_RECTF()
        is_link = pdfium.FPDFAnnot_GetSubtype(annotation) == pdfium.FPDF_ANNOT_LINK
        if not is_link and pdfium.FPDFAnnot_GetRect(annotation, rect):
            found.append([rect.left, rect.bottom, rect.right, rect.top])
        pdfium.FPDFPage_CloseAnnot(annotation)
    return found


def _characters(text_page: Any, hidden: set[int]) -> tuple[str, Floats]:
    """The visible characters in pdfium's order, and their boxes in the PDF's own coordinates."""
    left, right, bottom, top = (ctypes.c_double() for _ in range(4))
    characters, boxes, nowhere = [], [], (np.nan,) * 4
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        character = chr(code) if code <= sys.maxunicode else UNREAD
        if character.isspace() or (
            hidden and _address(pdfium.FPDFText_GetTextObject(text_page, index)) in hidden
        ):
            characters.append("\n" if character in "\r\n" else " ")
            boxes.append(nowhere)
            continue
        pdfium.FPDFText_GetCharBox(text_page, index, left, right, bottom, top)
        boxes.append((left.value, bottom.value, right.value, top.value))
        if code in _HYPHEN_AT_LINE_END and pdfium.FPDFText_IsHyphen(text_page, index):
            characters += ["-", "\n"]
            boxes.append(nowhere)
        elif unicodedata.category(character) in ("Cc", "Co", "Cn", "Cs"):
            characters.append(UNREAD)
        else:
            characters.append(character)
    return "".join(characters), np.reshape(boxes, (-1, 4))


def _to_pixels(boxes: Floats, page: Any, size: Size) -> Floats:
    """Boxes in the PDF's own coordinates as original pixels, with the page's CropBox and Rotate applied."""
    left, bottom, right, top = page.get_bbox()
    x, y = (boxes[:, ::2] - left) / (right - left), (boxes[:, 1::2] - bottom) / (top - bottom)
    across, down = {0: (x, 1 - y), 90: (y, x), 180: (1 - x, y), 270: (1 - y, 1 - x)}[page.get_rotation()]
    across, down = np.sort(across) * size.width, np.sort(down) * size.height
    return np.column_stack([across[:, 0], down[:, 0], across[:, 1], down[:, 1]])


def _lines(text: str, boxes: Floats, size: Size, page_turns: int) -> list[Line]:
    """Split at line breaks, drop what is off the page, and write wide gaps as tabs."""
    characters = np.array(list(text), dtype="U1")
    off_page = (boxes[:, 2:] < 0).any(axis=1) | (boxes[:, :2] > size).any(axis=1)
    characters[off_page], boxes[off_page] = " ", np.nan
    lines = []
    for found in re.finditer(r"\S(?:[^\n]*\S)?", "".join(characters)):
        own, own_boxes = characters[slice(*found.span())], boxes[slice(*found.span())]
        printed = np.flatnonzero(own != " ")
        first, second = own_boxes[printed[:-1]], own_boxes[printed[1:]]
        gaps = np.maximum(second[:, :2] - first[:, 2:], first[:, :2] - second[:, 2:]).max(axis=1)
        sizes = np.sort((own_boxes[printed, 2:] - own_boxes[printed, :2]).max(axis=1))
        letter_size = sizes[len(sizes) // 2]  # np.median would import numpy.ma, which is slow.
        spaces = printed[:-1][gaps > WIDE_GAP * letter_size] + 1
        own[spaces[own[spaces] == " "]] = "\t"
        lines.append(Line("".join(own), own_boxes, turns=_turns(own_boxes, page_turns)))
    return lines


def _turns(boxes: Floats, page_turns: int) -> int:
    """Which way a line runs, from its first character to its last."""
    if len(boxes) == 1:
        return page_turns
    across, down = (boxes[-1] - boxes[0]).reshape(2, 2).sum(axis=0)
    return int(np.argmax([across, down, -across, -down]))
