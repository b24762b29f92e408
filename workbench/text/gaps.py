"""Check the gaps between recognised characters for what the recogniser passed over in silence.

It skips letters that it does not know, faint minus signs and faint decimal points, and it reads on across the
rule between two cells of a table. Each of these would change a number.
"""

from __future__ import annotations

import re
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.geometry.spaces import Floats
from workbench.text.characters import UNREAD
from workbench.text.ink import Mask, character_boxes
from workbench.text.lines import CERTAIN, WIDE_GAP, Chances, Line
from workbench.text.models import Grey

_DIGIT_REACH = 0.55
"""A digit accounts for the ink within this many text heights of its centre."""
_LETTER_REACH = 0.8
"""The same, for any other character."""
_UNREAD_SIZE = 0.4
"""Other ink is an unread character if it is this many text heights wide and high."""
_THINNEST_STROKE = 0.08
"""In text heights. Less ink in a column is dirt."""
_WORD_GAP = 0.4
"""An unread character is a word of its own if it stands this many text heights apart."""
_DASH_ZONE = 0.12, 0.75
"""A minus lies between these distances from its digit, in text heights."""
_CROSSBAR = 0.2
"""The bar of a 4 sticks out to the left by this many text heights."""
_DASH_LENGTH = 0.25
"""In text heights."""
_DASH_DARKNESS = 0.18
"""A faint minus is darker than the paper above and below it by this share of the digit's darkness."""
_POINT_STEP = 1.25
"""Two digits may have a point between them if their centres are this many times the usual distance apart."""
_POINT_GAP = 0.15
"""The paper between them must also be wider than usual by this many text heights."""
_USUAL_SPACING = 0.9, 0.4
"""That distance and that gap, in text heights, for a number too short to measure them on."""
_ABOVE_POINT = 0.7
"""This upper share of a digit's height lies above a decimal point."""

_NOWHERE = (np.nan,) * 4
_Character = tuple[str, tuple[float, ...], Chances]
_TAB: _Character = "\t", _NOWHERE, CERTAIN


def with_gaps(line: Line, centres: Floats, pixels: Grey, mask: Mask, rules: Mask) -> Line:
    """The line without outer spaces, with a tab in each wide gap and a stand-in for ink that was not read.

    Its boxes and the `centres` of its characters are in the coordinates of `pixels` and of their ink `mask`.
    `rules` says in which columns a table's rule stood.
    """
    printed = [index for index, character in enumerate(line.text) if not character.isspace()]
    cell_starts = {printed[index] for index in _cell_starts(centres[printed], rules)}
    line = _with_possible_points(line, centres, mask)
    assert line.chances is not None
    characters: list[_Character] = []
    for before, after in zip([None, *printed], [*printed, None], strict=True):
        start = 0 if before is None else _extent(line, before, centres[before])[1]
        end = mask.shape[1] if after is None else _extent(line, after, centres[after])[0]
        if unread := _unread(mask, start, end, line):
            characters += _around_unread(line, before, after, unread)
        else:
            characters += _minus(line, before, after, pixels, leading=False)
            characters += [_TAB] if after in cell_starts else _space(line, before, after)
            characters += _minus(line, after, before, pixels, leading=True)
        if after is not None:
            characters.append((line.text[after], tuple(line.boxes[after]), line.chances[after]))
    text, boxes, chances = zip(*characters, strict=True)
    return Line("".join(text), np.array(boxes), chances)


def _cell_starts(centres: Floats, rules: Mask) -> list[int]:
    """Which characters follow a rule. The rules of a field with a box for each character part nothing."""
    cells = np.searchsorted(np.flatnonzero(rules), centres)
    _, starts, sizes = np.unique(cells, return_index=True, return_counts=True)
    return [int(start) for start in starts[1:][(sizes[:-1] > 1) | (sizes[1:] > 1)]]


def _with_possible_points(line: Line, centres: Floats, mask: Mask) -> Line:
    """The line, with the chance of a point wherever the last digits of a number stand apart from the rest.

    A point that has faded away altogether still leaves its room.
    """
    assert line.chances is not None
    chances = list(line.chances)
    for number in re.finditer(r"[0-9]{3,}|(?<![0-9][.,])[0-9]{2}", line.text):
        first, last = number.span()
        spacings = _spacings(line.boxes[first:last], centres[first:last], mask)
        for pair in range(max(0, len(spacings) - 2), len(spacings)):
            others = np.delete(spacings, pair, axis=0)
            usual_step, usual_gap = np.median(others, axis=0) if len(others) else _USUAL_SPACING
            step, gap = spacings[pair]
            if step > _POINT_STEP * usual_step and gap > usual_gap + _POINT_GAP:
                here, before = chances[first + pair + 1]
                chances[first + pair + 1] = Chances(here, before | {".": 0.5})
    return Line(line.text, line.boxes, chances)


