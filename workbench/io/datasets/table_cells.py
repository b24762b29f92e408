"""A table's column of cells that repeat, held as a small number for each row and each distinct cell once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from workbench.data.packing import pack_json, writable
from workbench.io.datasets.csv_columns import TextColumn
from workbench.io.datasets.table import unguarded


class Column(NamedTuple):
    codes: NDArray[np.integer]
    """For each row, a position in `values`."""
    values: list[Any]
    """None stands for an empty cell."""

    @property
    def is_empty(self) -> bool:
        return all(value is None for value in self.values)

    def is_filled(self) -> NDArray[np.bool_] | bool:
        """For each row, whether its cell holds anything. One answer for all if they are alike."""
        filled = np.array([value is not None for value in self.values], bool)
        return filled[self.codes] if filled.any() != filled.all() else bool(filled.any())

    def cell(self, row: int) -> Any:
        return self.values[self.codes[row]]

    def cells(self, rows: NDArray[np.integer], read: Callable[[Any], Any] | None = None) -> list[Any]:
        """The cells of these rows. `read` converts them, and is called once for each distinct one."""
        codes = self.codes[rows].tolist()
        values = self.values if read is None else {code: read(self.values[code]) for code in set(codes)}
        return list(map(values.__getitem__, codes))

    def changes(self, rows: NDArray[np.integer]) -> NDArray[np.intp]:
        """The positions among these rows at which the cell differs from the one before."""
        codes = self.codes[rows]
        return np.flatnonzero(codes[1:] != codes[:-1]) + 1


class ColumnBuilder:
    def __init__(self) -> None:
        self._parts: list[NDArray[np.integer]] = []
        self._known = _Numbering()

    def extend(self, cells: Sequence[Any]) -> None:
        if isinstance(cells, TextColumn):
            distinct, positions = cells.numbered()
            if positions is None:
                self._parts.append(_repeated(self._known[distinct[0]], len(cells)))
            else:
                self._parts.append(self._codes(distinct)[positions])
            return
        if not set(map(type, cells)) <= {str, int, float, type(None)}:
            cells = list(map(_as_key, cells))
        self._parts.append(self._codes(cells))

    def _codes(self, cells: Sequence[Any]) -> NDArray[np.integer]:
        first, last = cells[0], cells[-1]
        if isinstance(first, str | _Packed) and first == last and cells.count(first) == len(cells):
            return _repeated(self._known[first], len(cells))
        codes = np.fromiter(map(self._known.__getitem__, cells), np.uint32, len(cells))
        return codes.astype(np.min_scalar_type(len(self._known)))

    def finish(self) -> Column:
        """Cells that differ only in the spaces around them become one."""
        merged: dict[Any, int] = {}
        codes = [merged.setdefault(cell, len(merged)) for cell in map(_tidied, self._known)]
        renumbered = np.array(codes, np.min_scalar_type(len(merged)))
        values = [msgspec.json.decode(cell) if isinstance(cell, _Packed) else cell for cell in merged]
        if len(values) <= 1:
            return Column(_repeated(0, sum(map(len, self._parts))), values)
        return Column(np.concatenate([renumbered[part] for part in self._parts]), values)


class _Numbering(dict[Any, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Any) -> int:
        number = self[key] = len(self)
        return number


class _Packed(bytes):
    """A cell as JSON."""


_BOOLEANS = {True: _Packed(b"true"), False: _Packed(b"false")}


def _repeated(code: int, count: int) -> NDArray[np.integer]:
    """An array that takes no memory."""
    return np.ndarray(count, np.uint32, np.uint32(code).tobytes(), strides=(0,))


def _as_key(cell: Any) -> Any:
    """A list or an object cannot be a key, and True would be the same key as 1."""
    if isinstance(cell, bool):
        return _BOOLEANS[cell]
    return cell if isinstance(cell, Hashable) and not isinstance(cell, tuple) else _Packed(pack_json(cell))


def _tidied(cell: Any) -> Any:
    if isinstance(cell, str):
        return unguarded(writable(cell).strip()) or None
    return cell
