"""Build the pages that verification is measured on, each with its values and their exact boxes.

    python -m benchmarks.verify.corpus OUT --docs /usr/share

DOCS is a tree with Debian's python3.11-doc, apache2-doc, sqlite3-doc, r-doc-pdf, gnuplot-doc and
debian-reference-en. The README names the fonts.
"""

from __future__ import annotations

import argparse
import io
import json
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pypdfium2
from playwright.sync_api import Browser, sync_playwright

from benchmarks.verify import layouts, wear

PAGES = {"tuning": 5, "held-out": 10}
"""Of each kind."""
SEED = 3
"""Raise it for new pages once a threshold has been set by looking at the held-out ones."""
VALUES = 20
"""On each page, at most."""
LAYER_DPI = 144
LETTER, ROLL = (816, 1056), (300, 460)
SOURCES = {
    "tuning": (["R/doc/manual/R-*.pdf"], ["doc/python3.11/html/library/*.html"]),
    "held-out": (
        ["doc/gnuplot/gnuplot.pdf", "debian-reference/*.en.pdf"],
        ["doc/apache2-doc/manual/en/mod/*.html", "doc/sqlite3/lang_*.html"],
    ),
}
MARKED_VALUES = """() => [...document.querySelectorAll(".v")].map(node => {
    const r = node.getBoundingClientRect(), row = node.closest("tr");
    const pitch = row ? row.offsetHeight : parseFloat(getComputedStyle(node).lineHeight);
    return [node.innerText, [r.left, r.top, r.right, r.bottom], pitch];
})"""
RUNS_OF_WORDS = r"""() => {
    const found = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; node = walker.nextNode();) {
        for (const run of node.data.matchAll(/(?<=\s)\S+( \S+){0,2}(?=\s)/g)) {
            const range = new Range();
            range.setStart(node, run.index);
            range.setEnd(node, run.index + run[0].length);
            const r = range.getBoundingClientRect();
            const isShown = document.elementFromPoint(r.left + r.width / 2, r.top + r.height / 2)
                == node.parentElement;
            const fits = r.bottom < innerHeight && r.right < innerWidth;
            if (isShown && fits && range.getClientRects().length == 1)
                found.push([run[0], [r.left, r.top, r.right, r.bottom], r.height * 1.25]);
        }
    }
    return found;
}"""


class Source(NamedTuple):
    """A one-page PDF, and for each value its text, its box and the distance between rows, in points."""

    pdf: bytes
    values: list[tuple[str, list[float], float]]


def printed(browser: Browser, size: tuple[int, int], load: Callable, script: str) -> Source:
    """A web page as Chromium prints it. The values and their places come from the DOM."""
    with browser.new_page(viewport={"width": size[0], "height": size[1]}) as page:
        page.context.set_offline(True)
        page.emulate_media(media="screen")
        load(page)
        page.add_style_tag(content=f"html {{ width: {size[0]}px; height: {size[1]}px; contain: strict }}")
        values = [
            (text, [0.75 * edge for edge in box], 0.75 * pitch) for text, box, pitch in page.evaluate(script)
        ]
        pdf = page.pdf(width=f"{size[0]}px", height=f"{size[1]}px", print_background=True, page_ranges="1")
    return Source(pdf, values)


def simulated(
    browser: Browser, layout: Callable, size: tuple[int, int], part: str, random: Random
) -> Iterator[Source]:
    while True:
        yield printed(browser, size, lambda page: page.set_content(layout(random, part)), MARKED_VALUES)


def web_pages(browser: Browser, files: list[Path], random: Random) -> Iterator[Source]:
    for file in random.sample(files, len(files)):
        yield printed(browser, (1000, 800), lambda page, file=file: page.goto(file.as_uri()), RUNS_OF_WORDS)


def pdf_pages(files: list[Path], random: Random) -> Iterator[Source]:
    """Pages of real PDFs. The values are runs of up to three words."""
    while True:
        whole, single = pypdfium2.PdfDocument(random.choice(files)), pypdfium2.PdfDocument.new()
        single.import_pages(whole, [random.randrange(len(whole))])
        text, height, values = single[0].get_textpage(), single[0].get_height(), []
        characters = "".join(
            chr(pypdfium2.raw.FPDFText_GetUnicode(text, at)) for at in range(text.count_chars())
        )
        for run in re.finditer(r"(?<!\S)[!-~]+( [!-~]+){0,2}(?!\S)", characters):
            boxes = np.array([text.get_charbox(at) for at in range(*run.span()) if characters[at] != " "])
            (left, bottom), (right, top) = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
            if top - bottom < 16 and (boxes[1:, 0] - boxes[:-1, 2] < 8).all():
                values.append(
                    (run[0], [left - 0.5, height - top - 0.5, right + 0.5, height - bottom + 0.5], 13)
                )
        single.save(saved := io.BytesIO())
        yield Source(saved.getvalue(), values)


