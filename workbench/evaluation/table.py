"""The marks of a whole run, or of its truth, as flat arrays, so that no step loops over images."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.data.current_marks import CurrentMarks
from workbench.data.item import Item
from workbench.data.marks import Marks, joined_corners
from workbench.evaluation.neighbours import Ints, Mask
from workbench.geometry.spaces import Floats

_COLUMNS = ("tasks", "corners", "is_point", "labels", "scores", "texts")


@dataclass(frozen=True)
class MarkTable:
    """A row for each mark, sorted by task."""

    tasks: Ints
    corners: Floats
    """In order, and in original pixels. A point is a box with no area."""
    is_point: Mask
    labels: Ints
    """Positions in `label_names`."""
    scores: Floats
    """NaN where there is none."""
    texts: NDArray[np.object_]
    label_names: Sequence[str]

    @classmethod
    def of(cls, tables: Sequence[Marks], tasks: Sequence[int] | None = None) -> MarkTable:
        """`tasks` has the task of each table, which by default is its position."""
        lengths = [len(table) for table in tables]
        labels: list[str] = []
        scores: list[Any] = []
        texts: list[Any] = []
        for table, length in zip(tables, lengths, strict=True):
            details, empty = table.details(), [None] * length
            labels += table.labels
            scores += details.get("score", empty)
            texts += details.get("text", empty)
        corners, is_point, _ = joined_corners(tables)
        codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        return cls(
            np.repeat(np.array(range(len(tables)) if tasks is None else tasks, np.int64), lengths),
            corners,
            is_point,
            np.fromiter(map(codes.__getitem__, labels), np.int64, len(labels)),
            np.array(scores, float),
            np.array(texts, object),
            list(codes),
        )

    @classmethod
    def of_truth(cls, tables: Sequence[Marks], tasks: Sequence[int] | None = None) -> MarkTable:
        """The same for true marks. A box that was drawn from its far corner is put in order."""
        table = cls.of(tables, tasks)
        start, end = table.corners[:, :2], table.corners[:, 2:]
        return replace(table, corners=np.hstack([np.minimum(start, end), np.maximum(start, end)]))

    @classmethod
    def of_results(cls, items: Sequence[Item], tasks: Sequence[int]) -> MarkTable:
        """The `current` marks of usable items."""
        current = CurrentMarks(items)
        return replace(cls.of(current.tables, tasks), corners=current.corners)

    def __len__(self) -> int:
        return len(self.tasks)

    def take(self, rows: Ints | Mask | slice) -> MarkTable:
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def plus(self, other: MarkTable) -> MarkTable:
        """The rows of both. A label may then stand in `label_names` twice."""
        other = replace(other, labels=other.labels + len(self.label_names))
        columns = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in _COLUMNS}
        both = MarkTable(**columns, label_names=[*self.label_names, *other.label_names])
        return both.take(both.tasks.argsort(kind="stable"))

    def rows_of(self, task: int) -> range:
        return range(*self.tasks.searchsorted([task, task + 1]))

    def label(self, row: int) -> str:
        return self.label_names[int(self.labels[row])]

    def numbers(self, row: int) -> list[float]:
        """Four for a box, and two for a point."""
        numbers: list[float] = self.corners[row, : 2 if self.is_point[row] else 4].tolist()
        return numbers
