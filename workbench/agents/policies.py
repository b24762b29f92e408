"""Estimate what a loop costs under each way of handling its screenshot history.

The decisions come from `history` and the billing from `PromptCache`. Only the prompts are modelled,
as running totals of tokens, so that a plan takes time in proportion to its turns.
"""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from workbench.agents import history
from workbench.agents.cache import InputTokens, PromptCache, text_tokens
from workbench.agents.loops import Loop
from workbench.errors import InputError, ModelError
from workbench.facts.limits import Limits, Load
from workbench.facts.models import binds_thinking, model_facts
from workbench.facts.table import facts
from workbench.geometry.tiers import tier_of
from workbench.io.transcripts.form import PLACEHOLDER

TITLES = {
    "none": "No pruning",
    "every-turn": "Pruning every turn",
    "batch": "Batch pruning",
    "server": "Server-side clearing",
}


class TurnEstimate(NamedTuple):
    """One request. `images` counts those that Claude sees."""

    images: int
    usage: InputTokens
    cost: float


class PolicyEstimate(NamedTuple):
    policy: str
    turns: list[TurnEstimate]
    problem: str | None
    """Why the policy cannot be used for this loop, if it cannot."""

    @property
    def cost(self) -> float:
        return sum(turn.cost for turn in self.turns)

    @property
    def hit_rate(self) -> float:
        """The share of input tokens that were read from the cache."""
        return sum(turn.usage.read for turn in self.turns) / max(
            1, sum(sum(turn.usage) for turn in self.turns)
        )


class PolicyComparison:
    """The four policies, run on one loop. Every figure is an estimate."""

    def __init__(self, loop: Loop, keep: int = history.KEEP, every: int = history.EVERY) -> None:
        history.require_counts(keep=keep, every=every)
        if InputTokens().cost(loop.model) is None:
            raise ModelError(f"no prices are known for {loop.model!r:.80}; give the id of a current model")
        self.loop, self.keep, self.every = loop, keep, every
        self.outcomes = {policy: _estimate(policy, loop, keep, every) for policy in TITLES}

    @property
    def best(self) -> str | None:
        """The cheapest policy that is valid for the model, or None if none is."""
        valid = [outcome for outcome in self.outcomes.values() if not outcome.problem]
        return min(valid, key=lambda outcome: outcome.cost).policy if valid else None

    @property
    def advice(self) -> str:
        if self.best is None:
            return "No policy lasts for this many turns. Start a new conversation from a summary before then."
        title, cost = TITLES[self.best].lower(), self.outcomes[self.best].cost
        return f"Cheapest valid policy: {title}, an estimated ${cost:,.2f}."

    def code(self, policy: str | None = None) -> str:
        """The lines that apply a policy, by default the best, to a loop's `request` as it was estimated."""
        policy = policy or self.best
        if policy is None:
            raise InputError(f"no policy is valid for this loop; name one of {', '.join(TITLES)}")
        if policy not in TITLES:
            raise InputError(f"{policy!r:.40} is not a policy; use one of {', '.join(TITLES)}")
        loop, lines = self.loop, []
        every = 1 if policy == "every-turn" else self.every
        options = f"model={json.dumps(loop.model)}, keep={self.keep}, every={every}"
        settings = None
        if policy == "server":
            settings = f"wb.history.clearing({loop.screenshot!r}, {options}, calls={loop.calls})"
        elif policy != "none":
            if binds_thinking(loop.model):
                options, settings = f"{options}, drop_block=True", "wb.history.dropping()"
            lines.append(f'request["messages"] = wb.history.prune(request["messages"], {options})')
        marked = f'**wb.history.mark(request, ttl="{loop.ttl}")'
        if settings:
            lines += [f"settings = {settings}", f"reply = client.beta.messages.create({marked}, **settings)"]
        else:
            lines.append(f"reply = client.messages.create({marked})")
        return "\n".join(lines)

    @property
    def assumptions(self) -> dict[str, str]:
        """By topic, all that the estimates rest on."""
        loop, row = self.loop, model_facts(self.loop.model)
        source = "resellers' statements of the list price" if row.get("unverified") else "list prices"
        assumptions = loop.assumptions() | {
            "Prices": f"From {source} of {facts()['date']}. The estimates were not compared with real bills.",
            "Cache": (
                f"{loop.seconds:g} seconds between requests, and {loop.ttl} breakpoints where mark() "
                f"puts them. A prefix under {PromptCache(loop.model).minimum:,} tokens is not cached, and "
                "the first image empties the cache of messages."
            ),
            "Limits": f"A context of {Limits.of(loop.model).context:,} tokens, and those on images.",
            "Pruning": "The API takes a text in place of an old screenshot, and the run is as long.",
            "Clearing": "What the server cleared stays cleared, and its images count toward the limits.",
        }
        if binds_thinking(loop.model):
            assumptions["Thinking"] = (
                "Pruning needs drop_block, whose cost in repeated thinking is not estimated."
            )
        return assumptions

    def __repr__(self) -> str:
        lines = [f"Estimates for {self.loop}, keep {self.keep}, every {self.every}"]
        for policy, outcome in self.outcomes.items():
            figures = f"${outcome.cost:>9,.2f}  {outcome.hit_rate:>4.0%} from cache"
            if outcome.problem:
                figures += f"  not valid: {outcome.problem}"
            lines.append(f"  {TITLES[policy]:<21}{figures}")
        return "\n".join([*lines, self.advice])


