"""The JSON of `workbench check`: the verdict, and every item with its suspicion and its fix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, BinaryIO

import msgspec

from workbench.diagnosis.suspicion import Suspicion
from workbench.diagnosis.verdict import Assessment
from workbench.formats.exports import Row, to_record
from workbench.review.ranking import suspicions
from workbench.work import progress


def write_check(file: BinaryIO, rows: Sequence[Row], assessment: Assessment) -> int:
    """Stream the object, and return how many items are unusable now that all have been decoded."""
    head = {
        name: getattr(assessment, name) for name in ("verdict", "cause", "causes", "explanation", "change")
    }
    head["comparison"] = assessment.comparison and asdict(assessment.comparison)
    file.write(msgspec.json.encode(head)[:-1] + b',"items":[')
    scores, unusable = progress(suspicions(row.item for row in rows), "Scoring", len(rows)), 0
    for number, (row, outcome) in enumerate(zip(rows, scores, strict=True)):
        if isinstance(outcome, str):
            record = to_record(Row(row.item.replace(problem=outcome))) | {"suspicion": None}
            unusable += 1
        else:
            record = _scored(row, outcome, assessment)
        file.write(b",\n"[number == 0 :] + msgspec.json.encode(record))
    file.write(b"\n]}\n")
    return unusable


def _scored(row: Row, found: Suspicion, assessment: Assessment) -> dict[str, Any]:
    record: dict[str, Any] = to_record(row) | {"suspicion": found.image, "reason": found.reason}
    marks = record["boxes"] + record["points"]
    fixed: Sequence[list[float] | None] = [None] * len(marks)
    if assessment.verdict == "misaligned":
        boxes, points = row.item.place(assessment.reading_for(row.item))
        fixed = boxes.rounded() + points.rounded()
    for mark, score, reason, place in zip(
        marks, found.boxes + found.points, found.reasons, fixed, strict=True
    ):
        mark |= {"suspicion": score, "reason": reason, "fixed": place}
    return record
