"""An item as rows of a table, one for each mark: the columns of the CSV export and of `to_pandas`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from workbench.data.current_marks import CurrentMarks
from workbench.data.dataset import ReviewedItem
from workbench.data.marks import FLAG_SETS, to_hundredths
from workbench.geometry.spaces import Floats
from workbench.io.datasets.records_writer import in_runs, is_plain, mark_entries, without_marks

NUMBER_COLUMNS = ("x1", "y1", "x2", "y2", "x", "y", "screen_x", "screen_y")
ITEM_COLUMNS = (
    *("model", "custom_id", "page", "dpi", "sent", "crop", "screen", "mapped"),
    *("image_width", "image_height", "problem", "verdict", "note"),
    *("problem_kind", "tier", "fix", "deleted", "assumptions", "item_fields", "rotation"),
)
DETAIL_COLUMNS = ("text", "score", "path", "fields", "edited", "claude")
COLUMNS = ("image", "label", *NUMBER_COLUMNS, "flags", *ITEM_COLUMNS, "mark_id", *DETAIL_COLUMNS)
CHECK_COLUMNS = ("status", "found", "snapped", "confirmed")
"""These follow the others, once any item has been verified."""

_MOST_OWN_COLUMNS = 100
_NO_BOX = (None,) * 4


class MarkColumns(NamedTuple):
    """The marks of some items, each item's boxes first. An item with none has one empty row."""

    counts: Sequence[int]
    """How many rows each item has."""
    labels: Sequence[str | None]
    numbers: Floats
    """The `NUMBER_COLUMNS`, with NaN where one does not apply. Without points, only the first four."""
    flags: Sequence[str | None]
    ids: Sequence[str | None]
    details: Sequence[tuple[Any, ...] | None] = ()
    """For each mark its `DETAIL_COLUMNS`, or None if its item has only bare boxes. Empty if all are so."""
    fields: Sequence[Mapping[str, Any] | None] = ()
    checks: Sequence[tuple[Any, ...]] = ()
    """For each mark its `CHECK_COLUMNS`, if the item was verified."""


_NO_MARKS = MarkColumns([1], [None], np.full((1, 8), np.nan), [None], [None], [(None,) * len(DETAIL_COLUMNS)])
_FLAG_CELLS = np.array([" ".join(flags) for flags in FLAG_SETS], object)
_ID, _FIELDS = ITEM_COLUMNS.index("custom_id"), ITEM_COLUMNS.index("item_fields")


def item_cells(rows: Sequence[ReviewedItem]) -> Iterator[list[Any]]:
    """The `ITEM_COLUMNS` of each item. Most items differ only in their id and their fields."""
    known: dict[object, list[Any]] = {}
    for row in rows:
        item, picture = row.item, row.item.picture
        if item.problem or item.edits or picture is None or picture.is_page:
            yield _item_cells(row)
            continue
        key = (id(item.framing), id(item.reading), item.model, item.mapped, item.assumptions, *row[1:3])
        cells = (known.get(key) or known.setdefault(key, _item_cells(row))).copy()
        cells[_ID], cells[_FIELDS] = item.id, as_json(item.fields) if item.packed_fields else None
        yield cells


def _item_cells(row: ReviewedItem) -> list[Any]:
    record = without_marks(row)
    sizes = [record.get(key) and " ".join(map(str, record[key])) for key in ("sent", "crop", "screen")]
    cells = [*map(record.get, ("model", "id", "page", "dpi")), *sizes, True, *(record["size"] or [None] * 2)]
    cells += map(record.get, ("problem", "verdict", "note", "problem_kind", "tier", "fix"))
    cells += [as_json(record.get(key)) for key in ("deleted", "assumptions", "fields")]
    return [*cells, record.get("rotation")]


def check_columns(rows: Iterable[ReviewedItem]) -> tuple[str, ...]:
    return CHECK_COLUMNS if any(row.findings is not None for row in rows) else ()


def mark_columns(rows: Iterable[ReviewedItem]) -> Iterator[tuple[list[ReviewedItem], MarkColumns]]:
    """The rows in order, some at a time, each time with their marks."""
    for are_plain, run in in_runs(rows, lambda row: is_plain(row) and len(row.item.marks) > 0):
        if are_plain:
            yield run, _of_plain_items(run)
        else:
            yield from (([row], _of_one_item(row)) for row in run)


def _of_plain_items(rows: Sequence[ReviewedItem]) -> MarkColumns:
    current = CurrentMarks([row.item for row in rows])
    flags = _FLAG_CELLS[current.flags].tolist()
    columns = MarkColumns(
        current.counts, current.labels(), to_hundredths(current.corners), flags, current.column("id")
    )
    if not current.has_details:
        return columns
    fields = current.column("fields")
    said = zip(*map(current.column, ("text", "score", "path")), fields, strict=True)
    are_bare = np.repeat([row.item.marks.is_plain for row in rows], current.counts).tolist()
    details = [
        None if is_bare else (text, score, path, as_json(own), False, None)
        for is_bare, (text, score, path, own) in zip(are_bare, said, strict=True)
    ]
    return columns._replace(details=details, fields=fields)


def _of_one_item(row: ReviewedItem) -> MarkColumns:
    entries = [] if row.item.problem else sorted(mark_entries(row), key=lambda entry: "point" in entry)
    if not entries:
        return _NO_MARKS
    return MarkColumns(
        [len(entries)],
        [entry["label"] for entry in entries],
        np.array([_numbers(entry) for entry in entries], float),
        [" ".join(entry["flags"]) for entry in entries],
        [entry["id"] for entry in entries],
        [_details(entry) for entry in entries],
        [entry.get("fields") for entry in entries],
        [_checks(entry) for entry in entries if "status" in entry],
    )


def own_columns(fields: Iterable[Mapping[str, Any] | None], taken: Sequence[str] = COLUMNS) -> dict[str, str]:
    """The column for each of the commonest keys among these fields. A name that is taken gets a prefix."""
    tally = Counter(key for one in fields if one for key in one)
    common = {key for key, _ in tally.most_common(_MOST_OWN_COLUMNS)}
    reserved = {name.lower() for name in (*taken, "item", "id")}
    return {key: f"fields.{key}" if key.lower() in reserved else key for key in tally if key in common}


def as_json(value: Any) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()


def _numbers(entry: dict[str, Any]) -> list[Any]:
    if "bbox" in entry:
        return [*entry["bbox"], *_NO_BOX]
    return [*_NO_BOX, *entry["point"], *(entry.get("screen_point") or (None, None))]


def _details(entry: dict[str, Any]) -> tuple[Any, ...]:
    said = entry.get("text"), entry.get("score"), entry.get("path"), as_json(entry.get("fields"))
    return *said, entry.get("edited", False), as_json(entry.get("claude"))


def _checks(entry: dict[str, Any]) -> tuple[Any, ...]:
    return entry["status"], entry["found"], as_json(entry["snapped"]), entry.get("confirmed", False)
