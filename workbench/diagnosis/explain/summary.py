"""How the results for a batch's groups add up to one assessment."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from workbench.data.item import Item
from workbench.diagnosis.assessment import Assessment, Fixes, cause_of
from workbench.diagnosis.evidence.image import ImageEvidence
from workbench.diagnosis.explain import wording
from workbench.diagnosis.explain.bars import bars
from workbench.diagnosis.explain.faults import FaultDescription, describe
from workbench.diagnosis.groups import GroupResult
from workbench.diagnosis.outliers import Cluster
from workbench.diagnosis.scores import IN_FORCE
from workbench.diagnosis.strata import Strata, identity
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.geometry.readings import RESIZED, Reading

_CONFIDENCE = 0.95
_MAX_NAMED = 5
_MIN_MARKS_ALONE = 4
"""An image with fewer marks cannot show that it fits nothing."""


def assess(results: list[GroupResult], items: Sequence[Item], strata: Strata, at_random: int) -> Assessment:
    """`at_random` is how many of the images read are a random sample."""
    return _Summary(results, items, strata).assessment(at_random)


class _Summary:
    def __init__(self, results: list[GroupResult], items: Sequence[Item], strata: Strata) -> None:
        self._items, self._strata = items, strata
        # Of two equally large groups, the one that is right counts as the rest.
        self._results = sorted(results, key=lambda r: (-strata.count(r.group), bool(r.main.decision.fix)))
        decided = [result for result in self._results if result.is_decided]
        self._doubtful = [result for result in self._results if not result.is_decided]
        self._faulty = [result for result in decided if result.main.decision.fix or result.is_mixed]
        self._fine = [result for result in decided if not (result.main.decision.fix or result.is_mixed)]

    def assessment(self, at_random: int) -> Assessment:
        doubts = [self._scope(result) + self._doubt(result) for result in self._doubtful]
        if self._faulty:
            return self._misaligned(doubts)
        outliers = self._outliers()
        undecided = sum(self._strata.count(result.group) for result in self._doubtful)
        is_faulty = any(_shows_misplaced_marks(result) for result in self._doubtful)
        if is_faulty or undecided > THRESHOLDS.max_undecided_share * self._strata.count():
            main = self._doubtful[0].main
            text = wording.paragraph("undecided", [*doubts, *wording.clues(main.table.images)])
            is_tie = all(each.main.decision.rivals or each.main.decision.repeat for each in self._doubtful)
            return Assessment("undecided", text, evidence=bars(main), outliers=outliers, is_tie=is_tie)
        sentences = [self._scope(result) + wording.aligned(result.main) for result in self._fine]
        text = wording.paragraph("aligned", [*sentences, *doubts, *self._coverage(at_random)])
        return Assessment("aligned", text, evidence=bars(self._fine[0].main))

    def _misaligned(self, doubts: list[str]) -> Assessment:
        sentences = [sentence for result in self._faulty for sentence in self._fault(result)]
        others = ["The other images are aligned."] if self._fine else []
        with_fix = [result for result in self._faulty if _fixed_clusters(result)]
        if not with_fix:
            text = wording.paragraph("misaligned", [*sentences, *doubts, *others])
            return Assessment(
                "misaligned", text, evidence=bars(self._faulty[0].main), outliers=self._outliers()
            )

        shown = _typical(with_fix[0])
        causes = _causes(shown)
        if len(causes) > 1:
            sentences.append(f"Here {', '.join(causes[:-1])} and {causes[-1]} give the same numbers.")
        sentences += [*wording.clues(shown.table.images), *doubts, *others]
        return Assessment(
            "misaligned",
            wording.paragraph("misaligned", sentences),
            causes,
            self._describe(shown, with_fix[0]).change,
            _example(shown).index,
            evidence=bars(shown),
            fixes=self._fixes(),
            also=(shown.decision.fix or RESIZED).also,
            outliers=self._outliers(),
        )

    # What to do

    def _fixes(self) -> Fixes:
        by_group = []
        by_item: dict[tuple[object, ...], Reading | None] = {}
        for result in self._faulty:
            if result.main.decision.fix and _fix_suits_unread_images(result):
                by_group.append((result.group, result.main.decision.fix))
            if result.is_mixed:
                by_item |= {identity(self._items[index]): None for index in result.unexplained}
                for cluster in result.clusters:
                    by_item |= {
                        identity(self._items[index]): cluster.decision.fix for index in cluster.members
                    }
        return Fixes(tuple(by_group), by_item)

    def _outliers(self) -> tuple[int, ...]:
        """The items outside the largest cluster of the largest group, unless nothing is known of them."""
        rest = self._results[0].main
        found: set[int] = set()
        for result in self._results:
            found.update(result.unexplained)
            if not (result.is_decided and rest.is_decided):
                continue
            clusters = result.clusters if result.is_mixed else ()
            found.update(i for c in clusters if c.decision.fix != rest.decision.fix for i in c.members)
            if not result.is_mixed and result.main.decision.fix != rest.decision.fix:
                found.update(self._strata.members(result.group))
        return tuple(sorted(found))

    # What to say

    def _scope(self, result: GroupResult) -> str:
        """The start of a sentence about one group."""
        if not result.group:
            return ""
        count, total = self._strata.count(result.group), self._strata.count()
        return f"in the {count:,} of {total:,} images {self._strata.describe(result.group)}, "

    def _doubt(self, result: GroupResult) -> str:
        if not result.main.is_decided:
            return wording.undecided(result.main)
        fitting = f"only {len(result.main.members):,} of the {result.images_read:,} images read fit one frame"
        if not result.unexplained:
            return f"{fitting}, and the others do not clearly fit any."
        return f"{fitting}. No reading, scale or offset fits {self._names(result.unexplained)}."

    def _fault(self, result: GroupResult) -> list[str]:
        if not result.is_mixed:
            return [self._scope(result) + self._describe(result.main, result).text]
        odd = [*(index for cluster in result.clusters[1:] for index in cluster.members), *result.unexplained]
        sentences = [
            f"{self._scope(result)}{len(odd):,} of the {result.images_read:,} images read "
            f"{'does' if len(odd) == 1 else 'do'} not fit the frame of the rest."
        ]
        for clusters in _by_cause(_fixed_clusters(result)):
            names = self._names([index for cluster in clusters for index in cluster.members])
            text = self._describe(clusters[0], result).text
            if len(clusters) > 1:
                first = _example(clusters[0]).item.name
                sentences.append(f"A fix of its own is needed for each of {names}. In {first}, {text}")
            else:
                sentences.append(f"In {names}, {text}")
        for cluster in result.clusters:
            if not cluster.decision.fix:
                names = "the others" if cluster is result.main else self._names(cluster.members)
                state = "aligned" if cluster.is_decided else "undecided"
                sentences.append(f"The marks on {names} are {state}, and stay as they are.")
        if result.unexplained:
            sentences.append(f"No cause was found for {self._names(result.unexplained)}.")
        if unread := self._strata.count(result.group) - result.images_read:
            is_fixed = result.main.decision.fix and _fix_suits_unread_images(result)
            fate = "get the commonest fix" if is_fixed else "are left alone"
            sentences.append(
                f"{unread:,} more were not read, and {fate}; sample={self._strata.count()} reads them all."
            )
        return sentences

    def _describe(self, cluster: Cluster, result: GroupResult) -> FaultDescription:
        images = cluster.table.images
        framings = (
            [image.framing for image in images] if result.is_mixed else self._strata.framings(result.group)
        )
        return describe(cluster.decision.fix or RESIZED, _example(cluster), framings, wording.noun(images))

    def _names(self, indices: Sequence[int]) -> str:
        names = [self._items[index].name for index in sorted(indices)[:_MAX_NAMED]]
        if len(indices) > _MAX_NAMED:
            names.append(f"{len(indices) - _MAX_NAMED:,} more")
        return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"

    def _coverage(self, at_random: int) -> list[str]:
        """What "aligned" leaves open about single images."""
        total, read = self._strata.count(), sum(result.images_read for result in self._results)
        counts = [image.count for result in self._fine for image in result.main.table.images]
        if total == 1:
            return []
        if np.median(counts) < _MIN_MARKS_ALONE:
            return [
                f"{read:,} of {total:,} images were read. Most have too few marks to be judged one by one."
            ]
        sentences = []
        if any(result.main.table.clicks_only for result in self._fine):
            sentences.append("On a full page, one image whose clicks are off may not stand out.")
        if read == total:
            return sentences
        share = (total - read) / total
        if at_random:
            share = min(share, 1 - (1 - _CONFIDENCE) ** (1 / at_random))
        return [
            f"{read:,} of {total:,} images were read, so up to {np.ceil(100 * share):.0f}% of the images "
            f"could still be off, at {_CONFIDENCE:.0%} confidence.",
            *sentences,
        ]


def _shows_misplaced_marks(result: GroupResult) -> bool:
    """Whether an undecided group is so for marks that do not fit, and not for a lack of evidence."""
    return bool(result.unexplained) or result.main.decision.is_final


def _fix_suits_unread_images(result: GroupResult) -> bool:
    """Not if some images were right as they stood, or if the largest cluster is not most of them."""
    some_are_right = any(cluster.decision.verdict == "aligned" for cluster in result.clusters)
    return (
        not some_are_right and len(result.main.members) >= THRESHOLDS.min_accounted_share * result.images_read
    )


def _fixed_clusters(result: GroupResult) -> list[Cluster]:
    return [cluster for cluster in result.clusters if cluster.decision.fix]


def _by_cause(clusters: list[Cluster]) -> list[list[Cluster]]:
    """The clusters by their cause, the cause of the most images first."""
    images: Counter[str] = Counter()
    for cluster in clusters:
        images[_causes(cluster)[0]] += len(cluster.members)
    return [[each for each in clusters if _causes(each)[0] == cause] for cause, _ in images.most_common()]


def _typical(result: GroupResult) -> Cluster:
    return _by_cause(_fixed_clusters(result))[0][0]


def _causes(cluster: Cluster) -> tuple[str, ...]:
    table, causes = cluster.table, []
    best = cluster.decision.fix or RESIZED
    for reading in (best, *(table.hypotheses[column] for column in table.alike(table.best))):
        if reading and (reading == RESIZED or reading.also == best.also):
            causes.append(cause_of(reading, _example(cluster).item.reading))
    return tuple(dict.fromkeys(causes))


def _example(cluster: Cluster) -> ImageEvidence:
    """The image that gains most from the fix."""
    table = cluster.table
    now, fixed = table.tallies.take(np.s_[:, [IN_FORCE, table.best]]).support().total.T
    return table.images[int(np.where(fixed == now, -np.inf, fixed - now).argmax())]
