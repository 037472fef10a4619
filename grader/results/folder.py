"""This module knows where each thing in a results folder lives, and reads and writes it."""

import glob
import json
import shlex
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from grader.common.errors import GraderError
from grader.common.files import (
    cannot_write,
    file_stem,
    remove_abandoned,
    replacing,
    require_format,
    write_file,
)
from grader.common.record import RECORD_FORMAT, Record
from grader.common.results import RESULTS_FORMAT, Results
from grader.common.text import clip, count, listing
from grader.rubric.model import Rubric

CLASS_FORMAT = 1
UNFINISHED_FORMAT = 1
_HANDED_IN_COMMENT = b"grader handed-in files, format 1"
_WORTH_COMPRESSING = 2**20
_GRADE_AGAIN = "Run `grader grade` again to remake it; people's marks are kept."

T = TypeVar("T")


@dataclass(frozen=True)
class ClassInfo:
    """This holds what is true of the whole class.

    It has a copy of the rubric, so that marking needs no other. `questions` count towards the
    totals; `named` are those that `--only` ever asked for. `reference_growth` has the reference's
    [n, steps] points, by question, and `reference_cpu` its timings, where limits are multiples of
    them.
    """

    rubric: dict[str, Any]
    rubric_path: str
    questions: tuple[str, ...]
    named: tuple[str, ...] = ()
    python: str | None = None
    notices: tuple[str, ...] = ()
    unassigned: tuple[str, ...] = ()
    reference_growth: dict[str, list[list[int]]] = field(default_factory=dict)
    reference_cpu: dict[str, float] = field(default_factory=dict)
    format: int = CLASS_FORMAT


@dataclass(frozen=True)
class Unfinished:
    """This lists the questions, by student, that a grading set out to do and has not finished."""

    questions: dict[str, tuple[str, ...]]
    format: int = UNFINISHED_FORMAT


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def read_stored(path: Path, kind: type[T], newest_format: int, remedy: str = _GRADE_AGAIN) -> T:
    """Read the JSON file at `path` as a `kind`, and refuse one from a later release."""
    try:
        data = json.loads(path.read_bytes())
        require_format(path, data.get("format") if isinstance(data, dict) else None, newest_format)
        return cast(T, adapter(cast(Any, kind)).validate_python(data))
    except OSError as error:
        raise GraderError(f"{path}: cannot be read: {error.strerror}. {remedy}") from None
    except (ValueError, ValidationError):
        raise DamagedFile(f"{path}: is damaged. {remedy}") from None


def to_json(value: object) -> bytes:
    """Write a stored dataclass as one line of JSON."""
    writer = adapter(cast(Any, type(value)))
    try:
        return writer.dump_json(value)
    except ValueError:
        # File names and students' text may hold lone surrogates, which UTF-8 cannot.
        return writer.dump_json(
            writer.validate_python(_escape_surrogates(writer.dump_python(value)))
        )


def _escape_surrogates(data: Any) -> Any:
    if type(data) is str:
        return data.encode("utf-8", "backslashreplace").decode()
    if isinstance(data, dict):
        return {_escape_surrogates(key): _escape_surrogates(value) for key, value in data.items()}
    return [_escape_surrogates(item) for item in data] if isinstance(data, list | tuple) else data


def _short_listing(names: list[str]) -> str:
    return clip(listing(names), 120)


def typed_marks_alarm(table: Path) -> str:
    """Say that a table of grades has been edited, and how to make the edits count."""
    return (
        f"{table} has changes that were typed into grades.csv, and they do not count yet. To take "
        f"them in, run `grader mark --csv {shlex.quote(str(table))}`. To go without them, move "
        "that file out of the folder."
    )


