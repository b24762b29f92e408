"""A run of computer use or browser use: its timeline, its diagnosis and its audit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from workbench.agents.actions import PRESSES, Numbers
from workbench.agents.audit import Audit, counted
from workbench.agents.run import Run
from workbench.agents.steps import Step
from workbench.errors import ImageError
from workbench.formats.items import Item
from workbench.formats.transcripts.form import Image
from workbench.geometry.marks import Marks
from workbench.views.shown import Shown

if TYPE_CHECKING:
    from workbench.views.diagnosis import Diagnosis
    from workbench.views.moments import Moments
    from workbench.views.widget import Widget

_MOST_DIAGNOSED = 200
"""Screenshots, taken evenly through the run. Diagnosis never reads more."""


def replay(transcript: Any, *, model: str | None = None, screen: tuple[int, int] | None = None) -> Replay:
    """Each action of a run on the screenshot that Claude was looking at. Displays as a timeline.

    Args:
        transcript: The path of a JSON or JSON Lines file, a run folder or a ZIP export; or
            messages, a request, or a list of requests.
        model: A model id, "standard" or "high". It serves a transcript that names no model.
        screen: The screen's size in mouse points, to show where a faulty executor would have clicked.
    """
    return Replay(transcript, model, screen)


class Replay(Run, Shown):
    """`steps` holds every computer or browser action, numbered from 0."""

    def audit(self) -> Audit:
        """What is wrong with the run's scaling, limits, protocol and cache, and how to mend it."""
        return self._audit

    def diagnose(self) -> Diagnosis[Any]:
        """Say whether Claude's clicks fit the pixels of their screenshots, and if not, why."""
        from workbench.diagnosis.verdict import Assessment, diagnose
        from workbench.views.diagnosis import Diagnosis

        if not (items := list(self._clicked())):
            return Diagnosis(Assessment("undecided", "Undecided: no click has a screenshot to check."), items)
        return Diagnosis(diagnose(items), items)

    def _clicked(self) -> Iterator[Item]:
        """Each screenshot with the places that were clicked on it."""
        clicks: dict[Image, dict[Numbers, Step]] = {}
        for step in self.steps:
            if step.action in PRESSES and step.position and step.screenshot and step.frame:
                clicks.setdefault(step.screenshot, {}).setdefault(step.start or step.position, step)
        for image, steps in list(clicks.items())[:: 1 + len(clicks) // _MOST_DIAGNOSED]:
            first = next(iter(steps.values()))
            marks = Marks.of(points=list(steps), labels=[f"step {step.index}" for step in steps.values()])
            with suppress(ImageError):
                picture = image.picture()
                framing = self.framing(first, stored=picture.size)
                yield Item(f"the screenshot of step {first.index}", picture, framing, marks, self.model)

    @cached_property
    def _audit(self) -> Audit:
        return Audit(self)

    @cached_property
    def _moments(self) -> Moments:
        from workbench.views.moments import Moments

        return Moments(self)

    def _make_widget(self) -> Widget:
        from workbench.views.timeline import Timeline

        return Timeline(self._moments, self._audit, self.diagnose)

    def _still(self) -> bytes:
        return self._moments.still()

    def __repr__(self) -> str:
        head = f"Replay of {counted(len(self.steps), 'step')}" + (f" by {self.model}" if self.model else "")
        return "\n".join(
            [head, *(f"  {step!r}" for step in self.steps[:12]), *["  ..."] * (len(self.steps) > 12)]
        )
