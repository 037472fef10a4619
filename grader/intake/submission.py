"""This module describes one student's submission, and reads its files within the limits."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from grader.common.record import Flag, Student
from grader.common.text import clip, one_line
from grader.intake.tree import (
    MEGABYTE,
    DiskNode,
    Node,
    Place,
    is_code,
    is_other_archive,
    is_zip,
    unused_name,
)
from grader.intake.zips import ENTRY_SIGNATURE, BadZip, bad_download, open_class, open_content

FILE_BYTES = 250 * MEGABYTE
# An archive counts twice: as a file, and as what is unpacked from it.
TOTAL_BYTES = 500 * MEGABYTE
ENTRIES = 10_000
# Clutter counts here too, and a zipped virtual environment has tens of thousands of files.
ZIP_ENTRIES = 100_000
FOLDER_DEPTH = 40
ZIP_DEPTH = 5
# Jupytext and Quarto can save a notebook as .md, and only its content tells it from a README.
_MARKDOWN_NOTEBOOK = re.compile(
    rb"---\s.*?^(jupyter:|jupytext:|kernelspec:|```+ ?\{python)", re.DOTALL | re.MULTILINE
)


class Refused(Exception):
    """A submission cannot be read. The message gives its author the cause and the remedy."""


class Part(NamedTuple):
    """A part is a file or folder of a submission, with its name there.

    A folder named "" gives its content alone.
    """

    name: str
    place: Place


@dataclass(frozen=True)
class Submission:
    """A submission is one student's work. `ignore` has the paths within it that are not theirs.

    `earlier` has the attempts before this one, oldest first, where the site gives them.
    """

    student: Student
    parts: tuple[Part, ...] = ()
    flags: tuple[Flag, ...] = ()
    ignore: frozenset[str] = frozenset()
    earlier: tuple["Submission", ...] = ()


class Class(NamedTuple):
    """A class holds the submissions that were found, with `notices` for the instructor.

    `unassigned` names the files that belong to no student. `lapsed` has the ids of submissions
    that no longer go to the student whom the instructor named for them. `roster` has
    everyone on the roster, if one was given.
    """

    submissions: tuple[Submission, ...]
    unassigned: tuple[str, ...]
    notices: tuple[str, ...]
    lapsed: tuple[str, ...] = ()
    roster: tuple[Student, ...] = ()


_JUST_THE_WORK = "Hand in just your notebook or scripts, without data or libraries."


def read_files(submission: Submission) -> dict[str, bytes]:
    """Return the files by their relative names, with zips unpacked and clutter left out.

    Raises `Refused` for what the student can put right, and `GraderError` where the class's own
    folder or zip cannot be read.
    """
    reader = _Reader(submission.ignore)
    try:
        reader.add([(part.name, node_at(part.place)) for part in submission.parts])
    except BadZip as error:
        raise bad_download(submission.parts[0].place.path, error) from None
    # What could not be opened matters only if it may have been the answer.
    answers = (
        is_code(name) or _MARKDOWN_NOTEBOOK.match(content) for name, content in reader.files.items()
    )
    if reader.unopened and not any(answers):
        raise Refused(reader.unopened[0])
    return dict(sorted(reader.files.items()))


def node_at(place: Place) -> Node:
    node: Node = DiskNode(place.path)
    for name in place.inside:
        if node.kind == "file":
            node = open_class(node)
        if name not in node.everything:
            raise BadZip("changed while it was being graded")
        node = node.everything[name]
    return node


class _Reader:
    def __init__(self, ignore: frozenset[str]) -> None:
        self.files: dict[str, bytes] = {}
        self.unopened: list[str] = []
        self._ignore = ignore
        self._entries = 0
        self._bytes = 0

    def add(self, nodes: list[tuple[str, Node]], zip_depth: int = 0) -> None:
        # Listed in full first, so that a limit is met before any time goes on reading.
        found = list(self._walk(nodes))
        whole = zip_depth == 0 and len(nodes) == 1 and nodes[0][1].kind == "file"
        for name, node in found:
            content = node.read()
            if is_zip(name, content) and self._add_zip(name, content, zip_depth + 1, whole):
                continue
            if is_other_archive(name):
                self.unopened.append(
                    f"{_shown(name)} is an archive of a kind that is not opened. Hand in a .zip, "
                    "or the notebook or script itself."
                )
            self.files[unused_name(name, self.files)] = content

    def _add_zip(self, name: str, content: bytes, depth: int, whole: bool) -> bool:
        """Unpack a zip, and return whether it opened.

        The files of a zip that is the whole submission get no prefix.
        """
        if depth > ZIP_DEPTH:
            raise Refused(
                f"{_shown(name)}: zips lie more than {ZIP_DEPTH} deep inside each other, "
                "which is past the limit. Hand in the notebook or script itself."
            )
        # Counting signatures is far quicker than listing the entries.
        if content.count(ENTRY_SIGNATURE) > ZIP_ENTRIES:
            raise Refused(
                f"{_shown(name)} has more than {ZIP_ENTRIES:,} entries, which is past the "
                f"limit. {_JUST_THE_WORK}"
            )
        before = len(self.files)
        try:
            self.add([("" if whole else name, open_content(content))], depth)
        except BadZip as error:
            # Half of a submission would be graded as if it were all of it.
            while len(self.files) > before:
                self.files.popitem()
            if content.startswith(b"PK"):
                self.unopened.append(
                    f"{_shown(name)} is a zip that {error}. Make a new, ordinary zip with no "
                    "password, or hand in the notebook or script itself."
                )
            return False
        return True

    def _walk(self, nodes: Iterable[tuple[str, Node]]) -> Iterator[tuple[str, Node]]:
        for name, node in nodes:
            self._count(name, node)
            if node.kind == "file":
                yield name, node
            elif node.kind == "link":
                self.unopened.append(
                    f"{_shown(name or node.name)} is a link or a special file, and those are not "
                    "followed. Hand in the file itself."
                )
            elif not node.is_results:
                if node.trouble:
                    raise node.trouble
                prefix = f"{name}/" if name else ""
                inside = node.children(self._ignore)
                yield from self._walk((prefix + child.name, child) for child in inside)

    def _count(self, name: str, node: Node) -> None:
        size = node.size if node.kind == "file" else 0
        self._entries += 1
        self._bytes += size
        if size > FILE_BYTES:
            raise Refused(
                f"{_shown(name)} is too large: {-(-size // MEGABYTE):,} MB, and the limit for a "
                f"file is {FILE_BYTES // MEGABYTE} MB. Clear a notebook's outputs, and "
                "leave out data."
            )
        if self._bytes > TOTAL_BYTES:
            raise Refused(
                "The submission is too large: unpacked, it is past the limit of "
                f"{TOTAL_BYTES // MEGABYTE} MB. {_JUST_THE_WORK}"
            )
        if self._entries > ENTRIES:
            raise Refused(
                f"The submission has too many files and folders: the limit is {ENTRIES:,}. "
                f"{_JUST_THE_WORK}"
            )
        if name.count("/") > FOLDER_DEPTH:
            raise Refused(
                f"{_shown(name)} lies more than {FOLDER_DEPTH} folders deep, which is past "
                f"the limit. {_JUST_THE_WORK}"
            )


def _shown(name: str) -> str:
    return one_line(clip(name, 100))
