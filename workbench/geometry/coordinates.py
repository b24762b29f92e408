"""Boxes and points that know their space."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from workbench.errors import InputError
from workbench.geometry.spaces import Floats, Space, Transform

OUT_OF_BOUNDS = "out-of-bounds"
REVERSED = "reversed"


class Coordinates:
    """Rows of numbers in one space, each with a label and flags. `numpy.asarray` gives the numbers."""

    columns: ClassVar[int]

    def __init__(
        self,
        numbers: ArrayLike,
        space: Space,
        labels: Sequence[str] | None = None,
        flags: Sequence[tuple[str, ...]] | None = None,
    ) -> None:
        array = np.array(numbers, dtype=float, ndmin=2)
        if array.size and array.shape[1:] != (self.columns,):
            raise InputError(f"{type(self).__name__} need shape (n, {self.columns}), not {array.shape}")
        self.array: Floats = array.reshape(-1, self.columns)
        self.array.flags.writeable = False
        self.space = space
        self.labels = [""] * len(self) if labels is None else list(labels)
        self.flags = [()] * len(self) if flags is None else list(flags)

    def through(self, transform: Transform) -> Self:
        """The same places in the transform's target space."""
        return type(self)(transform.apply(self), transform.target, self.labels, self.flags)

    def distance(self, other: Self) -> Floats:
        """Row by row, how far the corner (or point) that moved most lies from its match in `other`."""
        moves = (self - other).reshape(len(self), self.columns // 2, 2)
        furthest: Floats = np.linalg.norm(moves, axis=2).max(axis=1)
        return furthest

    def tolist(self) -> list[list[float]]:
        rows: list[list[float]] = self.array.tolist()
        return rows

    def rounded(self) -> list[list[float]]:
        """To hundredths, as exported. A small bias makes halves round alike despite float error."""
        rows: list[list[float]] = (np.floor(self.array * 100 + 0.5001) / 100).tolist()
        return rows

    def __sub__(self, other: Self) -> Floats:
        self.space.require(getattr(other, "space", self.space))
        difference: Floats = self.array - np.asarray(other, dtype=float)
        return difference

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.array, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[Floats]:
        return iter(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index]

    def __repr__(self) -> str:
        digits = 4 if self.space.name == "relative" else 1
        lines = [f"{type(self).__name__} in {self.space}: {len(self)}"]
        for row, label, flags in zip(self.array[:20].round(digits), self.labels, self.flags, strict=False):
            lines.append(" ".join(["  " + str(tuple(row.tolist())), repr(label), *flags]))
        return "\n".join(lines + ["  ..."] * (len(self) > 20))


class Points(Coordinates):
    """Points as (x, y)."""

    columns = 2


class Boxes(Coordinates):
    """Boxes as (x1, y1, x2, y2), with x1 <= x2 and y1 <= y2. A box with no area is empty."""

    columns = 4

    def iou(self, other: Boxes) -> Floats:
        """Row by row, the intersection over union with `other`."""
        self.space.require(other.space)
        return iou(self.array, other.array)


def extents(boxes: Boxes, points: Points) -> Floats:
    """Each box, and then each point as a box with no area."""
    return np.concatenate([boxes.array, np.tile(points.array, 2)])


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union of (..., 4) arrays, which broadcast. 0 where both boxes are empty."""
    overlap = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = overlap.clip(0).prod(axis=-1)
    union = (a[..., 2:] - a[..., :2]).prod(axis=-1) + (b[..., 2:] - b[..., :2]).prod(axis=-1) - shared
    ratio: Floats = shared / np.maximum(union, 1e-12)
    return ratio
