"""No grade, zero or page reaches a student whose it is not."""

import csv
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from grader.common.record import Flag
from tests.export.test_gradebooks import BLACKBOARD, CANVAS, EMPTY, MOODLE
from tests.intake.layouts import WORKSHEETS, worksheet


@pytest.fixture
def export(grader):
    """Runs `grader export`, and gives what it said and the rows that it wrote."""

    def run(site, book, *flags, only=("--only", "takeaway")):
        if book:
            Path("book.csv").write_text(book, encoding="utf-8")
        given = ("--gradebook", "book.csv") if book else ()
        said = grader("export", site, *given, *only, *flags, "--allow-pending", "--out", "out.csv")
        with open("out.csv", encoding="utf-8-sig", newline="") as stream:
            return said, list(csv.reader(stream))

    return run


def column(rows, at=-1):
    return [row[at] for row in rows[-5:]]


@pytest.fixture
def stranger(folder, change_student):
    """Al's work as it would be if the roster had not known it."""

    def make(student_id, **fields):
        change_student("roeal_1235", id=student_id, name="", **fields)
        record = folder.record(student_id)
        folder.save_record(replace(record, flags=(Flag("not_on_roster", ""),)))

    return make


@pytest.mark.parametrize("legacy", [False, True], ids=["now", "with no stored maximum"])
@pytest.mark.parametrize("wanted", ["Takeaway", "Quiz"])
def test_a_grade_is_kept_only_from_the_same_column_and_maximum(export, folder, wanted, legacy):
    book = CANVAS.format(*EMPTY).replace("4.50", "").replace("5.00", "10")
    export("canvas", book.replace("10.00", "30"), "--column", "Takeaway", only=())
    if legacy:
        path = folder.path / "returned.json"
        stored = json.loads(path.read_bytes())
        stored["exports"][0].pop("maximum", None)
        path.write_text(json.dumps(stored), encoding="utf-8")
    _, rows = export("canvas", book, "--column", wanted, "--scale", "--keep-higher", only=())
    assert (rows[-5][5], rows[-3][5]) == ("8.33", "1.33")


def test_a_grade_for_more_questions_is_not_kept_for_fewer(export):
    export("csv", None, only=())
    _, rows = export("csv", None, "--keep-higher")
    assert [row[5] for row in rows[1:4]] == ["10", "4", "8"]


def test_an_earlier_grade_is_never_kept_above_a_lowered_maximum(export, folder):
    export("csv", None)
    folder.info.rubric["questions"]["takeaway"]["criteria"]["large"]["marks"] = 1
    folder.save_info(folder.info)
    assert export("csv", None, "--keep-higher")[1][1][5:] == ["9", "9"]


def test_no_zero_after_a_late_file_that_was_graded_without_the_roster(export, change_student):
    change_student("roeal_1235", id="maxi", name="", site=None, identifiers={})
    assert "0" not in [row[5] for row in export("csv", None, "--zero-missing")[1]]


def test_no_zero_while_some_work_is_not_on_the_roster(export, stranger):
    stranger("maxi", site=None, identifiers={})
    said, rows = export("csv", None, "--zero-missing")
    assert {row[0]: row[5] for row in rows if row[0][0] == "m"} == {"maxi": "8", "mmoe": ""}
    assert "No zeros were given" in said
    _, rows = export("csv", None, "--zero-missing", "--assign", "maxi=mmoe@example.edu")
    assert {row[0]: row[5] for row in rows if row[0][0] == "m"} == {"mmoe": "8"}


@pytest.mark.parametrize("group", ["owls", "roeandmoe"])
@pytest.mark.parametrize("book", [CANVAS.format(*EMPTY), None], ids=["gradebook", "none"])
def test_no_zero_for_what_may_be_a_canvas_groups_teammate(export, change_student, group, book):
    change_student("roeal_1235", id=f"{group}_1235")
    said, rows = export("canvas", book, "--zero-missing")
    assert {row[1]: row[-1] for row in rows if row[1] in ("1235", "1237")} == {
        "1235": "8",
        "1237": "",
    }
    assert "looks like a group's work" in said
    _, rows = export("canvas", book, "--zero-missing", "--assign", f"{group}_1235=1235")
    assert [row[-1] for row in rows if row[1] == "1237"] == ["0"]


def test_canvass_test_student_blocks_nothing(export, stranger):
    stranger("studenttest_9", identifiers={"canvas_id": "9"})
    _, rows = export("canvas", CANVAS.format(*EMPTY), "--zero-missing")
    assert column(rows) == ["10", "0", "4", "0", ""]
    _, rows = export("canvas", None, "--zero-missing")
    zeros = [row[1] for row in rows if row[-1] == "0"]
    assert (zeros, "9" in [row[1] for row in rows]) == (["1237"], False)


def test_work_that_is_left_out_stays_so_and_earns_its_student_no_zero(export, stranger):
    stranger("guest_77", identifiers={"canvas_id": "77"})
    book = CANVAS.format(*EMPTY)
    assert column(export("canvas", book, "--zero-missing")[1]) == ["10", "", "4", "", ""]
    export("canvas", book, "--ignore", "guest_77")
    said, rows = export("canvas", book, "--zero-missing")
    assert column(rows) == ["10", "0", "4", "0", ""]
    assert "guest_77: left out" in said
    book += "Guest,77,,,A,,,\n"
    assert column(export("canvas", book, "--zero-missing")[1])[-1] == ""
    assert column(export("canvas", book, "--assign", "guest_77=guest_77")[1])[-1] == "8"


