"""Score the cheapest explanations first, and go on to dearer ones only while none is convincing."""

from __future__ import annotations

from collections.abc import Sequence

from workbench.diagnosis.decide import beats_chance, is_convincing, max_fault_odds
from workbench.diagnosis.evidence.image import ImageEvidence
from workbench.diagnosis.hypotheses import Priors, from_table, guesses, long_shots
from workbench.diagnosis.misfits import count_fitting
from workbench.diagnosis.scores import ScoreTable
from workbench.diagnosis.search.refine import fits_anywhere, fits_near_best
from workbench.diagnosis.search.rough import crop_starts, paired_starts, starts
from workbench.diagnosis.thresholds import THRESHOLDS


def searched(images: Sequence[ImageEvidence], known: Priors) -> ScoreTable:
    """The table of readings, the guesses, a search, and last of all rarer pairs of faults.

    A free fit near the best hypothesis is always tried. `known` are hypotheses from earlier searches.
    """
    table = ScoreTable(images, from_table(images) | known)
    if not table.support.marks.any():  # The images are blank.
        return table
    if is_convincing(table):
        fits = fits_near_best(table)
        return with_fits(table.plus(guesses(images)), fits) if fits else table
    table = table.plus(guesses(images))
    if not _is_settled(table):
        table = with_fits(table, fits_anywhere(table, starts))
    table = with_fits(table, fits_near_best(table))
    if not _is_settled(table):
        table = with_fits(table, fits_anywhere(table, crop_starts))
    # A free scale with a free offset can stand in for a named unit with an offset, or for a letterbox.
    if _is_settled(table) and table.costs[table.best] < THRESHOLDS.crop_cost:
        return table
    table = table.plus(long_shots(images))
    return with_fits(table, fits_anywhere(table, paired_starts))


def _is_settled(table: ScoreTable) -> bool:
    """Among so many guesses and fits, one may convince by half of the marks. It has to pass the test too."""
    if not is_convincing(table):
        return False
    return count_fitting(table.images, table.best_hypothesis).fault_odds <= max_fault_odds(table)


def with_fits(table: ScoreTable, fits: Priors) -> ScoreTable:
    """The same table with those free fits that beat chance. Some always come close by luck."""
    wider = table.plus(fits)
    kept = {fit: cost for fit, cost in fits.items() if beats_chance(wider, wider.hypotheses.index(fit))}
    return table.plus(kept)
