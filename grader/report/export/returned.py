"""This module keeps `returned.json`, which lists the grades that were exported.

It also says which of them went to the wrong student.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from grader.common.files import write_file
from grader.common.record import Student
from grader.results.folder import ResultsFolder, read_stored, to_json

RETURNED_FORMAT = 1


@dataclass(frozen=True)
class Returned:
    """This is one past export, with its grades by student id. The first release kept no `maximum`.

    `assigned` has the instructor's choices for work in doubt, as in `ExportOptions.assign`.
    """

    at: str
    site: str
    column: str
    questions: tuple[str, ...]
    grades: dict[str, Decimal]
    maximum: Decimal | None = None
    assigned: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Misdirected:
    """A misdirected grade was exported for work that no longer counts as that student's."""

    site: str
    column: str
    student: Student
    grade: Decimal


@dataclass(frozen=True)
class History:
    """The history lists every export, oldest first.

    A grade stays `misdirected` until another takes its place.
    """

    exports: tuple[Returned, ...]
    misdirected: tuple[Misdirected, ...] = ()
    format: int = RETURNED_FORMAT


def read_history(folder: ResultsFolder) -> History:
    if not folder.returned_json.exists():
        return History(())
    remedy = "Restore it, or move it away to forget what was returned."
    return read_stored(folder.returned_json, History, RETURNED_FORMAT, remedy)


def save_history(folder: ResultsFolder, history: History) -> None:
    write_file(folder.returned_json, to_json(history) + b"\n")


def with_export(history: History, export: Returned, settled: Sequence[Misdirected]) -> History:
    """Add an export, which has replaced the `settled` grades."""
    exports = history.exports
    if not exports or replace(exports[-1], at=export.at) != export:
        exports += (export,)
    return History(exports, tuple(sent for sent in history.misdirected if sent not in settled))


def with_misdirected(
    history: History, formers: Iterable[Student], site: str | None = None
) -> History:
    """Note that these students' work is no longer theirs, on one `site` or on all.

    Their last grade in each column becomes misdirected, and is no longer one to keep.
    """
    by_id = {student.id: student for student in formers}
    found: dict[tuple[str, str, str], Misdirected] = {}
    exports = []
    for export in history.exports:
        lost = by_id.keys() & export.grades.keys() if site in (None, export.site) else set()
        for name in sorted(lost):
            # Before owners.json, a grade was noted under its submission, whichever row it went in.
            choice = export.assigned.get(name, name)
            student = by_id[name] if choice == name else Student(choice)
            sent = Misdirected(export.site, export.column, student, export.grades[name])
            found[export.site, export.column, student.id] = sent
        grades = {name: grade for name, grade in export.grades.items() if name not in lost}
        assigned = {n: to for n, to in export.assigned.items() if site or n not in by_id}
        exports.append(replace(export, grades=grades, assigned=assigned))
    return History(tuple(exports), (*history.misdirected, *found.values()))
