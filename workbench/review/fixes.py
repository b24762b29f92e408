"""From a diagnosis to a fix in the log, and from the log back to each item's reading."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.data.item import Item
from workbench.errors import ImageError
from workbench.geometry.readings import RESIZED, Reading, SavedReading
from workbench.review.digests import image_digest
from workbench.review.events import FixApplied, FixedImage, FixedItems
from workbench.review.identity import Identities

_IMAGES_KEPT = 8


class Fix(NamedTuple):
    """A fix that has not been undone."""

    sequence: int
    event: FixApplied
    saved: bool = True
    """False for the fix of an unsaved copy. It comes after the event at `sequence`."""
    indices: Sequence[int] = ()
    """The items for which it is in force."""
    lost: int = 0
    """How many of the results that it was made for are no longer here as they were."""


def fixed_items(readings: Mapping[int, Reading], identities: Identities) -> tuple[FixedItems, ...]:
    """What the log stores for these readings, which are by item."""
    by_reading = defaultdict(list)
    for index, reading in readings.items():
        by_reading[reading].append(index)
    return tuple(
        FixedItems(SavedReading.of(reading), np.unique(identities.fix_keys[indices]).astype("<u8").tobytes())
        for reading, indices in sorted(by_reading.items(), key=lambda entry: entry[0].key)
    )


def fixed_images(items: Sequence[Item], indices: list[int], identities: Identities) -> tuple[FixedImage, ...]:
    """The digests of a few of these items' images, chosen alike in whatever order the items are."""
    keys = identities.fix_keys[indices]
    images = []
    for position in np.argsort(keys, kind="stable")[:_IMAGES_KEPT].tolist():
        if digest := _digest(items[indices[position]]):
            images.append(FixedImage(keys[position].astype("<u8").tobytes(), digest))
    return tuple(images)


def do_the_same(saved: FixApplied, new: FixApplied) -> bool:
    """A fix that an earlier release saved names no images."""
    return saved.parts == new.parts and saved.images in ((), new.images)


def _on_other_images(items: Sequence[Item], event: FixApplied, identities: Identities) -> NDArray[np.bool_]:
    """Which items have other pixels than the fix was made for. If most that can be told have, then all."""
    known = defaultdict(set)
    for image in event.images:
        known[int.from_bytes(image.key, "little")].add(image.digest)
    changed, unchanged = [], 0
    for key, digests in known.items():
        indices = np.flatnonzero(identities.fix_keys == np.uint64(key)).tolist()
        # Equal results for several images share a key, and only some of those images may be known.
        present = {_digest(items[index]) for index in indices} - {None}
        if present & digests:
            unchanged += 1
        elif present:
            changed.append(key)
    return np.isin(identities.fix_keys, np.array(changed, np.uint64)) | (len(changed) > unchanged)


def _digest(item: Item) -> str | None:
    with suppress(ImageError):
        return image_digest(item.picture) if item.picture else None
    return None


def with_fixes(
    items: Sequence[Item], fixes: Sequence[Fix], identities: Identities
) -> tuple[list[Item], list[Fix]]:
    """The items with their readings, and each fix with its extent. A later fix wins over an earlier one."""
    fixed, measured = list(items), []
    is_taken = np.zeros(len(items), bool)
    for fix in reversed(fixes):
        indices, lost = [], 0
        is_changed = _on_other_images(items, fix.event, identities)
        for part in fix.event.parts:
            keys, reading = np.frombuffer(part.items, "<u8"), part.reading.restored()
            reading = RESIZED if reading == RESIZED else reading
            covered = np.isin(identities.fix_keys, keys) & ~is_changed
            lost += len(keys) - len(np.unique(identities.fix_keys[covered]))
            for index in np.flatnonzero(covered & ~is_taken).tolist():
                if not items[index].problem:
                    fixed[index] = items[index].replace(reading=reading)
                    indices.append(index)
            is_taken |= covered
        measured.append(fix._replace(indices=sorted(indices), lost=lost))
    return fixed, measured[::-1]
