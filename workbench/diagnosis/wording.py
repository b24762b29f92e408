"""A ruling in plain sentences, and the change that it calls for in the user's code."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from workbench.diagnosis.exhibits import Exhibit, Suspect
from workbench.diagnosis.inquiry import Ruling
from workbench.diagnosis.matching import Targets
from workbench.diagnosis.suspects import largest_number, tokens_short
from workbench.geometry.framing import Framing
from workbench.geometry.readings import RESIZED, Reading
from workbench.geometry.spaces import Floats, Size

_DIRECTIONS = (("too far left", "too far right"), ("too high", "too low"))
_FEW = 6


def noun(exhibits: Sequence[Exhibit]) -> str:
    boxes, points = (any(len(getattr(e.item.marks, kind)) for e in exhibits) for kind in ("boxes", "points"))
    return "boxes and points" if boxes and points else "points" if points else "boxes"


def counted(count: int, what: str) -> str:
    return f"{count:,} {what}{'s' * (count != 1)}"


def title(suspect: Suspect, exhibit: Exhibit) -> str:
    if suspect is None:
        return (
            "As given"
            if exhibit.item.mapped and exhibit.item.reading == RESIZED
            else exhibit.item.reading.title
        )
    return suspect.title


def aligned(ruling: Ruling) -> str:
    hearing, exhibits = ruling.hearing, ruling.hearing.exhibits
    fitting, marks = int(hearing.support.fitting[0]), int(hearing.support.marks[0])
    text = f"{fitting} of the {marks} {noun(exhibits)} checked fit {_witness(exhibits)}, well beyond chance, "
    text += "and no known mistake or other scale or offset fits better."
    blind = (
        hearing.apart(0)[hearing.support.total > hearing.support.total[0] - 3].max() / exhibits[0].zoom.min()
    )
    return text + f" A fault of up to {blind:.0f} px could not be told from this." * bool(blind >= 3)


def undecided(ruling: Ruling) -> str:
    hearing, finding, exhibits = ruling.hearing, ruling.finding, ruling.hearing.exhibits
    marks, more = noun(exhibits), "More images, or two or three true boxes, would settle it."
    if finding.fits:
        other = None if finding.reading and finding.rival is not None and hearing.best else finding.rival
        first, second = (title(suspect, exhibits[0]) for suspect in (finding.reading, other))
        return f'the readings "{first}" and "{second}" fit {_witness(exhibits)} about equally well. {more}'
    if hearing.support.marks[0] < _FEW or hearing.support.total[hearing.best] > 0:
        return f"these {marks} fit {_witness(exhibits)} too weakly to rule out chance. {more}"
    return (
        f"no reading, scale or offset makes these {marks} fit {_witness(exhibits)}. The {marks} "
        "themselves look poor, belong to other images, or mark things that have no visible outline."
    )


def clues(exhibits: Sequence[Exhibit]) -> list[str]:
    """What can be said without the pixels."""
    found = []
    if (largest := largest_number(exhibits)) <= 100:
        found.append(f"No number is above {largest:g}.")
    flags = [flag for e in exhibits for placed in e.item.place() for flag in placed.flags]
    for flag, text in (("out-of-bounds", "reach outside the image"), ("reversed", "have swapped corners")):
        if (count := sum(flag in own for own in flags)) > len(flags) / 8:
            found.append(f"As they stand, {count} of {len(flags)} {text}.")
    if short := next(filter(tokens_short, exhibits), None):
        found.append(
            f"The request had {short.item.input_tokens:,} input tokens, but a {short.framing.resized} image "
            f"alone takes {short.framing.tokens:,}, so Claude saw a smaller one."
        )
    return found


def misaligned(reading: Reading, example: Exhibit, marks: str) -> tuple[str, str]:
    """What went wrong, in the sizes of one example, and the code that puts it right."""
    if reading == RESIZED:
        return f"these {marks} fit the default reading, not the one in force.", _dividing(example.framing)
    if reading.id in ("sent-size", "offset") and reading.about != "pipeline":
        fault, advice, change = _undeclared(reading, example)
    elif reading.about == "pipeline":
        fault, advice, change = _pipeline(reading, example)
    else:
        fault, (advice, change) = reading.story, _numbers(reading, example)
    return f"these {marks} {fault}. {_symptom(reading, example)} {advice}", change


def moves(reading: Suspect, exhibit: Exhibit) -> Floats:
    """How far each corner and point now lies from where `reading` puts it, in original pixels."""
    now, right = exhibit.hear([None, reading])[1]
    distances: Floats = (now - right).reshape(-1, 2) / exhibit.zoom
    return distances


def _witness(exhibits: Sequence[Exhibit]) -> str:
    return "the truth" if isinstance(exhibits[0].source, Targets) else "the pixels"


def _symptom(reading: Reading, example: Exhibit) -> str:
    off = moves(reading, example)
    worst, parts = np.abs(off).max(), []
    for axis, words in zip(off.T, _DIRECTIONS, strict=True):
        if min(-axis.min(), axis.max()) > worst / 10:
            return f"They are up to {np.hypot(*off.T).max():,.0f} px off."
        if (most := np.abs(axis).max()) > max(worst / 10, 0.5):
            parts.append(f"{most:,.0f} px {words[int(axis.sum() > 0)]}")
    return f"They sit {'up to ' * bool(np.ptp(off, axis=0).max() > 1)}{' and '.join(parts)}."


def _divisor(reading: Reading, framing: Framing) -> Size:
    width, height = reading.divisor(framing) or framing.resized
    return Size(round(width), round(height))


def _dividing(framing: Framing, size: Size | None = None) -> str:
    """The two lines that take numbers in an image of `size` to the original."""
    lines = zip("xy", framing.region.size, size or framing.resized, framing.region[:2], strict=True)
    return "\n".join(f"{v} = {v} * {full} / {seen}" + f" + {at}" * bool(at) for v, full, seen, at in lines)


def _pipeline(reading: Reading, example: Exhibit) -> tuple[str, str, str]:
    framing, size = reading.assumed(example.framing), _divisor(reading, example.framing)
    tier = "" if framing.tier_stated else f" (if the model is on the {framing.tier.name} tier)"
    if reading.id == "pixel-ratio":
        ratio = framing.original.width / (framing.screen or framing.original).width
        fault = (
            f"mix up the pixels of the {framing.original} capture with the points of a {framing.screen} "
            f"screen, a ratio of {ratio:.3g}"
        )
        advice = "Map to the capture's pixels first, and to screen points once, only for the mouse."
        return fault, advice, _dividing(framing, None if example.item.mapped else size)
    if reading.id == "offset":
        fault = f"do not allow for the crop at ({framing.region.left}, {framing.region.top})"
        return fault, "Scale to the crop's size, then add its origin, once.", _dividing(framing)
    if not example.item.mapped:
        fault = f"fit an image of {size}, not the resized size {framing.resized} that was assumed"
        if reading.id == "other-tier":
            advice = f"That is the {framing.tier.other.name} tier's size: check which model answered."
            return fault, advice, f'model="{framing.tier.other.name}"'
        advice = f"That is the size for a pipeline that {reading.story}: check what was uploaded."
        return fault, advice, _dividing(framing, size)
    resized = f"the resized size {framing.resized}"
    fault = {
        "padded": f"were divided by the padded size {size}, not {resized}",
        "unscaled": f"were never scaled from {resized} to the original {framing.original}",
    }.get(reading.id, f"were divided by {size}, not {resized}: the pipeline {reading.story}")
    return fault + tier, f"Divide by {framing.resized!r}.", _dividing(framing)


def _undeclared(reading: Reading, example: Exhibit) -> tuple[str, str, str]:
    framing, size = example.framing, _divisor(reading, example.framing)
    if reading.id == "sent-size":
        about = "about " * (":fit:" in reading.key)
        fault = f"refer to a copy of {about}{size}, not to the {framing.region.size} image that was declared"
        if example.item.mapped:
            return fault, f"Divide Claude's numbers by {size!r}.", _dividing(framing, size)
        return fault, "Say what was uploaded.", f"sent={size!r}"
    conversion = example.conversion(reading)
    scale, offset = conversion.scale, conversion.matrix[:2, 4]
    left, top = (offset - (0 if example.item.mapped else framing.region[:2])).round().astype(int).tolist()
    lines = (
        f"{v} = {v}{f' * {s:.4f}' * (s != 1)} {'-+'[int(o >= 0)]} {abs(o):.0f}"
        for v, s, o in zip("xy", scale.round(4).tolist(), offset.tolist(), strict=True)
    )
    fault = f"are measured from ({left}, {top}), as if the origin of a crop or a window was lost"
    return fault, "Add it back, or declare the crop.", "\n".join(lines)


def _numbers(reading: Reading, example: Exhibit) -> tuple[str, str]:
    swap, dividing = "y1, x1, y2, x2 = box", _dividing(example.framing, _divisor(reading, example.framing))
    return {
        "original": ("Do not scale them.", "mapped=True" if not example.item.mapped else "x, y = x, y"),
        "yxyx": ("Swap each pair, or ask for named keys.", swap + f"\n{dividing}" * ("1000" in reading.key)),
        "xywh": ("Add the corner to the size.", "x2, y2 = x1 + width, y1 + height"),
        "normalized": ("Scale them by the image's size, or ask Claude for pixels.", dividing),
        "exif": ("Turn the image upright before you send it.", "image = PIL.ImageOps.exif_transpose(image)"),
    }[reading.id]
