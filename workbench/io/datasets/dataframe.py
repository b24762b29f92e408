"""Items as a pandas table, with the columns of the CSV export."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas

from workbench.data.dataset import ReviewedItem
from workbench.io.datasets.export_columns import (
    COLUMNS,
    DETAIL_COLUMNS,
    ITEM_COLUMNS,
    NUMBER_COLUMNS,
    check_columns,
    item_cells,
    mark_columns,
    own_columns,
)
from workbench.work import progress


def to_frame(rows: Sequence[ReviewedItem]) -> pandas.DataFrame:
    """The column `item` is each item's position in the batch. Fields get columns of their own, at the end."""
    counts = [
        max(1, 0 if row.item.problem else len(row.item.current() if row.item.edits else row.item.marks))
        for row in rows
    ]
    owners = np.repeat(np.arange(len(rows)), counts)
    items = pandas.DataFrame(
        [[position, rows[position].item.image, *cells] for position, cells in enumerate(item_cells(rows))],
        columns=["item", "image", *ITEM_COLUMNS],
    )
    checked = check_columns(rows)
    fixed = [*COLUMNS, *checked]
    item_fields = _expanded([row.item.fields if row.item.packed_fields else None for row in rows], fixed)
    columns = {name: values.array.take(owners) for name, values in (*items.items(), *item_fields.items())}
    marks, mark_fields = _of_marks(rows, len(owners), checked)
    columns |= marks
    order = ["item", *fixed, *item_fields.columns]
    frame = pandas.DataFrame({name: columns[name] for name in order}, copy=False)
    own = _expanded(list(mark_fields.values()), order).set_axis(list(mark_fields))
    return frame.join(own.drop(columns=order, errors="ignore")) if len(own.columns) else frame


def _of_marks(
    rows: Sequence[ReviewedItem], count: int, checked: Sequence[str]
) -> tuple[dict[str, Any], dict[int, Any]]:
    """The columns that are about one mark; and by row, the fields of the marks that have any."""
    numbers = np.full((count, len(NUMBER_COLUMNS)), np.nan, order="F")
    texts = {name: _Texts() for name in ("label", "flags", "mark_id")}
    details: dict[int, tuple[Any, ...]] = {}
    checks: dict[int, tuple[Any, ...]] = {}
    fields: dict[int, Any] = {}
    start = 0
    for _, marks in mark_columns(progress(rows, "Converting")):
        numbers[start : start + len(marks.ids), : marks.numbers.shape[1]] = marks.numbers
        for column, cells in zip(texts.values(), (marks.labels, marks.flags, marks.ids), strict=True):
            column.extend(cells)
        details.update((position, own) for position, own in enumerate(marks.details, start) if own)
        checks.update(enumerate(marks.checks, start))
        fields.update((position, own) for position, own in enumerate(marks.fields, start) if own)
        start += len(marks.ids)
    columns: dict[str, Any] = dict(zip(NUMBER_COLUMNS, numbers.T, strict=True))
    columns |= {name: column.array() for name, column in texts.items()}
    sparse = pandas.DataFrame(list(details.values()), list(details), DETAIL_COLUMNS).astype({"score": float})
    columns |= {name: values.array for name, values in sparse.reindex(range(count)).items()}
    columns["edited"] = np.zeros(count, bool)
    columns["edited"][list(details)] = sparse["edited"].astype(bool)
    if checked:
        found = pandas.DataFrame(list(checks.values()), list(checks), checked).reindex(range(count))
        found["confirmed"] = found["confirmed"].eq(True)
        columns |= {name: values.array for name, values in found.items()}
    return columns, fields


class _Texts:
    """A column of texts that repeat, which holds each of them once."""

    def __init__(self) -> None:
        self._known: dict[str | None, int] = {}
        self._codes: list[int] = []

    def extend(self, cells: Sequence[str | None]) -> None:
        for cell in dict.fromkeys(cells):
            self._known.setdefault(cell, len(self._known))
        self._codes += map(self._known.__getitem__, cells)

    def array(self) -> Any:
        return pandas.Series(list(self._known)).array.take(np.array(self._codes, np.intp))


def _expanded(fields: list[Any], taken: Sequence[str]) -> pandas.DataFrame:
    names = own_columns(fields, taken)
    return pandas.DataFrame(
        {name: [own and own.get(key) for own in fields] for key, name in names.items()}, range(len(fields))
    )
