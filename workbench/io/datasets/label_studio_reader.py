"""A Label Studio export as truth, in its JSON or its JSON-MIN form. It measures in percent of the image."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import msgspec

from workbench.data.marks import Mark, Marks
from workbench.data.truth import TruthFile, TruthRecord
from workbench.errors import InputError
from workbench.io.images.opening import SUFFIXES
from workbench.io.replies.listed import Number

_LABEL_KEYS = ("rectanglelabels", "keypointlabels", "polygonlabels", "ellipselabels", "labels")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
"""Label Studio puts this before the name of an uploaded file."""


class _Result(msgspec.Struct):
    """One statement about a region. Its outline, its label and its text may be three, with one id."""

    value: dict[str, Any] = {}
    id: str | int | None = None
    original_width: float | None = None
    original_height: float | None = None


class _Annotation(msgspec.Struct):
    result: list[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None


class _Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []
    completions: list[_Annotation] = []
    """What early versions call the annotations."""


class _Shape(msgspec.Struct):
    x: Number | None = None
    y: Number | None = None
    width: Number | None = None
    height: Number | None = None
    rotation: Number | None = 0
    points: list[tuple[Number, Number]] = []


def is_label_studio(row: Mapping[str, Any]) -> bool:
    is_task = isinstance(row.get("data"), Mapping) and bool(
        {"annotations", "completions", "predictions"} & set(row)
    )
    return is_task or {"annotation_id", "annotator"} <= set(row)


def read_label_studio(rows: Iterable[Any]) -> TruthFile:
    """Only what people submitted is truth. Predictions, drafts and skipped tasks are not."""
    records: list[TruthRecord] = []
    tally: Counter[str] = Counter()
    for number, row in enumerate(_as_tasks(rows), 1):
        try:
            task = msgspec.convert(row, _Task, strict=False)
            submitted = [each for each in task.annotations + task.completions if not each.was_cancelled]
            tally["open"] += not submitted
            tally["several"] += len(submitted) > 1
            if submitted:
                chosen = max(reversed(submitted), key=lambda each: (each.ground_truth, each.updated_at or ""))
                records.append(_record(task.data, chosen.result, tally))
        except (msgspec.ValidationError, UnicodeError, InputError) as error:
            raise InputError(f"task {number} is not as Label Studio writes it: {error}") from error
    notes = {
        "open": "Label Studio tasks without a submitted annotation are not truth: {:,}.",
        "several": "Tasks with several annotations, where the ground truth or the latest counts: {:,}.",
        "shapes": "Regions that are not rectangles, polygons or key points are left out: {:,}.",
    }
    return TruthFile(
        records, notes=tuple(note.format(tally[key]) for key, note in notes.items() if tally[key])
    )


def _as_tasks(rows: Iterable[Any]) -> list[Any]:
    """JSON-MIN has a flat row for each annotation. Those of one task become that task."""
    tasks: dict[object, Any] = {}
    for position, row in enumerate(rows):
        if not isinstance(row, Mapping) or isinstance(row.get("data"), Mapping):
            tasks[position] = row
            continue
        task = tasks.setdefault(str(row.get("id", position)), {"data": row, "annotations": []})
        lists = [value for value in row.values() if isinstance(value, list)]
        regions = [each for some in lists for each in some if isinstance(each, Mapping)]
        # The outline and the label of one region are in two lists, and have only their place in common.
        results = [
            {**each, "value": each, "id": repr([each.get(key) for key in _Shape.__struct_fields__])}
            for each in regions
        ]
        if row.get("annotation_id"):
            task["annotations"].append({"result": results, "updated_at": row.get("updated_at")})
    return list(tasks.values())


def _record(data: dict[str, Any], results: Sequence[_Result], tally: Counter[str]) -> TruthRecord:
    regions: dict[object, dict[str, Any]] = {}
    size = None
    for position, result in enumerate(results):
        if result.original_width and result.original_height:
            size = result.original_width, result.original_height
        key = position if result.id is None else str(result.id)
        regions[key] = result.value | regions.get(key, {})
    marks = []
    for region in regions.values():
        if numbers := _numbers(region, size):
            label = next((_first(region[key]) for key in _LABEL_KEYS if region.get(key)), "")
            marks.append(Mark(numbers, label, _first(region["text"]) if region.get("text") else None))
        else:
            tally["shapes"] += "rle" in region or "radiusX" in region
    key, name = _image(data)
    file = name.rpartition("/")[2]
    uploaded = _UPLOAD_PREFIX.sub("", file)
    fields = {other: value for other, value in data.items() if other != key and not isinstance(value, list)}
    return TruthRecord(
        name,
        Marks(marks),
        size=size,
        in_fractions=True,
        fields=fields,
        other_name=uploaded if uploaded != file else "",
    )


def _first(values: Any) -> str:
    return str(values[0] if isinstance(values, list) else values)


def _numbers(region: dict[str, Any], size: tuple[float, float] | None) -> list[float] | None:
    """A point, or the upright box around a shape, in fractions of the image."""
    shape = msgspec.convert(region, _Shape, strict=False)
    points: Sequence[tuple[float, float]] = shape.points
    if not region.keys().isdisjoint(("x", "y", "height")) and "radiusX" not in region:
        is_rectangle = "height" in region or "rectanglelabels" in region
        if shape.x is None or shape.y is None:
            raise InputError("a region has no x or no y")
        if not is_rectangle:  # A key point has a width too: that of its dot.
            return [shape.x / 100, shape.y / 100]
        if shape.width is None or shape.height is None:
            raise InputError("a rectangle has no width or no height")
        if shape.rotation and size is None:
            raise InputError("a rotated rectangle needs original_width and original_height")
        # A rectangle turns clockwise about its first corner, in pixels and not in percent.
        aspect = size[0] / size[1] if size else 1
        cos, sin = (function(math.radians(shape.rotation or 0)) for function in (math.cos, math.sin))
        points = [
            (shape.x + across * cos - down * sin / aspect, shape.y + across * sin * aspect + down * cos)
            for across in (0, shape.width)
            for down in (0, shape.height)
        ]
    if not points:
        return None
    xs, ys = zip(*points, strict=True)
    return [min(xs) / 100, min(ys) / 100, max(xs) / 100, max(ys) / 100]


def _image(data: dict[str, Any]) -> tuple[str, str]:
    """The key that holds the image, which each project names for itself, and the image's path."""
    paths = {key: _path(value) for key, value in data.items() if isinstance(value, str)}
    for key in sorted(paths, key=lambda key: key != "image"):
        if key == "image" or paths[key].lower().endswith(tuple(SUFFIXES)):
            return key, paths[key]
    raise InputError("its data names no image file")


def _path(address: str) -> str:
    if not address.startswith("/data/") and "://" not in address:
        return address
    try:
        parts = urlsplit(address)
    except ValueError:
        return address
    return parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
