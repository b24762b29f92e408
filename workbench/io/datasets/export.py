"""Write items in original pixels, in any of the formats."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from workbench.data.dataset import ReviewedItem
from workbench.data.item import Item
from workbench.errors import InputError
from workbench.io.datasets.coco_writer import write_coco
from workbench.io.datasets.csv_writer import write_csv
from workbench.io.datasets.export_folder import export_folder
from workbench.io.datasets.export_images import require_distinct, write_images
from workbench.io.datasets.label_studio_writer import LOCAL_FILES, write_tasks
from workbench.io.datasets.records_writer import write_records
from workbench.io.datasets.training import Classes, TrainingSet
from workbench.io.datasets.yolo_writer import write_yolo
from workbench.io.disk import atomic
from workbench.work import progress

FILE_FORMATS = ("jsonl", "csv", "coco", "label-studio")
FORMATS = (*FILE_FORMATS, "yolo")

_FORMAT_OF_SUFFIX = {".jsonl": "jsonl", ".csv": "csv", ".json": "coco"}
_NOT_IN_BROWSERS = ("tiff", "heif")


@dataclass(frozen=True)
class Export:
    """Each way of writing it gives the notices that the user has to be told."""

    rows: Sequence[ReviewedItem]
    format: str
    whole_batch: Sequence[Item]
    """Class numbers come from all of it, so that the exports of its parts agree."""
    classes: Sequence[str] | None = None
    include_bad: bool = False
    image_url: str | None = None

    def __post_init__(self) -> None:
        if self.classes is not None and self.format not in ("coco", "yolo"):
            raise InputError(f"classes are for coco and yolo, not for {self.format}")

    def to_path(self, target: Path) -> list[str]:
        if self.format == "yolo":
            return self._training.notices() + write_yolo(self._training, self._classes(), target)
        items = self._with_images()
        if not any(map(self._needs_rendering, items)):
            with atomic(target) as file:
                return self._write(file, None)
        require_distinct(items)
        images = target.with_name(f"{target.stem}_images")
        with atomic(target) as file, export_folder(images) as folder:
            notices = self._write(file, images.name)
            write_images(items, folder)
        return notices

    def to_stream(self, file: BinaryIO) -> list[str]:
        if self.format == "yolo":
            raise InputError("a YOLO export is a folder; name it with -o")
        notices = self._write(file, None)
        if any(map(self._needs_rendering, self._with_images())):
            notices.append("Other tools cannot open PDF and TIFF pages. With -o, they are written as images.")
        return notices

    def _write(self, file: BinaryIO, image_folder: str | None) -> list[str]:
        if self.format == "coco":
            write_coco(self._training, self._classes(), file, image_folder)
            return self._training.notices()
        if self.format == "label-studio":
            usable = [row for row in self.rows if not row.item.problem]
            write_tasks(usable, file, LOCAL_FILES if self.image_url is None else self.image_url, image_folder)
            unusable = len(self.rows) - len(usable)
            return [f"Left out: {unusable:,} of the items, which are unusable."] if unusable else []
        if self.format == "csv":
            write_csv(self.rows, file)
        else:
            write_records(progress(self.rows, "Exporting"), file)
        return []

    @cached_property
    def _training(self) -> TrainingSet:
        """Label Studio gets the items that are marked bad too, since it is where they are corrected."""
        return TrainingSet.of(self.rows, self.include_bad or self.format == "label-studio")

    def _classes(self) -> Classes:
        if self.classes is not None:
            return Classes(self.classes)
        return Classes.in_batch(self.whole_batch, with_points=self.format != "yolo")

    def _with_images(self) -> list[Item]:
        """The items whose images another tool will open."""
        if self.format not in ("coco", "label-studio"):
            return []
        return [rows[0].item for rows in self._training.images]

    def _needs_rendering(self, item: Item) -> bool:
        picture = item.usable()[0]
        return picture.is_page or (self.format == "label-studio" and picture.kind in _NOT_IN_BROWSERS)


def format_named(format: str | None, target: Path | None = None) -> str:
    """Without `format`, the target's suffix says which."""
    by_suffix = _FORMAT_OF_SUFFIX.get(target.suffix.lower(), "") if target else ""
    name = str(format or by_suffix).lower().replace("_", "-").replace("labelstudio", "label-studio")
    if name not in FORMATS:
        raise InputError(f"format must be one of {', '.join(FORMATS)}")
    return name
