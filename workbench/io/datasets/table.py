"""A table from any source, and what the names in its header mean."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from workbench.errors import InputError
from workbench.io.datasets.column_map import ColumnMap
from workbench.io.replies.key_names import CENTRE_KEYS, CORNER_KEYS, EXTENT_KEYS
from workbench.work import in_chunks

Rows = Iterator[tuple[int, list[Any]]]
"""Each row with the number of its line. An empty cell is None or ""."""

MOST_TITLE_ROWS = 100
_ROWS_AT_ONCE = 2000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
"""Text that starts so is written behind an apostrophe, so that a spreadsheet keeps it as text."""

ITEM_NAMES = (
    *("image", "id", "model", "tier", "mapped", "page", "dpi", "sent", "crop", "screen", "reply_image"),
    *("problem", "problem_kind", "assumptions", "item_fields", "padding", "rotation"),
)
DETAIL_NAMES = ("mark_id", "text", "score", "path", "fields")
ANSWER_NAMES = ("reply", "boxes", "points", "result", "response", "modelOutput", "choices")

_ALIASES = dict.fromkeys(
    ("file", "filename", "filepath", "imagepath", "imagename", "imagefile", "path"), "image"
)
_ALIASES |= dict.fromkeys(("class", "category", "classname", "categoryname", "labelname"), "label")
_ALIASES |= {"customid": "id", "recordid": "id", "confidence": "score", "value": "text"}
_BOXES = {
    "corners": CORNER_KEYS,
    "extent": EXTENT_KEYS,
    "centre": tuple((*centre, *size) for centre in CENTRE_KEYS for size in (("width", "height"), ("w", "h"))),
}


class RowBlock(NamedTuple):
    """Some rows that follow each other, by column."""

    lines: Sequence[int]
    columns: Sequence[Sequence[Any]]
    short_rows: Sequence[int] = ()
    """The positions here of the rows that had fewer cells than the header, and were filled up."""


@dataclass
class Table:
    """Read it once, by its `rows` or by its `blocks`."""

    header: list[str]
    rows: Rows
    row_word: str = "row"
    """What a message calls a row: in a text file, a line."""
    delimiter: str = ","
    problems: dict[int, str] = field(default_factory=dict)
    """By line, what is wrong with a row. An entry is there by the time that its row is given."""

    def blocks(self) -> Iterator[RowBlock]:
        return blocks_of(self.rows, len(self.header))

    def mapped(self, columns: ColumnMap | None) -> Table:
        """The table under the workbench's names."""
        if columns is None:
            return self
        if not columns.fits(self.header):
            raise columns.missing(self.header)
        return _MappedTable(self, columns)


class _MappedTable(Table):
    def __init__(self, source: Table, columns: ColumnMap) -> None:
        self._source, self._columns = source, columns
        positions = columns.apply({name: position for position, name in enumerate(source.header)})
        self._positions = list(positions.values())
        """For each column, its position in the source. Not a number if it is joined, or part of a cell."""
        rows = ((line, self._mapped(row)) for line, row in source.rows)
        super().__init__(list(positions), rows, source.row_word, source.delimiter, source.problems)

    def blocks(self) -> Iterator[RowBlock]:
        are_whole_columns = all(isinstance(position, int) for position in self._positions)
        for block in self._source.blocks():
            if are_whole_columns:
                yield block._replace(columns=[block.columns[position] for position in self._positions])
            else:
                rows = map(self._mapped, zip(*block.columns, strict=True))
                yield block._replace(columns=list(zip(*rows, strict=True)))

    def _mapped(self, row: Iterable[Any]) -> list[Any]:
        cells = dict(zip(self._source.header, chain(row, repeat(None)), strict=False))
        return list(self._columns.apply(cells).values())


def blocks_of(numbered_rows: Rows, width: int) -> Iterator[RowBlock]:
    for chunk in in_chunks(numbered_rows, _ROWS_AT_ONCE):
        lines, rows = zip(*chunk, strict=True)
        short_rows = [position for position, row in enumerate(rows) if len(row) < width]
        if set(map(len, rows)) != {width}:
            rows = tuple([*row, *[""] * (width - len(row))][:width] for row in rows)
        yield RowBlock(lines, list(zip(*rows, strict=True)), short_rows)


