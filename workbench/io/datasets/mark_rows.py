"""A table with one box or point to a row, gathered by image. It is read a column at a time, for speed."""

from __future__ import annotations

import math
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.data.marks import Marks, default_ids
from workbench.errors import ReplyError
from workbench.geometry.spaces import Floats
from workbench.io.datasets.export_columns import CHECK_COLUMNS
from workbench.io.datasets.extent_or_size import MayBeSize
from workbench.io.datasets.records import is_rejected
from workbench.io.datasets.table import DETAIL_NAMES, ITEM_NAMES, Layout, Table
from workbench.io.datasets.table_cells import ColumnBuilder
from workbench.io.datasets.table_numbers import NumberColumns
from workbench.io.replies import lenient_json
from workbench.io.replies.reply import NO_MARKS
from workbench.io.replies.values import check_count, numbers_in

IMAGE_NAMES = ("image", "id")

_IMAGES_AT_ONCE = 100
_OF_THE_REVIEW = ("verdict", "edited", "deleted")
_EXPORT_ONLY = frozenset(
    "item flags screen_x screen_y image_width image_height verdict note fix deleted edited claude".split()
)

Positions = NDArray[np.integer]
Mask = NDArray[np.bool_]


class ImageRows(NamedTuple):
    """All rows of one image."""

    line: int
    cells: dict[str, Any]
    """Those of `ITEM_NAMES`."""
    settings: tuple[int, ...]
    """Equal for images whose `cells` are equal but for their `IMAGE_NAMES`."""
    own_cells: dict[str, Any]
    """Those of the user's own columns that are the same on all rows of every image."""
    marks: Marks
    problem: str | None
    may_be_size: MayBeSize | None
    is_rejected: bool
    """Whether the table is an export, and a reviewer did not vouch for these marks."""


class _MarkColumns(NamedTuple):
    """The marks of several images, in the form that `Marks.from_columns` takes."""

    bounds: list[int]
    """Where each image's marks start, and where the last one's end."""
    corners: Floats
    """A flat run of four numbers for each mark."""
    labels: list[str]
    is_point: bytes
    details: dict[str, list[Any]]

    def of_image(self, image: int) -> Marks:
        start, stop = self.bounds[image : image + 2]
        check_count(stop - start)
        details = self.details and {name: cells[start:stop] for name, cells in self.details.items()}
        corners = self.corners[4 * start : 4 * stop]
        return Marks.from_columns(corners, self.labels[start:stop], self.is_point[start:stop], details)


