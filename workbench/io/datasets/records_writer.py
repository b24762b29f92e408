"""Items as records, in original pixels. Every other export is made of the same entries."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, BinaryIO, TypeVar

import msgspec

from workbench.data.current_marks import CurrentMarks
from workbench.data.dataset import ReviewedItem
from workbench.data.item import Item
from workbench.data.marks import OUT_OF_BOUNDS, Mark, Marks
from workbench.facts.models import tier_name
from workbench.geometry.readings import RESIZED
from workbench.work import in_chunks

T = TypeVar("T")

_NOT_CHECKED = {"status": None, "found": None, "snapped": None}
_ITEMS_AT_ONCE = 64


def to_record(row: ReviewedItem, marks: Marks | None = None) -> dict[str, Any]:
    """The item as it stands now, in original pixels. `marks` is its `current()`, if that is at hand."""
    item = row.item
    record = without_marks(row)
    entries = mark_entries(row, marks) if item.can_be_drawn else []
    if item.problem and entries:  # Not under `boxes`, where they could be taken for the whole answer.
        record["partial_marks"], entries = entries, []
    record["boxes"] = [entry for entry in entries if "bbox" in entry]
    record["points"] = [entry for entry in entries if "point" in entry]
    return record


def is_plain(row: ReviewedItem) -> bool:
    """Whether the item has only boxes, and nothing has been added to them. Exports are quicker for these."""
    item = row.item
    return not (item.problem or item.edits or item.snaps or item.marks.has_points) and row.findings is None


def in_runs(rows: Iterable[T], test: Callable[[T], bool]) -> Iterator[tuple[bool, list[T]]]:
    """Short runs of neighbouring rows for which the test gives the same answer, each with that answer."""
    for passes, alike in groupby(rows, test):
        for run in in_chunks(alike, _ITEMS_AT_ONCE):
            yield passes, run


def without_marks(row: ReviewedItem) -> dict[str, Any]:
    """The keys of the item's record that are about the item as a whole."""
    item = row.item
    record = {"image": item.image or None, **context_of(item)}
    record |= {"mapped": True, "size": item.picture and item.picture.size, "problem": None}
    if item.problem:
        record |= {"problem": item.problem.message, "problem_kind": item.problem.kind.value}
    return record | review_of(item) | {"verdict": row.verdict, "note": row.note or None}


def context_of(item: Item) -> dict[str, Any]:
    """The optional keys of a record that this item has."""
    context: dict[str, Any] = {"id": item.id, "model": item.model_or_tier}
    if item.picture and item.picture.is_page:
        context |= {"page": item.picture.page, "dpi": item.picture.dpi}
    if framing := (item.framing if item.problem else item.true_framing):
        sent = framing.sent if framing.sent != framing.full_size else None
        context |= {"sent": sent, "crop": framing.crop, "screen": framing.screen}
        context["rotation"] = framing.rotation or None
        if context["model"] and framing.tier.name != tier_name(context["model"]):
            context["tier"] = framing.tier.name
    if item.assumptions or (item.picture and item.picture.assumptions):
        context["assumptions"] = item.assumptions
    if item.packed_fields:
        context["fields"] = item.fields
    return {key: value for key, value in context.items() if value is not None}


def review_of(item: Item) -> dict[str, Any]:
    """The keys that say what a person changed: `fix`, `edited` and `deleted`."""
    review: dict[str, Any] = {}
    if item.reading is not RESIZED and item.reading != RESIZED:
        review["fix"] = item.reading.id
    if item.edits and item.can_be_drawn:
        review["edited"] = True
        gone = {edit.mark for edit in item.edits if edit.deleted}
        if deleted := [_entry(mark) for mark in item.place().rows(rounded=True) if mark.id in gone]:
            review["deleted"] = deleted
    return review


def mark_entries(row: ReviewedItem, marks: Marks | None = None) -> list[dict[str, Any]]:
    """An entry for each mark as it stands now. An edited or snapped one has Claude's own under `claude`."""
    item = row.item
    marks = item.current() if marks is None else marks
    entries = [_entry(mark) for mark in marks.rows(rounded=True)]
    framing = item.drawable()[1]
    if marks.has_points and framing.screen:
        for entry, place in zip(entries, framing.convert(marks, "screen").rounded(), strict=True):
            if "point" in entry:
                entry["screen_point"] = None if OUT_OF_BOUNDS in entry["flags"] else place
    if item.edits or item.snaps:
        claude = {mark.id: _entry(mark) for mark in item.place().rows(rounded=True)}
        edited = {edit.mark for edit in item.edits}
        snapped = {snap.mark for snap in item.snaps}
        for entry in entries:
            if entry["id"] in edited:
                entry |= {"edited": True, "claude": claude.get(entry["id"])}
            elif entry["id"] in snapped:
                entry["claude"] = claude[entry["id"]]
    if row.findings is not None:
        for entry in entries:
            entry |= row.findings.get(entry["id"], _NOT_CHECKED)
    return entries


def has_details(text: str | None, score: float | None, path: str | None, fields: object) -> bool:
    return bool(text is not None or score is not None or path or fields)


def _entry(mark: Mark) -> dict[str, Any]:
    numbers, label, text, score, path, fields, mark_id, flags = mark
    entry: dict[str, Any] = {
        "id": mark_id,
        "label": label,
        "bbox" if len(numbers) == 4 else "point": numbers,
        "flags": flags,
    }
    if has_details(text, score, path, fields):
        details = {"text": text, "score": score, "path": path, "fields": fields}
        entry |= {key: value for key, value in details.items() if value is not None}
    return entry


def write_records(rows: Iterable[ReviewedItem], file: BinaryIO) -> None:
    encoder = msgspec.json.Encoder()
    for can_be_drawn, run in in_runs(rows, lambda row: row.item.can_be_drawn):
        current = CurrentMarks([row.item for row in run]) if can_be_drawn else None
        for position, row in enumerate(run):
            marks = current.marks(position) if current else None
            file.write(encoder.encode(to_record(row, marks)) + b"\n")


def write_items(
    records: Iterable[dict[str, Any]], file: BinaryIO, head: dict[str, Any] | None = None
) -> None:
    """Stream one JSON object: the keys of `head`, and then the records under `items`."""
    file.write(msgspec.json.encode({**(head or {}), "items": []}).removesuffix(b"]}"))
    for position, record in enumerate(records):
        file.write((b",\n" if position else b"\n") + msgspec.json.encode(record))
    file.write(b"\n]}\n")
