"""One image with Claude's numbers for it: the unit that every layer above works on."""

from __future__ import annotations

from typing import Any

import msgspec

from workbench.errors import InputError
from workbench.formats.images import Picture, open_image
from workbench.formats.replies import parse_reply
from workbench.geometry.coordinates import Boxes, Points
from workbench.geometry.framing import Framing
from workbench.geometry.marks import Marks
from workbench.geometry.readings import RESIZED, Reading


class Item(msgspec.Struct, frozen=True, gc=False):
    """An image, its framing and its marks. An item with a `problem` may lack the first two."""

    image: str
    """The name that the user knows it by: relative to the image folder, in a batch."""
    picture: Picture | None
    framing: Framing | None
    marks: Marks
    model: str | None = None
    mapped: bool = False
    reading: Reading = RESIZED
    """The reading in force. Only the user changes it, by applying a fix."""
    problem: str | None = None
    id: str | None = None
    input_tokens: int | None = None

    @classmethod
    def of(
        cls,
        image: Any,
        reply: Any,
        *,
        model: str | None = None,
        sent: Any = None,
        crop: Any = None,
        screen: Any = None,
        mapped: bool = False,
        page: int | None = None,
        dpi: float | None = None,
    ) -> Item:
        """A usable item, or an error that says why there can be none."""
        picture, parsed = open_image(image, page, dpi), parse_reply(reply)
        model = parsed.model_or(model)
        framing = Framing.of(
            picture.size,
            model,
            sent=sent,
            crop=crop,
            screen=screen,
            orientation=picture.orientation,
            mapped=mapped,
        )
        if isinstance(reply, Boxes | Points):
            framing.space("original" if mapped else "resized").require(reply.space)
        return cls(
            picture.name, picture, framing, parsed.marks, model, mapped, input_tokens=parsed.input_tokens
        )

    def usable(self) -> tuple[Picture, Framing]:
        """The picture and the framing, or the item's problem as an error."""
        if self.problem or self.picture is None or self.framing is None:
            raise InputError(f"{self.image or self.id or 'the item'} is unusable: {self.problem}")
        return self.picture, self.framing

    def place(self, reading: Reading | None = None, *, clamp: bool = True) -> tuple[Boxes, Points]:
        """The marks in original pixels, under `reading` or the one in force."""
        return (reading or self.reading).place(self.marks, self.usable()[1], self.mapped, clamp=clamp)

    def replace(self, **changes: Any) -> Item:
        return msgspec.structs.replace(self, **changes)
