"""This module reads and writes the SQLite file of people's marks.

Rows are only ever added, so the file is its own history.
"""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from grader.common.errors import GraderError
from grader.common.files import PARTIAL_SUFFIX, cannot_write, require_format
from grader.results.folder import ResultsFolder, to_json
from grader.results.marks.model import Action, Change, Key, Value
from grader.results.marks.upgrade import REPLACED_ITEMS_TABLE, upgrade_from_format_1

MARKS_FORMAT = 2
_APPLICATION_ID = int.from_bytes(b"grdr", "big")
_WAIT_SECONDS = 30
_KEY = "kind, student, question, criterion, name"
_CHANGES = f"SELECT {_KEY}, value, marker, at, uid, id, action FROM changes"
_IS_KEY = f"({_KEY}) = (?, ?, ?, ?, ?)"
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {MARKS_FORMAT};
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, marker TEXT NOT NULL, at TEXT NOT NULL, summary TEXT NOT NULL,
    undoes INTEGER UNIQUE REFERENCES actions, undoable INTEGER NOT NULL
);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY, action INTEGER NOT NULL REFERENCES actions, uid TEXT NOT NULL,
    kind TEXT NOT NULL, student TEXT NOT NULL, question TEXT NOT NULL, criterion TEXT NOT NULL,
    name TEXT NOT NULL, value TEXT, marker TEXT NOT NULL, at TEXT NOT NULL
);
CREATE INDEX changes_by_key ON changes ({_KEY});
CREATE INDEX changes_by_action ON changes (action);
{REPLACED_ITEMS_TABLE};
""" + "".join(
    f"CREATE TRIGGER no_{verb}_{table} BEFORE {verb} ON {table} "
    "BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;"
    for table in ("actions", "changes")
    for verb in ("update", "delete")
)


class Reader:
    """A reader sees one consistent state of the file, whoever else is writing."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def version(self) -> int:
        return self.connection.execute("SELECT max(id) FROM changes").fetchone()[0] or 0

    def latest(self, key: Key) -> Change | None:
        return next(iter(self._changes(f"WHERE {_IS_KEY} ORDER BY id DESC LIMIT 1", *key)), None)

    def before(self, change: Change) -> Change | None:
        clause = f"WHERE {_IS_KEY} AND id < ? ORDER BY id DESC LIMIT 1"
        return next(iter(self._changes(clause, *change.key, change.version)), None)

    def changes_to(self, key: Key) -> list[Change]:
        return self._changes(f"WHERE {_IS_KEY} ORDER BY id", *key)

    def changes(self, since: int = 0) -> list[Change]:
        return self._changes("WHERE id > ? ORDER BY id", since)

    def changes_in(self, action: int, student: str | None = None, limit: int = -1) -> list[Change]:
        clause = "WHERE action = ?1 AND (?2 IS NULL OR student = ?2) ORDER BY id LIMIT ?3"
        return self._changes(clause, action, student, limit)

    def actions(self, student: str | None = None, limit: int = -1, skip: int = 0) -> list[Action]:
        """Return the actions, or those that touched one student, the newest first."""
        return self._actions(
            "WHERE ?1 IS NULL OR id IN (SELECT action FROM changes WHERE student = ?1) "
            "ORDER BY id DESC LIMIT ?2 OFFSET ?3",
            *(student, limit, skip),
        )

    def action(self, number: int) -> Action | None:
        return next(iter(self._actions("WHERE id = ?", number)), None)

    def _changes(self, clause: str, *values: object) -> list[Change]:
        rows = self.connection.execute(f"{_CHANGES} {clause}", values)
        return [Change(Key(*row[:5]), *row[5:]) for row in rows]

    def _actions(self, clause: str, *values: object) -> list[Action]:
        chains: dict[int, list[int]] = {}
        undoings = "SELECT undoes, id FROM actions WHERE undoes IS NOT NULL ORDER BY id"
        for undone, number in self.connection.execute(undoings):
            chains[number] = chains.setdefault(undone, [undone])
            chains[number].append(number)
        rows = self.connection.execute(
            "SELECT id, marker, at, summary, undoable, "
            f"(SELECT count(*) FROM changes WHERE action = actions.id) FROM actions {clause}",
            values,
        )
        return [Action(tuple(chains.get(row[0], row[:1])), *row) for row in rows]


