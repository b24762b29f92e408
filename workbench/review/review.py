"""Everything that a person can decide about a batch. Each decision is one event in the log."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import UNSET, UnsetType

from workbench.data.dataset import Dataset
from workbench.data.edits import Edit
from workbench.data.packing import writable
from workbench.errors import InputError
from workbench.geometry.readings import Reading
from workbench.review import editing
from workbench.review.events import (
    VERDICTS,
    Confirmed,
    Edited,
    Event,
    FixApplied,
    FoundUnreadable,
    Judged,
    Judgement,
    PlanSet,
    Snapped,
    SnappedItem,
    Undone,
    Verdict,
)
from workbench.review.fixes import Fix, do_the_same, fixed_images, fixed_items
from workbench.review.log import Log
from workbench.review.plan import Plan
from workbench.review.rate import ErrorRate
from workbench.review.sampling import Sample, Sampler
from workbench.review.state import ReviewState
from workbench.review.values import same_place


class Choice(NamedTuple):
    """A verdict or a note that is to be saved for one item."""

    position: int
    verdict: Verdict | UnsetType | None = UNSET
    note: str | UnsetType = UNSET
    seen: str | None = None
    """What the reviewer saw, if that was not the marks in force."""
    reading: str | None = None


class Review(ReviewState):
    """A method that saves gives the number of its event, for `undo`, or None if it had nothing to save."""

    def __init__(self, dataset: Dataset, log: Log, unsaved: Sequence[Fix] = ()) -> None:
        super().__init__(dataset, log, unsaved)
        self._sampler = Sampler(self)

    # Verdicts and notes

    def judge(self, choices: Sequence[Choice], *, only_unjudged: bool = False) -> int | None:
        """`only_unjudged` leaves out the items that have a verdict or an edit by now, whoever gave it."""
        for choice in choices:
            if choice.verdict not in (*VERDICTS, None, UNSET):
                raise InputError(f"a verdict is good, bad, unsure or None, not {choice.verdict!r}")
            if not isinstance(choice.note, str | UnsetType):
                raise InputError(f"a note must be a string, not {choice.note!r:.80}")

        def decide() -> list[Event]:
            for choice in choices:
                self.items[choice.position].usable()
            kept = [choice for choice in choices if not (only_unjudged and self._is_taken(choice))]
            if not kept:
                return []
            counted = [c.position for c in kept if c.verdict and c.seen in (None, self.seen(c.position))]
            return [*self._attempt_begun(counted), Judged([self._judgement(choice) for choice in kept])]

        return self._save(decide)

    def _is_taken(self, choice: Choice) -> bool:
        if choice.seen in (None, self.seen(choice.position)):
            return self.is_judged(choice.position)
        opinion = self.all_opinions(choice.position).get(choice.seen or "")
        return opinion is not None and opinion.verdict is not None

    def _judgement(self, choice: Choice) -> Judgement:
        item = self.items[choice.position]
        return Judgement(
            self.identities.ref(choice.position),
            choice.seen or self.seen(choice.position),
            choice.verdict,
            writable(choice.note) if isinstance(choice.note, str) else UNSET,
            choice.reading or item.reading.key,
            self.image_digest(choice.position),
        )

    # Edits. A mark is named by its id, and numbers are in original pixels.

    def change_mark(
        self, index: int, mark: str, numbers: Any = None, label: str | None = None, text: str | None = None
    ) -> int | None:
        return self._edit(index, lambda: editing.checked_edit(self.items[index], mark, numbers, label, text))

    def add_mark(
        self, index: int, numbers: Any, label: str | None = None, text: str | None = None
    ) -> int | None:
        def addition() -> Edit:
            used = self.history.ids_ever_edited(index)
            return editing.checked_addition(self.items[index], used, numbers, label, text)

        return self._edit(index, addition)

    def delete_mark(self, index: int, mark: str) -> int | None:
        return self._edit(
            index, lambda: Edit(mark, deleted=True) if mark in self.items[index].current().ids else None
        )

    def restore_mark(self, index: int, mark: str) -> int | None:
        """Drop all edits of a mark, so that it is as Claude gave it."""

        def restoration() -> Edit | None:
            return Edit(mark) if any(edit.mark == mark for edit in self.items[index].edits) else None

        return self._edit(index, restoration, restores=True)

    def undo_edit(self, index: int) -> int | None:
        """Take back the item's latest edit, whenever it was made."""
        return self._save(lambda: [Undone(sequence) for sequence, _ in self.edits_in_force(index)[-1:]])

    def _edit(self, index: int, make: Callable[[], Edit | None], *, restores: bool = False) -> int | None:
        def decide() -> list[Event]:
            if (edit := make()) is None:
                return []
            image = self.image_digest(index)
            return [*self._attempt_begun([index]), Edited(self.identities.ref(index), image, edit, restores)]

        return self._save(decide)

    # Values

    def snap(self, boxes: Mapping[int, Mapping[str, Sequence[float]]]) -> int | None:
        """Save tight boxes, by item and mark id. A box that a person has placed stays where they put it."""

        def decide() -> list[Event]:
            snapped = []
            for index, tight in boxes.items():
                item = self.items[index]
                by_hand = {edit.mark for edit in item.edits if edit.numbers}
                new = {
                    mark.id: tuple(round(float(number), 2) for number in tight[mark.id])
                    for mark in item.output().rows()
                    if mark.id in tight
                    and mark.id not in by_hand
                    and not same_place(mark.numbers, tight[mark.id])
                }
                if new:
                    snapped.append(SnappedItem(self.identities.ref(index), self.image_digest(index), new))
            return [Snapped(snapped)] if snapped else []

        return self._save(decide)

    def undo_snapping(self, indices: Iterable[int]) -> int | None:
        """Take back the latest snapping that is in force for any of these items."""
        wanted = set(indices)

        def decide() -> list[Event]:
            sequences = [sequence for index in wanted for sequence, _ in self.snaps_in_force(index)]
            return [Undone(max(sequences))] if sequences else []

        return self._save(decide)

    def confirm_value(self, index: int, mark: str) -> int | None:
        """Say that a mark's text is right where it is now."""

        def decide() -> list[Event]:
            now = next((row for row in self.items[index].current().rows() if row.id == mark), None)
            known = (self.values(index) or {}).get(mark)
            if now is None or now.text is None or (known and known.confirmed):
                return []
            return [
                Confirmed(
                    self.identities.ref(index), self.image_digest(index), mark, tuple(now.numbers), now.text
                )
            ]

        return self._save(decide)

    # Fixes

    def fix_event(
        self, readings: Mapping[int, Reading], cause: str, explanation: str, change: str | None, example: int
    ) -> FixApplied:
        parts = fixed_items(readings, self.identities)
        images = fixed_images(self.dataset.items, list(readings), self.identities)
        return FixApplied(parts, cause, writable(explanation), change, self.identities.ref(example), images)

    def saved_fix(self, event: FixApplied) -> Fix | None:
        """The fix in force that does the same as this one, from whichever notebook it came."""
        self.refresh()
        same = (fix for fix in reversed(self.fixes) if fix.saved and do_the_same(fix.event, event))
        return next(same, None)

    def apply_fix(self, event: FixApplied) -> int | None:
        def decide() -> list[Event]:
            same = self.saved_fix(event)
            if same is not None and same is self.fixes[-1]:
                return []
            # It moves to the end, so that it wins again and one undo is still enough.
            return [event] if same is None else [Undone(same.sequence), event]

        return self._save(decide)

    def latest_fix(self, indices: Iterable[int] | None) -> Fix | None:
        """The latest fix that is in force for any of these items, or for any at all."""
        self.refresh()
        wanted = None if indices is None else set(indices)
        in_force = (fix for fix in reversed(self.fixes) if fix.indices)
        return next((fix for fix in in_force if wanted is None or not wanted.isdisjoint(fix.indices)), None)

    def undo_fix(self, fix: Fix) -> None:
        if fix.saved:
            self.undo(fix.sequence)
            return
        with self.lock:
            self.unsaved = [other for other in self.unsaved if other.event is not fix.event]
            self.invalidate()

    def with_unsaved(self, event: FixApplied | None) -> Review:
        """A review of the same results and log, with a fix that is not saved."""
        self.refresh()
        added = [] if event is None else [Fix(self.bookmark.sequence, event, saved=False)]
        return Review(self.dataset, self.log, [*self.unsaved, *added])

    # The sample and the error rate

    def sample(self) -> Sample:
        self.refresh()
        return self._sampler.current()

    def set_plan(self, plan: Plan) -> int | None:
        def decide() -> list[Event]:
            if plan == self.history.plan:
                return []
            sample = self._sampler.current()
            judged = [index for index in sample.members if self.is_judged(index)]
            if judged and (sample.is_saved or sample.from_version_1 or sample.attempt == 1):
                raise InputError(
                    "the sample cannot change once its review has begun, or the bound would not hold. "
                    "Start a separate review with wb.load(..., verdicts=ANOTHER_PATH)"
                )
            # Verdicts of an earlier attempt already say something about this sample, so it counts as one.
            return [*self._attempt_begun(judged), PlanSet(plan)]

        return self._save(decide)

    def set_aside(self, indices: Iterable[int]) -> int | None:
        """Take images that could not be decoded out of the sample. Others take their place."""
        failed = set(indices)

        def decide() -> list[Event]:
            members = failed.intersection(self._sampler.current().members) - self.history.unreadable
            return [FoundUnreadable(self.identities.ref(index)) for index in sorted(members)]

        return self._save(decide) if failed else None

    def error_rate(self) -> ErrorRate:
        with self.lock:
            sample = self.sample()
            edited = [index for index in sample.members if self.items[index].edits]
            tally = Counter(self._counted_as(index) for index in sample.members)
            known_bad = sum(self._counted_as(index) == "bad" for index in self.history.criticised)
        return ErrorRate(
            sample.plan,
            sample.usable,
            len(self.items) - sample.usable,
            tally["good"],
            tally["bad"],
            tally["unsure"],
            tally[None],
            len(edited),
            known_bad,
            sample.attempt,
        )

    def _counted_as(self, index: int) -> Verdict | None:
        return "bad" if self.items[index].edits else self.opinion(index).verdict

    def _attempt_begun(self, indices: Iterable[int]) -> list[Event]:
        """The event that saves the sample, if this is the first decision about one of its items."""
        sample = self._sampler.current()
        begins = not sample.is_saved and not set(sample.members).isdisjoint(indices)
        return [self._sampler.event(sample)] if begins else []

    # Saving

    def undo(self, sequence: int) -> int | None:
        """Take back one event, and leave alone whatever anyone has saved since."""
        return self._save(lambda: [Undone(sequence)] if self.history.stands(sequence) else [])

    def _save(self, decide: Callable[[], Sequence[Event]]) -> int | None:
        """Decide on the latest state and save. If another writer gets in between, decide again."""
        with self.lock:
            while True:
                self.refresh(thorough=True)
                events, after = decide(), self.bookmark.sequence
                if not events:
                    return None
                if self.log.append(events, after):
                    self.refresh(thorough=True)
                    return after + len(events)
