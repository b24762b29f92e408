"""What a table of scores allows one to say. The limits are all in `thresholds`."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from workbench.diagnosis.evidence.image import Hypothesis
from workbench.diagnosis.hypotheses import are_fractions
from workbench.diagnosis.misfits import FitCount, count_fitting, in_place_odds
from workbench.diagnosis.repeats import equally_good_shift
from workbench.diagnosis.scores import IN_FORCE, ScoreTable
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.diagnosis.warps import warp_odds
from workbench.geometry.readings import Reading
from workbench.geometry.spaces import Floats

Conclusion = Literal["aligned", "misaligned", "undecided"]


class Decision(NamedTuple):
    verdict: Conclusion
    fix: Reading | None = None
    """The reading that fits, if misaligned."""
    rivals: tuple[Hypothesis, ...] = ()
    """If undecided because two hypotheses both fit: those two."""
    is_final: bool = False
    """Whether more images could hardly change the decision."""
    fit_count: FitCount | None = None
    """How many marks fit the best hypothesis, if that beats chance."""
    repeat: tuple[float, float] | None = None
    """If undecided because a shift by a row or a column fits as well: that shift, in original pixels."""
    is_warped: bool = False
    """Whether it is undecided because a fault that varies over the image fits clearly better."""


def decide(table: ScoreTable) -> Decision:
    best, support = table.best, table.support
    if not beats_chance(table, best):
        is_hopeless = support.marks[best] >= THRESHOLDS.hopeless_marks and support.total[best] < 0
        return Decision("undecided", is_final=bool(is_hopeless))

    reading, apart = table.best_hypothesis, table.apart(best)
    count = count_fitting(table.images, reading)
    if count.poor_half or count.fault_odds > max_fault_odds(table):
        return Decision("undecided", is_final=count.fault_odds >= THRESHOLDS.final_lead, fit_count=count)

    leads = table.ranks[apart < table.distances.named].max() - table.ranks
    marks_on_photos = support.marks[best] - support.printed[best]
    needed = max(THRESHOLDS.lead_over_in_force, THRESHOLDS.photo_gain_per_mark * marks_on_photos)
    if best != IN_FORCE and (leads[IN_FORCE] < needed or _fits_in_two_places(table)):
        return Decision("undecided", rivals=(reading, None))
    for column in np.flatnonzero((apart >= table.distances.rival) & (leads < _needed_leads(table))):
        rival = table.hypotheses[column]
        if not (rival and reading and rival.id == reading.id):
            return Decision("undecided", rivals=(reading, rival))

    # A named fault that lands on the rows is no accident. No fault, or a free offset, may be a row off.
    could_be_a_row_off = best == IN_FORCE or _has_free_offset(reading)
    if could_be_a_row_off and _may_have_rows(table):
        shift = equally_good_shift(table.images, reading)
        if shift is not None:
            across, down = (shift / table.images[0].zoom).tolist()
            return Decision("undecided", repeat=(across, down))

    if warp_odds(table.images, reading) > _max_warp_odds(table):
        return Decision("undecided", fit_count=count, is_warped=True)

    is_unchallenged = (leads[apart >= 2 * table.distances.named] >= THRESHOLDS.final_lead).all()
    is_final = bool(is_unchallenged and table.scores[best] >= THRESHOLDS.final_score)
    return Decision(
        "aligned" if best == IN_FORCE else "misaligned", reading, is_final=is_final, fit_count=count
    )


def beats_chance(table: ScoreTable, column: int) -> bool:
    if _is_free_fit_to_clicks(table, column):
        spread = np.ptp(table.coordinates[column].reshape(-1, 2), axis=0).max()
        if spread < THRESHOLDS.min_click_spread:
            return False
    return bool(table.is_evident[column]) or _sides_fit(table, column) or _whole_boxes_fit(table, column)


def _whole_boxes_fit(table: ScoreTable, column: int) -> bool:
    """Whether rough boxes, whose sides prove little, are clearly in place under a named reading."""
    cost = table.costs[column]
    if table.clicks_only or table.images[0].has_truth or table.is_free_fit(column):
        return False
    if table.scores[column] < THRESHOLDS.whole_box_score:
        return False
    needed = THRESHOLDS.whole_box_odds + THRESHOLDS.whole_box_odds_per_mark * table.support.marks[column]
    return bool(in_place_odds(table.images, table.hypotheses[column]) - cost >= needed)


def _sides_fit(table: ScoreTable, column: int) -> bool:
    """Whether a hypothesis fits by its sides' exact places, on both axes, and for enough of the marks.

    Rows of the table have it easier on photographs, where evidence is thin and unrelated boxes share
    no layout.
    """
    support, cost, reading = table.support, table.costs[column], table.hypotheses[column]
    lenience = 1 - support.printed_share[column] if cost < THRESHOLDS.max_table_cost else 0
    needed_score = THRESHOLDS.lead_over_chance - THRESHOLDS.photo_lenience * lenience + support.nearby[column]
    if reading and "offset" in reading.also and not are_fractions(table.images):
        needed_score += THRESHOLDS.paired_fit_lead
    weaker, stronger = sorted([support.across[column], support.down[column]])
    needed_on_weaker = max(
        THRESHOLDS.photo_axis_floor * lenience,
        stronger * THRESHOLDS.weak_axis_share - THRESHOLDS.max_axis_shortfall,
    )
    return bool(
        table.scores[column] >= needed_score
        and weaker >= needed_on_weaker
        and support.fitting_share[column] >= _needed_share(table, column)
    )


def is_convincing(table: ScoreTable) -> bool:
    """Whether the best hypothesis fits so well that no search could find a better one elsewhere."""
    best = table.best
    if not beats_chance(table, best):
        return False
    sharp_score = table.scores[best] - table.support.nearby[best]
    if table.support.fitting_share[best] >= THRESHOLDS.convincing_share:
        return bool(sharp_score >= THRESHOLDS.convincing_score)
    # Among evenly spaced rows, one of the many guessed sizes is often a near fit to the wrong rows.
    is_guess = THRESHOLDS.max_table_cost < table.costs[best] < THRESHOLDS.scale_cost
    return bool(sharp_score >= THRESHOLDS.overwhelming_score and not is_guess)


def _needed_leads(table: ScoreTable) -> Floats:
    """Over each hypothesis. A few boxes on a photograph can hardly rule out a pipeline's small mistake."""
    support, leads = table.support, np.full(len(table.costs), THRESHOLDS.lead_over_rival, float)
    is_thin = (
        support.printed_share[table.best] < THRESHOLDS.min_printed
        and support.marks[table.best] < THRESHOLDS.few_photo_boxes
    )
    if is_thin and table.best == IN_FORCE and table.images[0].item.mapped:
        leads[table.costs < THRESHOLDS.max_table_cost] = THRESHOLDS.lead_over_mistake_on_photo
    return leads


