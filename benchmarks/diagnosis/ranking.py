"""How well suspicion ranks moved boxes above right ones, as the area under the ROC curve.

python -m benchmarks.diagnosis.ranking CORPUS/held-out
"""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.diagnosis.faults import NONE, Scene, load, moved, planted, roughened
from workbench.diagnosis.suspicion import suspicion


def area(scenes: list[Scene], roughness: str, random: np.random.Generator) -> float:
    """A quarter of the boxes are moved by 30 to 80% of their size."""
    scores, wrong = [], []
    for scene in scenes * 4:
        boxes = roughened(scene, 10, roughness, "standard", random)
        chosen = random.random(len(boxes)) < 0.25
        boxes[chosen] = moved(boxes[chosen], scene.picture.size, random)
        scores += suspicion(planted(scene.picture, boxes, NONE[0], "standard", 0)).boxes
        wrong += chosen.tolist()
    leads = np.compress(wrong, scores)[:, None] - np.compress(np.logical_not(wrong), scores)
    return float(np.sign(leads).mean() + 1) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    print("| kind | as labelled | 2 px of noise | 5 px of noise |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_CACHE"]:
        for folder in sorted(parser.parse_args().corpus.iterdir()):
            scenes, random = load(folder)[:20], np.random.default_rng(0)
            areas = [f"{area(scenes, roughness, random):.3f}" for roughness in ("exact", "2 px", "5 px")]
            print(f"| {folder.name} | {' | '.join(areas)} |", flush=True)


if __name__ == "__main__":
    main()
