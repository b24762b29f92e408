"""Build the images that diagnosis is measured on: a folder for each kind, with COCO truth.

    python -m benchmarks.diagnosis.corpus OUT --data DATA --docs /usr/share

DATA holds `pages`, `photos` and `cells`, each with `images/` and `truth.json`. DOCS is a tree with the
Debian packages that `collages` lists, and these:

    python3.11-doc r-doc-pdf postgresql-doc-15 git-doc python-django-doc debian-handbook nodejs-doc
    erlang-doc maxima-doc libglib2.0-doc ghc-doc libjs-bootstrap5-doc libjs-bootstrap5 qtbase5-doc-html
    rust-doc python-pandas-doc texlive-latex-recommended-doc octave-doc
    apache2-doc sqlite3-doc gnuplot-doc debian-reference-en wireshark-doc libboost1.74-doc pari-doc gap-doc
"""

from __future__ import annotations

import argparse
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from benchmarks.diagnosis import layouts
from benchmarks.diagnosis.captures import (
    BLOCKS,
    DARK,
    INLINE,
    LINES,
    LONG_EDGE,
    PARAGRAPHS,
    SCREENS,
    TEXT,
    WORDS,
    drawn,
    grouped_print,
    printed,
    sites,
    varied_sites,
)
from benchmarks.diagnosis.collages import Collages
from benchmarks.diagnosis.wear import Labelled, at_low_resolution, faxed, scanned, worn

COUNT = 20
COUNTS = {
    "tuning/collages": 180,
    "tuning/pictures": 50,
    "tuning/statements": 70,
    "tuning/reports": 50,
    "tuning/reference": 30,
    "tuning/journals": 50,
    "held-out/cells": 40,
    **{
        f"tuning/many-{kind}": 150 for kind in ("controls", "blocks", "texts", "words", "lines", "paragraphs")
    },
}
PAPER = ((850, 1100, 3), (827, 1169, 3))
SMALL_PAPER, SMALL_SCREENS = ((850, 1100, 2), (600, 1100, 2)), ((1440, 900, 1), (1280, 720, 2))
TUNING_SITES = (
    "doc/postgresql-doc-15/html/*.html",
    "doc/git-doc/*.html",
    "doc/python-django-doc/html/*/*.html",
    "doc/debian-handbook/html/[aejrz][nrauh]-*/*.html",
    "doc/nodejs/api/[b-z]*.html",
    "doc/erlang-doc/lib/*/doc/html/*.html",
    "doc/maxima-doc/html/maxima_[0-9]*.html",
    "gtk-doc/html/g*/*.html",
    "doc/ghc-doc/html/libraries/base*/*.html",
    "doc/libjs-bootstrap5/examples/*/index.html",
    "qt5/doc/qtwidgets/*.html",
    "doc/rust-doc/html/std/*/struct.*.html",
    "doc/python-pandas-doc/html/user_guide/*.html",
)
TUNING_PDFS = ("doc/texlive-doc/latex/*/*.pdf", "doc/octave/*.pdf", "doc/erlang-doc/**/*.pdf")
HELD_OUT_SITES = ("doc/wireshark/*_chunked/*.html", "doc/libboost1.74-doc/doc/html/*/*.html")
HELD_OUT_PDFS = ("pari/doc/*.pdf", "gap/doc/*/*.pdf")


def pasted(share: Path, random: Random) -> Iterator[Labelled]:
    collages = Collages(share, np.random.default_rng(random.getrandbits(32)))
    while True:
        pixels, boxes = collages.any()
        image = Image.fromarray(pixels)
        yield image.resize((image.width * 3, image.height * 3), Image.Resampling.BICUBIC), boxes * 3


def picture_sheets(share: Path, random: Random) -> Iterator[Labelled]:
    collages = Collages(share, np.random.default_rng(random.getrandbits(32)))
    while True:
        pixels, boxes = collages.sheet()
        yield Image.fromarray(pixels), boxes


def enlarged(folder: Path, answers: bool = False, keep: Callable = lambda number: True) -> Iterator[Labelled]:
    """A public set at 3300 px, with its true boxes or with the model-labelled ones."""
    coco = json.loads((folder / "truth.json").read_text())
    lines = (folder / "answers.jsonl").read_text().splitlines() if answers else []
    records = {record["image"]: record for record in map(json.loads, lines)}
    entries = sorted(coco["images"], key=lambda entry: entry["file_name"])
    for entry in (entry for number, entry in enumerate(entries) if keep(number)):
        image = Image.open(folder / "images" / entry["file_name"]).convert("RGB")
        size = np.round(np.multiply(image.size, LONG_EDGE / max(image.size))).astype(int)
        if answers:
            record = records[entry["file_name"]]
            boxes, frame = np.array([box["bbox"] for box in record["boxes"]]), record["sent"]
        else:
            boxes = np.array([box["bbox"] for box in coco["annotations"] if box["image_id"] == entry["id"]])
            boxes, frame = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]), image.size
        yield image.resize(tuple(size), Image.Resampling.BICUBIC), boxes * np.tile(size / frame, 2)


