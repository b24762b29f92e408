"""The table of readings: every named way of taking a returned number to the original.

The viewer's toggles, the notebooks and diagnosis all come from `READINGS`, so a new mistake is a
new row.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Literal

import numpy as np

from workbench.errors import InputError
from workbench.geometry.conversion import IDENTITY, SIZE_TO_CORNER, SWAP_AXES, Conversion
from workbench.geometry.coordinates import OUT_OF_BOUNDS, REVERSED, Boxes, Points
from workbench.geometry.facts import facts
from workbench.geometry.framing import Framing
from workbench.geometry.marks import Marks
from workbench.geometry.spaces import Rect, Size

_FLAGS = ((), (OUT_OF_BOUNDS,), (REVERSED,), (OUT_OF_BOUNDS, REVERSED))
_SLACK = 1e-6


@dataclass(frozen=True)
class Reading:
    """One way of taking raw numbers to the original. Two readings are equal if their keys are."""

    key: str
    """The id, and after a colon the variant if the id has several."""
    title: str = field(compare=False)
    story: str = field(compare=False)
    """Completes "The pipeline ..." or "The numbers ...", according to `about`."""
    convert: Callable[[Framing], Conversion | None] = field(compare=False, repr=False)
    """None where the reading cannot apply, such as a lost origin with no crop."""
    about: Literal["pipeline", "numbers", "untouched"] = field(default="pipeline", compare=False)
    """Where the fault lies. `untouched` numbers went through a pipeline that never scaled them."""
    assume: Callable[[Framing], Framing] | None = field(default=None, compare=False, repr=False)
    """Supplies what the user left unsaid, such as the tier or the screen."""

    @property
    def id(self) -> str:
        return self.key.partition(":")[0]

    def assumed(self, framing: Framing) -> Framing:
        """The framing, with whatever this reading supposes about it."""
        return self.assume(framing) if self.assume else framing

    def conversion(self, framing: Framing, mapped: bool = False) -> Conversion | None:
        """From the numbers as held to the original, or None if this reading cannot apply.

        Raw numbers are read this way. Mapped numbers already were, so the result is where they
        belong if this is what happened to them.
        """
        return _conversion(self, self.assumed(framing), mapped)

    def divisor(self, framing: Framing) -> tuple[float, float] | None:
        """The size that this reading divides raw numbers by, before multiplying by the image's."""
        if (conversion := self.convert(self.assumed(framing))) is None:
            return None
        width, height = np.abs(framing.region.size / conversion.scale).round(2).tolist()
        return width, height

    def place(
        self, marks: Marks, framing: Framing, mapped: bool = False, *, clamp: bool = True
    ) -> tuple[Boxes, Points]:
        """The marks in original pixels. Boxes are put in order and clamped; points are only flagged."""
        if (conversion := self.conversion(framing, mapped)) is None:
            raise InputError(f"the reading {self.key!r} does not apply to this image ({framing})")
        # Clamping to the sent region after scaling equals clamping to the resized image before it.
        inside = self == RESIZED and not mapped
        bounds = np.array(framing.region if inside else (0, 0, *framing.original), dtype=float)
        low, high = bounds[[0, 1, 0, 1]], bounds[[2, 3, 2, 3]]

        corners = conversion.apply(marks.boxes)
        first, second = corners[:, :2], corners[:, 2:]
        backwards = ((second - first) * conversion.scale < -_SLACK).any(axis=1)
        boxes = np.concatenate([np.minimum(first, second), np.maximum(first, second)], axis=1)
        clamped = np.minimum(np.maximum(boxes, low), high)
        beyond = (np.abs(clamped - boxes) > _SLACK).any(axis=1)
        box_flags = [_FLAGS[code] for code in (beyond + 2 * backwards).tolist()]

        points, point_flags = marks.points, []
        if len(points):
            points = conversion.apply(points)
            missed = ((points < low[:2] - _SLACK) | (points > high[:2] - _SLACK)).any(axis=1)
            point_flags = [_FLAGS[code] for code in missed.tolist()]

        space, labels = framing.space("original"), marks.labels
        return (
            Boxes(clamped if clamp else boxes, space, labels[: len(boxes)], box_flags),
            Points(points, space, labels[len(boxes) :], point_flags),
        )


