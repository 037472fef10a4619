import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.release.kits import FITS_THE_EXAMPLES, copy_of_kit
from tests.support import GOOD, RUBRIC, TAKEAWAY, notebook, write_files

WRONG = "def can_win(n):\n    raise ValueError('\\n::error::forged')\n"
LEAVES_A_MARK = "open(__file__ + '.ran', 'w')\ndef test_mine():\n    pass\n"


@pytest.fixture
def kit(tmp_path):
    return copy_of_kit(tmp_path)


def run_pytest(folder, *arguments, plugins=("grader", "timeout")):
    """With only these two plugins, by their entry points: the others are slow to load."""
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    return subprocess.run(
        [sys.executable, "-m", "pytest", *(f"-p{one}" for one in plugins), *map(str, arguments)],
        cwd=folder,
        env={**environment, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        encoding="utf-8",
    )


def test_each_criterion_is_a_test_with_our_feedback(kit):
    write_files(kit, {"mine.ipynb": notebook(GOOD, WRONG)})
    done = run_pytest(kit, "--submission", "mine.ipynb", "--junitxml", "report.xml")
    assert done.returncode == 1
    assert "1 failed, 5 passed, 4 skipped" in done.stdout
    assert "FAILED mine.ipynb::takeaway::examples" in done.stdout
    assert "ValueError" in ElementTree.parse(kit / "report.xml").find(".//failure").text
    assert not [line for line in done.stdout.splitlines() if line.lstrip().startswith("::")]


@pytest.mark.parametrize(
    ("arguments", "totals"),
    [
        (["-k", "examples"], "1 passed, 9 deselected"),
        (["-x", "--submission-only", "takeaway"], "1 failed, 1 passed in"),
        (["mine.py::takeaway::large"], "1 failed in"),
        ([], "2 failed, 1 passed, 7 skipped"),
    ],
)
def test_pytests_ways_of_choosing_tests_work(tmp_path, arguments, totals):
    write_files(tmp_path, {"mine.py": FITS_THE_EXAMPLES})
    done = run_pytest(tmp_path, "--submission=mine.py", f"--submission-rubric={RUBRIC}", *arguments)
    assert totals in done.stdout.splitlines()[-1]


@pytest.mark.parametrize("submission", ["work/test_answer.py", "work"])
def test_none_of_the_students_files_runs_outside_the_sandbox(kit, submission):
    files = dict.fromkeys(["test_a.py", "work/test_b.py", "work/__init__.py"], LEAVES_A_MARK)
    write_files(kit, {**files, "work/test_answer.py": TAKEAWAY + LEAVES_A_MARK})
    done = run_pytest(kit, "--submission", submission)
    assert "1 passed, 9 skipped" in done.stdout
    assert list(kit.rglob("*.ran")) == []


def test_tests_that_are_named_run_too(kit):
    write_files(kit, {"test_a.py": LEAVES_A_MARK, "mine.py": TAKEAWAY})
    assert "2 passed" in run_pytest(kit, "--submission", "mine.py", "test_a.py").stdout


def test_pytest_timeout_guards_the_grading(kit):
    guard = "def pytest_runtest_setup(item):\n    print(item.get_closest_marker('timeout'))\n"
    sleeps = "import time\ndef can_win(n):\n    time.sleep(99)\n"
    write_files(kit, {"conftest.py": guard, "mine.py": TAKEAWAY, "sleeps.py": sleeps})
    assert "name='timeout'" in run_pytest(kit, "--submission", "mine.py", "-s").stdout
    done = run_pytest(kit, "--submission", "sleeps.py", "--timeout", 0.5, "--tb=line")
    assert done.returncode == 1
    assert "Timeout" in done.stdout
    assert "Grading was stopped in an earlier test" in done.stdout


def test_a_wrong_call_is_a_usage_error(kit):
    done = run_pytest(kit, "--submission", "absent.py")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "absent.py: there is no such file" in done.stderr


def test_it_does_nothing_unless_asked(kit):
    test = """\
import sys
def test_little_is_loaded():
    loaded = {name for name in sys.modules if name.startswith(("grader", "pydantic", "click"))}
    common = {"grader.common", "grader.common.errors", "grader.common.version"}
    assert loaded == {"grader", "grader.pytest_plugin", *common}
"""
    done = run_pytest(write_files(kit, {"test_other.py": test}))
    assert "1 passed in" in done.stdout, done.stdout


@pytest.mark.parametrize(("arguments", "status"), [([], 0), (["--submission=test_a.py"], 4)])
def test_an_old_pytest_is_left_alone_or_told_to_upgrade(tmp_path, arguments, status):
    old = "import pytest\ndel pytest.Parser, pytest.Config, pytest.version_tuple\n"
    write_files(tmp_path, {"old.py": old, "test_a.py": "def test_a():\n    pass\n"})
    done = run_pytest(tmp_path, *arguments, plugins=("old", "grader"))
    assert done.returncode == status
    assert ("needs pytest 7.2" in done.stderr) == bool(status)
