import pytest

from benchmarks.accuracy.measure import write_assignment
from grader.fixtures.generate import generate_fixtures
from grader.rubric import load_rubric
from grader.sandbox import Sandbox


@pytest.fixture(scope="session")
def problems(tmp_path_factory):
    """A rubric with fixtures for the problems that the labelled solutions answer."""
    rubric = load_rubric(write_assignment(tmp_path_factory.mktemp("problems")))
    generate_fixtures(rubric)
    return rubric


@pytest.fixture(scope="session")
def box():
    with Sandbox() as sandbox:
        yield sandbox
