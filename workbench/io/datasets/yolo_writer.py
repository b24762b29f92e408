"""Write a dataset as Ultralytics reads it: `images/`, `labels/` and `data.yaml`."""

from __future__ import annotations

import json
import re
from pathlib import Path

from workbench.data.item import Item
from workbench.errors import InputError
from workbench.io.datasets.export_folder import ExportFolder, export_folder
from workbench.io.datasets.export_images import file_name, require_distinct, write_images
from workbench.io.datasets.training import Classes, TrainingSet
from workbench.work import progress

_INDEX = "data.yaml"
_SIGNATURE = b"# Exported by Coordinate Workbench\n"
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def write_yolo(training: TrainingSet, classes: Classes, root: Path) -> list[str]:
    """Gives what the user has to be told, beyond the notices of `training`."""
    left_out = [f"{item.name}: {item.problem.message}" for item in training.unusable if item.problem]
    left_out += [f"{item.name}: marked bad and not edited" for item in training.bad]
    images = [[row.item for row in rows] for rows in training.images]
    with_points = [items[0].name for items in images if any(map(_has_points, items))]
    left_out += [f"{name}: YOLO has no room for its points" for name in with_points]
    images = [items for items in images if not _has_only_points(items)]
    if left_out and not images:
        raise InputError(f"there are no boxes to export as YOLO ({left_out[0]})")
    first_items = [items[0] for items in images]
    require_distinct(first_items, by_stem=True)

    with export_folder(root, _INDEX) as folder:
        folder.adopts = not folder.has_inventory and _is_from_version_1(root / _INDEX)
        for items in progress(images, "Exporting"):
            name = file_name(items[0]).rpartition(".")[0]
            folder.write(f"labels/{name}.txt", "".join(_lines(item, classes) for item in items).encode())
        write_images(first_items, folder, "images/")
        listing = _listing(folder, [f"images/{file_name(item)}" for item in first_items])
        folder.write(_INDEX, _SIGNATURE + _yaml(listing, classes, left_out, training.merged).encode())
    if not with_points:
        return []
    return [f"Left out: the points on {len(with_points):,} of the images, as YOLO has no room for points."]


def _has_points(item: Item) -> bool:
    return (item.current() if item.edits else item.marks).has_points


def _has_only_points(items: list[Item]) -> bool:
    """An empty file of labels would claim that such an image holds nothing."""
    return any(map(_has_points, items)) and not any(len(item.current().boxes) for item in items)


def _is_from_version_1(index: Path) -> bool:
    """The first release kept no inventory of its files, and wrote no `train`."""
    return index.is_file() and index.read_bytes().startswith(_SIGNATURE + b"nc:")


def _lines(item: Item, classes: Classes) -> str:
    boxes = item.current().boxes
    corners = boxes.array.reshape(-1, 2, 2) / item.usable()[0].size
    centres, sizes = corners.mean(axis=1).tolist(), (corners[:, 1] - corners[:, 0]).tolist()
    return "".join(
        f"{number} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"
        for number, (x, y), (width, height) in zip(
            classes.numbers(boxes.labels, item), centres, sizes, strict=True
        )
    )


def _listing(folder: ExportFolder, names: list[str]) -> str:
    """What `train` names. Other images in the folder have no labels of ours, so then it is a list."""
    exported = set(names)
    if all(name in exported for name in folder.other_files("images")):
        return "images"
    folder.write("images.txt", "".join(f"./{name}\n" for name in names).encode())
    return "images.txt"


def _yaml(listing: str, classes: Classes, left_out: list[str], merged: list[str]) -> str:
    def listed(texts: list[str]) -> str:
        # A JSON string is a YAML string, once the characters that YAML forbids are escaped too.
        quoted = "".join(f"\n  - {json.dumps(text, ensure_ascii=False)}" for text in texts)
        return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted) or " []"

    return (
        f"train: {listing}\nval: {listing}  # The training images. Name others for a fair score.\n"
        f"nc: {len(classes.names)}\nnames:{listed(classes.names)}\n"
        f"left_out:{listed(left_out)}\nmerged:{listed(merged)}\n"
    )
