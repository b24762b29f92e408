"""Diagnosis from landmarks: marks whose right place is known, from a person's hand or from their text.

Such a place says less than a true box, because its size may differ from the mark's: the two may line up
by their left sides, their middles or their right sides. Lengths are in original pixels.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.data.item import Item
from workbench.diagnosis.assessment import Assessment, Bar, Fixes, cause_of
from workbench.diagnosis.evidence.image import Hypothesis, ImageEvidence
from workbench.diagnosis.evidence.support import Tally
from workbench.diagnosis.explain import wording
from workbench.diagnosis.explain.faults import describe
from workbench.diagnosis.hypotheses import from_table, guesses, units
from workbench.diagnosis.misfits import count_fitting
from workbench.diagnosis.search.fits import ANY, CROP, SCALE, SHIFT, SQUEEZE, UNCHANGED, Fit
from workbench.diagnosis.strata import WHOLE_BATCH, Strata
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.geometry.readings import RESIZED, Reading
from workbench.geometry.spaces import Floats

_MAX_BARS = 5
_MIN_SCALE = 0.05
_ANCHORS = {0.5: 0.0, 0.0: 0.5, 1.0: 1.0}
"""How far along a box the place is that was lined up, each with its prior cost."""
_UNANCHORED_COST = 1.0
_STRAY_ODDS = 0.01
"""The odds of a landmark that has nothing to do with the reading."""
_CHANCE_REACH = 0.1
"""Such a landmark is off by about this share of the image."""


class Landmarks(NamedTuple):
    """The landmarks of one item."""

    position: int
    item: Item
    rows: list[int]
    """Their positions among Claude's marks."""
    targets: Floats
    """(n, 4): where they belong."""
    is_resized: NDArray[np.bool_]
    """(n, 2): whether the width and the height are known too."""
    error: float

    def corners(self, reading: Reading) -> Floats:
        """Where a reading puts all of the item's marks. One that cannot apply leaves them."""
        applies = reading.conversion(self.item.usable()[1], self.item.mapped) is not None
        return self.item.place(reading if applies else None).corners


class Score(NamedTuple):
    log_odds: float
    """Against landmarks that have nothing to do with the reading."""
    explained: float


def place_error(item: Item) -> float:
    """How far a landmark typically lies from its true place."""
    return max(THRESHOLDS.min_hand_error, THRESHOLDS.hand_error * max(item.usable()[0].size))


def pixels_favour(fix: Reading, by_pixels: Assessment, images: Sequence[ImageEvidence], lead: float) -> bool:
    """Whether the fix beats the pixels' own answer by `lead` log odds, and harms no image."""
    if not images:
        return True
    tallies = Tally.joined([image.score([by_pixels.reading_for(image.item), fix]) for image in images])
    (theirs, ours), by_image = tallies.summed().support().total, tallies.support().total
    harms_an_image = (by_image[:, 0] - by_image[:, 1] > THRESHOLDS.split_gain).any()
    return bool(ours - theirs >= lead and not harms_an_image and not misfit(images, fix))


def misfit(images: Sequence[ImageEvidence], hypothesis: Hypothesis) -> bool:
    return bool(images) and count_fitting(images, hypothesis).fault_odds > THRESHOLDS.max_pixel_objection


def assess_landmarks(known: Sequence[Landmarks], strata: Strata, source: str) -> Assessment | None:
    """The verdict that the landmarks support by themselves, or None. `source` names them in a sentence."""
    images = [ImageEvidence.of(one.position, one.item, one.item.current()) for one in known]
    in_force = known[0].item.reading
    costs = {in_force: 0.0}
    for reading, cost in (*from_table(images).items(), *guesses(images).items(), *_free_fits(known, images)):
        costs.setdefault(reading or in_force, cost)
    scores = {reading: score(known, reading) for reading in costs}
    ranks = {reading: scores[reading].log_odds - cost for reading, cost in costs.items()}
    best, *others = ranked = sorted(costs, key=lambda reading: -ranks[reading])
    if scores[best].explained < THRESHOLDS.min_explained_share:
        return None
    for rival in others:
        is_close = ranks[best] - ranks[rival] < THRESHOLDS.correction_lead
        if is_close and rival.id != best.id and _apart(known, best, rival) > THRESHOLDS.rival_hand_errors:
            return None

    evidence = _bars(ranked, scores, in_force, images[0])
    if _apart(known, best, in_force) < 1:
        return Assessment("aligned", f"Aligned: the reading in force fits {source}.", evidence=evidence)
    alike = (other for other in ranked if other.also == best.also)
    same = (other for other in alike if _apart(known, best, other) < THRESHOLDS.same_hand_errors)
    causes = [cause_of(other, in_force) for other in same]
    text, change = describe(best, images[0], strata.framings(), wording.noun(images))
    return Assessment(
        "misaligned",
        wording.paragraph("misaligned", [text, f"This rests on {source}."]),
        tuple(dict.fromkeys(causes)),
        change,
        known[0].position,
        evidence=evidence,
        fixes=Fixes(by_group=((WHOLE_BATCH, best),)),
        also=best.also,
    )


