import pytest

from tests.marks.course import Course


@pytest.fixture(scope="session")
def graded_course(tmp_path_factory):
    return Course.make(tmp_path_factory.mktemp("graded"))


@pytest.fixture
def course(graded_course, tmp_path):
    return graded_course.copy(tmp_path / "course")