def _fits_in_two_places(table: ScoreTable) -> bool:
    """Whether the marks fit nearly as well where they stand, far away. A grid has such symmetries."""
    moves = np.abs(table.coordinates[table.best] - table.coordinates[IN_FORCE]).reshape(-1, 2).max(axis=1)
    in_force, best = table.support.total[[IN_FORCE, table.best]]
    return bool(
        np.median(moves) >= THRESHOLDS.click_distances.rival
        and in_force >= THRESHOLDS.symmetry_share * best
        and beats_chance(table, IN_FORCE)
    )


def _may_have_rows(table: ScoreTable) -> bool:
    """Photographs have no rows to speak of, and truth settles which row is meant."""
    printed = np.mean([image.source.printed for image in table.images])
    return bool(printed >= THRESHOLDS.min_printed) and not table.images[0].has_truth


def _has_free_offset(reading: Hypothesis) -> bool:
    return bool(reading and reading.parameters.adjustment and any(reading.parameters.adjustment[2:]))


def max_fault_odds(table: ScoreTable) -> float:
    """How doubtful the marks may be under the best hypothesis."""
    for_few = THRESHOLDS.max_fault_odds_per_photo_mark * table.support.marks[table.best]
    limit = _by_kind(table, max(THRESHOLDS.max_fault_odds_on_photos, for_few), THRESHOLDS.max_fault_odds)
    if table.clicks_only:
        limit = THRESHOLDS.max_fault_odds_of_clicks
    if table.is_evident[table.best]:
        return limit + THRESHOLDS.fractions_lenience
    return limit - THRESHOLDS.free_fit_strictness if table.is_free_fit(table.best) else limit


def _max_warp_odds(table: ScoreTable) -> float:
    limit = _by_kind(table, THRESHOLDS.max_warp_odds_on_photos, THRESHOLDS.max_warp_odds)
    return min(limit, THRESHOLDS.max_warp_odds_of_fit) if table.is_free_fit(table.best) else limit


def _by_kind(table: ScoreTable, on_photos: float, on_print: float) -> float:
    """A limit between the two, by how many of the marks are on pages or screens."""
    return float(np.interp(table.support.printed_share[table.best], [0, 1], [on_photos, on_print]))


def _needed_share(table: ScoreTable, column: int) -> float:
    """The share of the marks that has to fit: more if they are few, or if the hypothesis is unlikely."""
    marks, printed = max(table.support.marks[column], 1), table.support.printed_share[column]
    share = np.interp(printed, [0, 1], [THRESHOLDS.photo_fitting_share, THRESHOLDS.print_fitting_share])
    luck = np.interp(printed, [0, 1], [THRESHOLDS.photo_luck, THRESHOLDS.print_luck])
    needed = share + luck / math.sqrt(marks) + table.costs[column] / THRESHOLDS.cost_per_fitting_mark / marks
    if _is_free_fit_to_clicks(table, column):
        needed = max(needed, THRESHOLDS.min_click_hit_rate)
    return float(min(needed, THRESHOLDS.max_fitting_share))


def _is_free_fit_to_clicks(table: ScoreTable, column: int) -> bool:
    """Some scale and offset puts most clicks on something, not least by gathering them on one spot."""
    return table.clicks_only and table.is_free_fit(column)
