"""This module reads the students in a roster, or in a course site's gradebook."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.common.record import Student
from grader.intake.matching import letters, may_be_canvas_group, own_name
from grader.intake.tables import CsvTable, TableFile, TableRow, read_table
from grader.intake.times import parse_time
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
    "team": "team teamname group groupname gruppe groupe grupo groep gruppo",
    "extension": "extension standingextension",
    "submitted": "submitted submittedat submissiontime datesubmitted timestamp "
    "lastmodifiedsubmission datetime",
}
_KIND_OF = {heading: kind for kind, headings in _HEADINGS.items() for heading in headings.split()}
# In the order in which they serve as the id of a student who handed in nothing.
IDENTIFIERS = (
    *("id", "username", "login", "student_number", "email"),
    *("canvas_id", "moodle_participant", "brightspace_id"),
)
# A download's number may be a group's. This shows that a list confirmed it as a person's.
ON_WORKSHEET = "moodle_identifier"
_PARTICIPANT = re.compile(r"(\D+)([0-9]+)")
_QUALIFIED = re.compile(r"(.+?) ?[(（](.+)[)）]")
_MAXIMUM = re.compile(r"[0-9][0-9., ]*")
# Canvas's gradebook has a row for its "student view", and rows about the columns.
_NOT_STUDENTS = ("points possible", "student, test", "test student")


class Person(NamedTuple):
    student: Student
    row: TableRow
    team: str
    submitted: str
    extension: str | None


def read_people_table(file: TableFile) -> CsvTable:
    table = read_table(file, lambda heading: _kind(heading) is not None)
    if table.header_at is None:
        foreign = read_table(file, lambda heading: bool(_QUALIFIED.fullmatch(heading)))
        if worksheet_grades(foreign) is not None:
            return foreign
    return table


def columns(table: CsvTable) -> dict[str, int]:
    """Return where each known kind of column is.

    A site's own ids are recognised by the columns beside them.
    """
    found: dict[str, int] = {}
    for number, heading in enumerate(table.header):
        if kind := _kind(heading):
            found.setdefault(kind, number)
    squashed = set(map(letters, table.header))
    named_by_canvas = "student" in squashed or table.header[:3] == ["LastName", "FirstName", "ID"]
    if "id" in found and named_by_canvas and "section" in squashed:
        found["canvas_id"] = found.pop("id")
    elif (grades := worksheet_grades(table)) is not None:
        found["moodle_participant"] = found.pop("id", 0)
        found = {**_worksheet_columns(table, grades), **found}
    elif "id" in found and {"identifier", "grade"} <= squashed:
        found["moodle_participant"] = found.pop("id")
    return found


def worksheet_grades(table: CsvTable) -> int | None:
    """Return the column of grades, if the table is shaped like Moodle's worksheet.

    Each id is one word and a number. "Last modified (grade)" names the column, or else it is the
    one before the maximum, which is the same in every row.
    """
    header = [heading.casefold() for heading in table.header]
    ids = next((at for at, heading in enumerate(header) if _kind(heading) == "id"), 0)
    words = {found and found[1] for found in map(_PARTICIPANT.fullmatch, _cells(table, ids))}
    if not header or _kind(header[ids]) not in ("id", None) or len(words) != 1 or None in words:
        return None
    dates = _dates(table)
    named = {found[2] for found in map(_QUALIFIED.fullmatch, header) if found}
    named |= {"grade"} if header[ids] == "identifier" else set()
    for at, heading in enumerate(header):
        if heading.partition(" (")[0] in named:
            return at
    for at in reversed(range(2, dates[0] if dates else 0)):
        first, *others = set(_cells(table, at))
        if not others and _MAXIMUM.fullmatch(first):
            return at - 1
    return None


def _worksheet_columns(table: CsvTable, grades: int) -> dict[str, int]:
    found: dict[str, int] = {}
    for at in range(1, grades):
        cells = _cells(table, at)
        if any("@" in cell for cell in cells):
            found.setdefault("email", at)
        elif _kind(table.header[at]) or table.header[at].startswith("Stat"):
            continue
        elif at == 1 and 2 * len(set(cells)) > len(cells):
            found["name"] = at
        elif at == grades - 1:
            found["team"] = at
    # Moodle writes months in its own language. Times that cannot all be read cost nobody.
    for at in _dates(table)[:1]:
        if all(cell == "-" or parse_time(cell) for cell in _cells(table, at)):
            found["submitted"] = at
    return found


def _dates(table: CsvTable) -> list[int]:
    """Return the two "Last modified" columns, the submission's and the grade's, if present."""
    stems = [found and found[1] for found in map(_QUALIFIED.fullmatch, table.header)]
    return [at for at, stem in enumerate(stems) if stem and stems.count(stem) == 2]


def _cells(table: CsvTable, column: int) -> list[str]:
    """Return a column's cells, leaving out the rows that are only a remark."""
    return [row.cell(column) for row in table.body if any(row.cells[1:])]


