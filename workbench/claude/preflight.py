"""What Claude would see of some images, what that costs, and which limits they break. No inference."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from workbench.checks import whole_number
from workbench.claude.client import calling, connect, require_served
from workbench.claude.cost import Estimate, estimate, table
from workbench.claude.prepare import prepare
from workbench.claude.question import Question
from workbench.claude.sources import files_in, is_folder, pages_of
from workbench.data.picture import Picture
from workbench.errors import ImageError, InputError
from workbench.facts.limits import Breach, Limits, Load, platform_in
from workbench.facts.models import not_served
from workbench.facts.table import facts
from workbench.geometry.spaces import Size
from workbench.geometry.tiers import tier_of
from workbench.io.images.upload import base64_length
from workbench.work import progress

_SENT_AS_THEY_ARE = ("jpeg", "png", "gif", "webp")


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
    notes: tuple[str, ...] = ()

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
        require_served(client, question.model)
        with calling(client):
            return int(client.messages.count_tokens(**request).input_tokens)

    def __repr__(self) -> str:
        lines = [table(self.estimates), *self.notes, ""]
        lines += [f"{message}." for limit, message in self.breaches if limit == "model"]
        if of_images := [breach for breach in self.breaches if breach.limit != "model"]:
            lines.append("Sent as they are, without prepare or ask, the images would break these limits:")
            lines += [f"  {limit}: {message}" for limit, message in of_images]
        elif not self.breaches:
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
    platform: str | None = None,
    dpi: float | None = None,
) -> Preflight:
    """Check an image, a (width, height), a folder or a list of these, offline.

    Each image counts `copies` times, and `per_request` images share a request. `batch` applies the
    price of Message Batches, where a `Job` can run. `platform` is "api", "bedrock", "vertex", "foundry",
    "aws" or "google-cloud". By default it is told from the spelling of the model's id.

    >>> round(preflight((1000, 1000), "claude-haiku-4-5", copies=1000).cost, 2)
    1.3
    """
    models = [model] if isinstance(model, str) else list(model or ())
    platform = platform or platform_in(str(models[0]) if models else "")
    if platform not in (platforms := facts()["api"]["request_bytes"]):
        raise InputError(f"platform must be one of {', '.join(platforms)}, not {platform!r:.40}")
    copies, per_request = whole_number(copies, "copies"), whole_number(per_request, "per_request")
    notes: tuple[str, ...] = ()
    if batch and platform in facts()["api"]["without_batches"]:
        batch = False
        notes = (f"These are full prices: {platform} has no Message Batches, so a Job cannot run there.",)
    limits = min(Limits.of(name, platform) for name in models or ["standard"])
    covered = {tier_of(name).name for name in models}
    models += [tier for tier in facts()["tiers"] if tier not in covered]

    found = list(progress(_uploads(images, dpi), "Measuring"))
    uploads = [upload for upload in found if isinstance(upload, _Upload)]
    unreadable = [str(error) for error in found if isinstance(error, ImageError)]
    if not uploads:
        raise ImageError(unreadable[0] if unreadable else "there are no images to check")
    sizes = {size: count * copies for size, count in Counter(upload.size for upload in uploads).items()}
    estimates = [estimate(sizes, name, batch=batch, per_request=per_request) for name in models]
    breaches = list(_breaches(uploads, per_request, limits))
    breaches += [Breach("model", reason) for name in models if (reason := not_served(name, platform))]
    return Preflight(estimates, breaches, unreadable, uploads[0], notes)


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
    if picture.kind not in _SENT_AS_THEY_ARE:
        return 0
    source = picture.source
    return base64_length(os.path.getsize(source) if isinstance(source, str) else len(source))


def _breaches(uploads: list[_Upload], per_request: int, limits: Limits) -> Iterator[Breach]:
    offenders: dict[Breach, list[_Upload]] = {}
    for upload in uploads:
        if upload.picture and upload.picture.kind not in (*_SENT_AS_THEY_ARE, "pdf", "array"):
            offenders.setdefault(Breach("format", "the API takes JPEG, PNG, GIF and WebP"), []).append(upload)
        for breach in limits.image_breaches(upload.size, upload.length):
            offenders.setdefault(breach, []).append(upload)
    for (limit, message), (first, *others) in offenders.items():
        more = f" and {len(others):,} more" if others else ""
        yield Breach(limit, f"{first}{more}: {message}")

    rounds, rest = divmod(per_request, len(uploads))
    lengths = sorted((upload.length for upload in uploads), reverse=True)
    large = sum(Load.of(upload.size, 0).large for upload in uploads)
    heaviest = Load(per_request, rounds * sum(lengths) + sum(lengths[:rest]), large)
    for limit, message in limits.request_breaches(heaviest):
        yield Breach(limit, f"a request could hold {message}")
