"""`diagnose`: read as many images as it takes, and say whether the marks are aligned, or why not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from workbench.checks import whole_number
from workbench.data.item import Item
from workbench.data.marks import Marks
from workbench.diagnosis.assessment import Assessment
from workbench.diagnosis.comparison import compare
from workbench.diagnosis.corrections import with_corrections
from workbench.diagnosis.explain.summary import assess
from workbench.diagnosis.groups import GroupResult, decide_groups
from workbench.diagnosis.hypotheses import Priors
from workbench.diagnosis.printed_values import with_printed_values
from workbench.diagnosis.sampling import SMALL_BATCH, ImageSampler
from workbench.diagnosis.sorting import with_more_images
from workbench.diagnosis.strata import Strata
from workbench.diagnosis.thresholds import THRESHOLDS


class _Round(NamedTuple):
    """How much has been read by the end of a round."""

    images: int
    marks: int


_ROUNDS = (_Round(images=12, marks=60), _Round(images=32, marks=160), _Round(images=64, marks=320))


def diagnose(
    items: Sequence[Item],
    *,
    truth: Mapping[int, Marks] | None = None,
    sample: int | None = None,
    executor: Executor | None = None,
) -> Assessment:
    """Judge the items by `truth`, or else by their pixels, their texts and the marks that a person moved.

    `truth` is true marks in original pixels, by index. `sample` caps the images that are read. The
    same input always gives the same answer.
    """
    if sample is not None:
        sample = whole_number(sample, "sample")
    usable = {index: marks for index, marks in (truth or {}).items() if not items[index].problem}
    known = {index: marks for index, marks in usable.items() if len(marks) and len(items[index].marks)}
    strata = Strata(items, known or None)
    whole_batch = Strata(items) if known else strata
    sampler = ImageSampler(items, known, strata, sample, executor)

    if results := _results(sampler, strata):
        assessment = assess(results, items, whole_batch, 0 if known else sampler.read_at_random)
    elif sampler.unreadable:
        assessment = Assessment("undecided", "Undecided: none of the images that were tried can be read.")
    else:
        assessment = Assessment("undecided", "Undecided: there are no boxes or points to check.")
    if not known:
        assessment = with_printed_values(assessment, sampler.images, strata, executor)
        assessment = with_corrections(assessment, items, sampler.images, strata)
    copies = sum(len(image.copies) for image in sampler.images)
    return replace(
        assessment,
        comparison=compare((items[index], marks) for index, marks in truth.items()) if truth else None,
        images=len(sampler.tried) - len(sampler.unreadable) - copies,
        sample=None if sample is None else frozenset(sampler.tried),
        unreadable=sampler.unreadable,
    )


def _results(sampler: ImageSampler, strata: Strata) -> list[GroupResult]:
    """Read more in each round until every decision is final, and more again where it matters."""
    results: list[GroupResult] = []
    for images, marks in _ROUNDS:
        wanted = SMALL_BATCH if strata.count() <= SMALL_BATCH else images + len(strata.largest)
        if not sampler.read(wanted, marks):
            break
        results = decide_groups(sampler.images, _fixes_found(results))
        if all(result.is_final for result in results):
            break
    # One or two odd images do not show that all others of their size or model are like them.
    fixed_groups = [result.group for result in results if result.group and result.main.decision.fix]
    enough = THRESHOLDS.min_images_for_group_fix
    if sampler.read_these(index for group in fixed_groups for index in islice(strata.members(group), enough)):
        results = decide_groups(sampler.images, _fixes_found(results))
    return [
        with_more_images(result, sampler, strata) if result.is_mixed and result.main.is_decided else result
        for result in results
    ]


def _fixes_found(results: list[GroupResult]) -> Priors:
    clusters = [cluster for result in results for cluster in result.clusters]
    return {fix: cluster.table.priors[fix] for cluster in clusters if (fix := cluster.decision.fix)}
