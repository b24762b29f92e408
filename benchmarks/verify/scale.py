"""Verification through Python, the gallery and the command line, as the input grows.

    python -m benchmarks.verify.scale CORPUS/held-out

Every figure is processor time. One value in ten has a changed digit.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image

import workbench as wb
from benchmarks.timing import duration, header, row
from benchmarks.verify.claims import CorpusPage, pages
from workbench import cli


def marks_of(page: CorpusPage, zoom: float = 1) -> list[dict]:
    right, digit = ([claim for claim in page.claims if claim.fault == each] for each in ("right", "digit"))
    return [
        {"label": "value", "text": claim.text, "bbox": [zoom * edge for edge in claim.box]}
        for claim in right[:9] + digit[:1]
    ]


def copies(page: CorpusPage, count: int, folder: Path) -> list[dict]:
    """Records for `count` files that each hold `page`."""
    names = [f"{number}{page.path.suffix}" for number in range(count)]
    for name in names:
        shutil.copy(page.path, folder / name)
    return [{"image": name, "dpi": page.dpi, "boxes": marks_of(page)} for name in names]


def enlarged(page: CorpusPage, zoom: int, folder: Path) -> list[dict]:
    """The record of `page` with `zoom` times as many pixels along each edge."""
    with Image.open(page.path) as image:
        image.resize((zoom * image.width, zoom * image.height), Image.Resampling.BICUBIC).save(
            folder / "0.jpg"
        )
    return [{"image": "0.jpg", "boxes": marks_of(page, zoom)}]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(name: str, write: Callable[[Path], list[dict]]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, results = Path(scratch), Path(scratch, "results.jsonl")
        os.environ["WORKBENCH_CACHE"] = str(folder / "cache")
        results.write_text("".join(json.dumps(record) + "\n" for record in write(folder)))
        batch = wb.load(results, folder, model="standard", mapped=True)
        first = seconds(lambda: repr(batch.verify()))
        again = seconds(lambda: repr(batch.verify()))
        gallery = batch.verify().gallery()
        opening = seconds(lambda: gallery.widget.on_page(""))
        choice = seconds(lambda: (gallery.widget.on_settle(0, "claude"), gallery.widget.on_status("", [0])))
        command = ["verify", str(results), "--images", scratch, "--model", "standard", "--mapped", "--json"]
        with (
            contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            command_line = seconds(lambda: cli.main(command))
    row(name, *map(duration, (first, again, opening, choice, command_line)))


def main(folder: Path) -> None:
    layer, scan = next(pages(folder / "layer-forms")), next(pages(folder / "faxes"))
    header("Input", "`verify()`", "Again", "First page of doubts", "One choice", "`verify --json`, cached")
    measure("1 text layer", lambda out: copies(layer, 1, out))
    for count in (100, 1000):
        measure(f"{count:,} text layers", lambda out, count=count: copies(layer, count, out))
    measure("1 fax", lambda out: copies(scan, 1, out))
    measure("10 faxes", lambda out: copies(scan, 10, out))
    for zoom in (3, 10):
        measure(f"1 fax at {90 * zoom} dpi", lambda out, zoom=zoom: enlarged(scan, zoom, out))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
