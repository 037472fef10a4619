"""Suites in `verify`, in the kit and in Gradescope's zip."""

import io
import zipfile

import pytest

from grader.authoring.release.gradescope import autograder_zip
from grader.authoring.release.selection import select_public
from grader.authoring.verify import verify
from grader.common.errors import GraderError
from grader.grading import Grader
from grader.kinds.suites import require_pytest
from grader.rubric import load_rubric
from tests.suites.support import findings, grader_for, write_assignment
from tests.support import write_files

SOLUTION = "def sign(n):\n    return 1 if n > 0 else 0\n"
PUBLIC = """\
from solution import sign
from helper import read
def test_it():
    for name in ["one"]:
        assert sign(5) == read(f"cases/{name}.txt")
"""
VISIBILITY = """\
from gradescope_utils.autograder_utils.decorators import visibility as seen
NOW, LATER = "visible", "after_published"
"""
FILES = {
    "solution.py": SOLUTION,
    "tests/test_public.py": VISIBILITY + PUBLIC.replace("def", "@seen(NOW)\ndef"),
    "tests/test_secret.py": PUBLIC.replace('f"cases/{name}.txt"', '"cases/secret.txt"'),
    "tests/test_mixed.py": VISIBILITY + PUBLIC.replace("def", "@seen(LATER)\ndef"),
    "tests/helper.py": "def read(path): return int(open(path).read())",
    "conftest.py": "",
    "cases/one.txt": "1",
    "cases/secret.txt": "1",
    "grades.csv": "",
}
CRITERIA = {
    "public": "tests/test_public.py",
    "secret": {"tests": "tests/test_secret.py", "hidden": True},
    "mixed": "tests/test_mixed.py",
}
QUESTION = {"function": "sign", "reference": "solution.py"}


def proofs(folder, files, criteria, **question):
    rubric = load_rubric(write_assignment(folder, files, criteria, **question))
    return {name: proof for _, name, proof in verify(rubric, ["q"])}


def test_the_kit_has_only_the_public_suite_and_grades_with_it(tmp_path):
    with grader_for(tmp_path / "course", FILES, CRITERIA, **QUESTION) as grader:
        kit = select_public(grader.assignment).edition.files
        names = zipfile.ZipFile(io.BytesIO(autograder_zip(grader.assignment, []))).namelist()
    released = {"tests/test_public.py", "tests/helper.py", "conftest.py", "cases/one.txt"}
    assert FILES.keys() & kit.keys() == released
    in_zip = {name for name in FILES if any(one.endswith(f"/{name}") for one in names)}
    assert in_zip == FILES.keys() - {"solution.py", "grades.csv"}
    with Grader(load_rubric(write_files(tmp_path / "kit", kit) / "grading.yaml")) as grader:
        found = findings(grader, SOLUTION)
    assert [one.verdict.value for one in found.values()] == ["passed", "pending", "pending"]


def test_a_public_suite_that_imports_a_hidden_one_is_not_released(tmp_path):
    files = {**FILES, "tests/test_public.py": "import test_secret"}
    refusal = pytest.raises(GraderError, match="holds hidden tests")
    with grader_for(tmp_path, files, CRITERIA, **QUESTION) as grader, refusal:
        select_public(grader.assignment)


def test_verify_runs_mutants_against_the_suite(tmp_path):
    found = proofs(tmp_path, FILES, {"public": "tests/test_public.py"}, **QUESTION)
    assert found["reference"].passed and found["suites"].passed and found["room"].passed
    assert not found["mutants"].summary.startswith("0 of")
    assert any("n >= 0" in one and "passes every test" in one for one in found["mutants"].details)


def test_verify_names_the_test_that_cannot_run_apart(tmp_path):
    files = {
        "model.py": "def size(path):\n    return open(path).read()\n",
        "t.py": "import work\ndef test_size(): assert work.size('in.txt')\ndef test_other(): work",
        "in.txt": "text",
    }
    (fault,) = proofs(tmp_path, files, {"it": "t.py"}, reference="model.py")["suites"].details
    assert all(one in fault for one in ("`test_size`", "PermissionError", "`isolated: false`"))


def test_a_python_without_pytest_is_refused_before_anything_is_graded(tmp_path):
    with grader_for(tmp_path, FILES, CRITERIA, **QUESTION) as grader:
        bare = type(grader.sandbox.interpreter)(
            **{**vars(grader.sandbox.interpreter), "packages": [str(tmp_path)]}
        )
        with pytest.raises(GraderError, match="pip install"):
            require_pytest(grader.assignment.rubric, bare)
