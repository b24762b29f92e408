"""A fault outside the table, as a reading followed by a scale and an offset for each axis."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from workbench.geometry.conversion import Conversion
from workbench.geometry.framing import Framing
from workbench.geometry.readings import Reading, untouched

ACROSS, DOWN, BOTH = (1, 0, 0, 0), (0, 1, 0, 0), (1, 1, 0, 0)
RIGHT, BELOW = (0, 0, 1, 0), (0, 0, 0, 1)


class Freedom(NamedTuple):
    """What a fit may change, as directions in (scale x, scale y, offset x, offset y), and its price."""

    directions: tuple[tuple[int, int, int, int], ...]
    surprise: float


SCALE = Freedom((BOTH,), 8)
SHIFT = Freedom((RIGHT, BELOW), 11)
SQUEEZE = Freedom((ACROSS, DOWN), 12)
CROP = Freedom((BOTH, RIGHT, BELOW), 16)
ANY = Freedom((ACROSS, DOWN, RIGHT, BELOW), 21)


class Fit(NamedTuple):
    """The scale is about the corner of the region that was sent, and the offset is in original pixels."""

    base: Reading
    freedom: Freedom
    numbers: tuple[float, ...] = (1, 1, 0, 0)

    @property
    def reading(self) -> Reading:
        cause, title, story = (
            ("offset", "Fitted offset", "are measured from another origin")
            if any(self.numbers[2:])
            else ("sent-size", "Fitted size", "refer to a copy of another size")
        )
        key = f"{cause}:fit:{self.base.key}:{self.numbers}"
        reading = Reading(key, title, story, partial(_adjusted, self.base, self.numbers), "numbers")
        return untouched(reading) if self.base.about == "untouched" else reading


def _adjusted(base: Reading, numbers: tuple[float, ...], framing: Framing) -> Conversion | None:
    (across, down, right, below), (left, top) = numbers, framing.region[:2]
    after = Conversion.scaling((across, down), (right + left * (1 - across), below + top * (1 - down)))
    return (conversion := base.convert(framing)) and conversion.then(after)
