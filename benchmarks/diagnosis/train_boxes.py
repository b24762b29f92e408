"""Fit `workbench/diagnosis/evidence/misplacement.npz` to simulated replies on the tuning pages and screens.

It needs PyTorch and 10 GB of memory, and takes about 20 minutes.

python -m benchmarks.diagnosis.train_boxes CORPUS/tuning
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from benchmarks.diagnosis.convolutional import Trainable
from benchmarks.diagnosis.faults import Scene, load, on_image, scattered
from workbench.diagnosis.evidence.misplacement import NETWORK, measures, patches
from workbench.diagnosis.evidence.outlines import INWARD
from workbench.diagnosis.evidence.working_image import WorkingImage
from workbench.io.images.pixels import decode

PHOTOS = ("collages", "more-cells", "other-cells")
REPLIES = 1100
"""On each kind of image, times the root of how many images it has."""
MAX_RIGHT_ERROR, MIN_WRONG_ERROR = 4, 12
"""Working pixels, before any noise. A box that is off by something between is no example of either."""
MAX_SEEN_OFFSET = 30
"""Working pixels. The network also learns where each true side is, if it is this near. That speeds it up."""
WIDTHS = (16, 32, 32, 48, 64)
HIDDEN = 128
BATCH = 192
STEPS = 14000
LEVELS = 127
"""Patches are kept as bytes, with this many levels each way."""


class Examples(NamedTuple):
    patches: np.ndarray
    measures: np.ndarray
    is_wrong: np.ndarray
    offsets: np.ndarray
    """From each side inward to the true one."""


def examples(folder: Path, random: np.random.Generator) -> Iterator[Examples]:
    scenes = load(folder)
    views = scenes * max(2, round(60 / len(scenes)))
    for scene in views:
        gray, every = varied(scene, random)
        for _ in range(int(REPLIES * len(scenes) ** 0.5 / len(views))):
            yield reply(gray, every, random)


def varied(scene: Scene, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """An image and its boxes at any scale and contrast, and now and then mirrored or on its side."""
    size = scene.picture.size.within(*[random.uniform(700, 2100)] * 2)
    gray = WorkingImage.of(decode(scene.picture, size, fast=True)).gray
    gray = (gray * random.choice([1, 1, 0.7, 0.4])).astype(np.uint8)
    boxes = scene.boxes * np.tile(np.divide(size, scene.picture.size), 2)
    if random.random() < 0.15:
        gray, boxes = gray[:, ::-1], boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [size.width, 0] * 2
    if random.random() < 0.06:
        gray, boxes = gray.T, boxes[:, [1, 0, 3, 2]]
    return np.ascontiguousarray(gray), boxes


def reply(gray: np.ndarray, every: np.ndarray, random: np.random.Generator) -> Examples:
    """Boxes in any style, some or all of which are near their place but not on it."""
    size = gray.shape[::-1]
    count = min(len(every), random.choice([1, 3, 5, 8, 8, 8, 12, 16]))
    weights = np.prod(every[:, 2:] - every[:, :2], axis=1).clip(1) ** random.choice([0, 0, 0.5])
    true = on_image(random.choice(every, count, replace=False, p=weights / weights.sum()), size)
    is_moved = random.random(count) < random.choice([0, 0, 0.1, 0.3, 0.5, 0.8, 1, 1])
    exact = on_image(np.where(is_moved[:, None], misplaced(true, size, random), true), size)
    errors, boxes = np.abs(exact - true).max(axis=1), on_image(rough(exact, random), size)
    found = Examples(
        np.rint(patches(gray, boxes) * LEVELS).astype(np.int8),
        measures(gray, boxes),
        (errors > MIN_WRONG_ERROR).astype(np.float32),
        ((true - boxes) * INWARD).astype(np.float32),
    )
    return Examples(*(array[(errors < MAX_RIGHT_ERROR) | (errors > MIN_WRONG_ERROR)] for array in found))


def rough(boxes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With noise, which may grow with a box's size, and perhaps with a margin."""
    noise = random.choice([0.5, 1, 2, 2, 3, 5, 5])
    if random.random() < 0.2:
        extents = np.tile(boxes[:, 2:] - boxes[:, :2], 2).clip(0, 400)
        noise = np.hypot(noise, extents * random.uniform(0, 0.015))
    boxes = boxes + random.standard_t(12, boxes.shape) * noise
    if random.random() < 0.35:
        boxes -= random.uniform(0, 1, boxes.shape) ** 0.3 * random.uniform(1, 10) * INWARD
    return boxes


