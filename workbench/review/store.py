"""The verdict file: an SQLite log that is only ever added to, so nothing a reviewer said is lost."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

from workbench.errors import StorageError
from workbench.review.sampling import Plan

VERSION = 1
_APPLICATION = 0x43574256  # "CWBV"
_NOW = "(strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))"
_SCHEMA = (
    f"""CREATE TABLE verdicts (
        sequence INTEGER PRIMARY KEY,
        item TEXT NOT NULL,
        seen TEXT NOT NULL,
        verdict TEXT CHECK (verdict IN ('good', 'bad', 'unsure')),
        note TEXT NOT NULL,
        reading TEXT NOT NULL,
        saved TEXT NOT NULL DEFAULT {_NOW})""",
    f"""CREATE TABLE plans (
        sequence INTEGER PRIMARY KEY,
        max_bad REAL NOT NULL,
        confidence REAL NOT NULL,
        tolerate INTEGER NOT NULL,
        seed INTEGER NOT NULL,
        saved TEXT NOT NULL DEFAULT {_NOW})""",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)


class Verdict(NamedTuple):
    """One row of the log. The latest row for an item and a `seen` is the one in force."""

    item: str
    seen: str
    """A digest of the image and the boxes that the reviewer saw."""
    verdict: str | None = None
    note: str = ""
    reading: str = "resized"


class Store:
    """Each call opens the file anew, so any thread or process may use it. Only a save creates it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, verdicts: Sequence[Verdict]) -> None:
        """Save all or none. They are on disk when this returns."""
        with self._writing() as db:
            db.executemany(
                "INSERT INTO verdicts (item, seen, verdict, note, reading) VALUES (?, ?, ?, ?, ?)", verdicts
            )

    def since(self, sequence: int) -> list[tuple[int, Verdict]]:
        """The rows after `sequence`, oldest first."""
        query = (
            "SELECT sequence, item, seen, verdict, note, reading FROM verdicts WHERE sequence > ? ORDER BY 1"
        )
        return [(row[0], Verdict(*row[1:])) for row in self._read(query, sequence)]

    def plan(self) -> Plan:
        rows = self._read(
            "SELECT max_bad, confidence, tolerate, seed FROM plans ORDER BY sequence DESC LIMIT 1"
        )
        return Plan(*rows[0]) if rows else Plan()

    def set_plan(self, plan: Plan) -> None:
        with self._writing() as db:
            db.execute(
                "INSERT INTO plans (max_bad, confidence, tolerate, seed) VALUES (?, ?, ?, ?)", astuple(plan)
            )

    def _read(self, query: str, *values: object) -> list[sqlite3.Row]:
        if not self.path.is_file():
            return []
        with self._connection("read verdicts from") as db:
            db.execute("BEGIN")
            return db.execute(query, values).fetchall() if self._has_schema(db) else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._connection("save to") as db:
            db.execute("BEGIN IMMEDIATE")
            if not self._has_schema(db):
                for statement in _SCHEMA:
                    db.execute(statement)
            yield db
            db.execute("COMMIT")

    @contextmanager
    def _connection(self, doing: str) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # The default rollback journal, unlike WAL, also works on a network drive.
            with closing(sqlite3.connect(self.path, timeout=20, isolation_level=None)) as db:
                yield db
        except (OSError, sqlite3.Error) as error:
            raise StorageError(
                f"cannot {doing} {self.path}: {error}. Earlier verdicts are unchanged; "
                "choose another place with wb.load(..., verdicts=PATH)"
            ) from error

    @staticmethod
    def _has_schema(db: sqlite3.Connection) -> bool:
        (application,), (version,) = (
            db.execute(f"PRAGMA {n}").fetchone() for n in ("application_id", "user_version")
        )
        if application != _APPLICATION and db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError("it is another program's database")
        if version > VERSION:
            raise sqlite3.DatabaseError(f"it has format {version}, so it needs a newer Coordinate Workbench")
        return bool(version)
