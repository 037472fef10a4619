"""Files as each released format wrote them. They are never edited: every release must open them."""

import shutil
from decimal import Decimal
from pathlib import Path

import pytest

import grader as api
from grader.report.publish import publish
from grader.results.folder import ResultsFolder
from tests.support import run_grader

RELEASED = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=RELEASED, ids=lambda path: path.name)
def course(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "course")


def assert_whole(results):
    ann, bob = results.submissions
    assert (ann.score, bob.score, bob.pending) == (Decimal("5.5"), Decimal("0.5"), 3)
    marking = ann.questions["double"].criteria["proof"].marking
    assert (marking.by, marking.comments) == ("ada", ("No argument.",))
    assert [item.given for item in marking.items] == [True, False]
    assert bob.questions["double"].mistake.hint == "You square it."


def test_results_records_and_marks_open(course):
    folder = ResultsFolder.open(course / "results")
    assert_whole(api.read_results(folder.path))
    folder.results_json.unlink()
    publish(folder)
    assert_whole(api.read_results(folder.path))
    assert folder.handed_in("ann") == {"ann.py": (course / "class" / "ann.py").read_bytes()}


def test_the_rubric_and_fixtures_still_grade_and_the_marks_still_hold(course):
    rubric = api.load_rubric(course / "grading.yaml")
    assert_whole(api.grade_class(rubric, course / "class", course / "results"))


def test_the_pack_merges_and_what_was_returned_is_remembered(course):
    assert run_grader("merge", "packs/grace.pack", cwd=course).returncode == 0
    run_grader("mark", "ann", "proof", "0", cwd=course, check=True)
    export = run_grader("export", "csv", "--allow-pending", "--dry-run", cwd=course)
    assert "5.5" in export.stdout
