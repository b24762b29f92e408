"""Fit `workbench/diagnosis/evidence/things.npz` to collages and to 20 real images of cells.

It needs PyTorch, and takes about 15 minutes.

python -m benchmarks.diagnosis.train_things CORPUS/tuning /usr/share
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from benchmarks.diagnosis.collages import SIZE, Collages, Labelled
from benchmarks.diagnosis.convolutional import Trainable
from benchmarks.diagnosis.faults import load
from workbench.diagnosis.evidence import things
from workbench.diagnosis.evidence.outlines import INWARD
from workbench.diagnosis.evidence.patches import Patches, spans
from workbench.geometry.spaces import Size
from workbench.io.images.pixels import decode

SCENES = 3000
CELL_REPEATS = 20
"""Each real image of cells is used this many times."""
NEAR, STRAY = 110, 70
"""Boxes on each scene that are about right, and that are anywhere."""
WIDTHS = (16, 32, 48, 48)
HIDDEN = 160
BATCH = 256
STEPS = 4500
LABEL_NOISE = 0.014
"""As a share of the span: how far people disagree on where a thing ends."""


class Examples(NamedTuple):
    patches: np.ndarray
    sizes: np.ndarray
    is_near: np.ndarray
    offsets: np.ndarray
    """From each side inward to the true one, as shares of the span."""


def examples_of(pixels: np.ndarray, boxes: np.ndarray, zoom: float, random: np.random.Generator) -> Examples:
    """`zoom` is how many working pixels stand for one of the scene."""
    size, true = np.multiply(pixels.shape[1::-1], zoom), boxes[random.integers(len(boxes), size=NEAR + STRAY)]
    true = true * zoom
    extents = true[NEAR:, 2:] - true[NEAR:, :2]
    corners = random.uniform(-0.03, 1.03, extents.shape) * (size - extents)
    true[NEAR:] = np.hstack([corners, corners + extents])
    rough = true + random.normal(0, things.ROUGHNESS, true.shape) * np.tile(spans(true), 2)
    rough[:, 2:] = np.maximum(rough[:, 2:], rough[:, :2] + 2)
    offsets = (true - rough) * INWARD / np.tile(spans(rough), 2)
    patches = Patches(pixels, size).of(rough).astype(np.float16)
    return Examples(patches, things.sizes(rough), np.arange(len(true)) < NEAR, offsets.astype(np.float32))


def examples(scenes: Iterable[Labelled], random: np.random.Generator) -> Examples:
    found = [examples_of(*scene, random.uniform(1, 2.6), random) for scene in scenes if len(scene[1])]
    return Examples(*map(np.concatenate, zip(*found, strict=True)))


def real_cells(corpus: Path) -> list[Labelled]:
    return [
        (decode(scene.picture, Size(*SIZE)), scene.boxes * np.tile(np.divide(SIZE, scene.picture.size), 2))
        for scene in load(corpus / "more-cells")
    ]


def varied(batch: Examples, random: np.random.Generator) -> Examples:
    """Mirrored, turned, and in other colours."""
    patches, sizes, is_near, offsets = batch
    patches = torch.from_numpy(patches).float()
    if random.random() < 0.5:
        patches, offsets = patches.flip(2), offsets[:, [2, 1, 0, 3]]
    if random.random() < 0.3:
        patches, offsets = patches.flip(1), offsets[:, [0, 3, 2, 1]]
    if random.random() < 0.3:
        patches, sizes, offsets = (
            patches.transpose(1, 2).contiguous(),
            sizes[:, [1, 0]],
            offsets[:, [1, 0, 3, 2]],
        )
    mixing = np.tile(np.eye(5, dtype=np.float32), (len(sizes), 1, 1))
    mixing[:, :3, :3] += random.normal(0, 0.12, (len(sizes), 3, 3))
    mixing[:, 0] *= random.choice([1, 1, -1], (len(sizes), 1))
    mixing[:, 1:3] *= random.choice([1, -1], (len(sizes), 1, 1))
    patches = (patches.flatten(1, 2) @ torch.from_numpy(mixing)).view(patches.shape)
    return Examples(patches, *map(torch.from_numpy, (sizes, is_near, offsets)))


def loss(scores: torch.Tensor, batch: Examples) -> torch.Tensor:
    """Of telling near boxes from stray ones, and of each true side's place."""
    thing = functional.binary_cross_entropy_with_logits(
        scores[:, 0] + np.log(NEAR / STRAY), batch.is_near.float()
    )
    places = scores[batch.is_near, 1:].view(-1, len(things.OFFSETS)) + torch.from_numpy(np.log(things.CHANCE))
    misses = batch.offsets[batch.is_near].reshape(-1, 1) - torch.from_numpy(things.OFFSETS).float()
    targets = (-0.5 * (misses / LABEL_NOISE).square()).softmax(1)
    return 1.5 * thing + 2 * functional.cross_entropy(places, targets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("share", type=Path, help="the tree that holds the pictures that `collages` lists")
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    collages = Collages(arguments.share, random)
    scenes = chain((collages.any() for _ in range(SCENES)), real_cells(arguments.corpus) * CELL_REPEATS)
    every = examples(scenes, random)
    network = Trainable(things.NETWORK, WIDTHS, HIDDEN, outputs=1 + 4 * len(things.OFFSETS))

    def next_loss() -> torch.Tensor:
        rows = random.integers(len(every.sizes), size=BATCH)
        batch = varied(Examples(*(array[rows] for array in every)), random)
        return loss(network(batch.patches, batch.sizes), batch)

    network.fit(next_loss, STEPS)
    network.save()


if __name__ == "__main__":
    main()
