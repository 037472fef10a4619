"""Packs: one file with some students' work, and the marks given to it.

A pack is a marks file with more tables, so a marker sends back the very file they opened.
"""

import sqlite3
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import replacing, write_file
from grader.results.folder import ResultsFolder, to_json
from grader.results.marks.database import MarksFile, Reader
from grader.results.marks.sheet import MarkSheet

SUFFIX = ".pack"


@dataclass(frozen=True)
class Workspace:
    """Work to mark and where its marks go: a results folder, or an opened pack."""

    folder: ResultsFolder
    file: MarksFile
    is_pack: bool = False

    def sheet(self) -> MarkSheet:
        return MarkSheet.load(self.folder, self.file)


@contextmanager
def workspace(path: Path) -> Iterator[Workspace]:
    if not path.is_file():
        if path.suffix == SUFFIX and not path.exists():
            raise GraderError(f"{path}: there is no such pack. Check the path.")
        folder = ResultsFolder.open(path)
        yield Workspace(folder, MarksFile.of(folder))
        return
    with tempfile.TemporaryDirectory(prefix="grader-pack-") as scratch:
        folder, file = ResultsFolder(Path(scratch)), MarksFile(path)
        with reading_pack(file) as reader:
            (info,) = reader.connection.execute("SELECT info FROM pack").fetchone()
            write_file(folder.work / "class.json", info)
            for student, record, files in reader.connection.execute("SELECT * FROM pack_work"):
                write_file(folder.record_path(student), record)
                if files:
                    write_file(folder.handed_in_path(student), files)
        yield Workspace(folder, file, is_pack=True)


@contextmanager
def reading_pack(file: MarksFile) -> Iterator[Reader]:
    refusal = GraderError(
        f"{file.path}: is not a pack. Name a {SUFFIX} file that `grader pack` made; "
        "if it came in a zip, unzip it first."
    )
    try:
        with file.path.open("rb") as stream:
            if stream.read(6) != b"SQLite":
                raise refusal
    except OSError as error:
        raise GraderError(
            f"{file.path}: cannot be read: {error.strerror}. Name a {SUFFIX} file."
        ) from None
    with file.reading() as reader:
        if not reader.connection.execute(
            "SELECT 1 FROM sqlite_master WHERE name = 'pack'"
        ).fetchone():
            raise refusal
        yield reader


def packed_questions(reader: Reader) -> list[str]:
    return [row[0] for row in reader.connection.execute("SELECT name FROM pack_questions")]


def needing_a_person(sheet: MarkSheet, questions: Collection[str]) -> Iterator[str]:
    for record in sheet.folder.records():
        result = sheet.score(record)
        criteria = (one for name in questions for one in result.questions[name].criteria.values())
        if any(one.verdict.held for one in criteria):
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
                        writer.copy(change)
        with replacing(path) as stream, file.path.open("rb") as made:
            while block := made.read(2**20):
                stream.write(block)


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
