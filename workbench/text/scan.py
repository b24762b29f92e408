"""A page that is read from its pixels, a part at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image
from rapidfuzz import fuzz

from workbench.text.certainty import confidence
from workbench.text.characters import essence, fold, is_wide
from workbench.text.checks import Box
from workbench.text.lazy import lazy
from workbench.text.lines import Line, distances, grown
from workbench.text.occurrences import Searchable
from workbench.text.places import LineIndex
from workbench.text.recognition import View, read_strip, skim_strip
from workbench.text.strips import Strip, find_strips

_DETECTED_HEIGHT = 16
"""The detector is shown text at this height, in pixels."""
_CLOSER_HEIGHT = 25.6
"""The same, for a second look at a box."""
_PAGE_TEXT_HEIGHT = 12.8
"""The same, for a whole page."""
_ONE_LINE = 2.5
"""A box lower than this many text heights may be read as a single line."""
_LETTER_WIDTH = 0.6
"""The usual width of a Latin letter, in text heights."""
_PAGE_LINES = 120
"""With nothing better to go by, a page's long edge is taken to be this many text heights."""
_LARGEST_TEXT = 4
"""The usual text of a page is never taken to be more than this many times that guess."""
_SMALLEST_TEXT = 8
"""Text is never taken to be lower than this, in pixels."""
_CONTEXT = 2.2, 1.2
"""How far a box's own reading reaches beyond it, across and down, in text heights."""
_SURROUNDINGS = 4, 7
"""How far the surroundings of a box reach, across and down, in text heights."""
_PHRASE_REACH = 20
"""How far to each side of a point its phrase is read, in text heights."""
_WORTH_QUOTING = 0.75
"""Text near a point is reported if its characters have this mean probability."""
_PLAIN = View()
_QUICK = View(0.8)
_SOFT_BOLD = View(0.8, is_bold=True, blur=1.5)
_BOLD = View(0.7, is_bold=True)
_SQUEEZED = View(0.65, blur=2)
_TIGHT = 0.85
"""One reading takes a strip of this share of the usual height, which keeps the rows around it out."""
_SEARCH_STEP = 12
"""A search of the page skims this many lines, and then sees whether it has found the value."""
_WORTH_READING = 70
"""A skimmed line is read properly if a part of it is this similar to the value, out of 100."""
_GRAZING = 0.5
"""A strip grazes a box if it reaches in less than this share as far as another."""
_BLANK_CONTRAST = 20
"""An area is blank if, once its grain is averaged out, its shades span no more than this, out of 255."""


