"""Read CSV as spreadsheets save it: a header, and then one box or point to a row."""

from __future__ import annotations

import csv
import os
import re
import unicodedata
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from workbench.errors import InputError, ReplyError
from workbench.formats.records import Record, record_from, text_file
from workbench.formats.shapes import CORNER_KEYS, EXTENT_KEYS, check_count
from workbench.geometry.facts import facts
from workbench.geometry.marks import Marks
from workbench.geometry.spaces import LARGEST_NUMBER

SUFFIXES = (".csv", ".tsv", ".txt")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
"""Text that starts so is written behind an apostrophe, so that a spreadsheet keeps it as text."""

_ALIASES = dict.fromkeys(("file", "filename", "imagepath", "imagename", "path"), "image")
_ALIASES |= {"class": "label", "category": "label", "customid": "id"}
_SIZES = ("sent", "crop", "screen")
_ITEM_COLUMNS = ("image", "id", "model", "mapped", "page", "dpi", "problem", *_SIZES)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_NUMBER = (
    r"-?\d{1,9}+(?:[.,](?!\d{3}\b)\d++)?"  # Any but three decimals, which could be a group of thousands.
)
_CLEAR = re.compile(rf"{_NUMBER}(?:\|{_NUMBER})++")
_FRACTION = re.compile(r"([.,])\d*$")
_GROUPING_SPACES = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")


def read_table(path: str | os.PathLike[str]) -> Iterator[Record]:
    """One record for each image, in the order of their first rows."""
    with text_file(path, newline="") as file:
        try:
            table = _Table(file, path)
            groups = table.groups()
        except csv.Error as error:
            raise InputError(f"cannot read {path} as CSV: {error}") from error
    for key in list(groups):
        group = groups.pop(key)
        fields: dict[str, object] = {
            name: re.split(r"[^\d.]+", cell.strip("[]() ")) if name in _SIZES else _unguarded(cell)
            for name, cell in zip(table.item_columns, key, strict=True)
            if cell
        }
        record = record_from(fields, f"line {group.line}")
        try:
            record.reply = table.marks(group)
        except ReplyError as error:
            record.problem = record.problem or str(error)
        yield record


class _Group:
    """The rows of one image. Rows with numbers that need the file's decimal mark are read last."""

    __slots__ = ("labels", "line", "numbers", "overfull", "pending", "point_labels", "points")

    def __init__(self, line: int) -> None:
        self.line = line
        self.numbers = array("d")
        self.labels: list[str] = []
        self.points = array("d")
        self.point_labels: list[str] = []
        self.pending: list[tuple[array[float], int, str, int]] = []
        self.overfull: int | None = None


class _Table:
    def __init__(self, file: TextIO, path: str | os.PathLike[str]) -> None:
        for self.delimiter in ",;\t|":
            file.seek(0)
            self.rows = csv.reader(_lines(file), delimiter=self.delimiter, skipinitialspace=True)
            if any(self._take_header(row, path) for row in islice(self.rows, 100)):
                self.decimal_marks: set[str] = set()
                return
        raise InputError(f"{path} has no header row with the columns image, label, x1, y1, x2, y2")

    def _take_header(self, row: list[str], path: str | os.PathLike[str]) -> bool:
        plain = [re.sub(r"\(.*\)|[\W_]+", "", cell.lower()) for cell in row]
        names = [_ALIASES[name] if _ALIASES.get(name, name) not in plain else name for name in plain]
        box = next((keys for keys in CORNER_KEYS + EXTENT_KEYS if set(keys) <= set(names)), ())
        point = ("x", "y") if {"x", "y"} <= set(names) - set(box) else ()
        if not (box or point) or not {"image", "id"} & set(names):
            return False
        # Beside `image`, a column named `id` may well number the rows; only `custom_id` names an item.
        ignored = "id" if "image" in names and "customid" not in plain else ""
        self.item_columns = [name for name in _ITEM_COLUMNS if name in names and name != ignored]
        for name in (*self.item_columns, *box, *point, "label"):
            if names.count(name) > 1:
                raise InputError(f"{path} has more than one {name} column")
        self.header, self.extent = row, box in EXTENT_KEYS
        self.key, self.box, self.point = ([*map(names.index, k)] for k in (self.item_columns, box, point))
        self.label = names.index("label") if "label" in names else None
        return True

    def groups(self) -> dict[tuple[str, ...], _Group]:
        groups: dict[tuple[str, ...], _Group] = {}
        labels: dict[str, str] = {}
        width = len(self.header)
        for row in self.rows:
            if row == self.header or not "".join(row).strip():
                continue
            row += [""] * (width - len(row))
            key = tuple([row[column].strip() for column in self.key])
            group = groups.get(key) or groups.setdefault(key, _Group(self.rows.line_num))
            label = "" if self.label is None else row[self.label]
            label = labels.get(label) or labels.setdefault(label, _unguarded(label.strip()))
            if len(row) > width and "".join(row[width:]).strip():
                group.overfull = self.rows.line_num
            for columns, numbers, names in (
                (self.box, group.numbers, group.labels),
                (self.point, group.points, group.point_labels),
            ):
                cells = [row[column].strip() for column in columns]
                if any(cells):
                    names.append(label)
                    self._add(cells, numbers, group)
        return groups

    def _add(self, cells: list[str], numbers: array[float], group: _Group) -> None:
        if _CLEAR.fullmatch(text := "|".join(cells)) and text.count("|") < len(cells):
            self.decimal_marks.update(mark for mark in ".," if mark in text)
            numbers.extend(map(float, text.replace(",", ".").split("|")))
            return
        for cell in cells:
            if not _GROUPED.fullmatch(cell) and (fraction := _FRACTION.search(cell)):
                self.decimal_marks.add(fraction[1])
            group.pending.append((numbers, len(numbers), cell, self.rows.line_num))
            numbers.append(0)

    def marks(self, group: _Group) -> Marks:
        if group.overfull:
            raise ReplyError(f"line {group.overfull} has more cells than the header; are quotes missing?")
        for numbers, index, cell, line in group.pending:
            numbers[index] = self._number(cell, line)
        if self.extent:
            for index in range(0, len(group.numbers), 4):
                group.numbers[index + 2] += group.numbers[index]
                group.numbers[index + 3] += group.numbers[index + 1]
        check_count(len(group.labels) + len(group.point_labels))
        return Marks.pack(group.numbers, group.points, group.labels + group.point_labels)

    def _number(self, cell: str, line: int) -> float:
        text = _GROUPING_SPACES.sub("", unicodedata.normalize("NFKC", cell)).replace("−", "-")
        if grouped := _GROUPED.fullmatch(text):  # 1,234 or 1.234
            marks = self.decimal_marks or ({"."} if self.delimiter == "," and grouped[1] == "." else set())
            if len(marks) != 1:
                raise ReplyError(
                    f"line {line}: {cell} may be a decimal or may group thousands; "
                    "save the numbers without thousands separators"
                )
            text = text if grouped[1] in marks else text.replace(grouped[1], "")
        elif "," in text and "." in text:
            text = text.replace("," if text.rfind(",") < text.rfind(".") else ".", "")
        try:
            if abs(number := float(text.replace(",", "."))) <= LARGEST_NUMBER:
                return number
        except ValueError:
            pass
        raise ReplyError(f"line {line} has {cell!r:.40} where a number is needed")


def _lines(file: TextIO) -> Iterator[str]:
    limit = facts()["input"]["line_bytes"]
    while line := file.readline(limit + 1):
        if len(line) > limit:
            raise csv.Error(f"a line is longer than the limit of {limit:,} characters")
        yield line


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text