@lru_cache(maxsize=8192)
def _conversion(reading: Reading, framing: Framing, mapped: bool) -> Conversion | None:
    conversion = reading.convert(framing)
    if reading.about == "untouched":
        return conversion if mapped else None
    if conversion is None or not mapped:
        return conversion
    if reading == RESIZED:
        return IDENTITY
    if reading.about == "pipeline":
        return conversion.inverse.then(_resized(framing))
    return _resized(framing).inverse.then(conversion)


def dividing_by(size: tuple[float, float], framing: Framing) -> Conversion:
    """Take numbers in an image of `size` to the part of the original that was sent."""
    region = framing.region
    return Conversion.scaling((region.size.width / size[0], region.size.height / size[1]), region[:2])


def _resized(framing: Framing) -> Conversion:
    return dividing_by(framing.resized, framing)


def _padded(framing: Framing) -> Conversion:
    return dividing_by(framing.padded, framing)


def _as_they_came(framing: Framing) -> Conversion:
    return IDENTITY


def _long_edge(framing: Framing) -> Conversion:
    return dividing_by(framing.sent.within(framing.tier.edge, framing.tier.edge), framing)


def _approximate(tier: str, framing: Framing) -> Conversion | None:
    if tier not in (framing.tier.name, "standard"):
        return None
    limits, (width, height) = facts()["tiers"][tier], framing.sent
    by_area = math.sqrt(limits["megapixels"] * 1e6 / (width * height))
    scale = min(1, limits["edge"] / max(width, height), by_area)
    return dividing_by((width * scale, height * scale), framing)


def _other_tier(framing: Framing) -> Conversion:
    return dividing_by(framing.tier.other.resize(framing.sent), framing)


def _pixel_ratio(power: int, framing: Framing) -> Conversion | None:
    if framing.screen in (None, framing.original):
        return None
    across, down = framing.transform("screen", "original").scale
    return _resized(framing).then(Conversion.scaling((across**power, down**power)))


def _as_screen_points(framing: Framing) -> Conversion | None:
    if framing.screen in (None, framing.original):
        return None
    return Conversion.scaling(framing.transform("screen", "original").scale)


def _lost_origin(framing: Framing) -> Conversion | None:
    left, top = framing.region[:2]
    return _resized(framing).then(Conversion.scaling((1, 1), (-left, -top))) if left or top else None


def _ignored_crop(framing: Framing) -> Conversion | None:
    whole = framing._replace(region=Rect(0, 0, *framing.original))
    return _resized(whole) if framing.crop else None


def _thousandths_yx(framing: Framing) -> Conversion:
    return SWAP_AXES.then(dividing_by((1000, 1000), framing))


def _rearranged(layout: Conversion, framing: Framing) -> Conversion:
    return layout.then(_resized(framing))


def _stored_pixels(resized: bool, framing: Framing) -> Conversion | None:
    """Numbers on the file's stored pixels, as Claude resized them or at full size."""
    if framing.orientation == 1 or framing.crop:
        return None
    seen = framing.resized if resized else framing.original
    mirror_x, mirror_y = framing.orientation in (2, 3, 6, 7), framing.orientation in (3, 4, 7, 8)
    mirror = Conversion.scaling(
        (-1 if mirror_x else 1, -1 if mirror_y else 1), (seen.width * mirror_x, seen.height * mirror_y)
    )
    turn = SWAP_AXES if framing.orientation >= 5 else IDENTITY
    return turn.then(mirror).then(dividing_by(seen, framing))


def _sent_at(size: Size, framing: Framing) -> Conversion:
    return dividing_by(framing.tier.resize(size), framing)


