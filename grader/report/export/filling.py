"""Putting grades in a gradebook's rows, and noting what moves."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

from grader.common.record import Student
from grader.common.text import marks_text
from grader.intake.matching import match
from grader.report.export.gradebook import Gradebook
from grader.report.export.scope import label


class GradeChange(NamedTuple):
    """`before` is the higher of the gradebook's grade and the one last returned, if they differ
    from `after`."""

    student: str
    before: Decimal | None
    after: Decimal


@dataclass
class Filling:
    """`earlier` has the grades last returned, by student id. None of ours passes `ceiling`."""

    book: Gradebook
    earlier: dict[str, Decimal]
    keep_higher: bool
    ceiling: Decimal
    by_line: dict[int, Decimal] = field(default_factory=dict)
    by_student: dict[str, Decimal] = field(default_factory=dict)
    filled: list[GradeChange] = field(default_factory=list)
    changes: list[GradeChange] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    capped: list[str] = field(default_factory=list)

    def put(self, student: Student, place: int, grade: Decimal) -> None:
        person = self.book.people[place]
        who = label(replace(student, name=student.name or person.student.name))
        if reason := self.book.why_closed(person.row):
            self.kept.append(f"{who}: {reason}")
            return
        if grade > self.ceiling:
            self.capped.append(f"{who} with {marks_text(grade)}")
            grade = self.ceiling
        earlier = self.earlier.get(student.id)
        known = [self.book.grade(person.row), earlier and min(earlier, self.ceiling)]
        before = max((one for one in known if one is not None and one != grade), default=None)
        if self.keep_higher and before is not None and before > grade:
            self.kept.append(f"{who}: {marks_text(before)} is not lowered to {marks_text(grade)}")
            grade = before
        elif before is not None or (self.earlier and earlier is None):
            self.changes.append(GradeChange(who, before, grade))
        self.filled.append(GradeChange(who, None if before == grade else before, grade))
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
