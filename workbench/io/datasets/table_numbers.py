"""The coordinates in a table's cells, with whichever decimal mark the file uses."""

from __future__ import annotations

import math
import re
import unicodedata
from array import array
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from workbench.checks import LARGEST_NUMBER
from workbench.geometry.spaces import Floats
from workbench.io.datasets.csv_columns import TextColumn
from workbench.io.replies.values import is_coordinate

_AS_JSON = bytes.maketrans(b",\n", b".,")
_FLOATS = msgspec.json.Decoder(list[float | None])
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_FRACTION = re.compile(r"([.,])\d*$")
_GROUPING_SPACES = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")


def _plain_numbers(lines: str) -> Floats | None:
    """The numbers of cells that stand one to a line, unless one of them needs a closer look."""
    if not lines.isascii() or ("-" in lines and "-0\n" in f"{lines}\n"):  # JSON would drop that sign.
        return None
    cells = lines.encode().translate(_AS_JSON)
    if cells.translate(None, b"0123456789.-,"):
        return None
    characters = np.frombuffer(b"," + cells + b",", np.uint8)
    is_end = characters == ord(",")
    if _has_three_decimals(characters):  # They could group thousands.
        return None
    if (is_end[1:] & is_end[:-1]).any():
        cells = b",".join([cell or b"null" for cell in cells.split(b",")])
    try:  # The JSON decoder is several times quicker than `float`.
        listed = _FLOATS.decode(b"[" + cells + b"]")
    except ValueError:
        return None
    numbers = np.fromiter(listed, float, len(listed))
    return None if (np.abs(numbers) > LARGEST_NUMBER).any() else numbers


def _has_three_decimals(characters: NDArray[np.uint8]) -> bool:
    """Whether a point, three digits and a comma follow each other anywhere."""
    is_digit = characters >= ord("0")
    are_three_digits = is_digit[1:-3] & is_digit[2:-2] & is_digit[3:-1]
    return bool(((characters[:-4] == ord(".")) & are_three_digits & (characters[4:] == ord(","))).any())


def _typed_numbers(cells: Sequence[Any]) -> Floats | None:
    """The same for the cells of a table with types, if each is a coordinate or None."""
    if not set(map(type, cells)) <= {int, float, type(None)}:
        return None
    try:
        numbers = np.array(cells, float)
    except OverflowError:
        return None
    coordinates = np.count_nonzero(np.abs(numbers) <= LARGEST_NUMBER)
    return numbers if coordinates + cells.count(None) == len(cells) else None


class NumberColumns:
    """Collects columns of numbers. A cell such as 1.234 waits until the whole file has shown its style."""

    def __init__(self, count: int, delimiter: str) -> None:
        self._columns = [array("d") for _ in range(count)]
        self._empty = [0] * count
        """For each column, how many empty cells at its end have not been stored."""
        self._delimiter = delimiter
        self._decimal_marks: set[str] = set()
        self._waiting: list[tuple[int, int, Any]] = []

    def extend(self, column: int, cells: Sequence[Any]) -> None:
        try:
            text = cells.joined() if isinstance(cells, TextColumn) else "\n".join(cells)
        except TypeError:  # Some of the cells are not text.
            text, plain = "", _typed_numbers(cells)
        else:
            if len(text) == len(cells) - 1:
                self._empty[column] += len(cells)
                return
            plain = _plain_numbers(text)
        self._store_empty(column)
        numbers = self._columns[column]
        if plain is not None and len(plain) == len(cells):
            self._decimal_marks.update(mark for mark in ".," if mark in text)
            numbers.frombytes(plain.tobytes())
            return
        for cell in cells:
            numbers.append(self._at_once(cell, column))

    def _store_empty(self, column: int) -> None:
        self._columns[column].extend(array("d", [math.nan]) * self._empty[column])
        self._empty[column] = 0

    def finish(self) -> tuple[list[Floats], dict[int, str]]:
        """Each column, with NaN for an empty cell. And by row, why a cell could not be read."""
        problems: dict[int, str] = {}
        for column, row, cell in self._waiting:
            try:
                self._columns[column][row] = self._number(cell)
            except ValueError as error:
                problems.setdefault(row, str(error))
        return [self._finished(column) for column in range(len(self._columns))], problems

    def _finished(self, column: int) -> Floats:
        if not self._columns[column]:  # This takes no memory.
            return np.broadcast_to(math.nan, self._empty[column])
        self._store_empty(column)
        return np.frombuffer(self._columns[column])

    def _at_once(self, cell: Any, column: int) -> float:
        if isinstance(cell, str):
            cell = cell.strip()
            if not _GROUPED.fullmatch(cell) and (fraction := _FRACTION.search(cell)):
                self._decimal_marks.add(fraction[1])
            if cell.isascii() and cell.isdigit() and len(cell) < 10:
                return float(cell)
        elif is_coordinate(cell):
            return float(cell)
        if cell is not None and cell != "":
            self._waiting.append((column, len(self._columns[column]), cell))
        return math.nan

    def _number(self, cell: Any) -> float:
        """The error's message completes "line 7"."""
        text = _GROUPING_SPACES.sub("", unicodedata.normalize("NFKC", str(cell))).replace("−", "-")
        if grouped := _GROUPED.fullmatch(text):  # 1,234 or 1.234
            marks = self._decimal_marks or ({"."} if self._delimiter == "," and grouped[1] == "." else set())
            if len(marks) != 1:
                raise ValueError(
                    f": {cell} may be a decimal or may group thousands; "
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
        raise ValueError(f" has {cell!r:.40} where a number is needed")
