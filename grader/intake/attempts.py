"""This module turns the attempts in a download into one submission a student, with a unique id."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from grader.common.record import EARLIER_ATTEMPT, AttemptRecord, Flag
from grader.common.text import count, decoded, listing
from grader.intake.owners import ID_CLASH
from grader.intake.submission import Part, Submission, node_at
from grader.intake.times import sort_key
from grader.intake.tree import Node, is_code_or_zip

Entry = TypeVar("Entry")
Key = TypeVar("Key")

_TEXT_BYTES = 20 * 2**20
# A pattern, and not a parser, since the file may be a notebook or have a syntax error.
_DEFINITION = re.compile(r"(?:\b|(?<=\\n))(?:def|class) +(\w+) *[(:]")


class Inventory(NamedTuple):
    """An inventory lists one level of a download, under the name of the folder that holds it.

    `ignored` has what lies there and is nobody's work, such as the roster.
    """

    folder: str
    nodes: list[Node]
    ignored: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Attempt(Submission):
    """An attempt is one hand-in that a site's download holds.

    Attempts with the same `key` are one student's, and with None there is no telling. `longer_ids`
    are tried in turn when two students would have the same id.
    """

    key: str | None = None
    longer_ids: tuple[str, ...] = ()


class Download(NamedTuple):
    """A download is a folder's entries as one course site would have meant them.

    `evidence` counts the entries that only this site would have named so.
    """

    attempts: list[Attempt]
    strays: list[Node]
    evidence: int = 0
    notices: tuple[str, ...] = ()


def group_entries(
    level: Inventory, parse: Callable[[str], Entry | None], whose: Callable[[Entry], Key]
) -> tuple[dict[Key, list[tuple[Entry, Node]]], list[Node]]:
    """Gather by attempt the entries whose names `parse` can read, and list the others."""
    groups: dict[Key, list[tuple[Entry, Node]]] = defaultdict(list)
    strays = []
    for node in level.nodes:
        if entry := parse(node.name):
            groups[whose(entry)].append((entry, node))
        else:
            strays.append(node)
    return groups, strays


def as_part(node: Node) -> Part:
    """Return a file under its own name, or a folder's content, as a part of a submission."""
    return Part("" if node.kind == "folder" else node.name, node.place)


def text_of(node: Node | None) -> str:
    """Return a file's text, or nothing if the download lacks it or it is very large."""
    if node is None or node.kind != "file" or node.size > _TEXT_BYTES:
        return ""
    return decoded(node.read()).text


def defined_names(text: str) -> set[str]:
    """Return the functions and classes of a script or notebook, except those that any may have."""
    return set(_DEFINITION.findall(text)) - {"main", "__init__"}


def latest_attempts(attempts: Iterable[Attempt]) -> list[Attempt]:
    students: dict[object, list[Attempt]] = defaultdict(list)
    for number, attempt in enumerate(attempts):
        students[(attempt.student.site, attempt.key) if attempt.key else number].append(attempt)
    return [own[0] if len(own) == 1 else _latest_of(own) for own in students.values()]


def _latest_of(attempts: list[Attempt]) -> Attempt:
    times = [attempt.student.submitted_at for attempt in attempts]
    order = [(sort_key(time), number) for number, time in enumerate(times) if time]
    if len(order) < len(attempts):
        doubt = (
            f"There are {count(len(attempts), 'attempt')} and no times to order them by. The one "
            f"given last was graded: {listing(attempts[-1].student.site_files)}."
        )
    else:
        attempts = [attempts[number] for _, number in sorted(order)]
        doubt = _left_behind(list(map(_names_at_top, attempts)))
    *earlier, last = attempts
    records = tuple(
        AttemptRecord(
            attempt.student.submitted_at, attempt.student.site_files, counts=attempt is last
        )
        for attempt in attempts
    )
    return replace(
        last,
        student=replace(last.student, attempts=records),
        flags=(*last.flags, Flag(EARLIER_ATTEMPT, doubt)) if doubt else last.flags,
        earlier=tuple(earlier),
    )


def _names_at_top(attempt: Attempt) -> list[str]:
    folders = (node_at(part.place) for part in attempt.parts if not part.name)
    inside = [child.name for folder in folders for child in folder.children()]
    return [part.name for part in attempt.parts if part.name] + inside


def _left_behind(names: list[list[str]]) -> str:
    """Return a warning if an earlier attempt has more work in it than the last."""
    fullest = max(reversed(names), key=lambda own: len(set(filter(is_code_or_zip, own))))
    if lacking := [name for name in fullest if name not in names[-1]]:
        return f"The latest attempt was graded, but an earlier one also had {listing(lacking)}."
    return ""


def with_unique_ids(attempts: list[Attempt]) -> list[Attempt]:
    """Give ids that clash their longer forms, or else a number, and flag them."""
    choices = [[attempt.student.id, *attempt.longer_ids] for attempt in attempts]
    clashed: set[int] = set()
    while True:
        uses = Counter(ids[0] for ids in choices)
        clashing = [number for number, ids in enumerate(choices) if uses[ids[0]] > 1]
        clashed.update(clashing)
        # The shortest forms give way first: ann.py.txt must not push ann.py out of its own name.
        most = max((len(choices[number]) for number in clashing), default=1)
        if most == 1:
            break
        for number in clashing:
            if len(choices[number]) == most:
                del choices[number][0]
    numbers: Counter[str] = Counter()
    for ids in (choices[number] for number in clashing):
        shared = ids[0]
        while ids[0] in uses:
            numbers[shared] += 1
            ids[0] = f"{shared} ({numbers[shared]})"
    return [
        _renamed(attempt, ids[0]) if number in clashed else attempt
        for number, (attempt, ids) in enumerate(zip(attempts, choices, strict=True))
    ]


def _renamed(attempt: Attempt, new_id: str) -> Attempt:
    student = attempt.student
    message = (
        f"Another submission would also have the id {student.id}, so this one is {new_id}. "
        "If both are one student's, remove one."
    )
    # The short id is still what a roster or a gradebook knows the student by.
    identifiers = {"id": student.id, **student.identifiers}
    return replace(
        attempt,
        student=replace(student, id=new_id, identifiers=identifiers),
        flags=(*attempt.flags, Flag(ID_CLASH, message)),
    )
