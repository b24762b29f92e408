"""The answer that diagnosis gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from workbench.data.item import Item
from workbench.data.marks import Marks
from workbench.diagnosis.comparison import Comparison
from workbench.diagnosis.decide import Conclusion
from workbench.diagnosis.strata import Group, belongs, identity
from workbench.geometry.readings import RESIZED, Reading


class Bar(NamedTuple):
    """One reading in the evidence plot."""

    title: str
    support: float
    """Log10 of the odds that it gives against chance."""
    role: Literal["right", "wrong", "other"]
    in_force: bool


def cause_of(fix: Reading, in_force: Reading) -> str:
    """If the default reading fits, the mistake is the one that was put in its place."""
    return (in_force if fix == RESIZED else fix).id


@dataclass(frozen=True)
class Fixes:
    """Which reading each item needs."""

    by_group: tuple[tuple[Group, Reading], ...] = ()
    by_item: dict[tuple[object, ...], Reading | None] = field(default_factory=dict)
    """By `identity`, the items that do not follow their group. None leaves an item as it is."""

    def __bool__(self) -> bool:
        return bool(self.by_group) or any(self.by_item.values())

    def reading_for(self, item: Item) -> Reading | None:
        if item.problem or not item.framing:
            return None
        if self.by_item and item.marks in self._marks and (key := identity(item)) in self.by_item:
            reading = self.by_item[key]
        else:
            reading = next((reading for group, reading in self.by_group if belongs(item, group)), None)
        return reading if reading and reading.conversion(item.framing, item.mapped) else None

    @cached_property
    def _marks(self) -> set[Marks]:
        """A first test that spares most items the digest of an image in memory."""
        return {field for key in self.by_item for field in key if isinstance(field, Marks)}


@dataclass(frozen=True)
class Assessment:
    verdict: Conclusion
    explanation: str
    causes: tuple[str, ...] = ()
    """The ids of all the readings that give the fix's numbers here, likeliest first."""
    change: str | None = None
    """The change to make in the user's code."""
    example: int | None = None
    """The index of the item that shows the fault best."""
    comparison: Comparison | None = None
    evidence: tuple[Bar, ...] = ()
    images: int = 0
    """How many images the verdict rests on."""
    is_tie: bool = False
    """Whether it is undecided only because another place fits the marks as well."""
    sample: frozenset[int] | None = None
    """If the user limited the images to read: the indices of those that were tried."""
    unreadable: dict[int, str] = field(default_factory=dict)
    """By index, why each image that was tried could not be decoded."""
    fixes: Fixes = field(default_factory=Fixes)
    also: tuple[str, ...] = ()
    """The ids of further causes that act together with `cause`."""
    outliers: tuple[int, ...] = ()
    """The indices of the items that do not fit the frame of the rest."""

    @property
    def cause(self) -> str | None:
        return self.causes[0] if self.causes else None

    def reading_for(self, item: Item) -> Reading | None:
        """The reading that puts this item right, or None if it needs none."""
        return self.fixes.reading_for(item)
