"""From a table to records. A row is either a whole record or, if it has coordinates, one mark."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from workbench.data.item import Problem
from workbench.data.packing import pack_json
from workbench.errors import Kind
from workbench.io.datasets.mark_rows import IMAGE_NAMES, ImageRows, MarkRows
from workbench.io.datasets.records import Record, Unreadable, as_rejected, broken, record_from
from workbench.io.datasets.table import Layout, Table, layout_of, no_header, unguarded
from workbench.io.replies import lenient_json

_JSON_CELLS = ("boxes", "points", "result", "choices", "fields")
_MOST_KNOWN = 1000


def records_of(table: Table) -> Iterator[Record]:
    if (layout := layout_of(table.header)) is None:
        raise no_header(table.header, None)
    return _of_marks(table, layout) if layout.has_marks else _of_whole_rows(table, layout)


def _of_whole_rows(table: Table, layout: Layout) -> Iterator[Record]:
    names = list(table.header)
    for name, position in layout.named.items():
        if name not in ("label", "text", "score", "path"):
            names[position] = "custom_id" if name == "id" and "result" in layout.named else name
    for line, row in table.rows:
        cells = {name: cell for name, cell in zip(names, row, strict=False) if name and not _is_empty(cell)}
        if cells:
            record = _record(cells, f"{table.row_word} {line}")
            if line in table.problems:
                record.problem = None
                record.fail(Problem(Kind.BROKEN_LINE, f"{table.row_word} {line} {table.problems[line]}"))
            yield record


def _of_marks(table: Table, layout: Layout) -> Iterator[Record]:
    known: dict[object, Record] = {}
    for image in MarkRows(table, layout).by_image():
        record = _record_like(known, image, table.row_word)
        if isinstance(record, Unreadable):
            yield broken(image.problem or record.problem or "")
            continue
        record.fields = _with_own_columns(record.fields or {}, image.own_cells)
        record.boxes = image.marks
        if image.problem:
            record.fail(Problem(Kind.BROKEN_LINE, image.problem))
        if image.may_be_size is not None:
            yield image.may_be_size.attached_to(record)
        else:
            yield as_rejected(record) if image.is_rejected else record


def _record_like(known: dict[object, Record], image: ImageRows, row_word: str) -> Record:
    """The same as `_record`. Most images differ only in their names, so the other cells are checked once."""
    names = {name: image.cells[name] for name in IMAGE_NAMES if name in image.cells}
    if not all(isinstance(name, str) for name in names.values()):
        return _record(image.cells, f"{row_word} {image.line}")
    if (record := known.get(key := (image.settings, *names))) is None:
        record = _record(image.cells, f"{row_word} {image.line}")
        if record.problem or len(known) >= _MOST_KNOWN:  # A problem names its line.
            return record
        known[key] = record
    return msgspec.structs.replace(record, **names)


def _record(cells: dict[str, Any], where: str) -> Record:
    values = {name: _cell_value(name, cell) for name, cell in cells.items()}
    if "item_fields" in values:
        values["fields"] = _parsed(values.pop("item_fields"))
    return record_from(values, where)


def _cell_value(name: str, cell: Any) -> Any:
    if name in ("image", "id", "custom_id") and isinstance(cell, int | float):
        return str(cell).removesuffix(".0")  # pandas makes floats of whole numbers beside a NaN.
    if not isinstance(cell, str) or name == "reply":
        return cell
    if name in ("page", "dpi"):
        return cell.strip().replace(",", ".")
    if name in _JSON_CELLS or name == "assumptions":
        return _parsed(cell)
    return unguarded(cell.strip())


def _with_own_columns(exported: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """An export has each field twice: in a column, and as JSON that keeps its type. An edited column wins."""
    fields = dict(exported)
    for name, cell in own.items():
        name = name.removeprefix("fields.") if name.removeprefix("fields.") in exported else name
        value = exported.get(name)
        if name not in exported or str(cell) not in (
            str(value),
            pack_json(value).decode(),
            str(value) + ".0",
        ):
            fields[name] = cell
    return fields


def _parsed(cell: Any) -> Any:
    with suppress(ValueError, RecursionError, TypeError):
        return lenient_json.loads(cell)
    return cell


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
