"""Add real scans to a corpus: `python -m benchmarks.verify.scans CORPUS SOURCES`.

SOURCES holds the unpacked source archives that the README lists. The scans are their authors' work and are
not kept here. `scans.json` has the model-labelled values of each, with boxes in the scan's own pixels.
"""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


def main(out: Path, sources: Path) -> None:
    truths = defaultdict(list)
    for scan in json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8")):
        folder, name = out / scan["part"] / "real-scans", Path(scan["file"]).stem + ".png"
        folder.mkdir(parents=True, exist_ok=True)
        image = ImageOps.exif_transpose(Image.open(sources / scan["file"])).convert("L")
        image.resize(scan["size"], Image.Resampling.LANCZOS).save(folder / name)
        scale = np.tile(np.divide(scan["size"], image.size), 2)
        values = [
            {"text": text, "box": (box * scale).round(2).tolist(), "pitch": scan["pitch"] * scale[1]}
            for text, *box in scan["values"]
        ]
        truths[folder].append({"image": name, "dpi": None, "values": values})
    for folder, pages in truths.items():
        (folder / "truth.json").write_text(json.dumps(pages))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("sources", type=Path)
    arguments = parser.parse_args()
    main(arguments.out, arguments.sources)
