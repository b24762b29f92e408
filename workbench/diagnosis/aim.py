"""Diagnosis of an agent's clicks on the very screenshots that it was looking at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from workbench.data.item import Item
from workbench.diagnosis.assessment import Assessment
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.diagnosis.verdict import diagnose


def assess_aim(items: Sequence[Item]) -> Assessment:
    """No code stands between such clicks and their screenshots, so a tie is no reason for doubt."""
    assessment = diagnose(items)
    if not assessment.is_tie or assessment.outliers:
        return assessment
    own = max((bar.support for bar in assessment.evidence if bar.in_force), default=0)
    best = max(bar.support for bar in assessment.evidence)
    if own < max(THRESHOLDS.min_aim_support, best - THRESHOLDS.max_aim_shortfall):
        return assessment
    explanation = "Aligned: the clicks land on what the screenshots show, well beyond chance."
    return replace(assessment, verdict="aligned", explanation=explanation)
