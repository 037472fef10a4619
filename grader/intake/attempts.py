"""What a site's reader finds, and from that one submission a student, under a unique id."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from grader.common.record import EARLIER_ATTEMPT, AttemptRecord, Flag, Student
from grader.common.text import count, listing
from grader.intake.submission import Part, Submission
from grader.intake.times import sort_key
from grader.intake.tree import Node, is_code, is_zip

_METADATA_BYTES = 2**20


class Inventory(NamedTuple):
    """The entries at one level of a download, and the name of the folder that holds them."""

    folder: str
    nodes: list[Node]


class Attempt(NamedTuple):
    """Attempts with the same `key` are one student's, and with None there is no telling.

    `longer_ids` are tried in turn when two students would have the same id. `files` are the
    names at the top of the attempt, where there may be other attempts to compare it with.
    """

    key: str | None
    student: Student
    parts: tuple[Part, ...]
    longer_ids: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    files: tuple[str, ...] = ()
    earlier: tuple["Attempt", ...] = ()

    def as_submission(self, ignore: frozenset[str]) -> Submission:
        earlier = tuple(one.as_submission(ignore) for one in self.earlier)
        every = [one.student for one in (*self.earlier, self)] if earlier else []
        attempts = (
            AttemptRecord(one.submitted_at, one.site_files, one is every[-1]) for one in every
        )
        student = replace(self.student, attempts=tuple(attempts))
        return Submission(student, self.parts, self.flags, ignore, earlier)


class Download(NamedTuple):
    """`evidence` counts the entries that only this site would have named so.

    `outside` are a zip's entries that lead out of it.
    """

    attempts: list[Attempt]
    strays: list[Node]
    evidence: int
    notices: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()


def whole(node: Node) -> Part:
    """A file under its own name, or a folder's content."""
    return Part("" if node.kind == "folder" else node.name, node.place)


def small_text(node: Node | None) -> str:
    """A receipt or a time stamp; empty if there is none."""
    if node is None or node.kind != "file" or node.size > _METADATA_BYTES:
        return ""
    content = node.read()
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16", "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def latest(attempts: Iterable[Attempt]) -> list[Attempt]:
    students: dict[object, list[Attempt]] = defaultdict(list)
    for number, attempt in enumerate(attempts):
        students[(attempt.student.site, attempt.key) if attempt.key else number].append(attempt)
    return [own[0] if len(own) == 1 else _latest_of(own) for own in students.values()]


def _latest_of(attempts: list[Attempt]) -> Attempt:
    times = [attempt.student.submitted_at for attempt in attempts]
    order = [(sort_key(time), number) for number, time in enumerate(times) if time]
    if len(order) < len(attempts):
        last = attempts[-1]._replace(earlier=tuple(attempts[:-1]))
        return _flagged(
            last,
            f"There are {count(len(attempts), 'attempt')} and no times to order them by. The one "
            f"given last was graded: {listing(last.student.site_files)}.",
        )
    *earlier, last = (attempts[number] for _, number in sorted(order))
    last = last._replace(earlier=tuple(earlier))
    fullest = max(attempts, key=_work_count)
    if _work_count(fullest) > _work_count(last):
        lacking = [name for name in fullest.files if name not in last.files]
        return _flagged(
            last, f"The latest attempt was graded, but an earlier one also had {listing(lacking)}."
        )
    return last


def _work_count(attempt: Attempt) -> int:
    return len({name for name in attempt.files if is_code(name) or is_zip(name)})


def _flagged(attempt: Attempt, message: str) -> Attempt:
    return attempt._replace(flags=(*attempt.flags, Flag(EARLIER_ATTEMPT, message)))


def with_unique_ids(attempts: list[Attempt]) -> list[Attempt]:
    """Ids that would clash take their longer forms, then a number, and are flagged."""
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
    return attempt._replace(
        student=replace(student, id=new_id, identifiers=identifiers),
        flags=(*attempt.flags, Flag("id_clash", message)),
    )
