"""Requests with more images, larger images or more bytes than the API accepts."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from workbench.agents.cache import shared_messages
from workbench.agents.rules.finding import Finding, Severity, error_if
from workbench.agents.run import Run
from workbench.facts.limits import Limits, Load
from workbench.facts.table import facts
from workbench.io.transcripts.form import Image, Message
from workbench.plurals import counted

_PRUNE = "Prune old screenshots with wb.history.prune, or start a new conversation."
_SHRINK = {"image-side": "Shrink it before sending.", "image-bytes": "Shrink it, or send it as a JPEG."}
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
            load = load.plus(Load(length=text))
            for image in images:
                load = load.plus(Load.of(image.size, image.length))
            side = max([side, *(max(image.size) for image in images if image.size)])
            totals.append((load, side))
            faults = [fault for image in images for fault in _image(image, limits)]
            for rule, severity, cause, remedy in (*faults, *_request(run, load, side, limits)):
                if (rule, severity) not in reported:
                    reported.add((rule, severity))
                    step = run.step_before(request.position - len(earlier) + n)
                    yield Finding(rule, severity, step, cause, remedy)


def _image(image: Image, limits: Limits) -> Iterator[Fault]:
    for limit, message in limits.image_breaches(image.size, image.length):
        cause = (
            f"An image is {image.size} and {image.length / 1e6:.1f} MB; the API takes none with {message}."
        )
        yield limit, "error", cause, _SHRINK[limit]


def _request(run: Run, load: Load, side: int, limits: Limits) -> Iterator[Fault]:
    api, verbatim = facts()["api"], run.transcript.verbatim
    holds = "The request holds" if verbatim else "If nothing was pruned, the request holds"
    holds += f" {counted(load.images, 'image')} and {load.length / 1e6:.1f} MB"
    for limit, message in limits.request_breaches(load):
        cause = f"{holds}; the API takes none with {message}."
        if limit == "many-images":
            yield limit, "error", f"{cause} One has a side of {side} px.", _smaller(api["many_images_side"])
        else:
            yield limit, error_if(verbatim), cause, _PRUNE
    former = api["many_images_former_side"]
    if load.images > api["many_images"] and side > former and not load.large:
        cause = f"{holds}, and one has a side of {side} px. Until recently the limit was then {former} px."
        yield "many-images", "advice", cause, _smaller(former)


def _smaller(side: int) -> str:
    return f"Keep each side within {side} px (wb.Screen takes edge={side}), or send fewer images."
