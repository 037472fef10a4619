"""What is found in a class before any file is read, and how much one submission may hold."""

from dataclasses import dataclass
from typing import NamedTuple

from grader.common.record import Flag, Student

MEGABYTE = 2**20

FILE_BYTES = 250 * MEGABYTE
# An archive counts twice: as a file, and as what is unpacked from it.
TOTAL_BYTES = 500 * MEGABYTE
ENTRIES = 10_000
# Clutter counts here too, and a zipped virtual environment has tens of thousands of files.
ZIP_ENTRIES = 100_000
FOLDER_DEPTH = 40
ZIP_DEPTH = 5


class Refused(Exception):
    """A submission cannot be read. The message gives its author the cause and the remedy."""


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
