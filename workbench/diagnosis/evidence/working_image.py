"""An image at the size at which diagnosis reads it, and whether it is a photograph."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from workbench.diagnosis.evidence.outlines import difference
from workbench.diagnosis.evidence.patches import reduced
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.geometry.framing import Framing
from workbench.geometry.spaces import Size
from workbench.io.images.pixels import Pixels

_MAX_PIXELS = 1920 * 1080
_MIN_LONG_EDGE = 800
_MAX_LONG_EDGE = 2576
_TILE = 32


def working_size(framing: Framing) -> Size:
    """The whole original at about the scale at which Claude saw it. Never enlarged, and never large."""
    width, height = framing.original
    seen = math.sqrt(math.prod(framing.resized) / math.prod(framing.region.size))
    scale = min(max(seen, _MIN_LONG_EDGE / max(width, height)), math.sqrt(_MAX_PIXELS / (width * height)))
    return framing.original.within(min(width * scale, _MAX_LONG_EDGE), min(height * scale, _MAX_LONG_EDGE))


class WorkingImage(NamedTuple):
    """What diagnosis keeps of an image."""

    gray: Pixels
    printed: float
    """From 0 for a photograph to 1 for a page or a screen."""
    colours: Pixels | None
    """Only of a photograph."""

    @classmethod
    def of(cls, pixels: Pixels) -> WorkingImage:
        """From RGB pixels at the working size. Converting them to grey before that takes twice as long."""
        gray = np.asarray(Image.fromarray(pixels).convert("L"))
        printed = 1.0 if min(gray.shape) < 2 * _TILE else _crispness(gray)
        if printed < 1:
            printed = max(printed, _fineness(gray))
        return cls(gray, printed, reduced(pixels) if printed < THRESHOLDS.min_printed else None)


def _crispness(gray: Pixels) -> float:
    """Near 1 for sharp marks on flat ground, as on a clean page or a screen. Near 0 for a photograph."""
    rows = gray[::9]
    steps = difference(rows[:, 3:], rows[:, :-3])
    crisp = (steps > 40).sum() / max((steps > 4 + 2 * np.median(steps[:, ::7])).sum(), 1)
    flat = (difference(rows[:, 24::5], rows[:, :-24:5]) <= 6).mean()
    return float(np.clip(min((crisp - 0.1) / 0.15, (flat - 0.5) / 0.15), 0, 1))


def _fineness(gray: Pixels) -> float:
    """Near 1 for fine marks on even paper, as on a faded page.

    Its brightness varies more within small tiles than between them. So does that of grass or gravel. But
    ink differs from its paper in one direction only, or, if the scanner's grain hides that, the tiles are
    nearly all alike.
    """
    rows, columns = np.array(gray.shape) // _TILE
    tiles = gray[: rows * _TILE : 4, : columns * _TILE : 4].reshape(rows, _TILE // 4, columns, -1)
    means = tiles.mean(axis=(1, 3), dtype=np.float32)
    deviations = tiles - means[:, None, :, None]
    between = np.mean([np.abs(np.diff(means, axis=axis)).mean() for axis in (0, 1)])
    detail = np.abs(deviations).mean() / (between + 0.3)
    squares = np.square(deviations)
    skewness = (squares * deviations).mean() / (squares.mean() + 0.01) ** 1.5
    like_paper = max((abs(skewness) - 0.5) / 0.4, (5 - between) / 2)
    return float(np.clip(min((detail - 1.1) / 0.3, like_paper), 0, 1))
