"""What breaks the prompt cache from one request to the next, and what that costs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from workbench.agents.cache import InputTokens, settings_of, shared_messages, simulate, tokens_of
from workbench.agents.rules.finding import Finding, Keyed, error_if, once
from workbench.agents.run import Run
from workbench.claude.cost import dollars
from workbench.facts.models import binds_thinking
from workbench.facts.table import facts
from workbench.geometry.resize import Tier
from workbench.geometry.tiers import known_tier
from workbench.io.transcripts.blocks import as_dict
from workbench.io.transcripts.form import PLACEHOLDER, Block, Request

_BATCH = 8
"""A prune of this many screenshots is a batch, which is worth its price."""
_HABIT = 3
"""So many prunes, each within two requests of the last, are pruning on every turn."""

_MARK = "wb.history.mark places them."
_REMEDIES = {
    "model-changed": "Each model has its own cache, so keep to one.",
    "tools-changed": "Keep the tools, their order and their configs fixed for the whole run.",
    "system-changed": "Keep the system prompt fixed, and put what varies, such as the time, in a message.",
    "tool-choice-changed": "Keep tool_choice fixed for the whole run.",
    "settings-changed": "Keep that setting fixed for the whole run.",
    "prefix-changed": "Only append to the messages, and send earlier ones byte for byte as before.",
    "small-prune": "Prune many screenshots at once, and seldom; wb.history.prune does.",
    "prunes-every-turn": "Prune in batches; wb.history.prune keeps 3 screenshots every 25 turns.",
    "images-toggled": "Have an image in every request: open with a screenshot, and never prune the last.",
    "lookback": f"The cache looks back only 20 positions from a breakpoint, so mark each turn; {_MARK}",
}


class Change(NamedTuple):
    """The first difference between the start of a request and the request before it."""

    rule: str
    what: str
    message: int | None = None
    """The first message whose thinking no longer has the prefix that it was bound to."""
    pruned: int = 0


class Break(NamedTuple):
    number: int
    change: Change
    tokens: int
    usd: float | None


def check(run: Run) -> Iterator[Finding]:
    requests = run.transcript.requests
    markers = [[ttl for block in r.blocks() for ttl in block.breakpoints] + [*r.automatic] for r in requests]
    yield from once(_markers(run, markers))
    if len(requests) == 1:
        yield from _pruned_before_thinking(run, requests[0])
        return
    cached = any(markers)
    if not cached:
        cause = (
            f"None of the {len(requests)} requests has a cache breakpoint, so each pays for all its history."
        )
        yield Finding("no-breakpoints", "advice", _step(run, 1), cause, f"Add breakpoints; {_MARK}")
    breaks = list(_breaks(run))
    yield from once(_bound_thinking(run, breaks))
    groups: dict[str, list[Break]] = {}
    for entry in _with_habits(breaks):
        if entry.change.rule != "small-prune" or entry.change.pruned < _BATCH:
            groups.setdefault(entry.change.rule, []).append(entry)
    for rule, group in groups.items():
        cause = f"In request {group[0].number + 1}, {group[0].change.what}."
        cause += f" This happens in {len(group)} requests." if len(group) > 1 else ""
        cause += _price(group) if cached else ""
        mild = rule in ("small-prune", "model-changed", "lookback", "images-toggled")
        step = _step(run, group[0].number)
        yield Finding(rule, error_if(cached and not mild), step, cause, _REMEDIES[rule])


def _step(run: Run, number: int) -> int | None:
    return run.step_before(run.transcript.requests[number].position)


def _markers(run: Run, markers: list[list[str]]) -> Keyed:
    most = facts()["cache"]["breakpoints"]
    for number, lifetimes in enumerate(markers):
        if len(lifetimes) > most:
            cause = f"A request has {len(lifetimes)} cache breakpoints, and the API takes at most {most}."
            remedy = f"Remove old breakpoints as new ones are added; {_MARK}"
            severity = error_if(run.transcript.verbatim)
            yield None, Finding("too-many-breakpoints", severity, _step(run, number), cause, remedy)
        if ("5m", "1h") in pairwise(lifetimes):
            cause = "A 1h breakpoint follows a 5m one, which the API rejects."
            remedy = "Put the 1h ones first."
            yield None, Finding("breakpoint-order", "error", _step(run, number), cause, remedy)


def _breaks(run: Run) -> Iterator[Break]:
    """Each request that could not read all that the one before it had cached."""
    requests = run.transcript.requests
    simulated = zip(requests, simulate(requests, run.model), strict=True)
    for number, ((before, earlier), (now, usage)) in enumerate(pairwise(simulated), 1):
        if len(now.messages) == 1 < len(before.messages):  # A new conversation.
            continue
        change = _change(before, now)
        if before.has_images != now.has_images and (change is None or change.pruned):
            change = _images_toggled(now, change)
        if change is None and usage.read < earlier.cached and usage.cached:
            change = Change("lookback", "no breakpoint is close enough to the last one to find its entry")
        if change is None:
            continue
        model, hourly = now.model or run.model, usage.write_1h
        if (logged := _logged(now)) and (logged_before := _logged(before)):
            earlier, usage = logged_before, logged
        added = run.transcript.messages[before.position : now.position]
        new = sum(tokens_of(message.blocks, known_tier(model) or Tier.named("high")) for message in added)
        lost = max(0, min(earlier.cached, sum(usage) - new) - usage.read)
        paid = (InputTokens(write_1h=lost) if hourly else InputTokens(write_5m=lost)).cost(model)
        saved = InputTokens(read=lost).cost(model)
        if lost or change.pruned or change.rule not in ("lookback", "images-toggled"):
            yield Break(number, change, lost, None if paid is None or saved is None else paid - saved)


def _logged(request: Request) -> InputTokens | None:
    """What the response said was billed, if it says how much was read."""
    usage = request.usage
    if "cache_read_input_tokens" not in usage:
        return None
    written = usage.get("cache_creation_input_tokens", 0)
    return InputTokens(usage["cache_read_input_tokens"], written, plain=usage.get("input_tokens", 0))


def _change(before: Request, now: Request) -> Change | None:
    if before.model and now.model and before.model != now.model:
        return Change("model-changed", f"the model changes from {before.model} to {now.model}")
    for name, old, new in (("tools", before.tools, now.tools), ("system", before.system, now.system)):
        if (at := _difference(old, new)) is not None or len(new) > len(old):
            what = f"the first block that changed is {name}.{len(old) if at is None else at}"
            return Change(f"{name}-changed", what, 0)
    if edit := _edit(before, now):
        return edit
    was, settings = settings_of(before), settings_of(now)
    for name in sorted(was.keys() | settings.keys(), reverse=True):
        if was.get(name) != settings.get(name):
            rule = "tool-choice-changed" if name == "tool_choice" else "settings-changed"
            return Change(rule, f"{name} changes, which empties the cache of messages")
    return None


def _images_toggled(now: Request, prune: Change | None) -> Change:
    what = "the first image appears" if now.has_images else "the last image is gone"
    what += ", which empties the cache of messages"
    return prune._replace(rule="images-toggled", what=what) if prune else Change("images-toggled", what)


def _edit(before: Request, now: Request) -> Change | None:
    for n in range(shared_messages(before.messages, now.messages), len(before.messages)):
        old, new = before.messages[n].blocks, now.messages[n].blocks if n < len(now.messages) else ()
        grown = len(new) > len(old) and n < len(before.messages) - 1
        if (at := _difference(old, new)) is None and not grown:
            continue
        at = len(old) if at is None else at
        block = old[at] if at < len(old) else new[at]
        what = f"the first block that changed is messages.{n}.content.{at}"
        held = [sum(len(m.images) for m in r.messages[n : len(before.messages)]) for r in (before, now)]
        if block.images and (pruned := held[0] - held[1]) > 0:
            return Change("small-prune", f"{what}, where a screenshot was pruned", n + 1, pruned)
        # Thinking may be dropped from the start without harm to the thinking that follows.
        leading = block.kind == "thinking" and not any(m.of_kind("thinking") for m in now.messages[: n + 1])
        return Change("prefix-changed", f"{what} ({block.kind})", None if leading else n + 1)
    return None


def _difference(old: Sequence[Block], new: Sequence[Block]) -> int | None:
    """The first block of `old` that is changed or gone."""
    return next((n for n, block in enumerate(old) if n >= len(new) or block.key != new[n].key), None)


def _with_habits(breaks: list[Break]) -> list[Break]:
    """`breaks`, with runs of frequent prunes renamed."""
    prunes = [entry.number for entry in breaks if entry.change.pruned]
    windows = (prunes[n : n + _HABIT] for n in range(len(prunes) - _HABIT + 1))
    habit = {
        number for window in windows if all(b - a <= 2 for a, b in pairwise(window)) for number in window
    }
    return [
        entry._replace(change=entry.change._replace(rule="prunes-every-turn"))
        if entry.number in habit
        else entry
        for entry in breaks
    ]


def _price(group: list[Break]) -> str:
    usd = [entry.usd for entry in group if entry.usd is not None]
    extra = f", an estimated {dollars(sum(usd))} extra" if usd else ""
    return f" About {sum(entry.tokens for entry in group):,} cached tokens were paid for again{extra}."


def _bound_thinking(run: Run, breaks: list[Break]) -> Keyed:
    for number, change, _, _ in breaks:
        request = run.transcript.requests[number]
        model = request.model or run.model
        if change.message is None or not binds_thinking(model):
            continue
        thinks = any(message.of_kind("thinking") for message in request.messages[change.message :])
        binding = as_dict(as_dict(request.settings.get("thinking")).get("block_binding"))
        dropped = binding.get("prefix_mismatch_behavior") == "drop_block"
        if thinks or change.pruned:
            fate = "is dropped" if dropped else "makes the API reject the request"
            cause = f"In request {number + 1}, {change.what}. On {model}, thinking after that {fate}."
            yield None, _unbound(run.step_before(request.position), cause, thinks and not dropped)


def _pruned_before_thinking(run: Run, request: Request) -> Iterator[Finding]:
    if not binds_thinking(run.model):
        return
    for n, message in enumerate(request.messages):
        if any(part.text == PLACEHOLDER for block in message.blocks for part in block.content):
            if any(later.of_kind("thinking") for later in request.messages[n:]):
                cause = (
                    f"A screenshot was pruned from messages.{n}, and {run.model} binds later thinking to it."
                )
                yield _unbound(run.step_before(n), cause, False)
            return


def _unbound(step: int | None, cause: str, certain: bool) -> Finding:
    remedy = (
        "Leave the history alone, and let the server clear it with the settings from wb.history.clearing; "
        "or have that thinking dropped, with those from wb.history.dropping."
    )
    return Finding("bound-thinking", error_if(certain), step, cause, remedy)
