"""Every hypothesis scored on a set of images."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from workbench.diagnosis.evidence.image import Hypothesis, ImageEvidence
from workbench.diagnosis.evidence.support import Support, Tally
from workbench.diagnosis.hypotheses import Priors, are_fractions
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.geometry.readings import FRACTIONS
from workbench.geometry.spaces import Floats

IN_FORCE = 0
"""The column of the reading in force."""


class ScoreTable:
    """A row for each image and a column for each hypothesis.

    A hypothesis's *score* is its support less its prior cost, and is what is held against chance. Against
    each other, hypotheses go by *rank*: the score less whatever a wrong reading could have gained too.
    """

    def __init__(self, images: Sequence[ImageEvidence], priors: Priors) -> None:
        self.images, self.priors, self.hypotheses = images, priors, list(priors)
        self.tallies = Tally.joined([image.score(self.hypotheses) for image in images])
        self._by_image = [image.coordinates(self.hypotheses) for image in images]
        self.coordinates = np.hstack(self._by_image)
        self.costs = np.array(list(priors.values()), float)
        self.support = self.tallies.summed().support()
        self.clicks_only = not any(len(image.boxes) or image.has_truth for image in images)
        self.distances = THRESHOLDS.click_distances if self.clicks_only else THRESHOLDS.box_distances

        fractions = are_fractions(images)
        has_right_unit = np.array([fractions and _takes_fractions(each) for each in self.hypotheses])
        self.is_evident = has_right_unit & (self.costs < THRESHOLDS.max_table_cost)
        """For each hypothesis, whether the numbers alone speak for it."""
        self.scores = self.support.total - self.costs
        self.ranks = self.scores - self._gains_of_wrong_readings(self.support)
        if has_right_unit.any():
            self.ranks[~has_right_unit] -= THRESHOLDS.wrong_unit_cost
        self.best = self._simplest_near(int(self.ranks.argmax()))
        """The column of the hypothesis to believe, if any is."""

    @property
    def best_hypothesis(self) -> Hypothesis:
        return self.hypotheses[self.best]

    def is_free_fit(self, column: int) -> bool:
        """Whether a search chose the hypothesis's scale or offset to suit these marks."""
        return bool(self.costs[column] >= THRESHOLDS.scale_cost)

    def plus(self, priors: Priors) -> ScoreTable:
        """The table with more hypotheses. Those that it has keep their costs."""
        new = {hypothesis: cost for hypothesis, cost in priors.items() if hypothesis not in self.priors}
        return ScoreTable(self.images, self.priors | new) if new else self

    def apart(self, column: int) -> Floats:
        """For each hypothesis, the furthest that it puts any mark from where this one does."""
        distances: Floats = np.abs(self.coordinates - self.coordinates[column]).max(axis=1)
        return distances

    def apart_by_image(self, column: int) -> Floats:
        """The same for each image: (images, hypotheses)."""
        return np.array([np.abs(runs - runs[column]).max(axis=1) for runs in self._by_image])

    def image_ranks(self) -> Floats:
        """Each image's share of each rank, before the prior cost: (images, hypotheses)."""
        support = self.tallies.support()
        return support.total - self._gains_of_wrong_readings(support)

    def alike(self, column: int) -> list[int]:
        """The columns that give the same numbers here, likeliest first."""
        same = np.flatnonzero(self.apart(column) <= THRESHOLDS.same_place).tolist()
        return sorted(same, key=lambda other: self.costs[other])

    def _gains_of_wrong_readings(self, support: Support) -> Floats:
        """What each hypothesis may have gained by suiting the boxes' style, or by lying near content."""
        printed = support.printed_share
        per_mark = np.interp(
            self.costs,
            [THRESHOLDS.max_table_cost - THRESHOLDS.cost_step, THRESHOLDS.guess_cost, THRESHOLDS.scale_cost],
            [0, THRESHOLDS.guess_gain_per_mark, THRESHOLDS.fit_gain_per_mark],
        )
        per_mark = per_mark + THRESHOLDS.print_gain_per_mark * printed * (self.costs > 0)
        gains: Floats = per_mark * support.marks + THRESHOLDS.busy_discount * support.nearby
        return gains

    def _simplest_near(self, top: int) -> int:
        """The top column, or a likelier one that is too close to it for the lead to be trusted."""
        is_likelier = self.costs < self.costs[top] - THRESHOLDS.cost_step
        is_simpler = is_likelier & (self.apart(top) < self.distances.fitted)
        if self.costs[top] > THRESHOLDS.max_table_cost and is_simpler.any():
            return self._simplest_near(int(np.where(is_simpler, self.ranks, -np.inf).argmax()))
        if self.apart(IN_FORCE)[top] < self.distances.named:
            return IN_FORCE
        return self.alike(top)[0]


def _takes_fractions(hypothesis: Hypothesis) -> bool:
    return hypothesis is not None and any(row.name == FRACTIONS.name for row in hypothesis.rows)
