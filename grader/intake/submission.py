"""What is found in a class, before any file is read."""

from dataclasses import dataclass
from typing import NamedTuple

from grader.model.record import Flag, Student


class Place(NamedTuple):
    """A file or folder: at `path`, or at `inside` in the zip at `path`."""

    path: str
    inside: tuple[str, ...] = ()


class Part(NamedTuple):
    """Some of a submission, and its name there. A folder named "" gives its content alone."""

    name: str
    place: Place


@dataclass(frozen=True)
class Submission:
    """One student's work. `ignore` has the paths within it that are not theirs."""

    student: Student
    parts: tuple[Part, ...] = ()
    flags: tuple[Flag, ...] = ()
    ignore: frozenset[str] = frozenset()


class Class(NamedTuple):
    """`unassigned` names the files that belong to no student; `notices` are for the instructor."""

    submissions: tuple[Submission, ...]
    unassigned: tuple[str, ...]
    notices: tuple[str, ...]
