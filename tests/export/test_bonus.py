"""Bonus marks, in every report that leaves the grader."""

import csv
import json
import shutil
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from grader.intake.tables import TableFile
from grader.report.check import check_file, check_text
from grader.report.export.feedback import prepare_feedback
from grader.report.export.grades import ExportOptions, prepare_export
from grader.report.gradescope import results_json
from grader.report.junit import junit_xml
from grader.results.folder import ResultsFolder
from grader.rubric import load_rubric
from tests.marks.course import Course
from tests.support import write_files

RUBRIC = """\
format: 1
questions:
  size:
    function: size
    reference: reference.py
    criteria:
      plain: {marks: 4, cases: {values: [1, 2]}}
      negative: {marks: 2, bonus: true, cases: {values: [-1]}}
      style: {marks: 1, bonus: true, manual: true}
"""
RIGHT = "def size(n):\n    return abs(n)\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("bonus"))
    work = {"class/ann.py": RIGHT, "class/bo.py": "def size(n):\n    return n\n"}
    write_files(course.path, {"grading.yaml": RUBRIC, "reference.py": RIGHT, **work})
    course.run("fixtures")
    course.run("grade", "class", "--jobs", "1")
    return course


def check(course, name):
    return check_file(load_rubric(course.path / "grading.yaml"), course.path / "class" / name, ())


def test_a_failed_bonus_fails_nothing(course):
    outcome = check(course, "bo.py")
    assert outcome.headline == "Passed: 4 of the 4 marks decided so far."
    assert "wrong answer (bonus)" in check_text(outcome)
    assert "size(-1)" in check_text(outcome)
    suites = ElementTree.fromstring(junit_xml(outcome))
    assert (suites.get("failures"), suites.get("skipped")) == ("0", "2")


def test_an_earned_bonus_is_in_the_score_and_in_no_maximum(course):
    outcome = check(course, "ann.py")
    assert outcome.headline == "Passed: 4 of the 4 marks decided so far, and a bonus of 2."
    document = json.loads(results_json(outcome, outcome, ""))
    assert (document["score"], sum(one.get("max_score", 0) for one in document["tests"])) == (6, 4)
    assert "6 of 4" in document["output"]
    with course.folder.grades_csv.open(encoding="utf-8-sig") as stream:
        ann = next(csv.DictReader(stream))
    assert (ann["final_score"], ann["max_score"], ann["size.negative"]) == ("6", "4", "2")
    assert "(bonus)" in course.folder.feedback_path("ann").read_text(encoding="utf-8")
    page = prepare_feedback(course.folder).pages["ann.html"].decode()
    assert "includes a bonus of 2" in page
    assert page.count("(bonus)") == 2


@pytest.mark.parametrize(
    ("site", "book", "ann"),
    [
        ("canvas", "Student,ID,Section,Size (1)\nPoints Possible,,,10\nann,1,,\nbo,2,,\n", 15),
        ("blackboard", "Username,Size [Total Pts: 10] |1\nann,\nbo,\n", 15),
        ("brightspace", "Username,Size Points Grade <MaxPoints:10>\nann,\nbo,\n", 15),
        ("csv", "id,score,max_score\nann,,10\nbo,,10\n", 15),
        ("moodle", "Identifier,Full name,Grade,Maximum Grade\nP 1,ann,,10\nP 2,bo,,10\n", 10),
    ],
)
def test_a_bonus_passes_the_maximum_wherever_the_site_takes_that(course, site, book, ann):
    options = ExportOptions(scale=True, allow_pending=True)
    done = prepare_export(course.folder, site, TableFile("book.csv", book.encode()), options)
    assert done.grades == {"ann": Decimal(ann), "bo": Decimal(10)}
    assert any(("above 10" if ann > 10 else "ann with 15") in one for one in done.notices)


def test_a_total_late_penalty_takes_the_bonus_in_an_export_too(course, tmp_path):
    folder = ResultsFolder.open(shutil.copytree(course.folder.path, tmp_path / "results"))
    deadline = {"due": "2025-03-01 12:00", "penalty_per_day": 100}
    folder.save_info(replace(folder.info, rubric={**folder.info.rubric, "deadline": deadline}))
    ann = folder.record("ann")
    late = replace(ann.student, submitted_at=datetime(2025, 3, 3))
    folder.save_record(replace(ann, student=late))
    options = ExportOptions(allow_pending=True, allow_untimed=True)
    assert prepare_export(folder, "csv", None, options).grades["ann"] == 0
