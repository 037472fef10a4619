"""The students in a table: a roster of the instructor's own, or a course site's gradebook."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.common.record import Student
from grader.intake.matching import own_name, squash
from grader.intake.tables import Table, TableRow, read_table
from grader.intake.tree import tidy

# Headings are compared in lower case, with only their letters and digits.
_HEADINGS = {
    "id": "id identifier userid",
    "username": "username user login loginid sisloginid netid",
    "login": "github githubusername githublogin",
    "email": "email emailaddress mail",
    "student_number": "studentid studentnumber studentno sid idnumber sisuserid orgdefinedid",
    "canvas_id": "canvasid canvasuserid",
    "moodle_participant": "moodleparticipant participant",
    "brightspace_id": "brightspaceid",
    "name": "name fullname student studentname",
    "first_name": "firstname first givenname forename",
    "last_name": "lastname last surname familyname",
    "team": "team teamname group groupname",
    "submitted": "submitted submittedat submissiontime datesubmitted timestamp "
    "lastmodifiedsubmission",
}
_KIND_OF = {heading: kind for kind, headings in _HEADINGS.items() for heading in headings.split()}
# In the order in which they serve as the id of a student who handed in nothing.
IDENTIFIERS = (
    *("id", "username", "login", "student_number", "email"),
    *("canvas_id", "moodle_participant", "brightspace_id"),
)
_PARTICIPANT = re.compile(r"\D+?\s*([0-9]+)")
# Canvas's gradebook has a row for its "student view", and rows about the columns.
_NOT_STUDENTS = ("points possible", "student, test", "test student")


class Person(NamedTuple):
    student: Student
    row: TableRow
    team: str
    submitted: str


def read_people_table(name: str, content: bytes) -> Table:
    return read_table(name, content, lambda heading: _kind(heading) is not None)


def columns(table: Table) -> dict[str, int]:
    """Where each known kind of column is. A site's own ids are told by the columns beside them."""
    found: dict[str, int] = {}
    for number, heading in enumerate(table.header):
        if kind := _kind(heading):
            found.setdefault(kind, number)
    squashed = set(map(_letters, table.header))
    if "id" in found and {"student", "section"} <= squashed:
        found["canvas_id"] = found.pop("id")
    elif "id" in found and {"identifier", "grade"} <= squashed:
        found["moodle_participant"] = found.pop("id")
    return found


def people(table: Table, where: dict[str, int]) -> Iterator[Person]:
    for row in table.body:
        cells = {kind: tidy(" ".join(row.cell(at).split())) for kind, at in where.items()}
        # Brightspace writes # before its identifiers, and spreadsheets ' before numbers.
        values = {kind: cells.get(kind, "").lstrip("#'") for kind in IDENTIFIERS}
        if participant := _PARTICIPANT.fullmatch(values["moodle_participant"]):
            values["moodle_participant"] = participant[1]
        identifiers = {kind: value for kind, value in values.items() if value}
        name = cells.get("name") or f"{cells.get('first_name', '')} {cells.get('last_name', '')}"
        name = name.strip()
        if "canvas_id" in where and " ".join(name.casefold().split()) in _NOT_STUDENTS:
            continue
        if any(map(_letters, (name, *identifiers.values()))):
            student = Student(next(iter(identifiers.values()), name), name, None, identifiers)
            yield Person(student, row, cells.get("team", ""), cells.get("submitted", ""))


class Teams:
    """Only work named for a team is the team's: a "group" may be no more than a tutorial group."""

    def __init__(self, listed: Sequence[Person]) -> None:
        self._members: dict[str, list[Person]] = {}
        for person in listed:
            if name := squash(person.team):
                self._members.setdefault(name, []).append(person)

    def named_by(self, student: Student) -> list[Person]:
        """The members of the team whose name this submission bears, if any."""
        names = map(squash, (own_name(student), student.identifiers.get("login", "")))
        return next(filter(None, map(self._members.get, names)), [])


def _kind(heading: str) -> str | None:
    return _KIND_OF.get(_letters(heading))


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()
