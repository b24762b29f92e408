"""A job's folder: what is to be asked, what was sent, and what came back.

    manifest.json           the version, the question, and each id's file, page and size to send
    batches/000001.json     one submission: the size at which each id went, and how it ended
    batches/000001.jsonl    that batch's results, as the API gave them
    records.jsonl           the collected records, written anew from the above

Every file is written whole or not at all. A field may be added here only with a default.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from workbench.claude.question import Question
from workbench.errors import InputError, Kind, StorageError
from workbench.geometry.spaces import Size
from workbench.io.disk import atomic

VERSION = 2

T = TypeVar("T")
State = Literal["answered", "running", "unsent", "failed", "unusable", "unsure", "unreadable"]
_USUAL_KINDS = {
    "failed": Kind.ERRORED,
    "unusable": Kind.UNREADABLE_REPLY,
    "unreadable": Kind.UNREADABLE_IMAGE,
}


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    state: State
    reason: str | None = None
    kind: Kind | None = None

    @property
    def problem_kind(self) -> Kind:
        """The kind of problem that an image without an answer has."""
        return self.kind or _USUAL_KINDS.get(self.state, Kind.NOT_ANSWERED)


class Content(msgspec.Struct, frozen=True):
    """What a file held when the job was planned. While its length and times stay, so does its hash."""

    sha256: str
    stamp: tuple[int, ...]


class ManifestImage(msgspec.Struct, omit_defaults=True):
    """One image or page. `id` is its `custom_id`, and entries with the same content share it."""

    id: str
    image: str
    page: int
    sent: Size | None = None
    problem: str | None = None

    @property
    def name(self) -> str:
        """`image` as valid Unicode, which a file's name need not be."""
        return self.image.encode(errors="backslashreplace").decode()


class Manifest(msgspec.Struct):
    version: int
    token: str
    """Makes this job's ids differ from those of every other job."""
    question: Question
    dpi: float
    images: str
    """The image folder: absolute, or relative to the job's folder."""
    files: dict[str, Content]
    entries: list[ManifestImage]
    ids: dict[str, list[str]] = {}
    """By content and page, the ids that any plan has given. Version 1 gave each file its own."""


class Submission(msgspec.Struct):
    """One batch. It is saved before it is sent, and so starts in doubt."""

    number: int
    started: datetime
    sent: dict[str, Size]
    batch: str | None = None
    doubt: str | None = "sending it was interrupted"
    outcomes: dict[str, Outcome] = {}

    def outcome(self, custom_id: str) -> Outcome:
        return self.outcomes.get(custom_id) or Outcome("unsure" if self.doubt else "running", self.doubt)

    @property
    def finished(self) -> bool:
        return len(self.outcomes) == len(self.sent)


class JobFolder:
    """Reads and writes a job's folder. It remembers nothing, so it cannot be out of date."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest_path = folder / "manifest.json"
        self.records_path = folder / "records.jsonl"

    def manifest(self) -> Manifest:
        if not self.manifest_path.exists():
            raise InputError(f"there is no job in {self.folder}; start one with Job.plan")
        return _read(self.manifest_path, Manifest)

    def require_unused(self) -> None:
        for path in (self.records_path, self.folder / "batches"):
            if path.exists():
                raise InputError(f"{path} is in the way of a new job; give the job a folder of its own")

    def submissions(self) -> list[Submission]:
        return [_read(path, Submission) for path in sorted(self.folder.glob("batches/[0-9]*.json"))]

    def save(self, value: Manifest | Submission) -> None:
        path = self.manifest_path if isinstance(value, Manifest) else self._path(value.number, "json")
        write_lines(path, [msgspec.to_builtins(value)])

    def discard(self, submission: Submission) -> None:
        self._path(submission.number, "json").unlink()

    def save_results(self, submission: Submission, results: Iterable[dict[str, Any]]) -> None:
        write_lines(self._path(submission.number, "jsonl"), results)

    def result_offsets(self, number: int) -> dict[str, int]:
        """Where the result of each id starts in a batch's file."""
        path, offsets, offset = self._path(number, "jsonl"), {}, 0
        with _reading(path), path.open("rb") as lines:
            for line in lines:
                offsets[json.loads(line)["custom_id"]] = offset
                offset += len(line)
        return offsets

    def result_at(self, number: int, offset: int) -> dict[str, Any]:
        path = self._path(number, "jsonl")
        with _reading(path), path.open("rb") as file:
            file.seek(offset)
            result: dict[str, Any] = json.loads(file.readline())["result"]
        return result

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out other kernels, which would send the same images again.

        SQLite's lock works on every system, and ends with the process that holds it.
        """
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = sqlite3.connect(self.folder / ".lock", timeout=0)
            lock.execute("BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            reason = "another process is working on this job" if busy else error
            raise StorageError(f"cannot write in {self.folder}: {reason}. It is unchanged") from error
        with closing(lock):
            yield

    def _path(self, number: int, suffix: str) -> Path:
        return self.folder / "batches" / f"{number:06}.{suffix}"


def write_lines(path: Path, values: Iterable[Any]) -> None:
    # The standard library's encoder, because a file's name need not be valid Unicode.
    with atomic(path) as file:
        for value in values:
            file.write(json.dumps(value).encode() + b"\n")


def _read(path: Path, kind: type[T]) -> T:
    with _reading(path):
        value = json.loads(path.read_bytes())
        if kind is not Manifest or value["version"] <= VERSION:
            return msgspec.convert(value, kind)
    raise InputError(
        f"{path} has version {value['version']}, newer than {VERSION}; upgrade the workbench to open it"
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"cannot read {path} as part of a job: {error}") from error
