"""One invented class, really graded once. Each test gets its own copy of the results."""

import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner

from grader.cli import main
from grader.results.folder import ResultsFolder
from tests.support import GOOD, TAKEAWAY, Markdown, notebook, run_grader, write_files

HOSTILE = "<img src=x onerror=alert(1)><script>document.title='run'</script>"
CLASS = {
    "doejane_1234_9001_a1.ipynb": notebook(GOOD, Markdown("### Q3.2\nThere are n steps: O(n).")),
    "doejane_1234_9002_t.py": TAKEAWAY,
    "roeal_1235_9003_t.py": "def can_win(n):\n    return n % 7 > 1 and n < 100\n",
    "poezoë_LATE_1236_9004_t.py": (
        f"def can_win(n):\n    if n > 10:\n        raise ValueError({HOSTILE!r})\n"
        "    return n % 7 > 1\n"
    ),
}
ROSTER = """\
canvas id,name,username,student number,email,participant
1234,Jane Doe,jdoe,0071,jdoe@example.edu,51
1235,Al Roe,aroe,0072,aroe@example.edu,52
1236,Zoë Poe,zpoe,0073,zpoe@example.edu,53
1237,Max Moe,mmoe,0074,mmoe@example.edu,54
"""


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    """For takeaway, Jane has 10, Al 8 and Zoë 4. Jane's proof is pending, and Max is missing."""
    place = tmp_path_factory.mktemp("graded")
    write_files(place / "class", CLASS)
    write_files(place, {"roster.csv": ROSTER})
    done = run_grader(
        "grade", place / "class", "--roster", place / "roster.csv", "--out", place / "results"
    )
    assert done.returncode == 0, done.stderr
    return place / "results"


@pytest.fixture
def folder(graded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ResultsFolder.open(shutil.copytree(graded, tmp_path / "results"))


@pytest.fixture
def grader(folder):
    """Runs a command beside the results, and checks its exit status."""

    def run(*arguments, status=0, answer=None):
        done = CliRunner().invoke(main, arguments, input=answer, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    return run


@pytest.fixture
def change_student(folder):
    """As if the download had said otherwise about a student."""

    def change(student_id, **fields):
        record = folder.record(student_id)
        folder.forget(student_id)
        folder.save_record(replace(record, student=replace(record.student, **fields)))

    return change