class Layout(NamedTuple):
    """Where the columns that mean something are. Each value is a position in the header."""

    named: dict[str, int]
    box: list[int]
    box_form: str
    """`corners`, `extent` or `centre`."""
    point: list[int]

    @property
    def has_marks(self) -> bool:
        """Whether a row is one mark. Otherwise it is a whole record."""
        return bool(self.box or self.point or self.named.keys() & {"bbox", "point"})


_NAMES = {
    re.sub(r"[\W_]", "", name.lower()): name
    for name in (*ITEM_NAMES, *DETAIL_NAMES, *ANSWER_NAMES, "label", "bbox", "point")
}


def layout_of(header: Sequence[str]) -> Layout | None:
    """None unless the header has a column for the image, and columns for coordinates or for a reply."""
    return _layout_of(tuple(header))


@lru_cache(maxsize=32)  # Each line of JSON has its own header, and most are alike.
def _layout_of(header: tuple[str, ...]) -> Layout | None:
    plain = [re.sub(r"\(.*\)|[\W_]+", "", cell.lower()) for cell in header]
    names = list(plain)
    if "customid" in plain or "recordid" in plain:
        names = ["" if name == "id" else name for name in names]
    for alias, name in _ALIASES.items():
        if alias in names and name not in names:
            names[names.index(alias)] = name
    box_form, box = next(
        (
            (form, keys)
            for form, all_keys in _BOXES.items()
            for keys in map(_plain, all_keys)
            if {*keys} <= {*names}
        ),
        ("corners", []),
    )
    point = ["x", "y"] if {"x", "y"} <= set(names) - set(box) else []
    named = {_NAMES[name]: position for position, name in enumerate(names) if name in _NAMES}
    layout = Layout(named, [*map(names.index, box)], box_form, [*map(names.index, point)])
    if not named.keys() & {"image", "id"} or not (layout.has_marks or named.keys() & ANSWER_NAMES):
        return None
    if layout.has_marks and "image" in named and "id" in named and plain[named["id"]] == "id":
        del named["id"]  # Beside `image` it may well number the rows. Only `custom_id` names an item.
    if layout.has_marks and not named.keys() & {"sent", "crop", "padding", "mapped"}:
        named.pop("rotation", None)  # In a table of marks it may well be the angle of each box.
    for name in (*box, *point, *(name for name in names if _NAMES.get(name) in named)):
        if names.count(name) > 1:
            raise InputError(f"it has more than one {name} column")
    return layout


def find_header(rows: Rows, columns: ColumnMap | None) -> list[str] | None:
    """Read up to the header, past any title above it."""
    for _, row in islice(rows, MOST_TITLE_ROWS):
        header = ["" if cell is None else str(cell).strip() for cell in row]
        if columns.fits(header) if columns else layout_of(header):
            return header
    return None


def no_header(first_row: Iterable[Any], columns: ColumnMap | None) -> InputError:
    cells = [str(cell).strip() for cell in first_row if cell not in (None, "")]
    if columns and not columns.fits(cells):
        return columns.missing(cells)
    return InputError(
        "it has no header row with the columns image, label, x1, y1, x2, y2, or image and reply. "
        f"It starts with {', '.join(cells)[:200]!r}; "
        f'name your own columns, as in columns={{"image": ..., "reply": ...}}'
    )


def table_of_dicts(rows: list[tuple[int, dict[Any, Any]]], row_word: str) -> Table:
    keys = list(dict.fromkeys(chain.from_iterable(row for _, row in rows)))
    return Table([*map(str, keys)], ((line, [*map(row.get, keys)]) for line, row in rows), row_word)


def guarded(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula, behind an apostrophe."""
    risky = isinstance(cell, str) and (cell.startswith(FORMULA_STARTS) or cell.lstrip().startswith("="))
    return "'" + cell if risky else cell


def unguarded(cell: Any) -> Any:
    is_guarded = isinstance(cell, str) and cell.startswith("'") and guarded(cell[1:]) == cell
    return cell[1:] if is_guarded else cell


def _plain(keys: Sequence[str]) -> list[str]:
    return [key.replace("_", "") for key in keys]
