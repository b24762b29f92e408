"""The second step of a search: from a rough fit to the nearest peak of support."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from workbench.diagnosis.evidence.ink import CELL
from workbench.diagnosis.hypotheses import Priors
from workbench.diagnosis.scores import ScoreTable
from workbench.diagnosis.search.fits import ANY, CROP, SCALE, SHIFT, SQUEEZE, UNCHANGED, Fit
from workbench.diagnosis.search.rough import SCANNED_MARKS, Start
from workbench.diagnosis.search.trials import TrialImages
from workbench.geometry.readings import READINGS, RESIZED, Reading, together

_REFINED_STARTS = 3
_PROMISING = 10
"""Log odds. A start with this score is refined, whatever the others have."""
_WORTH_REFINING = 4
"""Log odds. A fit with less support than this after its first and largest step is given up."""
_SWEEP = np.arange(-320, 321, 5)
"""The moves that a promising fit tries along each axis, in working pixels."""
_STEP_SIZES = (5, 2.5, 1.2, 0.5)
"""In working pixels."""
_STEPS = np.array([0, -1, 1, -2, 2])


def fits_near_best(table: ScoreTable) -> Priors:
    """A free fit close to the best hypothesis, if it says something new."""
    if table.support.total[table.best] < 0:
        return {}
    trials = TrialImages(table.images)
    start = _as_fit(trials, table.best_hypothesis or table.images[0].item.reading)
    if start is None:
        return {}
    moved = _refined(trials, start, _STEP_SIZES[:1])
    return _new_fits(table, trials, [moved]) if _moves_marks(trials, start, moved) else {}


def fits_anywhere(table: ScoreTable, find_starts: Callable[[TrialImages], list[Start]]) -> Priors:
    """Free fits from the best few starts of a scan, if they say something new."""
    trials = TrialImages(table.images)
    found = find_starts(trials)[:_REFINED_STARTS]
    # A start that is far behind the best one will not catch up.
    if found and found[0].score > 0:
        found = [start for start in found if start.score >= min(found[0].score / 3, _PROMISING)]
    return _new_fits(table, trials, [_swept(trials, fit) if score > 0 else fit for score, fit in found])


def _moves_marks(trials: TrialImages, before: Fit, after: Fit) -> bool:
    change = np.subtract(after.adjustment, before.adjustment)
    moves = np.array(trials.spread(before.base)) * change[:2] + change[2:]
    return bool((np.abs(moves) > trials.pixel).any())


def _new_fits(table: ScoreTable, trials: TrialImages, rough: list[Fit]) -> Priors:
    priors: Priors = {}
    for start in rough:
        fit = _refined(trials, start, _STEP_SIZES[:1])
        if trials.scores(fit.base, np.array([fit.adjustment]))[0] < _WORTH_REFINING:
            continue
        fit = _refined(trials, fit, _STEP_SIZES[1:])
        if not _differs_from_best(table, fit):
            continue
        for variant in (fit, *(_refined(trials, simpler) for simpler in _simpler(trials, fit))):
            if _differs_from_best(table, variant):
                priors[variant.reading] = variant.cost
    return priors


def _as_fit(trials: TrialImages, reading: Reading) -> Fit | None:
    """A free fit that starts from a reading, if one can."""
    if not reading.parameters.adjustment and (reading.is_unit or reading.combine):
        return Fit(reading, ANY)
    if adjustment := reading.parameters.adjustment:
        base = replace(together(*(READINGS[row.name] for row in reading.rows)), parameters=reading.parameters)
        return Fit(base.with_parameters(adjustment=None), ANY, adjustment)
    image = trials.images[0]
    change = image.conversion(RESIZED).inverse.then(image.conversion(reading))
    if change.is_mirrored.any() or change.swaps_axes:
        return None
    origin = np.array(image.framing.region[:2])
    return Fit(RESIZED, ANY, (*change.scale, *(change.offset - origin * (1 - change.scale))))


def _differs_from_best(table: ScoreTable, fit: Fit) -> bool:
    for image in table.images:
        best, fitted = image.coordinates([table.best_hypothesis, fit.reading])
        if np.abs(best - fitted).max() >= table.distances.fitted:
            return True
    return False


def _swept(trials: TrialImages, fit: Fit) -> Fit:
    """The best place along each axis. Among evenly spaced rows, a rough peak may be whole rows off."""
    if not len(trials.images[0].boxes):
        return fit
    moves = _SWEEP[:, None] * trials.pixel
    swept = np.tile(fit.adjustment, (len(moves), 1))
    if fit.freedom.has_offset:
        swept[:, 2:] += moves
    else:
        stretch = moves / trials.spread(fit.base).high
        if fit.freedom == SCALE:
            stretch = stretch.min(axis=1, keepdims=True)
        swept[:, :2] = np.maximum(swept[:, :2] + stretch, swept[:, :2] / 2)
    support = trials.support(fit.base, swept, stride=math.ceil(trials.marks / SCANNED_MARKS))
    options = [fit.adjustment, tuple(swept[support.total.argmax()])]
    if fit.freedom != SCALE:
        scale_x, _, offset_x, _ = swept[support.across.argmax()]
        _, scale_y, _, offset_y = swept[support.down.argmax()]
        options.append((scale_x, scale_y, offset_x, offset_y))
    return fit._replace(adjustment=options[int(trials.scores(fit.base, np.array(options)).argmax())])


def _refined(trials: TrialImages, fit: Fit, step_sizes: Sequence[float] = _STEP_SIZES) -> Fit:
    """Climb to the nearest peak of support, in ever smaller steps."""
    low, high = trials.spread(fit.base)
    # Scaling about the middle of the marks keeps the scale and the offset from undoing each other.
    pivot = (low + high) / 2 if fit.freedom.has_offset else np.zeros(2)
    # Each direction is sized to move the furthest mark by one working pixel.
    directions = np.array(fit.freedom.directions) * [*trials.pixel / (high - pivot), *trials.pixel]
    scales_both = directions[:, :2].all(axis=1)
    directions[scales_both, :2] = directions[scales_both, :2].min(axis=1, keepdims=True)
    directions[:, 2:] -= directions[:, :2] * pivot

    adjustment = np.array(fit.adjustment, float)
    for step_size in step_sizes:
        moves = _STEPS[:, None, None] * directions * step_size
        scores = trials.scores(fit.base, (adjustment + moves).reshape(-1, 4)).reshape(moves.shape[:2])
        best_moves = moves[scores.argmax(axis=0), np.arange(len(directions))]
        # Moves that each help alone may overshoot together.
        options = adjustment + np.array([best_moves.sum(axis=0), best_moves[scores.max(axis=0).argmax()]])
        is_possible = (options[:, :2] > 0).all(axis=1)
        adjustment = options[np.where(is_possible, trials.scores(fit.base, options), -np.inf).argmax()]
    scale = (float(f"{number:.5g}") for number in adjustment[:2])
    return fit._replace(adjustment=(*scale, *adjustment[2:].round(1).tolist()))


def _simpler(trials: TrialImages, fit: Fit) -> Iterator[Fit]:
    """The fits with less freedom that put the marks in nearly the same place."""
    ends = np.array(trials.spread(fit.base))
    moves = ends * fit.adjustment[:2] + fit.adjustment[2:] - ends
    for freedom in (SCALE, SHIFT, SQUEEZE, CROP):
        directions = np.array(freedom.directions)
        effects = (directions[:, None, :2] * ends + directions[:, None, 2:]).reshape(-1, 4).T
        amounts = np.linalg.lstsq(effects, moves.ravel())[0]
        miss = np.abs((effects @ amounts).reshape(2, 2) - moves) / trials.pixel
        if freedom.cost < fit.freedom.cost and miss.max() < 3 * CELL:
            yield Fit(fit.base, freedom, tuple(amounts @ directions + UNCHANGED))
