"""Grading again replaces no later hand-in, no other assignment, and no file that is not ours."""

import pytest

import grader as api
from grader.grading.batch import Options, grade_into
from grader.report.publish import current_submissions, publish
from grader.results.folder import ResultsFolder
from grader.results.same_assignment import require_same_assignment
from tests.grading.toy import RIGHT, TWO_GROUPS, WRONG_FROM_3, toy_rubric
from tests.support import write_files


@pytest.fixture
def grade(tmp_path):
    """Writes some files, grades a path, and gives the first student's result."""
    toy_rubric(tmp_path)

    def run(path, files=None, rubric="grading.yaml", **options):
        write_files(tmp_path / path, files or {})
        folder, loaded = ResultsFolder(tmp_path / "results"), api.load_rubric(tmp_path / rubric)
        grade_into(folder, loaded, [tmp_path / path], Options(jobs=1, **options), publish)
        return next(current_submissions(folder))

    return run


@pytest.mark.parametrize("old", [{"ann.py": WRONG_FROM_3}, {"ann.zip": b"PK\x03\x04 damaged"}])
def test_replaced_work_comes_back_only_on_request(grade, tmp_path, old):
    first = grade("class", old).score
    grade("late", {"ann.py": RIGHT})
    toy_rubric(tmp_path, TWO_GROUPS.replace("[3, 5]", "[3, 6]"))
    kept = grade("class")
    assert (kept.score, [flag.kind for flag in kept.flags]) == (3, ["earlier_attempt"])
    assert grade("class", restore=["ann"]).score == first
    assert (grade("late").score, grade("class").flags) == (first, ())


def test_an_older_download_that_was_never_graded_replaces_nothing(grade):
    grade("new", {"doe_LATE_1234_90002_a.py": RIGHT})
    kept = grade("old", {"doe_1234_90001_a.py": WRONG_FROM_3})
    assert (kept.score, kept.student.late_on_site) == (3, True)


def test_a_student_may_hand_their_earlier_work_in_again(grade):
    for hour, code, score in (("09", RIGHT, 3), ("10", WRONG_FROM_3, 1), ("11", RIGHT, 3)):
        entry = f"HW_jdoe_attempt_2025-03-01-{hour}-00-00_a.py"
        assert grade(hour, {entry: code}).score == score


@pytest.mark.parametrize("name", ["grades.csv", "results.json", "feedback/ann.txt", "work/a"])
def test_a_folder_with_somebodys_own_files_is_refused(grade, tmp_path, name):
    write_files(tmp_path / "results", {name: "mine"})
    with pytest.raises(api.GraderError, match="was not written by grader"):
        grade("class", {"ann.py": RIGHT})
    assert [p.read_text() for p in (tmp_path / "results").rglob("*") if p.is_file()] == ["mine"]


def test_another_assignment_is_refused_and_a_new_title_is_not(grade, tmp_path):
    toy_rubric(tmp_path, top="title: HW1")
    grade("class", {"ann.py": RIGHT})
    toy_rubric(tmp_path, top="title: Homework 1")
    grade("class")
    text = (tmp_path / "grading.yaml").read_text().replace("Homework 1", "Homework 2")
    write_files(tmp_path, {"two.yaml": text})
    with pytest.raises(api.GraderError, match="holds the results of Homework 1"):
        grade("class", rubric="two.yaml")
    assert grade("class", rubric="two.yaml", same_assignment=True).score == 3


def test_an_untitled_rubric_that_is_rewritten_in_place_is_another_assignment(grade, tmp_path):
    grade("class", {"ann.py": RIGHT})
    rubric = tmp_path / "grading.yaml"
    renamed = rubric.read_text().replace("function: double", "function: halve")
    rubric.write_text(renamed)
    require_same_assignment(ResultsFolder(tmp_path / "results"), api.load_rubric(rubric))
    rubric.write_text(renamed.replace("range: [", "range: [-"))
    with pytest.raises(api.GraderError, match="other code to write and other criteria"):
        grade("class")
