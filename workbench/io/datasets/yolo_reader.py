"""A YOLO folder as truth: a text file for each image, and a list of the class names."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from workbench.data.marks import Marks
from workbench.data.packing import writable
from workbench.data.truth import TruthFile, TruthRecord
from workbench.errors import InputError
from workbench.io.text_file import TextFile

_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt")
_NOT_LABELS = ("classes", "labels", "train", "val", "valid", "test", "trainval", "images", "license")
_LEVELS_UP = 2
"""The names may stand this far above the folder, as they do for `labels/val`."""
_OVERHANG = 0.5
"""A fraction may lie this far outside 0 to 1. Beyond that, the file must be in pixels."""


class _Classes(NamedTuple):
    names: dict[int, str]
    source: Path | None = None
    has_keypoints: bool = False


def read_yolo(folder: Path, files: Mapping[str, Path], description: Path | None = None) -> TruthFile:
    """`files` has each text file by its name without the suffix. `description` is a `data.yaml`."""
    in_labels = {name: path for name, path in files.items() if "labels" in name.split("/")[:-1]}
    files = in_labels or {name: path for name, path in files.items() if not _is_other_text(path)}
    files = {name: path for name, path in files.items() if path.name != "classes.txt"}
    classes = _described(description) if description else _classes_near(folder, files)
    records = [
        TruthRecord(name, _marks(path, classes), in_fractions=True, has_suffix=False)
        for name, path in files.items()
    ]
    unnamed = f"{folder} has no data.yaml or classes.txt, so its labels are the class numbers."
    return TruthFile(records, notes=() if classes.source else (unnamed,), omits_empty_images=True)


def _is_other_text(path: Path) -> bool:
    """Whether it is a list of images or a README, and not the labels of an image that has such a name."""
    stem = path.stem.lower()
    if stem not in _NOT_LABELS and not stem.startswith("readme"):
        return False
    words = TextFile(str(path)).read().split()
    return not words or not all(math.isfinite(_number(word)) for word in words)


def _classes_near(folder: Path, files: Mapping[str, Path]) -> _Classes:
    label_folders = list(dict.fromkeys(path.parent for path in files.values()))
    for place in (folder, *label_folders, *folder.parents[:_LEVELS_UP]):
        descriptions = sorted(place.glob("*.y*ml"), key=lambda path: (path.stem != "data", path.name))
        for path in descriptions:
            if "names" in TextFile(str(path)).read() and (classes := _described(path)).names:
                return classes
        for path in (place / name for name in _NAME_LISTS):
            if path.is_file():
                lines = TextFile(str(path)).read().strip().splitlines()
                return _Classes({number: line.strip() for number, line in enumerate(lines)}, path)
    return _Classes({})


def _described(path: Path) -> _Classes:
    try:
        # This loader keeps every value as text, so that a class called `no` or `010` keeps its name.
        description = yaml.load(TextFile(str(path)).read(), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    names = description.get("names") if isinstance(description, dict) else None
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if not isinstance(names, dict):
        return _Classes({})
    if not all(number.isdecimal() and isinstance(name, str) for number, name in names.items()):
        raise InputError(f"`names` in {path} must be a list of class names, or have one for each number")
    numbered = {int(number): writable(name) for number, name in names.items()}
    return _Classes(numbered, path, "kpt_shape" in description)


def _marks(path: Path, classes: _Classes) -> Marks:
    corners: list[float] = []
    labels = []
    for line_number, line in enumerate(TextFile(str(path)).read().splitlines(), 1):
        if not (words := line.split()) or line.startswith("#"):
            continue
        try:
            labels.append(_label(words[0], classes))
            corners += _box([_number(word) for word in words[1:]], classes)
        except InputError as error:
            raise InputError(f"line {line_number} of {path} {error}: {line.strip()!r:.80}") from None
    return Marks.from_columns(corners, labels)


def _label(word: str, classes: _Classes) -> str:
    number = _number(word)
    if not (number >= 0 and number.is_integer()):
        raise InputError("does not start with a class number")
    if classes.source and int(number) not in classes.names:
        raise InputError(f"has a class that {classes.source} does not name")
    return classes.names.get(int(number), str(int(number)))


def _box(numbers: list[float], classes: _Classes) -> list[float]:
    """From a centre and a size, which a score or keypoints may follow, or from the points of an outline."""
    is_outline = len(numbers) >= 6 and not classes.has_keypoints
    if len(numbers) < 4 or (is_outline and len(numbers) % 2) or not all(map(math.isfinite, numbers)):
        raise InputError("is neither `class x y width height` nor an outline")
    numbers = numbers if is_outline else numbers[:4]
    if min(numbers) < -_OVERHANG or max(numbers) > 1 + _OVERHANG:
        raise InputError("is not in fractions of the image, from 0 to 1")
    if is_outline:
        xs, ys = numbers[::2], numbers[1::2]
        return [min(xs), min(ys), max(xs), max(ys)]
    x, y, width, height = numbers
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2]


def _number(word: str) -> float:
    try:
        return float(word.replace(",", "."))  # Some tools write the decimal comma of the system.
    except ValueError:
        return math.nan
