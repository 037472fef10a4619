"""Saying whose work a submission is: one stored decision, which everything follows."""

import csv
import shutil
from dataclasses import replace

import pytest

import grader as api
from grader.common.record import Student
from tests.grading.toy import RIGHT, WRONG_FROM_3, toy_rubric
from tests.marks.course import Course
from tests.support import read_submissions, write_files

ROSTER = "id,name\nann,Ann Roe\nbo,Bo Lin\ncy,Cy Poe\n"


def grade(course, path="class", roster="roster.csv"):
    rubric, place = api.load_rubric(course.path / "grading.yaml"), course.path
    return api.grade_class(
        rubric, place / path, place / "results", jobs=1, roster=roster and place / roster
    )


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    """Ann has 3. The work called final has 1, and 1 more from a marker."""
    course = Course(tmp_path_factory.mktemp("owners"))
    toy_rubric(course.path)
    files = {"class/ann.py": RIGHT, "class/final.py": WRONG_FROM_3, "roster.csv": ROSTER}
    write_files(course.path, files)
    grade(course)
    course.run("mark", "final", "high", "1", "--reason", "Nearly.")
    return course


@pytest.fixture
def course(graded_once, tmp_path):
    return graded_once.copy(tmp_path / "course")


def scores(course):
    results = read_submissions(course.path / "results").values()
    return {r["id"]: r["score"] if r["student"]["handed_in"] else None for r in results}


def export(course, *flags, book=None):
    """Return what was said, and the grades that were written."""
    if book:
        write_files(course.path, {"book.csv": book})
        flags += ("--gradebook", "book.csv")
    said = course.run("export", "csv", *flags)
    with (course.path / "results/export/csv-grades.csv").open(encoding="utf-8-sig") as stream:
        return said, {row["id"]: row["score"] for row in csv.DictReader(stream)}


def pages(course):
    course.run("feedback", "--out", "pages")
    return sorted(path.stem for path in (course.path / "pages").iterdir())


def test_results_marks_feedback_and_later_gradings_follow(course):
    assert export(course, "--assign", "final=bo")[1] == {"ann": "3", "bo": "2", "cy": ""}
    for roster in ("roster.csv", None):
        assert (scores(course), pages(course)) == ({"ann": 3, "bo": 2, "cy": None}, ["ann", "bo"])
        results = grade(course, roster=roster)
        assert not any(result.flags for result in results.submissions)
    assert course.folder.handed_in("bo") == {"final.py": WRONG_FROM_3.encode()}


def test_a_dry_run_stores_nothing(course):
    assert "Bo Lin (bo): 2" in course.run("export", "csv", "--assign", "final=bo", "--dry-run")
    assert scores(course) == {"ann": 3, "bo": None, "cy": None, "final": 2}


@pytest.mark.parametrize("name", ["final", "bo"])
def test_a_correction_takes_back_the_wrong_students_grade_and_page(course, name):
    export(course, "--assign", "final=bo", book="id,score\nann,\nbo,\ncy,\n")
    pages(course)
    uploaded = "id,score\nann,3\nbo,2\ncy,\n"
    said, grades = export(course, "--assign", f"{name}=cy", book=uploaded)
    assert "Bo Lin (bo) was sent 2" in said
    assert grades == {"ann": "3", "bo": "", "cy": "2"}
    assert (scores(course), pages(course)) == ({"ann": 3, "bo": None, "cy": 2}, ["ann", "cy"])
    assert "was sent 2" in export(course, book=uploaded)[0]
    said, grades = export(course, "--zero-missing", "--allow-lower", book=uploaded)
    assert (grades["bo"], "was sent" in said + export(course)[0]) == ("0", False)


def test_a_decision_can_be_taken_back(course):
    export(course, "--assign", "final=bo")
    assert "(bo) was sent 2" in export(course, "--assign", "final=final")[0]
    assert scores(course) == {"ann": 3, "bo": None, "cy": None, "final": 2}


@pytest.mark.parametrize("name", ["final", "ann"])
def test_work_is_left_out_of_everything_that_is_sent_until_that_is_undone(course, name):
    export(course, "--assign", "final=final")
    pages(course)
    assert "was sent" in export(course, "--ignore", name)[0]
    grade(course)
    course.run("export", "blackboard")
    assert name not in (course.path / "results/export/blackboard-grades.csv").read_text()
    said, grades = export(course)
    assert f"--assign {name}={name}" in said
    assert name not in {*grades, *pages(course)}
    assert name in {*export(course, "--assign", f"{name}={name}")[1]} & {*pages(course)}


def test_a_decision_to_leave_work_out_outlasts_an_export_that_is_refused(course):
    write_files(course.path, {"book.csv": "id,score,max_score\nann,,50\n"})
    course.run("export", "csv", "--ignore", "final", "--gradebook", "book.csv", status=2)
    assert pages(course) == ["ann"]
    assert export(course, "--assign", "final=bo")[1]["bo"] == "2"


TIMES = """\
id,name,submitted,extension
ann,Ann Roe,2030-03-04 12:00,
bo,Bo Lin,2030-03-03 12:00,
jm1,"James, Martin",2030-03-04 12:00,+2d
jm2,"Martin, James R.",2030-03-01 12:00,
"""


