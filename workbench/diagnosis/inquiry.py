"""From a set of images to a finding for each part of it, trying the cheapest explanations first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.diagnosis.exhibits import Exhibit
from workbench.diagnosis.hearing import Finding, Hearing
from workbench.diagnosis.parts import TRAITS, Condition, Part
from workbench.diagnosis.search import fitted
from workbench.diagnosis.support import Support
from workbench.diagnosis.suspects import Suspects, guessed, named

_WORTH_A_SPLIT, _MOST_SPLITS = 10, 3


class Ruling(NamedTuple):
    part: Part
    hearing: Hearing
    finding: Finding


def inquire(exhibits: Sequence[Exhibit], known: Suspects | None = None, part: Part = ()) -> list[Ruling]:
    """Rulings on parts that together cover the batch. `known` are suspects from an earlier search."""
    hearing = Hearing(exhibits, named(exhibits) | (known or {}))
    if not hearing.convincing:
        hearing = Hearing(exhibits, hearing.surprises | guessed(exhibits))
    hearing = hearing.plus(fitted(hearing, anywhere=not hearing.convincing))
    if len(part) < _MOST_SPLITS and (condition := _best_split(hearing)):
        return [
            ruling
            for side in (condition, condition._replace(wanted=False))
            for ruling in inquire(
                [e for e in exhibits if side.holds(e.item)], hearing.surprises, (*part, side)
            )
        ]
    return [Ruling(part, hearing, hearing.finding())]


def _best_split(hearing: Hearing) -> Condition | None:
    """The condition whose two sides gain most from having a reading each, if they gain enough."""
    items = [exhibit.item for exhibit in hearing.exhibits]
    whole, surprise = hearing.tallies.sum(axis=0), np.append(hearing.surprise, 0)
    best, most = None, float(_WORTH_A_SPLIT)
    for name, trait in TRAITS.items():
        values = [trait(item) for item in items]
        for value in dict.fromkeys(values) if len(set(values)) > 1 else ():
            tally = hearing.tallies[[other == value for other in values]].sum(axis=0)
            # The last column is chance, so that a part that nothing fits is searched by itself.
            inside, outside = (np.append(Support.of(side).total, 0) for side in (tally, whole - tally))
            gain = (
                (inside - surprise).max() + (outside - surprise).max() - (inside + outside - surprise).max()
            )
            if gain > most + 1e-6:
                best, most = Condition(name, value), gain
    return best
