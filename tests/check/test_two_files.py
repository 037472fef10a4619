"""In a homework of two files, a check speaks only of the file that it is given."""

import pytest

from grader.fixtures.generate import generate_fixtures
from grader.rubric import load_rubric
from tests.fixtures.assignments import command
from tests.support import write_files

RUBRIC = """
questions:
  double:
    function: double
    reference: ref/maths.py
    starter: starter/maths.py
    criteria: {a: {marks: 1, cases: {values: [1, 2]}}}
  age:
    program: age.py
    reference: ref/age.py
    criteria: {b: {marks: 2, cases: {runs: [{stdin: "7\\n"}]}}}
"""
DOUBLE, AGE, BLANK = "def double(n):\n    return 2 * n\n", "print(int(input()) + 1)\n", "# Here.\n"


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homework")
    files = {"ref/maths.py": DOUBLE, "ref/age.py": AGE, "starter/maths.py": "def double(n): ...\n"}
    write_files(folder, {"grading.yaml": RUBRIC, **files})
    generate_fixtures(load_rubric(folder / "grading.yaml"))
    return folder / "grading.yaml"


@pytest.mark.parametrize("ending", ["print(double(3))\n", "if double(3) = 6: pass\n"])
def test_a_file_of_functions_is_not_taken_for_the_program(rubric, tmp_path, ending):
    write_files(tmp_path, {"maths.py": DOUBLE + ending})
    said = command("check", tmp_path / "maths.py", "--rubric", rubric).stdout
    assert "Passed: 1 of the 1 mark" in said
    assert "Not checked: age (2 marks)" in said


def test_a_blank_program_is_not_told_to_hold_the_functions(rubric, tmp_path):
    write_files(tmp_path, {"age.py": BLANK})
    said = command("check", tmp_path / "age.py", "--rubric", rubric).stdout
    assert "Fix this first (age: b)" in said
    assert "Not checked: double (1 mark)" in said


def test_a_program_beside_its_blank_file_is_found_under_another_name(rubric, tmp_path):
    write_files(tmp_path, {"age.py": BLANK, "main.py": AGE, "maths.py": DOUBLE})
    said = command("check", tmp_path, "--rubric", rubric).stdout
    assert "Passed: 3 of the 3 marks" in said
    assert "main.py was taken for age.py" in said


def test_a_written_answer_does_not_pass_a_file_of_empty_stubs(rubric, tmp_path):
    with_prose = rubric.with_name("with_prose.yaml")
    with_prose.write_text(RUBRIC + "  why: {criteria: {c: {marks: 1, written: Q4}}}\n")
    write_files(tmp_path, {"maths.py": "def double(n): ...\n\n# Q4\n# Since it adds n twice.\n"})
    checked = command("check", tmp_path, "--rubric", with_prose)
    assert checked.exit_code == 1
    assert "Fix this first (double: a)" in checked.stdout
    assert "Decided later: 1 mark by a person" in checked.stdout
