"""CSV as spreadsheets save it. A damaged row is a problem that names its line, and costs no other row."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO

from workbench.errors import InputError
from workbench.facts.table import facts
from workbench.io.datasets.column_map import ColumnMap
from workbench.io.datasets.csv_columns import split_columns
from workbench.io.datasets.table import (
    MOST_TITLE_ROWS,
    RowBlock,
    Rows,
    Table,
    blocks_of,
    find_header,
    layout_of,
    no_header,
)
from workbench.io.text_file import TextFile

SUFFIXES = (".csv", ".tsv", ".txt")
_DELIMITERS = ",;\t|"
_CHARACTERS_AT_ONCE = 500_000


@contextmanager
def open_csv(source: TextFile, columns: ColumnMap | None) -> Iterator[Table]:
    limit = facts()["input"]["line_bytes"]
    csv.field_size_limit(max(limit, csv.field_size_limit()))  # A cell may hold a whole reply.
    with source.open() as file, io.TextIOWrapper(file, source.encoding, newline="") as text:
        try:
            yield _table(text, columns)
        except UnicodeError as error:
            raise InputError(
                f"it is not {source.encoding} text throughout ({error}); give encoding="
            ) from error


def _table(text: IO[str], columns: ColumnMap | None) -> Table:
    for delimiter in _DELIMITERS:
        lines = _Lines(text)
        titles = ((number, next(_reader([line], delimiter), [])) for number, line in lines)
        if header := find_header(titles, columns):
            return _CsvTable(header, delimiter, lines)
    first = next((line for _, line in islice(_Lines(text), MOST_TITLE_ROWS) if line.strip()), "")
    raise no_header(re.split(f"[{_DELIMITERS}]", first.replace('"', "")), columns)


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


class _Lines:
    """The lines of a file from its start, each with its number."""

    def __init__(self, text: IO[str]) -> None:
        text.seek(0)
        self._text, self.limit = text, facts()["input"]["line_bytes"]
        self.number = 0
        """That of the last line that was given."""
        self.waiting: list[str] = []
        """Lines that were read from the file and are still to be given, the next one last."""

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> tuple[int, str]:
        line = self.waiting.pop() if self.waiting else self._text.readline(self.limit + 1)
        if not line:
            raise StopIteration
        self.number += 1
        if len(line) > self.limit:
            raise InputError(f"line {self.number} is longer than the limit of {self.limit:,} characters")
        return self.number, line

    def put_back(self, lines: Sequence[str]) -> None:
        self.waiting += reversed(lines)
        self.number -= len(lines)

    def read_many(self) -> str:
        """The next lines of the file as one text. The caller counts them, or adds them to `waiting`."""
        return self._text.read(_CHARACTERS_AT_ONCE) + self._text.readline(self.limit + 1)


class _CsvTable(Table):
    """The rows below the header."""

    def __init__(self, header: list[str], delimiter: str, lines: _Lines) -> None:
        super().__init__(header, self._rows(lines), "line", delimiter)
        self._lines, self._usual_width = lines, len(header)
        layout = layout_of(header)
        self._holds_marks = bool(layout and layout.has_marks)

    def blocks(self) -> Iterator[RowBlock]:
        """Sound lines are split many at a time. Where one is not, its neighbours are read row by row too."""
        lines, width = self._lines, len(self.header)
        while text := lines.read_many():
            if columns := self._columns_if_sound(text):
                first = lines.number + 1
                lines.number += len(columns[0])
                self._usual_width = width
                yield RowBlock(range(first, lines.number + 1), columns)
            else:
                lines.waiting += reversed(io.StringIO(text, newline="").readlines())
                yield from blocks_of(self._rows(iter(self._next_waiting, None)), width)

    def _next_waiting(self) -> tuple[int, str] | None:
        return next(self._lines) if self._lines.waiting else None

    def _columns_if_sound(self, text: str) -> Sequence[Sequence[str]] | None:
        """None unless each line is one whole row, as wide as the header and not a copy of it."""
        delimiter, width = self.delimiter, len(self.header)
        if len(text) > self._lines.limit or not text.endswith("\n"):
            return None
        if '"' not in text:
            return None if delimiter.join(self.header) in text else split_columns(text, delimiter, width)
        text = text.replace("\r\n", "\n")
        rows = [] if "\r" in text else self._one_row_each(text[:-1].split("\n"))
        is_sound = set(map(len, rows)) == {width} and self.header not in rows
        return list(zip(*rows, strict=True)) if is_sound else None

    def _one_row_each(self, lines: list[str]) -> list[list[str]]:
        """No rows at all if a quote is still open at the end of its line."""
        quoted = [f"{line}\n" for line in lines if '"' in line]
        parsed = list(_reader([*quoted, "\n"], self.delimiter))
        if len(parsed) <= len(quoted):
            return []
        rows = iter(parsed)
        return [next(rows) if '"' in line else line.split(self.delimiter) for line in lines]

    def _rows(self, lines: Iterator[tuple[int, str]]) -> Rows:
        width = len(self.header)
        for number, line in lines:
            row = self._quoted(number, line) if '"' in line else line.rstrip("\r\n").split(self.delimiter)
            if (length := len(row)) != width:
                self._check_width(number, row, is_unfinished=not line.endswith(("\n", "\r")))
            self._usual_width = min(length, width)
            if row != self.header:
                yield number, row

    def _check_width(self, number: int, row: list[str], is_unfinished: bool) -> None:
        width = len(self.header)
        if "".join(row[width:]).strip():
            self.problems.setdefault(number, "has more cells than the header; are quotes missing?")
        elif is_unfinished and len(row) < self._usual_width and "".join(row).strip():
            self.problems.setdefault(number, "is cut off: it has fewer cells than the rows above it")
        del row[width:]

    def _quoted(self, number: int, first: str) -> list[str]:
        """The row that starts on this line. If its quote is never closed, the next lines are rows again."""
        taken, ran_out = [first], False

        def lines() -> Iterator[str]:
            nonlocal ran_out
            yield first
            for _, line in self._lines:
                taken.append(line)
                yield line
            ran_out = True

        try:
            row = next(_reader(lines(), self.delimiter))
            if not ran_out and (len(taken) == 1 or self._is_one_row(taken)):
                return row
        except csv.Error:  # The cell has grown past the limit.
            pass
        self._lines.put_back(taken[1:])
        self.problems[number] = "has a quote that is never closed"
        return first.replace('"', "").rstrip("\r\n").split(self.delimiter)[: len(self.header)]

    def _is_one_row(self, lines: list[str]) -> bool:
        """Whether a cell really spans these lines, or a stray quote has met another one further down."""
        try:
            next(_reader(lines, self.delimiter, strict=True))
        except csv.Error:
            return False
        are_whole_rows = all(line.count(self.delimiter) >= len(self.header) - 1 for line in lines)
        return not (self._holds_marks and are_whole_rows)
