"""One line of a results file: one of our records, or one Message Batches result."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

import msgspec

from workbench.errors import InputError, ReplyError
from workbench.formats.replies import ListedBox, Reply, as_plain, pack_listed, parse_reply
from workbench.formats.shapes import marks_in, writable
from workbench.geometry.facts import facts


class Record(msgspec.Struct, gc=False):
    """What a line says, before its image is looked up. Sizes are checked by `Framing`."""

    image: str | None = None
    id: str | int | None = None
    custom_id: str | None = None
    model: str | None = None
    mapped: bool | None = None
    page: int | None = None
    dpi: float | None = None
    size: tuple[float, ...] | None = None
    sent: tuple[float, ...] | None = None
    crop: tuple[float, ...] | None = None
    screen: tuple[float, ...] | None = None
    problem: str | None = None
    boxes: Any = None
    points: Any = None
    reply: Any = None
    result: Any = None

    def answer(self) -> Reply:
        """The numbers that the line holds, or an error that says why it holds none."""
        if self.problem:
            raise ReplyError(self.problem)
        if self.custom_id is not None and self.result is not None:
            return parse_reply(_message(self.result))
        if self.boxes is not None or self.points is not None:
            if isinstance(self, _PlainRecord) and not self.points:
                return Reply(pack_listed(self.boxes or ()))
            parts = [part for part in (self.boxes, self.points) if part is not None]
            return Reply(marks_in(msgspec.to_builtins(parts) if isinstance(self, _PlainRecord) else parts))
        if self.reply is None:
            raise ReplyError("the record has no boxes, points, reply or result")
        return parse_reply(self.reply)


class _PlainRecord(Record, gc=False):
    """The usual record, whose boxes decode in one step."""

    boxes: list[ListedBox] | None = None


class Unreadable(Record, gc=False):
    """Stands in for a line that is no record at all."""


_DOCUMENT = re.compile(r"\s*(\[\s*[{\]]|\{[ \t]*\n)")
_PLAIN = msgspec.json.Decoder(_PlainRecord)


def record_from(value: Any, where: str) -> Record:
    """A record from a dict, an SDK result or a line of JSON. A bad one is kept, with its problem."""
    if isinstance(value, str | bytes):
        try:
            record = _PLAIN.decode(value)
            if record.image or record.custom_id:
                return record
        except (ValueError, RecursionError):
            pass
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            known = isinstance(error, json.JSONDecodeError)
            reason = re.sub(r"line \d+ | \(char.*", "", str(error)) if known else "too deep, or not text"
            return Unreadable(problem=f"{where} is not valid JSON: {reason}")
    value = as_plain(value)
    if not isinstance(value, Mapping):
        return Unreadable(problem=f"{where} is not a JSON object")
    fields = {str(key).strip().lower(): _as_text(field) for key, field in value.items()}
    if all(fields.get(key) in (None, "") for key in ("image", "id", "custom_id")):
        return Unreadable(problem=f"{where} has no image and no custom_id")
    try:
        return msgspec.convert(fields, Record, strict=False)
    except msgspec.ValidationError as error:
        names = {key: fields[key] for key in ("image", "id", "custom_id") if isinstance(fields.get(key), str)}
        return Record(**names, problem=f"{where} has a wrong value: {error}")


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """The records of a JSON Lines file, or of a JSON file that holds a list of them or just one."""
    limit = facts()["input"]["line_bytes"]
    with text_file(path, errors="surrogateescape") as file:
        if (document := _whole_document(file)) is not None:
            yield from (record_from(value, f"entry {n}") for n, value in enumerate(document, 1))
            return
        for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
            if len(line) > limit:
                while line and not line.endswith("\n"):
                    line = file.readline(1 << 20)
                yield Unreadable(problem=f"line {number} is longer than the limit of {limit:,} characters")
            elif not line.isspace():
                yield record_from(line, f"line {number}")


@contextmanager
def text_file(path: str | os.PathLike[str], **options: Any) -> Iterator[TextIO]:
    """Open a Unicode text file, with errors that name it."""
    try:
        with open(path, "rb") as file:
            encoding = json.detect_encoding(file.read(4))
        with open(path, encoding=encoding, **options) as text:
            yield text
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error}); save it again as UTF-8") from error


def _whole_document(file: TextIO) -> list[Any] | None:
    """The entries of a file that is one JSON value rather than one to a line. Otherwise rewinds."""
    start = file.read(4096)
    file.seek(0)
    if not _DOCUMENT.match(start):
        return None
    if os.fstat(file.fileno()).st_size > (limit := facts()["input"]["json_bytes"]):
        raise InputError(f"{file.name} is over the limit of {limit:,} bytes for JSON; save it as JSON Lines")
    try:
        value = json.load(file)
    except (ValueError, RecursionError) as error:
        if start.lstrip().startswith("["):
            raise InputError(f"{file.name} is not valid JSON: {error}") from error
        file.seek(0)  # Its first line may be a record that was cut off after the brace.
        return None
    return value if isinstance(value, list) else [value]


def _as_text(field: Any) -> Any:
    return writable(os.fspath(field)) if isinstance(field, str | os.PathLike) else field


def _message(result: Any) -> Any:
    kind = result.get("type") if isinstance(result, Mapping) else None
    if kind == "succeeded" and result.get("message") is not None:
        return result["message"]
    if kind == "errored":
        error = result.get("error")
        while isinstance(error, Mapping) and isinstance(error.get("error"), Mapping):
            error = error["error"]
        detail = f"{error.get('type')}: {error.get('message')}" if isinstance(error, Mapping) else error
        raise ReplyError(f"the request errored ({detail})")
    if kind in ("expired", "canceled"):
        raise ReplyError(f"the request {'expired' if kind == 'expired' else 'was canceled'} before it ran")
    raise ReplyError("the result is not succeeded, errored, expired or canceled, or has no message")
