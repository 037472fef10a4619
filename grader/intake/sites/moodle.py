"""This module reads a Moodle download.

An entry is named `<name>_<participant>_assignsubmission_<plugin>`, as a folder or before a file's
name.
"""

import re
from typing import NamedTuple

from grader.common.record import Student
from grader.intake.attempts import Attempt, Download, Inventory, group_entries
from grader.intake.submission import Part
from grader.intake.tree import Node

_MARKER = "_assignsubmission_"
_NUMBERED = re.compile(r"(.*)_([0-9]+)", re.DOTALL)
# Blind marking calls everyone by one word, in the site's language.
_BLIND_NAME = "Participant"
_TOO_MANY_NAMESAKES = 3
# A team's number is its group's, and taken for a participant's it would name a stranger.
_TEAM = re.compile(
    r"\b(group|team|gruppe|groupe|grupo|groep|equipo|(lab|pair|project) ?\d+)\b[^-]*$",
    re.IGNORECASE,
)


class MoodleEntry(NamedTuple):
    """This is what the name of one of Moodle's files or folders says.

    `prefix` is the name with the number. The default team has no number.
    """

    prefix: str
    name: str
    number: str
    plugin: str
    file: str


def parse(entry: str) -> MoodleEntry | None:
    prefix, marker, rest = entry.partition(_MARKER)
    plugin, _, file = rest.partition("_")
    if not (prefix and marker and plugin.isalnum()):
        return None
    numbered = _NUMBERED.fullmatch(prefix)
    name, number = numbered.groups() if numbered else (prefix, "")
    return MoodleEntry(prefix, name.replace("_", " ").strip(), number, plugin, file)


def read(level: Inventory) -> Download:
    students, strays = group_entries(level, parse, lambda entry: entry.prefix)
    names = {own[0][0].name for own in students.values()}
    blind = names == {_BLIND_NAME} or (len(names) == 1 and len(students) >= _TOO_MANY_NAMESAKES)
    attempts = [_attempt(own, blind) for own in students.values()]
    return Download(attempts, strays, len(level.nodes) - len(strays))


def _attempt(entries: list[tuple[MoodleEntry, Node]], blind: bool) -> Attempt:
    first = entries[0][0]
    kind = "moodle_group" if _TEAM.search(first.name) else "moodle_participant"
    student = Student(
        id=first.prefix,
        name="" if blind else first.name,
        site="moodle",
        identifiers={kind: first.number} if first.number else {},
        site_files=tuple(node.name for _, node in entries),
    )
    parts = tuple(
        Part(entry.file or ("" if node.kind == "folder" else entry.plugin), node.place)
        for entry, node in entries
    )
    return Attempt(student, parts, key=student.id)