class MarkRows:
    def __init__(self, table: Table, layout: Layout) -> None:
        self._table, self._layout = table, layout
        named = layout.named
        self._item_names = [name for name in ITEM_NAMES if name in named]
        self._detail_names = [name for name in DETAIL_NAMES if name in named]
        meant = {*layout.box, *layout.point}
        meant |= {
            named[name] for name in (*ITEM_NAMES, *DETAIL_NAMES, "label", "bbox", "point") if name in named
        }
        header = set(table.header)
        ignored = _EXPORT_ONLY if {"mapped", "flags"} <= header else frozenset()
        if ignored and header.issuperset(CHECK_COLUMNS):
            ignored = ignored.union(CHECK_COLUMNS)
        self._own = [
            position
            for position, name in enumerate(table.header)
            if position not in meant and name and name not in ignored
        ]
        self._review = {name: table.header.index(name) for name in _OF_THE_REVIEW if name in ignored & header}
        self._read()
        if ignored and "fields" in named:  # `to_pandas` gives the fields of marks as columns too.
            keys = {key for cell in self._columns[named["fields"]].values for key in _object(cell) or ()}
            self._own = [own for own in self._own if table.header[own].removeprefix("fields.") not in keys]

    def _read(self) -> None:
        named = self._layout.named
        wanted = [named[name] for name in (*self._item_names, *self._detail_names, "label") if name in named]
        columns = {position: ColumnBuilder() for position in (*wanted, *self._own, *self._review.values())}
        numbers, lines = NumberColumns(6, self._table.delimiter), array("i")
        self._short_rows: set[int] = set()
        for block in self._table.blocks():
            self._short_rows.update(len(lines) + position for position in block.short_rows)
            lines.fromlist(list(block.lines))
            for position, column in columns.items():
                column.extend(block.columns[position])
            for position, own in enumerate(self._number_cells(block.columns)):
                numbers.extend(position, own)
        self._lines = np.asarray(lines)
        self._columns = {position: columns.pop(position).finish() for position in list(columns)}
        self._numbers, self._problems = numbers.finish()

    def _number_cells(self, cells: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
        """Six columns: a box's four, and a point's two."""
        found: list[Sequence[Any]] = []
        for name, positions, count in (("bbox", self._layout.box, 4), ("point", self._layout.point, 2)):
            if positions:
                found += [cells[position] for position in positions]
            elif name in self._layout.named:
                found += zip(*(_split(cell, count) for cell in cells[self._layout.named[name]]), strict=True)
            else:
                found += [("",) * len(cells[0])] * count
        return found

    def by_image(self) -> Iterator[ImageRows]:
        """In the order of each image's first row."""
        has_box, has_point = self._given(self._numbers[:4]), self._given(self._numbers[4:])
        self._note_problems(has_box, has_point)
        rows, starts = self._grouped(has_box | has_point)
        self._shared = [position for position in self._own if self._is_shared(position, rows, starts)]
        self._varying = [position for position in self._own if position not in self._shared]
        parts = np.split(rows, starts[_IMAGES_AT_ONCE::_IMAGES_AT_ONCE])
        # Each part gets its own copy of its numbers, so that they are freed as the items are made.
        numbers = [deque(_pieces(self._numbers.pop(0), parts)) for _ in range(6)]
        for number, part in enumerate(parts if len(rows) else ()):
            own_starts = starts[number * _IMAGES_AT_ONCE : (number + 1) * _IMAGES_AT_ONCE]
            own_numbers = np.column_stack([column.popleft() for column in numbers])
            yield from self._images(part, (own_starts - own_starts[0]).tolist(), own_numbers)

    def _given(self, columns: Sequence[Floats]) -> Mask:
        """Which rows have any of these numbers. It is a problem if they lack another."""
        counts = sum((~np.isnan(column)).view(np.int8) for column in columns)
        for row in np.flatnonzero(counts % len(columns)).tolist():
            self._problems.setdefault(row, " has '' where a number is needed")
        return np.asarray(counts > 0)

    def _note_problems(self, has_box: Mask, has_point: Mask) -> None:
        label = self._layout.named.get("label")
        for row in self._short_rows:
            if label is not None and not (has_box[row] or has_point[row]) and self._columns[label].cell(row):
                self._problems.setdefault(row, " is cut off: it has a label, and ends before its numbers")
        if self._table.problems:
            damaged = ((row, self._table.problems.get(line)) for row, line in enumerate(self._lines.tolist()))
            self._problems |= {row: f" {reason}" for row, reason in damaged if reason}

    def _grouped(self, has_numbers: Mask) -> tuple[Positions, Positions]:
        """The rows that are not blank, with those of one image together; and where each image starts."""
        is_filled = has_numbers.copy()
        is_filled[list(self._problems)] = True
        columns = [self._columns[self._layout.named[name]] for name in self._item_names]
        for column in columns:
            is_filled |= column.is_filled()
        rows = np.flatnonzero(is_filled).astype(np.int32)
        # An image's rows mostly follow each other, so only the first row of each such run is looked up.
        starts_run = np.arange(len(rows), dtype=np.int32) == 0
        varied = [column for column in columns if len(column.values) > 1]
        for column in varied:
            starts_run[column.changes(rows)] = True
        runs = np.flatnonzero(starts_run)
        keys = np.column_stack(
            [np.zeros(len(runs), np.int32), *(column.codes[rows[runs]] for column in varied)]
        )
        _, first_runs, images = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        if len(first_runs) == len(runs):
            return rows, runs
        of_rows = np.repeat(first_runs[images.ravel()], np.diff(runs, append=len(rows)))
        order = np.argsort(of_rows, kind="stable")
        return rows[order], np.flatnonzero(np.diff(of_rows[order], prepend=-1))

    def _is_shared(self, position: int, rows: Positions, starts: Positions) -> bool:
        return bool(np.isin(self._columns[position].changes(rows), starts).all())

    def _images(self, rows: Positions, starts: list[int], numbers: Floats) -> list[ImageRows]:
        """The images of some rows. `starts` and `numbers` count from the first of these rows."""
        named, header, firsts = self._layout.named, self._table.header, rows[starts]
        cells = self._filled_cells({name: named[name] for name in self._item_names}, firsts)
        own_cells = self._filled_cells({header[position]: position for position in self._shared}, firsts)
        marks = self._mark_columns(rows, starts, numbers)
        lines, settings, images = self._lines[firsts].tolist(), self._settings(firsts), []
        verdicts = self._review_cells("verdict", firsts)
        for image, (start, stop) in enumerate(pairwise([*starts, len(rows)])):
            problem = self._first_problem(rows[start:stop]) if self._problems else None
            table, size = NO_MARKS, None
            try:
                table = table if problem else marks.of_image(image)
            except ReplyError as error:
                problem = str(error)
            if not problem and self._layout.box_form == "extent":
                size = self._may_be_size(numbers[start:stop, :4])
            about = lines[image], cells[image], settings[image], own_cells[image]
            rejected = bool(verdicts[image]) and is_rejected(
                verdicts[image], self._is_edited(rows[start:stop])
            )
            images.append(ImageRows(*about, table, problem, size, rejected))
        return images

    def _review_cells(self, name: str, rows: Positions) -> list[Any]:
        return self._columns[self._review[name]].cells(rows) if name in self._review else [None] * len(rows)

    def _is_edited(self, rows: Positions) -> bool:
        edited = (str(cell).lower() in ("true", "1") for cell in self._review_cells("edited", rows))
        return any(edited) or any(self._review_cells("deleted", rows))

    def _settings(self, rows: Positions) -> list[tuple[int, ...]]:
        others = (
            self._columns[self._layout.named[name]] for name in self._item_names if name not in IMAGE_NAMES
        )
        codes = [column.codes[rows].tolist() for column in others if len(column.values) > 1]
        return list(zip(*codes, strict=True)) if codes else [()] * len(rows)

    def _filled_cells(self, positions: dict[str, int], rows: Positions) -> list[dict[str, Any]]:
        """For each row, its cells in these named columns, without the empty ones."""
        filled: list[dict[str, Any]] = [{} for _ in range(len(rows))]
        for name, position in positions.items():
            if not self._columns[position].is_empty:
                for own, cell in zip(filled, self._columns[position].cells(rows), strict=True):
                    if cell is not None:
                        own[name] = cell
        return filled

    def _first_problem(self, rows: Positions) -> str | None:
        for row in rows.tolist():
            if row in self._problems:
                return f"{self._table.row_word} {self._lines[row]}{self._problems[row]}"
        return None

    def _mark_columns(self, rows: Positions, starts: list[int], numbers: Floats) -> _MarkColumns:
        """A row gives a box, a point, both or neither."""
        of_marks, is_point = np.nonzero(~np.isnan(numbers[:, [0, 4]]))
        corners = self._corners(numbers[of_marks, :4])
        corners[is_point == 1] = np.tile(numbers[of_marks[is_point == 1], 4:], 2)
        bounds = np.searchsorted(of_marks, [*starts, len(rows)]).tolist()
        rows, named = rows[of_marks], self._layout.named
        details = {
            name.removeprefix("mark_"): self._columns[named[name]].cells(
                rows, _DETAIL_READERS.get(name, _text)
            )
            for name in self._detail_names
            if not self._columns[named[name]].is_empty
        }
        if "id" in details and details["id"] == _first_ids(bounds):  # As in an export without edits.
            del details["id"]
        if self._varying:
            own = self._filled_cells(
                {self._table.header[position]: position for position in self._varying}, rows
            )
            stated = details.get("fields") or [None] * len(rows)
            details["fields"] = [
                cells | (fields or {}) or None for cells, fields in zip(own, stated, strict=True)
            ]
        source = named.get("label", named.get("text"))
        labels = [""] * len(rows) if source is None else self._columns[source].cells(rows, _label)
        return _MarkColumns(bounds, corners.ravel(), labels, is_point.astype(bool).tobytes(), details)

    def _corners(self, numbers: Floats) -> Floats:
        if self._layout.box_form == "corners":
            return numbers
        start = numbers[:, :2] - (numbers[:, 2:] / 2 if self._layout.box_form == "centre" else 0)
        return np.concatenate([start, start + numbers[:, 2:]], axis=1)

    def _may_be_size(self, numbers: Floats) -> MayBeSize | None:
        if not (numbers[:, 2:] == numbers[0, 2:]).all() or not numbers[:, :2].any():
            return None
        width, height = numbers[0, 2:].tolist()
        return MayBeSize((width, height), comes_first=self._layout.box[2] < self._layout.box[0])


def _first_ids(bounds: Sequence[int]) -> list[str]:
    """The ids that the marks of these images get if they have none."""
    return list(chain.from_iterable(default_ids(stop - start) for start, stop in pairwise(bounds)))


def _pieces(column: Floats, parts: Sequence[Positions]) -> list[Floats]:
    if not column.strides[0]:  # All its cells are empty, and it takes no memory.
        return [column[: len(part)] for part in parts]
    return [column[part] for part in parts]


def _split(cell: Any, count: int) -> Sequence[Any]:
    """The numbers of a cell that holds a whole box or point. A bad cell stays, to be named in the problem."""
    numbers = numbers_in(cell) if isinstance(cell, str) else cell
    if isinstance(numbers, list | tuple | np.ndarray) and len(numbers) == count:
        return list(numbers)
    return [None if cell is None else str(cell)] + [None] * (count - 1)


def _text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    return str(cell).removesuffix(".0").removesuffix(" 00:00:00")  # A spreadsheet gives each date a time.


def _label(cell: Any) -> str:
    return _text(cell) or ""


def _score(cell: Any) -> float | None:
    with suppress(ValueError):
        text = str(cell).replace(",", ".")
        score = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        return score if math.isfinite(score) else None
    return None


def _object(cell: Any) -> dict[str, Any] | None:
    """The JSON object in a cell, as the export writes `fields`."""
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            cell = lenient_json.loads(cell)
    return cell if cell is None or isinstance(cell, dict) else {"fields": cell}


_DETAIL_READERS: dict[str, Callable[[Any], Any]] = {"fields": _object, "score": _score}
