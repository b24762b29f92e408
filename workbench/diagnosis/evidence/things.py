"""Where the thing in a box begins, on a photograph.

A thing touches its box at a few points and may have no sharp edge there, so `outlines` says little
about it. Here a small convolutional network looks at the whole box in colour. It gives the odds that
a thing is about there, and for each side how far off the thing's own side is likely to be.
`benchmarks/diagnosis/train_things.py` fits it.
"""

from __future__ import annotations

import numpy as np

from workbench.diagnosis.evidence.convolutional import ConvolutionalNetwork
from workbench.diagnosis.evidence.outlines import GAPS, INWARD
from workbench.diagnosis.evidence.patches import Patches, spans
from workbench.diagnosis.evidence.support import Singles
from workbench.geometry.spaces import Floats
from workbench.io.images.pixels import Pixels

OFFSETS = np.linspace(-0.3, 0.3, 41)
"""Inward from a side, as shares of the box's span: the places that the network scores."""
ROUGHNESS = 0.09
"""In the same unit, how far the sides of a box that is about right scatter."""
CHANCE = np.exp(-0.5 * np.square(OFFSETS / ROUGHNESS)).astype(np.float32)
CHANCE /= CHANCE.sum()
NETWORK = ConvolutionalNetwork("things.npz", strides=(2, 2, 1, 2))
"""It gives the log odds of a thing, and then the score of each offset of each side."""
_GRID = 0.09
"""Boxes that differ by less than about this share of their span share one look at the image."""
_TAPER = CHANCE / (CHANCE + 0.04 * CHANCE.max())
"""The network has seen few sides that were far off, so its odds for those are cut."""


class Things:
    def __init__(self, colours: Pixels, size: Floats) -> None:
        """`size` is that of the image in working pixels."""
        self._patches = Patches(colours, size)
        self._seen: dict[bytes, Singles] = {}

    def odds(self, boxes: Floats) -> Singles:
        """For each gap of each side of (n, 4) boxes, the odds against chance that a thing starts there."""
        steps = np.tile(2 ** np.rint(np.log2(spans(boxes) * _GRID)), 2)
        rounded = np.rint(boxes / steps) * steps
        at_offsets = self._odds_at_offsets(rounded)
        gaps = ((boxes - rounded) * INWARD)[..., None] + GAPS
        places = (gaps / np.tile(spans(rounded), 2)[..., None] - OFFSETS[0]) / (OFFSETS[1] - OFFSETS[0])
        places = places.clip(0, len(OFFSETS) - 1.001)
        below = places.astype(int)
        low, high = (np.take_along_axis(at_offsets, at, axis=2) for at in (below, below + 1))
        return np.asarray(low + (places - below) * (high - low), np.float32)

    def _odds_at_offsets(self, boxes: Floats) -> Singles:
        keys = [box.tobytes() for box in boxes]
        if new := {key: row for row, key in enumerate(keys) if key not in self._seen}:
            unseen = boxes[list(new.values())]
            scores = NETWORK(self._patches.of(unseen), sizes(unseen)).clip(-15, 15)
            sides = np.exp(scores[:, 1:].reshape(len(unseen), 4, -1))
            thing = np.exp(scores[:, :1, None] / 4)
            self._seen.update(zip(new, thing * _TAPER * sides / (sides @ CHANCE)[..., None], strict=True))
        return np.array([self._seen[key] for key in keys])


def sizes(boxes: Floats) -> Singles:
    """What the network is told of (n, 4) boxes besides their patches."""
    return np.log(spans(boxes) / 150, dtype=np.float32)
