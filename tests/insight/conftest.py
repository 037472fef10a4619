import shutil

import pytest

from tests.insight.course import ASSIGNMENT, STUDENTS
from tests.support import run_grader, write_files


@pytest.fixture(scope="session")
def searched(tmp_path_factory):
    """Graded and searched for fixes. `before` holds the results as they were in between."""
    place = write_files(tmp_path_factory.mktemp("searched"), ASSIGNMENT)
    write_files(place / "class", STUDENTS)
    for command in (["fixtures"], ["grade", "class"], ["fixes"]):
        if command == ["fixes"]:
            shutil.copytree(place / "results", place / "before")
        done = run_grader(*command, cwd=place)
        assert (done.returncode, done.stderr) == (0, "")
    return place


@pytest.fixture
def course(searched, tmp_path):
    """A copy to change, whose results name its own rubric."""
    place = shutil.copytree(searched, tmp_path / "course")
    info = place / "results/work/class.json"
    info.write_text(info.read_text().replace(searched.as_posix(), place.as_posix()))
    return place
