"""COCO, read as records. `coco_writer.py` writes it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec

from workbench.data.marks import Mark, Marks
from workbench.data.packing import writable
from workbench.errors import InputError
from workbench.facts.table import facts
from workbench.io.datasets.records import Record, ReviewedRecord, broken, is_rejected
from workbench.io.replies.listed import Number
from workbench.io.replies.reply import NO_MARKS
from workbench.io.text_file import TextFile


class CocoRecord(ReviewedRecord, gc=False):
    crowds: Marks = NO_MARKS
    """They matter only in the truth, so they are not among the boxes."""
    rank: int = 0
    """Where the image's id stands among all of them."""


class RenderedRecord(CocoRecord, gc=False):
    """About an image that an export wrote a copy of. `image` is the original, which may not be at hand."""

    copy: str = ""

    def as_rendered(self) -> Record:
        return Record(self.copy, mapped=True, size=self.size, fields=self.fields, boxes=self.boxes)


class _Image(msgspec.Struct, gc=False):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None
    page: int | None = None
    dpi: float | None = None
    source_file: str | None = None
    fields: Any = None
    assumptions: tuple[str, ...] = ()
    verdict: Any = None
    edited: Any = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: int | str
    bbox: tuple[Number, Number, Number, Number]
    category_id: int | str | None = None
    iscrowd: int | bool = 0
    score: float | None = None
    num_keypoints: int = 0
    text: Any = None
    path: Any = None
    fields: Any = None
    mark_id: Any = None

    def mark(self, label: str) -> Mark:
        x, y, width, height = self.bbox
        is_point = self.num_keypoints == 1 and width == height == 0
        numbers = (x, y) if is_point else (x, y, x + width, y + height)
        text, path, mark_id = (_if(value, str) for value in (self.text, self.path, self.mark_id))
        return Mark(numbers, label, text, self.score, path, _if(self.fields, dict), mark_id or "")


class _Category(msgspec.Struct, gc=False):
    id: int | str
    name: str = ""


class _Coco(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def is_coco(value: Any) -> bool:
    return isinstance(value, Mapping) and "annotations" in value and "images" in value


def read_coco(value: Any) -> Iterator[Record]:
    """A record for each image, in original pixels."""
    try:
        return _records(msgspec.convert(value, _Coco, strict=False))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"it is not valid COCO: {error}") from error


def decode_coco(text: TextFile) -> Iterator[Record] | None:
    """The same straight from a file, which is several times as fast. None unless it is valid COCO."""
    if text.length > facts()["input"]["json_bytes"]:
        return None
    try:
        return _records(msgspec.json.decode(text.read(), type=_Coco))
    except (ValueError, RecursionError):
        return None


def _records(coco: _Coco) -> Iterator[Record]:
    names = {str(category.id): writable(category.name) for category in coco.categories}
    labels = {key: names.get(str(key), "") for key in {each.category_id for each in coco.annotations}}
    annotations: dict[str, list[_Annotation]] = defaultdict(list)
    for image_id, own in groupby(coco.annotations, attrgetter("image_id")):
        annotations[str(image_id)] += own
    ids = sorted({image.id for image in coco.images}, key=lambda each: (isinstance(each, str), each))
    ranks = {image_id: rank for rank, image_id in enumerate(ids)}
    for image in coco.images:
        record = (
            RenderedRecord(image.source_file, copy=image.file_name)
            if image.source_file
            else CocoRecord(image.file_name)
        )
        record.size = (image.width, image.height) if image.width and image.height else None
        record.mapped, record.page, record.dpi = True, image.page, image.dpi
        record.fields, record.assumptions = _if(image.fields, dict), image.assumptions
        record.is_rejected = is_rejected(image.verdict, bool(image.edited))
        record.rank, things = ranks[image.id], annotations.get(str(image.id), [])
        if crowds := [each for each in things if each.iscrowd]:
            record.crowds, things = _marks(crowds, labels), [each for each in things if not each.iscrowd]
        record.boxes = _marks(things, labels)
        yield record
    if orphans := annotations.keys() - set(map(str, ids)):
        yield broken(f"annotations name the image_id {min(orphans):.40}, which is not among the images")


def _marks(annotations: list[_Annotation], labels: Mapping[Any, str]) -> Marks:
    """Plain boxes, which most are, skip the making of a row for each."""
    names = [labels[each.category_id] for each in annotations]
    corners: list[float] = []
    for each in annotations:
        has_details = each.score is not None or each.text is not None or each.path or each.fields
        if has_details or each.mark_id or each.num_keypoints:
            return Marks(map(_Annotation.mark, annotations, names))
        x, y, width, height = each.bbox
        corners += x, y, x + width, y + height
    return Marks.from_columns(corners, names)


def _if(value: Any, kind: type) -> Any:
    """Other tools use the same keys for other things."""
    return value if isinstance(value, kind) else None
