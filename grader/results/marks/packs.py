"""This module makes and opens packs.

A pack is one file with some students' work, and the marks given to it.

A pack is a marks file with more tables, so a marker sends back the very file they opened.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import replacing, write_file
from grader.common.text import listing, one_line
from grader.results.folder import ResultsFolder, to_json
from grader.results.marks.database import MarksFile, Reader
from grader.results.marks.model import Change
from grader.results.marks.sheet import MarkSheet

SUFFIX = ".pack"


@contextmanager
def opened(path: Path) -> Iterator[ResultsFolder]:
    """Open a results folder, or lay a pack out as one for as long as the block lasts."""
    if not path.is_file():
        if path.suffix == SUFFIX and not path.exists():
            raise GraderError(f"{path}: there is no such pack. Check the path.")
        yield ResultsFolder.open(path)
        return
    with tempfile.TemporaryDirectory(prefix="grader-pack-") as scratch:
        folder = ResultsFolder(Path(scratch), pack=path)
        with _reading(path) as reader:
            (info,) = reader.connection.execute("SELECT info FROM pack").fetchone()
            write_file(folder.work / "class.json", info)
            for student, record, files in reader.connection.execute("SELECT * FROM pack_work"):
                write_file(folder.record_path(student), record)
                if files:
                    write_file(folder.handed_in_path(student), files)
        yield folder


@dataclass(frozen=True)
class Pack:
    """This is what comes back from a marker.

    `sent` has the uids of the `changes` that went out in it.
    """

    name: str
    changes: list[Change]
    sent: set[str]


def read_pack(path: Path, folder: ResultsFolder) -> Pack:
    """Read a pack's changes, refusing one that was made for other results than `folder`'s."""
    with _reading(path) as reader:
        questions = [row[0] for row in reader.connection.execute("SELECT name FROM pack_questions")]
        changes = reader.changes()
        packing = {action.id for action in reader.actions() if not action.undoable}
    here = folder.rubric.questions
    # Reading every value now refuses a damaged one before it can be stored.
    marks = [change for change in changes if change.value and change.key.kind == "mark"]
    if set(questions).isdisjoint(here) and not any(_marked_in(folder, mark) for mark in marks):
        raise GraderError(
            f"{path}: is for {listing(questions)}, and these results are for {listing(here)}. "
            "Name the folder that it was packed from with --results."
        )
    return Pack(
        one_line(path.name), changes, {change.uid for change in changes if change.action in packing}
    )


def _marked_in(folder: ResultsFolder, mark: Change) -> bool:
    """Return whether the marked work is in these results, as it is if a question was renamed."""
    record = folder.record(mark.key.student)
    handed_in = (
        (answer.provenance.submission for answer in record.assessments.values()) if record else ()
    )
    return mark.value.judged.submission in handed_in


@contextmanager
def _reading(path: Path) -> Iterator[Reader]:
    refusal = GraderError(
        f"{path}: is not a pack. Name a {SUFFIX} file that `grader pack` made; "
        "if it came in a zip, unzip it first."
    )
    try:
        with path.open("rb") as stream:
            if stream.read(6) != b"SQLite":
                raise refusal
    except OSError as error:
        raise GraderError(
            f"{path}: cannot be read: {error.strerror}. Name a {SUFFIX} file."
        ) from None
    with MarksFile(path).reading() as reader:
        if ("pack",) not in reader.connection.execute("SELECT name FROM sqlite_master").fetchall():
            raise refusal
        yield reader


def needing_a_person(sheet: MarkSheet, questions: Collection[str]) -> Iterator[str]:
    for record in sheet.folder.records():
        result = sheet.score(record)
        criteria = (
            outcome for name in questions for outcome in result.questions[name].criteria.values()
        )
        if any(outcome.verdict.held for outcome in criteria):
            yield record.student.id


def write_pack(
    path: Path, sheet: MarkSheet, students: Sequence[str], questions: Sequence[str], by: str
) -> None:
    folder = sheet.folder
    # Neither this machine's paths nor the files of other students go into a pack.
    info = replace(
        folder.info,
        questions=tuple(questions),
        rubric_path="grading.yaml",
        python=None,
        notices=(),
        unassigned=(),
    )
    with tempfile.TemporaryDirectory(prefix="grader-pack-") as scratch:
        file = MarksFile(Path(scratch) / path.name)
        with file.writing(by, "Packed") as writer:
            writer.undoable = False
            _fill(writer.connection, folder, to_json(info), students, questions)
            for student in ("", *students):
                for change in sheet.standing(student=student):
                    if change.key.kind != "conflict" and change.key.question in ("", *questions):
                        writer.copy(_as_it_counts(sheet, change))
        with replacing(path) as stream, file.path.open("rb") as made:
            shutil.copyfileobj(made, stream)


def _as_it_counts(sheet: MarkSheet, change: Change) -> Change:
    """Give a corrected copy its latest assessment, since a pack cannot grade it again."""
    record = sheet.folder.record(change.key.student) if change.key.kind == "correction" else None
    copy = record and sheet.copy(record, change.key.question)
    return replace(change, text=to_json(copy).decode()) if copy else change


def _fill(
    connection: sqlite3.Connection,
    folder: ResultsFolder,
    info: bytes,
    students: Sequence[str],
    questions: Sequence[str],
) -> None:
    connection.execute("CREATE TABLE pack (info BLOB NOT NULL)")
    connection.execute("CREATE TABLE pack_questions (name TEXT NOT NULL)")
    connection.execute("CREATE TABLE pack_work (student TEXT PRIMARY KEY, record BLOB, files BLOB)")
    connection.execute("INSERT INTO pack VALUES (?)", (info,))
    connection.executemany("INSERT INTO pack_questions VALUES (?)", zip(questions))
    for student in students:
        handed_in = folder.handed_in_path(student)
        files = handed_in.read_bytes() if handed_in.is_file() else None
        row = (student, folder.record_path(student).read_bytes(), files)
        connection.execute("INSERT INTO pack_work VALUES (?, ?, ?)", row)
