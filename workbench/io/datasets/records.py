"""The records format: one JSON object for each image. Every other format is read as records too."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from workbench.data.item import Problem
from workbench.data.marks import Marks
from workbench.data.packing import writable
from workbench.errors import Kind
from workbench.facts.table import facts
from workbench.io.datasets.logs import LOG_KEYS, LoggedRequest, read_log
from workbench.io.replies.listed import ListedBox, RecordedBox, pack_listed, pack_recorded
from workbench.io.replies.message import as_plain, read_batch_result, read_reply
from workbench.io.replies.reply import NO_MARKS, Reply
from workbench.io.replies.reply_json import read_answer
from workbench.io.replies.reply_text import read_text

_EXPORT_ONLY = frozenset({"verdict", "note", "fix", "edited", "deleted", "suspicion", "reason"})
"""Keys that an export adds. There they describe an earlier review, and are not the record's own fields."""
_SIZES = ("size", "sent", "crop", "screen")
_PLACES = ("center", "top-left")
_KINDS = {kind.value: kind for kind in Kind}
_MOST_OWN_KEYS = 64


class Record(msgspec.Struct, gc=False):
    """What a line says, before its image is looked up. Sizes are checked by `Framing`."""

    image: str | None = None
    id: str | int | None = None
    custom_id: str | int | None = None
    model: str | None = None
    tier: str | None = None
    mapped: bool | None = None
    page: int | None = None
    dpi: float | None = None
    size: tuple[float, ...] | None = None
    sent: tuple[float, ...] | None = None
    crop: tuple[float, ...] | None = None
    padding: tuple[float, ...] | Literal["center", "top-left"] | None = None
    rotation: int | None = None
    screen: tuple[float, ...] | None = None
    reply_image: str | int | None = None
    assumptions: tuple[str, ...] | None = None
    """If it is there, even empty, it replaces those that the image would bring."""
    problem: str | None = None
    problem_kind: str | None = None
    fields: dict[str, Any] | None = None
    boxes: Any = None
    points: Any = None
    partial_marks: Any = None
    reply: Any = None
    result: Any = None

    @property
    def identifier(self) -> str | None:
        given = self.id if self.custom_id in (None, "") else self.custom_id
        return None if given is None else str(given)

    def answer(self) -> Reply:
        """The numbers that the line holds, or the reason why it holds none."""
        if self.problem:
            marks = read_answer(self.partial_marks, recorded=True).marks if self.partial_marks else NO_MARKS
            return Reply(marks, Problem(_KINDS.get(self.problem_kind or "", Kind.OTHER), self.problem))
        if self.custom_id is not None and self.result is not None:
            return read_batch_result(self.result)
        if isinstance(self.boxes, Marks) and self.points is None:
            return Reply(self.boxes)
        if self.boxes is not None or self.points is not None:
            parts = [part for part in (self.boxes, self.points) if part is not None]
            if len(parts) == 1 and isinstance(parts[0], str):
                return read_text(parts[0])
            return read_answer(parts, recorded=True)
        if self.reply is None:
            return Reply.failed(
                "the record has no boxes, points, reply or result; "
                'name its column, as in columns={"reply": ...}'
            )
        return self.reply if isinstance(self.reply, Reply) else read_reply(self.reply)

    def fail(self, problem: Problem) -> None:
        """Mark the record as unusable, unless it already is."""
        if not self.problem:
            self.problem, self.problem_kind = problem.message, problem.kind


class Unreadable(Record, gc=False):
    """Stands in for a line that is no record at all."""


class LoggedRecord(Record, gc=False):
    """A line of a log, which need not say which page of a document it is about."""

    request: LoggedRequest | None = None


class ReviewedRecord(Record, gc=False):
    """From an export, which has the verdict of its review. That matters only if it serves as truth."""

    is_rejected: bool = False


def is_rejected(verdict: object, is_edited: bool) -> bool:
    """A verdict is about Claude's marks, so an item that is bad and edited has been put right."""
    return verdict == "unsure" or (verdict == "bad" and not is_edited)


def as_rejected(record: Record) -> Record:
    return ReviewedRecord(**msgspec.structs.asdict(record), is_rejected=True)


_KEYS = frozenset(Record.__struct_fields__)


