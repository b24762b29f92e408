"""The API's limits on one request, as they apply to a model."""

from __future__ import annotations

from typing import NamedTuple

from workbench.formats.transcripts.form import Image
from workbench.geometry.facts import facts
from workbench.geometry.models import has_short_context, known_tier, model_facts


def binds_thinking(model: str | None) -> bool:
    """Whether editing the history invalidates later thinking. A model too new to be listed is taken to."""
    tier = known_tier(model)
    if model is None or tier is None:
        return False
    if row := model_facts(model):
        return bool(row.get("bound_thinking"))
    return tier.name == "high" != model


class Load(NamedTuple):
    """What some images ask of a request."""

    images: int = 0
    length: int = 0
    large: int = 0
    """How many have a side that is refused once a request has many images."""

    @classmethod
    def of(cls, image: Image) -> Load:
        return cls(1, image.length, int(max(image.size or (0,)) > facts()["api"]["many_images_side"]))

    def plus(self, other: Load, sign: int = 1) -> Load:
        return Load(*(mine + sign * theirs for mine, theirs in zip(self, other, strict=True)))


class Limits(NamedTuple):
    images: int
    image_bytes: int
    request_bytes: int
    context: int

    @classmethod
    def of(cls, model: str | None) -> Limits:
        """The platform is told from the spelling of the id. An unknown model gets the widest limits."""
        api, short, name = facts()["api"], has_short_context(model), model or ""
        platform = "bedrock" if "anthropic." in name else "vertex" if "@" in name else "api"
        return cls(
            api["images_200k_context" if short else "images"],
            api["image_base64_bytes"][platform],
            api["request_bytes"][platform],
            200_000 if short else 1_000_000,
        )

    def broken_by(self, load: Load, text_bytes: int = 0) -> str | None:
        """The limit that a request with these images would break, in words."""
        api = facts()["api"]
        if load.images > self.images:
            return f"more than {self.images} images"
        if load.large and load.images > api["many_images"]:
            return f"more than {api['many_images']} images, with a side over {api['many_images_side']} px"
        if load.length + text_bytes > self.request_bytes:
            return f"more than {self.request_bytes / 1e6:g} MB"
        return None
