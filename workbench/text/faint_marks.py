"""Look in the pixels beside digits for a decimal point or a minus that is too faint for the recogniser."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.geometry.spaces import Floats
from workbench.text.certainty import chance_of
from workbench.text.ink import Mask, runs
from workbench.text.lines import Chances, Line
from workbench.text.models import Grey

_WHOLE_DIGITS = re.compile(r"[0-9]{3,}|(?<![0-9][.,])[0-9]{2}")
"""A run of digits that could hold a point. The cents of a price cannot."""
_HALF_DIGIT = 0.35
"""A digit has ink up to this many text heights to each side of where it was recognised."""
_THINNEST_STROKE = 0.06
"""In text heights. Less ink in a column is dirt."""
_ABOVE_POINT = 0.7
"""This upper share of a digit's height lies above a decimal point."""
_BESIDE_A_ONE = 0.1
"""A 1 leaves this much more paper on each side than other digits do, in text heights."""
_LEAST_ROOM = 0.22
"""A point needs this much paper between two digits, in text heights."""
_EXTRA_ROOM = 0.14
"""That paper is wider than between the number's other digits by this many text heights."""
_EXTRA_SHARE = 0.4
"""It is also wider by this share, since a point takes a whole cell in widely spaced print."""
_LONE_ROOM = 0.27
"""The paper that a point needs in a number of two digits, which has no other gap to compare with."""
_LONE_SHARE = 0.45
"""The same, as a share of the wider digit's width."""
_CLEAR_HINT = 0.01
"""From this probability of a point or a space, the recogniser is believed without any room."""
_POSSIBLE = 0.5
"""The probability that is given to a point that may have faded."""

_FURTHEST_MINUS = 0.75
"""A minus ends within this many text heights of its digit."""
_MINUS_LENGTH = 0.25
"""In text heights."""
_CROSSBAR = 0.2
"""The bar of a 4 sticks out to the left by this many text heights."""


class _Side(NamedTuple):
    """What it takes to be a minus on one side of a number."""

    gap: float
    """The least distance from the digit, in text heights."""
    darkness: float
    """How much darker it is than the paper above and below it, as a share of the digit's darkness."""


_BEFORE = _Side(gap=0.06, darkness=0.11)
_AFTER = _Side(gap=0.12, darkness=0.18)
"""This is stricter, because the bulge of a worn 3 or 8 looks like a minus."""


def with_possible_points(line: Line, centres: Floats, mask: Mask) -> Line:
    """The line, with the chance of a point wherever one may have faded before the last digits of a number.

    A point that has vanished altogether still leaves its room. The line's boxes and the `centres` of its
    characters are in the coordinates of the ink `mask`.
    """
    assert line.chances is not None
    chances = list(line.chances)
    for number in _WHOLE_DIGITS.finditer(line.text):
        first, last = number.span()
        strokes = _strokes(line.boxes[first:last], centres[first:last], mask)
        gaps = _gaps(number[0], strokes)
        for pair in range(max(0, len(gaps) - 2), len(gaps)):
            here, before = chances[first + pair + 1]
            hint = chance_of(before, ".") + before.get(" ", 0)
            is_hinted = hint >= _CLEAR_HINT or (chance_of(before, ".") > 0 and gaps[pair] > _LEAST_ROOM)
            if is_hinted or _has_room(gaps, pair, strokes):
                chances[first + pair + 1] = Chances(here, before | {".": _POSSIBLE})
    return Line(line.text, line.boxes, chances)


def _strokes(boxes: Floats, centres: Floats, mask: Mask) -> Floats:
    """Where each run of inked columns of a number starts and ends, in text heights. A point is not one."""
    top, bottom = np.percentile(boxes[:, 1], 25), np.percentile(boxes[:, 3], 75)
    height = max(1, bottom - top)
    left = max(0, min(boxes[0, 0], centres[0] - _HALF_DIGIT * height))
    right = max(boxes[-1, 2], centres[-1] + _HALF_DIGIT * height)
    ink = mask[int(top) : int(bottom), int(left) : int(right)]
    upper = ink[: int(_ABOVE_POINT * height)]
    inked = runs(ink.sum(axis=0) > _THINNEST_STROKE * height)
    strokes: Floats = np.reshape([run for run in inked if upper[:, slice(*run)].any()], (-1, 2)) / height
    return strokes


def _gaps(digits: str, strokes: Floats) -> Floats:
    """The widest paper between each two neighbouring digits, in text heights.

    Digits may be broken or may touch, so each gap is sought where evenly spaced digits would have it.
    """
    gaps = np.zeros(len(digits) - 1)
    if len(strokes) < 2:
        return gaps
    starts, ends = strokes[:-1, 1], strokes[1:, 0]
    pitch = (strokes[-1, 1] - strokes[0, 0]) / len(digits)
    digits_before = np.round(((starts + ends) / 2 - strokes[0, 0]) / pitch)
    for pair in range(len(gaps)):
        widest = (ends - starts)[digits_before == pair + 1].max(initial=0)
        gaps[pair] = widest - _BESIDE_A_ONE * digits[pair : pair + 2].count("1")
    return gaps


def _has_room(gaps: Floats, pair: int, strokes: Floats) -> bool:
    """Whether the gap between one `pair` of digits is wide enough for a point, going by the others."""
    if gaps[pair] <= _LEAST_ROOM:
        return False
    if len(gaps) == 1:
        return bool(gaps[pair] > max(_LONE_ROOM, _LONE_SHARE * np.diff(strokes).max()))
    usual = float(np.median(np.delete(gaps, pair)))
    return bool(gaps[pair] - usual > max(_EXTRA_ROOM, _EXTRA_SHARE * usual))


def minus_beside(
    line: Line, digit: int, neighbour: int | None, pixels: Grey, *, leading: bool
) -> tuple[int, int] | None:
    """The columns before or after a digit, up to its `neighbour`, if they hold a short level stroke."""
    left, top, right, bottom = line.boxes[digit].astype(int).tolist()
    height = bottom - top
    if height < len(pixels) / 4 or right <= left:
        return None
    darkness = 255.0 - pixels[top:bottom]
    above, middle, below = np.split(darkness, [round(0.3 * height), round(0.8 * height)])
    off_middle = np.maximum(above.mean(axis=0), below.mean(axis=0))
    contrast = darkness[:, left:right].max() - np.median(np.minimum(above.min(axis=0), below.min(axis=0)))

    # The digit's box may have taken the stroke in, so it is measured again by its upper and lower parts.
    own = off_middle[left:right]
    body = left + np.flatnonzero(own >= (own.max() + np.percentile(off_middle, 10)) / 2.5)
    if not len(body):
        return None
    side = _BEFORE if leading else _AFTER
    near, far = round(side.gap * height), round(_FURTHEST_MINUS * height)
    if leading:
        near += round(_CROSSBAR * height) if line.text[digit] == "4" else 0
        limit = 0 if neighbour is None else int(line.boxes[neighbour, 2]) + near
        start, end = max(limit, body[0] - far), body[0] - near
    else:
        limit = len(off_middle) if neighbour is None else int(line.boxes[neighbour, 0]) - near
        start, end = body[-1] + near, min(limit, body[-1] + far)
    length = round(_MINUS_LENGTH * height)
    if end - start < length:
        return None
    stands_out = middle[:, start:end] - off_middle[start:end]
    strokes = sliding_window_view(stands_out, length, axis=1).min(axis=2)
    return (start, end) if strokes.max() > side.darkness * contrast else None