def record_from(value: Any, where: str) -> Record:
    """A record from a dict, an SDK result or a line of JSON. A bad one is kept, with its problem."""
    if isinstance(value, str | bytes):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            return broken(f"{where} is not valid JSON: {getattr(error, 'msg', 'too deep, or not text')}")
    value = as_plain(value)
    if not isinstance(value, Mapping):
        return broken(f"{where} is not a JSON object")
    names = {str(key).strip().lower() for key, field in value.items() if field is not None}
    logged = None
    if not LOG_KEYS.isdisjoint(names):
        has_answer = not names.isdisjoint(("boxes", "points", "reply")) or {"custom_id", "result"} <= names
        logged = read_log(value, has_answer)
        value = logged.rest
    known, own = _sorted_keys(value)
    if all(known.get(key) in (None, "") for key in ("image", "id", "custom_id")):
        return broken(
            f'{where} has no image and no custom_id; name the column, as in columns={{"image": ...}}'
        )
    kind = LoggedRecord if logged and (logged.request or logged.reply) else Record
    try:
        record = msgspec.convert(known, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        record = Record(
            **{k: known[k] for k in ("image", "id", "custom_id") if isinstance(known.get(k), str)}
        )
        record.fail(Problem(Kind.BROKEN_LINE, f"{where} has a wrong value: {error}"))
    if logged and isinstance(record, LoggedRecord):
        record.request, record.reply = logged.request, logged.reply or record.reply
    record.fields = (record.fields or {}) | _own_fields(own, record)
    return record


def broken(message: str) -> Unreadable:
    return Unreadable(problem=message, problem_kind=Kind.BROKEN_LINE)


def _sorted_keys(line: Mapping[Any, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys of the format, in lower case, and the user's own."""
    known, own = {}, {}
    for key, value in line.items():
        name = str(key).strip().lower()
        if name not in _KEYS or not _is_ours(name, value, line):
            own[str(key)] = value
        elif name in _SIZES or (name == "padding" and str(value) not in _PLACES):
            known[name] = _size_in(value)
        else:
            known[name] = writable(os.fspath(value)) if isinstance(value, str | os.PathLike) else value
    return known, own


def _is_ours(name: str, value: Any, line: Mapping[Any, Any]) -> bool:
    """Some names are common enough that the user may have a column of their own by them."""
    if value is None:
        return True
    match name:
        case "fields":
            return isinstance(value, dict)
        case "tier":
            return isinstance(value, str) and value in facts()["tiers"]
        case "rotation":
            return re.fullmatch(r"-?(0|90|180|270)(\.0)?", str(value)) is not None
        case "padding":
            return str(value) in _PLACES or len(re.findall(r"[\d.]+", str(value))) == 4
        case "assumptions":
            return isinstance(value, list | tuple)
        case "result":
            return isinstance(as_plain(value), Mapping) or ("custom_id" in line and "boxes" not in line)
    return True


def _size_in(value: Any) -> Any:
    if isinstance(value, str):
        return re.split(r"[^\d.-]+", value.strip("[]() "))
    if isinstance(value, Mapping) and {"width", "height"} == set(value):
        return [value["width"], value["height"]]
    if isinstance(value, list):  # From several columns, which may have a decimal comma.
        return [re.sub(",0$", "", part.strip()) if isinstance(part, str) else part for part in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _own_fields(own: dict[str, Any], record: Record) -> dict[str, Any]:
    return {key: value for key, value in own.items() if key not in _EXPORT_ONLY} if record.mapped else own


class _UsualRecord(Record, gc=False, forbid_unknown_fields=True):
    """The usual line, which decodes in one step."""

    tier: Literal["standard", "high"] | None = None
    padding: None = None
    rotation: Literal[0, 90, 180, 270] | None = None
    points: tuple[()] | None = None
    result: dict[str, Any] | None = None


class LineDecoder:
    """Decodes the lines of one file: the usual ones straight into a `Record`, the rest into plain values.

    It learns from the lines that it meets: the user's own keys, and whether boxes have more than a label.
    """

    def __init__(self) -> None:
        self._own_keys: dict[str, str] = {}
        self._has_details = False
        self._usual = self._decoder()

    def __call__(self, line: str) -> Any:
        try:
            record = self._usual.decode(line)
            has_answer = record.boxes is not None or record.reply is not None or record.result is not None
            if has_answer and (record.image or record.custom_id):
                return self._completed(record)
        except (ValueError, RecursionError):
            pass
        value = json.loads(line)
        if isinstance(value, dict) and not value.keys().isdisjoint(("boxes", "reply", "result")):
            self._learn(value)
        return value

    def _completed(self, record: _UsualRecord) -> Record:
        if record.boxes is not None:
            pack = pack_recorded if self._has_details else pack_listed
            record.boxes, record.points = pack(record.boxes), None
        if self._own_keys:
            own = {
                key: value
                for name, key in self._own_keys.items()
                if (value := getattr(record, name)) is not msgspec.UNSET
            }
            own = _own_fields(own, record)
            record.fields = record.fields | own if record.fields else own
        return record

    def _learn(self, line: dict[str, Any]) -> None:
        known = set(self._own_keys.values())
        new = [key for key in line if key not in known and _is_plainly_own(key)]
        new = new if len(known) + len(new) <= _MOST_OWN_KEYS else []
        boxes = line["boxes"] if isinstance(line.get("boxes"), list) else []
        has_details = any(isinstance(box, dict) and box.keys() - {"bbox", "label"} for box in boxes)
        if new or (has_details and not self._has_details):
            self._own_keys |= {f"own_{number}": key for number, key in enumerate(new, len(known))}
            self._has_details |= has_details
            self._usual = self._decoder()

    def _decoder(self) -> msgspec.json.Decoder[Any]:
        boxes = list[RecordedBox] if self._has_details else list[ListedBox]
        fields: list[tuple[str, Any, Any]] = [("boxes", boxes | None, None)]
        for name, key in self._own_keys.items():
            fields.append((name, Any, msgspec.field(default=msgspec.UNSET, name=key)))
        return msgspec.json.Decoder(msgspec.defstruct("Line", fields, bases=(_UsualRecord,)))


def _is_plainly_own(key: str) -> bool:
    name = key.strip().lower()
    has_no_meaning = name not in _KEYS and (name not in LOG_KEYS or name in ("status", "error"))
    return has_no_meaning and key.isprintable() and not set(key) & set('"\\')
