"""Filling in each site's gradebook. In these files `{}` marks the cells that are filled."""

import csv
import io
import re
from dataclasses import replace
from datetime import datetime

import pytest

from grader.common.errors import GraderError
from grader.common.record import Student
from grader.intake.tables import TableFile
from grader.report.export.grades import ExportOptions, prepare_export

CANVAS = '''\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),Takeaway (12),Final Score
,,,,,Manual Posting,,
    Points Possible,,,,,5.00,10.00,(read only)
"Doe, Jane",1234,0071,jdoe,A,4.50,{},90.00
"Roe, Al ""Ace""",1235,0072,aroe,A,EX,{},
"Poe, Zoë",1236,0073,zpoe,A,,{},
"Moe, Max",1237,0074,mmoe,A,,,
"Student, Test",9,,x,A,,,
'''
MOODLE = """\
Identifier,"Full name",Grade,"Maximum Grade","Grade can be changed","Feedback comments"
"Participant 51","Jane Doe",{},10.00,Yes,"two
lines, kept"
"Participant 52","Al Roe",{},10.00,Yes,
"Participant 53","Zoe Poe",{},10.00,Yes,
"Participant 54","Max Moe",,10.00,Yes,
"""
BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"T [Total Pts: up to 10] |1"\t"Takeaway [Total Pts: 10] |2"
"Doe"\t"Jane"\t"jdoe"\t""\t"{}"
"Roe"\t"Al"\t"aroe"\t""\t"{}"
"Poe"\t"Zoë"\t"zpoe"\t""\t"{}"
"Moe"\t"Max"\t"mmoe"\t""\t""
"""
BRIGHTSPACE = """\
OrgDefinedId,Takeaway Points Grade <Numeric MaxPoints:10 Weight:5>,End-of-Line Indicator
#0071,{},#
#0072,{},#
#0073,{},#
#0074,,#"""
PLAIN = (
    "email;Grade\njdoe@example.edu;{}\naroe@example.edu;{}\nzpoe@example.edu;{}\nmmoe@example.edu\n"
)
BOOKS = {
    "canvas": CANVAS,
    "moodle": MOODLE,
    "blackboard": BLACKBOARD,
    "brightspace": BRIGHTSPACE,
    "csv": PLAIN,
}
EMPTY = ("", "", "")


@pytest.fixture
def export(folder):
    def prepare(site, book=None, **options):
        content = book.encode() if isinstance(book, str) else book
        file = TableFile("book.csv", content) if book is not None else None
        return prepare_export(
            folder, site, file, ExportOptions(**{"only": ("takeaway",), **options})
        )

    return prepare


def uploaded(book):
    """Canvas is sent neither the quiz nor the final score."""
    if "SIS User ID" not in book:
        return book
    return re.sub(r",[^,\n]*(,[^,\n]*),[^,\r\n]*(?=\r?\n)", r"\1", book)