def ink_box(clean: np.ndarray, box: np.ndarray) -> list[float] | None:
    """The bounds of the ink inside `box`, leaving out any rule that runs right across it."""
    left, top, right, bottom = box.round().clip(0).astype(int).tolist()
    area = clean[top:bottom, left:right].astype(int)
    if not area.size:
        return None
    ink = np.abs(area - np.median(np.concatenate([area[0], area[-1], area[:, 0], area[:, -1]]))) > 70
    ink[ink.mean(axis=1) > 0.97] = False
    rows, columns = np.nonzero(ink)
    if not len(rows):
        return None
    return [left + columns.min(), top + rows.min(), left + columns.max() + 1, top + rows.max() + 1]


def save(folder: Path, sources: Iterator[Source], worn: Callable | None, count: int, random: Random) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pages, zoom = [], wear.CLEAN_DPI / 72
    while len(pages) < count:
        source = next(sources)
        clean = pypdfium2.PdfDocument(source.pdf)[0].render(zoom).to_pil().convert("L")
        worded = [value for value in source.values if re.match(r"[-(]?\w", value[0])]
        random.shuffle(worded)
        if len(worded) > 3 * VALUES:  # Prose has few numbers, and numbers matter most.
            worded.sort(key=lambda value: not re.search(r"\d", value[0]))
        pixels = np.asarray(clean)
        inked = [
            (text, ink_box(pixels, np.multiply(box, zoom)), pitch) for text, box, pitch in worded[:VALUES]
        ]
        inked = [value for value in inked if value[1]]
        if len(inked) < VALUES / 2:
            continue
        boxes, name = (
            np.array([box for _, box, _ in inked], float),
            f"{len(pages):02}.{'jpg' if worn else 'pdf'}",
        )
        if worn:
            image, boxes = worn(clean, boxes, random)
            image.save(folder / name, quality=80)
            scale = zoom * image.width / clean.width
        else:
            (folder / name).write_bytes(source.pdf)
            boxes, scale = boxes * LAYER_DPI / wear.CLEAN_DPI, LAYER_DPI / 72
        values = [
            {"text": text, "box": box, "pitch": round(pitch * scale, 2)}
            for (text, _, pitch), box in zip(inked, boxes.round(2).tolist(), strict=True)
        ]
        pages.append({"image": name, "dpi": None if worn else LAYER_DPI, "values": values})
    (folder / "truth.json").write_text(json.dumps(pages))
    print(folder, flush=True)


def build(out: Path, docs: Path, browser: Browser, part: str) -> None:
    """Make each kind of `part` that is not there yet. Every kind has its own seed."""
    random = Random()
    books, sites = (
        [file for each in patterns for file in sorted(docs.glob(each))] for patterns in SOURCES[part]
    )
    kinds = {
        "layer-manuals": (pdf_pages(books, random), None),
        "layer-web": (web_pages(browser, sites, random), None),
        "layer-forms": (simulated(browser, layouts.form, LETTER, part, random), None),
        "layer-receipts": (simulated(browser, layouts.receipt, ROLL, part, random), None),
        "layer-japanese": (simulated(browser, layouts.japanese, LETTER, part, random), None),
        "manuals": (pdf_pages(books, random), wear.scanned),
        "web": (web_pages(browser, sites, random), wear.scanned),
        "dark-web": (web_pages(browser, sites, random), wear.dark),
        "receipts": (simulated(browser, layouts.receipt, ROLL, part, random), wear.till_roll),
        "faxes": (simulated(browser, layouts.form, LETTER, part, random), wear.faxed),
        "japanese": (simulated(browser, layouts.japanese, LETTER, part, random), wear.scanned),
    }
    for kind, (sources, worn) in kinds.items():
        if (kind.endswith("manuals") and not books) or (kind.endswith("web") and not sites):
            print(f"{kind} is left out: its documents are not in {docs}")
        elif not (out / part / kind / "truth.json").exists():
            random.seed(f"{part}/{kind}/{SEED}")
            count = PAGES[part] * (2 if kind in ("receipts", "faxes") else 1)
            save(out / part / kind, sources, worn, count, random)


def main(out: Path, docs: Path, parts: list[str]) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for part in parts:
            build(out, docs.resolve(), browser, part)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--docs", type=Path, default=Path("/usr/share"))
    parser.add_argument("--parts", nargs="+", choices=list(PAGES), default=list(PAGES))
    arguments = parser.parse_args()
    main(arguments.out, arguments.docs, arguments.parts)
