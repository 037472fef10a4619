"""This module adds a roster's details to submissions, and lists those who handed in nothing."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.record import IDENTITY, NOT_ON_ROSTER, Flag, Student
from grader.common.text import clip, count, listing
from grader.intake.matching import match
from grader.intake.people import IDENTIFIERS, Person, Teams, columns, people, read_people_table
from grader.intake.submission import Submission
from grader.intake.tables import CsvTable, TableFile
from grader.intake.times import leading_numbers, parse_minutes, parse_time, sort_key

_NAMING = {*IDENTIFIERS, "name", "last_name"}
_NO_TIME = ("", "-", "n/a", "na", "none", "null")


def apply_roster(
    path: Path, roster: list[Person], submissions: list[Submission]
) -> tuple[list[Submission], list[str]]:
    """Add what the roster knows to each submission, and add those who handed in nothing.

    Return them all, and any notices for the instructor.
    """
    handed_in = [submission.student for submission in submissions]
    named = list(map(Teams(roster, handed_in).named_by, handed_in))
    submissions = list(map(_as_team, submissions, named))
    in_teams = {person.row.line for team in named for person in team}
    # Members who came from the roster need no matching, and a team's own name is nobody's.
    places = [
        (number, position)
        for number, submission in enumerate(submissions)
        if not named[number]
        for position in range(1 + len(submission.student.partners))
        if position or "team" not in submission.student.identifiers
    ]
    teams = [[submission.student, *submission.student.partners] for submission in submissions]
    found = match([teams[n][position] for n, position in places], [p.student for p in roster])

    flags: dict[int, list[Flag]] = defaultdict(list)
    by_name = []
    for at, (number, position) in enumerate(places):
        student = teams[number][position]
        if at in found.rows:
            teams[number][position] = _with_details(student, roster[found.rows[at]].student)
            by_name += [student.id] * (at in found.by_name)
        elif at in found.doubtful:
            lines = listing((str(roster[row].row.line) for row in found.doubtful[at]), "or")
            message = (
                f"{student.id} could be line {lines} of the roster, but the match is not the only "
                "one, so none was made."
            )
            flags[number].append(Flag(IDENTITY, message))
        else:
            flags[number].append(Flag(NOT_ON_ROSTER, f"{student.id} is not on the roster."))
    informed = [
        replace(
            submission,
            student=replace(team[0], partners=tuple(team[1:])),
            flags=(*submission.flags, *flags[number]),
        )
        for number, (submission, team) in enumerate(zip(submissions, teams, strict=True))
    ]

    doubtful = {row for rows in found.doubtful.values() for row in rows} - {*found.rows.values()}
    present = in_teams | {roster[row].row.line for row in (*found.rows.values(), *doubtful)}
    absent = [person for person in roster if person.row.line not in present]
    notices = []
    if by_name:
        notices.append(f"{path}: matched by name alone: {clip(listing(by_name), 400)}.")
    if doubtful:
        lines = listing(str(roster[row].row.line) for row in sorted(doubtful))
        notices.append(
            f"{path}: whether {count(len(doubtful), 'student')} handed in is not clear (line "
            f"{lines}). See the submissions flagged `identity`."
        )
    return informed + _absences(absent, {submission.student.id for submission in informed}), notices


def read_roster(path: Path) -> list[Person]:
    """Return each student of a roster once, with their time and extension."""
    table = read_people_table(TableFile.read(path, "--roster"))
    where = columns(table)
    if table.header_at is None and all(_is_bare_id(row.cells) for row in table.body):
        where = {"id": 0}
    if not _NAMING & where.keys():
        raise GraderError(
            f"{path}: no column says who the students are. Give it a header row with id, "
            "username, email, student number or name."
        )
    roster = [_with_extension(table, person) for person in people(table, where)]
    if not roster:
        raise GraderError(f"{path}: lists no students. Add a row for each, below the header.")
    return _without_repeats(_with_times(table, roster))


def _is_bare_id(cells: list[str]) -> bool:
    return len(cells) == 1 and not any(mark in cells[0].strip() for mark in ";\t| ")


def _without_repeats(roster: list[Person]) -> list[Person]:
    """Merge the rows of a student who is in two sections, or who handed in twice.

    The longest extension and the latest time count. Two rows with only a name may be two people.
    """
    rows: dict[object, list[Person]] = defaultdict(list)
    for person in roster:
        identifiers = tuple(person.student.identifiers.items())
        key = (identifiers, person.student.name, person.team) if identifiers else person.row.line
        rows[key].append(person)
    merged = []
    for own in rows.values():
        person = max(own, key=lambda row: row.student.extension_minutes or 0)
        times = filter(None, (row.student.submitted_at for row in own))
        student = replace(person.student, submitted_at=max(times, key=sort_key, default=None))
        merged.append(person._replace(student=student))
    return merged


def _with_extension(table: CsvTable, person: Person) -> Person:
    if person.extension is None:
        return person
    text = person.extension.casefold()
    minutes = 0 if text in (*_NO_TIME, "0") else parse_minutes(text)
    if minutes is None:
        raise GraderError(
            f"{table.name}: line {person.row.line}: “{clip(person.extension, 60)}” is not an "
            "extension. Write +48h, +2d or +90m. A new date for one assignment goes in the rubric."
        )
    return person._replace(student=replace(person.student, extension_minutes=minutes))


def _with_times(table: CsvTable, roster: list[Person]) -> list[Person]:
    day_first = _day_first(table, roster)
    timed = []
    for person in roster:
        if person.submitted.casefold() not in _NO_TIME:
            time = parse_time(person.submitted, day_first)
            if time is None:
                raise _bad_time(table, person, "is not a date and time that can be read")
            person = person._replace(student=replace(person.student, submitted_at=time))
        timed.append(person)
    return timed


def _day_first(table: CsvTable, roster: list[Person]) -> bool:
    """Return whether 01/03 is the first of March, as the column's other dates show."""
    dated = [(pair, person) for person in roster if (pair := leading_numbers(person.submitted))]
    day_first = any(first > 12 for (first, _), _ in dated)
    month_first = any(second > 12 for (_, second), _ in dated)
    if day_first == month_first:
        for (first, second), person in dated:
            if first != second:
                raise _bad_time(table, person, "may have the day or the month first")
    return day_first


