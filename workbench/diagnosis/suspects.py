"""The readings that diagnosis tries, each with its surprise: minus the log of its prior odds.

Where several give the same numbers, the least surprising one is named as the cause.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.diagnosis.exhibits import Exhibit, Suspect
from workbench.geometry.conversion import Conversion
from workbench.geometry.facts import facts
from workbench.geometry.framing import Framing
from workbench.geometry.readings import READINGS, Reading, dividing_by, sent_size, untouched
from workbench.geometry.resize import Tier, image_tokens
from workbench.geometry.spaces import Size

Suspects = dict[Suspect, float]

# Likeliest first. A pipeline that does no scaling is `unscaled`; raw numbers that need none are `original`.
_RAW = "resized original exif pixel-ratio other-tier padded normalized yxyx xywh long-edge approximate"
_MAPPED = "resized unscaled exif pixel-ratio padded other-tier long-edge approximate original normalized"
_NAMED, _GUESSED = 2.5, 4.5

# The sizes that Anthropic's computer-use documentation suggests come first.
_SIZES = (
    *((1280, 720), (1024, 768), (1280, 800), (1366, 768)),
    *((1920, 1080), (1440, 900), (1600, 900), (800, 600), (640, 480), (1024, 1024), (512, 512)),
)
_LONG_EDGES = (1024, 1280, 800, 768, 512, 1200, 1500, 1536, 1600, 2000, 2048)


def named(exhibits: Sequence[Exhibit]) -> Suspects:
    """The reading in force and the table, on both tiers if the model is not known."""
    order = (_MAPPED if exhibits[0].item.mapped else _RAW).split()
    rows = sorted(READINGS.values(), key=lambda row: (*order, row.id).index(row.id))
    if any(exhibit.item.mapped and not exhibit.framing.tier_stated for exhibit in exhibits):
        rows = [variant for row in rows for variant in (row, _on_high_tier(row))]
    return {None: 0} | _rated(rows, _NAMED, exhibits)


def guessed(exhibits: Sequence[Exhibit]) -> Suspects:
    """Common screens and common sizes that nobody declared."""
    ratios = [row for row in READINGS.values() if row.id == "pixel-ratio"]
    retina, *others = (
        [_at_ratio(row, ratio) for row in ratios] for ratio in facts()["resize"]["pixel_ratios"]
    )
    sizes = [sent_size(Size(*size)) for size in _SIZES] + [long_edge(edge) for edge in _LONG_EDGES]
    sizes = [variant for row in sizes for variant in (untouched(row), row)]
    # Raw numbers at half size do come from a smaller upload. Mapped ones were more likely halved.
    likeliest = retina + sizes[:8] if exhibits[0].item.mapped else sizes[:8] + retina
    return _rated([*likeliest, *(row for rows in others for row in rows), *sizes[8:]], _GUESSED, exhibits)


def long_edge(edge: int) -> Reading:
    """The reading for an undeclared resize that kept the aspect."""
    story = f"refer to a copy that was resized to a long edge of {edge} px before it was sent"
    return Reading(f"sent-size:{edge}", f"Sent at {edge} px", story, partial(_long_edge, edge), "numbers")


def tokens_short(exhibit: Exhibit) -> bool:
    """Whether the whole request was billed for fewer tokens than the assumed image alone would take."""
    return 0 < (exhibit.item.input_tokens or 0) < exhibit.framing.tokens


def largest_number(exhibits: Sequence[Exhibit]) -> float:
    """The largest of the numbers, or infinity if they are too few to tell a scale."""
    numbers = np.concatenate([rows.ravel() for e in exhibits for rows in (e.boxes, e.points)])
    return float(np.abs(numbers).max()) if np.count_nonzero(numbers) >= 2 else np.inf


def _rated(rows: list[Reading], surprise: float, exhibits: Sequence[Exhibit]) -> Suspects:
    cases = {(exhibit.framing, exhibit.item.mapped) for exhibit in exhibits}
    short = next(filter(tokens_short, exhibits), None)
    return {
        row: surprise + rank / 1000 - 2 * bool(short and _fits_the_bill(row, short))
        for rank, row in enumerate(rows)
        if any(row.conversion(*case) for case in cases)
    }


def _fits_the_bill(reading: Reading, exhibit: Exhibit) -> bool:
    """Whether the reading has Claude see an image small enough for the tokens that were billed."""
    if reading.id not in ("other-tier", "sent-size") or not (seen := reading.divisor(exhibit.framing)):
        return False
    return image_tokens((round(seen[0]), round(seen[1]))) <= (exhibit.item.input_tokens or 0)


def _on_high_tier(reading: Reading) -> Reading:
    return replace(reading, key=f"{reading.key}:high-tier", assume=_high_tier)


def _high_tier(framing: Framing) -> Framing:
    return framing if framing.tier_stated else framing._replace(tier=Tier.named("high"))


def _at_ratio(reading: Reading, ratio: float) -> Reading:
    title = f"{reading.title} ({ratio:g}×)"
    return replace(reading, key=f"{reading.key}:{ratio:g}", title=title, assume=partial(_screen, ratio))


def _screen(ratio: float, framing: Framing) -> Framing:
    width, height = (max(1, round(edge / ratio)) for edge in framing.original)
    return framing._replace(screen=framing.screen or Size(width, height))


def _long_edge(edge: int, framing: Framing) -> Conversion:
    return dividing_by(framing.tier.resize(framing.region.size.within(edge, edge)), framing)
