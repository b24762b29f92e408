"""Find the boxes and points in parsed JSON, in whichever shape Claude gave them.

Nothing is rescaled, and a key's name never implies an order or a unit: `box_2d` is xyxy pixels.
"""

from __future__ import annotations

import re
import reprlib
from collections.abc import Mapping
from numbers import Real
from typing import Any

from workbench.errors import ReplyError
from workbench.geometry.facts import facts
from workbench.geometry.marks import Marks
from workbench.geometry.spaces import LARGEST_NUMBER

_BOX_KEYS = ("bbox", "box", "box_2d", "bbox_2d", "bounding_box", "boundingbox", "bounds", "rect")
_POINT_KEYS = ("point", "point_2d", "coordinate")
_EITHER_KEYS = ("coordinates", "coords", "position", "location")
_LIST_KEYS = ("boxes", "bboxes", "points", "objects", "detections", "elements", "results", "annotations")
_LABEL_KEYS = ("label", "name", "text", "class", "category", "field", "description", "type", "action")
CORNER_KEYS = (
    ("x1", "y1", "x2", "y2"),
    ("x0", "y0", "x1", "y1"),
    ("left", "top", "right", "bottom"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("x_min", "y_min", "x_max", "y_max"),
)
EXTENT_KEYS = (("x", "y", "width", "height"), ("x", "y", "w", "h"), ("left", "top", "width", "height"))
_PARTS = {key for keys in CORNER_KEYS[:2] + CORNER_KEYS[3:] for key in keys} | {"x", "y"}
_NOT_A_PLACE = re.compile(r"(^|_)(size|dimensions?|resolution|shape|range|scale)$")


class NoCoordinates(ReplyError):
    """The JSON is sound, but is about something else."""


def marks_in(value: Any, label: str = "") -> Marks:
    """All boxes and points in `value`. An empty list is an answer; anything unreadable is an error."""
    finder = _Finder()
    if not finder.visit(value, label, 0):
        raise NoCoordinates(f"the reply holds no boxes or points: {_brief(value)}")
    return Marks.pack(finder.boxes, finder.points, finder.box_labels + finder.point_labels)


def writable(text: str) -> str:
    """Text without the half surrogate pairs that JSON and file names can hold, but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def is_coordinate(value: Any) -> bool:
    return _is_number(value) and bool(abs(value) <= LARGEST_NUMBER)


def check_count(count: int) -> None:
    if count > (limit := facts()["input"]["marks"]):
        raise ReplyError(f"the reply has more boxes and points than the limit of {limit:,}")


def check_depth(depth: int) -> None:
    if depth > (limit := facts()["input"]["nesting"]):
        raise ReplyError(f"the reply is nested deeper than the limit of {limit} levels")


class _Finder:
    def __init__(self) -> None:
        self.boxes: list[float] = []
        self.points: list[float] = []
        self.box_labels: list[str] = []
        self.point_labels: list[str] = []

    def visit(self, node: Any, label: str, depth: int) -> bool:
        """Collect what `node` holds, and say whether it is an answer at all."""
        check_depth(depth)
        node = _plain(node)
        if isinstance(node, Mapping):
            return self._object(node, label, depth)
        if not isinstance(node, list | tuple):
            return False
        if _is_flat(node):
            self._add(node, label)
            return True
        answered = [self.visit(entry, label, depth + 1) for entry in node]
        if any(answered) and not all(answered):
            index = answered.index(False)
            raise ReplyError(f"entry {index + 1} of the list has no coordinates: {_brief(node[index])}")
        return all(answered)

    def _object(self, node: Mapping[Any, Any], label: str, depth: int) -> bool:
        fields = {str(key).lower(): _plain(value) for key, value in node.items()}
        named = next((str(fields[k]) for k in _LABEL_KEYS if isinstance(fields.get(k), str | int)), "")
        if self._entry(fields, named or label, depth):
            for value in fields.values():  # An entry may hold further entries, as a table its cells.
                if isinstance(value, list) and value and isinstance(value[0], Mapping):
                    self.visit(value, "", depth + 1)
            return True
        # Beside a list that is plainly the answer, bare numbers are scores, sizes and the like.
        listed = any(isinstance(fields.get(key), list) and not _is_flat(fields[key]) for key in _LIST_KEYS)
        answered = False
        for key, value in ((str(key), _plain(value)) for key, value in node.items()):
            flat = isinstance(value, list | tuple) and _is_flat(value)
            if (flat and listed) or (_NOT_A_PLACE.search(key.lower()) and not (flat and len(value) == 4)):
                continue
            answered |= self.visit(value, named if key.lower() in (*_LIST_KEYS, "target") else key, depth + 1)
        return answered and not (fields.get("error") and not (self.boxes or self.points))

    def _entry(self, fields: dict[str, Any], label: str, depth: int) -> bool:
        """Collect an object that is itself a box or a point."""
        found = False
        for keys, count in ((_BOX_KEYS, 4), (_POINT_KEYS, 2), (_EITHER_KEYS, None)):
            present = [key for key in keys if key in fields]
            key = next((key for key in present if fields[key] is not None), present[0] if present else None)
            if key is None or (count is None and (found or isinstance(fields[key], str))):
                continue
            value = fields[key]
            if value is None and (found or any(fields.get(other) for other in _POINT_KEYS)):
                continue
            if isinstance(value, Mapping):
                if not self.visit(value, label, depth + 1):
                    raise ReplyError(f"{key} holds no coordinates: {_brief(value)}")
            elif count != 2 and _is_two_corners(value):
                self._add([*value[0], *value[1]], label)
            elif isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple | Mapping):
                self.visit(value, label, depth + 1)
            else:
                self._add(value, label, count)
            found = True
        return found or self._spelled_out(fields, label)

    def _spelled_out(self, fields: dict[str, Any], label: str) -> bool:
        for keys in CORNER_KEYS + EXTENT_KEYS:
            if all(key in fields for key in keys):
                x, y, a, b = _numbers([fields[key] for key in keys], label)
                self._add([x, y, x + a, y + b] if keys in EXTENT_KEYS else [x, y, a, b], label)
                return True
        parts = _PARTS.intersection(fields)
        if parts == {"x", "y"} and fields.keys().isdisjoint(("width", "height", "w", "h")):
            self._add([fields["x"], fields["y"]], label)
            return True
        if any(not isinstance(fields[key], list | tuple | Mapping) for key in parts):
            raise ReplyError(f"a coordinate is missing from {_brief(fields)}")
        return False

    def _add(self, value: Any, label: str, count: int | None = None) -> None:
        if not isinstance(value, list | tuple) or len(value) not in ((count,) if count else (2, 4)):
            wanted = {4: "a box needs 4", 2: "a point needs 2", None: "a box needs 4 and a point 2"}[count]
            raise ReplyError(f"{wanted} numbers, but {_owner(label)} has {_brief(value)}")
        numbers, labels = (
            (self.boxes, self.box_labels) if len(value) == 4 else (self.points, self.point_labels)
        )
        numbers += _numbers(value, label)
        labels.append(writable(label))
        check_count(len(self.box_labels) + len(self.point_labels))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Real) and not isinstance(value, bool)


def _is_flat(values: list[Any] | tuple[Any, ...]) -> bool:
    """Whether this list is meant as one box or point, even if some of its numbers are spoilt."""
    if len(values) in (2, 4) and all(v is None or (isinstance(v, str) and v[:1].isdigit()) for v in values):
        return True
    return any(map(_is_number, values)) and not any(isinstance(v, list | tuple | Mapping) for v in values)


def _is_two_corners(value: Any) -> bool:
    return (
        isinstance(value, list | tuple)
        and len(value) == 2
        and all(isinstance(corner, list | tuple) and len(corner) == 2 for corner in value)
    )


def _numbers(values: list[Any] | tuple[Any, ...], label: str) -> list[float]:
    for value in values:
        if not is_coordinate(value):
            raise ReplyError(
                f"{_owner(label)} has {_brief(value)} where a number is needed: {_brief(values)}"
            )
    return [value if isinstance(value, int) else float(value) for value in values]


def _owner(label: str) -> str:
    return _brief(label) if label else "an entry"


def _brief(value: Any) -> str:
    try:
        return "null" if value is None else reprlib.repr(value)[:120]
    except ValueError:  # An integer with too many digits to print.
        return "a huge number"
