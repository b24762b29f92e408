"""Read the truth from a file, a folder or values in memory, in whichever format it is."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from workbench.data.marks import Marks
from workbench.data.truth import TruthFile, TruthRecord
from workbench.errors import InputError, Kind
from workbench.facts.table import facts
from workbench.geometry.spaces import Rect
from workbench.io.datasets import coco_reader
from workbench.io.datasets.extent_or_size import UnsettledRecord
from workbench.io.datasets.label_studio_reader import is_label_studio, read_label_studio
from workbench.io.datasets.records import LoggedRecord, Record, ReviewedRecord, Unreadable, is_rejected
from workbench.io.datasets.screenspot_reader import is_screenspot, read_screenspot
from workbench.io.datasets.sources import Source, path_of
from workbench.io.json_lines import BrokenLine, read_json
from workbench.io.replies.pages import by_page
from workbench.io.text_file import TextFile

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_FAULTS_OF_THE_FILE = (Kind.UNREADABLE_REPLY, Kind.BROKEN_LINE, Kind.OTHER)


def read_truth_file(source: Any, *, has_pages: bool = False) -> TruthFile:
    """`has_pages` says that the results are pages of documents, so that a mark's `page` has a meaning."""
    if isinstance(source, TruthFile):
        return source
    path = path_of(source)
    name = str(source) if path else "the truth"
    try:
        file = _from_path(source, path, has_pages) if path else _from_values(source, has_pages)
    except InputError as error:
        if name in str(error):
            raise
        raise InputError(f"{name} cannot be used as truth: {error}", error.kind) from error
    if not file.records:
        raise InputError(" ".join([f"{name} holds no truth.", *file.notes]))
    return file._replace(name=name, path=path)


def _from_path(source: Any, path: Path, has_pages: bool) -> TruthFile:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir() or suffix in (".yaml", ".yml", ".xml"):
        return _from_folder(path)
    if suffix in _JSON_SUFFIXES and path.is_file():
        text = TextFile(str(path))
        if suffix == ".json" and (records := coco_reader.decode_coco(text)) is not None:
            return _from_coco(records)
        with closing(_json_rows(text)) as rows:
            first = next(rows, None)
            if _needs_all_rows(first):
                return _from_values([first, *map(_sound, rows)], has_pages)
    return _from_records(Source(source), has_pages)


def _from_folder(path: Path) -> TruthFile:
    """A folder, or the one file that stands for it."""
    from workbench.io.datasets.voc_reader import read_voc
    from workbench.io.datasets.yolo_reader import read_yolo

    if path.suffix.lower() == ".xml" and not path.is_dir():
        return TruthFile(read_voc({path.stem: path}))
    folder, description = (path, None) if path.is_dir() else (path.parent, path)
    files = _files_by_suffix(folder)
    if not description and (records := read_voc(files[".xml"])):
        return TruthFile(records)
    if (yolo := read_yolo(folder, files[".txt"], description)).records or description:
        return yolo
    rows = [_sound(row) for file in files[".json"].values() for row in _json_rows(TextFile(str(file)))]
    if rows and (_needs_all_rows(rows[0]) or (len(rows) == 1 and coco_reader.is_coco(rows[0]))):
        return _from_values(rows[0] if coco_reader.is_coco(rows[0]) else rows, has_pages=False)
    raise InputError("it has no Pascal VOC, YOLO or ScreenSpot files; name the file that holds the truth")


def _files_by_suffix(folder: Path) -> dict[str, dict[str, Path]]:
    """Each file that may hold truth, by its name below the folder without the suffix."""
    found: dict[str, dict[str, Path]] = {".xml": {}, ".txt": {}, ".json": {}}
    for place, subfolders, files in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX")))
        above = Path(place).relative_to(folder).parts
        for file in sorted(files):
            stem, suffix = os.path.splitext(file)
            if suffix.lower() in found and not file.startswith("."):
                found[suffix.lower()]["/".join([*above, stem])] = Path(place, file)
    return found


