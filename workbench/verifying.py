"""What `verify()` returns: which values are printed where Claude says, and what to do about the rest."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Generic, TypeVar

from workbench.data.item import Item, Problem
from workbench.errors import ImageError, Kind
from workbench.render.labels import short
from workbench.review.filters import present_marks
from workbench.review.review import Review
from workbench.review.values import STATUSES, Value, carried_over, sentence, tally, values_of
from workbench.text.checks import Check, OcrMissing
from workbench.text.verify import verify_item
from workbench.work import each, progress

if TYPE_CHECKING:
    import pandas

    from workbench.widgets.doubts.widget import Doubts

S = TypeVar("S")

_MOST_LABELS = 20


class Verification(Generic[S]):
    """Displays as a summary. It follows the review log, so a doubt that has been settled no longer counts."""

    def __init__(
        self, subject: S, review: Review, indices: Sequence[int], executor: Executor | None = None
    ) -> None:
        """Check every value of these items. What was checked before an interruption is kept."""
        self._subject, self._review, self._indices, self._executor = subject, review, indices, executor
        self.unread: dict[int, Problem] = {}
        """By position in the whole batch, why none of an item's values could be read."""
        review.refresh()
        items = {index: review.items[index] for index in indices if not review.items[index].problem}
        outcomes = progress(each(_checks_or_problem, items.values(), executor), "Verifying", len(items))
        for (index, item), outcome in zip(items.items(), outcomes, strict=True):
            if isinstance(outcome, Problem):
                self.unread[index] = outcome
                outcome = _unreadable(item, outcome)
            review.note_values(index, item, values_of(item, outcome))
        lacking = [problem for problem in self.unread.values() if problem.kind == Kind.NO_OCR]
        if lacking and set(self.counts) <= {"unreadable"}:
            raise OcrMissing(lacking[0].message)

    @property
    def counts(self) -> Counter[str]:
        """How many values have each status. Those that a person confirmed are under "confirmed"."""
        return tally(value for _, value in self._values())

    def by_label(self) -> dict[str, Counter[str]]:
        """The same for each label, those with the most doubts first."""
        groups: dict[str, list[Value]] = defaultdict(list)
        for _, value in self._values():
            if value.check.status:
                groups[value.mark.label].append(value)
        ordered = sorted(groups, key=lambda label: -sum(value.is_doubt for value in groups[label]))
        return {label: tally(groups[label]) for label in ordered}

    @property
    def unchecked(self) -> int:
        """How many values have been changed since they were checked."""
        self._review.refresh()
        count = 0
        for index in self._indices:
            if (known := self._review.values(index)) is not None:
                marks = present_marks(self._review.items[index])
                count += sum(
                    bool(text) and mark not in known
                    for mark, text in zip(marks.ids, marks.texts, strict=True)
                )
        return count

    def apply(self, *, moved: bool = False) -> S:
        """Snap the box of each match to its text, and save that in the review log.

        `moved` also takes each box whose text is elsewhere on the page to that place.
        """
        wanted = ("match", "moved") if moved else ("match",)
        boxes: dict[int, dict[str, Sequence[float]]] = defaultdict(dict)
        for index, (mark, check, confirmed) in self._values():
            if check.status in wanted and check.snapped and not (mark.is_point or confirmed):
                boxes[index][mark.id] = check.snapped
        self._review.snap(boxes)
        return self._subject

    def undo(self) -> None:
        """Take back the latest snapping of any of these items, also one from before a restart."""
        self._review.undo_snapping(self._indices)

    def gallery(self) -> Doubts:
        """Each value that was not confirmed, beside what the page says. One key accepts either."""
        from workbench.widgets.doubts.widget import Doubts

        return Doubts(self._review, self._indices, self._executor)

    def list_doubts(self, most: int = 20) -> str:
        """The first of the values that were not confirmed, a line for each."""
        doubts = [(index, value) for index, value in self._values() if value.is_doubt]
        if not doubts:
            return ""
        from workbench.render.doubts import described

        lines = [f"{self._review.items[index].name}: {described(value)}" for index, value in doubts[:most]]
        return "\n".join([*lines, *([f"and {len(doubts) - most:,} more"] if len(doubts) > most else [])])

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each mark, with its `status`, what was `found`, and its `snapped` box."""
        from workbench.io.datasets.dataframe import to_frame

        return to_frame(list(self._review.rows(self._indices)))

    def _values(self) -> Iterator[tuple[int, Value]]:
        return self._review.all_values(self._indices)

    def __repr__(self) -> str:
        lines = [sentence(self.counts)]
        if unchecked := self.unchecked:
            lines.append(f"{unchecked:,} more have changed since; verify again to check them.")
        if unusable := sum(bool(self._review.items[index].problem) for index in self._indices):
            lines.append(f"Not checked: {unusable:,} unusable of {len(self._indices):,} items.")
        for kind, count in Counter(problem.kind for problem in self.unread.values()).items():
            example = next(problem for problem in self.unread.values() if problem.kind == kind)
            lines.append(f"Not read: {count:,} of {len(self._indices):,} items. {example.message}")
        return "\n".join([*lines, *_table(self.by_label())])


def _checks_or_problem(item: Item) -> list[Check] | Problem:
    try:
        return _checks_from_before_snapping(item) or verify_item(item)
    except (ImageError, OcrMissing) as error:
        return Problem.of(error)


def _checks_from_before_snapping(item: Item) -> list[Check] | None:
    """The checks that the item's boxes were snapped by, if they still apply. The cache has those."""
    if not item.snaps:
        return None
    before = item.replace(snaps=())
    known = values_of(before, verify_item(before))
    values = [carried_over(known[mark.id], mark) for mark in item.current().rows()]
    checks = [value.check for value in values if value]
    return checks if len(checks) == len(values) else None


def _unreadable(item: Item, problem: Problem) -> list[Check]:
    marks = item.current().rows()
    return [
        Check(mark.id, "unreadable" if mark.text else None, None, None, reason=problem.kind.value)
        for mark in marks
    ]


def _table(by_label: dict[str, Counter[str]]) -> list[str]:
    """A line for each label. Values that a person confirmed stand with the matches."""
    if not by_label:
        return []
    rows: list[tuple[str, ...]] = [("label", *STATUSES)]
    for label, counts in list(by_label.items())[:_MOST_LABELS]:
        numbers = [counts["match"] + counts["confirmed"], *(counts[status] for status in STATUSES[1:])]
        rows.append((short(label) or "(none)", *(f"{number:,}" for number in numbers)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([label.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])]) for label, *numbers in rows
    ]
    if len(by_label) > _MOST_LABELS:
        lines.append(f"and {len(by_label) - _MOST_LABELS:,} more labels")
    return ["", *lines]
