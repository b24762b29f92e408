"""A reviewed batch as truth: the items that a person vouched for, with their edits."""

from __future__ import annotations

from collections.abc import Sequence

from workbench.data.dataset import ReviewedItem
from workbench.data.item import Item
from workbench.data.marks import Marks
from workbench.data.truth import TruthFile, TruthRecord
from workbench.errors import InputError
from workbench.io.datasets.records import is_rejected


def truth_of_review(rows: Sequence[ReviewedItem], *, needs_review: bool) -> TruthFile:
    """Without `needs_review`, a batch that is in original pixels throughout is a truth file, loaded."""
    if not needs_review and all(row.item.mapped for row in rows):
        items = [row.item for row in rows if not row.item.problem]
        note = "The truth is a batch that nobody has reviewed here. It is taken as it is."
    else:
        # Items that no id tells apart are scored together, so all of them have to be vouched for.
        in_doubt = {_question(row.item) for row in rows if not (row.item.problem or _is_vouched_for(row))}
        items = [row.item for row in rows if _is_vouched_for(row) and _question(row.item) not in in_doubt]
        note = f"The truth is the items that are marked good or were edited: {len(items):,} of {len(rows):,}."
        if len(items) < len(rows):
            note += " The others, bad ones too, are left out, so this is no score for the whole run."
    if not items:
        raise InputError(
            "the batch is no truth yet: none of its items is marked good or edited. "
            "Review it first, or use wb.compare(before, after) to see how far two runs agree"
        )
    return TruthFile([as_truth(item) for item in items], "the reviewed batch", notes=(note,))


def as_truth(item: Item) -> TruthRecord:
    """The item's marks as they stand now. One with a problem has none."""
    record = TruthRecord(item.image, Marks() if item.problem else item.current(), item.id, fields=item.fields)
    if item.picture:
        record.page, record.size = item.picture.page, item.picture.size
    if item.framing:
        record.crop = item.framing.crop
    return record


def _is_vouched_for(row: ReviewedItem) -> bool:
    is_reviewed = bool(row.verdict or row.item.edits)
    return is_reviewed and not (row.item.problem or is_rejected(row.verdict, bool(row.item.edits)))


def _question(item: Item) -> tuple[object, ...]:
    return item.name, item.id, item.framing and item.framing.crop
