"""Checking one file takes in the student's modules that it imports, and no other file."""

import pytest

from tests.fixtures.assignments import command, generated
from tests.support import notebook, write_files

RIGHT = "def f(n):\n    return 2 * n\n"
ONE_CASE = {"a": {"marks": 1, "cases": {"values": [4]}}}
WORK = "import math, tools\ndef f(n):\n    return tools.double(n)\n"


@pytest.mark.parametrize("work", [{"work.py": WORK}, {"work.ipynb": notebook(WORK)}])
def test_a_module_that_the_file_imports_is_checked_with_it(tmp_path, work):
    rubric = generated(tmp_path, RIGHT, criteria=ONE_CASE)
    others = {"tools.py": "from deep import double\n", "deep.py": "double = lambda n: n + n\n"}
    folder = write_files(
        tmp_path / "own", {**work, **others, "old.py": "def f(n):\n    return 0\n"}
    )
    done = command("check", folder / next(iter(work)), "--rubric", rubric.path)
    assert done.exit_code == 0, done.output
    assert "deep.py was checked with it" in done.output and "old.py" not in done.output


def test_the_reference_is_not_taken_for_a_module_of_the_students(tmp_path):
    rubric = generated(tmp_path, RIGHT, criteria=ONE_CASE)
    write_files(tmp_path, {"work.py": "import ref\ndef f(n):\n    return ref.f(n)\n"})
    assert command("check", tmp_path / "work.py", "--rubric", rubric.path).exit_code == 1
