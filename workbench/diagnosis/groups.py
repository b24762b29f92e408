"""A decision for each group of images that shares a frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from workbench.diagnosis.decide import decide, is_convincing
from workbench.diagnosis.evidence.image import Hypothesis, ImageEvidence
from workbench.diagnosis.hypotheses import Priors, from_table
from workbench.diagnosis.outliers import Cluster, ImageMask, fits_nothing, indices, separate
from workbench.diagnosis.scores import ScoreTable
from workbench.diagnosis.search.fits import SQUEEZE, Fit
from workbench.diagnosis.search.widen import searched, with_fits
from workbench.diagnosis.strata import TRAITS, Condition, Group
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.geometry.readings import READINGS
from workbench.geometry.spaces import Floats


class GroupResult(NamedTuple):
    group: Group
    clusters: tuple[Cluster, ...]
    """The largest comes first. Most groups have only one."""
    unexplained: tuple[int, ...] = ()
    """The indices of the items that fit no frame."""

    @classmethod
    def of(cls, group: Group, clusters: Iterable[Cluster], unexplained: Iterable[int]) -> GroupResult:
        ordered = sorted(clusters, key=lambda cluster: (-len(cluster.members), bool(cluster.decision.fix)))
        return cls(group, tuple(ordered), tuple(sorted(unexplained)))

    @property
    def main(self) -> Cluster:
        return self.clusters[0]

    @property
    def images_read(self) -> int:
        return sum(len(cluster.members) for cluster in self.clusters) + len(self.unexplained)

    @property
    def is_mixed(self) -> bool:
        return len(self.clusters) > 1 or bool(self.unexplained)

    @property
    def is_decided(self) -> bool:
        """Whether enough of the images fit some frame. If few do, those few may fit by luck."""
        accounted = sum(len(cluster.members) for cluster in self.clusters if cluster.is_decided)
        return accounted >= THRESHOLDS.min_accounted_share * self.images_read

    @property
    def is_final(self) -> bool:
        return self.main.decision.is_final or (self.is_mixed and self.is_decided and len(self.clusters) > 2)


def decide_groups(images: Sequence[ImageEvidence], known: Priors) -> list[GroupResult]:
    """Results for groups that together cover the batch. `known` are hypotheses from earlier searches."""
    results = _results(images, known, ())
    clusters = [cluster for result in results for cluster in result.clusters]
    if len(clusters) == 1 and not results[0].group:
        return results
    # What was found for some images may suit all. The whole batch's search can miss it among evenly
    # spaced lines, or stop at a row of the table that suits most.
    table = from_table(images)
    found = {fix: cost for cluster in clusters for fix, cost in _for_any_image(cluster) if fix not in table}
    if not found:
        return results
    whole = with_fits(ScoreTable(images, table), found)
    best, share = whole.best_hypothesis, whole.support.fitting_share[whole.best]
    is_new = best in found and (len(results) > 1 or best != results[0].main.decision.fix)
    if is_new and is_convincing(whole) and share >= THRESHOLDS.shared_fit_share:
        return _results(images, known | {best: found[best]}, ())
    return results


def _for_any_image(cluster: Cluster) -> Iterator[tuple[Hypothesis, float]]:
    """A cluster's fix with its prior cost, and a fitted size as one that every image was squeezed to."""
    if not (fix := cluster.decision.fix):
        return
    yield fix, min(cluster.table.priors[fix], SQUEEZE.cost)
    is_fitted_size = fix.id == "sent-size" and fix.parameters.adjustment
    if is_fitted_size and (size := fix.divisor(cluster.table.images[0].framing)):
        squeezed = Fit(READINGS["normalized:1000"], SQUEEZE, (1000 / size[0], 1000 / size[1], 0, 0))
        yield squeezed.reading, SQUEEZE.cost


def _results(images: Sequence[ImageEvidence], known: Priors, group: Group) -> list[GroupResult]:
    table = searched(images, known)
    gain, condition = _best_split(table)
    may_split = gain >= THRESHOLDS.split_gain and len(group) < THRESHOLDS.max_splits
    if condition and may_split:
        results = []
        for side in (condition, condition._replace(wanted=False)):
            results += _results(
                [image for image in images if side.holds(image.item)], table.priors, (*group, side)
            )
        is_luck = any(result.main.may_be_luck for result in results)
        if _add_something(results, table) and not (is_luck or _cuts_across(results)):
            return results
    clusters, unexplained = separate(table)
    main = clusters[0]
    if gain >= THRESHOLDS.split_hint and main.is_decided:
        clusters[0] = main._replace(decision=main.decision._replace(is_final=False))
    return [GroupResult.of(group, clusters, indices(unexplained))]


def _cuts_across(results: list[GroupResult]) -> bool:
    """Whether some images of one group have the frame of another, so that the trait is not the reason."""
    frames = {result.main.decision.fix for result in results if result.is_decided}
    minorities = [cluster for result in results for cluster in result.clusters[1:] if cluster.is_decided]
    return any(cluster.decision.fix in frames for cluster in minorities)


def _add_something(results: list[GroupResult], table: ScoreTable) -> bool:
    """Whether the groups say something that the whole does not.

    A few poor images are no group. Nor are a few that fit, if most fit nothing: that may be luck.
    """
    whole = decide(table)
    undecided = sum(result.images_read for result in results if not result.is_decided)
    decisions = [result.main.decision for result in results if result.is_decided]
    if undecided > len(table.images) / 2:
        return False
    if any(
        (each.verdict, each.fix) != (whole.verdict, whole.fix) for each in decisions if each.fix or whole.fix
    ):
        return True
    enough = max(THRESHOLDS.min_group, THRESHOLDS.min_undecided_share * len(table.images))
    return undecided >= enough and not any(
        fits_nothing(image, table.best_hypothesis) for image in table.images
    )


def _best_split(table: ScoreTable) -> tuple[float, Condition | None]:
    """The most log odds that two sides of a condition gain by having a reading each, and the condition."""
    # The last column is chance, so that a group that nothing fits is searched by itself.
    costs = np.append(table.costs, 0)

    def support(rows: ImageMask) -> Floats:
        return np.append(table.tallies.take(rows).summed().support().sharp, 0)

    best, best_gain = None, 0.0
    for name, trait in TRAITS.items():
        values = [trait(image.item) for image in table.images]
        if len(set(values)) == 1:
            continue
        for value in dict.fromkeys(values):
            is_inside = np.array([other == value for other in values])
            inside, outside = support(is_inside), support(~is_inside)
            gain = (inside - costs).max() + (outside - costs).max() - (inside + outside - costs).max()
            if gain > best_gain + 1e-6:
                best, best_gain = Condition(name, value), gain
    return best_gain, best
