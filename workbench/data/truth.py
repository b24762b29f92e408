"""The truth: what a file says about each image, and the same joined to the results of a run."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from workbench.data.item import Item
from workbench.data.marks import Marks
from workbench.data.packing import writable
from workbench.geometry.spaces import Rect, Space

INSTRUCTION = "instruction"
"""The field that says what to click on."""

_NO_MARKS = Marks()


class TruthRecord(msgspec.Struct, gc=False):
    """What is true of one image, or of one question about it."""

    image: str
    """Empty if only the id says which image it is."""
    marks: Marks
    """In original pixels, unless `in_fractions` or `reply` says otherwise."""
    id: str | None = None
    page: int = 1
    crop: Rect | None = None
    """The part of the image that it covers, if not all of it."""
    size: tuple[float, ...] | None = None
    """The size that the file states for the image."""
    in_fractions: bool = False
    """Whether the numbers run from 0 to 1 across the image."""
    ignored: Marks = _NO_MARKS
    """Regions, such as a crowd, in which a mark with their label is neither right nor wrong."""
    fields: dict[str, Any] | None = None
    has_suffix: bool = True
    """False if the format names an image without its `.jpg`."""
    other_name: str = ""
    """Tried if no result has `image`."""
    reply: Any = None
    """The record of a file, if its numbers are Claude's own and have yet to be placed."""

    def __post_init__(self) -> None:
        """Its names and fields come straight from a file, and must be fit to be shown as an item's are."""
        self.image, self.id = writable(self.image), self.id and writable(self.id)
        self.fields = self.fields and {
            key: writable(value) if isinstance(value, str) else value for key, value in self.fields.items()
        }


class TruthFile(NamedTuple):
    """The truth as it was read, before it is joined to any results."""

    records: Sequence[TruthRecord]
    name: str = "the truth"
    path: Path | None = None
    notes: tuple[str, ...] = ()
    """What the reader left out or had to assume."""
    omits_empty_images: bool = False
    """Whether an image that it does not mention has nothing on it."""


class Task(msgspec.Struct, gc=False):
    """True marks, with the results that should have found them. Most have one record and one result."""

    image: tuple[str, int]
    """The name and the page as the truth has them, so that they are the same for every run."""
    records: tuple[int, ...]
    """Positions in the `TruthFile`."""
    results: tuple[int, ...]
    """Positions in the run. Empty if the run has no result for it."""
    marks: Marks
    """In original pixels if `is_placed`."""
    ignored: Marks = _NO_MARKS
    fields: dict[str, Any] | None = None
    is_placed: bool = True
    """False if the numbers depend on an image that no result leads to."""


class Truth(NamedTuple):
    """The truth, joined to the results of one run."""

    tasks: Sequence[Task]
    source: Path | None = None
    notes: tuple[str, ...] = ()

    def marks_for(self, results: Sequence[Item]) -> dict[int, Marks]:
        """By position, the true marks of each result that has some. The results of a task share a table."""
        found: dict[int, Marks] = {}
        for task in self.tasks:
            if picture := next(filter(None, (results[row].picture for row in task.results)), None):
                marks = task.marks.moved(task.marks.corners, Space("original", picture.size))
                found |= dict.fromkeys(task.results, marks)
        return found


def joined(tables: Sequence[Marks]) -> Marks:
    """The rows of several tables as one table."""
    if len(tables) == 1:
        return tables[0]
    return Marks([mark for table in tables for mark in table.rows()])
