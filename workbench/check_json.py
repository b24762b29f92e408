"""The JSON of `workbench check`: the verdict, the review, and every item with its suspicion and its fix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, BinaryIO

from workbench.data.dataset import ReviewedItem
from workbench.data.item import Problem
from workbench.diagnosing import Diagnosis
from workbench.diagnosis.assessment import Assessment, cause_of
from workbench.diagnosis.suspicion import Suspicion, suspicions
from workbench.io.datasets.records_writer import to_record, write_items
from workbench.review.rate import ErrorRate
from workbench.work import progress


def write_check(
    file: BinaryIO, rows: Sequence[ReviewedItem], diagnosis: Diagnosis[Any], rate: ErrorRate | None
) -> int:
    """Stream the object, and return how many items are unusable, counting images that turn out damaged."""
    assessment = diagnosis.assessment
    head = {
        "verdict": assessment.verdict,
        "cause": assessment.cause,
        "causes": assessment.causes,
        "also": assessment.also,
        "outliers": assessment.outliers,
        "explanation": diagnosis.explanation,
        "change": assessment.change,
        "comparison": assessment.comparison and asdict(assessment.comparison),
        "review": rate and {**asdict(rate), "upper": rate.upper, "met": rate.met, "sentence": repr(rate)},
    }
    unusable = 0

    def records() -> Iterator[dict[str, Any]]:
        nonlocal unusable
        scored = range(len(rows)) if assessment.sample is None else sorted(assessment.sample)
        scores = iter(progress(suspicions(rows[index].item for index in scored), "Scoring", len(scored)))
        for index, row in enumerate(rows):
            is_scored = assessment.sample is None or index in assessment.sample
            outcome = next(scores) if is_scored else row.item.problem
            if isinstance(outcome, Problem):
                unusable += 1
                record = to_record(ReviewedItem(row.item.replace(problem=outcome)))
                yield record | {"suspicion": None, "cause": None}
            else:
                yield _record(row, outcome, assessment)

    write_items(records(), file, head)
    return unusable


def _record(row: ReviewedItem, found: Suspicion | None, assessment: Assessment) -> dict[str, Any]:
    """`found` is None for an item outside the sample."""
    item, fix = row.item, assessment.reading_for(row.item)
    record: dict[str, Any] = to_record(row) | {
        "suspicion": found and found.image,
        "reason": found and found.reason,
        "cause": fix and cause_of(fix, item.reading),
    }
    entries = {entry["id"]: entry for entry in record["boxes"] + record["points"]}
    fixed = item.replace(reading=fix or item.reading).current()
    for position, mark in enumerate(fixed.rows(rounded=True)):
        entries[mark.id] |= {
            "suspicion": found and found.marks[position],
            "reason": found and found.reasons[position],
            "fixed": mark.numbers if assessment.verdict == "misaligned" else None,
        }
    return record
