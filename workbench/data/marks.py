"""The table of marks: every box and point of one item, with what the reply said about each."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.data.packing import pack_json, trimmed, writable
from workbench.errors import InputError
from workbench.geometry.overlap import iou
from workbench.geometry.spaces import Floats, Space, Transform

OUT_OF_BOUNDS = "out-of-bounds"
REVERSED = "reversed"
FLAG_SETS = ((), (OUT_OF_BOUNDS,), (REVERSED,), (OUT_OF_BOUNDS, REVERSED))
"""A mark's flags are stored as an index into this."""

DETAILS = ("text", "score", "path", "fields", "id")
"""The columns that many replies leave empty."""

_MOST_SHOWN = 20
_FIRST_IDS = [f"m{position}" for position in range(256)]

M = TypeVar("M", bound="Marks")


class Mark(NamedTuple):
    """One row of the table."""

    numbers: Sequence[float]
    """A box as (x1, y1, x2, y2), or a point as (x, y)."""
    label: str = ""
    """What kind of thing it is."""
    text: str | None = None
    """What Claude says is written there."""
    score: float | None = None
    path: str | None = None
    """Where it stood in a nested reply."""
    fields: Mapping[str, Any] | None = None
    """The entry's other keys."""
    id: str = ""
    """Stable within its item, through slices and edits."""
    flags: tuple[str, ...] = ()

    @property
    def is_point(self) -> bool:
        return len(self.numbers) == 2


