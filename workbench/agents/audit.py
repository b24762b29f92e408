"""The audit of a run: its findings, and what could not be checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from html import escape
from typing import Any

from workbench.agents.rules import caching, protocol, scaling, sizes
from workbench.agents.rules.finding import Finding
from workbench.agents.run import Run

_RULES = (scaling, sizes, protocol, caching)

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
        self.notes = [*run.notes, *_blind_spots(run)]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def headline(self) -> str:
        errors, advice = len(self.errors), len(self.findings) - len(self.errors)
        parts = [counted(errors, "error"), *[f"{counted(advice, 'piece')} of advice"] * bool(advice)]
        return f"Audit of {counted(len(self.steps), 'step')}: {', '.join(parts)}"

    def to_json(self) -> dict[str, Any]:
        """The object that `workbench audit --json` prints."""
        return {
            "steps": [
                {
                    "action": step.action,
                    "coordinate": step.coordinate and list(step.coordinate),
                    "frame": step.frame and list(step.frame),
                }
                for step in self.steps
            ],
            "findings": [
                {"rule": found.rule, "severity": found.severity, "step": found.step, "message": found.message}
                for found in self.findings
            ],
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
        more = ["The rest are in .findings."] * (len(self.findings) > _MOST_SHOWN)
        notes = "".join(f'<div style="opacity:0.7">{escape(note)}</div>' for note in (*more, *self.notes))
        return _SHEET.format(f"<b>{self.headline}</b>{rows}{notes}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _blind_spots(run: Run) -> Iterator[str]:
    if not run.steps:
        yield "The transcript holds no computer or browser actions."
    followed = {id(step.call) for step in run.steps}
    calls = (call for message in run.transcript.messages for call in message.of_kind("tool_use"))
    if others := Counter(f"{call.toolset} {call.name}".strip() for call in calls if id(call) not in followed):
        names = ", ".join(name[:60] for name, _ in others.most_common(5))
        yield f"Calls of other tools are not steps: {others.total():,} in all, such as {names}."
    images = [(step, step.returned) for step in run.steps if step.returned]
    if problems := Counter(image.problem for _, image in images if image.problem):
        count, first = counted(problems.total(), "screenshot"), next(iter(problems))
        yield f"{count} could not be measured, so steps on them were not checked. Of the first: {first}."
    for step, image in images:
        if image.size and not run.tier(step) and not run.framing(step, image).tier.other.fits(image.size):
            yield (
                f"The model is not known, and a {image.size} screenshot is too large for models before "
                "Claude 4.7. It is read here as a later model would see it; give the model to be sure."
            )
            break
    if run.steps and not run.screen:
        yield "A transcript does not show where clicks really landed. Give the screen size to compare."
    if len(run.transcript.requests) == 1:
        yield (
            "A final message list cannot show what was pruned on earlier turns, where the breakpoints "
            "stood or what the cache did. Log every request to audit those."
        )
