"""Simulated answers for the pages of a corpus: right values in noisy boxes, and planted faults."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from workbench.data.item import Item
from workbench.data.marks import Mark, Marks
from workbench.io.images.opening import open_image

NOISE = 4
"""Each side of a box is off by up to this many pixels."""
WRONG_ROWS = 5
"""On each page."""
LOOKS_LIKE = dict(zip("0123456789", "8778965134", strict=True))


class Claim(NamedTuple):
    fault: str
    """right, digit (one is changed), shortened (a first digit, a sign or a point is lost) or row."""
    text: str
    box: list[float]
    true_text: str
    true_box: list[float]


class CorpusPage(NamedTuple):
    path: Path
    dpi: float | None
    claims: list[Claim]

    def item(self, claims: list[Claim]) -> Item:
        marks = Marks(Mark(claim.box, "value", claim.text) for claim in claims)
        return Item.of(open_image(self.path, dpi=self.dpi), marks, tier="standard", mapped=True)


def pages(folder: Path) -> Iterator[CorpusPage]:
    for page in json.loads((folder / "truth.json").read_text()):
        random, claims = Random(f"{folder.name}/{page['image']}"), []
        for index, value in enumerate(page["values"]):
            text, true_box = value["text"], value["box"]
            box = noisy(true_box, random)
            texts = {
                "right": text,
                "digit": with_changed_digit(text, random),
                "shortened": shortened(text, random),
            }
            claims += [Claim(fault, each, box, text, true_box) for fault, each in texts.items() if each]
            if index < WRONG_ROWS:
                shift = random.choice([-2, -1, 1, 2]) * value["pitch"]
                claims.append(
                    Claim("row", text, [box[0], box[1] + shift, box[2], box[3] + shift], text, true_box)
                )
        yield CorpusPage(folder / page["image"], page["dpi"], claims)


def noisy(box: list[float], random: Random) -> list[float]:
    while True:
        moved = [edge + random.uniform(-NOISE, NOISE) for edge in box]
        if moved[2] - moved[0] > 2 and moved[3] - moved[1] > 2:
            return moved


def with_changed_digit(text: str, random: Random) -> str | None:
    """Half of the time the new digit is one that looks like the old."""
    places = [digit.start() for digit in re.finditer(r"[0-9]", text)]
    if not places:
        return None
    at = random.choice(places)
    digit = random.choice([LOOKS_LIKE[text[at]], random.choice("0123456789".replace(text[at], ""))])
    return text[:at] + digit + text[at + 1 :]


def shortened(text: str, random: Random) -> str | None:
    if not re.fullmatch(r"[-(]?[0-9.,]*[0-9][.,][0-9]{1,2}\)?", text):
        return None
    if text[0] in "-(":
        return text.strip("-()")
    options = [re.sub(r"[.,](?=[0-9]+$)", "", text)]
    if re.match(r"[0-9]{2}", text):
        options.append(text[1:])
    return random.choice(options)
