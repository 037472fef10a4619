"""Putting each result in its row of a gradebook, and noting what moves."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

from grader.common.record import Student
from grader.common.text import listing, marks_text
from grader.intake.matching import match
from grader.intake.people import Person
from grader.report.export.gradebook import Gradebook
from grader.report.export.scope import label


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


class GradeChange(NamedTuple):
    """`before` is the higher of the gradebook's grade and the one last returned, if either."""

    student: str
    before: Decimal | None
    after: Decimal


@dataclass
class Filling:
    """`earlier` has the grades last returned, by student id."""

    book: Gradebook
    earlier: dict[str, Decimal]
    keep_higher: bool
    by_line: dict[int, Decimal] = field(default_factory=dict)
    by_student: dict[str, Decimal] = field(default_factory=dict)
    changes: list[GradeChange] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)

    def put(self, student: Student, place: int, grade: Decimal) -> None:
        person = self.book.people[place]
        who = label(replace(student, name=student.name or person.student.name))
        if reason := self.book.why_closed(person.row):
            self.kept.append(f"{who}: {reason}")
            return
        known = [self.book.grade(person.row), self.earlier.get(student.id)]
        before = max((one for one in known if one is not None and one != grade), default=None)
        if self.keep_higher and before is not None and before > grade:
            self.kept.append(f"{who}: {marks_text(before)} is not lowered to {marks_text(grade)}")
            grade = before
        elif before is not None or (self.earlier and student.id not in self.earlier):
            self.changes.append(GradeChange(who, before, grade))
        self.by_line[person.row.line] = self.by_student[student.id] = grade

    def the_rest(self, paired: set[int], absent: Sequence[Student], zeros: bool) -> list[str]:
        """The rows with no work. With `zeros` they get one, but never in place of a grade."""
        people = self.book.people
        rest = [place for place in range(len(people)) if place not in paired]
        found = match(absent, [people[place].student for place in rest])
        on_roster = {rest[row]: absent[at] for at, row in found.rows.items()}
        rows = []
        for place in rest:
            person = people[place]
            student = on_roster.get(place, person.student)
            graded = self.book.grade(person.row) is not None or self.earlier.get(student.id)
            if zeros and not graded:
                self.put(student, place, Decimal(0))
            zeroed = ", given 0" if person.row.line in self.by_line else ""
            rows.append(f"{label(person.student)}, line {person.row.line}{zeroed}")
        return rows