class Writer(Reader):
    """A writer makes one action, which enters the history with its first change.

    `number` is None until then.
    """

    def __init__(self, connection: sqlite3.Connection, by: str, summary: str) -> None:
        super().__init__(connection)
        self.by = by
        self.summary = summary
        self.undoes: int | None = None
        self.undoable = True
        self.number: int | None = None
        self._at = datetime.now(timezone.utc).isoformat(timespec="seconds")

    def put(self, key: Key, value: Value | None) -> None:
        self.put_text(key, None if value is None else to_json(value).decode())

    def put_text(self, key: Key, text: str | None) -> None:
        latest = self.latest(key)
        if text != (latest.text if latest else None):
            self.copy(Change(key, text, self.by, self._at, uuid.uuid4().hex))

    def copy(self, change: Change) -> None:
        """Add a change as it is, with its own author, time and uid."""
        if self.number is None:
            self.number = self._insert(
                "actions (marker, at, summary, undoes, undoable)",
                *(self.by, self._at, self.summary, self.undoes, self.undoable),
            )
        self._insert(
            f"changes (action, uid, {_KEY}, value, marker, at)",
            *(self.number, change.uid, *change.key, change.text, change.by, change.at),
        )

    def _insert(self, table: str, *values: Any) -> int | None:
        blanks = ", ".join("?" * len(values))
        return self.connection.execute(f"INSERT INTO {table} VALUES ({blanks})", values).lastrowid


class MarksFile:
    """This is the file that holds people's marks.

    It reads as empty until someone marks, which creates it. SQLite's rollback journal is used, not
    its write-ahead log: at rest everything is in the one file, so that it can be copied, sent or
    kept on a network drive.
    """

    def __init__(self, path: Path, folder: ResultsFolder | None = None) -> None:
        self.path = path
        self._folder = folder

    @classmethod
    def of(cls, folder: ResultsFolder) -> "MarksFile":
        return cls(folder.marks_sqlite, folder)

    def version(self) -> int:
        if not self.path.exists():
            return 0
        with self.reading() as reader:
            return reader.version()

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        if self.path.exists():
            with self._transaction("BEGIN") as connection:
                yield Reader(connection)
        else:
            with closing(sqlite3.connect(":memory:")) as connection:
                connection.executescript(_SCHEMA)
                yield Reader(connection)

    @contextmanager
    def writing(self, by: str, summary: str) -> Iterator[Writer]:
        """Begin an action. All of the block's changes are on disk when it ends, or none is."""
        if not self.path.exists():
            # A new file would hide the loss of the old one.
            if self._folder and (lost := self._folder.lost_marks()):
                raise GraderError(lost)
            self._create()
        with self._transaction("BEGIN IMMEDIATE") as connection:
            writer = Writer(connection, by, summary)
            # Format 1 is read as it stands, and is upgraded by the first action that is saved.
            if connection.execute("PRAGMA user_version").fetchone()[0] == 1:
                upgrade_from_format_1(connection, writer.changes())
                connection.execute(f"PRAGMA user_version = {MARKS_FORMAT}")
            yield writer

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
            ) as db:
                db.execute("PRAGMA synchronous = FULL")
                db.execute(begin)
                ours = db.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID
                found = db.execute("PRAGMA user_version").fetchone()[0]
                require_format(self.path, found if ours else None, MARKS_FORMAT)
                yield db
                db.execute("COMMIT")
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def _create(self) -> None:
        """Make the file whole beside its place, so that an empty file can only be a damaged one."""
        partial = self.path.with_name(f".{self.path.name}.{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
        try:
            with closing(sqlite3.connect(partial)) as connection:
                connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
            try:
                # Unlike a rename, a link cannot replace what another process has just made.
                os.link(partial, self.path)
            except OSError:
                if not self.path.exists():
                    partial.rename(self.path)
        except sqlite3.Error as error:
            raise self._explained(error) from error
        except OSError as error:
            raise cannot_write(self.path, error) from error
        finally:
            with suppress(OSError):
                partial.unlink()

    def _explained(self, error: sqlite3.Error) -> GraderError:
        if not isinstance(error, sqlite3.OperationalError):
            remedy = "It is damaged or was not written by grader. Restore it from a copy."
        elif "locked" in str(error):
            remedy = "Close the program that holds it, and try again."
        else:
            remedy = "Check that the disk has room and that you may write there, and try again."
        return GraderError(f"{self.path}: {error}. Nothing was changed. {remedy}")
