"""Write COCO. A point is an annotation with one keypoint, and what is left out is listed under `info`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, BinaryIO

import msgspec
import numpy as np

from workbench.data.current_marks import CurrentMarks
from workbench.data.dataset import ReviewedItem
from workbench.data.marks import FLAG_SETS, Marks, to_hundredths
from workbench.io.datasets.export_images import file_name
from workbench.io.datasets.records_writer import context_of, in_runs, is_plain, mark_entries, review_of
from workbench.io.datasets.training import Classes, TrainingSet
from workbench.work import progress


class _BareBox(msgspec.Struct, gc=False):
    id: int
    image_id: int
    category_id: int
    mark_id: str
    bbox: tuple[float, ...]
    area: float
    flags: tuple[str, ...]
    iscrowd: int = 0
    segmentation: tuple[()] = ()


def write_coco(
    training: TrainingSet, classes: Classes, file: BinaryIO, image_folder: str | None = None
) -> None:
    """`image_folder` is where the export's own copies of the images are, if it has any."""
    encoder, written = msgspec.json.Encoder(), 0
    with_points: set[int] = set()
    file.write(b'{"annotations":[')
    images = enumerate(progress(training.images, "Exporting"), 1)
    numbered = ((image_id, row) for image_id, rows in images for row in rows)
    for are_bare, run in in_runs(numbered, lambda entry: _has_bare_boxes(entry[1])):
        image_ids, rows = zip(*run, strict=True)
        current = CurrentMarks([row.item for row in rows])
        annotations: list[Any] = []
        if are_bare:
            annotations += _bare_boxes(rows, current, written + 1, image_ids, classes)
        else:
            for position, (image_id, row) in enumerate(run):
                first_id = written + len(annotations) + 1
                annotations += _annotations(row, current.marks(position), first_id, image_id, classes)
            with_points.update(one["category_id"] for one in annotations if "keypoints" in one)
        if annotations:
            file.write(b"," if written else b"")
            file.write(memoryview(encoder.encode(annotations))[1:-1])
            written += len(annotations)
    keypoint = {"keypoints": ["point"], "skeleton": []}
    rest = {
        "images": [_image(rows, number, image_folder) for number, rows in enumerate(training.images, 1)],
        "categories": [
            {"id": number, "name": name, "supercategory": ""} | (keypoint if number in with_points else {})
            for number, name in enumerate(classes.names, 1)
        ],
        "licenses": [],
        "info": _info(training),
    }
    file.write(b"]," + encoder.encode(rest)[1:] + b"\n")


def _has_bare_boxes(row: ReviewedItem) -> bool:
    return row.item.marks.is_plain and is_plain(row) and not (row.verdict or row.note)


def _bare_boxes(
    rows: Sequence[ReviewedItem],
    current: CurrentMarks,
    first_id: int,
    image_ids: Sequence[int],
    classes: Classes,
) -> Iterable[_BareBox]:
    boxes = to_hundredths(current.corners)
    boxes[:, 2:] = np.round(boxes[:, 2:] - boxes[:, :2], 2)
    areas = np.round(boxes[:, 2] * boxes[:, 3], 2).tolist()
    categories: list[int] = []
    for row in rows:
        categories += classes.numbers(row.item.marks.labels, row.item)
    return map(
        _BareBox,
        count(first_id),
        np.repeat(image_ids, current.counts).tolist(),
        [number + 1 for number in categories],
        current.column("id"),
        zip(*boxes.T.tolist(), strict=True),
        areas,
        map(FLAG_SETS.__getitem__, current.flags.tolist()),
    )


def _annotations(
    row: ReviewedItem, marks: Marks, first_id: int, image_id: int, classes: Classes
) -> list[dict[str, Any]]:
    annotations = []
    categories = [number + 1 for number in classes.numbers(marks.labels, row.item)]
    for entry, category, number in zip(mark_entries(row, marks), categories, count(first_id)):
        del entry["label"]
        annotation = {"id": number, "image_id": image_id, "category_id": category, "mark_id": entry.pop("id")}
        if point := entry.pop("point", None):
            entry |= {"bbox": [*point, 0, 0], "area": 0, "keypoints": [*point, 2], "num_keypoints": 1}
        else:
            x1, y1, x2, y2 = entry["bbox"]
            width, height = round(x2 - x1, 2), round(y2 - y1, 2)
            entry["bbox"], entry["area"] = [x1, y1, width, height], round(width * height, 2)
        annotations.append(annotation | entry | {"iscrowd": 0, "segmentation": []} | _opinion(row))
    return annotations


def _image(rows: list[ReviewedItem], number: int, image_folder: str | None) -> dict[str, Any]:
    item = rows[0].item
    picture = item.usable()[0]
    image = {
        "id": number,
        "file_name": item.image,
        "width": picture.size.width,
        "height": picture.size.height,
    }
    if image_folder is not None:
        image |= {"file_name": f"{image_folder}/{file_name(item)}", "source_file": item.image}
    if picture.is_page or picture.assumptions or item.assumptions or item.packed_fields:
        kept = ("page", "dpi", "fields", "assumptions")
        image |= {key: value for key, value in context_of(item).items() if key in kept}
    for row in rows:
        image |= _opinion(row) | review_of(row.item)
    return image


def _opinion(row: ReviewedItem) -> dict[str, str]:
    return {key: value for key, value in (("verdict", row.verdict), ("note", row.note)) if value}


def _info(training: TrainingSet) -> dict[str, Any]:
    return {
        "description": "Exported by Coordinate Workbench, in original pixels",
        "unusable": [
            {"image": item.image, "id": item.id, "problem": item.problem and item.problem.message}
            for item in training.unusable
        ],
        "marked_bad": [{"image": item.image, "id": item.id} for item in training.bad],
        "merged": training.merged,
    }
