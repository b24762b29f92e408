"""Text with a box for each character, as a text layer or the recogniser gives it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.geometry.spaces import Floats
from workbench.text.characters import UNREAD
from workbench.text.checks import Box
from workbench.text.lazy import lazy
from workbench.text.occurrences import Searchable

WIDE_GAP = 1.7
"""A gap of this many text heights parts two columns. It is written as a tab."""
_ROW_SHARE = 0.6
"""A row is in a box if it is covered at least this much as well as the best covered row."""
_SLACK = 0.3
"""Text this many text heights beside a box still touches it."""
_LINE_SPACING = 1.6
"""The widest gap between two lines of one block, in text heights."""


class Chances(NamedTuple):
    """The recogniser's probabilities around one character. Keys are folded, and "" is no character."""

    here: dict[str, float]
    before: dict[str, float]
    """For a character that was passed over, between this one and the one before."""


CERTAIN = Chances({}, {})
"""For a gap or a line break that was put in by its geometry."""


@dataclass(frozen=True, eq=False)
class Line:
    """A run of text in reading order. One that was joined from several holds line breaks."""

    text: str
    boxes: Floats
    """(characters, 4) in original pixels. NaN for white space."""
    chances: Sequence[Chances] | None = None
    """None for a text layer, which is exact."""
    turns: int = 0
    """How many quarter turns clockwise the text stands from upright."""

    def __getitem__(self, span: slice) -> Line:
        return Line(self.text[span], self.boxes[span], self.chances and self.chances[span], self.turns)

    @lazy
    def box(self) -> Box:
        left, top = np.fmin.reduce(self.boxes[:, :2]).tolist()
        right, bottom = np.fmax.reduce(self.boxes[:, 2:]).tolist()
        return left, top, right, bottom

    @lazy
    def upright_box(self) -> Box:
        if not self.turns:
            return self.box
        left, top, right, bottom = upright(np.array(self.box), self.turns).tolist()
        return left, top, right, bottom

    @lazy
    def height(self) -> float:
        """The size of its letters, also if it is skewed or runs down the page."""
        boxes = upright(self.boxes, self.turns)
        return float(np.fmax.reduce(boxes[:, 3] - boxes[:, 1]))

    @lazy
    def searchable(self) -> Searchable:
        return Searchable(self.text)

    @lazy
    def words(self) -> tuple[list[tuple[int, int]], Floats]:
        """The span and the box of each word."""
        spans = [word.span() for word in re.finditer(r"\S+", self.text)]
        starts = [start for start, _ in spans]
        corners = np.fmin.reduceat(self.boxes[:, :2], starts), np.fmax.reduceat(self.boxes[:, 2:], starts)
        return spans, np.hstack(corners)

    @property
    def plain(self) -> str:
        """The text for people to read, with single spaces."""
        return re.sub(r"[ \t]+", " ", self.text).strip()

    def cut(self, at_start: bool, at_end: bool) -> Line:
        """The line with its first or last character unread, where it was cut out of a longer one."""
        text = UNREAD + self.text[1:] if at_start else self.text
        return Line(text[:-1] + UNREAD if at_end else text, self.boxes, self.chances)

    def columns(self) -> list[Line]:
        """Its parts between wide gaps."""
        return [self[slice(*part.span())] for part in re.finditer(r"\S+(?: +\S+)*", self.text)]


class Covered(NamedTuple):
    """The words of a line that a box covers."""

    line: Line
    start: int
    end: int

    @property
    def words(self) -> Line:
        return self.line[self.start : self.end]


def joined(lines: Sequence[Line], separator: str = "\n") -> Line:
    gap = np.full((len(separator), 4), np.nan)
    boxes = np.vstack([part for line in lines for part in (gap, line.boxes)][1:])
    chances = None
    if lines[0].chances is not None:
        between = [CERTAIN] * len(separator)
        chances = [each for line in lines for each in (*between, *(line.chances or ()))][len(separator) :]
    return Line(separator.join(line.text for line in lines), boxes, chances, lines[0].turns)


def covered(lines: Sequence[Line], box: Box) -> list[Covered]:
    """What `box` holds, in reading order. A box that is a little off holds the row that it covers best."""
    parts, shares = [], []
    for line in lines:
        spans, boxes = line.words[0], upright(line.words[1], line.turns)
        left, top, right, bottom = upright(np.array(box), line.turns)
        slack = _SLACK * line.height
        across = np.minimum(boxes[:, 2], right + slack) - np.maximum(boxes[:, 0], left - slack)
        down = np.minimum(boxes[:, 3], bottom + slack) - np.maximum(boxes[:, 1], top - slack)
        enough = np.minimum(np.minimum(boxes[:, 2] - boxes[:, 0], right - left) / 2 + slack, 2 * line.height)
        inside = np.flatnonzero((across >= np.minimum(enough, boxes[:, 2] - boxes[:, 0] - 1e-6)) & (down > 0))
        if len(inside):
            parts.append(Covered(line, spans[inside[0]][0], spans[inside[-1]][1]))
            shares.append(min(1.0, down[inside].max() / (line.height + slack + 1e-6)))
    kept = [part for part, share in zip(parts, shares, strict=True) if share >= _ROW_SHARE * max(shares)]
    return _in_reading_order(kept)


def blocks(lines: Sequence[Line]) -> list[Line]:
    """Each run of lines that stand one under another, joined: an address, a paragraph, a column."""
    runs: list[list[Line]] = []
    ends = np.empty((0, 4))
    for part in sorted(
        (part for line in lines for part in line.columns()), key=lambda part: part.upright_box[1]
    ):
        left, top, right, _ = part.upright_box
        gap = (top - ends[:, 3]) / max(part.height, 1e-6)
        above = np.flatnonzero(
            (ends[:, 0] < right) & (left < ends[:, 2]) & (gap > -0.7) & (gap < _LINE_SPACING)
        )
        if len(above):
            runs[above[-1]].append(part)
            ends[above[-1]] = part.upright_box
        else:
            runs.append([part])
            ends = np.vstack([ends, part.upright_box])
    return [joined(run) for run in runs if len(run) > 1]


def distances(boxes: Floats, box: Box) -> Floats:
    """The gap between `box` and each of `boxes`, which is 0 where they touch."""
    gaps = np.maximum(boxes[:, :2] - box[2:], np.subtract(box[:2], boxes[:, 2:])).clip(0)
    lengths: Floats = np.hypot(gaps[:, 0], gaps[:, 1])
    return lengths


def upright(boxes: Floats, turns: int) -> Floats:
    """Boxes in a frame in which text that stands `turns` quarter turns clockwise is upright."""
    for _ in range(turns):
        boxes = boxes[..., [1, 2, 3, 0]] * (1, -1, 1, -1)
    return boxes


def grown(box: Box, across: float, down: float) -> Box:
    return box[0] - across, box[1] - down, box[2] + across, box[3] + down


def _in_reading_order(parts: list[Covered]) -> list[Covered]:
    if len(parts) < 2:
        return parts
    rows: list[list[tuple[Box, Covered]]] = []
    for box, part in sorted(((part.words.upright_box, part) for part in parts), key=lambda pair: pair[0][1]):
        if rows and (box[1] + box[3]) / 2 < rows[-1][0][0][3]:
            rows[-1].append((box, part))
        else:
            rows.append([(box, part)])
    return [part for row in rows for _, part in sorted(row, key=lambda pair: pair[0][0])]
