"""A diagnosis as a figure: the evidence, and the example image before and after the fix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from workbench.diagnosis.verdict import Assessment
from workbench.formats.items import Item
from workbench.views.evidence import draw_evidence
from workbench.views.figures import Figure, draw_pair
from workbench.views.scene import Scene


def finding_figure(assessment: Assessment, items: Sequence[Item]) -> Figure:
    summary = " ".join(filter(None, [assessment.verdict, assessment.cause]))
    item = None if assessment.example is None else items[assessment.example]
    fix = item and assessment.reading_for(item)
    if not (item and fix):
        figure = Figure(560, 270, summary, layout="constrained")
        draw_evidence(figure.add_subplot(), assessment)
        return figure
    figure = Figure(1000, 400, summary)
    draw_evidence(figure.add_axes((0.17, 0.14, 0.24, 0.77)), assessment)
    scene = Scene(item)
    before = replace(scene.layer(), title="Before", role="wrong")
    after = replace(Scene(item.replace(reading=fix)).layer(), title="After", role="right")
    draw_pair(
        figure, scene, (before, after), ("Before", "After"), left=440, column=268, height=250, strip=100
    )
    return figure
