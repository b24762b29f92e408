"""The commonest shapes of boxes, which decode straight into structs: many times faster than a search."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, UnsetType

from workbench.checks import LARGEST_NUMBER
from workbench.data.marks import DETAILS, Marks
from workbench.io.replies.values import check_count

_SANE = msgspec.Meta(ge=-int(LARGEST_NUMBER), le=int(LARGEST_NUMBER))
Number = Annotated[int, _SANE] | Annotated[float, _SANE]


class ListedBox(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    bbox: tuple[Number, Number, Number, Number]
    label: str = ""


class _SpelledBox(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    x1: Number
    y1: Number
    x2: Number
    y2: Number
    label: str = ""

    @property
    def bbox(self) -> tuple[float, float, float, float]:
        return self.x1, self.y1, self.x2, self.y2


class _Description(msgspec.Struct, forbid_unknown_fields=True, gc=False, kw_only=True):
    """What Claude read in a box, or how sure it is."""

    label: str | UnsetType = UNSET
    value: str | UnsetType = UNSET
    text: str | UnsetType = UNSET
    score: Number | UnsetType = UNSET
    confidence: Number | UnsetType = UNSET


class _DescribedBox(_Description, gc=False):
    bbox: tuple[Number, Number, Number, Number]


class _DescribedSpelledBox(_Description, gc=False):
    x1: Number
    y1: Number
    x2: Number
    y2: Number

    @property
    def bbox(self) -> tuple[float, float, float, float]:
        return self.x1, self.y1, self.x2, self.y2


class RecordedBox(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """A box as the records format has it."""

    bbox: tuple[Number, Number, Number, Number]
    label: str | None = None
    id: str | None = None
    text: str | None = None
    score: float | None = None
    path: str | None = None
    fields: dict[str, Any] | None = None
    flags: tuple[str, ...] = ()


def _decoder(box: Any) -> msgspec.json.Decoder[Any]:
    """For a list of such boxes, by itself or under the key `boxes`."""
    answer: Any = msgspec.defstruct("Answer", [("boxes", list[box])], forbid_unknown_fields=True)
    return msgspec.json.Decoder(answer | list[box])


_LISTED, _SPELLED = _decoder(ListedBox), _decoder(_SpelledBox)
_DESCRIBED, _DESCRIBED_SPELLED = _decoder(_DescribedBox), _decoder(_DescribedSpelledBox)


def listed_marks(text: str) -> Marks | None:
    """The marks of a reply that is just a list of labelled boxes, or None for any other reply."""
    is_spelled = '"x1"' in text
    try:
        answer = (_SPELLED if is_spelled else _LISTED).decode(text)
    except msgspec.ValidationError:
        return _described_marks(text, is_spelled)
    except (ValueError, RecursionError):
        return None
    boxes = answer if isinstance(answer, list) else answer.boxes
    labels = [box.label for box in boxes]
    if not _is_whole(text, answer, is_spelled, 2 * (len(labels) - labels.count(""))):
        return _described_marks(text, is_spelled)  # Which can tell an empty label from none.
    return Marks.from_columns(_corners(boxes), labels)


def _is_whole(text: str, answer: Any, is_spelled: bool, other_strings: int) -> bool:
    """Whether the answer accounts for every string in its text. Of a repeated key, a decoder keeps only one.

    `other_strings` counts the keys and values that do not give a box's place.
    """
    is_list = isinstance(answer, list)
    place_keys = len(answer if is_list else answer.boxes) * (4 if is_spelled else 1)
    return text.count('"') == 2 * ((not is_list) + place_keys + other_strings)


def _described_marks(text: str, is_spelled: bool) -> Marks | None:
    try:
        answer = (_DESCRIBED_SPELLED if is_spelled else _DESCRIBED).decode(text)
    except (ValueError, RecursionError):
        return None
    boxes = answer if isinstance(answer, list) else answer.boxes
    texts = [box.text if box.value is UNSET else box.value for box in boxes]
    scores = [box.confidence if box.score is UNSET else box.score for box in boxes]
    labels = [box.label for box in boxes]
    label_count, text_count, score_count = (len(boxes) - own.count(UNSET) for own in (labels, texts, scores))
    if not _is_whole(text, answer, is_spelled, 2 * label_count + 2 * text_count + score_count):
        return None  # This is also so if a box has two texts or two scores, of which one is a field.
    known = [None if one is UNSET else one for one in texts]
    details: dict[str, list[Any]] = {
        "text": known,
        "score": [None if one is UNSET else float(one) for one in scores],
    }
    named = [(own or "") if label is UNSET else label for label, own in zip(labels, known, strict=True)]
    return Marks.from_columns(_corners(boxes), named, details=details)


def pack_listed(boxes: Sequence[ListedBox]) -> Marks:
    return Marks.from_columns(_corners(boxes), [box.label for box in boxes])


def pack_recorded(boxes: Sequence[RecordedBox]) -> Marks:
    labels = [(box.text or "") if box.label is None else box.label for box in boxes]
    for box in boxes:
        if box.id or box.text is not None or box.score is not None or box.path or box.fields:
            details = {name: [getattr(each, name) for each in boxes] for name in DETAILS}
            return Marks.from_columns(_corners(boxes), labels, details=details)
    return Marks.from_columns(_corners(boxes), labels)


def _corners(boxes: Sequence[Any]) -> list[float]:
    check_count(len(boxes))
    numbers: list[float] = []
    for box in boxes:
        numbers += box.bbox
    return numbers
