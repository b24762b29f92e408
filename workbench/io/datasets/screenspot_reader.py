"""ScreenSpot and its like as truth: a row for each instruction, with the box to click in.

Its editions disagree on what the four numbers of `bbox` are, and no key says. The first has a corner
and a size, ScreenSpot-Pro has two corners, and copies on dataset hubs have corners in fractions.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from workbench.data.marks import Marks
from workbench.data.truth import INSTRUCTION, TruthFile, TruthRecord
from workbench.errors import InputError
from workbench.io.replies.listed import Number

_IMAGE_KEYS = ("img_filename", "file_name", "image", "image_path", "img_path", "img_url")
_ENOUGH_ROWS = 3
"""In so many rows of a corner and a size, some size is almost sure to be less than its corner."""


class _Row(msgspec.Struct):
    bbox: tuple[Number, Number, Number, Number]
    id: str | int | None = None
    img_size: tuple[float, float] | None = None


def is_screenspot(row: Mapping[str, Any]) -> bool:
    return "bbox" in row and ("img_filename" in row or (INSTRUCTION in row and _image_key(row) is not None))


def read_screenspot(values: Iterable[Any]) -> TruthFile:
    values = list(values)
    rows = [_row(value, number) for number, value in enumerate(values, 1)]
    in_fractions = all(max(row.bbox) <= 1.01 for row in rows)
    has_sizes = _has_sizes(rows, is_first_edition="data_type" in values[0] and not in_fractions)
    records = []
    for value, row in zip(values, rows, strict=True):
        x, y, third, fourth = row.bbox
        corners = (x, y, x + third, y + fourth) if has_sizes else row.bbox
        key = _image_key(value)
        fields = {name: field for name, field in value.items() if name not in (key, *_Row.__struct_fields__)}
        records.append(
            TruthRecord(
                value[key],
                Marks.from_columns(corners, [""]),
                None if row.id is None else str(row.id),
                size=row.img_size if row.img_size and all(row.img_size) else None,
                in_fractions=in_fractions,
                fields=fields,
            )
        )
    form = "x, y, width, height" if has_sizes else "x1, y1, x2, y2"
    unit = "fractions of the image" if in_fractions else "pixels"
    return TruthFile(records, notes=(f"The truth's bbox is read as [{form}] in {unit}.",))


def _row(value: Any, number: int) -> _Row:
    try:
        row = msgspec.convert(value, _Row, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"entry {number} is not a ScreenSpot row: {error}") from error
    if _image_key(value) is None:
        raise InputError(f"entry {number} names no image; it needs img_filename")
    return row


def _image_key(row: Mapping[str, Any]) -> str | None:
    return next((key for key in _IMAGE_KEYS if isinstance(row.get(key), str)), None)


def _has_sizes(rows: Sequence[_Row], is_first_edition: bool) -> bool:
    """Whether the last two numbers are a width and a height. A few boxes may have their corners swapped."""
    backwards = sum(row.bbox[2] < row.bbox[0] or row.bbox[3] < row.bbox[1] for row in rows)
    if backwards:
        return backwards > len(rows) / 10
    return is_first_edition and len(rows) < _ENOUGH_ROWS