def score(known: Sequence[Landmarks], reading: Reading) -> Score:
    """A person lines up every box in the same way, or else each anywhere within its true extent."""
    by_anchor, anywhere, explained = -np.array(list(_ANCHORS.values())), -_UNANCHORED_COST, []
    for one in known:
        misses = (one.targets - one.corners(reading)[one.rows]) / one.error
        start, end = misses[:, :2], misses[:, 2:]
        worse_side = np.maximum(np.abs(start), np.abs(end))
        for position, anchor in enumerate(_ANCHORS):
            miss = np.where(one.is_resized, worse_side, start + anchor * (end - start))
            by_anchor[position] += _log_odds(one, miss, latitude=np.zeros_like(miss))
        outside = np.where(start * end <= 0, 0, np.minimum(np.abs(start), np.abs(end)))
        miss = np.where(one.is_resized, worse_side, outside)
        anywhere += _log_odds(one, miss, latitude=np.where(one.is_resized, 0, np.abs(start - end)))
        explained += (miss.max(axis=1) <= THRESHOLDS.max_hand_errors).tolist()
    return Score(max(float(by_anchor.max()), anywhere), float(np.mean(explained)))


def _log_odds(one: Landmarks, miss: Floats, latitude: Floats) -> float:
    """Both are (n, 2), in place errors. `latitude` is the length of the stretch where nothing misses."""
    chance = np.divide(one.item.usable()[0].size, one.error) * _CHANCE_REACH
    odds = chance * np.exp(-0.5 * np.square(miss)) / (math.sqrt(2 * math.pi) + latitude)
    return float(np.log(_STRAY_ODDS + odds.prod(axis=1)).sum())


def _free_fits(
    known: Sequence[Landmarks], images: Sequence[ImageEvidence]
) -> Iterator[tuple[Reading, float]]:
    """The least-squares scale and offset of each kind, for boxes lined up by either corner or the middle."""
    kinds = [(RESIZED, freedom) for freedom in (SCALE, SHIFT, SQUEEZE, CROP, ANY)]
    kinds += [(unit, SHIFT) for unit in units(images)]
    for (base, freedom), anchor in product(kinds, _ANCHORS):
        equations = np.array([row for one in known for row in _equations(one, base, anchor)]).reshape(-1, 5)
        effects, moves, directions = equations[:, :4], equations[:, 4], np.array(freedom.directions, float)
        if len(moves) < len(directions) + THRESHOLDS.spare_measurements:
            continue
        amounts, _, rank, _ = np.linalg.lstsq(effects @ directions.T, moves)
        adjustment = amounts @ directions + UNCHANGED
        if rank == len(directions) and adjustment[:2].min() > _MIN_SCALE:
            fit = Fit(base, freedom, (*adjustment[:2].round(5).tolist(), *adjustment[2:].round(1).tolist()))
            yield fit.reading, fit.cost


def _equations(one: Landmarks, base: Reading, anchor: float) -> Iterator[list[float]]:
    """For each measurement: what each number of an adjustment does to it, and how far it was moved."""
    framing = one.item.usable()[1]
    if base.conversion(framing, one.item.mapped) is None:
        return
    given = one.item.place(base, clamp=False).corners[one.rows]
    for before, after, is_resized in zip(given, one.targets, one.is_resized, strict=True):
        for axis in (0, 1):
            for along in (0.0, 1.0) if is_resized[axis] else (anchor,):
                start, end = (box[axis] + along * (box[axis + 2] - box[axis]) for box in (before, after))
                effects = [0.0] * 4
                effects[axis], effects[axis + 2] = start - framing.region[axis], 1
                yield [*effects, end - start]


def _apart(known: Sequence[Landmarks], first: Reading, second: Reading) -> float:
    """In place errors, the furthest that two readings put any mark of these items from each other."""
    return max(float(np.abs(one.corners(first) - one.corners(second)).max()) / one.error for one in known)


def _bars(
    ranked: list[Reading], scores: dict[Reading, Score], in_force: Reading, example: ImageEvidence
) -> tuple[Bar, ...]:
    shown: dict[str, Reading] = {}
    for reading in (ranked[0], in_force, *ranked):
        if len(shown) < _MAX_BARS:
            shown.setdefault(reading.id, reading)
    bars = [
        Bar(
            wording.title(reading, example),
            scores[reading].log_odds / math.log(10),
            "right" if reading == ranked[0] else "wrong" if reading == in_force else "other",
            reading == in_force,
        )
        for reading in shown.values()
    ]
    return tuple(sorted(bars, key=lambda bar: -bar.support))
