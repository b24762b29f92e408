"""Check the gaps between recognised characters for what the recogniser passed over in silence.

It skips letters that it does not know, faint minus signs and faint decimal points, and it reads on across the
rule between two cells of a table. Each of these would change a number.
"""

from __future__ import annotations

import numpy as np

from workbench.geometry.spaces import Floats
from workbench.text.characters import UNREAD
from workbench.text.faint_marks import minus_beside, with_possible_points
from workbench.text.ink import Mask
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
    line = with_possible_points(line, centres, mask)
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
    columns = minus_beside(line, digit, neighbour, pixels, leading=leading)
    _, top, _, bottom = line.boxes[digit]
    return [_stand_in(*columns, top, bottom)] if columns else []
