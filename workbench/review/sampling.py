"""The random sample behind the error rate.

A sample is drawn for one exact set of results. If the reviewer mends what they found in it, it no
longer stands for the rest. So any change of the results, the fix or the snapping gets an independent sample.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.data.edits import Edit
from workbench.data.item import Item
from workbench.errors import ImageError
from workbench.geometry.framing import Framing
from workbench.geometry.readings import RESIZED, Reading
from workbench.review import version_1
from workbench.review.digests import Keys, combined, image_digest, keys_of, text_key
from workbench.review.events import Judgement, SampleDrawn
from workbench.review.plan import Plan
from workbench.review.state import ReviewState


class Sample(NamedTuple):
    plan: Plan
    population: str
    """A digest of the results that it was drawn for."""
    members: list[int]
    usable: int
    """How many items it was drawn from."""
    attempt: int
    is_saved: bool
    from_version_1: bool


class _Population(NamedTuple):
    indices: NDArray[np.intp]
    """The items that were usable when they were loaded."""
    keys: Keys
    digest: str


class Sampler:
    def __init__(self, state: ReviewState) -> None:
        self._state = state
        self._population: tuple[object, _Population] | None = None
        self._sample: tuple[object, Sample] | None = None

    def current(self) -> Sample:
        """The sample for the results, the fixes and the plan as they are now."""
        state, history = self._state, self._state.history
        with state.lock:
            population = self._present_population()
            results = repr((population.digest, self._replaced_images()))
            digest = hashlib.sha256(results.encode()).hexdigest()[:32]
            damaged = {index for index in history.unreadable if state.items[index].problem}
            inputs = history, digest, history.plan, len(history.samples), len(history.from_version_1), damaged
            if self._sample is None or self._sample[0] != inputs:
                self._sample = inputs, self._drawn(population._replace(digest=digest), damaged)
            return self._sample[1]

    def event(self, sample: Sample) -> SampleDrawn:
        members = [self._state.identities.ref(index) for index in sample.members]
        return SampleDrawn(sample.plan, sample.population, members, sample.from_version_1)

    def _present_population(self) -> _Population:
        state = self._state
        if self._population is None or self._population[0] != state.output_revision:
            loaded = state.dataset.items
            indices = np.flatnonzero(np.fromiter((not item.problem for item in loaded), bool, len(loaded)))
            frames = ((item.reading, item.framing, item.mapped) for item in state.items)
            keys = combined(state.identities.distinct_keys, keys_of(frames, _conversion))
            snapped = [index for index in state.history.snapped if state.items[index].snaps]
            keys[snapped] = combined(
                keys[snapped], keys_of((state.items[index].snaps for index in snapped), _boxes)
            )
            keys = keys[indices]
            digest = hashlib.sha256(np.sort(keys).astype("<u8").tobytes()).hexdigest()
            self._population = state.output_revision, _Population(indices, keys, digest)
        return self._population[1]

    def _replaced_images(self) -> list[str]:
        """The digests of images that were changed after a reviewer found fault with them."""
        state, replaced = self._state, []
        for index in state.history.criticised:
            seen = [one.image for one in state.history.judgements(index) if one.image]
            seen += [event.image for _, event in state.history.edits(index)]
            with suppress(ImageError):
                now = state.image_digest(index)
                if seen and seen[0] != now:
                    replaced.append(now)
        return sorted(replaced)

    def _drawn(self, population: _Population, damaged: set[int]) -> Sample:
        state, plan = self._state, self._state.history.plan
        # Results in memory may share a log with unrelated ones, whose attempts are not theirs.
        earlier = [drawn for drawn in state.history.samples if any(map(state.identities.find, drawn.members))]
        saved = next((d for d in earlier if (d.plan, d.population) == (plan, population.digest)), None)
        inherits = any(map(self._resolves, state.history.from_version_1)) and not any(
            d.from_version_1 for d in earlier
        )

        members: list[int] = []
        if saved:
            members = [index for ref in saved.members for index in state.identities.find(ref)[:1]]
        elif from_version_1 := (inherits and not self._mended_since_version_1()):
            members = self._version_1_sample()
        from_version_1 = saved.from_version_1 if saved else from_version_1
        attempt = 1 + (earlier.index(saved) if saved else len(earlier)) + (inherits and not from_version_1)

        # The next in the random order takes the place of an image that turns out to be damaged.
        usable = len(population.indices) - len(damaged)
        chosen = dict.fromkeys(index for index in members if index not in damaged)
        size = plan.sample_size(usable)
        for index in _random_order(population, plan):
            if len(chosen) >= size:
                break
            if index not in damaged:
                chosen[index] = None
        return Sample(
            plan, population.digest, sorted(chosen), usable, attempt, saved is not None, from_version_1
        )

    def _resolves(self, judgement: Judgement) -> bool:
        return bool(self._state.identities.find(judgement.item))

    def _version_1_sample(self) -> list[int]:
        state = self._state
        then = next(filter(self._resolves, state.history.from_version_1)).item
        now = state.dataset.items[state.identities.find(then)[0]]
        return version_1.draw_sample(state.dataset.items, state.history.plan, (then.image, now.image))

    def _mended_since_version_1(self) -> bool:
        """Whether an item that was not good in version 1 has since been changed, fixed or removed."""
        state = self._state
        latest = {(one.item, one.seen): one for one in state.history.from_version_1}
        had_a_fix = any(one.reading != RESIZED.name for one in latest.values())
        for one in latest.values():
            if one.verdict not in ("bad", "unsure") or one.reading != RESIZED.name:
                continue
            items = [state.items[index] for index in state.identities.find(one.item)]
            if not items and state.dataset.source is None:
                continue  # It may belong to another batch that shares the log.
            if not any(
                one.seen in _version_1_digests(item, RESIZED if had_a_fix else None) for item in items
            ):
                return True
        return False


def _version_1_digests(item: Item, reading: Reading | None) -> set[str]:
    if item.problem:
        return set()
    with suppress(ImageError):
        return version_1.seen_digests(item.place(reading), image_digest(item.usable()[0]))
    return set()


def _conversion(frame: tuple[Reading, Framing | None, bool]) -> object:
    reading, framing, mapped = frame
    conversion = framing and reading.conversion(framing, mapped)
    return conversion and (conversion.matrix.round(6) + 0.0).tolist()


def _boxes(snaps: Sequence[Edit]) -> object:
    return sorted((snap.mark, snap.numbers) for snap in snaps)


def _random_order(population: _Population, plan: Plan) -> Iterator[int]:
    """Each item's lot is a hash of the seed, the whole population and the item itself."""
    lots = combined(population.keys, np.uint64(text_key(f"{plan.seed} {population.digest}")))
    return map(int, population.indices[np.argsort(lots)])


def missed_kinds(items: Sequence[Item], sample: Sequence[int]) -> list[int]:
    """One item for each combination of sizes and model that is not in the sample."""

    def kind(item: Item) -> object:
        framing = item.usable()[1]
        return item.model, framing.tier, framing.original, framing.sent, framing.orientation

    first: dict[object, int] = {}
    for index, item in enumerate(items):
        if not item.problem:
            first.setdefault(kind(item), index)
    seen = {kind(items[index]) for index in sample}
    return [index for found, index in first.items() if found not in seen]
