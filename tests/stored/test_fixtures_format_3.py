"""Fixtures of format 3: sets, arguments, odds, figures, prompts and versions. Never edit them."""

import shutil
from pathlib import Path

import grader as api


def test_they_tell_right_answers_from_wrong_with_no_reference(tmp_path):
    course = shutil.copytree(Path(__file__).parent / "fixtures-3", tmp_path / "course")
    shutil.rmtree(course / "bugs")
    for reference in course.glob("*.py"):
        reference.unlink()
    rubric = api.load_rubric(course / "grading.yaml")
    ann, bob = api.grade_class(rubric, course / "class", course / "results").submissions
    assert (ann.score, ann.max_score, bob.score, bob.pending) == (6, 6, 0, 0)
