"""The review log: an SQLite file of events that is only ever added to."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from workbench.errors import StorageError
from workbench.review import version_1
from workbench.review.events import Event

VERSION = 2

_APPLICATION = 0x43574256  # "CWBV"
_SCHEMA = (
    """CREATE TABLE events (
        sequence INTEGER PRIMARY KEY,
        event TEXT NOT NULL,
        saved TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')))""",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)
_EVENT: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)

_CLOCK_TICK = 2.0
"""Seconds within which two writes may leave a file with the same time of change."""
_LONGEST_TRUST = 1.0
"""Seconds after which the file is read even if it looks unchanged, as a network drive may lag."""


class SavedEvent(NamedTuple):
    sequence: int
    event: Event
    saved: str


class Bookmark(NamedTuple):
    """How far a reader has got."""

    sequence: int = 0
    saved: str = ""
    """When that entry was saved, which shows whether the file is still the same one."""
    file_state: tuple[int, ...] | None = None
    trusted_until: float = 0


class News(NamedTuple):
    entries: list[SavedEvent]
    bookmark: Bookmark
    restart: bool = False
    """Whether the file was replaced or deleted, so that `entries` are all that it holds."""


class MemoryLog:
    """The log of a result that has no place on disk."""

    path = None

    def __init__(self) -> None:
        self._entries: list[SavedEvent] = []

    def read(self, bookmark: Bookmark) -> News:
        return News(self._entries[bookmark.sequence :], Bookmark(len(self._entries)))

    def append(self, events: Sequence[Event], after: int) -> bool:
        if after != len(self._entries):
            return False
        self._entries += [SavedEvent(after + n, event, "") for n, event in enumerate(events, 1)]
        return True


class FileLog:
    """Each call opens the file anew, so any thread or process may use it. Only a save creates it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, bookmark: Bookmark) -> News:
        """The entries after the bookmark. This is quick when there are none."""
        try:
            info = os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return News([], Bookmark(), restart=bookmark.sequence > 0)
        except OSError as error:
            raise self._failure("read", error) from error
        state = (info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)
        if state == bookmark.file_state and time.monotonic() < bookmark.trusted_until:
            return News([], bookmark)
        is_settled = time.time() - info.st_mtime > _CLOCK_TICK
        trusted_until = time.monotonic() + _LONGEST_TRUST if is_settled else 0

        with self._transaction("read") as db:
            entries = self._entries(db, bookmark.sequence)
            is_same = not bookmark.sequence or (bool(entries) and entries[0][::2] == bookmark[:2])
            if not is_same:
                entries = self._entries(db, 0)
            last = entries[-1][::2] if entries else (0, "")
            if is_same and bookmark.sequence:
                del entries[0]
            decoded = [
                SavedEvent(sequence, _EVENT.decode(event), saved) for sequence, event, saved in entries
            ]
        return News(decoded, Bookmark(*last, state, trusted_until), restart=not is_same)

    def append(self, events: Sequence[Event], after: int) -> bool:
        """Save all or none; they are on disk when this returns. False if the log has grown past `after`."""
        with self._transaction("save to") as db:
            if self._version(db) < VERSION:
                earlier = self._entries(db, 0)
                for statement in _SCHEMA:
                    db.execute(statement)
                db.executemany("INSERT INTO events VALUES (?, ?, ?)", earlier)
            if (db.execute("SELECT max(sequence) FROM events").fetchone()[0] or 0) != after:
                return False
            db.executemany("INSERT INTO events (event) VALUES (?)", [(_encoded(event),) for event in events])
            db.execute("COMMIT")
        return True

    def _entries(self, db: sqlite3.Connection, first: int) -> list[tuple[int, str, str]]:
        """The stored entries from number `first` on. An older format is read as it is, without a change."""
        version = self._version(db)
        if version == VERSION:
            return db.execute(
                "SELECT * FROM events WHERE sequence >= ? ORDER BY sequence", [first]
            ).fetchall()
        events = version_1.events(db) if version == 1 else []
        return [(n, _encoded(event), saved) for n, (event, saved) in enumerate(events, 1) if n >= first]

    @contextmanager
    def _transaction(self, doing: str) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # The default rollback journal, unlike WAL, also works on a network drive.
            with closing(sqlite3.connect(self.path, timeout=20, isolation_level=None)) as db:
                db.execute("BEGIN" if doing == "read" else "BEGIN IMMEDIATE")
                yield db
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            raise self._failure(doing, error) from error

    def _failure(self, doing: str, error: Exception) -> StorageError:
        return StorageError(
            f"cannot {doing} {self.path}: {error}. What it held is unchanged; "
            "choose another place with verdicts=PATH"
        )

    @staticmethod
    def _version(db: sqlite3.Connection) -> int:
        application = db.execute("PRAGMA application_id").fetchone()[0]
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if application != _APPLICATION and db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError("it is another program's database")
        if version > VERSION:
            raise sqlite3.DatabaseError(f"it has format {version}, so it needs a newer Coordinate Workbench")
        return version


Log = FileLog | MemoryLog


def _encoded(event: Event) -> str:
    return msgspec.json.encode(event).decode()