def sent_size(size: Size) -> Reading:
    """The reading for a resize to `size` that nobody declared."""
    story = f"refer to a copy that was resized to {size} before it was sent"
    return Reading(f"sent-size:{size}", f"Sent at {size}", story, partial(_sent_at, size), "numbers")


def untouched(reading: Reading) -> Reading:
    """The same fault in the numbers, behind a pipeline that never scaled them."""
    return replace(reading, key=f"{reading.key}:untouched", about="untouched")


RESIZED = Reading("resized", "Resized", "divided by the resized size", _resized)

_PIPELINE = (
    RESIZED,
    Reading("padded", "Padded", "divided by the padded size", _padded),
    Reading("unscaled", "Unscaled", "used the numbers as they came", _as_they_came),
    Reading("long-edge", "Long edge", "assumed that only the long-edge limit applies", _long_edge),
    Reading("approximate", "Approximate", "used the megapixel formula", partial(_approximate, "standard")),
    Reading(
        "approximate:high",
        "Approximate, 3.75 MP",
        "used the megapixel formula with the high tier's figures",
        partial(_approximate, "high"),
    ),
    Reading("other-tier", "Other tier", "used the other tier's limits", _other_tier),
    Reading("pixel-ratio", "Ratio ignored", "took pixels for screen points", partial(_pixel_ratio, 1)),
    Reading(
        "pixel-ratio:twice",
        "Ratio twice",
        "divided by the pixel ratio once too often",
        partial(_pixel_ratio, -1),
    ),
    Reading("pixel-ratio:raw", "As points", "used Claude's numbers as screen points", _as_screen_points),
    Reading("offset", "Lost origin", "lost the crop's origin", _lost_origin),
)

# Mistakes that diagnosis looks for, but that are too rare to deserve a toggle.
_RARE = (
    Reading(
        "pixel-ratio:squared",
        "Ratio twice, as points",
        "divided by the pixel ratio twice where it should not have",
        partial(_pixel_ratio, -2),
    ),
    Reading("offset:whole", "Crop ignored", "stretched the crop over the whole image", _ignored_crop),
)

_FRAMES = (
    *(
        Reading(
            f"normalized:{top}",
            f"0 to {top}",
            f"are on a scale from 0 to {top}",
            partial(dividing_by, (top, top)),
            "numbers",
        )
        for top in (1000, 100, 1)
    ),
    Reading(
        "exif",
        "Stored pixels",
        "refer to the stored pixels, before the EXIF rotation",
        partial(_stored_pixels, True),
        "numbers",
    ),
    Reading(
        "exif:full",
        "Stored pixels, full size",
        "refer to the stored pixels at full size, before the EXIF rotation",
        partial(_stored_pixels, False),
        "numbers",
    ),
    Reading("yxyx:1000", "y first, 0 to 1000", "give y before x, from 0 to 1000", _thousandths_yx, "numbers"),
)

_NUMBERS = (
    Reading("original", "Original pixels", "were already in original pixels", _as_they_came, "numbers"),
    Reading("yxyx", "y before x", "give y before x", partial(_rearranged, SWAP_AXES), "numbers"),
    Reading(
        "xywh",
        "Corner and size",
        "give a width and a height in place of the second corner",
        partial(_rearranged, SIZE_TO_CORNER),
        "numbers",
    ),
    *_FRAMES,
    *map(untouched, _FRAMES),
)

READINGS: dict[str, Reading] = {row.key: row for row in (*_PIPELINE, *_RARE, *_NUMBERS)}


def reading_named(name: str | Reading) -> Reading:
    """The row with this key, or else the first row with this id."""
    if isinstance(name, Reading):
        return name
    if found := READINGS.get(name) or next((row for row in READINGS.values() if row.id == name), None):
        return found
    ids = dict.fromkeys(row.id for row in READINGS.values())
    raise InputError(f"{name!r} is not a reading; use one of {', '.join(ids)}")


def toggles(framing: Framing) -> list[Reading]:
    """The right reading, and then each pipeline mistake that can happen to this image."""
    return [row for row in _PIPELINE if row.conversion(framing) is not None]
