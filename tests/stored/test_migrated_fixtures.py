"""Fixtures of format 2 that use every channel of that format. They are never edited."""

import shutil
from decimal import Decimal
from pathlib import Path

import grader as api


def test_they_give_the_marks_and_hints_that_their_release_gave_with_no_reference(tmp_path):
    course = shutil.copytree(Path(__file__).parent / "channels-2", tmp_path / "course")
    for reference in ("total.py", "shapes.py"):
        (course / reference).unlink()
    rubric = api.load_rubric(course / "grading.yaml")
    ann, bob = api.grade_class(rubric, course / "class", course / "results").submissions
    assert (ann.score, bob.score) == (7, Decimal("1.33"))
    assert bob.questions["total"].mistake.hint == "Add the numbers; do not count them."
