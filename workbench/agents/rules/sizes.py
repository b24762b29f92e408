"""Requests with more images, larger images or more bytes than the API accepts."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from workbench.agents.cache import shared_messages
from workbench.agents.limits import Limits, Load
from workbench.agents.rules.finding import Finding, Severity, error_if
from workbench.agents.run import Run
from workbench.formats.transcripts.form import Image, Message
from workbench.geometry.facts import facts

_PRUNE = "Prune old screenshots with wb.history.prune, or start a new conversation."
Fault = tuple[str, Severity, str, str]


def check(run: Run) -> Iterator[Finding]:
    """Each limit is reported once, at the message that first takes a request over it."""
    reported: set[Hashable] = set()
    earlier: list[Message] = []
    totals = [(Load(), 0)]  # After each message: what the request holds, and its longest side.
    for request in run.transcript.requests:
        limits = Limits.of(request.model or run.model)
        shared = shared_messages(earlier, request.messages)
        earlier = list(request.messages)
        del totals[shared + 1 :]
        for n, message in enumerate(earlier[shared:], shared):
            (load, side), images = totals[-1], message.images
            text = sum(part.characters for block in message.blocks for part in (block, *block.content))
            load = Load(load.images + len(images), load.length + text + sum(i.length for i in images))
            side = max([side, *(max(image.size) for image in images if image.size)])
            totals.append((load, side))
            faults = [fault for image in images for fault in _image(image, limits)]
            for rule, severity, cause, remedy in (*faults, *_request(run, load, side, limits)):
                if (rule, severity) not in reported:
                    reported.add((rule, severity))
                    step = run.step_before(request.position - len(earlier) + n)
                    yield Finding(rule, severity, step, cause, remedy)


def _image(image: Image, limits: Limits) -> Iterator[Fault]:
    side = facts()["api"]["image_side"]
    if image.size and max(image.size) > side:
        cause = f"An image is {image.size}, and the API takes no side over {side} px."
        yield "image-side", "error", cause, "Shrink it before sending."
    if image.length > limits.image_bytes:
        megabytes, limit = image.length / 1e6, limits.image_bytes / 1e6
        cause = f"An image is {megabytes:.1f} MB in base64; the limit is {limit:g} MB."
        yield "image-bytes", "error", cause, "Shrink it, or send it as a JPEG."


def _request(run: Run, load: Load, side: int, limits: Limits) -> Iterator[Fault]:
    api, verbatim = facts()["api"], run.transcript.verbatim
    holds = "The request holds" if verbatim else "If nothing was pruned, the request holds"
    if load.images > api["many_images"] and side > api["many_images_former_side"]:
        refused = side > api["many_images_side"]
        limit = api["many_images_side" if refused else "many_images_former_side"]
        cause = f"{holds} more than {api['many_images']} images, and one has a side of {side} px. "
        cause += f"The limit is then {limit} px." if refused else f"Until recently the limit was {limit} px."
        remedy = f"Keep each side within {limit} px (wb.Screen takes edge={limit}), or send fewer images."
        yield "many-images", error_if(refused), cause, remedy
    if load.images > limits.images:
        cause = f"{holds} {load.images} images; the limit is {limits.images}."
        yield "image-count", error_if(verbatim), cause, _PRUNE
    if load.length > limits.request_bytes:
        cause = f"{holds} {load.length / 1e6:.1f} MB; the limit is {limits.request_bytes / 1e6:g} MB."
        yield "request-bytes", error_if(verbatim), cause, _PRUNE
