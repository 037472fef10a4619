"""This module makes an empty gradebook from the results, for an instructor who gives none."""

import re
from collections.abc import Sequence
from decimal import Decimal

from grader.common.errors import GraderError
from grader.common.record import Student
from grader.common.text import csv_lines, csv_text, marks_text
from grader.intake.people import ON_WORKSHEET
from grader.intake.tables import TableFile
from grader.report.export.gradebook import LAYOUTS, Gradebook

_NEW_COLUMN = "Without --gradebook, {} takes a title that it does not know for a new column."
NEEDS_WORKSHEET = (
    "These results do not have Moodle's numbers for the students: a number in its download may be "
    "a group's, which Moodle would take for another student's. In the assignment, choose "
    "“Download grading worksheet”."
)
CAUTIONS = {
    "canvas": _NEW_COLUMN.format("Canvas"),
    "blackboard": "Without --gradebook, Blackboard makes a new text column, unless --column is "
    "the whole heading with its |number.",
    "brightspace": _NEW_COLUMN.format("Brightspace"),
}


def blank_gradebook(
    site: str, students: Sequence[Student], title: str, maximum: Decimal
) -> tuple[Gradebook, dict[int, Student]]:
    """Return the gradebook, and the student of each of its lines."""
    out_of = marks_text(maximum)
    heading = csv_text(_heading(site, " ".join(title.split()), out_of))
    header = {
        "canvas": ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", heading],
        "moodle": ["Identifier", "Full name", heading, "Maximum Grade", "Last modified (grade)"],
        "blackboard": ["Username", heading],
        "brightspace": ["OrgDefinedId", "Username", heading, "End-of-Line Indicator"],
        "csv": ["id", "name", "username", "email", "student_number", heading, "max_score"],
    }[site]
    listed = [(student, row) for student in students if (row := _row(site, student, out_of))]
    rows = [row for _, row in listed]
    if not rows and site == "moodle":
        raise GraderError(f"{NEEDS_WORKSHEET} Give it as --gradebook.")
    if not rows:
        raise GraderError(
            f"These results do not say who the students are in {LAYOUTS[site].title}. Give "
            f"--gradebook, from {LAYOUTS[site].source}."
        )
    if site == "canvas":
        rows.insert(0, ["Points Possible", "", "", "", "", out_of])
    # Excel needs the byte-order mark for accents; the sites' own imports do not.
    content = csv_lines([header, *rows]).encode("utf-8-sig" if site == "csv" else "utf-8")
    book = Gradebook.read(TableFile(site, content), site, heading)
    lines = (row.line for row in book.table.rows[-len(listed) :])
    return book, {line: student for line, (student, _) in zip(lines, listed, strict=True)}


def _heading(site: str, title: str, out_of: str) -> str:
    if site == "moodle":
        return "Grade"
    if site == "blackboard" and not re.search(r"\|[0-9]+$|\[Total Pts", title):
        return f"{title} [Total Pts: {out_of} Score]"
    if site == "brightspace" and " Points Grade" not in title:
        return f"{title} Points Grade <Numeric MaxPoints:{out_of}>"
    return title


def _row(site: str, student: Student, out_of: str) -> list[str] | None:
    """Return a student's row, or None if the site could not tell them from anyone else."""
    known = {kind: csv_text(value) for kind, value in student.identifiers.items()}
    name, number = csv_text(student.name), known.get("student_number", "")
    username = known.get("username", "")
    if site == "csv":
        email = known.get("email", "")
        return [csv_text(student.id), name, username, email, number, "", out_of]
    if site == "moodle":
        participant = ON_WORKSHEET in known and known.get("moodle_participant")
        return [f"Participant {participant}", name, "", out_of, ""] if participant else None
    if not username and student.site is None:
        username = csv_text(student.id)
    if site == "canvas":
        keys = [known.get("canvas_id", ""), number, username]
        return [name or csv_text(student.id), *keys, "", ""] if any(keys) else None
    if site == "blackboard":
        return [username, ""] if username else None
    return [number, username, "", "#"] if number or username else None