class _Removals:
    """The things that a policy removes, oldest first: each one's position and the tokens that it saves."""

    def __init__(self, loop: Loop, things: Sequence[tuple[int, int, int]]) -> None:
        """Each thing is its turn, its tokens and its images."""
        placeholder = text_tokens(len(PLACEHOLDER), tier_of(loop.model))
        self.positions = [loop.ends[turn] for turn, _, _ in things]
        self.saved = [0, *accumulate(max(0, tokens - placeholder) for _, tokens, _ in things)]
        self.images = [0, *accumulate(images for _, _, images in things)]
        self.totals = loop.totals

    def prefix(self, gone: int, has_images: bool, position: int) -> tuple[Hashable, int]:
        count = min(gone, bisect_right(self.positions, position))
        return (position, count, has_images and position > 1), self.totals[position] - self.saved[count]


def _estimate(policy: str, loop: Loop, keep: int, every: int) -> PolicyEstimate:
    limits, turns = Limits.of(loop.model), loop.played
    shots = [shot for turn in turns for shot in turn.shots if shot.prunable]
    if policy == "server":
        removals = _Removals(loop, [(n, *result) for n, turn in enumerate(turns) for result in turn.results])
        counts = _cleared(loop, removals, keep, every)
    else:
        removals = _Removals(
            loop, [(n, tokens, 1) for n, turn in enumerate(turns) for tokens in turn.prunable]
        )
        counts = history.schedule(
            (turn.shots for turn in turns), limits, keep, every if policy == "batch" else 1
        )
    cache, estimates, problem = PromptCache(loop.model), [], None
    sent, seen, before = Load(), 0, 0
    for number, (turn, gone) in enumerate(zip(turns, counts, strict=True)):
        gone = 0 if policy == "none" else gone
        for shot in turn.shots:
            sent, seen = sent.plus(shot.load), seen + 1
        if policy != "server":  # What the server clears is still uploaded, and counts toward the limits.
            for shot in shots[before:gone]:
                sent = sent.minus(shot.load)
        before = gone
        recent = loop.ends[max(1, number - history.recent_turns() + 1) : number + 1]
        markers = dict.fromkeys([1, *recent], loop.ttl)
        prefix = partial(removals.prefix, gone, seen > 0)
        usage = cache.send(prefix, loop.ends[number], markers, number * loop.seconds)
        output = turns[number + 1].output if number + 1 < len(turns) else 0
        estimates.append(
            TurnEstimate(seen - removals.images[gone], usage, usage.cost(loop.model, output) or 0)
        )
        if gone and policy != "server" and binds_thinking(loop.model):
            problem = problem or "this model binds its thinking to the history"
        too_long = f"more than {limits.context:,} tokens" if sum(usage) > limits.context else None
        breach = next(limits.request_breaches(sent), None)
        if broken := breach.message if breach else too_long:
            problem = problem or f"{broken} at turn {number}"
    return PolicyEstimate(policy, estimates, problem)


def _cleared(loop: Loop, removals: _Removals, keep: int, every: int) -> Iterator[int]:
    """For each request, how many of the oldest results the server has cleared."""
    settings = history.clearing(loop.screenshot, model=loop.model, keep=keep, every=every, calls=loop.calls)
    (edit,) = settings["context_management"]["edits"]
    gone = 0
    for end in loop.ends:
        could = max(gone, bisect_right(removals.positions, end) - edit["keep"]["value"])
        triggered = loop.totals[end] - removals.saved[gone] > edit["trigger"]["value"]
        if triggered and removals.saved[could] - removals.saved[gone] >= edit["clear_at_least"]["value"]:
            gone = could
        yield gone