class MarkNumbers(np.ndarray[Any, np.dtype[np.float64]]):
    """The numbers of one mark, which remember their space. The result of any arithmetic is a plain array."""

    space: Space | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class Marks:
    """Boxes and points in the order of the reply, as one immutable table.

    `space` says what the numbers are measured in, and is None for numbers as Claude gave them.
    A slice, a mask or a list of positions gives a smaller table with the same ids and space.
    The columns are packed into bytes, so that a batch holds millions of marks in little memory.
    """

    __slots__ = ("_details", "_flags", "_is_point", "_labels", "_number_type", "_numbers", "_space")

    columns: ClassVar[int] = 4
    """The width of `array`."""

    _numbers: bytes  # Four for each mark. A point is stored as a box with no area.
    _number_type: str
    _labels: bytes
    _is_point: bytes  # This and the next two are empty when they have nothing to say.
    _details: bytes
    _flags: bytes
    _space: Space | None

    def __init__(self, rows: Iterable[Mark] = (), space: Space | None = None) -> None:
        """Rows keep their ids if all have one and no two are equal. Otherwise they get new ones."""
        rows = list(rows)
        corners = [number for row in rows for number in [*row.numbers, *row.numbers][:4]]
        details = {name: [getattr(row, name) for row in rows] for name in DETAILS}
        labels = [writable(row.label) for row in rows]
        self._fill(corners, labels, bytes(row.is_point for row in rows), details, space)
        if unknown := [row.flags for row in rows if tuple(row.flags) not in FLAG_SETS]:
            raise InputError(f"a mark's flags are one of {FLAG_SETS}, not {unknown[0]!r:.80}")
        self._flags = _unless_zero(bytes(FLAG_SETS.index(tuple(row.flags)) for row in rows))

    @classmethod
    def from_columns(
        cls,
        corners: Sequence[float] | Floats,
        labels: Sequence[str],
        is_point: bytes = b"",
        details: Mapping[str, Sequence[Any]] | None = None,
    ) -> Self:
        """The quick way in for readers: a flat run of four numbers for each mark, and any of `DETAILS`."""
        marks = object.__new__(cls)
        marks._fill(corners, labels, is_point, details, None)
        return marks

    def _fill(
        self,
        corners: Sequence[float] | Floats,
        labels: Sequence[str],
        is_point: bytes,
        details: Mapping[str, Sequence[Any]] | None,
        space: Space | None,
    ) -> None:
        self._numbers, self._number_type = _pack_numbers(corners)
        self._labels = _shared(msgspec.msgpack.encode(labels))
        self._is_point = is_point and _unless_zero(is_point)
        self._details = _pack_details(details) if details else b""
        self._flags, self._space = b"", space

    # Columns

    @property
    def space(self) -> Space | None:
        return self._space

    @property
    def corners(self) -> Floats:
        """(n, 4) as x1, y1, x2, y2. A point is a box with no area."""
        corners = np.frombuffer(self._numbers, self._number_type).astype(float, copy=False).reshape(-1, 4)
        corners.flags.writeable = False
        return corners

    @property
    def array(self) -> Floats:
        """The numbers, as `numpy.asarray` gives them: (n, 2) for `Points`, and otherwise `corners`."""
        return self.corners[:, : self.columns]

    @property
    def has_points(self) -> bool:
        return bool(self._is_point)

    @property
    def is_point(self) -> NDArray[np.bool_]:
        return np.frombuffer(self._is_point or bytes(len(self)), bool)

    @property
    def labels(self) -> list[str]:
        labels: list[str] = msgspec.msgpack.decode(self._labels)
        return labels

    @property
    def ids(self) -> list[str]:
        return self.details().get("id") or default_ids(len(self))

    @property
    def texts(self) -> list[str | None]:
        return self._column("text")

    @property
    def scores(self) -> list[float | None]:
        return self._column("score")

    @property
    def paths(self) -> list[str | None]:
        return self._column("path")

    @property
    def fields(self) -> list[dict[str, Any] | None]:
        return self._column("fields")

    @property
    def flags(self) -> list[tuple[str, ...]]:
        return [FLAG_SETS[code] for code in self._flags] or [()] * len(self)

    def details(self) -> dict[str, list[Any]]:
        """Those of the `DETAILS` columns that hold anything."""
        details: dict[str, list[Any]] = msgspec.json.decode(self._details) if self._details else {}
        return details

    def field(self, name: str) -> list[Any]:
        """One of `fields` for each mark, or nothing at all if no mark has it."""
        if not self._details or msgspec.json.encode(name) not in self._details:
            return []
        return [fields and fields.get(name) for fields in self.fields]

    @property
    def is_plain(self) -> bool:
        """Whether these are boxes with labels and nothing more, which writers have a quick way for."""
        return not (self._details or self._is_point)

    def _column(self, name: str) -> list[Any]:
        return self.details().get(name) or [None] * len(self)

    # Rows

    def rows(self, *, rounded: bool = False) -> list[Mark]:
        details, empty = self.details(), [None] * len(self)
        optional = (details.get(name, empty) for name in ("text", "score", "path", "fields"))
        numbers = self.rounded() if rounded else self.tolist()
        return list(map(Mark, numbers, self.labels, *optional, self.ids, self.flags))

    def tolist(self) -> list[list[float]]:
        """Four numbers for each box, and two for each point."""
        return self._listed(self.corners)

    def rounded(self) -> list[list[float]]:
        return self._listed(to_hundredths(self.corners))

    def _listed(self, corners: Floats) -> list[list[float]]:
        rows: list[list[float]] = corners.tolist()
        if not self._is_point:
            return rows
        return [row[:2] if is_point else row for row, is_point in zip(rows, self._is_point, strict=True)]

    def position(self, which: int | str) -> int:
        """The position of one mark, given its position, its id, or a label that no other has."""
        if isinstance(which, int | np.integer) and -len(self) <= which < len(self):
            return int(which) % len(self)
        if isinstance(which, str):
            for names in (self.ids, self.labels):
                if names.count(which) == 1:
                    return names.index(which)
        raise InputError(
            f"{which!r:.80} is not the index, the id or the label of exactly one of {self.labels!r:.300}"
        )

    # Other tables

    @property
    def boxes(self) -> Boxes:
        return self._take(Boxes, np.flatnonzero(~self.is_point).tolist() if self._is_point else None)

    @property
    def points(self) -> Points:
        return self._take(Points, np.flatnonzero(self.is_point).tolist())

    def moved(self, corners: Floats, space: Space, flags: NDArray[np.integer] | None = None) -> Self:
        """The same marks at other (n, 4) corners. `flags` are indices into `FLAG_SETS`."""
        marks = self._take(type(self), None)
        marks._numbers, marks._number_type, marks._space = corners.tobytes(), "d", space
        if flags is not None:
            marks._flags = _unless_zero(flags.astype(np.uint8).tobytes())
        return marks

    def through(self, transform: Transform) -> Self:
        """The same places in the transform's target space."""
        transform.source.require(self._space)
        return self.moved(transform.apply(self.corners), transform.target)

    def bare(self) -> Marks:
        """The same numbers without a space or flags, as if a reply had given them."""
        if self._space is None and type(self) is Marks:
            return self
        return Marks.from_columns(self.corners.ravel().tolist(), self.labels, self._is_point, self.details())

    def _take(self, kind: type[M], positions: list[int] | None) -> M:
        """A table of this class with the rows at `positions`, or with all of them."""
        marks = object.__new__(kind)
        if positions is None:
            marks._numbers, marks._number_type, marks._space = self._numbers, self._number_type, self._space
            marks._labels, marks._is_point = self._labels, self._is_point
            marks._details, marks._flags = self._details, self._flags
            return marks
        rows = self.rows() if positions else []
        Marks.__init__(marks, [rows[position] for position in positions], self._space)
        return marks

    # Measures

    def distance(self, other: Marks) -> Floats:
        """Row by row, the furthest that a corner or a point lies from its match in `other`."""
        moves = (self - other).reshape(len(self), self.columns // 2, 2)
        furthest: Floats = np.linalg.norm(moves, axis=2).max(axis=1)
        return furthest

    def iou(self, other: Marks) -> Floats:
        """Row by row, the intersection over union with `other`. It is 0 for points."""
        self._require_same_space(other)
        return iou(self.corners, other.corners)

    def __sub__(self, other: ArrayLike) -> Floats:
        self._require_same_space(other)
        difference: Floats = self.array - np.asarray(other, dtype=float)
        return difference

    def _require_same_space(self, other: object) -> None:
        if self._space is not None:
            self._space.require(getattr(other, "space", None))

    def content(self) -> bytes:
        """Equal for tables that show a reviewer the same numbers, labels and texts.

        Saved edits and fixes are filed under a digest of this, so changing it needs a migration.
        """
        texts = self._details and msgspec.json.encode(self.details().get("text", ""))
        return b"\0".join((self._labels, self._is_point, self._numbers, b"" if texts == b'""' else texts))

    # As an array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.array, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self._numbers) // (8 if self._number_type == "h" else 32)

    def __iter__(self) -> Iterator[MarkNumbers]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        """A position gives one mark's numbers, `[row, column]` plain numbers, and the rest a table."""
        if isinstance(index, tuple):
            return self.array[index]
        if not isinstance(index, int | np.integer):
            return self._take(type(self), np.arange(len(self))[index].tolist())
        is_point = self._is_point and self._is_point[index]
        stored = np.frombuffer(self._numbers, self._number_type).reshape(-1, 4)
        row = stored[index, : 2 if is_point else 4].astype(float).view(MarkNumbers)
        row.space = self._space
        return row

    def _value(self) -> tuple[object, ...]:
        return self.corners.tobytes(), self._labels, self._is_point, self._details, self._space

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Marks) and self._value() == other._value()

    def __hash__(self) -> int:
        return hash(self._value())

    def __repr__(self) -> str:
        digits = 4 if self._space is None or self._space.name == "relative" else 1
        where = "as given" if self._space is None else f"in {self._space}"
        lines = [f"{type(self).__name__} {where}: {len(self)}"]
        for mark in self.rows()[:_MOST_SHOWN]:
            numbers = tuple(np.round(mark.numbers, digits).tolist())
            text = [] if mark.text is None else [f"= {mark.text!r}"]
            lines.append(" ".join([f"  {numbers}", repr(mark.label), *text, *mark.flags]))
        if len(self) > _MOST_SHOWN:
            lines.append("  ...")
        return "\n".join(lines)