def misplaced(boxes: np.ndarray, size: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """The boxes shifted, resized, with one side or one axis wrong, or anywhere."""
    count, extents = len(boxes), np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    moves = random.choice([-1, 1], (count, 2)) * random.lognormal(3.1, 0.6, (count, 2))
    if random.random() < 0.3:
        moves = moves[:1] * random.uniform(0.7, 1.3, (count, 1))
    axis = np.tile(np.eye(2)[random.integers(2)], 2)
    shares_and_ways = [
        (0.14, boxes + np.tile(moves * np.eye(2)[random.integers(2, size=count)], 2)),
        (0.12, boxes + np.tile(moves, 2) * axis),
        (0.2, boxes + np.tile(moves * random.random((count, 2)) ** 0.5, 2)),
        (0.08, boxes + extents * INWARD * random.uniform(-0.45, 0.3, (count, 1))),
        (0.07, boxes + extents * INWARD * axis * random.uniform(-0.8, 0.3)),
        (0.06, boxes + np.eye(4)[random.integers(4, size=count)] * moves[:, :1] * 1.5),
        (0.08, boxes - np.eye(4)[random.integers(4)] * extents * INWARD * random.uniform(-0.5, 1.2)),
        (0.07, np.where(axis, random.permutation(boxes), boxes)),
        (0.05, boxes + random.uniform(-1, 1, boxes.shape) * random.uniform(12, 35)),
        (0.13, scattered(boxes, size, random)),
    ]
    shares, ways = zip(*shares_and_ways, strict=True)
    chosen = random.choice(len(ways), count if random.random() < 0.4 else 1, p=shares)
    return np.array(ways)[chosen, np.arange(count)]


def loss(scores: torch.Tensor, batch: Examples, prior_odds: float) -> torch.Tensor:
    """Of telling wrong boxes from right ones, and wrong sides, and of each true side's place."""
    box = functional.binary_cross_entropy_with_logits(scores[:, 0] + prior_odds, batch.is_wrong)
    is_off, is_seen = batch.offsets.abs() > MIN_WRONG_ERROR, batch.offsets.abs() < MAX_SEEN_OFFSET
    sides = functional.binary_cross_entropy_with_logits(scores[:, 1:5], is_off.float())
    places = functional.smooth_l1_loss(scores[:, 5:][is_seen], batch.offsets[is_seen] / 8, beta=0.25)
    return 2 * box + 0.5 * sides + 0.7 * places


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    folders = [folder for folder in sorted(arguments.corpus.iterdir()) if folder.name not in PHOTOS]
    replies = (each for folder in folders for each in examples(folder, random))
    every = Examples(*map(np.concatenate, zip(*replies, strict=True)))
    prior_odds = float(np.log(every.is_wrong.mean() / (1 - every.is_wrong.mean())))
    network = Trainable(NETWORK, WIDTHS, HIDDEN, outputs=9)

    def next_loss() -> torch.Tensor:
        rows = random.integers(len(every.patches), size=BATCH)
        batch = Examples(*(torch.from_numpy(array[rows]) for array in every))
        return loss(network(batch.patches / LEVELS, batch.measures), batch, prior_odds)

    network.fit(next_loss, STEPS)
    network.save()


if __name__ == "__main__":
    main()
