"""What Claude would see of some images, what that costs, and which limits they break. No inference."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from workbench.claude.client import calling, connect
from workbench.claude.cost import Estimate, estimate, table
from workbench.claude.prepare import prepare
from workbench.claude.question import Question
from workbench.claude.sources import files_in, is_folder, pages_of
from workbench.errors import ImageError, InputError
from workbench.formats.images import Picture, base64_length
from workbench.geometry.facts import facts
from workbench.geometry.models import has_short_context, tier_of
from workbench.geometry.spaces import Size
from workbench.work import progress


class Breach(NamedTuple):
    """A limit that the images would break if they were sent as they are."""

    limit: str
    """`format`, `image-side`, `many-images`, `image-count`, `image-bytes` or `request-bytes`."""
    message: str


class _Upload(NamedTuple):
    size: Size
    picture: Picture | None = None
    length: int = 0
    """In base64, or 0 if there is no file that could be sent as it is."""

    def __str__(self) -> str:
        return f"{self.picture.name} ({self.size})" if self.picture else str(self.size)


@dataclass(frozen=True, repr=False)
class Preflight:
    """An estimate for each model and tier. `tokens` and `cost` are those of the first."""

    estimates: list[Estimate]
    breaches: list[Breach]
    unreadable: list[str]
    _first: _Upload

    @property
    def tokens(self) -> int:
        return self.estimates[0].tokens

    @property
    def cost(self) -> float | None:
        return self.estimates[0].cost

    def count_tokens(self, prompt: str, *, client: Any = None) -> int:
        """The input tokens of the whole request that `ask` would send for the first image and model.

        This calls the API's free token-counting endpoint, and so uploads that image.
        """
        question = Question(prompt, self.estimates[0].model)
        width, height = self.estimates[0].resized
        image = self._first.picture or np.zeros((height, width), np.uint8)
        request = question.request(prepare(image, question.model))
        del request["max_tokens"]
        client = connect(client)
        with calling(client):
            return int(client.messages.count_tokens(**request).input_tokens)

    def __repr__(self) -> str:
        lines = [table(self.estimates), ""]
        if self.breaches:
            lines.append("Sent as they are, without prepare or ask, the images would break these limits:")
            lines += [f"  {limit}: {message}" for limit, message in self.breaches]
        else:
            lines.append("No limit is broken.")
        if self.unreadable:
            lines.append(f"{len(self.unreadable):,} unreadable and not counted; first: {self.unreadable[0]}")
        return "\n".join(lines)


def preflight(
    images: Any,
    model: str | Sequence[str] | None = None,
    *,
    copies: int = 1,
    per_request: int = 1,
    batch: bool = False,
    platform: str = "api",
    dpi: float | None = None,
) -> Preflight:
    """Check an image, a (width, height), a folder or a list of these, offline.

    Each image counts `copies` times, and `per_request` images share a request. `batch` applies the
    price of Message Batches. `platform` is "api", "bedrock" or "vertex".

    >>> round(preflight((1000, 1000), "claude-haiku-4-5", copies=1000).cost, 2)
    1.3
    """
    if platform not in (platforms := facts()["api"]["request_bytes"]):
        raise InputError(f"platform must be one of {', '.join(platforms)}, not {platform!r:.40}")
    for name, number in (("copies", copies), ("per_request", per_request)):
        if not isinstance(number, int | np.integer) or number < 1:
            raise InputError(f"{name} must be a whole number from 1, not {number!r:.40}")
    models = [model] if isinstance(model, str) else list(model or ())
    short = not models or any(map(has_short_context, models))
    covered = {tier_of(name).name for name in models}
    models += [tier for tier in facts()["tiers"] if tier not in covered]

    found = list(progress(_uploads(images, dpi), "Measuring"))
    uploads = [upload for upload in found if isinstance(upload, _Upload)]
    unreadable = [str(error) for error in found if isinstance(error, ImageError)]
    if not uploads:
        raise ImageError(unreadable[0] if unreadable else "there are no images to check")
    sizes = {size: count * copies for size, count in Counter(upload.size for upload in uploads).items()}
    estimates = [estimate(sizes, name, batch=batch, per_request=per_request) for name in models]
    breaches = list(_breaches(uploads, per_request, platform, short))
    return Preflight(estimates, breaches, unreadable, uploads[0])


def _uploads(images: Any, dpi: float | None) -> Iterator[_Upload | ImageError]:
    if isinstance(images, list | tuple) and images and isinstance(images[0], Real):
        yield _Upload(Size.of(images))
    elif is_folder(images):
        yield from _uploads(files_in(os.path.expanduser(images)), dpi)
    elif isinstance(images, list | tuple | set | Iterator):
        for image in images:
            yield from _uploads(image, dpi)
    else:
        for page in pages_of(images, dpi):
            yield page if isinstance(page, ImageError) else _Upload(page.size, page, _length(page))


def _length(picture: Picture) -> int:
    if picture.kind in ("pdf", "tiff", "array"):
        return 0
    source = picture.source
    return base64_length(os.path.getsize(source) if isinstance(source, str) else len(source))


def _breaches(
    uploads: list[_Upload], per_request: int, platform: str, short_context: bool
) -> Iterator[Breach]:
    api = facts()["api"]

    def by_image(limit: str, rule: str, offenders: Iterable[_Upload]) -> Iterator[Breach]:
        if listed := list(offenders):
            more = f" and {len(listed) - 1:,} more" if listed[1:] else ""
            yield Breach(limit, f"{listed[0]}{more}: {rule}")

    tiffs = (upload for upload in uploads if upload.picture and upload.picture.kind == "tiff")
    yield from by_image("format", "the API takes JPEG, PNG, GIF and WebP", tiffs)
    side = api["image_side"]
    yield from by_image("image-side", f"a side is over {side} px", (u for u in uploads if max(u.size) > side))
    if per_request > api["many_images"]:
        side = api["many_images_side"]
        rule = f"a side is over {side} px in a request with more than {api['many_images']} images"
        yield from by_image("many-images", rule, (u for u in uploads if max(u.size) > side))
    if per_request > api["images"]:
        yield Breach("image-count", f"a request takes at most {api['images']} images")
    elif short_context and per_request > (most := api["images_200k_context"]):
        yield Breach("image-count", f"a model with a 200k context takes at most {most} images in a request")
    most = api["image_base64_bytes"][platform]
    rule = f"over {most / 1e6:g} MB in base64"
    yield from by_image("image-bytes", rule, (u for u in uploads if u.length > most))
    rounds, rest = divmod(per_request, len(uploads))
    lengths = sorted((upload.length for upload in uploads), reverse=True)
    if (heaviest := rounds * sum(lengths) + sum(lengths[:rest])) > (most := api["request_bytes"][platform]):
        yield Breach("request-bytes", f"a request could reach {heaviest / 1e6:.1f} MB of {most / 1e6:g} MB")
