"""Write items in original pixels as records, CSV or COCO. Each writer streams."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import msgspec

from workbench.formats.items import Item
from workbench.formats.table import FORMULA_STARTS
from workbench.geometry.coordinates import OUT_OF_BOUNDS


class Row(NamedTuple):
    """An item with what its reviewer said."""

    item: Item
    verdict: str | None = None
    note: str = ""


def to_record(row: Row) -> dict[str, Any]:
    """The item in the records format, mapped to original pixels."""
    item = row.item
    boxes: list[dict[str, Any]] = []
    points: list[dict[str, Any]] = []
    record = {"image": item.image or None, **_context(item)}
    if not item.problem:
        placed, clicks = item.place()
        boxes = [
            {"label": label, "bbox": box, "flags": flags}
            for label, box, flags in zip(placed.labels, placed.rounded(), placed.flags, strict=True)
        ]
        if len(clicks):
            points = [
                {"label": label, "point": point, "flags": flags}
                for label, point, flags in zip(clicks.labels, clicks.rounded(), clicks.flags, strict=True)
            ]
            if (framing := item.usable()[1]).screen:
                for point, place in zip(points, framing.convert(clicks, "screen").rounded(), strict=True):
                    point["screen_point"] = None if OUT_OF_BOUNDS in point["flags"] else place
    record |= {"mapped": True, "size": item.picture and item.picture.size, "problem": item.problem}
    return record | {"boxes": boxes, "points": points, "verdict": row.verdict, "note": row.note or None}


def _context(item: Item) -> dict[str, Any]:
    """The optional keys of a record that this item has."""
    context: dict[str, Any] = {"id": item.id, "model": item.model}
    if (picture := item.picture) and (picture.dpi or picture.page > 1):
        context |= {"page": picture.page, "dpi": picture.dpi}
    if framing := item.framing:
        sent = framing.sent if framing.sent != framing.region.size else None
        context |= {"sent": sent, "crop": framing.crop, "screen": framing.screen}
    return {key: value for key, value in context.items() if value is not None}


def write_records(rows: Iterable[Row], file: BinaryIO) -> None:
    encoder = msgspec.json.Encoder()
    for row in rows:
        file.write(encoder.encode(to_record(row)) + b"\n")


MARK_COLUMNS = ("label", "x1", "y1", "x2", "y2", "x", "y", "screen_x", "screen_y", "flags")
ITEM_COLUMNS = (
    *("model", "custom_id", "page", "dpi", "sent", "crop", "screen", "mapped"),
    *("image_width", "image_height", "problem", "verdict", "note"),
)


def table_rows(row: Row) -> tuple[list[Any], list[list[Any]]]:
    """An item's `ITEM_COLUMNS`, and its `MARK_COLUMNS` for each mark, or once and empty if it has none."""
    record = to_record(row)
    sizes = (record.get(key) and " ".join(map(str, record[key])) for key in ("sent", "crop", "screen"))
    shared = [*map(record.get, ("model", "id", "page", "dpi")), *sizes, True, *(record["size"] or [None] * 2)]
    shared += map(record.get, ("problem", "verdict", "note"))
    gap = (None,) * 4
    marks = [[box["label"], *box["bbox"], *gap, " ".join(box["flags"])] for box in record["boxes"]]
    marks += [
        [p["label"], *gap, *p["point"], *(p.get("screen_point") or gap[:2]), " ".join(p["flags"])]
        for p in record["points"]
    ]
    return shared, marks or [[None] * len(MARK_COLUMNS)]


def write_csv(rows: Iterable[Row], file: BinaryIO) -> None:
    def guarded(cell: Any) -> Any:
        risky = isinstance(cell, str) and (cell.startswith(FORMULA_STARTS) or cell.lstrip().startswith("="))
        return "'" + cell if risky else cell

    text = io.TextIOWrapper(file, "utf-8", newline="")
    try:
        writer = csv.writer(text)
        writer.writerow(["image", *MARK_COLUMNS, *ITEM_COLUMNS])
        for row in rows:
            shared, marks = table_rows(row)
            image, shared = guarded(row.item.image), [*map(guarded, shared)]
            writer.writerows([image, guarded(mark[0]), *mark[1:], *shared] for mark in marks)
    finally:
        text.detach()


def write_coco(rows: Iterable[Row], file: BinaryIO) -> None:
    """A point is an annotation with one keypoint. Unusable items are listed under `info`."""
    images: dict[tuple[str, int], dict[str, Any]] = {}
    categories: dict[str, int] = {}
    unusable = []

    def annotations() -> Iterator[dict[str, Any]]:
        count = 0
        for item, verdict, note in rows:
            if item.problem:
                unusable.append({"image": item.image, "id": item.id, "problem": item.problem})
                continue
            picture = item.usable()[0]
            if (image := images.get((item.image, picture.page))) is None:
                image = {"id": len(images) + 1, "file_name": item.image, **picture.size._asdict()}
                image |= {key: value for key, value in _context(item).items() if key in ("page", "dpi")}
                images[item.image, picture.page] = image
            review = {key: value for key, value in (("verdict", verdict), ("note", note)) if value}
            image |= review
            for marks in item.place():
                for label, numbers, flags in zip(marks.labels, marks.rounded(), marks.flags, strict=True):
                    x, y = numbers[:2]
                    width, height = round(numbers[-2] - x, 2), round(numbers[-1] - y, 2)
                    yield {
                        "id": (count := count + 1),
                        "image_id": image["id"],
                        "category_id": categories.setdefault(label or "object", len(categories) + 1),
                        "bbox": [x, y, width, height],
                        "area": round(width * height, 2),
                        "iscrowd": 0,
                        "flags": flags,
                        **({"keypoints": [x, y, 2], "num_keypoints": 1} if len(numbers) == 2 else {}),
                        **review,
                    }

    file.write(b'{"annotations":[')
    stream, separator = annotations(), b""
    while chunk := list(islice(stream, 1000)):
        file.write(separator + msgspec.json.encode(chunk)[1:-1])
        separator = b","
    rest = {
        "images": list(images.values()),
        "categories": [{"id": number, "name": name} for name, number in categories.items()],
        "licenses": [],
        "info": {"description": "Exported by Coordinate Workbench, in original pixels", "unusable": unusable},
    }
    file.write(b"]," + msgspec.json.encode(rest)[1:] + b"\n")


WRITERS = {"jsonl": write_records, "csv": write_csv, "coco": write_coco}
