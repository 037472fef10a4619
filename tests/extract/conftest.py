import pytest

from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.rubric import load_rubric
from tests.extract.samples import GOOD, bundle_of, files_of
from tests.support import write_files

RUBRIC = """\
limits: {cpu: 0.4}
questions:
  total:
    function: total
    reference: total.py
    criteria:
      values: {marks: 1, cases: {calls: [[0], [1], [7], [1500]]}}
"""


@pytest.fixture(scope="session")
def grade(tmp_path_factory):
    """Grade work on `total` in the real sandbox, and give the question's record."""
    files = {"grading.yaml": RUBRIC, "total.py": GOOD}
    rubric = load_rubric(write_files(tmp_path_factory.mktemp("total"), files) / "grading.yaml")
    generate_fixtures(rubric)
    with Grader(rubric) as grader:
        handout = grader.assignment.tasks["total"].kind.handout

        def record(work, starter=None):
            vars(handout)["starter"] = starter and bundle_of(starter)
            return grader.assess(files_of(work))["total"]

        yield record


@pytest.fixture(scope="session")
def mark(grade):
    """The word `passed`, or else the verdict and its message."""

    def verdict(work, starter=None):
        finding = grade(work, starter).findings["values"]
        return f"{finding.verdict}: {finding.message}".removesuffix(": ")

    return verdict