@contextmanager
def holding(lock_file: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold a lock that is under `work/`. If another process has it, call `waiting` and wait."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file)
    try:
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        waiting()
        lock.acquire()
    except OSError as error:
        raise cannot_write(lock_file.parent.parent, error) from error
    try:
        yield
    finally:
        lock.release()


class DamagedFile(GraderError):
    """A stored file is damaged, but grading can make it again."""


class ResultsFolder:
    """A results folder has the reports at its top, and all that they come from under `work/`.

    The folder may be an opened `pack`, whose marks then stay in that file.
    """

    def __init__(self, path: Path, pack: Path | None = None) -> None:
        self.path = path
        self.pack = pack
        self.results_json = path / "results.json"
        self.grades_csv = path / "grades.csv"
        self.marks_sqlite = pack or path / "marks.sqlite"
        self.owners_json = path / "owners.json"
        self.returned_json = path / "returned.json"
        self.feedback = path / "feedback"
        self.work = path / "work"
        self._class_json = self.work / "class.json"
        self._unfinished_json = path / "unfinished.json"
        self._lock_file = self.work / "grading.lock"
        self._sign_of_marks = self.work / "marked"

    @classmethod
    def open(cls, path: Path) -> "ResultsFolder":
        """Return the folder at `path`, which must already hold results."""
        folder = cls(path)
        if not folder.exists:
            raise GraderError(
                f"{path}: holds no results. Run `grader grade` first, or name the folder that it "
                "wrote with --results."
            )
        return folder

    @contextmanager
    def locked(self, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Make the folder, and wait until no other grading has it."""
        with holding(self._lock_file, waiting):
            self.__dict__.pop("info", None)
            for folder in (self.path, self.feedback, self.work, *self.work.glob("*/")):
                remove_abandoned(folder)
            yield

    def unfinished(self) -> dict[str, tuple[str, ...]]:
        if not self._unfinished_json.exists():
            return {}
        return read_stored(self._unfinished_json, Unfinished, UNFINISHED_FORMAT).questions

    def save_unfinished(self, questions: Mapping[str, tuple[str, ...]]) -> None:
        if left := {student: names for student, names in questions.items() if names}:
            write_file(self._unfinished_json, to_json(Unfinished(left)))
        else:
            self._unfinished_json.unlink(missing_ok=True)

    def stems_with_work(self) -> set[str]:
        """Return the file stems of those who handed in, even if their records are lost."""
        traces = (*self.work.glob("handed-in/*.zip"), *self.work.glob("observations/*.json"))
        return {path.stem for path in traces if not path.name.startswith(".")}

    def remember_marks(self) -> None:
        """Leave a sign that people have marked, so that the loss of their marks shows."""
        if self.marks_sqlite.exists():
            write_file(self._sign_of_marks, b"")

    def alarms(self) -> tuple[str, ...]:
        """Return each reason why the marks cannot be relied on yet, with what to do about it."""
        alarms = []
        unfinished = self.unfinished()
        if unfinished:
            names = sorted({name for names in unfinished.values() for name in names})
            alarms.append(
                f"The grading of {listing(names)} is unfinished for "
                f"{count(len(unfinished), 'student')} ({_short_listing(list(unfinished))}): it was "
                "interrupted or still runs, so old and new marks may be mixed. Let it end, or "
                "run the same `grader grade` again."
            )
        recorded = {*(path.stem for path in self.record_paths()), *map(file_stem, unfinished)}
        if lost := sorted(self.stems_with_work() - recorded):
            alarms.append(
                f"{self.work / 'records'} has lost the results of {_short_listing(lost)}, who "
                "handed in work. Grade that work again, or grade the class with --prune if it "
                "should go."
            )
        alarms += map(typed_marks_alarm, self.edited_tables())
        return tuple(filter(None, (*alarms, self.lost_marks())))

    def edited_tables(self) -> list[Path]:
        """Return the edited copies of `grades.csv` whose marks have not been taken in."""
        return sorted(self.path.glob("grades-edited-*.csv"))

    def lost_marks(self) -> str:
        """Return an alarm if the file of people's marks has been deleted, or else nothing."""
        if self.marks_sqlite.exists() or not self._sign_of_marks.exists():
            return ""
        return (
            f"{self.marks_sqlite} is gone, and with it the marks that people gave. Put it "
            f"back from a copy; or, to mark afresh, delete {self._sign_of_marks}."
        )

    def require_whole(self) -> None:
        """Refuse to go on if there is an alarm. Call this before marks leave the folder."""
        if alarms := self.alarms():
            raise GraderError(f"{self.path}: these marks are not fit to send. {' '.join(alarms)}")

    def require_ours(self) -> None:
        """Refuse a folder in which grading would replace files that grader did not write."""
        signs = (self._class_json, self.work / "records", self.marks_sqlite)
        if any(sign.exists() for sign in signs) or self._has_our_json():
            return
        taken = [
            path
            for path in (self.results_json, self.grades_csv, self._unfinished_json)
            if path.exists()
        ]
        taken += [path for name in ("feedback", "export") for path in self.path.glob(f"{name}/*")]
        taken += [path for path in self.work.glob("*") if path != self._lock_file]
        if taken:
            raise GraderError(
                f"{taken[0]}: was not written by grader, and grading into {self.path} could "
                "replace it. Choose another --out."
            )

    def _has_our_json(self) -> bool:
        """Return whether the folder has results without `work/`, or a first grading's start."""
        with suppress(GraderError):
            if self.unfinished():
                return True
        with suppress(GraderError):
            return bool(read_stored(self.results_json, Results, RESULTS_FORMAT))
        return False

    @property
    def exists(self) -> bool:
        return self._class_json.is_file()

    @cached_property
    def info(self) -> ClassInfo:
        return read_stored(self._class_json, ClassInfo, CLASS_FORMAT)

    @cached_property
    def rubric(self) -> Rubric:
        """Return the rubric as it was at the last grading."""
        return Rubric.model_validate(self.info.rubric).at(Path(self.info.rubric_path))

    def save_info(self, info: ClassInfo) -> None:
        write_file(self._class_json, to_json(info))
        self.info = info
        self.__dict__.pop("rubric", None)

    def feedback_path(self, student_id: str) -> Path:
        return self.feedback / f"{file_stem(student_id)}.txt"

    def record_path(self, student_id: str) -> Path:
        return self.work / f"records/{file_stem(student_id)}.json"

    def observations_path(self, student_id: str) -> Path:
        return self.work / f"observations/{file_stem(student_id)}.json"

    def handed_in_path(self, student_id: str) -> Path:
        return self.work / f"handed-in/{file_stem(student_id)}.zip"

    def record(self, student_id: str) -> Record | None:
        path = self.record_path(student_id)
        return read_stored(path, Record, RECORD_FORMAT) if path.is_file() else None

    def record_paths(self) -> list[Path]:
        paths = (self.work / "records").glob("*.json")
        return sorted(paths, key=lambda path: path.stem.casefold())

    def records(self) -> Iterator[Record]:
        """Yield the records one at a time, so that a large class is never in memory at once."""
        return (read_stored(path, Record, RECORD_FORMAT) for path in self.record_paths())

    def save_record(self, record: Record) -> None:
        write_file(self.record_path(record.student.id), to_json(record))

    def handed_in(self, student_id: str) -> dict[str, bytes]:
        """Return the submission's files, as they were graded."""
        path = self.handed_in_path(student_id)
        try:
            with zipfile.ZipFile(path) as archive:
                return {name: archive.read(name) for name in archive.namelist()}
        except FileNotFoundError:
            return {}
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError):
            raise DamagedFile(f"{path}: is damaged. Grade that submission again.") from None

    def save_handed_in(self, student_id: str, files: Mapping[str, bytes]) -> None:
        path = self.handed_in_path(student_id)
        with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
            archive.comment = _HANDED_IN_COMMENT
            for name, content in files.items():
                large = len(content) > _WORTH_COMPRESSING
                method = zipfile.ZIP_DEFLATED if large else zipfile.ZIP_STORED
                archive.writestr(
                    zipfile.ZipInfo(_escape_surrogates(name)), content, method, compresslevel=1
                )

    def forget(self, student_id: str) -> None:
        """Remove what grading made for this student. People's marks stay."""
        self.forget_stem(file_stem(student_id))

    def files_of(self, stem: str) -> list[Path]:
        """Return the files under `work/` that belong to the student with this file stem."""
        patterns = (f"*/{glob.escape(stem)}.json", f"handed-in/{glob.escape(stem)}.zip")
        return [path for pattern in patterns for path in self.work.glob(pattern)]

    def forget_stem(self, stem: str) -> None:
        for path in self.files_of(stem):
            path.unlink(missing_ok=True)
