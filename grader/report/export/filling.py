"""This module puts grades in a gradebook's rows, and notes which of them change."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from grader.common.record import Student
from grader.common.text import marks_text
from grader.intake.matching import match
from grader.report.export.gradebook import Gradebook
from grader.report.export.returned import Misdirected
from grader.report.export.scope import label


class GradeChange(NamedTuple):
    """A change is one student's grade in an export, with the grade that it replaces.

    `before` is the higher of the gradebook's grade and the one last returned, leaving out any that
    equals `after`.
    """

    student: str
    before: Decimal | None
    after: Decimal


@dataclass
class Filling:
    """A filling collects the grades for one column, none of which passes `ceiling`.

    `earlier` has the grades last returned, by student id. `misdirected` has those that were sent
    for work which is no longer that student's.
    """

    book: Gradebook
    earlier: dict[str, Decimal]
    keep_higher: bool
    ceiling: Decimal
    misdirected: Sequence[Misdirected] = ()
    by_line: dict[int, Decimal] = field(default_factory=dict)
    by_student: dict[str, Decimal] = field(default_factory=dict)
    filled: list[GradeChange] = field(default_factory=list)
    changes: list[GradeChange] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    capped: list[str] = field(default_factory=list)
    emptied: set[int] = field(default_factory=set)

    @cached_property
    def _misdirected_rows(self) -> list[int | None]:
        rows = [person.student for person in self.book.people]
        return [match([sent.student], rows).rows.get(0) for sent in self.misdirected]

    def _wrongly_sent(self, place: int) -> list[Decimal]:
        pairs = zip(self.misdirected, self._misdirected_rows, strict=True)
        return [sent.grade for sent, row in pairs if row == place]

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
        wrong = self._wrongly_sent(place)
        others = [other for other in (*known, *wrong) if other is not None and other != grade]
        before = max(others, default=None)
        # A grade for somebody else's work is never one to keep.
        higher = max((other for other in others if other not in wrong), default=grade)
        if self.keep_higher and higher > grade:
            self.kept.append(f"{who}: {marks_text(higher)} is not lowered to {marks_text(grade)}")
            grade = higher
        elif before is not None or (self.earlier and earlier is None and not wrong):
            self.changes.append(GradeChange(who, before, grade))
        self.filled.append(GradeChange(who, None if before == grade else before, grade))
        self.by_line[person.row.line] = self.by_student[student.id] = grade

    def settle_rows_without_work(
        self, paired: set[int], absent: Sequence[Student], zeros: bool
    ) -> list[str]:
        """List the rows with no work. With `zeros` each gets 0, unless it has earned a grade."""
        people = self.book.people
        rest = [place for place in range(len(people)) if place not in paired]
        found = match(absent, [people[place].student for place in rest])
        on_roster = {rest[row]: absent[at] for at, row in found.rows.items()}
        rows = []
        for place in rest:
            person = people[place]
            student = on_roster.get(place, person.student)
            in_book = self.book.grade(person.row)
            graded = in_book not in (None, *self._wrongly_sent(place)) or self.earlier.get(
                student.id
            )
            if zeros and not graded:
                self.put(student, place, Decimal(0))
            zeroed = ", given 0" if person.row.line in self.by_line else ""
            rows.append(f"{label(person.student)}, line {person.row.line}{zeroed}")
        return rows

    def take_back(self) -> tuple[list[str], list[Misdirected]]:
        """Empty each cell that may still hold a misdirected grade. Call this after all else.

        Return a line for the instructor about each such grade, and the grades that others replace.
        """
        lines, settled = [], []
        for sent, place in zip(self.misdirected, self._misdirected_rows, strict=True):
            row = None if place is None else self.book.people[place].row
            in_book = self.book.grade(row) if row else None
            if row and (row.line in self.by_line or in_book not in (None, sent.grade)):
                settled.append(sent)
                continue
            if row and in_book is not None and not self.book.why_closed(row):
                self.emptied.add(row.line)
            lines.append(
                f"{label(sent.student)} was sent {marks_text(sent.grade)} for work that no "
                "longer counts as theirs. This export has no grade for them, but a site may skip "
                "an empty cell, so check that the old grade is gone there."
            )
        return lines, settled