def _bad_time(table: CsvTable, person: Person, cause: str) -> GraderError:
    return GraderError(
        f"{table.name}: line {person.row.line}: “{clip(person.submitted, 60)}” {cause}. Write "
        "times as 2025-03-01 23:59."
    )


def _as_team(submission: Submission, team: list[Person]) -> Submission:
    if not team:
        return submission
    student, name = submission.student, team[0].team
    times = (person.student.submitted_at for person in team)
    student = replace(
        student,
        name=name,
        identifiers={**student.identifiers, "team": name},
        submitted_at=student.submitted_at or next(filter(None, times), None),
        partners=tuple(person.student for person in team),
    )
    return replace(submission, student=student)


def _with_details(student: Student, listed: Student) -> Student:
    """Add a row's details to a student. The id stays, so that their marks are still found."""
    return replace(
        student,
        name=listed.name or student.name,
        identifiers={**listed.identifiers, **student.identifiers},
        submitted_at=student.submitted_at or listed.submitted_at,
        extension_minutes=listed.extension_minutes,
    )


def _absences(absent: list[Person], taken: set[str]) -> list[Submission]:
    missing = []
    for person in absent:
        student_id = person.student.id
        while student_id in taken:
            student_id += f" (line {person.row.line})"
        taken.add(student_id)
        student = replace(person.student, id=student_id, submitted_at=None, handed_in=False)
        missing.append(Submission(student))
    return missing
