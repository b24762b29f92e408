"""Measure the ink of a straightened line of text, to give each character a tight box."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from workbench.geometry.spaces import Floats
from workbench.text.models import Grey

Mask = NDArray[np.bool_]

_INK_LEVEL = 0.45
"""A pixel is ink if it is this far along from the paper's shade to the ink's."""
_RULE_LENGTH = 1.4
"""An unbroken row of ink that is this many strip heights long is a ruled line."""
_RULE_FILL = 0.97
"""The share of a ruled line's length that has ink."""
_UPRIGHT_RULE = 0.88
"""A column of ink that reaches the strip's edge and fills this share of its height is a ruled line."""
_WIDEST_RULE = 0.3
"""In strip heights."""
_OVERHANG = 0.5
"""A character reaches at most this many usual heights above or below the others."""
_REACH = 0.42
"""A character reaches at most this many strip heights to each side of where it was recognised."""
_INNER_GAP = 0.09
"""The widest gap inside a character, such as under the dot of an i, in strip heights."""


def dark_on_light(pixels: Grey, line: Grey) -> Grey:
    """`pixels` with the contrast of the `line` in them stretched, and inverted if its text is light."""
    margin = len(line) // 5
    darkest, middle, lightest = np.percentile(line[margin:-margin], (1, 50, 99))
    paper = (np.median(line) + middle) / 2
    stretched: Grey = ((pixels - darkest) * (255 / max(lightest - darkest, 24))).clip(0, 255).astype(np.uint8)
    return 255 - stretched if lightest - paper > 1.3 * (paper - darkest) else stretched


def upright_rules(pixels: Grey) -> Mask:
    """Which columns of a dark-on-light line hold a table's rule. `pixels` has twice the line's height.

    A rule is thin, crosses the whole line, and runs on above or below it, which no character does.
    """
    quarter = len(pixels) // 4
    ink = _dark(pixels, pixels[quarter:-quarter])
    ink = _widened(ink, 2)  # A rule on a skewed page is not quite upright.
    is_rule = np.asarray(ink[:-quarter].all(axis=0) | ink[quarter:].all(axis=0))
    for start, end in runs(is_rule):
        is_rule[start:end] = end - start <= _WIDEST_RULE * 2 * quarter
    rules: Mask = _widened(is_rule[None], 1)[0]
    return rules


def ink_of(pixels: Grey) -> Mask:
    """Where a dark-on-light line has ink, without ruled lines and the edges of the lines around it."""
    height, width = pixels.shape
    mask = _dark(pixels, pixels[height // 5 : -height // 5])
    length = int(_RULE_LENGTH * height)
    is_upright_rule = mask[: height // 8].all(axis=0) | mask[-height // 8 :].all(axis=0)
    is_upright_rule &= mask.mean(axis=0) > _UPRIGHT_RULE
    if width > length:
        starts = _windows(mask, length) >= _RULE_FILL * length
        rules = _windows(np.pad(starts, ((0, 0), (length - 1, length - 1))), length) > 0
        rules[1:] |= rules[:-1].copy()
        rules[:-1] |= rules[1:].copy()
        mask &= ~rules
    mask &= ~_widened(is_upright_rule[None], 2)

    # The line ends at the emptiest row above its middle, and at the emptiest below.
    rows, third = mask.sum(axis=1), height // 3
    mask[: third - int(np.argmin(rows[third::-1]))] = False
    mask[height - third + int(np.argmin(rows[height - third :])) :] = False
    return mask


def character_boxes(mask: Mask, centres: Floats) -> Floats:
    """The box of the ink around each x in `centres`. Neighbours part where there is the least ink."""
    height, width = mask.shape
    columns, reach = mask.sum(axis=0), _REACH * height
    cuts = [0]
    for before, after in pairwise(centres):
        between = np.arange(int(before), min(int(after) + 1, width))
        off_centre = np.abs(between - (before + after) / 2) / height
        cuts.append(int(between[np.argmin(columns[between] + off_centre)]))
    cuts.append(width)

    boxes = np.empty((len(centres), 4))
    for index, centre in enumerate(centres):
        start, end = max(cuts[index], int(centre - reach)), min(cuts[index + 1], int(centre + reach) + 1)
        across = _main_run(columns[start:end], centre - start, _INNER_GAP * height)
        if across is None:
            boxes[index] = centre - 2, height * 0.45, centre + 2, height * 0.6
            continue
        left, right = start + across[0], start + across[1]
        down = _main_run(mask[:, left:right].sum(axis=1), height / 2, _INNER_GAP * height)
        assert down is not None
        boxes[index] = left, down[0], right, down[1]
    heights = boxes[:, 3] - boxes[:, 1]
    top, bottom = np.median(boxes[heights >= heights.max() / 3, 1::2], axis=0)
    overhang = _OVERHANG * (bottom - top)
    boxes[:, 1::2] = boxes[:, 1::2].clip(top - overhang, bottom + overhang)
    return boxes


def runs(flags: Mask) -> list[tuple[int, int]]:
    """Where each run of true values starts and ends."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _dark(pixels: Grey, sample: Grey) -> Mask:
    """Which pixels are ink, going by the shades of ink and paper in `sample`."""
    ink, paper = np.percentile(sample, (2, 75))
    mask: Mask = pixels < paper - _INK_LEVEL * max(paper - ink, 60)
    return mask


def _widened(mask: Mask, reach: int) -> Mask:
    """The mask, spread by `reach` pixels to the left and to the right."""
    return _windows(np.pad(mask, ((0, 0), (reach, reach))), 2 * reach + 1) > 0


def _windows(mask: Mask, length: int) -> NDArray[np.intp]:
    """How much ink each horizontal stretch of `length` pixels holds."""
    sums: NDArray[np.intp] = np.pad(mask, ((0, 0), (1, 0))).cumsum(axis=1)
    return sums[:, length:] - sums[:, :-length]


def _main_run(counts: NDArray[np.intp], centre: float, gap: float) -> tuple[int, int] | None:
    """The extent of the run of ink that is heaviest near `centre`, bridging gaps of up to `gap`."""
    inked = np.flatnonzero(counts)
    if not len(inked):
        return None
    groups = np.split(inked, np.flatnonzero(np.diff(inked) > gap + 1) + 1)
    best = max(groups, key=lambda run: float(np.sum(counts[run] / (gap + np.abs(run - centre)))))
    return int(best[0]), int(best[-1]) + 1
