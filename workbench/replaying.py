"""A run of computer use or browser use: its timeline, its diagnosis and its audit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from workbench.agents.aiming import clicked_items
from workbench.agents.audit import Audit
from workbench.agents.changes import screen_change
from workbench.agents.landings import Landing, LandingExplanation, explain
from workbench.agents.run import LoggedPositions, Run
from workbench.agents.steps import Step
from workbench.agents.tools import ToolHints
from workbench.plurals import counted
from workbench.widgets.display import Shown

if TYPE_CHECKING:
    from workbench.diagnosing import Diagnosis
    from workbench.widgets.base import Widget

_MOST_LISTED = 12
_ABOUT_THE_AIM = {
    "aligned": "Claude aimed well, so if clicks miss, the executor is next:",
    "undecided": "This tests only Claude's aim. If the marks are on their targets, the executor is next:",
}
_FIND_THE_LANDING = "click where one landed on the next screenshot, or give landed=."


def replay(
    transcript: Any,
    *,
    model: str | None = None,
    screen: tuple[int, int] | None = None,
    capture: tuple[int, int] | None = None,
    tools: ToolHints | None = None,
    landed: LoggedPositions | None = None,
) -> Replay:
    """Each action of a run on the screenshot that Claude was looking at. Displays as a timeline.

    Args:
        transcript: The path of a JSON or JSON Lines file, a run folder or a ZIP export; or
            messages, a request, or a list of requests.
        model: A model id, "standard" or "high". It serves a transcript that names no model.
        screen: The screen's size in mouse points, to show where a faulty executor would have clicked.
        capture: The size of a raw screenshot in pixels, before the loop shrank it.
        tools: For tools that are not recognised, by name: the field that holds the position, the two
            that hold x and y, "screenshot", or None to leave the tool out.
        landed: The mouse positions that the executor logged: `{step: (x, y)}`, or one for each click.
    """
    return Replay(transcript, model, screen, capture, tools, landed)


class Replay(Run, Shown):
    """`steps` holds every computer or browser action, numbered from 0."""

    _audited: tuple[dict[int, Landing], Audit] | None = None

    def audit(self) -> Audit:
        """What is wrong with the run's scaling, limits, protocol and cache, and how to mend it."""
        if self._audited is None or self._audited[0] != self.landings:
            self._audited = dict(self.landings), Audit(self)
        return self._audited[1]

    def diagnose(self) -> Diagnosis[Any]:
        """Say whether Claude's aim fits the pixels of its screenshots, and if not, why."""
        from workbench.diagnosing import Diagnosis
        from workbench.diagnosis.aim import assess_aim
        from workbench.diagnosis.assessment import Assessment

        reasons = [self.why_unchecked(step) for step in self.steps if step.is_click and step.coordinate]
        unchecked = [reason for reason in reasons if reason]
        if not (items := list(clicked_items(self))):
            reason = unchecked[0] if unchecked else "no click has a screenshot to check"
            return Diagnosis(Assessment("undecided", f"Undecided: {reason}."), items)
        diagnosis: Diagnosis[Any] = Diagnosis(assess_aim(items), items)
        if diagnosis.verdict == "misaligned":  # A loop that retries a click adds no evidence against its aim.
            distinct = list(clicked_items(self, repeats=False)) or items
            diagnosis = Diagnosis(assess_aim(distinct), distinct)
        if unchecked:
            diagnosis.explanation += f" This leaves out {counted(len(unchecked), 'click')}: {unchecked[0]}."
        if about := _ABOUT_THE_AIM.get(diagnosis.verdict):
            diagnosis.explanation += f" {about} {_FIND_THE_LANDING}"
        return diagnosis

    @property
    def landed(self) -> dict[int, tuple[int, int]]:
        """By step, where clicks landed, as logged or as marked in the timeline. In points, given a screen."""
        points = {
            index: each.geometry.on_screen(each.landed) for index, each in sorted(self.landings.items())
        }
        return {index: (round(x), round(y)) for index, (x, y) in points.items()}

    def explain_landings(self) -> LandingExplanation:
        """The mistake of the executor that puts the clicks where they landed."""
        return explain([self.landings[index] for index in sorted(self.landings)])

    def unchanged_clicks(self) -> list[Step]:
        """The clicks after which the screen did not change, or only by a few pixels elsewhere."""
        return [step for step in self.steps if screen_change(self, step) in ("none", "slight")]

    def clicked_text(self, step: int) -> str | None:
        """What the screenshot says under, or nearest to, this step's click. It is read by OCR."""
        from workbench.agents.clicked_text import clicked_text

        return clicked_text(self, self.step(step))

    def go_to(self, step: int) -> Self:
        """Move the timeline to a step, whether or not it is displayed yet."""
        from workbench.widgets.replay.widget import Timeline

        assert isinstance(self.widget, Timeline)
        self.widget.go_to(self.step(step).index)
        return self

    def _make_widget(self) -> Widget:
        from workbench.widgets.replay.widget import Timeline

        return Timeline(self, self.audit, self.diagnose)

    def __repr__(self) -> str:
        head = f"Replay of {counted(len(self.steps), 'step')}" + (f" by {self.model}" if self.model else "")
        lines = [head, *(f"  {step!r}" for step in self.steps[:_MOST_LISTED])]
        if len(self.steps) > _MOST_LISTED:
            lines.append("  ...")
        return "\n".join(lines)
