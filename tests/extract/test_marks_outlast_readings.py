"""A mark that the first release stored stands when the same work is read in another way."""

import shutil
from dataclasses import replace
from pathlib import Path

import grader as api
from grader.extract.readings import Plan

RELEASED = Path(__file__).parents[1] / "stored" / "format-1"


def test_a_proof_goes_back_to_its_marker_only_when_the_student_changes_the_code(
    tmp_path, monkeypatch
):
    needed = Plan.needed

    def read_differently(plan):
        reading = needed(plan)
        return replace(reading, program=replace(reading.program, pieces=reading.program.pieces * 2))

    monkeypatch.setattr(Plan, "needed", read_differently)
    course = shutil.copytree(RELEASED, tmp_path / "course")
    work = course / "class" / "ann.py"
    original = work.read_text("utf-8")

    def marker_after(text):
        work.write_bytes(text.encode())
        rubric = api.load_rubric(course / "grading.yaml")
        ann, _ = api.grade_class(rubric, work.parent, course / "results", jobs=1).submissions
        marking = ann.questions["double"].criteria["proof"].marking
        return marking and marking.by

    assert marker_after(original) == "ada"
    assert marker_after("unrelated = 1\n" + original) == "ada"
    assert marker_after(original.replace("return", "return 0 +")) is None
