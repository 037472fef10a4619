"""`returned.json`: the grades that were exported. Grading never touches it."""

from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import write_file
from grader.results.folder import ResultsFolder, read_stored, to_json

RETURNED_FORMAT = 1


@dataclass(frozen=True)
class Returned:
    """One export, with the grades that were new or changed in it, by student id."""

    at: str
    site: str
    column: str
    questions: tuple[str, ...]
    grades: dict[str, Decimal]


@dataclass(frozen=True)
class _History:
    """`files` are those that exports wrote, and so may write again."""

    exports: tuple[Returned, ...]
    files: tuple[str, ...] = ()
    format: int = RETURNED_FORMAT


def returned_path(folder: ResultsFolder) -> Path:
    return folder.path / "returned.json"


def history(folder: ResultsFolder) -> tuple[Returned, ...]:
    return _read(folder).exports


def was_written(folder: ResultsFolder, file: Path) -> bool:
    return str(file.resolve()) in _read(folder).files


def _read(folder: ResultsFolder) -> _History:
    path = returned_path(folder)
    if not path.exists():
        return _History(())
    try:
        return read_stored(path, _History, RETURNED_FORMAT)
    except GraderError as error:
        # Grading again would not bring this file back, whatever the usual remedy says.
        cause, usual, _ = str(error).partition(" Run `grader grade`")
        remedy = " Restore it, or move it away to forget what was returned." if usual else ""
        raise GraderError(cause + remedy) from None


def last_grades(
    exports: tuple[Returned, ...], site: str, column: str, questions: tuple[str, ...]
) -> dict[str, Decimal]:
    """Moodle calls every assignment's column Grade, so a heading alone does not tell them apart."""
    grades: dict[str, Decimal] = {}
    for one in exports:
        same_column = one.column == column and not set(one.questions).isdisjoint(questions)
        if one.site == site and (same_column or one.questions == questions):
            grades |= one.grades
    return grades


def add(folder: ResultsFolder, export: Returned, file: Path) -> None:
    before = _read(folder)
    exports = before.exports
    known = last_grades(exports, export.site, export.column, export.questions)
    moved = {who: grade for who, grade in export.grades.items() if known.get(who) != grade}
    if moved:
        exports += (replace(export, grades=moved),)
    files = tuple(dict.fromkeys((*before.files, str(file.resolve()))))
    write_file(returned_path(folder), to_json(_History(exports, files)) + b"\n")
