"""`diagnose`: read as many images as it takes, and say whether the marks are aligned, or why not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from numbers import Integral

from workbench.diagnosis.assessment import Assessment, assess
from workbench.diagnosis.comparison import compare
from workbench.diagnosis.docket import Case, Docket
from workbench.diagnosis.inquiry import Ruling, inquire
from workbench.diagnosis.parts import Census
from workbench.diagnosis.suspects import Suspects
from workbench.errors import InputError
from workbench.formats.items import Item
from workbench.geometry.marks import Marks

__all__ = ["Assessment", "diagnose"]

_ROUNDS = ((12, 60), (32, 160), (64, 320))
"""The images and the marks to have read by the end of each round."""
_SMALL = 24
"""A batch of up to this many images is read whole."""


def diagnose(
    items: Sequence[Item],
    *,
    truth: Mapping[int, Marks] | None = None,
    sample: int | None = None,
    executor: Executor | None = None,
) -> Assessment:
    """Judge the items by their pixels, or by `truth`: true marks in original pixels, by index.

    `sample` caps the images that are read. The same input always gives the same answer.
    """
    if sample is not None and (not isinstance(sample, Integral) or sample < 1):
        raise InputError(f"sample must be a whole number from 1, not {sample!r:.40}")
    truth = {index: marks for index, marks in (truth or {}).items() if not items[index].problem}
    known = {index: marks for index, marks in truth.items() if len(marks) and len(items[index].marks)}
    census = Census(items, known or None)
    docket = Docket((Case(i, items[i], known.get(i)) for i in census.order()), sample, executor)

    if rulings := _rulings(docket, census):
        assessment = assess(rulings, census)
    elif docket.unreadable:
        assessment = Assessment("undecided", "Undecided: none of the images that were tried can be read.")
    else:
        assessment = Assessment("undecided", "Undecided: there are no boxes or points to check.")
    comparison = compare((items[index], marks) for index, marks in truth.items()) if truth else None
    return replace(
        assessment, comparison=comparison, images=len(docket.exhibits), unreadable=docket.unreadable
    )


def _rulings(docket: Docket, census: Census) -> list[Ruling]:
    """Read more in each round, until every part's ruling is sure."""
    rulings: list[Ruling] = []
    for images, marks in _ROUNDS:
        if not docket.read(_SMALL if census.count() <= _SMALL else images + len(census.strata), marks):
            break
        found: Suspects = {fix: r.hearing.surprises[fix] for r in rulings if (fix := r.finding.fix)}
        rulings = inquire(docket.exhibits, found)
        if all(ruling.finding.sure for ruling in rulings):
            break
    return rulings
