"""This module finds the row of a gradebook for each student's work, and lists what is in doubt."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.record import Student
from grader.common.text import listing
from grader.intake.matching import letters, match, may_be_canvas_group
from grader.intake.people import Person
from grader.report.export.scope import label
from grader.results.owners import Ownership

IGNORE = ""
_CANVAS_STUDENT_VIEW = ("studenttest", "teststudent")


def is_test_student(student: Student) -> bool:
    """Return whether this is the account behind Canvas's Student View, and no real student."""
    return letters(student.id.rpartition("_")[0]) in _CANVAS_STUDENT_VIEW


def choice_for(student: Student, choices: Mapping[str, str | None]) -> str | None:
    """Return the instructor's choice for work in doubt. Canvas's Test Student is left out."""
    return choices.get(student.id, IGNORE if is_test_student(student) else None)


class Doubt(NamedTuple):
    """A doubt is work whose row is not certain, with any choice that the instructor made for it."""

    student: Student
    cause: str
    has_row: bool
    choice: str | None = None

    @property
    def outcome(self) -> str:
        chosen = {None: self.cause, IGNORE: "left out", self.student.id: "kept as matched"}
        return chosen.get(self.choice, f"given to {self.choice}")

    def __str__(self) -> str:
        return f"{label(self.student)}: {self.outcome}"


@dataclass
class Pairing:
    """A pairing finds each student's row in a gradebook.

    `rows` has each student's place among `people`, and `doubts` are by the student's place.
    `given` has the instructor's decisions on whose work is whose, by the owner's id.
    """

    students: Sequence[Student]
    people: Sequence[Person]
    given: Mapping[str, Ownership]
    rows: dict[int, int] = field(default_factory=dict)
    doubts: dict[int, Doubt] = field(default_factory=dict)
    by_name: list[str] = field(default_factory=list)

    @property
    def is_settled(self) -> bool:
        return all(doubt.choice is not None for doubt in self.doubts.values())

    def pair_by_identifiers(self) -> None:
        """Pair with the instructor's gradebook. Work with a named owner has the first claim."""
        owners = {
            at: self.given[student.id].owner
            for at, student in enumerate(self.students)
            if student.id in self.given
        }
        self._match(owners)
        self._match({at: student for at, student in enumerate(self.students) if at not in owners})

    def _match(self, students: dict[int, Student]) -> None:
        found = match(list(students.values()), [person.student for person in self.people])
        taken = set(self.rows.values())
        numbered = {row.student.identifiers.get("moodle_participant"): row for row in self.people}
        for number, (at, student) in enumerate(students.items()):
            if number in found.doubtful:
                lines = [str(self.people[row].row.line) for row in found.doubtful[number]]
                rival = "" if len(lines) > 1 else ", but so could another submission"
                self._doubt(at, f"could be line {listing(lines, 'or')}{rival}")
            elif number not in found.rows:
                other = numbered.get(student.identifiers.get("moodle_participant", ""))
                cause = other and f"line {other.row.line} has that number, but another name"
                self._doubt(at, cause or "has no row")
            elif found.rows[number] in taken:
                self._doubt(at, "is from a student to whom other work was given")
            else:
                self.rows[at] = found.rows[number]
                self.by_name += [label(student)] * (number in found.by_name)

    def pair_as_made(self, made_for: Mapping[int, Student], strangers: Container[str]) -> None:
        """Pair with a gradebook that grader made. `made_for` has the student of each line."""
        places: dict[str, list[int]] = {}
        for place, person in enumerate(self.people):
            places.setdefault(made_for[person.row.line].id, []).append(place)
        for at, student in enumerate(self.students):
            own = places.get(student.id, [])
            if len(own) == 1:
                self.rows[at] = own[0]
            if student.id in strangers:
                self._doubt(at, "is not on the roster")
            elif len(own) != 1:
                cause = "is in several submissions" if own else "has no identifier for this site"
                self._doubt(at, cause)

    def settle(self, choices: Mapping[str, str | None], insisted: Container[str]) -> None:
        """Leave out or keep work in doubt, as chosen. A remembered choice may lapse."""
        for at, place in self.rows.items():
            student, row = self.students[at], self.people[place].student
            if decision := self.given.get(student.id):
                cause = "was given to a student"
                self.doubts[at] = Doubt(decision.handed_in_as, cause, False, student.id)
            elif at not in self.doubts and may_be_canvas_group(student, row):
                self._doubt(at, f"looks like a group's work, unless it is by {row.name} alone")
        wishes = {
            at: choice_for(doubt.student, choices)
            for at, doubt in self.doubts.items()
            if doubt.choice is None
        }
        # Work that is left out goes first, since its row may be wanted for other work.
        for at, choice in sorted(wishes.items(), key=lambda wish: wish[1] != IGNORE):
            student_id = self.students[at].id
            if choice == IGNORE:
                self.rows.pop(at, None)
            elif choice != student_id:
                continue
            elif trouble := self._keep(at):
                if student_id in insisted:
                    raise GraderError(f"{student_id} cannot go to {choice}: {trouble}.")
                continue
            self.doubts[at] = self.doubts[at]._replace(choice=choice)

    def _keep(self, at: int) -> str:
        """Give work the row that its own id names, or return what stands in the way."""
        if at not in self.rows:
            rows = [person.student for person in self.people]
            place = match([Student(self.students[at].id)], rows).rows.get(0)
            if place is None:
                return "no one row has that. Give the student's username, number or address"
            if place in self.rows.values():
                return "that student already has a submission. Leave one of them out"
            self.rows[at] = place
        return ""

    def _doubt(self, at: int, cause: str) -> None:
        self.doubts[at] = Doubt(self.students[at], cause, at in self.rows)
