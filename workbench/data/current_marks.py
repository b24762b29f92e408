"""The marks of many items as they stand now. Placing them together is far quicker than one by one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import numpy as np

from workbench.data.item import Item
from workbench.data.marks import Marks, default_ids, joined_corners
from workbench.data.placing import place_corners


class CurrentMarks:
    """What `item.current()` gives for each of these items, which must be drawable, as flat columns."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.tables = [item.current() if item.snaps or item.edits else item.marks for item in items]
        """For each item, a table with its labels, ids and details. Its numbers may not be placed yet."""
        self.counts = list(map(len, self.tables))
        self.corners, self.is_point, self.flags = joined_corners(self.tables)
        self._items, self._starts = items, [0, *accumulate(self.counts)]
        for rows, item in self._alike():
            self.corners[rows], self.flags[rows] = place_corners(
                self.corners[rows], self.is_point[rows], item.reading, item.drawable()[1], item.mapped
            )

    @property
    def has_details(self) -> bool:
        return any(self._details)

    def labels(self) -> list[str]:
        return list(chain.from_iterable(table.labels for table in self.tables))

    def column(self, name: str) -> list[Any]:
        """One of the `DETAILS`, for all marks."""
        cells: list[Any] = []
        for details, count in zip(self._details, self.counts, strict=True):
            cells += details.get(name) or (default_ids(count) if name == "id" else [None] * count)
        return cells

    @cached_property
    def _details(self) -> list[dict[str, list[Any]]]:
        return [table.details() for table in self.tables]

    def marks(self, position: int) -> Marks:
        """The table of one item."""
        rows = slice(self._starts[position], self._starts[position + 1])
        space = self._items[position].drawable()[1].space("original")
        return self.tables[position].moved(self.corners[rows], space, self.flags[rows])

    def _alike(self) -> list[tuple[np.ndarray, Item]]:
        """The rows that are still to be placed, in groups that are placed alike, each with an example."""
        examples: dict[object, tuple[int, Item]] = {}
        groups = [
            examples.setdefault((id(item.reading), item.framing, item.mapped), (len(examples), item))[0]
            if table is item.marks
            else -1
            for item, table in zip(self._items, self.tables, strict=True)
        ]
        of_rows = np.repeat(np.array(groups, int), self.counts)
        order = np.argsort(of_rows, kind="stable")
        bounds = np.searchsorted(of_rows[order], np.arange(len(examples) + 1))
        return [(order[bounds[group] : bounds[group + 1]], item) for group, item in examples.values()]
