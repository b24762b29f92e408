"""The audit of a run: its findings, and what could not be checked."""

from __future__ import annotations

from html import escape
from typing import Any, Literal

from workbench.agents.coverage import Coverage
from workbench.agents.rules import caching, parameters, protocol, results, scaling, sizes
from workbench.agents.rules.finding import Finding
from workbench.agents.run import Run
from workbench.plurals import counted

_RULES = (scaling, sizes, parameters, results, protocol, caching)

_MOST_SHOWN = 100
# The classes keep MathJax away from dollar signs.
_SHEET = (
    '<div class="tex2jax_ignore mathjax_ignore" '
    'style="display:grid;gap:6px;max-width:900px;font-size:13px;line-height:1.4">{}</div>'
)
_ROW = (
    '<div style="padding:4px 10px;border-left:3px solid {colour};border-radius:4px;background:{colour}1a">'
    "<b>{where}: {rule}</b><br>{cause}<br>{remedy}</div>"
)


class Audit:
    """`findings` are in the order of their steps. `notes` say what the transcript cannot show."""

    def __init__(self, run: Run) -> None:
        self.steps = run.steps
        found = (finding for rules in _RULES for finding in rules.check(run))
        self.findings = sorted(found, key=lambda finding: (finding.step or 0, finding.severity != "error"))
        coverage = Coverage(run)
        self._shortfall = coverage.shortfall
        self.headline = self._headline(coverage)
        self.notes = [*run.notes, *coverage.notes()]
        self.unchecked = dict(coverage.unchecked)
        """By reason, the steps whose position or ref could not be checked."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def verdict(self) -> Literal["errors", "clean", "undecided"]:
        """Undecided if no error was found but too little could be checked."""
        if self.errors:
            return "errors"
        return "undecided" if self._shortfall else "clean"

    def _headline(self, coverage: Coverage) -> str:
        errors = len(self.errors)
        if self.verdict == "undecided":
            found = f"undecided, as {self._shortfall}"
        else:
            found = f"{counted(errors, 'error')} in the transcript"
        if advice := len(self.findings) - errors:
            found += f"; {counted(advice, 'piece')} of advice"
        headline = f"Audit of {counted(len(self.steps), 'step')}: {found}."
        if self.verdict != "undecided" and self.steps:
            targets = f"{coverage.checked:,} of {counted(coverage.targets, 'target')}"
            headline += f" Checked {targets} and {counted(coverage.measured, 'screenshot')}."
        if len(coverage.idle_clicks) > max(1, len(coverage.clicks) / 2):
            headline += (
                f" {len(coverage.idle_clicks):,} of {counted(len(coverage.clicks), 'click')} changed nothing."
            )
        return headline

    def to_json(self) -> dict[str, Any]:
        """The object that `workbench audit --json` prints."""
        return {
            "verdict": self.verdict,
            "steps": [
                {
                    "action": step.action,
                    "coordinate": step.coordinate and list(step.coordinate),
                    "frame": step.frame and list(step.frame),
                    "outcome": step.outcome,
                }
                for step in self.steps
            ],
            "findings": [
                {"rule": found.rule, "severity": found.severity, "step": found.step, "message": found.message}
                for found in self.findings
            ],
            "unchecked": [{"reason": reason, "steps": steps} for reason, steps in self.unchecked.items()],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        lines = [self.headline, *map(str, self.findings), *(f"note: {note}" for note in self.notes)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        rows = "".join(
            _ROW.format(
                colour="#D55E00" if found.severity == "error" else "#999999",
                where=found.severity.capitalize() + ("" if found.step is None else f" at step {found.step}"),
                **{name: escape(getattr(found, name)) for name in ("rule", "cause", "remedy")},
            )
            for found in self.findings[:_MOST_SHOWN]
        )
        more = ["The rest are in .findings."] if len(self.findings) > _MOST_SHOWN else []
        notes = "".join(f'<div style="opacity:0.7">{escape(note)}</div>' for note in (*more, *self.notes))
        return _SHEET.format(f"<b>{escape(self.headline)}</b>{rows}{notes}")
