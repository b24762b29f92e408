"""One image with Claude's marks for it: the unit that every layer above works on."""

from __future__ import annotations

import sys
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from workbench.data.edits import Edit, edited
from workbench.data.marks import Marks
from workbench.data.packing import pack_json, writable
from workbench.data.picture import Picture
from workbench.data.placing import place
from workbench.data.usage import Usage
from workbench.errors import InputError, Kind, SpaceError, WorkbenchError
from workbench.facts.table import facts
from workbench.geometry.framing import Framing
from workbench.geometry.readings import RESIZED, Reading
from workbench.geometry.resize import Tier
from workbench.geometry.spaces import Space

_DAMAGED_REPLIES = (Kind.CUT_OFF, Kind.UNREADABLE_REPLY, Kind.REFUSED)


class Problem(NamedTuple):
    """Why an item is unusable."""

    kind: Kind
    message: str

    @classmethod
    def of(cls, error: Exception) -> Problem:
        return cls(error.kind if isinstance(error, WorkbenchError) else Kind.OTHER, writable(str(error)))


class Item(msgspec.Struct, frozen=True, gc=False):
    """Make one with `Item.of`. An item with a `problem` may lack its picture and its framing."""

    image: str
    """The name that the user knows it by: relative to the image folder, in a batch."""
    picture: Picture | None
    framing: Framing | None
    """As it was declared. `true_framing` allows for the fix."""
    marks: Marks
    """Claude's numbers, exactly as they were given."""
    model: str | None
    """A model's id. The tier is in the framing."""
    mapped: bool
    problem: Problem | None
    id: str | None
    input_tokens: int | None
    packed_fields: bytes
    assumptions: tuple[str, ...] = ()
    """What its places rest on, and the workbench could not check."""
    usage: Usage | None = None
    reading: Reading = RESIZED
    """The reading in force. Only the user changes it, by applying a fix."""
    snaps: tuple[Edit, ...] = ()
    """The boxes that were snapped to their text."""
    edits: tuple[Edit, ...] = ()

    @classmethod
    def of(
        cls,
        picture: Picture | None,
        marks: Marks,
        *,
        image: str | None = None,
        id: str | None = None,
        model: str | None = None,
        tier: str | Tier | None = None,
        sent: Any = None,
        crop: Any = None,
        padding: Any = None,
        rotation: Any = None,
        screen: Any = None,
        mapped: bool = False,
        input_tokens: int | None = None,
        fields: dict[str, Any] | None = None,
        problem: Problem | None = None,
        assumptions: tuple[str, ...] = (),
        usage: Usage | None = None,
    ) -> Item:
        """Check the sizes and the marks' space. A failed check is an error, unless `problem` is given.

        `tier` defaults to the model's own. The name of a tier serves as `model` too.
        """
        framing = None
        if picture is not None:
            try:
                declared = sent, crop, padding, rotation, screen
                framing = _framing(
                    picture.size, picture.orientation, picture.dpi, tier or model, mapped, declared
                )
                if marks.space is not None:
                    _require_space(marks.space, framing, mapped)
            except InputError:
                if problem is None:
                    raise
                framing = None
            image = picture.name if image is None else image
        return cls(
            writable(image or ""),
            picture,
            framing,
            marks.bare(),
            _model_id(model),
            mapped,
            problem and Problem(problem.kind, writable(problem.message)),
            id,
            input_tokens,
            pack_json(fields) if fields else b"",
            assumptions and _shared(assumptions),
            usage,
        )

    @property
    def name(self) -> str:
        """What to call the item in a message."""
        page = f", page {self.picture.page}" if self.picture and self.picture.is_page else ""
        return (self.image or self.id or "an item") + page

    @property
    def fields(self) -> dict[str, Any]:
        """The record's own extra keys."""
        fields: dict[str, Any] = msgspec.json.decode(self.packed_fields or b"{}")
        return fields

    @property
    def model_or_tier(self) -> str | None:
        """The model's id, or else the tier's name if only that was stated."""
        if self.model is None and self.framing and self.framing.tier_stated:
            return self.framing.tier.name
        return self.model

    @property
    def can_be_drawn(self) -> bool:
        """Whether it is usable, or its reply is damaged but has sound marks that can be placed."""
        if self.problem is None:
            return True
        return self.problem.kind in _DAMAGED_REPLIES and self.framing is not None and len(self.marks) > 0

    @property
    def true_framing(self) -> Framing:
        """The framing, with the tier or the sent size that the reading in force has shown to be true."""
        return self.reading.true_framing(self.drawable()[1], self.mapped)

    def usable(self) -> tuple[Picture, Framing]:
        """The picture and the framing, or the item's problem as an error."""
        if self.problem:
            raise InputError(f"{self.name} is unusable: {self.problem.message}", self.problem.kind)
        return self.drawable()

    def drawable(self) -> tuple[Picture, Framing]:
        """The same, but also for a damaged reply whose sound marks can be drawn."""
        if self.problem and not self.can_be_drawn:
            return self.usable()
        assert self.picture is not None
        assert self.framing is not None
        return self.picture, self.framing

    def place(self, reading: Reading | None = None, *, clamp: bool = True) -> Marks:
        """Claude's marks in original pixels, under `reading` or the one in force. Edits play no part."""
        return place(self.marks, reading or self.reading, self.drawable()[1], self.mapped, clamp=clamp)

    def output(self, *, clamp: bool = True) -> Marks:
        """Claude's marks with the fix and the snapping. Verdicts and the error rate are about these."""
        placed = self.place(clamp=clamp)
        return edited(placed, self.snaps) if self.snaps else placed

    def current(self, *, clamp: bool = True) -> Marks:
        """The marks as they stand now: in original pixels, with the fix, the snapping and the edits."""
        output = self.output(clamp=clamp)
        return edited(output, self.edits) if self.edits else output

    def under(self, reading: Reading) -> Item:
        """The item under another reading, without its snapping.

        A row of the table starts from what a fix has shown to be true.
        """
        if reading == self.reading:
            return self
        framing = self.true_framing if reading.is_in_table else self.framing
        return self.replace(reading=reading, framing=framing, snaps=())

    def replace(self, **changes: Any) -> Item:
        return msgspec.structs.replace(self, **changes)


def _require_space(space: Space, framing: Framing, mapped: bool) -> None:
    if not mapped and space == framing.space("original"):
        raise SpaceError(
            f"these coordinates are already in {space}, and would be scaled a second time; give mapped=True"
        )
    framing.space("original" if mapped else "resized").require(space)


@lru_cache(maxsize=256)
def _model_id(model: str | None) -> str | None:
    return None if model is None or model in facts()["tiers"] else sys.intern(writable(model))


@lru_cache(maxsize=256)  # Items with the same assumptions share one tuple.
def _shared(assumptions: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(writable, assumptions))


def _framing(*arguments: Any) -> Framing:
    try:
        return _shared_framing(*arguments)
    except TypeError:  # A size that is given as a list or an array cannot be hashed.
        return _shared_framing.__wrapped__(*arguments)


@lru_cache(maxsize=4096)  # Items of one size and model share one framing.
def _shared_framing(
    size: Any, orientation: int, dpi: float | None, model: Any, mapped: bool, declared: tuple[Any, ...]
) -> Framing:
    steps = dict(zip(("sent", "crop", "padding", "rotation", "screen"), declared, strict=True))
    return Framing.of(size, model, **steps, orientation=orientation, dpi=dpi, mapped=mapped)
