"""The images that a diagnosis has read so far, and the means to read more."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from itertools import islice
from typing import NamedTuple

from workbench.diagnosis.exhibits import Exhibit
from workbench.diagnosis.suspects import named
from workbench.errors import ImageError
from workbench.formats.items import Item
from workbench.geometry.marks import Marks
from workbench.work import each

_MOST_IMAGES = 160


class Case(NamedTuple):
    position: int
    item: Item
    truth: Marks | None


class Docket:
    def __init__(self, cases: Iterable[Case], sample: int | None, executor: Executor | None) -> None:
        self.exhibits: list[Exhibit] = []
        self.unreadable: dict[int, str] = {}
        self._taken: set[object] = set()
        self._cases = islice((case for case in cases if _gist(case.item) not in self._taken), sample)
        self._waiting, self._executor = next(self._cases, None), executor

    @property
    def exhausted(self) -> bool:
        return self._waiting is None or len(self.exhibits) >= _MOST_IMAGES

    def read(self, images: int, marks: int) -> None:
        """Read on until there are at least this many of both, or no more."""
        while cases := list(self._next(images, marks)):
            for case, exhibit in zip(cases, each(_exhibit, cases, self._executor), strict=True):
                if isinstance(exhibit, str):
                    self.unreadable[case.position] = exhibit
                    self._taken.discard(_gist(case.item))
                else:
                    self.exhibits.append(exhibit)

    def _next(self, images: int, marks: int) -> Iterator[Case]:
        count = len(self.exhibits)
        marks -= sum(len(exhibit.item.marks) for exhibit in self.exhibits)
        while (case := self._waiting) and count < _MOST_IMAGES and (count < images or marks > 0):
            self._taken.add(_gist(case.item))
            self._waiting = next(self._cases, None)
            count, marks = count + 1, marks - len(case.item.marks)
            yield case


def _gist(item: Item) -> object:
    """Items with the same numbers in the same frame are taken for copies, which add no evidence."""
    return item.marks.packed_boxes, item.marks.packed_points, item.framing, item.mapped


def _exhibit(case: Case) -> Exhibit | str:
    """The item, decoded and already weighed against the table, or why it cannot be."""
    try:
        exhibit = Exhibit.of(*case)
    except ImageError as error:
        return str(error)
    exhibit.hear(list(named([exhibit])))
    return exhibit
