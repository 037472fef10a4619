"""This module stores the instructor's decisions on whose work is whose, and the last roster."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.common.files import write_file
from grader.common.record import Flag, Student
from grader.results.folder import ResultsFolder, read_stored, to_json

OWNERS_FORMAT = 2
ROSTER_FORMAT = 1


@dataclass(frozen=True)
class Ownership:
    """An ownership says that work came under one name, and is kept under its `owner`'s.

    `flags` are those that questioned the first name. They return if the decision is taken back.
    """

    handed_in_as: Student
    owner: Student
    flags: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class _OwnersFile:
    submissions: dict[str, Ownership]
    ignored: tuple[str, ...] = ()
    format: int = OWNERS_FORMAT


@dataclass(frozen=True)
class _RosterFile:
    students: tuple[Student, ...]
    format: int = ROSTER_FORMAT


def read_owners(folder: ResultsFolder) -> dict[str, Ownership]:
    """Return the decisions, by the id that each submission was handed in under."""
    return _read_decisions(folder).submissions


def read_ignored(folder: ResultsFolder) -> set[str]:
    """Return the ids of the work for which no grade and no feedback is to be sent."""
    return set(_read_decisions(folder).ignored)


def save_owners(
    folder: ResultsFolder, owners: Mapping[str, Ownership], ignored: Collection[str] | None = None
) -> None:
    """Store the decisions. Unless `ignored` is given, the work that is left out stays so."""
    ignored = read_ignored(folder) if ignored is None else ignored
    decisions = _OwnersFile(dict(owners), tuple(sorted(ignored)))
    write_file(folder.owners_json, to_json(decisions) + b"\n")


def _read_decisions(folder: ResultsFolder) -> _OwnersFile:
    if not folder.owners_json.exists():
        return _OwnersFile({})
    remedy = "Restore it from a copy. It says whose work some submissions are."
    return read_stored(folder.owners_json, _OwnersFile, OWNERS_FORMAT, remedy)


def read_last_roster(folder: ResultsFolder) -> tuple[Student, ...]:
    """Return the students of the last roster that was given, with their times and extensions."""
    path = _roster_path(folder)
    remedy = "Grade again with --roster to remake it."
    return read_stored(path, _RosterFile, ROSTER_FORMAT, remedy).students if path.exists() else ()


def save_roster(folder: ResultsFolder, students: Sequence[Student]) -> None:
    write_file(_roster_path(folder), to_json(_RosterFile(tuple(students))))


def _roster_path(folder: ResultsFolder) -> Path:
    return folder.work / "roster.json"
