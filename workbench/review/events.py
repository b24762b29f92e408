"""The events of the review log. They are stored as JSON, so a field may be added only with a default."""

from __future__ import annotations

from typing import Literal, get_args

import msgspec
from msgspec import UNSET, UnsetType

from workbench.data.edits import Edit
from workbench.geometry.readings import SavedReading
from workbench.review.plan import Plan

Verdict = Literal["good", "bad", "unsure"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class ItemRef(msgspec.Struct, frozen=True, omit_defaults=True):
    """Names an item in a way that outlasts another image root and another order of the results."""

    image: str
    id: str | None = None
    page: int = 1
    crop: tuple[int, ...] | None = None
    result: str = ""
    """A digest of Claude's numbers, labels and texts. Version 1 did not store it."""
    extras: str = ""
    """A digest of the model and the record's own fields, to tell apart records that are otherwise equal."""
    copy: int = 0
    """Counts records that are equal in all of the above."""


class Judgement(msgspec.Struct, frozen=True, omit_defaults=True):
    """A verdict, a note or both on one item. What is unset stays as it was."""

    item: ItemRef
    seen: str
    """A digest of the image and of Claude's marks, placed as the reviewer saw them."""
    verdict: Verdict | UnsetType | None = UNSET
    note: str | UnsetType = UNSET
    reading: str = "resized"
    image: str = ""
    """A digest of the image alone. Version 1 did not store it."""

    @property
    def is_from_version_1(self) -> bool:
        return not self.item.result


class Judged(msgspec.Struct, frozen=True, tag="verdicts"):
    """One step of a reviewer, which may cover a page of items."""

    judgements: list[Judgement]


class Edited(msgspec.Struct, frozen=True, omit_defaults=True, tag="edit"):
    item: ItemRef
    image: str
    """A digest of the image that was edited."""
    edit: Edit
    restores: bool = False
    """Whether this drops all earlier edits of the mark."""


class FixedItems(msgspec.Struct, frozen=True):
    reading: SavedReading
    items: bytes
    """The sorted fix keys of the results that get this reading, 8 bytes each, little-endian."""


class FixedImage(msgspec.Struct, frozen=True):
    key: bytes
    """The fix key of the result."""
    digest: str


class FixApplied(msgspec.Struct, frozen=True, tag="fix"):
    """A fix holds for the very results that were diagnosed. A later run may no longer need it."""

    parts: tuple[FixedItems, ...]
    cause: str
    explanation: str
    change: str | None
    example: ItemRef
    """The item that shows the fault best."""
    images: tuple[FixedImage, ...] = ()
    """A few of the images that it was made for. Reading all of a large batch would take minutes."""


class SnappedItem(msgspec.Struct, frozen=True):
    item: ItemRef
    image: str
    """A digest of the image that was read."""
    boxes: dict[str, tuple[float, ...]]
    """By mark id, the text's own box in original pixels."""


class Snapped(msgspec.Struct, frozen=True, tag="snap"):
    """Like a fix, and unlike an edit, this is part of the output that the error rate is about."""

    items: list[SnappedItem]


class Confirmed(msgspec.Struct, frozen=True, tag="confirm"):
    """A person says that this text is right at this place, whatever verification read there."""

    item: ItemRef
    image: str
    mark: str
    numbers: tuple[float, ...]
    text: str


class PlanSet(msgspec.Struct, frozen=True, tag="plan"):
    plan: Plan


class SampleDrawn(msgspec.Struct, frozen=True, omit_defaults=True, tag="sample"):
    """Saved with the first verdict or edit in a sample. Each one is an attempt."""

    plan: Plan
    population: str
    """A digest of all usable results under the fixes in force."""
    members: list[ItemRef]
    from_version_1: bool = False


class FoundUnreadable(msgspec.Struct, frozen=True, tag="unreadable"):
    """An image of the sample whose header is sound, but which could not be decoded."""

    item: ItemRef


class Undone(msgspec.Struct, frozen=True, tag="undo"):
    """The review is as if that one event had never happened. Those after it stand."""

    sequence: int


Event = Judged | Edited | FixApplied | Snapped | Confirmed | PlanSet | SampleDrawn | FoundUnreadable | Undone
