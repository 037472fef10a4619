"""The first formats of `owners.json`, `written.json` and misdirected grades. Never edit them."""

import shutil
from pathlib import Path

import pytest

import grader as api
from tests.marks.course import Course


@pytest.fixture
def course(tmp_path):
    """The work called final was given to bo and exported, and was then given to cy."""
    return Course(shutil.copytree(Path(__file__).parent / "owners", tmp_path / "course"))


def test_the_decision_the_wrong_grade_and_our_own_file_are_remembered(course):
    rubric = api.load_rubric(course.path / "grading.yaml")
    results = api.grade_class(rubric, course.path / "class", course.path / "results", jobs=1)
    assert {result.id: result.score for result in results.submissions} == {"bo": 0, "cy": 3}
    said = course.run("export", "csv", "--out", "out.csv")
    assert "(bo) was sent 3" in said
    assert "Wrote" in course.run("export", "csv", "--out", "out.csv", "--column", "Marks")


def test_a_copy_of_the_table_still_shows_what_was_typed(course):
    table = (course.path / "results/grades.csv").read_text(encoding="utf-8")
    (course.path / "copy.csv").write_text(table, encoding="utf-8")
    course.run("mark", "cy", "high", "1", "--reason", "Copied.")
    assert "Nothing changed" in course.run("mark", "--csv", "copy.csv")