def people(table: CsvTable, where: dict[str, int]) -> Iterator[Person]:
    for row in table.body:
        cells = {kind: tidy(" ".join(row.cell(at).split())) for kind, at in where.items()}
        # Brightspace writes # before its identifiers, and spreadsheets ' before numbers.
        values = {kind: cells.get(kind, "").lstrip("#'") for kind in IDENTIFIERS}
        values[ON_WORKSHEET] = values["moodle_participant"]
        if participant := _PARTICIPANT.fullmatch(values["moodle_participant"]):
            values["moodle_participant"] = participant[2]
        identifiers = {kind: value for kind, value in values.items() if value}
        name = cells.get("name") or f"{cells.get('first_name', '')} {cells.get('last_name', '')}"
        name = name.strip()
        if "canvas_id" in where and " ".join(name.casefold().split()) in _NOT_STUDENTS:
            continue
        if any(map(letters, (name, *identifiers.values()))):
            student = Student(next(iter(identifiers.values()), name), name, None, identifiers)
            team, submitted = cells.get("team", ""), cells.get("submitted", "")
            yield Person(student, row, team, submitted, cells.get("extension"))


class Teams:
    """This class finds the team that a submission belongs to.

    Only work named for a team is the team's: a "group" may be no more than a tutorial group.
    """

    def __init__(self, listed: Sequence[Person], handed_in: Sequence[Student]) -> None:
        self._uploaders = {person.identifiers.get("canvas_id") for person in handed_in} - {None}
        self._members: dict[str, list[Person]] = {}
        self._by_canvas_id = {
            person.student.identifiers.get("canvas_id"): person for person in listed
        }
        for person in listed:
            if name := letters(person.team):
                self._members.setdefault(name, []).append(person)

    def named_by(self, student: Student) -> list[Person]:
        """Return the members of the team that this work is named for, or is the only upload of."""
        member = self._by_canvas_id.get(student.identifiers.get("canvas_id", ""))
        if member and letters(member.team) and may_be_canvas_group(student, member.student):
            alike = self._members[letters(member.team)]
            team = [person for person in alike if _team_name(person) == _team_name(member)]
            ids = {person.student.identifiers.get("canvas_id") for person in team}
            if len(ids & self._uploaders) == 1:
                return team
        names = map(letters, (own_name(student), student.identifiers.get("login", "")))
        team = next(filter(None, map(self._members.get, names)), [])
        if student.site == "moodle" and len(set(map(_team_name, team))) > 1:
            team = [
                person for person in team if _in_moodle(person.team) == _in_moodle(student.name)
            ]
        # A site's download calls both "Lab 1/2" and "Lab 12" the same.
        return team if len(set(map(_team_name, team))) == 1 else []


def _team_name(person: Person) -> str:
    return re.sub(r"[\s_]", "", person.team.casefold())


def _in_moodle(team: str) -> str:
    """Return what a download keeps of a team's name, which tells "Lab 1.2" from "Lab 12"."""
    return re.sub(r"""[\s_&<>"`|':\\/?*]""", "", team.casefold())


def _kind(heading: str) -> str | None:
    return _KIND_OF.get(letters(heading))
