"""Give one value its status from the pixels of a page."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rapidfuzz.distance import LCSseq

from workbench.text import certainty, slips
from workbench.text.checks import Box, Check
from workbench.text.compare import significant
from workbench.text.lines import Line, grown
from workbench.text.models import can_spell
from workbench.text.places import LineIndex, Place, by_distance, match_at, match_or_moved, overlap
from workbench.text.scan import Scan, text_height
from workbench.text.votes import DISAGREE, UNCLEAR, Votes

_CLOSER_LOOKS = 2
"""A search reads at most this many places again that seem to hold the value."""
_INK_MARGIN = 0.2
"""Ink within this many text heights of a word is the word's own."""
_LEAST_INK_HEIGHT = 0.7
"""An area lower than this many text heights cannot hide a value."""


def check_scan(
    mark: str, value: str, box: Box, scan: Scan, *, whole_page: bool = False, search: bool = True
) -> Check:
    """Read the box, then its surroundings, then the page, and stop at the first that settles it.

    `whole_page` is for a page with many marks. Without `search`, only the box is read.
    """
    if not can_spell(value):
        return Check.unreadable(mark, None, "the recogniser cannot read this script")
    height = text_height(value, box)
    votes = Votes(value, box, scan.readings(box, height, whole_page=whole_page))
    if votes.place:
        return match_at(mark, votes.place)
    if doubt := votes.doubt:
        return Check.unreadable(mark, votes.found, doubt)

    agreed = votes.agreed
    is_blank = not any(map(certainty.is_legible, votes.words)) and scan.is_blank(grown(box, height / 2, 0))
    found = "" if is_blank else agreed.plain if agreed else votes.found
    # Where the box is illegible, the value may be printed both there and elsewhere.
    may_have_moved = bool(agreed) or is_blank or votes.is_unlike_value
    places = []
    if search:
        indexes = [scan.whole_page] if whole_page else _widening(scan, box, votes, may_have_moved)
        places = _first_places(value, box, indexes, scan)
    if places:
        check = match_or_moved(mark, places, box, found)
        if check.status == "match" and votes.has_other_number:
            return Check.unreadable(mark, found, DISAGREE)
        if check.status == "match" or may_have_moved:
            return check

    if agreed and _may_be_incomplete(value, agreed, box, scan, votes.is_near_miss):
        return Check.unreadable(mark, found, "a part of the box could not be read")
    if agreed and votes.may_be_blurred(agreed):
        return Check.unreadable(mark, found, "the print is too small to tell")
    if is_blank:
        return Check.blank(mark)
    if agreed:
        return Check(mark, "differs", found, None)
    return Check.unreadable(mark, found, UNCLEAR if found else "no text could be read there")


def _widening(scan: Scan, box: Box, votes: Votes, may_have_moved: bool) -> Iterator[LineIndex]:
    """Ever more of the page around `box`, as far as it is worth searching."""
    yield scan.surroundings(votes.value, box)
    if may_have_moved and not votes.is_near_miss:
        yield from scan.outwards(votes.value, box)


def _first_places(value: str, box: Box, indexes: Iterable[LineIndex], scan: Scan) -> list[Place]:
    for index in indexes:
        if places := _places(value, box, index, scan):
            return places
    return []


def _places(value: str, box: Box, index: LineIndex, scan: Scan) -> list[Place]:
    """Where `value` is in `index`. What is nearer to `box` than that, and like it, gets a closer look."""
    sure = index.places(value)
    seen = [box, *(place.box for place in sure)]
    unsure = [
        each for each in _likely_places(value, index) if all(overlap(each.box, at) < 0.5 for at in seen)
    ]
    for place in by_distance(sure + unsure, box)[:_CLOSER_LOOKS]:
        if place in sure:
            break
        readings = scan.readings(place.box, text_height(value, place.box))
        if confirmed := Votes(value, place.box, readings).place:
            return [confirmed, *sure]
    return sure


def _likely_places(value: str, index: LineIndex) -> Iterator[Place]:
    """Where something like `value` was read, with no sure character against it."""
    for line in index.lines_for(value):
        alignment = slips.align(value, line)
        if alignment and slips.is_contradicted(value, line) is False:
            own = line[alignment.start : alignment.end]
            yield Place(own.box, own.plain)


def _may_be_incomplete(value: str, words: Line, box: Box, scan: Scan, is_near_miss: bool) -> bool:
    """Whether the box has ink beside `words` that could be `value`, or the part of it that they lack."""
    read, (left, top, right, bottom) = significant(words.text)[0], words.box
    only_lacks = LCSseq.similarity(significant(value)[0], read) == len(read)
    if is_near_miss and not only_lacks:
        return False
    margin = _INK_MARGIN * words.height
    least = margin if only_lacks else words.height
    rest = [
        (box[0], top, left - margin, bottom),
        (right + margin, top, box[2], bottom),
        (box[0], box[1], box[2], top - margin),
        (box[0], bottom + margin, box[2], box[3]),
    ]
    lowest = _LEAST_INK_HEIGHT * words.height
    roomy = [part for part in rest if part[2] - part[0] > least and part[3] - part[1] > lowest]
    return not all(map(scan.is_blank, roomy))
