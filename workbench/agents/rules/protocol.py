"""Results that the API rejects, and actions that a loop should not have carried out."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from workbench.agents.actions import NOT_EXECUTED, PRESSES, TARGETS
from workbench.agents.calls import toolset_of, turns
from workbench.agents.rules.finding import Finding, Keyed, error_if, once
from workbench.agents.run import Run
from workbench.agents.steps import Step, Surface

_REF_FAULTS = {
    "unknown": ("unknown-ref", "was never returned by read_page or find"),
    "other-tab": ("other-tab-ref", "belongs to another tab"),
    "stale": ("stale-ref", "is stale: it was read before the tab navigated"),
}


def check(run: Run) -> Iterator[Finding]:
    yield from once(_results(run))
    for _, steps in groupby(run.steps, key=lambda step: step.message):
        batch = list(steps)
        yield from _after_failure(batch)
        yield from _after_page_change(batch)
    for step in run.steps:
        yield from _target(step)
    yield from once(_unused_refs(run.steps))


def _results(run: Run) -> Keyed:
    step_of = {id(step.call): step.index for step in reversed(run.steps)}
    tools, asked = run.transcript.tools, set[str]()
    for turn in turns(run.transcript.messages):
        pairs, near = turn.pairs(), run.step_before(turn.position + 1)
        asked.update(call.id for call, _ in pairs)
        for call, result in pairs:
            step, toolset = step_of.get(id(call), near), toolset_of(call, tools)
            if result is None and turn.answer is not None:
                cause = (
                    f"The call of {call.name} has no tool_result in the next message, which the API rejects."
                )
                remedy = "Answer every call, including those that were not carried out."
                yield id(call), Finding("missing-result", "error", step, cause, remedy)
            if toolset != call.toolset:
                cause = f"The call of {call.name} has lost its toolset_name, {toolset!r}."
                remedy = "Send Claude's blocks back unchanged."
                yield "call", Finding("toolset-name", "error", step, cause, remedy)
            elif result and result.toolset != toolset:
                has = f"has toolset_name {result.toolset!r}" if result.toolset else "has no toolset_name"
                cause = f"The result of {call.name} {has}, which the API rejects."
                remedy = (
                    f"Give it the call's own, {toolset!r}." if toolset else "Leave it out, as the call does."
                )
                yield (toolset, result.toolset), Finding("toolset-name", "error", step, cause, remedy)
        for block in turn.answer or ():
            # A log may begin in mid-run, and some exports drop the ids of calls.
            if block.kind == "tool_result" and block.id and turn.said and not {block.id, ""} & asked:
                cause = f"The tool_result for {block.id} answers no call, which the API rejects."
                remedy = "Copy the id of each call, and drop a call and its result together."
                yield block.id, Finding("orphan-result", "error", near, cause, remedy)


def _after_failure(batch: list[Step]) -> Iterator[Finding]:
    failures: dict[str, Step] = {}
    for step in batch:
        family, toolset = step.surface.family, step.dialect == "toolset"
        if failure := failures.get(family):
            remedy = (
                f'Stop at the first failure, and answer the rest with is_error and "{NOT_EXECUTED[family]}"'
            )
            if step.outcome == "done":
                cause = f"{step.action} was carried out after step {failure.index} of its batch had failed."
                yield Finding("ran-after-failure", error_if(toolset), step.index, cause, remedy)
            elif toolset and step.outcome != "unanswered" and step.result != NOT_EXECUTED[family]:
                cause = (
                    f"{step.action} follows a failure in its batch, but its error is not the toolset's text."
                )
                yield Finding("halt-text", "advice", step.index, cause, remedy)
        elif step.outcome == "failed":
            failures[family] = step


def _after_page_change(batch: list[Step]) -> Iterator[Finding]:
    changes: dict[Surface, Step] = {}
    for step in batch:
        if step.action in PRESSES and step.coordinate and (change := changes.pop(step.surface, None)):
            yield Finding(
                "click-after-page-change",
                error_if(change.navigated),
                step.index,
                f"{step.action} at {step.coordinate} aims at a screenshot from before the page "
                f"{'navigated' if change.navigated else 'scrolled'} at step {change.index} of its batch.",
                "Prompt Claude to take a screenshot after the page changes, and to click in the next turn.",
            )
        scrolled = step.action in ("scroll", "scroll_to") and step.outcome == "done"
        if step.navigated or (scrolled and step.surface not in changes):
            changes[step.surface] = step


def _target(step: Step) -> Iterator[Finding]:
    kind = "ref" if step.ref else "coordinate" if step.coordinate else None
    if kind and step.dialect == "toolset":
        browser = step.surface.family == "browser"
        takes = TARGETS.get(step.action, ("ref",) if step.action == "read_page" else ())
        if kind not in takes if browser else kind == "ref":
            cause = f"The {step.surface.family} toolset's {step.action} does not take a {kind} as its target."
            remedy = "Answer with an error that says so, and do not guess what was meant."
            yield Finding("wrong-target", "error", step.index, cause, remedy)
    if step.ref_state in _REF_FAULTS:
        rule, why = _REF_FAULTS[step.ref_state]
        remedy = "Answer with an error, so that Claude reads the page again."
        yield Finding(rule, "error", step.index, f"{step.ref} {why}.", remedy)


def _unused_refs(steps: list[Step]) -> Keyed:
    for step in steps:
        if step.had_refs and step.coordinate and "ref" in TARGETS.get(step.action, ()):
            cause = f"{step.action} uses a coordinate although the page's refs had been read."
            remedy = "Prompt Claude to prefer refs, which survive scaling and layout shifts."
            yield None, Finding("prefer-ref", "advice", step.index, cause, remedy)
