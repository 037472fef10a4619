"""A notebook's variables: one run serves every question, and no group disturbs another."""

import pytest
import yaml

from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.rubric import load_rubric
from grader.sandbox import Sandbox
from tests.support import notebook, write_files

CELLS = ["items = [3, 1, 2]", "total = sum(items)", "max = 7", "later = iter(items)"]
STEPS = {
    "items": "items.pop()\nitems",
    "total": "total",
    "max": "max",
    "again": "max(items), len(items)",
}


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    questions = {
        key: {
            "names": ["items" if key == "again" else key],
            "reference": "ref.ipynb",
            "criteria": {"a": {"marks": 1, "cpu": 0.3, "cases": {"steps": [steps]}}},
        }
        for key, steps in STEPS.items()
    }
    text = yaml.safe_dump({"questions": questions}, sort_keys=False)
    files = {"grading.yaml": text, "ref.ipynb": notebook(*CELLS)}
    rubric = load_rubric(write_files(tmp_path_factory.mktemp("v"), files) / "grading.yaml")
    generate_fixtures(rubric)
    with Grader(rubric) as opened:
        yield opened


def verdicts(grader, *cells):
    records = grader.assess({"hw.ipynb": notebook(*cells).encode()})
    return [record.findings["a"].verdict.value for record in records.values()]


def test_the_notebook_runs_once_for_all_its_questions(grader, monkeypatch):
    assert grader.sandbox.layers  # Proving them takes a job of its own.
    jobs, replies_to = [], Sandbox.replies_to
    monkeypatch.setattr(
        Sandbox, "replies_to", lambda box, job: jobs.append(job) or replies_to(box, job)
    )
    assert verdicts(grader, "import not_installed", *CELLS) == ["passed"] * 4
    assert len(jobs) == 1


def test_each_variable_has_its_own_verdict(grader):
    cells = ["items = [3, 1, 2]", "total = summ(items)", "max = 8"]
    assert verdicts(grader, *cells) == ["passed", "exception", "wrong_answer", "passed"]


def test_a_step_that_hangs_costs_only_its_own_group(grader):
    endless = (
        "class Slow(list):\n    def pop(self):\n        while True: pass\nitems = Slow([3, 1, 2])"
    )
    assert verdicts(grader, endless, *CELLS[1:]) == ["time_limit", "passed", "passed", "passed"]
