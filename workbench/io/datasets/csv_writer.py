"""Write CSV with a row for each mark. Text stays text in a spreadsheet."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Any, BinaryIO

import msgspec

from workbench.data.dataset import ReviewedItem
from workbench.io.datasets.export_columns import (
    COLUMNS,
    MarkColumns,
    as_json,
    check_columns,
    item_cells,
    mark_columns,
    own_columns,
)
from workbench.io.datasets.table import guarded
from workbench.work import progress

_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_NO_DETAILS = ",,,,False,"


def write_csv(rows: Sequence[ReviewedItem], file: BinaryIO) -> None:
    checked = check_columns(rows)
    own = own_columns((row.item.fields for row in rows if row.item.packed_fields), (*COLUMNS, *checked))
    file.write(f"{_joined([*COLUMNS, *checked, *own.values()])}\r\n".encode())
    for run, marks in mark_columns(progress(rows, "Exporting")):
        images = _repeated([_cell(row.item.image) for row in run], marks.counts)
        shared = _repeated(list(map(_joined, item_cells(run))), marks.counts)
        details = [_joined(own) if own else _NO_DETAILS for own in marks.details or [None] * len(marks.ids)]
        flags = [cell or "" for cell in marks.flags]
        columns = [
            images,
            map(_text, marks.labels),
            _numbers(marks),
            flags,
            shared,
            map(_text, marks.ids),
            details,
        ]
        if checked:
            columns.append(map(_joined, marks.checks or [(None,) * len(checked)] * len(marks.ids)))
        if own:
            cells = [_joined([*map(row.item.fields.get, own)]) for row in run]
            columns.append(_repeated(cells, marks.counts))
        file.write("\r\n".join([*map(",".join, zip(*columns, strict=True)), ""]).encode())


def _repeated(cells: Sequence[str], counts: Sequence[int]) -> Iterable[str]:
    """Each item's cell, once for each of its rows."""
    return chain.from_iterable(map(repeat, cells, counts))


def _numbers(marks: MarkColumns) -> list[str]:
    """Each row's numbers as cells. The JSON encoder is many times quicker at floats than `str`."""
    text: str = msgspec.json.encode(marks.numbers.tolist()).decode().replace("null", "")
    unused: str = "," * (8 - marks.numbers.shape[1])
    return (text[2:-2].replace("],[", f"{unused}|") + unused).split("|")


def _joined(values: Sequence[Any]) -> str:
    return ",".join(["" if value is None else _cell(value) for value in values])


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        value = as_json(value)
    return _text(value) if isinstance(value, str) else str(value)


@lru_cache(maxsize=4096)
def _text(text: str | None) -> str:
    cell: str = guarded(text or "")
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
