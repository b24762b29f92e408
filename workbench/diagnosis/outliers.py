"""Sort the images of one group by the frame that they fit, and find those that fit none."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.diagnosis.decide import Decision, beats_chance, decide, is_convincing
from workbench.diagnosis.evidence.image import Hypothesis, ImageEvidence
from workbench.diagnosis.hypotheses import Priors, guesses
from workbench.diagnosis.misfits import outlier_odds
from workbench.diagnosis.scores import ScoreTable
from workbench.diagnosis.search.widen import searched
from workbench.diagnosis.thresholds import THRESHOLDS

ImageMask = NDArray[np.bool_]
"""For each image of a table, whether it is meant."""


class Cluster(NamedTuple):
    """Images that share a frame, with the decision about it."""

    table: ScoreTable
    decision: Decision
    members: tuple[int, ...]
    """The indices of its items. These include copies, and images that were sorted in later."""

    @classmethod
    def of(cls, table: ScoreTable) -> Cluster:
        return cls(table, decide(table), indices(table.images))

    @property
    def is_decided(self) -> bool:
        return self.decision.verdict != "undecided"

    @property
    def may_be_luck(self) -> bool:
        """Whether its fix rests on a few clicks. Among many images and readings, some fit by chance."""
        is_weak = self.table.scores[self.table.best] < THRESHOLDS.click_cluster_score
        return bool(self.decision.fix and self.table.clicks_only and is_weak)


def indices(images: Sequence[ImageEvidence]) -> tuple[int, ...]:
    return tuple(index for image in images for index in (image.index, *image.copies))


def separate(table: ScoreTable) -> tuple[list[Cluster], list[ImageEvidence]]:
    """The clusters, starting with the one that holds all ordinary images; and the images that fit none."""
    if len(table.images) == 1:
        return [Cluster.of(table)], []
    rest, others = _without_other_frames(table, table.best)
    for find_frames in (_guesses_for_doubtful_images, _frames_of_poor_images):
        if found := find_frames(rest):
            rest, more = _without_other_frames(rest.plus(found), rest.best)
            others += more
    if others:
        rest, others = _merged(searched(rest.images, rest.priors), others)
    without_cause = [image for cluster in others if cluster.may_be_luck for image in cluster.table.images]
    others = [cluster for cluster in others if not cluster.may_be_luck]

    is_poor = np.array([fits_nothing(image, rest.best_hypothesis) for image in rest.images])
    if 0 < is_poor.sum() <= len(table.images) / 2 and not is_poor.all():
        without = Cluster.of(searched(_chosen(rest, ~is_poor), rest.priors))
        if without.is_decided:
            return [without, *others], [*without_cause, *_chosen(rest, is_poor)]
    return [Cluster.of(rest), *others], without_cause


def fits_nothing(image: ImageEvidence, hypothesis: Hypothesis) -> bool:
    """Whether an image's marks are out of place by both tests: mark by mark, and against chance."""
    if outlier_odds(image, hypothesis) < THRESHOLDS.outlier_odds:
        return False
    support = image.score([hypothesis]).support()
    return bool(support.sharp[0] < THRESHOLDS.outlier_support_per_mark * support.marks[0])


def _other_frame(table: ScoreTable, main: int) -> ImageMask | None:
    """The images that fit one other column far better than the column `main`, if there are any.

    One image may have too few marks to show this. Several that prefer the same column show it together.
    """
    scores = table.image_ranks()
    # An image that `main` fails badly might fit nothing at all, which is no credit to another column.
    gains = scores - np.logaddexp(scores[:, [main]], -THRESHOLDS.unexplained_cost)
    gains[table.apart_by_image(main) < table.distances.rival] = 0
    share = THRESHOLDS.outlier_prior
    odds = np.logaddexp(np.log(1 - share), np.log(share) + gains).sum(axis=0) - table.costs
    column = int(odds.argmax())
    is_member = gains[:, column] >= THRESHOLDS.member_lead
    if odds[column] < THRESHOLDS.other_frame_odds or not is_member.any() or is_member.all():
        return None
    return is_member


def _without_other_frames(table: ScoreTable, main: int) -> tuple[ScoreTable, list[Cluster]]:
    clusters = []
    while (is_member := _other_frame(table, main)) is not None:
        members = ScoreTable(_chosen(table, is_member), table.priors)
        if not beats_chance(members, members.best):
            break
        cluster = Cluster.of(searched(members.images, table.priors))
        if not cluster.is_decided:
            break
        clusters.append(cluster)
        table = ScoreTable(_chosen(table, ~is_member), table.priors)
    return table, clusters


def _merged(rest: ScoreTable, others: list[Cluster]) -> tuple[ScoreTable, list[Cluster]]:
    """Without the other clusters, the rest may turn out to have a frame that suits some of them too."""
    main, images, distinct = rest.best_hypothesis, list(rest.images), []
    for cluster in others:
        table = cluster.table.plus({main: rest.priors[main]})
        column = table.hypotheses.index(main)
        lead = table.ranks[table.best] + table.costs[table.best] - table.ranks[column] - table.costs[column]
        if table.apart(table.best)[column] >= table.distances.rival and lead >= THRESHOLDS.split_gain:
            distinct.append(cluster)
        else:
            images += table.images
    return ScoreTable(images, rest.priors), distinct


def _guesses_for_doubtful_images(table: ScoreTable) -> Priors:
    """The guess that suits each doubtful image best. A table that most images fit has no guesses yet."""
    main = table.best_hypothesis
    doubtful = [image for image in table.images if outlier_odds(image, main) >= THRESHOLDS.guess_outlier_odds]
    if not doubtful:
        return {}
    guessed = ScoreTable(doubtful, {None: 0} | guesses(doubtful))
    best = (guessed.hypotheses[column] for column in guessed.image_ranks().argmax(axis=1))
    return {guess: guessed.priors[guess] for guess in best if guess not in table.priors}


def _frames_of_poor_images(table: ScoreTable) -> Priors:
    """What a search finds for the images that fit poorly: for all of them together, or else for each."""
    odds = np.array([outlier_odds(image, table.best_hypothesis) for image in table.images])
    poor = [table.images[row] for row in np.argsort(-odds) if odds[row] >= THRESHOLDS.search_outlier_odds]
    found: Priors = {}
    # If most are poor and nothing convinced, it was on these very images that the table's search failed.
    was_searched = len(poor) > len(table.images) / 2 and not is_convincing(table)
    if 1 < len(poor) < len(table.images) and not was_searched:
        found |= _frame_of(poor, table.priors)
    failures = 0
    for image in poor[: THRESHOLDS.max_searched_alone]:
        if len(image.boxes) < THRESHOLDS.min_boxes_alone or any(
            outlier_odds(image, each) < 0 for each in found
        ):
            continue
        own = _frame_of([image], table.priors)
        found |= own
        failures += not own
        if failures >= THRESHOLDS.max_failed_searches + len(found):
            break
    return found


def _frame_of(images: Sequence[ImageEvidence], known: Priors) -> Priors:
    table = searched(images, known)
    fix = decide(table).fix
    return {fix: table.priors[fix]} if fix else {}


def _chosen(table: ScoreTable, rows: ImageMask) -> list[ImageEvidence]:
    return [image for image, is_chosen in zip(table.images, rows, strict=True) if is_chosen]