def _json_rows(text: TextFile) -> Generator[Any, None, None]:
    """The entries of a JSON list, or the lines of JSON Lines."""
    with text.open() as file:
        for number, value in read_json(
            file, text.length, facts()["input"]["line_bytes"], encoding=text.encoding
        ):
            if isinstance(value, BrokenLine):
                yield value._replace(reason=f"line {number} {value.reason}")
            else:
                yield from value if isinstance(value, list) else [value]


def _sound(row: Any) -> Any:
    if isinstance(row, BrokenLine):
        raise InputError(row.reason)
    return row


def _needs_all_rows(first: Any) -> bool:
    """Whether the format that starts with this row says something that `load` does not read."""
    return isinstance(first, Mapping) and (
        is_label_studio(first) or is_screenspot(first) or _is_exported(first)
    )


def _is_exported(row: Any) -> bool:
    return isinstance(row, Mapping) and "verdict" in row and row.get("mapped") is True


def _from_values(values: Any, has_pages: bool) -> TruthFile:
    if coco_reader.is_coco(values):
        return _from_coco(coco_reader.read_coco(values))
    rows = [values] if isinstance(values, Mapping) else values
    if not (isinstance(rows, list | tuple) and rows and isinstance(rows[0], Mapping)):
        return _from_records(Source(values), has_pages)
    if is_label_studio(rows[0]):
        return read_label_studio(rows)
    if is_screenspot(rows[0]):
        return read_screenspot(rows)
    kept = [
        row
        for row in rows
        if not (_is_exported(row) and is_rejected(row["verdict"], bool(row.get("edited"))))
    ]
    return _from_records(Source(kept), has_pages, rejected=len(rows) - len(kept))


def _from_coco(records: Iterable[Record]) -> TruthFile:
    """COCO breaks ties between scores in the order of the image ids, so the truth keeps that order."""
    ordered = sorted(
        records, key=lambda record: record.rank if isinstance(record, coco_reader.CocoRecord) else -1
    )
    return _from_records(ordered, has_pages=False)


def _from_records(records: Iterable[Record], has_pages: bool, rejected: int = 0) -> TruthFile:
    """`rejected` counts the records that have been left out already for their verdict."""
    found: list[TruthRecord] = []
    failed = 0
    for record in records:
        if isinstance(record, ReviewedRecord) and record.is_rejected:
            rejected += 1
            continue
        reply = record.answer()
        if reply.problem:
            is_exported = record.image and record.problem and record.boxes is not None
            if isinstance(record, Unreadable) or (
                reply.problem.kind in _FAULTS_OF_THE_FILE and not is_exported
            ):
                about = record.image or record.identifier
                message = reply.problem.message
                raise InputError(f"{about}: {message}" if about else message, reply.problem.kind)
            failed += 1
            continue
        pages = by_page(reply, record.page, _several_pages) if has_pages else {record.page: reply}
        found += [_truth_record(record, own.whole().marks, page) for page, own in pages.items()]
    left_out = {
        "Entries of the truth that failed or are unusable": failed,
        "Items of the truth that are marked bad or unsure": rejected,
    }
    notes = tuple(f"{which}, and so left out: {count:,}." for which, count in left_out.items() if count)
    return TruthFile(found, notes=notes)


def _several_pages() -> int:
    return 2


def _truth_record(record: Record, marks: Marks, page: int | None) -> TruthRecord:
    truth = TruthRecord(
        record.image or "", marks, record.identifier, page or 1, size=record.size, fields=record.fields
    )
    if record.crop and len(record.crop) == 4:
        truth.crop = Rect(*map(int, record.crop))
    if isinstance(record, coco_reader.CocoRecord):
        truth.ignored = record.crowds
    if isinstance(record, coco_reader.RenderedRecord):
        truth.other_name = record.copy
    if not is_mapped(record) or isinstance(record, UnsettledRecord):
        truth.reply = record
    return truth


def is_mapped(record: Record) -> bool:
    """Truth is in original pixels unless it says otherwise, as a Message Batches result or a log does."""
    if record.mapped is not None:
        return record.mapped
    return record.result is None and not isinstance(record, LoggedRecord)
