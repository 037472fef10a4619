"""A question that asks for tests works in each command, from drafting to feedback."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from grader.results.folder import ResultsFolder
from grader.review.app import create_app
from grader.review.classroom import Classroom, Publisher, key_of
from grader.review.context import Sitting
from tests.fixtures.assignments import command
from tests.student_tests.assignments import IMPORT, THOROUGH, YEARS, set_up
from tests.support import run_grader, write_files

WEAK = f"{IMPORT}def test():\n    assert not leap(1900)\n"
SOURCES = {
    "years.py": YEARS["years.py"],
    "test_years.py": THOROUGH,
    "bugs/centuries.py": YEARS["bugs/centuries.py"],
    "bugs/never/years.py": "def leap(year):\n    return False\n",
}


def drafted(folder, *arguments):
    done = command("init", folder / "week", *arguments)
    assert done.exit_code == 0, done.output
    return yaml.safe_load((folder / "week/grading.yaml").read_text("utf-8"))["questions"]


def test_a_folder_with_wrong_versions_is_drafted_and_verifies(tmp_path):
    question = drafted(tmp_path, "--from", write_files(tmp_path / "old", SOURCES))["years"]
    assert question["criteria"]["bugs"] == {"marks": 2, "catches": "mistakes", "proportional": True}
    never = (tmp_path / "week/mistakes/years/never.py").read_text("utf-8")
    assert never.startswith('"""Test `leap` on more kinds of input."""')
    done = command("verify", "--rubric", tmp_path / "week/grading.yaml")
    assert done.exit_code == 0 and "always fail or always pass, earn nothing" in done.output


def test_with_no_wrong_version_the_draft_asks_for_mutants(tmp_path):
    files = {"years.py": "def leap(year):\n    return year != 1900\n", "test_years.py": WEAK}
    sources = [word for name in files for word in ("--from", write_files(tmp_path, files) / name)]
    question = drafted(tmp_path, *sources, "--student-tests")["years"]
    assert question["criteria"]["bugs"]["catches"] == "mutants"


def test_a_solution_alone_is_refused(tmp_path):
    source = write_files(tmp_path, SOURCES) / "years.py"
    done = command("init", tmp_path / "week", "--from", source, "--student-tests")
    assert done.exit_code and "years.py: has no file of tests" in done.output


def test_check50s_versions_that_another_python_compiled_are_refused(tmp_path):
    checks = 'import check50\n@check50.check()\ndef exists():\n    check50.exists("test_a.py")\n'
    source = write_files(tmp_path / "a", {"__init__.py": checks, "right.pyc": "old\n"})
    done = command("init", tmp_path / "week", "--from", source)
    assert done.exit_code and "right.pyc: was compiled by another version" in done.output


def test_verify_fails_model_tests_that_let_a_version_escape(tmp_path):
    done = command("verify", "--rubric", set_up(tmp_path, {**YEARS, "model.py": WEAK}).path)
    assert done.exit_code == 1 and "Escaped: bugs/millennia.py" in done.output


def test_verify_fails_a_question_with_no_model_tests(tmp_path):
    rubric = (
        "questions:\n  q:\n    student_tests: test_f.py\n    reference: f.py\n    mistakes: bugs\n"
        "    criteria: {bugs: {marks: 1, catches: mistakes}}\n"
    )
    same = '"""No test can catch this."""\ndef f(n):\n    return n + n\n'
    files = {"grading.yaml": rubric, "f.py": "def f(n):\n    return 2 * n\n", "bugs/a.py": same}
    done = command("verify", "--rubric", set_up(tmp_path, files).path)
    assert done.exit_code == 1 and "`model_tests: FILE`" in done.output


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    guesses = "".join(f"def test_{n}():\n    assert leap({n})\n" for n in (1, 2, 3))
    work = {"ann": THOROUGH, "ben": WEAK, "cyd": THOROUGH + guesses}
    files = {f"class/{name}/test_years.py": tests for name, tests in work.items()}
    folder = set_up(tmp_path_factory.mktemp("years"), {**YEARS, **files}).folder
    assert run_grader("grade", "class", "--jobs", "1", cwd=folder).returncode == 0
    return folder


def test_the_kit_has_no_version_and_leaves_the_marks_for_later(course, tmp_path, monkeypatch):
    monkeypatch.chdir(course)
    assert command("release", "--out", tmp_path / "kit").exit_code == 0
    kit = write_files(tmp_path / "kit", {"test_years.py": WEAK})
    with zipfile.ZipFile(next(kit.glob("*.whl"))) as wheel:
        contents = [wheel.read(name) for name in wheel.namelist()]
    contents += [path.read_bytes() for path in kit.rglob("*") if path.is_file()]
    for secret in (b"year % 400", b"year % SECRET", b"test_millennia"):
        assert not any(secret in content for content in contents)
    monkeypatch.chdir(kit)
    done = command("check", "test_years.py")
    assert done.exit_code == 0 and "decided later" in done.output


def test_a_starter_that_holds_the_model_tests_is_not_released(course, tmp_path, monkeypatch):
    rubric = YEARS["grading.yaml"].replace("    criteria", "    starter: start.py\n    criteria")
    monkeypatch.chdir(shutil.copytree(course, tmp_path / "course"))
    set_up(tmp_path / "course", {"grading.yaml": rubric, "start.py": THOROUGH})
    done = command("release")
    assert done.exit_code and "the model tests" in done.output


@pytest.mark.parametrize("format", ["text", "json", "junit", "github"])
def test_each_format_of_check_has_the_feedback(course, format, monkeypatch):
    monkeypatch.chdir(course)
    done = command("check", "class/ben/test_years.py", "--format", format)
    assert done.exit_code == 1 and "caught 1 of 2 wrong versions" in done.output


@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
def test_gradescope_gives_the_marks(course, tmp_path):
    assert run_grader("release", "--gradescope", "--out", tmp_path, cwd=course).returncode == 0
    shutil.unpack_archive(tmp_path / "autograder.zip", tmp_path / "source")
    write_files(tmp_path, {"submission/test_years.py": WEAK})
    start = [sys.executable, "-m", "grader.authoring.release.autograder"]
    subprocess.run([*start, tmp_path, tmp_path / "results.json"], check=True)
    tests = json.loads((tmp_path / "results.json").read_text("utf-8"))["tests"]
    (test,) = (test for test in tests if test.get("max_score"))
    assert (test["score"], test["max_score"]) == (2, 4)
    assert "SECRET" not in str(tests)


@pytest.mark.parametrize("search", ["fixes", "audit", "similar"])
def test_the_searches_run(course, search, monkeypatch):
    monkeypatch.chdir(course)
    done = command(search)
    assert done.exit_code == 0, done.output


def test_only_markers_see_which_version_escaped(course, monkeypatch):
    classroom = Classroom(ResultsFolder(course / "results"))
    app = create_app(Sitting(classroom, Publisher(classroom), "grace"), "secret", 80)
    client = app.test_client()
    client.get("/?token=secret")
    assert "several tests fail on the reference" in client.get("/").text
    assert "bugs/millennia.py" in client.get(f"/student/{key_of('ben')}").text
    monkeypatch.chdir(course)
    assert command("feedback").exit_code == 0
    (page,) = (path.read_text("utf-8") for path in (course / "results/export").rglob("ben*.html"))
    assert "Try 2000." in page and "millennia" not in page