class _OfOneKind(Marks):
    """A table that can be made from an array, since all its rows have the same number of `columns`."""

    __slots__ = ()

    def __init__(
        self,
        numbers: ArrayLike,
        space: Space | None = None,
        labels: Sequence[str] | None = None,
        flags: Sequence[tuple[str, ...]] | None = None,
    ) -> None:
        super().__init__(_rows_of(self, numbers, labels, flags), space)


class Boxes(_OfOneKind):
    """A table of boxes only, as (x1, y1, x2, y2). A box with no area is empty."""

    __slots__ = ()


class Points(_OfOneKind):
    """A table of points only, as (x, y)."""

    __slots__ = ()
    columns = 2


def to_hundredths(numbers: Floats) -> Floats:
    """Rounded as in exports. A small bias makes halves round alike despite float error."""
    rounded: Floats = np.floor(numbers * 100 + 0.5001) / 100
    return rounded


def joined_corners(tables: Sequence[Marks]) -> tuple[Floats, NDArray[np.bool_], NDArray[np.uint8]]:
    """New arrays of `corners`, `is_point` and the indices into `FLAG_SETS`, for all rows of these tables."""
    parts = [np.empty(0)]
    for number_type, alike in groupby(tables, attrgetter("_number_type")):
        parts.append(np.frombuffer(b"".join([table._numbers for table in alike]), number_type))
    blanks = [bytes(len(table)) for table in tables]
    is_point = bytearray().join(
        [table._is_point or blank for table, blank in zip(tables, blanks, strict=True)]
    )
    flags = bytearray().join([table._flags or blank for table, blank in zip(tables, blanks, strict=True)])
    return np.concatenate(parts).reshape(-1, 4), np.frombuffer(is_point, bool), np.frombuffer(flags, np.uint8)


