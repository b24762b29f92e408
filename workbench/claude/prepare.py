"""Turn any image or PDF page into a block that Claude sees exactly as it was sent."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.errors import ImageError, ModelError
from workbench.formats import pixels
from workbench.formats.images import Picture, base64_length, open_image
from workbench.formats.items import Item
from workbench.formats.replies import parse_reply
from workbench.geometry.coordinates import Boxes, Points
from workbench.geometry.facts import facts
from workbench.geometry.framing import Framing
from workbench.geometry.models import NAME_THE_TIER, tier_of
from workbench.geometry.resize import Tier
from workbench.geometry.spaces import Size

_JPEG_QUALITIES = (90, 80, 65, 50)


@dataclass(frozen=True, repr=False)
class Prepared:
    """An encoded image, and the way from Claude's numbers for it back to the original."""

    picture: Picture
    framing: Framing
    model: str
    media_type: str
    data: bytes

    @property
    def size(self) -> Size:
        """The size of the encoded image, which is the space of Claude's answer."""
        return self.framing.sent

    @property
    def block(self) -> dict[str, Any]:
        """The content block. It tells the API to refuse the image rather than resize it."""
        data = base64.b64encode(self.data).decode("ascii")
        return {
            "type": "image",
            "source": {"type": "base64", "media_type": self.media_type, "data": data},
            "transformations": {"oversized_image": "error"},
        }

    def item(self, reply: Any) -> Item:
        """The reply, placed. Whichever model answered, it saw the image at `size`."""
        parsed = parse_reply(reply)
        name = self.picture.name
        return Item(
            name, self.picture, self.framing, parsed.marks, self.model, input_tokens=parsed.input_tokens
        )

    def boxes(self, reply: Any) -> Boxes:
        """The reply's boxes in original pixels."""
        return self.item(reply).place()[0]

    def points(self, reply: Any) -> Points:
        """The reply's points in original pixels."""
        return self.item(reply).place()[1]

    def __repr__(self) -> str:
        return f"Prepared {self.media_type}: {self.framing!r}"


def prepare(
    image: Any,
    model: str | Sequence[str],
    *,
    crop: Any = None,
    sent: Any = None,
    screen: Any = None,
    page: int | None = None,
    dpi: float | None = None,
) -> Prepared:
    """Make `image` upright, opaque and free of metadata, at the largest size that every model accepts.

    It is resized once, and enlarged only if `sent` asks for that. The block fits the byte limit of
    every platform.
    """
    models: list[Any] = list(model) if isinstance(model, list | tuple) else [model]
    if not models or None in models:
        raise ModelError(f"the model is needed to size the image. Give a model id, or {NAME_THE_TIER}")
    tiers = [tier_of(name) for name in models]
    common = Tier("common", min(tier.edge for tier in tiers), min(tier.tokens for tier in tiers))
    picture = open_image(image, page, dpi)
    wanted = Framing.of(
        picture.size, tiers[0], sent=sent, crop=crop, screen=screen, orientation=picture.orientation
    )
    framing = wanted._replace(sent=common.resize(wanted.sent))
    limit = min(facts()["api"]["image_base64_bytes"].values())
    for kind, data in _encodings(picture, pixels.decode(picture, framing.sent, framing.region)):
        if base64_length(len(data)) <= limit:
            return Prepared(picture, framing, models[0], f"image/{kind}", data)
    raise ImageError(f"{picture.name} cannot be encoded at {framing.sent} within {limit:,} bytes (the limit)")


def _encodings(picture: Picture, array: pixels.Pixels) -> Iterator[tuple[str, bytes]]:
    """Ever smaller files. Screenshots and pages stay lossless if they can."""
    if picture.kind != "jpeg":
        yield "png", pixels.encode(array, "png", compression=1)
    for quality in _JPEG_QUALITIES:
        yield "jpeg", pixels.encode(array, "jpeg", Q=quality, subsample_mode="on")
