"""True marks, in original pixels, for the items that have some: from COCO, records or one list."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from workbench.errors import InputError
from workbench.formats.items import Item
from workbench.formats.records import Record, read_records, record_from, text_file
from workbench.formats.replies import Number, parse_reply
from workbench.geometry.marks import Marks


class _Image(msgspec.Struct, gc=False):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None
    page: int = 1


class _Annotation(msgspec.Struct, gc=False):
    image_id: int | str
    bbox: tuple[Number, Number, Number, Number]
    category_id: int | str | None = None
    iscrowd: int | bool = 0


class _Category(msgspec.Struct, gc=False):
    id: int | str
    name: str = ""


class _Coco(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


class _Entry(NamedTuple):
    image: str
    page: int
    size: tuple[float | None, ...] | None
    marks: Marks


def read_truth(source: Any, items: Sequence[Item]) -> dict[int, Marks]:
    """The true marks by item index. Images are matched by name, or else by a unique file name.

    `source` is COCO (a file or a dict) or records (a file or a list). For a single item it may also
    be anything that `parse_reply` reads.
    """
    is_reply = isinstance(source, str) and any(bracket in source for bracket in "[{")
    if isinstance(source, os.PathLike) or (
        isinstance(source, str) and (not is_reply or os.path.isfile(source))
    ):
        return _from_file(os.fspath(source), items)
    if isinstance(source, Mapping) and "annotations" in source:
        return _matched(_coco(source, "the truth"), items, "the truth")
    rows = [source] if isinstance(source, Mapping) else source
    if isinstance(rows, list | tuple) and rows and all(isinstance(r, Mapping) and "image" in r for r in rows):
        records = (record_from(row, f"entry {number}") for number, row in enumerate(rows, 1))
        return _matched(_records(records, "the truth"), items, "the truth")
    if len(items) != 1:
        raise InputError("the truth for a batch must be COCO, or records that each name their image")
    return {0: parse_reply(source).marks}


def _from_file(path: str, items: Sequence[Item]) -> dict[int, Marks]:
    with text_file(path) as file:
        text = file.read()
    if '"annotations"' in text:
        return _matched(_coco(text, path), items, path)
    if len(items) == 1 and '"image"' not in text:
        return {0: parse_reply(text).marks}
    return _matched(_records(read_records(path), path), items, path)


def _coco(source: str | Mapping[str, Any], where: str) -> Iterator[_Entry]:
    try:
        coco = (
            msgspec.json.decode(source, type=_Coco)
            if isinstance(source, str)
            else msgspec.convert(source, _Coco)
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{where} is not valid COCO: {error}") from error
    names: dict[object, str] = {category.id: category.name for category in coco.categories}
    annotations = defaultdict(list)
    for annotation in coco.annotations:
        if not annotation.iscrowd:
            annotations[annotation.image_id].append(annotation)
    for image in coco.images:
        own = annotations[image.id]
        numbers = [number for x, y, w, h in (row.bbox for row in own) for number in (x, y, x + w, y + h)]
        marks = Marks.pack(numbers, (), [names.get(row.category_id, "") for row in own])
        yield _Entry(image.file_name, image.page, (image.width, image.height), marks)


def _records(records: Iterable[Record], where: str) -> Iterator[_Entry]:
    for record in records:
        if record.image and record.problem and record.boxes is not None:
            continue  # An export's line for an unusable item.
        try:
            yield _Entry(record.image or "", record.page or 1, record.size, record.answer().marks)
        except InputError as error:
            raise InputError(f"{where} cannot be used as truth: {error}") from error


def _matched(entries: Iterable[_Entry], items: Sequence[Item], where: str) -> dict[int, Marks]:
    by_name: dict[tuple[str, int], _Entry] = {}
    by_file: dict[tuple[str, int], list[_Entry]] = defaultdict(list)
    for entry in entries:
        by_name[_plain(entry.image), entry.page] = entry
        by_file[_file(entry.image), entry.page].append(entry)

    truth = {}
    for index, item in enumerate(items):
        if item.problem or item.picture is None:
            continue
        name, page, size = _plain(item.image), item.picture.page, item.picture.size
        # One name may lack the other's folders, but two folders' files of one name are not the same.
        alike = [e for e in by_file.get((_file(name), page), ()) if _ends_alike(name, _plain(e.image))]
        if found := by_name.get((name, page)) or (alike[0] if len(alike) == 1 else None):
            if found.size and all(found.size) and found.size != size:
                stated = "x".join(f"{edge:g}" for edge in found.size)
                raise InputError(
                    f"{where} is for a {stated} {item.image}, but the image is {size}; "
                    "true boxes must be in the original's pixels"
                )
            truth[index] = found.marks
    if not truth:
        theirs = next((repr(name) for name, _ in by_name), "nothing")
        ours = next((repr(item.image) for item in items if not item.problem), "nothing usable")
        raise InputError(
            f"no image in {where} is among the results: it starts with {theirs}, they with {ours}"
        )
    return truth


def _plain(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


def _file(name: str) -> str:
    return _plain(name).rpartition("/")[2]


def _ends_alike(first: str, second: str) -> bool:
    return f"/{first}".endswith(f"/{second}") or f"/{second}".endswith(f"/{first}")