def _spacings(boxes: Floats, centres: Floats, mask: Mask) -> Floats:
    """For each two neighbouring digits, the step from one to the next and the widest paper between them.

    Both are in text heights, and are measured above where a point would be.
    """
    top, bottom = np.median(boxes[:, 1::2], axis=0)
    start, end = int(boxes[0, 0]), int(boxes[-1, 2]) + 1
    upper = mask[:, start:end].copy()
    upper[int(top + _ABOVE_POINT * (bottom - top)) :] = False
    middles = character_boxes(upper, (centres - start).clip(0, upper.shape[1] - 1))[:, ::2].mean(axis=1)
    inked = np.flatnonzero(upper.any(axis=0))
    gaps = []
    for left, right in pairwise(middles):
        edges = [left, *inked[(left < inked) & (inked < right)], right]
        gaps.append(np.diff(edges).max() - 1)
    spacings: Floats = np.column_stack([np.diff(middles), gaps]) / max(1, bottom - top)
    return spacings


def _extent(line: Line, index: int, centre: float) -> tuple[int, int]:
    """The columns whose ink a character accounts for."""
    if not line.text[index].isdecimal():
        reach = _LETTER_REACH * line.height
        return max(0, int(centre - reach)), int(centre + reach)
    (left, _, right, _), reach = line.boxes[index], _DIGIT_REACH * line.height
    return max(0, int(max(left, centre - reach))), int(min(right, centre + reach))


def _stand_in(left: float, right: float, top: float, bottom: float) -> _Character:
    return UNREAD, (left, top, right, bottom), Chances({UNREAD: 0}, {})


def _unread(mask: Mask, start: int, end: int, line: Line) -> _Character | None:
    _, top, _, bottom = line.box
    area = mask[int(top) : int(bottom), start:end]
    columns = np.flatnonzero(area.sum(axis=0) > _THINNEST_STROKE * line.height)
    if min(len(columns), area.any(axis=1).sum()) < max(1, _UNREAD_SIZE * line.height):
        return None
    return _stand_in(start + columns[0], start + columns[-1] + 1, top, bottom)


def _around_unread(line: Line, before: int | None, after: int | None, unread: _Character) -> list[_Character]:
    left, _, right, _ = unread[1]
    space: _Character = " ", _NOWHERE, CERTAIN
    characters = [unread]
    if before is not None and left - line.boxes[before, 2] > _WORD_GAP * line.height:
        characters.insert(0, space)
    if after is not None and line.boxes[after, 0] - right > _WORD_GAP * line.height:
        characters.append(space)
    return characters


def _space(line: Line, before: int | None, after: int | None) -> list[_Character]:
    if before is None or after is None or line.chances is None:
        return []
    if line.boxes[after, 0] - line.boxes[before, 2] > WIDE_GAP * line.height:
        return [_TAB]
    return [(" ", _NOWHERE, line.chances[before + 1])] if after > before + 1 else []


def _minus(
    line: Line, digit: int | None, neighbour: int | None, pixels: Grey, *, leading: bool
) -> list[_Character]:
    """A stand-in for a short level stroke before or after a number, in the gap up to its neighbour."""
    if digit is None or not line.text[digit].isdecimal():
        return []
    if neighbour is not None and abs(neighbour - digit) == 1 and not line.text[neighbour].isalpha():
        return []
    left, top, right, bottom = line.boxes[digit].astype(int).tolist()
    height = bottom - top
    if height < len(pixels) / 4 or right <= left:
        return []
    darkness = 255.0 - pixels[top:bottom]
    above, middle, below = np.split(darkness, [round(0.3 * height), round(0.8 * height)])
    off_middle = np.maximum(above.mean(axis=0), below.mean(axis=0))
    contrast = darkness[:, left:right].max() - np.median(np.minimum(above.min(axis=0), below.min(axis=0)))

    # The digit's box may have taken the stroke in, so it is measured again by its upper and lower parts.
    own = off_middle[left:right]
    body = left + np.flatnonzero(own >= (own.max() + np.percentile(off_middle, 10)) / 2.5)
    if not len(body):
        return []
    near, far = (round(share * height) for share in _DASH_ZONE)
    if leading:
        near += round(_CROSSBAR * height) if line.text[digit] == "4" else 0
        limit = 0 if neighbour is None else int(line.boxes[neighbour, 2]) + near
        start, end = max(limit, body[0] - far), body[0] - near
    else:
        limit = len(off_middle) if neighbour is None else int(line.boxes[neighbour, 0]) - near
        start, end = body[-1] + near, min(limit, body[-1] + far)
    length = round(_DASH_LENGTH * height)
    if end - start < length:
        return []
    stands_out = middle[:, start:end] - off_middle[start:end]
    strokes = sliding_window_view(stands_out, length, axis=1).min(axis=2)
    return [_stand_in(start, end, top, bottom)] if strokes.max() > _DASH_DARKNESS * contrast else []