def save(folder: Path, labelled: Iterable[Labelled], suffix: str, count: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    images, annotations = [], []
    for image, boxes in labelled:
        if len(boxes) < (8 if suffix == "png" else 1):
            continue
        number, name = len(images), f"{len(images):02}.{suffix}"
        image.save(folder / name, quality=88, compress_level=2)
        images.append({"id": number, "file_name": name, "width": image.width, "height": image.height})
        sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).round(2).tolist()
        annotations += [{"image_id": number, "bbox": box} for box in sized]
        if len(images) == count:
            break
    (folder / "truth.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    print(folder, flush=True)


def build(out: Path, data: Path, docs: Path, browser: Browser) -> None:
    """Make each kind that is not there yet. Every kind has its own seed."""
    random = Random()

    def scans(pages: Iterable[Labelled]) -> Iterator[Labelled]:
        return (scanned(*page, random) for page in pages)

    def coarse(pages: Iterable[Labelled]) -> Iterator[Labelled]:
        return (at_low_resolution(*page, random) for page in pages)

    def files(*patterns: str) -> list[Path]:
        return sorted(file for pattern in patterns for file in docs.glob(pattern))

    def any_sites(patterns: tuple[str, ...], selector: str) -> Iterator[Labelled]:
        return varied_sites(browser, [files(pattern) for pattern in patterns], random, selector)

    def any_print(
        patterns: tuple[str, ...], reach: tuple[float, float], wear: Callable
    ) -> Iterator[Labelled]:
        return (wear(*page, random) for page in grouped_print(files(*patterns), random, reach))

    library = files("doc/python3.11/html/library/*.html")
    manuals = files("doc/apache2-doc/manual/en/mod/*.html", "doc/sqlite3/lang_*.html")
    reference = files("doc/opencv-doc/opencv4/html/d?/d*/*.html")
    books = files("doc/gnuplot/gnuplot.pdf", "debian-reference/*.en.pdf")
    kinds = {
        "tuning/collages.jpg": pasted(docs, random),
        "tuning/pictures.png": picture_sheets(docs, random),
        "tuning/web.png": sites(browser, library, random, INLINE),
        "tuning/web-blocks.png": sites(browser, library, random, BLOCKS),
        "tuning/scans.jpg": scans(printed(files("R/doc/manual/R-*.pdf"), random)),
        "tuning/forms.jpg": scans(drawn(browser, layouts.form, PAPER, random)),
        "tuning/official.png": drawn(browser, layouts.official, PAPER, random),
        "tuning/articles.jpg": drawn(browser, layouts.article, PAPER, random),
        "tuning/windows.png": drawn(browser, layouts.window, SCREENS, random),
        "tuning/statements.jpg": scans(drawn(browser, layouts.statement, SMALL_PAPER, random)),
        "tuning/reports.png": drawn(browser, layouts.statement, SMALL_SCREENS, random),
        "tuning/reference.png": sites(browser, reference, random, INLINE),
        "tuning/dark-reference.png": sites(browser, reference, random, BLOCKS, DARK),
        "tuning/journals.jpg": coarse(drawn(browser, layouts.journal, ((850, 1100, 1),), random)),
        "tuning/more-tables.png": drawn(browser, layouts.table, SMALL_SCREENS, random),
        "tuning/faxed.jpg": coarse(printed(files("R/doc/manual/R-*.pdf"), random)),
        "tuning/many-controls.png": any_sites(TUNING_SITES, INLINE),
        "tuning/many-blocks.png": any_sites(TUNING_SITES, BLOCKS),
        "tuning/many-texts.png": any_sites(TUNING_SITES, TEXT),
        "tuning/many-words.jpg": any_print(TUNING_PDFS, WORDS, worn),
        "tuning/many-lines.jpg": any_print(TUNING_PDFS, LINES, worn),
        "tuning/many-paragraphs.jpg": any_print(TUNING_PDFS, PARAGRAPHS, worn),
        "tuning/more-cells.jpg": enlarged(data / "cells", keep=lambda number: number % 3 == 0),
        "tuning/other-cells.jpg": enlarged(data / "cells", keep=lambda number: number % 6 == 1),
        "held-out/pages.jpg": enlarged(data / "pages"),
        "held-out/pages-labelled.jpg": enlarged(data / "pages", answers=True),
        "held-out/photos.jpg": enlarged(data / "photos"),
        "held-out/photos-labelled.jpg": enlarged(data / "photos", answers=True),
        "held-out/cells.jpg": enlarged(data / "cells", keep=lambda number: number % 6 in (2, 4, 5)),
        "held-out/dark-web.png": sites(browser, manuals, random, INLINE, DARK),
        "held-out/web-blocks.png": sites(browser, manuals, random, BLOCKS),
        "held-out/other-scans.jpg": scans(printed(books, random)),
        "held-out/other-sites.png": any_sites(HELD_OUT_SITES, INLINE),
        "held-out/faxed-lines.jpg": any_print(HELD_OUT_PDFS, LINES, faxed),
        "held-out/receipts.jpg": scans(drawn(browser, layouts.receipt, ((560, 1100, 3),), random)),
        "held-out/tables.png": drawn(browser, layouts.table, SCREENS, random),
        "held-out/nearly-blank.jpg": scans(drawn(browser, layouts.sparse, PAPER, random)),
    }
    for name, labelled in kinds.items():
        kind, suffix = name.split(".")
        if not (out / kind / "truth.json").exists():
            random.seed(kind)
            save(out / kind, labelled, suffix, COUNTS.get(kind, COUNT))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--docs", type=Path, default=Path("/usr/share"))
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        build(arguments.out, arguments.data, arguments.docs.resolve(), chromium)