@pytest.mark.parametrize(
    ("work", "owner", "grade_sent"),
    [("final", "bo", "2.4"), ("ann", "bo", "2.4"), ("James Martin", "jm1", "2.7")],
)
def test_the_owners_time_and_extension_apply_at_once(tmp_path, work, owner, grade_sent):
    course = Course(tmp_path)
    toy_rubric(
        tmp_path, top="deadline: {due: 2030-03-01 23:59, timezone: UTC, penalty_per_day: 10}"
    )
    write_files(tmp_path, {f"class/{work}.py": RIGHT, "roster.csv": TIMES})
    grade(course)
    assert export(course, "--assign", f"{work}={owner}")[1][owner] == grade_sent
    for roster in (None, "roster.csv"):
        grade(course, roster=roster)
        assert export(course)[1][owner] == grade_sent
    write_files(tmp_path, {"roster.csv": f"id,submitted,extension\n{owner},2030-03-04 12:00,+9d\n"})
    for roster in ("roster.csv", None):
        grade(course, roster=roster)
        assert export(course)[1][owner] == "3"


def test_work_under_a_classmates_name_changes_hands_and_no_wrong_grade_is_kept(course):
    export(course)
    choices = ("--assign", "final=ann", "--assign", "ann=bo")
    assert "lower 1 grade" in course.run("export", "csv", *choices, "--keep-higher", status=2)
    assert export(course, *choices, "--allow-lower")[1] == {"ann": "2", "bo": "3", "cy": ""}
    grade(course)
    assert scores(course) == {"ann": 2, "bo": 3, "cy": None}


def test_the_owners_own_later_work_ends_the_decision(course):
    export(course, "--assign", "final=cy")
    write_files(course.path, {"late/cy.py": RIGHT})
    assert "final is no longer counted as theirs" in grade(course, "late").notices[0]
    grade(course)
    assert course.folder.handed_in("cy") == {"cy.py": RIGHT.encode()}
    assert "final" in scores(course)


def test_a_gradebook_that_knows_a_student_by_another_number_moves_nothing(course):
    book = "student number,score\n7,\n"
    write_files(course.path, {"book.csv": book})
    course.run("export", "csv", "--gradebook", "book.csv", "--assign", "ann=7")
    grade(course)
    assert scores(course) == {"ann": 3, "bo": None, "cy": None, "final": 2}
    assert "Wrote 1 grade" in course.run("export", "csv", "--gradebook", "book.csv")


def test_a_choice_that_the_last_release_remembered_becomes_a_decision(course):
    earlier = (
        '{"exports":[{"at":"2026-01-01T00:00:00+00:00","site":"csv","column":"score","questions":'
        '["double"],"grades":{"ann":"3","final":"2"},"assigned":{"final":"bo"}}],'
        '"files":["out.csv"],"format":1}'
    )
    write_files(course.path, {"results/returned.json": earlier})
    other = Course(shutil.copytree(course.path, course.path.with_name("other")))
    assert "was sent" not in export(course)[0]
    assert scores(course)["bo"] == 2
    assert "bo was sent 2" in export(other, "--assign", "final=cy")[0]


def test_no_page_replaces_a_file_that_is_not_as_it_was_written(course):
    pages(course)
    page = course.path / "pages/ann.html"
    page.write_bytes(page.read_bytes() + b"<p>Well done, Ann.</p>")
    assert "is already there" in course.run("feedback", "--out", "pages", status=2)
    assert b"Well done" in page.read_bytes()


def test_a_question_that_the_whole_class_skipped_is_asked_about(course):
    rubric = course.path / "grading.yaml"
    more = "  other:\n    function: other\n    reference: other.py\n    criteria:\n"
    more += "      c: {marks: 10, cases: {values: [1]}}\n"
    write_files(course.path, {"other.py": "def other(n):\n    return n\n"})
    rubric.write_text(rubric.read_text().rstrip() + "\n" + more)
    course.run("fixtures")
    grade(course)
    assert "out of 3, not 13" in course.run("export", "csv", status=2)
    assert export(course, "--without-unattempted")[1]["ann"] == "3"


def test_moodle_gets_nothing_until_its_worksheet_has_been_seen(course):
    shutil.rmtree(course.path / "results")
    sheet = (
        "Identifier,Full name,Group,Grade\nParticipant 12,Ann Roe,,\nParticipant 7,Bo Lin,Owls,\n"
    )
    write_files(course.path, {"moodle/Owls_12_assignsubmission_file/a.py": RIGHT, "ws.csv": sheet})
    grade(course, "moodle", roster=None)
    for command in ("export", "feedback"):
        assert "grading worksheet" in course.run(command, "moodle", status=2)
    grade(course, "moodle", roster="ws.csv")
    course.run("export", "moodle")
    written = (course.path / "results/export/moodle-grades.csv").read_text()
    assert '"Participant 7","Bo Lin","3"' in written
    assert '"Participant 12","Ann Roe",""' in written


def test_leaving_out_all_the_work_is_no_failure_to_match(course):
    assert export(course, "--ignore", "ann", "--ignore", "final")[1] == {"bo": "", "cy": ""}


def test_a_whole_team_is_left_out_by_its_name(course):
    write_files(course.path, {"teams.csv": "id,team\nann,\nbo,final\ncy,final\n"})
    grade(course, roster="teams.csv")
    assert export(course, "--ignore", "final")[1] == {"ann": "3"}
    assert export(course, "--assign", "final=final")[1] == {"ann": "3", "bo": "2", "cy": "2"}


def test_a_partner_can_be_named_and_shares_the_grade(course):
    record = course.folder.record("ann")
    student = replace(record.student, partners=(Student("nickname"),))
    course.folder.save_record(replace(record, student=student))
    assert export(course, "--assign", "nickname=cy")[1]["cy"] == "3"
    assert ("cy" in pages(course), "cy" in scores(course)) == (True, False)
