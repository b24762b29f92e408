"""Look for a value among lines that have been read: in a box, or anywhere."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from workbench.text import certainty
from workbench.text.amounts import parse_amount
from workbench.text.characters import fold
from workbench.text.checks import Box, Check
from workbench.text.lazy import lazy
from workbench.text.lines import Covered, Line, blocks, covered, joined
from workbench.text.occurrences import Occurrence

LOST_POINT = "a decimal point may have faded"

_FORGIVEN = "a slip of the recogniser was forgiven"
_INSIDE = 0.6
"""A place is in a box if this share of its area is."""
_ON_PLACE = 0.9
"""A box that clips a value is still on it if this share of the box's area is."""
_INSIDE_SLACK = 2
"""In pixels."""
_ROW_WEIGHT = 2
"""In choosing the nearest place, a step across counts this many times a step down: boxes slip by rows."""


class Place(NamedTuple):
    """Where a value is printed."""

    box: Box
    text: str
    note: str = ""


class BoxContents(NamedTuple):
    """What one reading shows in a box."""

    words: Line | None
    place: Place | None = None
    """Set if the value is there."""
    doubt: str = ""
    """Set if the value seems to be there, but cannot be confirmed."""
    is_crisp: bool = False
    """Whether every digit of the value was read beyond doubt."""

    @property
    def text(self) -> str:
        return self.words.plain if self.words else ""


def look_in(box: Box, value: str, lines: Sequence[Line]) -> BoxContents:
    parts = covered(lines, box)
    if not parts:
        return BoxContents(None)
    words = joined([part.words for part in parts])
    if len(parts) > 1:
        parts.append(Covered(words, 0, len(words.text)))

    places, doubt, is_crisp = [], "", True
    for part in parts:
        for line, (start, end, attached, own_doubt, note) in _occurrences(value, part.line):
            own = line[start:end]
            if not (overlap(own.box, part.words.box) and overlap(own.box, box, slack=own.height / 2)):
                continue
            if any(overlap(line[at : at + 1].box, box) > 0.5 for at in attached):
                if line.chances is not None:  # The recogniser may have left out a space.
                    doubt = "it is only a part of what is printed there"
            elif own_doubt:
                doubt = own_doubt
            else:
                places.append(Place(own.box, _read_at(part.line, own), note))
                is_crisp &= certainty.digits_are_crisp(own)
    return BoxContents(words, by_distance(places, box)[0] if places else None, doubt, is_crisp)


class LineIndex:
    """Lines, prepared to be searched for many values, also for those that run on to the next line."""

    def __init__(self, lines: Sequence[Line], is_shown: Callable[[Box], bool] = lambda box: True) -> None:
        self._lines, self._is_shown = lines, is_shown
        self._places: dict[str, list[Place]] = {}

    def places(self, value: str) -> list[Place]:
        """Every place where `value` surely stands by itself."""
        if value not in self._places:
            by_box = {place.box: place for line in self.lines_for(value) for place in _places_in(line, value)}
            self._places[value] = [place for box, place in by_box.items() if self._is_shown(box)]
        return self._places[value]

    def lines_for(self, value: str) -> Sequence[Line]:
        """The lines, and the blocks that they form unless `value` is an amount, which is never broken."""
        is_one_word_amount = len(value.split()) == 1 and parse_amount(fold(value))
        return self._lines if is_one_word_amount else [*self._lines, *self._blocks]

    @lazy
    def _blocks(self) -> list[Line]:
        return blocks(self._lines)


def by_distance(places: Sequence[Place], box: Box) -> list[Place]:
    """The places, the nearest to `box` first."""

    def distance(place: Place) -> float:
        left, top, right, bottom = (edge - own for edge, own in zip(place.box, box, strict=True))
        return _ROW_WEIGHT * abs(left + right) + abs(top + bottom)

    return sorted(places, key=distance)


def match_at(mark: str, place: Place) -> Check:
    return Check(mark, "match", place.text, _rounded(place.box), reason=place.note)


def match_or_moved(mark: str, places: Sequence[Place], box: Box, found: str | None) -> Check:
    """The outcome for a value that is printed at `places`, and whose `box` holds the text `found`."""
    place = by_distance(places, box)[0]
    if _is_inside(place, box):
        return match_at(mark, place)
    return Check(mark, "moved", found, _rounded(place.box), len(places) - 1, place.note)


def _rounded(box: Box) -> Box:
    left, top, right, bottom = (round(max(edge, 0.0), 2) for edge in box)
    return left, top, right, bottom


def _is_inside(place: Place, box: Box) -> bool:
    return overlap(place.box, box, slack=_INSIDE_SLACK) >= _INSIDE or overlap(box, place.box) >= _ON_PLACE


def _places_in(line: Line, value: str) -> Iterator[Place]:
    for holder, each in _occurrences(value, line):
        own = holder[each.start : each.end]
        if each.attached or each.doubt:
            continue
        if re.fullmatch(r"\d{1,3}", own.text) and re.search(r"\d[.,]\d", value):
            continue  # A price of 12.00 has not moved to the 12 of an address.
        yield Place(own.box, _read_at(line, own), each.note)


def _occurrences(value: str, line: Line) -> Iterator[tuple[Line, Occurrence]]:
    """Each occurrence, after the line that holds it: `line`, or a copy with its slips put right."""
    found = line.searchable.find(value)
    if not found and line.chances is not None:
        from workbench.text import slips  # A text layer needs none of what this imports.

        alignment = slips.align(value, line)
        if alignment and alignment.is_forgivable:
            line = slips.corrected(value, line, alignment)
            found = [each._replace(note=_FORGIVEN) for each in line.searchable.find(value)]
    for each in found:
        if certainty.may_lack_point(value, line, each.start, each.end):
            yield line, each._replace(doubt=LOST_POINT)
        elif not certainty.digits_are_sure(line, each.start, each.end):
            yield line, each._replace(doubt="a digit or a sign is unclear")
        else:
            yield line, each


def _read_at(line: Line, own: Line) -> str:
    """What was read at the place of `own`, before any slip was put right."""
    if own.text in line.text:
        return own.plain
    is_within = (line.boxes[:, :2] >= own.box[:2]) & (line.boxes[:, 2:] <= own.box[2:])
    inside = np.flatnonzero(is_within.all(axis=1))
    return line[inside[0] : inside[-1] + 1].plain


def overlap(inner: Box, outer: Box, slack: float = 0) -> float:
    """The share of `inner` that lies in `outer`, or within `slack` pixels of it."""
    share = 1.0
    for low, high in ((0, 2), (1, 3)):
        start, end = inner[low] - 0.01, inner[high] + 0.01  # So that a box without area can overlap.
        share *= max(0, min(end, outer[high] + slack) - max(start, outer[low] - slack)) / (end - start)
    return share
