"""Which result goes in which row of a gradebook."""

from collections.abc import Sequence
from typing import NamedTuple

from grader.export.gradebook import Gradebook
from grader.export.scope import label
from grader.intake.matching import match
from grader.intake.people import Person
from grader.model.record import Student
from grader.text import listing


class Pairing(NamedTuple):
    """`rows` has each student's place in the gradebook."""

    rows: dict[int, int]
    by_name: list[str]
    unmatched: list[str]


def pair(students: Sequence[Student], people: Sequence[Person]) -> Pairing:
    found = match(students, [person.student for person in people])
    participants = {one.student.identifiers.get("moodle_participant"): one for one in people}
    unmatched = []
    for at, student in enumerate(students):
        if at in found.doubtful:
            lines = listing((str(people[row].row.line) for row in found.doubtful[at]), "or")
            several = len(found.doubtful[at]) > 1
            cause = "" if several else ", but so could another submission"
            unmatched.append(f"{label(student)}: could be line {lines}{cause}")
        elif at not in found.rows:
            other = participants.get(student.identifiers.get("moodle_participant", ""))
            cause = f": line {other.row.line} has that number, but another name" if other else ""
            unmatched.append(label(student) + cause)
    return Pairing(
        found.rows,
        [label(students[at]) for at in sorted(found.by_name)],
        unmatched,
    )


def pair_with_own(
    students: Sequence[Student], listed: Sequence[Student], book: Gradebook
) -> Pairing:
    """For a gradebook whose last rows were made from `listed`."""
    places: dict[str, list[int]] = {}
    made_for = dict(zip((row.line for row in book.table.rows[-len(listed) :]), listed, strict=True))
    for place, person in enumerate(book.people):
        places.setdefault(made_for[person.row.line].id, []).append(place)
    rows, unmatched = {}, []
    for at, student in enumerate(students):
        own = places.get(student.id, [])
        if len(own) == 1:
            rows[at] = own[0]
        else:
            cause = "is in several submissions" if own else "has no identifier for this site"
            unmatched.append(f"{label(student)}: {cause}")
    return Pairing(rows, [], unmatched)