@pytest.mark.parametrize("site", BOOKS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_one_column_is_filled_and_every_other_byte_is_kept(export, site, encoding, newline):
    book = BOOKS[site].replace("\n", newline)
    done = export(site, book.format(*EMPTY).encode(encoding))
    assert done.content == uploaded(book).format(10, 8, 4).encode(encoding)
    assert (len(done.unmatched_rows), done.doubts, done.changes) == (1, (), ())


def test_excusals_and_locked_grades_are_never_replaced(export):
    done = export("canvas", CANVAS.format("EX", "Entschuldigt", "Needs Grading"))
    assert done.content.decode() == uploaded(CANVAS).format("EX", "Entschuldigt", 4)
    assert len(done.kept) == 2
    locked = MOODLE.replace('Roe",{},10.00,Yes', 'Roe",{},10.00,No')
    assert export("moodle", locked.format(*EMPTY)).content.decode() == locked.format(10, "", 4)


def test_the_maximum_must_be_the_columns_unless_scaled(export):
    book = MOODLE.replace("10.00", '"3,30"')
    with pytest.raises(GraderError, match=r"out of 3\.3, but .* out of 10\."):
        export("moodle", book.format(*EMPTY))
    scaled = export("moodle", book.format(*EMPTY), scale=True)
    assert scaled.content.decode() == book.format('"3,3"', '"2,64"', '"1,32"')


def test_the_column_is_never_guessed(export):
    book = CANVAS.replace("Takeaway", "HW 2").format(*EMPTY)
    with pytest.raises(
        GraderError, match=r"“Quiz \(11\)” or “HW 2 \(12\)”, choose it with --column"
    ):
        export("canvas", book)
    assert export("canvas", book, column="hw 2").column == "HW 2 (12)"
    for closed in ("SIS User ID", "Final Score", "HW 3"):
        with pytest.raises(GraderError, match="has no column"):
            export("canvas", book, column=closed)


def test_a_plain_file_gains_a_column(export):
    done = export("csv", "username,note\njdoe,x\naroe\nnew,y\n", column='=HW, "1"')
    assert done.content.decode() == 'username,note,"\'=HW, ""1"""\njdoe,x,10\naroe,,8\nnew,y,\n'
    assert list(map(str, done.doubts)) == ["Zoë Poe (poezoë_1236): has no row"]
    assert done.unmatched_rows == ("new, line 4",)


def test_namesakes_are_listed_and_left_blank(export):
    done = export("csv", "name,grade\nJane Doe,\nJane Doe,\nRoe Al,\n", zero_missing=True)
    assert done.content.decode() == "name,grade\nJane Doe,\nJane Doe,\nRoe Al,8\n"
    assert "could be line 2 or 3" in done.doubts[0].cause
    assert any("No zeros were given" in notice for notice in done.notices)


def test_a_namesake_with_another_id_gets_nothing(export):
    book = CANVAS.replace("1234,0071,jdoe", "4321,0099,jdoe2")
    assert export("canvas", book.format(*EMPTY)).content.decode() == uploaded(book).format("", 8, 4)


def test_a_moodle_teams_number_is_not_a_participants(export, change_student):
    change_student("roeal_1235", name="The Owls", identifiers={"moodle_participant": "54"})
    assert export("moodle", MOODLE.format(*EMPTY)).content.decode() == MOODLE.format(10, "", 4)


def test_moodles_worksheet_says_who_is_in_a_team(export, change_student):
    change_student("roeal_1235", name="The Owls", identifiers={"moodle_participant": "51"})
    book = "Identifier,Full name,Group,Grade\nParticipant 7,A B,The Owls,{0}\n"
    book += "Participant 8,C D,The Owls,{0}\nParticipant 9,E F,The Bats,\n"
    assert export("moodle", book.format("")).content.decode() == book.format(8)


def test_numbers_as_a_spreadsheet_rewrites_them(export):
    book = "student number,score\n71.0,{}\n72,{}\n'0073,{}\n"
    done = export("csv", book.format("1.1E+01", "７", '"3,5"'))
    assert [change.before for change in done.changes] == [11, 7, 3.5]


def test_partners_share_a_grade(export, change_student):
    change_student("roeal_1235", partners=(Student("max", identifiers={"username": "mmoe"}),))
    done = export("blackboard", BLACKBOARD.format(*EMPTY))
    assert done.content.decode().endswith('"mmoe"\t""\t"8"\n')
    assert done.unmatched_rows == ()


def test_zeros_for_the_missing_only_when_told_and_never_over_a_grade(export):
    book = BRIGHTSPACE.format(*EMPTY) + "\n#0075,,#\n#0076,7,#\n#0077,EX,#\n"
    filled = export("brightspace", book, zero_missing=True).content.decode()
    assert filled.endswith("#0074,0,#\n#0075,0,#\n#0076,7,#\n#0077,EX,#\n")


def test_late_penalties_follow_only_and_can_be_left_to_the_site(export, folder, change_student):
    deadline = {"due": "2025-03-01 12:00", "penalty_per_day": 15}
    folder.save_info(replace(folder.info, rubric={**folder.info.rubric, "deadline": deadline}))
    change_student("roeal_1235", submitted_at=datetime(2025, 3, 1, 13))
    with pytest.raises(GraderError, match="how late the work was for 1 student: poezoë_1236"):
        export("csv")
    assert export("csv", allow_untimed=True).grades["roeal_1235"] == 6.5
    assert (
        export("csv", only=(), allow_pending=True, allow_untimed=True).grades["roeal_1235"] == 3.5
    )
    assert export("csv", late_penalty=False).grades["roeal_1235"] == 8


@pytest.mark.parametrize(
    ("site", "header", "jane"),
    [
        (
            "canvas",
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Takeaway"],
            ["Jane Doe", "1234", "0071", "jdoe", "", "10"],
        ),
        (
            "moodle",
            ["Identifier", "Full name", "Grade", "Maximum Grade", "Last modified (grade)"],
            ["Participant 51", "Jane Doe", "10", "10", ""],
        ),
        ("blackboard", ["Username", "Takeaway [Total Pts: 10 Score]"], ["jdoe", "10"]),
        (
            "brightspace",
            [
                *("OrgDefinedId", "Username"),
                *("Takeaway Points Grade <Numeric MaxPoints:10>", "End-of-Line Indicator"),
            ],
            ["0071", "jdoe", "10", "#"],
        ),
    ],
)
def test_without_a_gradebook_one_is_made(export, site, header, jane):
    done = export(site)
    rows = list(csv.reader(io.StringIO(done.content.decode())))
    assert rows[0] == header
    assert jane in rows
    assert sorted(done.grades.values()) == [4, 8, 10]


@pytest.mark.parametrize("name", ["=cmd|' /C calc'!A0", " @x;=1", "a\n=1", "Test Student"])
def test_no_name_becomes_a_formula_or_shifts_a_grade(export, change_student, name):
    change_student("doejane_1234", name=name)
    for site, key, column in (("csv", 0, 5), ("canvas", 1, 5)):
        rows = list(csv.reader(io.StringIO(export(site).content.decode("utf-8-sig"))))
        assert not any(cell.strip().startswith(("=", "@")) for row in rows for cell in row)
        assert [row[column] for row in rows if row[key].endswith("1235")] == ["8"]


@pytest.mark.parametrize(
    ("site", "book", "says"),
    [
        ("canvas", BRIGHTSPACE, "not a Canvas gradebook"),
        ("moodle", "", "not a Moodle gradebook"),
        ("blackboard", "Username,Notes\njdoe,\n", "no column for an assignment"),
        ("csv", "name,grade\n", "lists no students"),
        ("csv", "name,grade,id\nDoe, Jane,,jdoe\n", "line 2 has more cells"),
        ("csv", b"\xd0\xcf\x11\xe0", "Save it as CSV"),
    ],
)
def test_a_gradebook_that_cannot_be_used(export, site, book, says):
    with pytest.raises(GraderError, match=rf"book\.csv: .*{says}"):
        export(site, book)


def test_only_a_formula_that_is_not_escaped_is_warned_of(export, change_student):
    change_student("doejane_1234", name="=1+1")
    assert not any("formula" in notice for notice in export("csv").notices)
    assert any("formula" in note for note in export("csv", "username,note\njdoe,=1+1\n").notices)


@pytest.mark.parametrize(
    ("title", "fits"),
    [
        ("Midterm", False),
        ("Takeaway 2", False),
        ("Takeaway quiz", False),
        ("TAKEAWAY: stones", True),
    ],
)
def test_the_only_column_is_used_only_if_its_title_fits(export, title, fits):
    book = f"Student,ID,Section,{title} (5)\nPoints Possible,,,10\nJane Doe,1234,A,6\n"
    if not fits:
        with pytest.raises(GraderError, match="has no column “Takeaway”"):
            export("canvas", book)
    assert export("canvas", book, column=None if fits else title).grades == {"doejane_1234": 10}
