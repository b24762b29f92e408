"""A loop reduced to the sizes that decide its cost: one that the user states, or one that was run."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, cycle, groupby, islice
from typing import NamedTuple

from workbench.agents.cache import CHARACTERS_PER_TOKEN, tokens_of, tokens_of_image
from workbench.agents.calls import Turn, turns
from workbench.agents.history import Shot, require_counts
from workbench.agents.run import Run
from workbench.errors import InputError, ModelError
from workbench.facts.limits import Load
from workbench.facts.table import facts
from workbench.geometry.resize import Tier, image_tokens
from workbench.geometry.spaces import Size
from workbench.geometry.tiers import known_tier, resized_size, tier_of
from workbench.io.transcripts.form import Image
from workbench.plurals import counted

MOST_TURNS = 100_000

# A stated loop's text, in tokens, and the base64 bytes of a typical screenshot for each pixel.
_PROMPT = 500
_TASK = 100
_WORDS = 60
_CALL = 40
_RESULT = 10
_BYTES_PER_PIXEL = 0.25


class Sizes(NamedTuple):
    """One turn: Claude's message and the answer to it. The opening turn has only the answer."""

    said: tuple[int, ...]
    """The tokens of each position of Claude's message."""
    answer: int
    results: tuple[tuple[int, int], ...] = ()
    """The tokens and the images of each result in the answer."""
    shots: tuple[Shot, ...] = ()
    prunable: tuple[int, ...] = ()
    """The tokens of each screenshot."""

    @property
    def output(self) -> int:
        return sum(self.said)


