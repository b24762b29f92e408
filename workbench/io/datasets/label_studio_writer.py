"""Write Label Studio tasks, with Claude's marks as each task's prediction."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO
from urllib.parse import quote

import msgspec

from workbench.data.dataset import ReviewedItem
from workbench.geometry.spaces import Size
from workbench.io.datasets.export_images import file_name
from workbench.io.datasets.records_writer import mark_entries, without_marks
from workbench.io.datasets.training import UNLABELLED
from workbench.work import progress

LOCAL_FILES = "/data/local-files/?d="
"""How Label Studio addresses a file below its LOCAL_FILES_DOCUMENT_ROOT."""

_META_KEYS = ("path", "fields", "edited", "claude", "status", "found", "snapped", "confirmed")


def write_tasks(
    rows: Sequence[ReviewedItem], file: BinaryIO, image_url: str, image_folder: str | None = None
) -> None:
    """`image_folder` is where the export's own copies of the images are, if it has any."""
    file.write(b"[")
    for position, row in enumerate(progress(rows, "Exporting")):
        name = row.item.image if image_folder is None else f"{image_folder}/{file_name(row.item)}"
        file.write((b",\n" if position else b"\n") + msgspec.json.encode(_task(row, image_url + quote(name))))
    file.write(b"\n]\n")


def _task(row: ReviewedItem, url: str) -> dict[str, Any]:
    item, entries = row.item, mark_entries(row)
    size = item.usable()[0].size
    prediction: dict[str, Any] = {
        "model_version": item.model_or_tier or "claude",
        "result": [result for entry in entries for result in _results(entry, size)],
    }
    if scores := [entry["score"] for entry in entries if "score" in entry]:
        prediction["score"] = min(scores)
    about = {key: value for key, value in without_marks(row).items() if value is not None and key != "fields"}
    return {"data": item.fields | {"image": url}, "meta": about, "predictions": [prediction]}


def _results(entry: dict[str, Any], size: Size) -> Iterator[dict[str, Any]]:
    """A mark's region, and its text. Label Studio measures in percent of the image."""
    numbers = entry.get("bbox") or entry["point"]
    x, y, *end = (100 * number / size[axis % 2] for axis, number in enumerate(numbers))
    if end:
        place = {"x": x, "y": y, "width": end[0] - x, "height": end[1] - y, "rotation": 0}
        control, kind = "label", "rectanglelabels"
    else:
        place, control, kind = {"x": x, "y": y, "width": 0.5}, "point", "keypointlabels"
    region = {"id": entry["id"], "to_name": "image", "image_rotation": 0}
    region |= {"original_width": size.width, "original_height": size.height}
    result = region | {
        "from_name": control,
        "type": kind,
        "value": place | {kind: [entry["label"] or UNLABELLED]},
    }
    if "score" in entry:
        result["score"] = entry["score"]
    if meta := {key: entry[key] for key in _META_KEYS if key in entry}:
        result["meta"] = meta
    yield result
    if "text" in entry:
        yield region | {"from_name": "text", "type": "textarea", "value": place | {"text": [entry["text"]]}}
