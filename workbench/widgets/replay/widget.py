"""The replay's widget. It is sent a list of the steps, and asks for each step and screenshot as needed."""

from __future__ import annotations

import time
from collections.abc import Callable

import traitlets

from workbench.agents.audit import Audit
from workbench.agents.clicked_text import clicked_text
from workbench.agents.run import Run
from workbench.errors import ImageError
from workbench.geometry.spaces import Size
from workbench.render.labels import short
from workbench.text.checks import OcrMissing
from workbench.widgets.base import Answer, Widget
from workbench.widgets.replay.step_view import StepViews
from workbench.widgets.shared.decisions import Diagnosed, Diagnosing
from workbench.widgets.shared.inspection import browser_image

_COMPARING_SECONDS = 0.3
"""How long one request compares screenshots, so that a diagnosis never waits long behind it."""


class Timeline(Diagnosing, Widget):
    script = "replay/replay.js"
    data = traitlets.Dict().tag(sync=True)
    images = traitlets.List(traitlets.Bytes()).tag(sync=True)
    """The screenshots of the first step shown, so that it appears while the kernel is busy."""
    summary = traitlets.Dict().tag(sync=True)
    """What the audit says. It changes with each landing that is marked."""
    requested = traitlets.Dict().tag(sync=True)
    """The step that Python last asked for. `count` makes a second request for the same step a change."""
    slow = ("diagnose", "unchanged", "text")

    def __init__(self, run: Run, audit: Callable[[], Audit], diagnose: Callable[[], Diagnosed]) -> None:
        self._run, self._views, self._audit, self._diagnose = run, StepViews(run), audit, diagnose
        self._revision = 0
        rows = [
            [short(step.action), short(step.summary, 60), step.outcome, step.message] for step in run.steps
        ]
        first = self.on_step(self._views.first) if rows else None
        panes = [pane for pane in (first["panes"] if first else ()) if "key" in pane]
        super().__init__(
            data={"rows": rows, "first": first, "about": _about(run)},
            images=[self._bytes(pane["key"]) for pane in panes],
            summary=self._summary(),
        )

    def go_to(self, index: int) -> None:
        self.showing = self.showing | {"step": index}
        self.requested = {"step": index, "count": self.requested.get("count", 0) + 1}

    def follow(self) -> object:
        return self.showing, self._revision

    def picture(self) -> bytes:
        return self._views.still(self.showing.get("step", self._views.first), self.showing.get("reading"))

    def on_step(self, index: int) -> Answer:
        view, audit = self._views.to_json(index), self._audit()
        findings = [
            {"tone": found.severity, "title": found.rule, "text": found.message}
            for found in audit.findings
            if found.step == index
        ]
        notices = view["notices"]
        # That finding says the same as the step's own notice, for all clicks.
        if any(finding["title"] == "missed-click" for finding in findings):
            notices = [notice for notice in notices if notice["title"] != "landed"]
        return view | {"notices": findings + notices}

    def on_image(self, key: int) -> Answer:
        return {"buffers": [self._bytes(key)]}

    def on_text(self, index: int) -> Answer:
        try:
            return {"text": clicked_text(self._run, self._run.step(index))}
        except (ImageError, OcrMissing):  # The step is whole without it.
            return {"text": None}

    def on_search(self, text: str) -> Answer:
        return {"steps": [step.index for step in self._run.search(text)]}

    def on_unchanged(self, start: int) -> Answer:
        """Some of the clicks that changed nothing, and the step to go on from."""
        steps, deadline = [], time.monotonic() + _COMPARING_SECONDS
        for index in range(start, len(self._run.steps)):
            if self._views.unchanged_note(self._run.steps[index]):
                steps.append(index)
            if time.monotonic() > deadline:
                return {"steps": steps, "next": index + 1}
        return {"steps": steps, "next": None}

    def on_land(self, index: int, point: list[float], size: list[int]) -> Answer:
        """A person pointed at where a click landed, in a screenshot of `size`."""
        self._run.add_landing(self._run.step(index), tuple(point), Size.of(size), logged=False)
        return self._landings_changed()

    def on_forget_landing(self, index: int) -> Answer:
        self._run.landings.pop(index, None)
        return self._landings_changed()

    def on_diagnose(self) -> Answer:
        """Good aim is not shown in green, since the clicks may still miss."""
        answer = super().on_diagnose()
        return answer | {"verdict": "undecided"} if answer["verdict"] == "aligned" else answer

    def _landings_changed(self) -> Answer:
        self._revision += 1
        self.summary = self._summary()
        return {}

    def _summary(self) -> Answer:
        audit = self._audit()
        # Errors come last, so that they win over advice on the same step.
        flags = {found.step: found.severity for found in (*audit.findings, *audit.errors)}
        return {
            "revision": self._revision,
            "headline": audit.headline,
            "verdict": audit.verdict,
            "notes": [*(str(found) for found in audit.findings if found.step is None), *audit.notes],
            "flags": [[step, severity] for step, severity in flags.items() if step is not None],
            "unchecked": [step for steps in audit.unchecked.values() for step in steps],
        }

    def _bytes(self, key: int) -> bytes:
        try:
            return browser_image(self._views.picture(key))
        except ImageError:
            return b""  # Its header was sound, but its pixels are not. The browser says so.


def _about(run: Run) -> str:
    parts = [short(run.model or "no model given", 60)]
    parts.append(f"screen {run.screen}" if run.screen else "no screen size given")
    if run.capture:
        parts.append(f"capture {run.capture}")
    return " · ".join(parts)
