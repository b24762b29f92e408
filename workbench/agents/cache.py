"""The documented rules of the prompt cache, as a simulation. Its token counts are estimates."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from workbench.facts.models import model_facts
from workbench.facts.prices import prices
from workbench.facts.table import facts
from workbench.geometry.resize import Tier, image_tokens
from workbench.geometry.tiers import known_tier
from workbench.io.transcripts.blocks import as_dict, as_text
from workbench.io.transcripts.form import Block, Image, Message, Request

CHARACTERS_PER_TOKEN = {"standard": 4.0, "high": 3.1}

Prefix = Callable[[int], tuple[Hashable, int]]
"""For a position of a prompt, from 1: what identifies everything up to it, and its tokens."""


class InputTokens(NamedTuple):
    """The input tokens of one request, by how they are billed."""

    read: int = 0
    write_5m: int = 0
    write_1h: int = 0
    plain: int = 0

    @property
    def cached(self) -> int:
        """What is in the cache afterwards."""
        return sum(self) - self.plain

    def cost(self, model: str | None, output: int = 0) -> float | None:
        """In USD, or None if the model's prices are not known."""
        if not (rates := prices(model or "", sum(self))):
            return None
        return rates.cost(
            uncached=self.plain, write_5m=self.write_5m, write_1h=self.write_1h, read=self.read, output=output
        )


class PromptCache:
    """One model's cache. An entry is written only at a breakpoint, and found only by looking back."""

    def __init__(self, model: str | None) -> None:
        self.minimum = model_facts(model or "").get("cache_min", 1024)
        self._entries: dict[Hashable, tuple[float, str]] = {}

    def send(self, prefix: Prefix, length: int, markers: Mapping[int, str], now: float = 0) -> InputTokens:
        """Bill a prompt of `length` positions. `markers` gives the lifetime at each breakpoint."""
        marked = {at: ttl for at, ttl in markers.items() if prefix(at)[1] >= self.minimum}
        read = max((self._look_back(prefix, at, now) for at in marked), default=0)
        long = max([read, *(prefix(at)[1] for at, ttl in marked.items() if ttl == "1h")])
        last = max([long, *(prefix(at)[1] for at in marked)])
        for at, ttl in marked.items():
            self._entries[prefix(at)[0]] = now, ttl
        return InputTokens(read, last - long, long - read, prefix(length)[1] - last)

    def _look_back(self, prefix: Prefix, start: int, now: float) -> int:
        for at in range(start, max(0, start - facts()["cache"]["lookback"]), -1):
            key, tokens = prefix(at)
            if (entry := self._entries.get(key)) and now - entry[0] <= facts()["cache"]["seconds"][entry[1]]:
                self._entries[key] = now, entry[1]
                return tokens
        return 0


def tokens_of(blocks: Iterable[Block], tier: Tier) -> int:
    """Exact for images, and estimated from its length for text."""
    tokens = 0
    for block in blocks:
        toolset = as_text(block.fields.get("type")).partition("_toolset")[0] if block.kind == "tool" else ""
        if block.image:
            tokens += tokens_of_image(block.image, tier)
        elif toolset in facts()["api"]["toolset_tokens"]:
            tokens += facts()["api"]["toolset_tokens"][toolset]
        else:
            tokens += text_tokens(block.characters, tier) + tokens_of(block.content, tier)
    return tokens


def tokens_of_image(image: Image, tier: Tier) -> int:
    return image_tokens(tier.resize(image.size)) if image.size else 0


def text_tokens(characters: int, tier: Tier) -> int:
    return round(characters / CHARACTERS_PER_TOKEN[tier.name])


def settings_of(request: Request) -> dict[str, str]:
    """The parameters whose change empties the cache of messages, each in a form that compares."""
    settings = dict(request.settings)
    settings["effort"] = as_dict(settings.pop("output_config", None)).get("effort")
    settings["tool_choice"] = settings.get("tool_choice") or {"type": "auto"}
    return {name: _spelled(value) for name, value in settings.items() if value is not None}


def _spelled(value: object) -> str:
    fields = as_dict(value)
    return ascii(
        sorted((str(key), ascii(field)) for key, field in fields.items() if field) if fields else value
    )


def shared_messages(before: Iterable[Message], now: Iterable[Message]) -> int:
    """How many messages at the start of two requests are the very same."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] is pair[1], zip(before, now, strict=False)))


def simulate(requests: Iterable[Request], model: str | None) -> Iterator[InputTokens]:
    """The usage of each request of a log, supposing that no entry expired. `model` serves as a default."""
    caches: dict[str | None, tuple[PromptCache, _Prompt]] = {}
    for request in requests:
        name = request.model or model
        if name not in caches:
            caches[name] = PromptCache(name), _Prompt(known_tier(name) or Tier.named("high"))
        cache, prompt = caches[name]
        prompt.lay_out(request)
        markers = dict(prompt.markers) | {len(prompt.positions) - 1: ttl for ttl in request.automatic}
        yield cache.send(prompt.positions.__getitem__, len(prompt.positions) - 1, markers)


class _Prompt:
    """A request as the positions that the cache sees. Each is laid out from where the last differs."""

    def __init__(self, tier: Tier) -> None:
        self.tier = tier
        self.positions: list[tuple[int, int]] = []
        self.markers: list[tuple[int, str]] = []
        self._head: object = None
        self._messages: list[Message] = []
        self._ends: list[int] = []

    def lay_out(self, request: Request) -> None:
        settings = settings_of(request)
        salt = hash((request.has_images, *sorted(settings.items())))
        head = (salt, [(block.key, block.breakpoints) for block in (*request.tools, *request.system)])
        if head != self._head:
            self.positions, self.markers, self._head, self._messages = [(0, 0)], [], head, []
            self._add(request.tools, None)
            self._add(request.system, settings.get("speed"))
            self._ends = [len(self.positions)]
        shared = shared_messages(self._messages, request.messages)
        del self._ends[shared + 1 :], self.positions[self._ends[shared] :]
        self.markers = [marker for marker in self.markers if marker[0] < len(self.positions)]
        for message in request.messages[shared:]:
            self._add(message.blocks, (salt, message.role))
            self._ends.append(len(self.positions))
        self._messages = list(request.messages)

    def _add(self, blocks: Iterable[Block], salt: Hashable) -> None:
        previous = None
        for block in blocks:
            key, tokens = self.positions[-1]
            if block.kind == previous and block.kind in ("tool_use", "tool_result"):
                self.positions.pop()  # A run of calls, or of results, is one position.
            self.positions.append((hash((key, salt, block.key)), tokens + tokens_of([block], self.tier)))
            self.markers += [(len(self.positions) - 1, ttl) for ttl in block.breakpoints]
            previous = block.kind
