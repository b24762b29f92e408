"""Give one value its status, from a text layer or from pixels."""

from __future__ import annotations

from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from workbench.text import slips
from workbench.text.characters import UNREAD, essence, fold
from workbench.text.checks import Box, Check
from workbench.text.compare import significant
from workbench.text.layer import Layer
from workbench.text.lines import Line, grown
from workbench.text.matching import Index, Place, by_distance, is_inside, look_in, overlap
from workbench.text.recognition import can_spell
from workbench.text.scan import Scan, text_height
from workbench.text.votes import DISAGREE, UNCLEAR, Votes

_BLANK = "nothing is printed in the box"
_CLOSER_LOOKS = 2
"""A search reads at most this many places again that seem to hold the value."""
_LEAST_REACH = 8
"""Lines this many pixels from a box are always considered."""
_INK_MARGIN = 0.2
"""Ink within this many text heights of a word is the word's own."""
_LEAST_INK_HEIGHT = 0.7
"""An area lower than this many text heights cannot hide a value."""


def check_layer(mark: str, value: str, box: Box, layer: Layer) -> Check:
    contents = look_in(box, value, layer.near(box, box[3] - box[1] + _LEAST_REACH))
    if shown := contents.place or contents.words:
        if layer.is_blank(shown.box):
            return _unreadable(mark, None, "the text layer has text there that the page does not show")
        if layer.is_overprinted(shown.box):
            return _unreadable(mark, None, "the text layer has one text on top of another there")
    if contents.place:
        return _match(mark, contents.place)
    if contents.doubt:
        return _unreadable(mark, contents.text, contents.doubt)
    if contents.words and UNREAD in contents.text:
        return _unreadable(mark, contents.text, "the text layer is garbled there")
    if places := layer.index.places(value):
        return _found_at(mark, places, box, contents.text)
    if contents.words and essence(fold(contents.text)).text:
        return Check(mark, "differs", contents.text, None)
    if layer.is_blank(box):
        return Check(mark, "differs", "", None, reason=_BLANK)
    return _unreadable(mark, contents.text or None, "the text layer has no text there")


def check_scan(
    mark: str, value: str, box: Box, scan: Scan, *, whole_page: bool = False, search: bool = True
) -> Check:
    """Read the box, then its surroundings, then the page, and stop at the first that settles it.

    `whole_page` is for a page with many marks. Without `search`, only the box is read.
    """
    if not can_spell(value):
        return _unreadable(mark, None, "the recogniser cannot read this script")
    height = text_height(value, box)
    votes = Votes(value, box, scan.readings(box, height, whole_page=whole_page))
    if votes.place:
        return _match(mark, votes.place)
    if doubt := votes.doubt:
        return _unreadable(mark, votes.found, doubt)

    agreed = votes.agreed
    is_blank = not any(map(slips.is_legible, votes.words)) and scan.is_blank(grown(box, height / 2, 0))
    found = "" if is_blank else agreed.plain if agreed else votes.found
    # Where the box is illegible, the value may be printed both there and elsewhere.
    may_have_moved = agreed or is_blank or votes.is_unlike_value
    places = []
    if search and not whole_page:
        places = _places(value, box, scan.surroundings(value, box, height), scan)
    if search and not places and (whole_page or (may_have_moved and not votes.is_near_miss)):
        places = _places(value, box, scan.anywhere(value, whole_page=whole_page), scan)
    if places:
        check = _found_at(mark, places, box, found)
        if check.status == "match" and votes.has_other_number:
            return _unreadable(mark, found, DISAGREE)
        if check.status == "match" or may_have_moved:
            return check

    if agreed and _may_be_incomplete(value, agreed, box, scan, votes.is_near_miss):
        return _unreadable(mark, found, "a part of the box could not be read")
    if agreed and votes.may_be_blurred(agreed):
        return _unreadable(mark, found, "the print is too small to tell")
    if agreed or is_blank:
        return Check(mark, "differs", found, None, reason=_BLANK if is_blank else "")
    return _unreadable(mark, found, UNCLEAR if found else "no text could be read there")


def _places(value: str, box: Box, index: Index, scan: Scan) -> list[Place]:
    """Where `value` is in `index`. What is nearer to `box` than that, and like it, gets a closer look."""
    sure = index.places(value)
    seen = [box, *(place.box for place in sure)]
    unsure = [each for each in index.likely_places(value) if all(overlap(each.box, at) < 0.5 for at in seen)]
    for place in by_distance(sure + unsure, box)[:_CLOSER_LOOKS]:
        if place in sure:
            break
        readings = scan.readings(place.box, text_height(value, place.box))
        if confirmed := Votes(value, place.box, readings).place:
            return [confirmed, *sure]
    return sure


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


def _found_at(mark: str, places: Sequence[Place], box: Box, found: str | None) -> Check:
    place = by_distance(places, box)[0]
    if is_inside(place, box):
        return _match(mark, place)
    return Check(mark, "moved", found, _rounded(place.box), len(places) - 1, place.note)


def _match(mark: str, place: Place) -> Check:
    return Check(mark, "match", place.text, _rounded(place.box), reason=place.note)


def _unreadable(mark: str, found: str | None, reason: str) -> Check:
    return Check(mark, "unreadable", found, None, reason=reason)


def _rounded(box: Box) -> Box:
    left, top, right, bottom = (round(max(edge, 0.0), 2) for edge in box)
    return left, top, right, bottom
