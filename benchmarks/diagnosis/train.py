"""Fit the weights in `workbench/diagnosis/evidence/weights.json` to the tuning images.

    python -m benchmarks.diagnosis.train CORPUS/tuning

Each network is fitted to give the odds of a true mark against a misplaced one.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

import workbench.diagnosis.evidence
from benchmarks.diagnosis.faults import Scene, load, scattered
from workbench.diagnosis.evidence.network import Network, network
from workbench.diagnosis.evidence.outlines import CHANCE, GAIN, GAPS, INWARD
from workbench.diagnosis.evidence.pixels import PixelScorer
from workbench.diagnosis.evidence.support import kernels
from workbench.diagnosis.evidence.working_image import WorkingImage
from workbench.geometry.spaces import Size
from workbench.io.images.pixels import decode

UNITS = {"side": 16, "click": 16}
KINDS = (
    "collages web web-blocks scans forms official articles windows statements reports reference "
    "dark-reference journals more-tables faxed"
).split()
STEPS = 5000
BATCH = {"side": 8, "click": 60}
DECAY = 1e-3
NEAR = np.array([0.7, 0.15, 0.15], np.float32) @ kernels(GAPS.astype(float))[:, :3, 1].T

Examples = tuple[np.ndarray, np.ndarray]
"""The features of true marks and of misplaced ones, with the examples along the second axis."""


def faded(scene: Scene, size: Size, random: np.random.Generator) -> PixelScorer:
    pixels = decode(scene.picture, size, fast=True)
    return PixelScorer(WorkingImage.of((pixels * random.choice([1, 1, 0.7, 0.4])).astype(np.uint8)))


def examples(folder: Path, random: np.random.Generator) -> dict[str, Examples]:
    """From one kind of image, at many scales and contrasts."""
    found: dict[str, list[Examples]] = {"side": [], "click": []}
    scenes = load(folder)
    for scene in scenes * max(1, 60 // len(scenes)):
        size = scene.picture.size.within(*[random.uniform(750, 2000)] * 2)
        edges = faded(scene, size, random)
        every = random.permutation(scene.boxes) * np.tile(np.divide(size, scene.picture.size), 2)
        boxes = every[:14]

        # A side is true even if the sides next to it are loose or a little off.
        slack = random.normal(0, 2.5, boxes.shape) - random.random((len(boxes), 1)) ** 3 * 8 * INWARD
        true, level = (
            edges.outlines.features(boxes + slack * moved) for moved in ([0, 1, 0, 1], [1, 0, 1, 0])
        )
        true[:, :, 1::2] = level[:, :, 1::2]
        nudged = boxes + np.tile(random.normal(0, 60, (len(boxes), 2)), 2)
        stray = np.where(random.random((len(boxes), 1)) < 0.4, nudged, scattered(boxes, size, random))
        found["side"].append(
            tuple(f.reshape(len(f), -1, len(GAPS)) for f in (true, edges.outlines.features(stray)))
        )

        boxes = np.resize(every, (60, 4))
        spread = np.hypot((boxes[:, 2:] - boxes[:, :2]) * random.uniform(0, 0.15, (60, 1)), 2)
        clicks = random.normal((boxes[:, :2] + boxes[:, 2:]) / 2, spread)
        misses = np.where(
            random.random((60, 1)) < 0.5, random.normal(clicks, 100) % size, random.random((60, 2)) * size
        )
        found["click"].append((edges.ink.features(clicks)[..., None], edges.ink.features(misses)[..., None]))
    return {name: tuple(np.hstack(part) for part in zip(*rows, strict=True)) for name, rows in found.items()}


def side_errors(weights: np.ndarray) -> np.ndarray:
    """Slopes of a loss that rewards the log of the odds on true sides, and charges the odds on others."""
    near, anywhere = (weights @ NEAR)[:, None], (weights @ CHANCE + 1)[:, None]
    true, stray = np.split(GAIN * near / anywhere, 2)
    return np.vstack([-true / (true + 0.1), stray]) * weights * (NEAR / near - CHANCE / anywhere)


def logistic_errors(odds: np.ndarray) -> np.ndarray:
    """Slopes of the logistic loss."""
    true, stray = np.split(odds / (1 + odds), 2)
    return np.vstack([true - 1, stray])


def fit(name: str, kinds: list[Examples], errors_of: Callable, random: np.random.Generator) -> Network:
    """Adam, on batches that hold as much of one kind of image as of another."""
    count, width, batch = len(kinds[0][0]), UNITS[name], BATCH[name]
    net = Network(*(random.normal(0, 0.1, shape).astype("f4") for shape in ((width, count), width, count)))
    means, squares = [0 * part for part in net], [0 * part for part in net]
    for step in range(STEPS):
        features = np.hstack(
            [kind[n][:, random.integers(kind[n].shape[1], size=batch)] for n in (0, 1) for kind in kinds]
        )
        errors = errors_of(np.exp(net(features))).ravel() / (batch * len(kinds))
        flat = features.reshape(count, -1)
        units = np.maximum(net.hidden @ flat, 0)
        gradients = ((net.output[:, None] * errors * (units > 0)) @ flat.T, units @ errors, flat @ errors)
        for part, gradient, mean, square in zip(net, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient + DECAY * part - mean)
            square += 0.01 * (gradient**2 - square)
            part -= 0.015 * min(step / 100, 1 - step / STEPS) * mean / (np.sqrt(square) + 1e-4)
    return net


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    folders = [arguments.corpus / kind for kind in sorted(KINDS)]
    path = Path(workbench.diagnosis.evidence.__file__).with_name("weights.json")
    weights = json.loads(path.read_text())

    def save(name: str, fitted: Network) -> None:
        fields = fitted._asdict().items()
        weights[name] = {field: values.astype(float).round(3).tolist() for field, values in fields}
        path.write_text(json.dumps(weights).replace("], ", "],\n") + "\n")
        network.cache_clear()

    kinds = {folder.name: examples(folder, random) for folder in folders}
    chosen = [*kinds.values(), kinds["collages"], kinds["collages"]]
    save("side", fit("side", [kind["side"] for kind in chosen], side_errors, random))
    save("click", fit("click", [kind["click"] for kind in chosen], logistic_errors, random))


if __name__ == "__main__":
    main()
