"""Which row of a gradebook each student's work goes in, and what is in doubt."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.record import Student
from grader.common.text import listing
from grader.intake.matching import letters, match, may_be_canvas_group
from grader.intake.people import Person
from grader.report.export.scope import label

IGNORE = ""
_CANVAS_STUDENT_VIEW = ("studenttest", "teststudent")


def choice_for(student: Student, choices: Mapping[str, str | None]) -> str | None:
    """What the instructor chose for work in doubt. Canvas's Test Student needs no choosing."""
    is_test = letters(student.id.rpartition("_")[0]) in _CANVAS_STUDENT_VIEW
    return choices.get(student.id, IGNORE if is_test else None)


class Doubt(NamedTuple):
    """Work whose row is not certain, and what the instructor chose for it, if anything."""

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
    """`rows` has each student's place among `people`, and `doubts` are by the student's place."""

    students: Sequence[Student]
    people: Sequence[Person]
    rows: dict[int, int] = field(default_factory=dict)
    doubts: dict[int, Doubt] = field(default_factory=dict)
    by_name: list[str] = field(default_factory=list)

    @property
    def is_settled(self) -> bool:
        return all(doubt.choice is not None for doubt in self.doubts.values())

    def by_identifiers(self) -> None:
        found = match(self.students, [person.student for person in self.people])
        self.rows = found.rows
        self.by_name = [label(self.students[at]) for at in sorted(found.by_name)]
        numbered = {one.student.identifiers.get("moodle_participant"): one for one in self.people}
        for at, student in enumerate(self.students):
            if at in found.doubtful:
                lines = [str(self.people[row].row.line) for row in found.doubtful[at]]
                rival = "" if len(lines) > 1 else ", but so could another submission"
                self._doubt(at, f"could be line {listing(lines, 'or')}{rival}")
            elif at not in self.rows:
                other = numbered.get(student.identifiers.get("moodle_participant", ""))
                cause = other and f"line {other.row.line} has that number, but another name"
                self._doubt(at, cause or "has no row")

    def by_making(self, made_for: Mapping[int, Student], strangers: Container[str]) -> None:
        """For a gradebook of our own. `made_for` has the student of each of its lines."""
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
        """Follow the instructor's choices. One that is only remembered may have lapsed."""
        for at, place in self.rows.items():
            row = self.people[place].student
            if at not in self.doubts and may_be_canvas_group(self.students[at], row):
                self._doubt(at, f"looks like a group's work, unless it is by {row.name} alone")
        wishes = {}
        for at, doubt in self.doubts.items():
            if (choice := choice_for(doubt.student, choices)) is not None:
                wishes[at] = choice
        # Work that is left out goes first, since its row may be wanted for other work.
        for at, choice in sorted(wishes.items(), key=lambda wish: wish[1] != IGNORE):
            student_id = self.students[at].id
            if not (trouble := self._follow(at, choice)):
                self.doubts[at] = self.doubts[at]._replace(choice=choice)
            elif student_id in insisted:
                raise GraderError(f"{student_id} cannot go to {choice}: {trouble}.")

    def _follow(self, at: int, choice: str) -> str:
        """What stands in the way, if anything."""
        if choice == IGNORE:
            self.rows.pop(at, None)
        elif choice != self.students[at].id or at not in self.rows:
            place = match([Student(choice)], [one.student for one in self.people]).rows.get(0)
            if place is None:
                return "no one row has that. Give the student's username, number or address"
            if place != self.rows.get(at) and place in self.rows.values():
                return "that student already has a submission. Leave one of them out"
            self.rows[at] = place
        return ""

    def _doubt(self, at: int, cause: str) -> None:
        self.doubts[at] = Doubt(self.students[at], cause, at in self.rows)
