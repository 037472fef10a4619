"""`owners.json`: the instructor's decisions on whose work a submission is."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.common.files import write_file
from grader.common.record import Flag, Student
from grader.results.folder import ResultsFolder, read_stored, to_json

OWNERS_FORMAT = 1


@dataclass(frozen=True)
class Ownership:
    """Work that came under one name, and is kept under its `owner`'s.

    `flags` are those that questioned the first name. They return if the decision is taken back.
    """

    handed_in_as: Student
    owner: Student
    flags: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class _OwnersFile:
    submissions: dict[str, Ownership]
    format: int = OWNERS_FORMAT


def read_owners(folder: ResultsFolder) -> dict[str, Ownership]:
    """Return the decisions, by the id that each submission was handed in under."""
    if not folder.owners_json.exists():
        return {}
    remedy = "Restore it from a copy. It says whose work some submissions are."
    return read_stored(folder.owners_json, _OwnersFile, OWNERS_FORMAT, remedy).submissions


def save_owners(folder: ResultsFolder, owners: Mapping[str, Ownership]) -> None:
    write_file(folder.owners_json, to_json(_OwnersFile(dict(owners))) + b"\n")
