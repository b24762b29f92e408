"""Which items to look at: a seeded random sample, and one of each kind that it missed."""

from __future__ import annotations

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec

from workbench.errors import InputError
from workbench.formats.items import Item
from workbench.review.bounds import sample_size


@dataclass(frozen=True)
class Plan:
    """What the reviewer wants to be able to say. It fixes the sample before anything is seen."""

    max_bad: float = 0.05
    confidence: float = 0.95
    tolerate: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        for name, example in (("max_bad", 0.05), ("confidence", 0.95)):
            if not (isinstance(share := getattr(self, name), float) and 0 < share < 1):
                raise InputError(f"{name} must lie between 0 and 1, such as {example}, not {share!r}")
        for name in ("tolerate", "seed"):
            if not (isinstance(count := getattr(self, name), int) and 0 <= count < 2**63):
                raise InputError(f"{name} must be a whole number from 0, not {count!r}")


def item_key(item: Item) -> str:
    """Names an item across runs, whatever its boxes and its place in the file."""
    page, crop = item.picture and item.picture.page, item.framing and item.framing.crop
    return msgspec.json.encode([item.image, item.id, page, crop]).decode()


def draw_sample(items: Sequence[Item], plan: Plan) -> list[int]:
    """Indices of a simple random sample of the usable items.

    Each item's lot is a hash of the seed and its key, so the order of the results does not matter.
    """

    def lots() -> Iterator[tuple[bytes, int]]:
        repeats: Counter[str] = Counter()
        for index, item in enumerate(items):
            if not item.problem:
                repeats[key := item_key(item)] += 1
                yield hashlib.blake2s(f"{plan.seed} {repeats[key]} {key}".encode()).digest(), index

    size = sample_size(sum(not item.problem for item in items), plan.max_bad, plan.confidence, plan.tolerate)
    return [index for _, index in heapq.nsmallest(size, lots())]


def missed_kinds(items: Sequence[Item], sample: Sequence[int]) -> list[int]:
    """One item for each combination of sizes and model that is not in the sample."""

    def kind(item: Item) -> object:
        framing = item.usable()[1]
        return item.model, framing.original, framing.sent, framing.orientation

    first: dict[object, int] = {}
    for index, item in enumerate(items):
        if not item.problem:
            first.setdefault(kind(item), index)
    seen = {kind(items[index]) for index in sample}
    return [index for found, index in first.items() if found not in seen]
