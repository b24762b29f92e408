"""Screenshots with the boxes that the browser gives, and pages of PDFs with those that pdfium gives."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from random import Random

import numpy as np
import pypdfium2
from PIL import Image
from playwright.sync_api import Browser, Page
from scipy.sparse.csgraph import connected_components

from benchmarks.diagnosis.wear import Labelled

LONG_EDGE = 3300
SCREENS = ((1440, 900, 2), (1920, 1080, 2), (1512, 982, 2), (1920, 1080, 1))
OTHER_SCREENS = ((1440, 900, 1), (1280, 720, 1), (1920, 1080, 1), (1024, 768, 1), (412, 900, 2))
INLINE, BLOCKS = "a, button, input, select, code, pre, img", "h1, h2, h3, p, li, dt, td, th, pre"
WORDS, LINES, PARAGRAPHS = (0.1, -0.6), (0.9, -0.6), (0.9, 0.5)
"""Reaches for `grouped_print`."""
TEXT = "#text"
"""In place of a selector: each run of text."""
DARK = "html { filter: invert(0.9) hue-rotate(180deg); background: white }"
_TARGETS = """selector => {
    const found = [];
    if (selector == "#text") {
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
        for (let node; (node = walker.nextNode()) && found.length < 20000; ) {
            range.setStart(node, Math.max(node.data.search(/\\S/), 0));
            range.setEnd(node, node.data.trimEnd().length);
            for (const r of range.getClientRects()) found.push([node.parentElement, r]);
        }
    }
    for (const node of document.querySelectorAll(selector)) {
        const hasText = node.getClientRects().length == 1 && (node.innerText || node.type || "").trim();
        if (node.matches(".t") || hasText) found.push([node, node.getBoundingClientRect()]);
    }
    return found
        .filter(([node, r]) => r.width > 12 && r.height > 8 && r.left >= 0 && r.top >= 0
            && r.right <= innerWidth && r.bottom <= innerHeight
            && (node.matches(".t")
                || node.contains(document.elementFromPoint(r.left + r.width / 2, r.top + r.height / 2))))
        .map(([, r]) => [r.left, r.top, r.right, r.bottom]);
}"""


def captured(browser: Browser, screen: tuple[int, int, int], load: Callable, selector: str) -> Labelled:
    width, height, ratio = screen
    page = _page(browser, ratio)
    page.set_viewport_size({"width": width, "height": height})
    load(page)
    boxes = np.reshape(page.evaluate(_TARGETS, selector), (-1, 4)) * ratio
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB"), boxes


@cache
def _page(browser: Browser, ratio: int) -> Page:
    """Opening a page takes longer than a screenshot does."""
    return browser.new_page(device_scale_factor=ratio, offline=True)


def sites(
    browser: Browser, files: list[Path], random: Random, selector: str, style: str = "html {}"
) -> Iterator[Labelled]:
    for file in random.sample(files, len(files)):

        def load(page, file=file):
            page.goto(file.as_uri())
            page.add_style_tag(content=style)

        yield captured(browser, random.choice(SCREENS), load, selector)


def varied_sites(
    browser: Browser, sites: list[list[Path]], random: Random, selector: str
) -> Iterator[Labelled]:
    """Any part of any page of each site in turn, on screens down to a phone's. One in five is dark."""

    def load(page, file: Path) -> None:
        page.goto(file.as_uri())
        page.add_style_tag(content=DARK if random.random() < 0.2 else "html {}")
        share = random.choice((0, random.random()))
        page.evaluate(f"scrollTo({{top: {share} * document.body.scrollHeight, behavior: 'instant'}})")

    for files in cycle(sites):
        yield captured(
            browser, random.choice(OTHER_SCREENS), partial(load, file=random.choice(files)), selector
        )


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


def grouped_print(files: list[Path], random: Random, reach: tuple[float, float]) -> Iterator[Labelled]:
    """Pages of real PDFs at 2000 px, with a box for each group of characters.

    Characters go together across gaps of up to `reach`, across and down, as a share of their font's height.
    """
    while True:
        document = pypdfium2.PdfDocument(random.choice(files))
        page = document[random.randrange(len(document))]
        text, scale = page.get_textpage(), 2000 / max(page.get_size())
        shown = [at for at in range(text.count_chars()) if text.get_text_range(at, 1).strip()]
        if page.get_rotation() or any(page.get_cropbox()[:2]) or not 50 < len(shown) < 4000:
            continue
        tight, loose = (
            np.array([text.get_charbox(at, loose) for at in shown])[:, [0, 3, 2, 1]] * [1, -1, 1, -1]
            + [0, page.get_height()] * 2
            for loose in (False, True)
        )
        boxes = _bounds(tight, _groups(loose, reach)) * scale
        image = page.render(scale).to_pil().convert("RGB")
        is_kept = (boxes[:, 2:] - boxes[:, :2] > (24, 10)) & (boxes[:, :2] > 0) & (boxes[:, 2:] < image.size)
        yield image, boxes[is_kept.all(axis=1)]


def _groups(boxes: np.ndarray, reach: tuple[float, float]) -> np.ndarray:
    heights = boxes[:, 3:] - boxes[:, 1:2]
    low, high = boxes[:, :2] - heights * reach / 2, boxes[:, 2:] + heights * reach / 2
    overlaps = [
        (low[:, None, axis] < high[:, axis]) & (high[:, None, axis] > low[:, axis]) for axis in (0, 1)
    ]
    return connected_components(overlaps[0] & overlaps[1], directed=False)[1]


def _bounds(boxes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    parts = [boxes[groups == group] for group in np.unique(groups)]
    return np.array([(*part[:, :2].min(axis=0), *part[:, 2:].max(axis=0)) for part in parts])
