"""The records of a file in any format that is read, or of values in memory."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.errors import InputError
from workbench.facts.table import facts
from workbench.io.datasets import coco_reader, csv_reader, typed_tables
from workbench.io.datasets.column_map import ColumnMap, Columns
from workbench.io.datasets.records import LineDecoder, Record, broken, record_from
from workbench.io.datasets.table import Table, layout_of, table_of_dicts
from workbench.io.datasets.table_records import records_of
from workbench.io.json_lines import BrokenLine, read_json
from workbench.io.replies.message import as_plain
from workbench.io.text_file import TextFile

Results = str | os.PathLike[str] | Iterable[Any]

_Values = Iterable[tuple[str, int, Any]]
"""Each value after the word and the number for where it stands, such as line 7."""
_WHOLE_ANSWERS = frozenset({"boxes", "points", "reply", "result"})
_OLD_SHEETS = (".xls", ".ods", ".numbers")


class Source:
    """Iterate over it once. By then `encoding` names that of a text file which is not UTF-8."""

    def __init__(self, results: Results, columns: Columns | None = None, encoding: str | None = None) -> None:
        self.path = path_of(results)
        self.encoding: str | None = None
        self._results, self._given_encoding = results, encoding
        self._columns = ColumnMap(columns) if columns else None

    def __iter__(self) -> Iterator[Record]:
        results = self._results
        if isinstance(results, str | os.PathLike):
            return self._file(os.path.expanduser(results))
        if typed_tables.is_dataframe(results):
            return self._table(typed_tables.dataframe_table(results))
        if isinstance(results, Mapping) or hasattr(results, "model_dump"):
            return self._values([("entry", 1, results)])
        if isinstance(results, Iterable):
            return self._values(("entry", number, value) for number, value in enumerate(results, 1))
        raise InputError(
            f"results must be a file, a table or a list of results, not {type(results).__name__}"
        )

    def _file(self, path: str) -> Iterator[Record]:
        name = path.lower().removesuffix(".gz")
        if name.endswith(_OLD_SHEETS):
            raise InputError(f"cannot read {path}: save it as xlsx or CSV")
        if name.endswith(typed_tables.PARQUET_SUFFIXES + typed_tables.SHEET_SUFFIXES):
            return self._typed_file(path, name.endswith(typed_tables.PARQUET_SUFFIXES))
        text = TextFile(path, self._given_encoding)
        self.encoding = text.unusual_encoding
        return (
            self._csv(text) if name.endswith(csv_reader.SUFFIXES) else self._values(self._json_values(text))
        )

    def _csv(self, text: TextFile) -> Iterator[Record]:
        with csv_reader.open_csv(text, self._columns) as table:
            yield from self._table(table)

    def _typed_file(self, path: str, is_parquet: bool) -> Iterator[Record]:
        tables = (
            typed_tables.parquet_tables(path)
            if is_parquet
            else typed_tables.sheet_tables(path, self._columns)
        )
        try:
            for table in tables:
                yield from self._table(table)
        except (OSError, InputError) as error:
            raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error

    def _table(self, table: Table) -> Iterator[Record]:
        yield from records_of(table.mapped(self._columns))
        if self._columns:
            self._columns.require_all_seen()

    def _json_values(self, text: TextFile) -> _Values:
        decode = json.loads if self._columns else LineDecoder()
        with text.open() as file:
            lines = read_json(file, text.length, facts()["input"]["line_bytes"], decode, text.encoding)
            for position, (number, value) in enumerate(lines):
                if isinstance(value, BrokenLine):
                    yield "line", number, broken(f"line {number} {value.reason}")
                elif (
                    position == 0 and isinstance(value, list) and all(isinstance(v, dict) for v in value[:1])
                ):
                    yield from (("entry", number, entry) for number, entry in enumerate(value, 1))
                else:
                    yield "line", number, value

    def _values(self, values: _Values) -> Iterator[Record]:
        """Values that are one mark each are gathered by image, as a table's rows are, and come last."""
        single_marks, word = [], ""
        for word, number, value in values:
            if isinstance(value, Record):
                yield value
            elif coco_reader.is_coco(value):
                yield from coco_reader.read_coco(value)
            elif _is_one_mark(value := self._mapped(value)):
                single_marks.append((number, dict(value)))
            else:
                yield record_from(value, f"{word} {number}")
        if single_marks:
            yield from records_of(table_of_dicts(single_marks, word))
        if self._columns:
            self._columns.require_all_seen()

    def _mapped(self, value: Any) -> Any:
        if isinstance(value, str | bytes):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        value = as_plain(value)
        return self._columns.apply(value) if self._columns and isinstance(value, Mapping) else value


def path_of(results: Any) -> Path | None:
    """The file that `results` names, if it names one."""
    return Path(results).expanduser().absolute() if isinstance(results, str | os.PathLike) else None


def _is_one_mark(value: Any) -> bool:
    if not isinstance(value, Mapping) or not _WHOLE_ANSWERS.isdisjoint(str(key).lower() for key in value):
        return False
    with suppress(InputError):
        layout = layout_of(tuple(map(str, value)))
        return bool(layout and layout.has_marks and "response" not in layout.named)
    return False
