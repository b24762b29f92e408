"""Build the images that diagnosis is measured on: a folder for each kind, with COCO truth.

    python -m benchmarks.diagnosis.corpus OUT --data DATA --docs /usr/share

DATA holds `pages`, `photos` and `cells`, each with `images/` and `truth.json`. DOCS is a tree with
Debian's python3.11-doc, apache2-doc, sqlite3-doc, r-doc-pdf, gnuplot-doc and debian-reference-en, and
the packages that `collages` lists.
"""

from __future__ import annotations

import argparse
import io
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from random import Random

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter
from playwright.sync_api import Browser, sync_playwright

from benchmarks.diagnosis import layouts
from benchmarks.diagnosis.collages import Collages

COUNT, LONG_EDGE = 20, 3300
COUNTS = {
    "tuning/collages": 180,
    "tuning/statements": 70,
    "tuning/reports": 50,
    "tuning/reference": 30,
    "tuning/journals": 50,
    "held-out/cells": 40,
}
SCREENS = ((1440, 900, 2), (1920, 1080, 2), (1512, 982, 2), (1920, 1080, 1))
PAPER = ((850, 1100, 3), (827, 1169, 3))
SMALL_PAPER, SMALL_SCREENS = ((850, 1100, 2), (600, 1100, 2)), ((1440, 900, 1), (1280, 720, 2))
INLINE, BLOCKS = "a, button, input, select, code, pre, img", "h1, h2, h3, p, li, dt, td, th, pre"
DARK = "html { filter: invert(0.9) hue-rotate(180deg); background: white }"
TARGETS = """selector => [...document.querySelectorAll(selector)]
    .filter(node => node.matches(".t")
        || node.getClientRects().length == 1 && (node.innerText || node.type || "").trim())
    .map(node => [node, node.getBoundingClientRect()])
    .filter(([node, r]) => r.width > 12 && r.height > 8 && r.left >= 0 && r.top >= 0
        && r.right <= innerWidth && r.bottom <= innerHeight
        && (node.matches(".t")
            || node.contains(document.elementFromPoint(r.left + r.width / 2, r.top + r.height / 2))))
    .map(([, r]) => [r.left, r.top, r.right, r.bottom])"""

Labelled = tuple[Image.Image, np.ndarray]


def scanned(image: Image.Image, boxes: np.ndarray, random: Random) -> Labelled:
    """Skew, blur, dim and speckle a page. Each box becomes the bounds of its turned corners."""
    degrees, noise = random.uniform(-0.8, 0.8), np.random.default_rng(random.getrandbits(32))
    image = image.convert("L").rotate(degrees, Image.Resampling.BILINEAR, fillcolor=image.getpixel((0, 0))[0])
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(random.uniform(0.6, 1.8))), np.float32)
    pixels = pixels * np.linspace(0.7, 0.85, image.width) + 30 + noise.normal(0, 7, pixels.shape)
    pixels[noise.random(pixels.shape) < 4e-4] = 0
    cos, sin, centre = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), np.divide(image.size, 2)
    corners = (boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] - centre) @ [[cos, -sin], [sin, cos]] + centre
    return Image.fromarray(pixels.clip(0, 255).astype("u1")), np.hstack([corners.min(1), corners.max(1)])


def at_low_resolution(image: Image.Image, boxes: np.ndarray, random: Random) -> Labelled:
    """A page that was kept at 65 to 100 dpi, and then enlarged."""
    kept, size = (
        tuple(np.int_(np.multiply(image.size, edge / max(image.size))))
        for edge in (random.uniform(720, 1100), 2000)
    )
    enlarged = image.resize(kept, Image.Resampling.BOX).resize(size, Image.Resampling.BICUBIC)
    return enlarged, boxes * np.tile(np.divide(size, image.size), 2)


def captured(browser: Browser, screen: tuple[int, int, int], load: Callable, selector: str) -> Labelled:
    width, height, ratio = screen
    with browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=ratio) as page:
        load(page)
        boxes = np.reshape(page.evaluate(TARGETS, selector), (-1, 4)) * ratio
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB"), boxes


def sites(
    browser: Browser, files: list[Path], random: Random, selector: str, style: str = "html {}"
) -> Iterator[Labelled]:
    for file in random.sample(files, len(files)):

        def load(page, file=file):
            page.context.set_offline(True)
            page.goto(file.as_uri())
            page.add_style_tag(content=style)

        yield captured(browser, random.choice(SCREENS), load, selector)


def drawn(browser: Browser, layout: Callable, screens: tuple, random: Random) -> Iterator[Labelled]:
    while True:
        yield captured(browser, random.choice(screens), lambda page: page.set_content(layout(random)), ".t")


def printed(files: list[Path], random: Random) -> Iterator[Labelled]:
    """Pages of real PDFs, with the box of each run of text."""
    documents = [pypdfium2.PdfDocument(file) for file in files]
    while True:
        document = random.choice(documents)
        page = document[random.randrange(len(document))]
        text, scale = page.get_textpage(), LONG_EDGE / max(page.get_size())
        runs = np.reshape([text.get_rect(index) for index in range(text.count_rects())], (-1, 4))
        boxes = (runs[:, [0, 3, 2, 1]] * [1, -1, 1, -1] + [0, page.get_height()] * 2) * scale
        yield (
            page.render(scale).to_pil().convert("RGB"),
            boxes[(boxes[:, 2:] - boxes[:, :2] > (60, 18)).all(1)],
        )


def pasted(share: Path, random: Random) -> Iterator[Labelled]:
    collages = Collages(share, np.random.default_rng(random.getrandbits(32)))
    while True:
        pixels, boxes = collages.any()
        image = Image.fromarray(pixels)
        yield image.resize((image.width * 3, image.height * 3), Image.Resampling.BICUBIC), boxes * 3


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
        image.save(folder / name, quality=88)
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

    library = files("doc/python3.11/html/library/*.html")
    manuals = files("doc/apache2-doc/manual/en/mod/*.html", "doc/sqlite3/lang_*.html")
    reference = files("doc/opencv-doc/opencv4/html/d?/d*/*.html")
    books = files("doc/gnuplot/gnuplot.pdf", "debian-reference/*.en.pdf")
    kinds = {
        "tuning/collages.jpg": pasted(docs, random),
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
