"""Numbers whose decimal point or minus has faded: `python -m benchmarks.verify.faded`.

Ordinary wear seldom takes a point away altogether, so here it is drawn faint, or left out, before the wear.
"""

from __future__ import annotations

import argparse
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.timing import header, row
from benchmarks.verify import corpus, layouts, wear
from benchmarks.verify.accuracy import share
from benchmarks.verify.claims import Claim, noisy
from workbench.io.images.opening import open_image
from workbench.text.ocr_reader import OcrReader

CASES = (
    "A whole number, right",
    "An amount, right",
    "A whole number, with a point added",
    "An amount whose point is faint, without it",
    "An amount whose point has vanished, without it",
    "An amount whose minus is faint, without it",
)
WEAR = {"Scanned": wear.scanned, "Till roll": wear.till_roll, "Faxed": wear.faxed}
COLUMNS, ROWS = 6, 8
CELL = 400, 110
"""In the pixels of the clean page."""


def case_of(case: str, random: Random) -> tuple[str, str, dict[str, int]]:
    """What is printed, what is claimed, and the shade of any character that is not black."""
    whole = str(round(10 ** random.uniform(0, 3)))
    amount = (
        f"{whole}.{random.randrange(100):02}"
        if random.random() < 0.8
        else f"{whole}.{random.randrange(1, 10)}"
    )
    digits, faint = amount.replace(".", ""), random.randint(110, 190)
    options = (
        (digits, digits, {}),
        (amount, amount, {}),
        (digits, amount, {}),
        (amount, digits, {".": faint}),
        (amount, digits, {".": 255}),
        (f"-{amount}", amount, {"-": faint}),
    )
    return options[CASES.index(case)]


def page(worn: Callable, random: Random) -> tuple[Image.Image, list[Claim]]:
    """Numbers in one font. Each claim's `fault` is its case."""
    families = [name for part in layouts.FONTS.values() for name in part["receipt"] + part["form"]]
    file = subprocess.check_output(["fc-match", "--format=%{file}", random.choice(families)], text=True)
    font = ImageFont.truetype(file, round(random.uniform(11, 14.5) * wear.CLEAN_DPI / 96))
    image = Image.new("L", ((COLUMNS + 1) * CELL[0], (ROWS + 2) * CELL[1]), 255)
    draw, cases, boxes = ImageDraw.Draw(image), [], []
    for index in range(COLUMNS * ROWS):
        case = CASES[index % len(CASES)]
        text, claimed, shades = case_of(case, random)
        left, top = (index // ROWS + 0.5) * CELL[0], (index % ROWS + 1) * CELL[1]
        for part in re.finditer(r"[0-9]+|.", text):
            at = left + font.getlength(text[: part.start()]), top
            draw.text(at, part[0], shades.get(part[0], 0), font)
        cases.append((case, claimed, text))
        boxes.append(draw.textbbox((left, top), text, font))
    image, true_boxes = worn(image, np.array(boxes, float), random)
    return image, [
        Claim(case, claimed, noisy(box, random), text, box)
        for (case, claimed, text), box in zip(cases, true_boxes.tolist(), strict=True)
    ]


def main(pages: int = 8) -> None:
    matched = defaultdict(list)
    for name, worn in WEAR.items():
        random = Random(f"faded/{name}/{corpus.SEED}")
        for _ in range(pages):
            image, claims = page(worn, random)
            reader = OcrReader(open_image(image), [(claim.text, claim.box) for claim in claims[:ROWS]])
            for claim in claims:
                check = reader.check_box("value", claim.text, claim.box, search=False)
                matched[claim.fault, name].append(check.status == "match")
    header("Called a match", *WEAR)
    for case in CASES:
        row(case, *(share(matched[case, name]) for name in WEAR))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=8, help="with each kind of wear")
    main(parser.parse_args().pages)
