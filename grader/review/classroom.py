"""This module keeps the class in memory, in step with the disk, and keeps its reports current."""

import os
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.record import RECORD_FORMAT, SIMILAR_CODE, Finding, Flag, Record, Verdict
from grader.common.results import CriterionResult, SubmissionResult
from grader.report.publish import write_reports
from grader.results.folder import ResultsFolder, read_stored
from grader.results.insights import COMMANDS
from grader.results.marks import MarksFile, MarkSheet, strays
from grader.results.marks.marker import flag_key
from grader.results.marks.model import Key
from grader.results.marks.regraded import REGRADED_COPIES
from grader.results.marks.sheet import ANOTHER_LOOK

Place = tuple[str, str]
_Stamp = tuple[int, int, int]
_RowsByFile = dict[str, tuple[_Stamp, "StudentRow"]]
# Resting this many times as long as a round took leaves most of the process to the pages.
_REST = 3
_RETRY_SECONDS = 5


@dataclass(frozen=True, eq=False)
class StudentRow:
    """A row is one submission, as the pages show it.

    `key` stands for it in addresses, where an id would tell the name. `to_mark` are the criteria
    that wait for a person or hold a mark in doubt. `open_flags` are those that nobody has looked
    at.
    """

    key: str
    record: Record
    result: SubmissionResult
    to_mark: frozenset[Place]
    open_flags: tuple[Flag, ...]

    @property
    def id(self) -> str:
        return self.result.id

    def has_flag(self, kind: str) -> bool:
        return any(flag.kind == kind for flag in self.result.flags)

    def at(self, place: Place) -> CriterionResult:
        return self.result.questions[place[0]].criteria[place[1]]

    def found(self, place: Place) -> Finding:
        """Return what the grader made of the work as it was handed in."""
        question_record = self.record.assessments.get(place[0])
        findings = question_record.findings if question_record else {}
        return findings.get(place[1]) or Finding(Verdict.PENDING)


def key_of(student_id: str) -> str:
    return digest(student_id)[:12]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A snapshot is the class and its marks at one moment."""

    sheet: MarkSheet
    rows: dict[str, StudentRow]

    @property
    def folder(self) -> ResultsFolder:
        return self.sheet.folder

    @cached_property
    def places(self) -> list[Place]:
        questions = self.folder.rubric.questions
        return [
            (name, criterion)
            for name in self.folder.info.questions
            for criterion in questions[name].criteria
        ]

    @cached_property
    def to_mark(self) -> dict[Place, list[StudentRow]]:
        found = defaultdict(list)
        for row in self.rows.values():
            for place in row.to_mark:
                found[place].append(row)
        return {place: found[place] for place in self.places if place in found}

    @cached_property
    def near_misses(self) -> list[tuple[StudentRow, str]]:
        """Return each student and question with a fix that would still gain marks."""
        return [
            (row, name)
            for row in self.rows.values()
            for name, result in row.result.questions.items()
            if result.fix
            and any(
                outcome.score < outcome.max_score and not (outcome.marking or outcome.verdict.held)
                for outcome in result.criteria.values()
            )
        ]

    def flagged(self, kind: str) -> list[StudentRow]:
        return [row for row in self.rows.values() if row.has_flag(kind)]

    @cached_property
    def shared_names(self) -> set[str]:
        names = Counter(row.result.name for row in self.rows.values())
        return {name for name, students in names.items() if name and students > 1}

    @cached_property
    def conflicts(self) -> int:
        return sum(1 for _ in self.sheet.standing("conflict"))

    @cached_property
    def strays(self) -> dict[strays.Stray, list[Key]]:
        return strays.strays(self.sheet, {row.id for row in self.rows.values()})


class Classroom:
    """The classroom keeps the class in memory.

    Each request rereads only what changed on disk since the last.
    """

    def __init__(self, folder: ResultsFolder) -> None:
        self.folder = folder
        self.file = MarksFile.of(folder)
        self._lock = threading.Lock()
        self._class_stamp: list[_Stamp] = []
        self._by_file: _RowsByFile = {}
        self._snapshot = Snapshot(MarkSheet(folder), {})

    def now(self) -> Snapshot:
        with self._lock:
            work = ResultsFolder.open(self.folder.path).work
            # Saving an insight replaces a file, which touches its folder.
            watched = (work / name for name in ("class.json", REGRADED_COPIES, *COMMANDS))
            class_stamp = [_stamp(path.stat()) for path in watched if path.exists()]
            sheet, touched = self._sheet(regraded=class_stamp != self._class_stamp)
            by_file = {}
            changed = sheet is not self._snapshot.sheet
            for entry in _record_files(sheet.folder):
                stamp = _stamp(entry.stat())
                known_stamp, row = self._by_file.get(entry.name, (None, None))
                if row is None or stamp != known_stamp:
                    row = _row(sheet, read_stored(Path(entry.path), Record, RECORD_FORMAT))
                    changed = True
                elif touched is None or row.id in touched:
                    row = _row(sheet, row.record)
                by_file[entry.name] = (stamp, row)
            if changed or len(by_file) != len(self._by_file):
                if touched is not None and _stamps(by_file) != _stamps(self._by_file):
                    by_file = _with_pairs_checked(sheet, by_file)
                self._snapshot = Snapshot(sheet, {row.key: row for _, row in by_file.values()})
            self._class_stamp, self._by_file = class_stamp, by_file
            return self._snapshot

    def _sheet(self, regraded: bool) -> tuple[MarkSheet, set[str] | None]:
        """Return the marks, and the students whose scores they may have moved: None means all."""
        sheet, version = self._snapshot.sheet, self.file.version()
        if regraded or version < sheet.version:
            # A new folder, which has not yet read the rubric.
            return MarkSheet.load(ResultsFolder(self.folder.path, self.folder.pack)), None
        if version == sheet.version:
            return sheet, set()
        with self.file.reading() as reader:
            changes = reader.changes(sheet.version)
        touched = {change.key.student for change in changes}
        return sheet.after(changes), None if "" in touched else touched


def _stamps(by_file: _RowsByFile) -> dict[str, _Stamp]:
    return {name: stamp for name, (stamp, _) in by_file.items()}


def _with_pairs_checked(sheet: MarkSheet, by_file: _RowsByFile) -> _RowsByFile:
    """Score again those who are flagged as similar, since the other's record may have changed."""
    return {
        name: (stamp, _row(sheet, row.record) if row.has_flag(SIMILAR_CODE) else row)
        for name, (stamp, row) in by_file.items()
    }


