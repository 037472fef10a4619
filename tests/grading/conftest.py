import pytest

from grader.grading import Grader
from tests.fixtures.assignments import generated
from tests.support import assess


@pytest.fixture
def exercise(tmp_path):
    """Makes a question with one group, and gives a function from a file to that group's finding."""
    graders = []

    def make(reference, cases, files=None, group=None, **keys):
        criteria = {"a": {"marks": 1, "cases": cases, **(group or {})}}
        rubric = generated(tmp_path, reference, files, criteria=criteria, **keys)
        graders.append(Grader(rubric))
        return lambda source: assess(source, "q", graders[-1]).findings["a"]

    yield make
    for grader in graders:
        grader.close()