@dataclass(frozen=True)
class Loop:
    model: str
    turns: int
    screenshot: Size
    calls: int
    """Tool calls for each screenshot."""
    preamble: int
    """The tokens of the tools and the system prompt."""
    opening: Sizes
    pattern: tuple[Sizes, ...]
    """The turns after the opening, which repeat if `turns` asks for more."""
    seconds: float = 10
    """From one request to the next."""
    measured: bool = False
    """Whether the sizes come from a transcript."""

    def __post_init__(self) -> None:
        require_counts(turns=self.turns)
        if self.turns > MOST_TURNS:
            raise InputError(f"a plan has at most {MOST_TURNS:,} turns (the limit), not {self.turns:,}")
        if not (isinstance(self.seconds, int | float) and 0 <= self.seconds < 1e9):
            raise InputError(f"seconds must be a number from 0, not {self.seconds!r:.40}")

    @classmethod
    def stated(cls, model: str, turns: int, screenshot: tuple[int, int], calls: int) -> Loop:
        """A computer-use loop whose every turn is `calls` actions, the last of them a screenshot."""
        require_counts(calls=calls)
        size = resized_size(screenshot, model)
        tokens, length = image_tokens(size), int(size.width * size.height * _BYTES_PER_PIXEL)
        results = (*[(_RESULT, 0)] * (calls - 1), (tokens, 1))
        shot = Shot(Load.of(size, length))
        turn = Sizes((_WORDS, _CALL * calls), sum(count for count, _ in results), results, (shot,), (tokens,))
        preamble = facts()["api"]["toolset_tokens"]["computer"] + _PROMPT
        return cls(model, turns, size, calls, preamble, opening=Sizes((), _TASK), pattern=(turn,))

    @classmethod
    def of(cls, run: Run, model: str | None = None) -> Loop:
        """The loop that a transcript shows, on `model` or else on its own.

        A missing image is taken to be like the usual screenshot.
        """
        model = model or run.model
        if model is None or (tier := known_tier(model)) is None:
            raise ModelError("the transcript names no known model, and a plan needs its prices; give model=")
        shots = [step.returned for step in run.steps if step.returned]
        if not (measured := Counter(image.size for image in shots if image.size)):
            raise InputError("the transcript holds no screenshots to plan for; state the loop instead")
        size = measured.most_common(1)[0][0]
        usual = next(image for image in shots if image.size == size)
        lost = {id(step.call) for step in run.steps if step.returned and not step.returned.size}
        zooms = {id(step.call) for step in run.steps if step.kind == "zoom"}
        played = [turn for turn in turns(run.transcript.messages) if turn.answer is not None]
        sizes = [_measure(turn, tier, usual, lost, zooms) for turn in played]
        opening = Sizes((), _TASK) if played[0].said else sizes.pop(0)
        request = run.transcript.requests[-1]
        families = {step.surface.family for step in run.steps}
        tools = tokens_of(request.tools, tier) or sum(
            facts()["api"]["toolset_tokens"][family] for family in families
        )
        calls = max(1, round(sum(len(turn.results) for turn in sizes) / len(shots)))
        preamble = tools + tokens_of(request.system, tier)
        return cls(model, len(sizes), size, calls, preamble, opening, tuple(sizes), measured=True)

    @property
    def ttl(self) -> str:
        """The lifetime to give the breakpoints: the cheaper one that outlasts a turn."""
        return "5m" if self.seconds <= facts()["cache"]["seconds"]["5m"] else "1h"

    @cached_property
    def played(self) -> list[Sizes]:
        return [self.opening, *islice(cycle(self.pattern), self.turns)]

    @cached_property
    def totals(self) -> list[int]:
        """The tokens up to each position, with nothing removed. Position 1 is the preamble."""
        positions = chain.from_iterable((*turn.said, turn.answer) for turn in self.played)
        return [0, *accumulate(positions, initial=self.preamble)]

    @cached_property
    def ends(self) -> list[int]:
        """The last position of each turn."""
        return list(accumulate((len(turn.said) + 1 for turn in self.played), initial=1))[1:]

    def assumptions(self) -> dict[str, str]:
        """By topic, where the loop's sizes come from."""
        tier = tier_of(self.model)
        if self.measured:
            turns = (
                f"Those of the transcript, repeated as needed, with about {self.calls} calls for each "
                "screenshot. A missing screenshot is like the usual one."
            )
        else:
            turns = (
                f"A task of {_TASK} tokens. Each turn has {_WORDS} tokens of words and {self.calls} calls of "
                f"{_CALL} tokens. One call is a screenshot of {_BYTES_PER_PIXEL} bytes a pixel, and the "
                f"others have results of {_RESULT} tokens."
            )
        return {
            "Turns": turns,
            "Text": (
                f"{self.preamble:,} tokens of tools and system prompt, and "
                f"{CHARACTERS_PER_TOKEN[tier.name]:g} characters to a token. Image tokens are exact. "
                "Thinking that is not logged is not counted."
            ),
        }

    def __str__(self) -> str:
        tier = tier_of(self.model)
        tokens = image_tokens(tier.resize(self.screenshot))
        turns = counted(self.turns, "turn")
        return f"{turns} of {self.model} at {self.screenshot} ({tokens:,} tokens a screenshot)"


def _measure(turn: Turn, tier: Tier, usual: Image, lost: set[int], zooms: set[int]) -> Sizes:
    runs = groupby(turn.said, key=lambda block: block.kind == "tool_use" or id(block))
    said = tuple(tokens_of(blocks, tier) for _, blocks in runs)
    calls = {id(result): id(call) for call, result in turn.pairs()}
    answer, results, shots, prunable = 0, [], [], []
    for block in turn.answer or ():
        tokens, call = tokens_of([block], tier), calls.get(id(block))
        images = [image for image in block.images if image.size]
        if call in lost:
            images.append(usual)
            tokens += tokens_of_image(usual, tier)
        answer += tokens
        shots += [
            Shot(Load.of(image.size, image.length), bool(calls), n == 0 and call in zooms)
            for n, image in enumerate(images)
        ]
        prunable += [tokens_of_image(image, tier) for image in images if calls]
        if block.kind == "tool_result":
            results.append((tokens, len(images)))
    return Sizes(said, answer, tuple(results), tuple(shots), tuple(prunable))
