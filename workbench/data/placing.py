"""Take a table of marks, as given, to the pixels of the original."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.data.marks import Marks
from workbench.errors import InputError
from workbench.geometry.conversion import Conversion
from workbench.geometry.framing import Framing
from workbench.geometry.readings import RESIZED, Reading
from workbench.geometry.spaces import Floats, Space

_FLOAT_ERROR = 1e-6


class _Placement(NamedTuple):
    """What all items with the same reading and framing share."""

    conversion: Conversion
    space: Space
    low: Floats
    high: Floats
    """The bounds of a box's four numbers."""


def place(marks: Marks, reading: Reading, framing: Framing, mapped: bool, *, clamp: bool = True) -> Marks:
    """The marks under `reading`. Boxes are put in order and clamped; points are only flagged."""
    is_point = marks.is_point if marks.has_points else None
    corners, flags = place_corners(marks.corners, is_point, reading, framing, mapped, clamp=clamp)
    return marks.moved(corners, _placement(reading, framing, mapped).space, flags)


def place_corners(
    given: Floats,
    is_point: NDArray[np.bool_] | None,
    reading: Reading,
    framing: Framing,
    mapped: bool,
    *,
    clamp: bool = True,
) -> tuple[Floats, NDArray[np.uint8]]:
    """The same for bare (n, 4) corners: their places, and their flags as indices into `FLAG_SETS`."""
    conversion, _, low, high = _placement(reading, framing, mapped)
    corners = conversion.apply(given)
    if is_point is not None:
        corners[is_point] = np.tile(conversion.apply(given[is_point, :2]), 2)
    first, second = corners[:, :2], corners[:, 2:]
    faults = np.count_nonzero((corners < low) | (corners > high)) + np.count_nonzero(second < first)
    if not faults and (is_point is None or not is_point.any()):  # The usual case: nothing to mend or to flag.
        return corners, np.zeros(len(corners), np.uint8)

    backwards = ((second - first < -_FLOAT_ERROR) & ~conversion.is_mirrored).any(axis=1)
    ordered = np.concatenate([np.minimum(first, second), np.maximum(first, second)], axis=1)
    clamped = np.minimum(np.maximum(ordered, low), high)
    outside = (np.abs(clamped - ordered) > _FLOAT_ERROR).any(axis=1)
    if is_point is not None:
        # A box may end on the far edge, but a point there is past the last pixel.
        outside |= is_point & (ordered > high - _FLOAT_ERROR).any(axis=1)
        clamped[is_point] = ordered[is_point]
    return clamped if clamp else ordered, (outside + 2 * backwards).astype(np.uint8)


@lru_cache(maxsize=1024)
def _placement(reading: Reading, framing: Framing, mapped: bool) -> _Placement:
    conversion = reading.conversion(framing, mapped)
    if conversion is None:
        raise InputError(f"the reading {reading.name!r} does not apply to this image ({framing})")
    # Clamping to the sent region after scaling equals clamping to the resized image before it.
    left, top, right, bottom = 0, 0, *framing.original
    if reading == RESIZED and not mapped:
        left, top, right, bottom = framing.region.clipped(framing.original)
    low, high = np.array([[left, top, left, top], [right, bottom, right, bottom]], float)
    return _Placement(conversion, framing.space("original"), low, high)