class Scan:
    def __init__(self, image: Image.Image, text_height: float | None = None) -> None:
        """`image` is grey. `text_height` is the usual height of its text in pixels, if that is known."""
        self.image = image
        guess = max(image.size) / _PAGE_LINES
        self.text_height = max(_SMALLEST_TEXT, min(text_height or guess, _LARGEST_TEXT * guess))
        self._read: dict[tuple[Strip, View], Line | None] = {}
        self._skimmed: dict[Strip, Searchable] = {}

    def readings(self, box: Box, height: float, *, whole_page: bool = False) -> Iterator[list[Line]]:
        """Several readings of the text in `box`, each cut out another way. The quickest comes first.

        `height` is the likely height of that text. With `whole_page`, the first comes from the lines of the
        page, which many boxes share.
        """
        window = grown(box, _CONTEXT[0] * height, _CONTEXT[1] * height)
        if whole_page:
            yield self._lines(_touching(self._page_strips, box))

        strips = _touching(find_strips(self.image, window, _DETECTED_HEIGHT / height), box)
        yield self._lines_within(window, strips, _QUICK)
        wider = grown(window, 2 * height, height)
        closer = _touching(find_strips(self.image, wider, _CLOSER_HEIGHT / height), box)
        yield self._lines_within(wider, closer, _PLAIN)
        fitted = self._fitted_strips(strips, _QUICK)
        yield self._lines_within(window, fitted, _SOFT_BOLD)
        if box[3] - box[1] < _ONE_LINE * height:  # The detector tends to miss a lone character.
            strip = Strip(window[0], window[2], (box[1] + box[3]) / 2, 0, 1.3 * max(box[3] - box[1], height))
            yield self._lines_within(window, [strip], _PLAIN)
        refitted = self._fitted_strips(closer, _PLAIN)
        tight = [strip._replace(height=_TIGHT * strip.height) for strip in refitted]
        yield self._lines_within(wider, tight, _BOLD)
        yield self._lines_within(window, fitted, _SQUEEZED)
        yield self._lines_within(wider, refitted, _QUICK)

    def surroundings(self, value: str, box: Box) -> LineIndex:
        """The lines within a few rows of `box` that may hold `value`."""
        height = max(text_height(value, box), self.text_height)
        window = grown(box, _SURROUNDINGS[0] * height, _SURROUNDINGS[1] * height)
        strips = find_strips(self.image, window, _DETECTED_HEIGHT / height)
        whole = [strip for strip in strips if self._is_whole_row(strip, window)]
        return LineIndex(self._without_cut_words(self._candidates(value, whole), window))

    def outwards(self, value: str, box: Box) -> Iterator[LineIndex]:
        """The lines of the page that may hold `value`: those near `box`, and then ever more of them."""
        boxes = np.reshape([strip.box for strip in self._page_strips], (-1, 4))
        strips = [self._page_strips[index] for index in distances(boxes, box).argsort()]
        lines: list[Line] = []
        for start in range(0, len(strips), _SEARCH_STEP):
            if more := self._candidates(value, strips[start : start + _SEARCH_STEP]):
                lines = lines + more
                yield LineIndex(lines)

    def anywhere(self, value: str) -> LineIndex:
        """All the lines of the page that may hold `value`."""
        return LineIndex(self._candidates(value, self._page_strips))

    @lazy
    def whole_page(self) -> LineIndex:
        """Every line of the page, for when many values are sought."""
        return LineIndex(self._lines(self._page_strips))

    def around(self, point: tuple[float, float], reach: float) -> list[Line]:
        """The legible lines that come within `reach` text heights of `point`."""
        for height in (self.text_height, max(_SMALLEST_TEXT, self.text_height / 2)):
            near = grown((*point, *point), reach * height, reach * height)
            window = grown(near, _PHRASE_REACH * height, height)
            strips = find_strips(self.image, window, _DETECTED_HEIGHT / height)
            under = grown((*point, *point), 1, 1)
            for zone in (under, near):
                reached = [strip for strip in strips if _touching([strip], zone)]
                lines = [line for line in self._lines(reached) if confidence(line) >= _WORTH_QUOTING]
                if lines:
                    return self._without_cut_words(lines, window)
        return []

    def is_blank(self, box: Box) -> bool:
        left, top = max(0, int(box[0])), max(0, int(box[1]))
        right, bottom = min(self.image.width, math.ceil(box[2])), min(self.image.height, math.ceil(box[3]))
        if right <= left or bottom <= top:
            return False
        smooth = self.image.crop((left, top, right, bottom)).reduce(max(2, round(self.text_height / 4)))
        low, high = np.percentile(np.asarray(smooth), (1, 99))
        return bool(high - low <= _BLANK_CONTRAST)

    @lazy
    def _page_strips(self) -> list[Strip]:
        return find_strips(self.image, (0, 0, *self.image.size), _PAGE_TEXT_HEIGHT / self.text_height)

    def _line(self, strip: Strip, view: View) -> Line | None:
        if (strip, view) not in self._read:
            self._read[strip, view] = read_strip(self.image, strip, view)
        return self._read[strip, view]

    def _lines(self, strips: list[Strip], view: View = _PLAIN) -> list[Line]:
        return [line for strip in strips if (line := self._line(strip, view))]

    def _lines_within(self, window: Box, strips: list[Strip], view: View) -> list[Line]:
        return self._without_cut_words(self._lines(strips, view), window)

    def _fitted_strips(self, strips: list[Strip], view: View) -> list[Strip]:
        return [_fitted(strip, line) for strip in strips if (line := self._line(strip, view))]

    def _candidates(self, value: str, strips: list[Strip]) -> list[Line]:
        wanted = essence(fold(value)).text
        chosen = []
        for strip in strips:
            if strip not in self._skimmed:
                self._skimmed[strip] = Searchable(skim_strip(self.image, strip))
            skimmed = self._skimmed[strip]
            if fuzz.partial_ratio(wanted, skimmed.essence.text) >= _WORTH_READING or skimmed.find(value):
                chosen.append(strip)
        return self._lines(chosen)

    def _is_whole_row(self, strip: Strip, window: Box) -> bool:
        top, bottom = strip.box[1] + strip.height / 4, strip.box[3] - strip.height / 4
        return (top > window[1] or window[1] <= 0) and (bottom < window[3] or window[3] >= self.image.height)

    def _without_cut_words(self, lines: list[Line], window: Box) -> list[Line]:
        """Mark where lines run out of `window`, so that half a word never passes for a whole one."""
        left = window[0] if window[0] > 0 else -math.inf
        right = window[2] if window[2] < self.image.width else math.inf
        return [
            line.cut(line.box[0] - left < line.height / 2, right - line.box[2] < line.height / 2)
            for line in lines
        ]


def text_height(value: str, box: Box) -> float:
    """The likely height of the letters of `value`, if it fills `box` on one line or several."""
    width, height = box[2] - box[0], box[3] - box[1]
    length = sum(1 if is_wide(character) else _LETTER_WIDTH for character in value)
    return max(_SMALLEST_TEXT, min(1.2 * height, math.sqrt(width * height / length)))


def _touching(strips: list[Strip], box: Box) -> list[Strip]:
    """The strips that reach into `box`, without those that only graze it beside one that does not."""
    depths = {}
    for strip in strips:
        if strip.left < box[2] and box[0] < strip.right:
            ends = strip.middle_at(max(strip.left, box[0])), strip.middle_at(min(strip.right, box[2]))
            shared = min(box[3], max(ends) + strip.height / 2) - max(box[1], min(ends) - strip.height / 2)
            depths[strip] = min(1, shared / strip.height)
    return [strip for strip, depth in depths.items() if depth > max(0, _GRAZING * max(depths.values()))]


def _fitted(strip: Strip, line: Line) -> Strip:
    """The strip, centred on the ink that was found in it and with an even margin."""
    printed = line.boxes[~np.isnan(line.boxes[:, 0])]
    middles = strip.middle + strip.slope * (printed[:, ::2].mean(axis=1) - strip.left)
    top, bottom = np.percentile(printed[:, 1] - middles, 10), np.percentile(printed[:, 3] - middles, 90)
    height = max(1.5 * float(bottom - top), 0.6 * strip.height)
    return strip._replace(middle=strip.middle + float(top + bottom) / 2, height=height)
