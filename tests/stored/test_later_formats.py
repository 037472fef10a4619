"""Fixtures of format 2, and the first format of the searches' files. They are never edited."""

import shutil
from pathlib import Path

import pytest

import grader as api
from grader.report.publish import publish
from grader.results.folder import ResultsFolder
from grader.results.insights import Insights
from grader.results.searches import changed_since, last_search


@pytest.fixture
def course(tmp_path):
    return shutil.copytree(Path(__file__).parent / "kinds-and-insights", tmp_path / "course")


def test_fixtures_of_steps_runs_and_arrays_still_grade(course):
    rubric = api.load_rubric(course / "grading.yaml")
    ann, bob = api.grade_class(rubric, course / "class", course / "again").submissions
    assert (ann.score, bob.score, ann.max_score) == (4, 1, 3)


def test_what_the_searches_found_opens(course):
    folder = ResultsFolder.open(course / "results")
    folder.results_json.unlink()
    publish(folder)
    _, bob = api.read_results(folder.path).submissions
    assert "2 * n" in bob.questions["double"].fix.code
    assert Insights(folder, "fingerprints").of(folder.record("ann"))


def test_what_was_last_searched_is_remembered(course):
    folder = ResultsFolder.open(course / "results")
    shutil.copy(Path(__file__).parent / "searched-1/searched-similar.json", folder.work)
    search, questions = last_search(folder, "similar"), folder.info.questions
    assert changed_since(search, "similar", folder.records(), questions) == set()
    assert changed_since(search, "similar", [folder.record("ann")], questions) == {"bob"}


def test_an_unfinished_grading_is_remembered(course):
    shutil.copy(course / "unfinished.json", course / "results")
    assert ResultsFolder.open(course / "results").unfinished() == {"bob": ("double",)}