def _record_files(folder: ResultsFolder) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder.work / "records") as entries:
            files = [entry for entry in entries if entry.name.endswith(".json")]
    except FileNotFoundError:
        return []
    return sorted(files, key=lambda entry: entry.name[: -len(".json")].casefold())


def _stamp(status: os.stat_result) -> _Stamp:
    return status.st_ino, status.st_mtime_ns, status.st_size


def _row(sheet: MarkSheet, record: Record) -> StudentRow:
    result = sheet.score(record)
    doubted = any(flag.kind == ANOTHER_LOOK for flag in result.flags)
    to_mark = frozenset(
        (question, name)
        for question, part in result.questions.items()
        for name, outcome in part.criteria.items()
        if outcome.verdict.held
        or (doubted and outcome.marking and sheet.slot(record, question, name).standing.doubt)
    )
    flags = tuple(flag for flag in result.flags if not sheet.value(flag_key(result.id, flag)))
    return StudentRow(key_of(result.id), record, result, to_mark, flags)


class Publisher:
    """A publisher writes the reports in the background, so that saving a mark never waits.

    A mark is safe once it is in the database, so a failure here is shown and tried again.
    """

    def __init__(self, classroom: Classroom) -> None:
        self.problem = ""
        self._classroom = classroom
        self._published: Snapshot | None = None
        self._wanted = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)

    def __enter__(self) -> "Publisher":
        self._thread.start()
        # The last review may have been killed between a mark and its reports.
        self.wake()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self.wake()
        self._thread.join()
        self._publish()

    def wake(self) -> None:
        self._wanted.set()

    def _run(self) -> None:
        while self._wanted.wait() and not self._stopping.is_set():
            self._wanted.clear()
            started = time.monotonic()
            try:
                # A regrade or a mark that came meanwhile may have had its reports overwritten.
                if not self._publish():
                    self.wake()
                self.problem = ""
            except (GraderError, OSError) as error:
                self.problem = str(error)
                self.wake()
            rest = _RETRY_SECONDS if self.problem else _REST * (time.monotonic() - started)
            self._stopping.wait(rest)

    def _publish(self) -> bool:
        """Write the reports, and return whether they are still current afterwards."""
        now = self._classroom.now()
        if now is self._published or now.folder.pack:
            return True
        before = self._published.rows if self._published else {}
        unchanged = {row.id for key, row in now.rows.items() if before.get(key) is row}
        results = (row.result for row in now.rows.values())
        write_reports(now.folder, results, sheet=now.sheet, unchanged=unchanged)
        self._published = now
        return self._classroom.now() is now
