"""What verification found for each value of a batch, for as long as it still applies.

Findings are not decisions, so they are not in the review log. They are kept while the kernel runs,
and verifying again takes them from the cache.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from workbench.data.item import Item
from workbench.data.marks import Mark
from workbench.plurals import counted
from workbench.text.checks import Check

STATUSES = ("match", "moved", "differs", "unreadable")

_SAME_PLACE = 0.011
"""Saved numbers are rounded to hundredths of a pixel."""


class Value(NamedTuple):
    """A mark as it was when it was checked against the page, with what was found."""

    mark: Mark
    check: Check
    confirmed: bool = False
    """Whether a person has looked, and says that the text is right where it is."""

    @property
    def is_doubt(self) -> bool:
        return self.check.status not in (None, "match") and not self.confirmed

    def to_json(self) -> dict[str, Any]:
        """The keys that an export adds to the mark."""
        check = self.check
        snapped = check.snapped and [round(number, 2) for number in check.snapped]
        keys: dict[str, Any] = {"status": check.status, "found": check.found, "snapped": snapped}
        occurrences = check.others + 1 if check.others else None
        optional = {"occurrences": occurrences, "reason": check.reason, "confirmed": self.confirmed}
        return keys | {key: value for key, value in optional.items() if value}


def values_of(item: Item, checks: Sequence[Check]) -> dict[str, Value]:
    """By id, each of the item's present marks with its check."""
    return {mark.id: Value(mark, check) for mark, check in zip(item.current().rows(), checks, strict=True)}


def carried_over(value: Value, now: Mark) -> Value | None:
    """What is known about a mark that may have been changed since its check. None if nothing is."""
    then, check = value.mark, value.check
    if now.text == then.text and same_place(now.numbers, then.numbers):
        return Value(now, check)
    if now.text == then.text and check.snapped and same_place(now.numbers, check.snapped):
        found = check.found if check.status == "match" else now.text
        return Value(now, Check(now.id, "match", found, check.snapped, check.others, check.reason))
    if now.text and now.text == check.found and same_place(now.numbers, then.numbers):
        return Value(now, Check(now.id, "match", check.found, None, reason="taken from the page"))
    return None


def same_place(first: Sequence[float], second: Sequence[float]) -> bool:
    return len(first) == len(second) and all(
        abs(a - b) < _SAME_PLACE for a, b in zip(first, second, strict=True)
    )


def tally(values: Iterable[Value]) -> Counter[str]:
    """How many values have each status. One that a person confirmed counts as "confirmed" instead."""
    statuses = ("confirmed" if value.confirmed else value.check.status for value in values)
    return Counter(filter(None, statuses))


def sentence(counts: Counter[str]) -> str:
    """Such as "9,412 of 9,800 values confirmed; 201 differ; 150 are elsewhere on the page"."""
    total = counts.total()
    if not total:
        return "No mark has a text, so no value was checked."
    parts = [f"{counts['match'] + counts['confirmed']:,} of {counted(total, 'value')} confirmed"]
    if counts["confirmed"]:
        parts[0] += f" ({counts['confirmed']:,} by a person)"
    phrases = {
        "differs": ("differs from the page", "differ from the page"),
        "moved": ("is elsewhere on the page", "are elsewhere on the page"),
        "unreadable": ("could not be read", "could not be read"),
    }
    for status, (one, several) in phrases.items():
        if counts[status]:
            parts.append(f"{counts[status]:,} {one if counts[status] == 1 else several}")
    return "; ".join(parts) + "."
