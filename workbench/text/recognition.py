"""Read one strip of an image, with a box and the recogniser's probabilities for each character."""

from __future__ import annotations

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from workbench.geometry.spaces import Floats
from workbench.text import models
from workbench.text.characters import fold
from workbench.text.gaps import with_gaps
from workbench.text.ink import Mask, character_boxes, dark_on_light, ink_of, upright_rules
from workbench.text.lines import Chances, Line
from workbench.text.strips import Strip

_END_MARGIN = 0.4
"""A strip is read this many heights past each end, where the detector may have left out a sign."""
_LEAST_CHANCE = 0.001
"""Smaller probabilities are not kept."""
_SPACE_CHANCE = 0.2
"""A space that was passed over with this probability is put in."""
_SKIM_STRETCH = 0.6
"""A skimmed line is squeezed to this share of its width."""
_SKIM_CHANCE = 0.85
"""It is read again at its own width if its characters have less than this mean probability."""
_WIDEST = 6000
"""The widest input of the recogniser, in pixels."""


class View(NamedTuple):
    """How a strip is shown to the recogniser. What it misreads in one view, it may read in another."""

    stretch: float = 1
    """The strip is widened by this factor."""
    is_bold: bool = False
    """Thicker strokes join those of broken print."""
    blur: float = 0
    """A radius in the recogniser's pixels. It smooths ragged edges."""


def skim_strip(image: Image.Image, strip: Strip) -> str:
    """Only the text along `strip`, read squeezed, which is quicker, unless its letters are too narrow."""
    pixels = _prepared(image, _with_end_margins(strip))[0]
    for stretch in (_SKIM_STRETCH, 1):
        probabilities = _recognised(pixels, View(stretch))
        best = probabilities.argmax(axis=1)
        printed = np.flatnonzero(best)
        if len(printed) and probabilities[printed, best[printed]].mean() >= _SKIM_CHANCE:
            break
    return "".join(models.alphabet()[entry] for entry, _ in groupby(best.tolist()))


def read_strip(image: Image.Image, strip: Strip, view: View) -> Line | None:
    """The text along `strip`, if any."""
    strip = _with_end_margins(strip)
    pixels, rules = _prepared(image, strip)
    height, width = pixels.shape
    probabilities = _recognised(pixels, view)
    characters, places, chances = _decoded(probabilities)
    printed = [index for index, character in enumerate(characters) if not character.isspace()]
    if not printed:
        return None
    mask, boxes = ink_of(pixels), np.full((len(characters), 4), np.nan)
    centres = places * width / len(probabilities)
    boxes[printed] = character_boxes(mask, centres[printed])
    line = with_gaps(Line("".join(characters), boxes, chances), centres, pixels, mask, rules)

    xs = strip.left + line.boxes[:, ::2] * (strip.right - strip.left) / width
    middles = strip.middle + strip.slope * (xs.mean(axis=1, keepdims=True) - strip.left)
    ys = middles + (line.boxes[:, 1::2] / height - 0.5) * strip.height
    return Line(line.text, np.column_stack([xs[:, 0], ys[:, 0], xs[:, 1], ys[:, 1]]), line.chances)


def _with_end_margins(strip: Strip) -> Strip:
    return strip.between(strip.left - _END_MARGIN * strip.height, strip.right + _END_MARGIN * strip.height)


def _prepared(image: Image.Image, strip: Strip) -> tuple[models.Grey, Mask]:
    """The strip, dark on light and without the rules of a table, and the columns where those were."""
    tall = _straightened(image, strip._replace(height=2 * strip.height), 2 * models.LINE_HEIGHT)
    own_rows = slice(models.LINE_HEIGHT // 2, -models.LINE_HEIGHT // 2)
    tall = dark_on_light(tall, tall[own_rows])
    pixels, rules = tall[own_rows], upright_rules(tall)
    pixels[:, rules] = np.percentile(pixels, 75)
    return pixels, rules


def _recognised(pixels: models.Grey, view: View) -> models.Probabilities:
    height, width = pixels.shape
    seen = Image.fromarray(pixels)
    if view.is_bold:
        seen = seen.filter(ImageFilter.MinFilter(3))
    if view.blur:
        seen = seen.filter(ImageFilter.GaussianBlur(view.blur))
    columns = int(np.clip(width * view.stretch, height, _WIDEST)) // models.COLUMN_WIDTH
    seen = seen.resize((columns * models.COLUMN_WIDTH, height), Image.Resampling.BICUBIC)
    return models.recognise(np.asarray(seen))


def _straightened(image: Image.Image, strip: Strip, rows: int) -> models.Grey:
    """The strip, level and `rows` pixels high. Beyond the image's edge, it has the shade of the paper."""
    left, top, right, bottom = strip.box
    left, top = min(max(0, int(left) - 2), image.width - 1), min(max(0, int(top) - 2), image.height - 1)
    right, bottom = min(image.width, math.ceil(right) + 2), min(image.height, math.ceil(bottom) + 2)
    part = image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    height = max(rows, round(strip.height))
    step = strip.height / height
    width = max(1, round((strip.right - strip.left) / step))
    x, y = strip.left - left, strip.middle - strip.height / 2 - top
    shear = (step, 0, x, step * strip.slope, step, y)
    paper = int(np.median(np.asarray(part)))
    level = part.transform(
        (width, height), Image.Transform.AFFINE, shear, Image.Resampling.BICUBIC, fillcolor=paper
    )
    size = max(1, round(width * rows / height)), rows
    return np.asarray(level.resize(size, Image.Resampling.BICUBIC))


def _decoded(probabilities: models.Probabilities) -> tuple[list[str], Floats, list[Chances]]:
    """The likeliest characters, the column at the centre of each, and what else each might be."""
    alphabet, best = models.alphabet(), probabilities.argmax(axis=1).tolist()
    by_column: list[dict[str, float]] = [{} for _ in best]
    for kept in np.flatnonzero(probabilities >= _LEAST_CHANCE).tolist():
        column, entry = divmod(kept, len(alphabet))
        character = fold(alphabet[entry])
        by_column[column][character] = by_column[column].get(character, 0) + float(
            probabilities[column, entry]
        )

    characters: list[str] = []
    places, chances = [], []
    passed_over: dict[str, float] = {}
    for entry, group in groupby(range(len(best)), best.__getitem__):
        columns = list(group)
        if not entry:
            for column in columns:
                for character, chance in by_column[column].items():
                    passed_over[character] = max(chance, passed_over.get(character, 0))
            continue
        if (
            passed_over.get(" ", 0) >= _SPACE_CHANCE
            and characters
            and " " not in (characters[-1], alphabet[entry])
        ):
            characters.append(" ")
            places.append(float(columns[0]))
            chances.append(Chances({" ": passed_over[" "], "": 1 - passed_over[" "]}, {}))
        peak = max(columns, key=lambda column: float(probabilities[column, entry]))
        characters.append(alphabet[entry][0])
        places.append((columns[0] + columns[-1] + 1) / 2)
        chances.append(Chances(by_column[peak], passed_over))
        passed_over = {}
    return characters, np.array(places), chances
