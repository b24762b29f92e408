"""Ties stored verdicts to the items of a batch. A verdict counts only for what the reviewer saw."""

from __future__ import annotations

import hashlib
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import chain

import numpy as np

from workbench.errors import ImageError, InputError
from workbench.formats.disk import Cache
from workbench.formats.images import Picture
from workbench.formats.items import Item
from workbench.formats.shapes import writable
from workbench.geometry.readings import Reading
from workbench.review.rate import ErrorRate
from workbench.review.sampling import Plan, draw_sample, item_key
from workbench.review.store import Store, Verdict

VERDICTS = ("good", "bad", "unsure")

_DIGESTS = Cache("digests", limit=50_000_000)


def image_digest(picture: Picture) -> str:
    """The digest of the image's content, computed once for each state of its file."""
    key = picture.stamp()
    if known := _DIGESTS.get(key):
        return known.decode()
    _DIGESTS.put(key, (digest := picture.digest()).encode())
    return digest


def seen_digest(item: Item, image: str, reading: Reading | None = None) -> str:
    """Identifies what a reviewer sees. Stored verdicts depend on it: changing it needs a migration."""
    boxes, points = item.place(reading)
    numbers = np.array([*chain(*boxes.rounded(), *points.rounded())], "<f8")
    labels = "\0".join(boxes.labels + points.labels)
    return hashlib.sha256(f"{image}\0{len(boxes)}\0{labels}\0".encode() + numbers.tobytes()).hexdigest()[:32]


class Ledger:
    """The verdicts and the sample of one whole batch. It follows what other notebooks save."""

    def __init__(self, items: list[Item], store: Store) -> None:
        self.items, self.store = items, store
        self._lock = threading.RLock()
        self._sequence = 0
        self._latest: dict[str, dict[str, Verdict]] = defaultdict(dict)
        self._samples: dict[Plan, list[int]] = {}
        self._seen: dict[int, tuple[object, str]] = {}

    def stored(self, index: int) -> dict[str, Verdict]:
        """Every verdict in force on this item as of the last `refresh`, by what was seen."""
        return dict(self._latest.get(item_key(self.items[index]), {}))

    def refresh(self) -> None:
        with self._lock:
            for sequence, verdict in self.store.since(self._sequence):
                self._latest[verdict.item][verdict.seen], self._sequence = verdict, sequence

    def verdicts(self, indices: Iterable[int] | None = None) -> dict[int, Verdict]:
        """The verdicts that count: those given on the present image and boxes."""
        self.refresh()
        if not self._latest:
            return {}
        counted = {}
        for index in range(len(self.items)) if indices is None else indices:
            if not self.items[index].problem and (stored := self.stored(index)):
                with suppress(ImageError, KeyError):
                    counted[index] = stored[self.seen(index)]
        return counted

    def seen(self, index: int) -> str:
        item = self.items[index]
        picture = item.usable()[0]
        state = picture.stamp(), item.reading
        if (known := self._seen.get(index)) is None or known[0] != state:
            known = self._seen[index] = state, seen_digest(item, image_digest(picture))
        return known[1]

    def draft(self, index: int, seen: str, reading: str, changes: dict[str, str | None]) -> Verdict:
        """The stored verdict for what was seen, with its `verdict` or `note` changed."""
        if (verdict := changes.get("verdict")) is not None and verdict not in VERDICTS:
            raise InputError(f"a verdict is good, bad, unsure or None, not {verdict!r}")
        before = self.stored(index).get(seen) or Verdict(item_key(self.items[index]), seen)
        note = writable(changes.get("note", before.note) or "")
        return Verdict(before.item, seen, changes.get("verdict", before.verdict), note, reading)

    def sample(self, plan: Plan | None = None) -> list[int]:
        """The random sample. A new plan is stored, unless the review of the present one has begun."""
        current = self.store.plan()
        if plan is not None and plan != current:
            if any(verdict.verdict for verdict in self.verdicts(self._drawn(current)).values()):
                raise InputError(
                    "the sample cannot change once its review has begun, or the bound would not hold. "
                    "Start a separate review with wb.load(..., verdicts=ANOTHER_PATH)"
                )
            self.store.set_plan(plan)
        return self._drawn(plan or current)

    def error_rate(self) -> ErrorRate:
        plan = self.store.plan()
        sample = self._drawn(plan)
        tally = Counter(verdict.verdict for verdict in self.verdicts(sample).values())
        good, bad, unsure = (tally[name] for name in VERDICTS)
        usable = len(self.items) - self._unusable
        return ErrorRate(plan, usable, self._unusable, good, bad, unsure, len(sample) - good - bad - unsure)

    @cached_property
    def _unusable(self) -> int:
        return sum(bool(item.problem) for item in self.items)

    def _drawn(self, plan: Plan) -> list[int]:
        if plan not in self._samples:
            self._samples[plan] = draw_sample(self.items, plan)
        return self._samples[plan]