def default_ids(count: int) -> list[str]:
    return _FIRST_IDS[:count] if count <= len(_FIRST_IDS) else [f"m{position}" for position in range(count)]


def _rows_of(
    table: Marks, numbers: ArrayLike, labels: Sequence[str] | None, flags: Sequence[tuple[str, ...]] | None
) -> list[Mark]:
    array = np.array(numbers, dtype=float, ndmin=2)
    if array.size and array.shape[1:] != (table.columns,):
        raise InputError(f"{type(table).__name__} need shape (n, {table.columns}), not {array.shape}")
    rows = array.reshape(-1, table.columns).tolist()
    labels = [""] * len(rows) if labels is None else labels
    flags = [()] * len(rows) if flags is None else flags
    if not len(rows) == len(labels) == len(flags):
        raise InputError(f"{len(rows)} marks need as many labels and flags")
    return [Mark(row, str(label), flags=own) for row, label, own in zip(rows, labels, flags, strict=True)]


def _pack_numbers(numbers: Sequence[float] | Floats) -> tuple[bytes, str]:
    """Claude mostly answers in whole pixels, which fit in two bytes. 10.0 packs as 10 does."""
    if isinstance(numbers, np.ndarray):
        if len(numbers) and (numbers.item(0) % 1 or (numbers != np.floor(numbers)).any()):
            return numbers.tobytes(), "d"
        numbers = numbers.astype(np.int64).tolist()
    try:
        return struct.pack(f"{len(numbers)}h", *numbers), "h"
    except struct.error:
        if all(number % 1 == 0 and -32768 <= number < 32768 for number in numbers):
            return struct.pack(f"{len(numbers)}h", *map(int, numbers)), "h"
        return struct.pack(f"{len(numbers)}d", *numbers), "d"


def _pack_details(details: Mapping[str, Sequence[Any]]) -> bytes:
    ids = details.get("id", ())
    if len(details) == 1 and ids and ids == default_ids(len(ids)):  # As in every export of bare boxes.
        return b""
    kept = {
        name: details[name]
        for name in DETAILS
        if name != "id" and name in details and any(value is not None for value in details[name])
    }
    if list(ids) != default_ids(len(ids)) and all(ids) and len(set(ids)) == len(ids):
        kept["id"] = ids
    return pack_json(kept) if kept else b""


@lru_cache(maxsize=64)
def _shared(labels: bytes) -> bytes:
    """The items of an extraction job mostly have the same labels, and so share one copy of them."""
    return trimmed(labels)


def _unless_zero(codes: bytes) -> bytes:
    return codes if codes.count(0) < len(codes) else b""