def test_work_can_take_the_row_of_other_work_that_is_left_out(export, change_student):
    change_student("roeal_1235", id="zebras_1235")
    change_student("poezoë_1236", id="guest_77", name="", identifiers={"canvas_id": "77"})
    choices = ("--assign", "guest_77=aroe", "--ignore", "zebras_1235")
    assert column(export("canvas", CANVAS.format(*EMPTY), *choices)[1]) == ["10", "4", "", "", ""]


@pytest.mark.parametrize(
    ("choice", "says"),
    [("guest=nobody", "no one row"), ("guest=jdoe", "already has"), ("guest", "SUBMISSION=")],
)
def test_a_choice_that_cannot_be_followed(grader, stranger, choice, says):
    stranger("guest", site=None, identifiers={})
    assert says in grader("export", "csv", "--only", "takeaway", "--assign", choice, status=2)


@pytest.mark.parametrize("names", ["Student", "LastName,FirstName"])
def test_canvas_gets_no_column_but_the_identities_and_ours(export, names):
    split = "," * names.count(",")
    book = (
        f"{names},ID,SIS User ID,SIS Login ID,Integration ID,Section,Quiz (1),Takeaway (2),Total\n"
        f"Points Possible{split},,,,,,5,10,(read only)\nDoe{split} Jane,1234,,jdoe,i,A,4,,9\n"
    )
    _, rows = export("canvas", book)
    assert [row[-3:] for row in rows] == [
        ["Integration ID", "Section", "Takeaway (2)"],
        ["", "", "10"],
        ["i", "A", "10"],
    ]


@pytest.mark.parametrize("language", WORKSHEETS)
def test_a_moodle_worksheet_in_any_language(export, language):
    book = worksheet(language)
    export("moodle", book.format(*EMPTY))
    assert Path("out.csv").read_text(encoding="utf-8") == book.format(10, 8, 4)
    _, rows = export("moodle", book.format(*EMPTY).replace("10,00", "5,00"), "--scale")
    assert rows[1][5] == "5"


def test_a_worksheet_that_names_another_assignment_is_asked_about(grader):
    Path("book.csv").write_text(MOODLE.format(*EMPTY).replace(",Grade,", ",Grade (Midterm),"))
    command = ("export", "moodle", "--gradebook", "book.csv", "--only", "takeaway")
    assert "“Grade (Midterm)”, choose it with --column" in grader(*command, status=2)
    assert "Wrote 3 grades" in grader(*command, "--column", "Grade")


def test_a_second_upload_to_moodle_is_told_of_the_box(export):
    said = [export("moodle", MOODLE.format(*EMPTY))[0] for _ in range(2)]
    assert ["Allow updating records" in one for one in said] == [False, True]


def test_a_blackboard_percentage_column_is_warned_of(export):
    book = BLACKBOARD.format(*EMPTY)
    assert "percentage" not in export("blackboard", book)[0]
    assert "percentage" in export("blackboard", book.replace("Pts: 10]", "Pts: 10 Percentage]"))[0]


def test_moodle_feedback_goes_to_no_number_that_the_roster_does_not_know(grader, stranger):
    stranger("Owls_51", site="moodle", identifiers={"moodle_participant": "51"})
    assert "Owls_51" in grader("feedback", "moodle", "--out", "f.zip")
    with zipfile.ZipFile("f.zip") as pages:
        assert [name[:4] for name in pages.namelist()] == ["Jane", "Zoë "]


def test_feedback_lists_those_who_handed_in_nothing(grader):
    assert "Max Moe (mmoe)" in grader("feedback", "canvas")


def test_revealed_answers_never_take_the_safe_pages_place(grader):
    grader("feedback", "canvas")
    safe = Path("results/export/canvas-feedback.zip").read_bytes()
    assert "canvas-feedback-revealed.zip" in grader("feedback", "canvas", "--reveal")
    assert Path("results/export/canvas-feedback.zip").read_bytes() == safe


def test_a_page_shows_the_written_answer(grader):
    grader("feedback")
    page = Path("results/export/feedback/doejane_1234.html").read_text(encoding="utf-8")
    assert "There are n steps: O(n)." in page


def test_no_name_commands_a_ci_runner(grader, change_student):
    change_student("doejane_1234", id="::error::x ##[error]y", name="", site_files=())
    change_student("mmoe", name="::error::z")
    said = grader("export", "csv", status=2) + grader("feedback", "canvas")
    said += grader("export", "csv", "--allow-pending") + grader(
        "export", "csv", "--only", "takeaway"
    )
    assert "error" in said
    assert " ::error" not in said
    assert "##[error" not in said


@pytest.mark.parametrize("command", [("export", "csv", "--allow-pending"), ("feedback",)])
def test_nothing_is_sent_while_a_record_is_lost(grader, folder, command):
    folder.record_path("roeal_1235").unlink()
    assert "not fit to send" in grader(*command, status=2)


def test_stale_marks_are_named(export, folder):
    folder.save_record(replace(folder.record("roeal_1235"), flags=(Flag("stale", ""),)))
    assert "stale: roeal_1235" in export("csv", None)[0]


def test_canvas_sends_no_page_to_an_uploader_whose_work_it_is_not(export, grader):
    export("canvas", CANVAS.format(*EMPTY))
    said, rows = export("canvas", CANVAS.format(10, 8, 4), "--assign", "roeal_1235=mmoe")
    assert column(rows) == ["10", "", "4", "8", ""]
    assert "Al Roe (roeal_1235) was sent 8" in said
    grader("feedback", "canvas", "--out", "f.zip")
    with zipfile.ZipFile("f.zip") as pages:
        assert [name for name in pages.namelist() if "1235" in name] == []
