"""A table that public and hidden tests share does not carry the hidden rows into the kit."""

import json

import pytest

from tests.support import run_grader, write_files

RUBRIC = """
questions:
  add:
    module: add
    reference: reference/add.py
    criteria:
      seen: {marks: 1, tests: tests/test_seen.py}
      unseen: {marks: 1, tests: tests/test_unseen.py, hidden: true}
"""
TEST = """\
import json, pathlib
from add import add
{load}

def test_add():
    for a, b, total in {rows}:
        assert add(a, b) == total
"""
ROWS = [(1, 2, 3), (2, 2, 4), (7, 5, 12), (-1, 9, 8), (6, 0, 6)]
LABELLED = [{"a": a, "b": b, "expected": total} for a, b, total in ROWS]
READ = "CASES = json.loads((pathlib.Path(__file__).parent / 'cases.json').read_text())"


def released(folder, table, load, seen, unseen):
    files = {
        "grading.yaml": RUBRIC,
        "reference/add.py": "def add(a, b):\n    return a + b\n",
        "tests/test_seen.py": TEST.format(load=load, rows=seen),
        "tests/test_unseen.py": TEST.format(load=load, rows=unseen),
    }
    write_files(folder, files | table)
    return run_grader("release", "--out", "kit", cwd=folder)


@pytest.mark.parametrize(
    ("table", "load", "seen", "unseen"),
    [
        ({"tests/cases.py": f"CASES = {ROWS}\n"}, "from cases import CASES", "CASES[:2]", "CASES"),
        (
            {"tests/cases.json": json.dumps({"seen": LABELLED[:2], "unseen": LABELLED[2:]})},
            READ,
            "map(dict.values, CASES['seen'])",
            "map(dict.values, CASES['unseen'])",
        ),
    ],
)
def test_a_table_with_hidden_rows_is_refused(tmp_path, table, load, seen, unseen):
    done = released(tmp_path, table, load, seen, unseen)
    assert done.returncode == 2 and not (tmp_path / "kit").exists()
    assert f"{next(iter(table))}, line 1: holds cases that only hidden tests try" in done.stderr


def test_a_table_of_public_rows_may_be_used_by_hidden_tests_too(tmp_path):
    table = {"tests/cases.py": f"CASES = {ROWS[:2]}\n"}
    done = released(tmp_path, table, "from cases import CASES", "CASES", f"CASES + {ROWS[2:]}")
    assert done.returncode == 0, done.stderr
    assert list((tmp_path / "kit").rglob("cases.py"))


PROGRAM = "print('Sum:', int(input('First? ')) + int(input('Second? ')))\n"
STARTS_IT = """\
import subprocess, sys
from cases import CASES

def test_add():
    for a, b, total in {rows}:
        typed = f"{{a}}\\n{{b}}\\n"
        said = subprocess.check_output([sys.executable, "add.py"], input=typed, text=True)
        assert said.split()[-1] == str(total)
"""


@pytest.mark.parametrize(("rows", "is_refused"), [(ROWS, True), (ROWS[:2], False)])
def test_a_table_for_tests_that_start_a_program_is_held_to_the_same(tmp_path, rows, is_refused):
    files = {
        "tests/cases.py": f"CASES = {rows}\n",
        "reference/add.py": PROGRAM,
        "tests/test_seen.py": STARTS_IT.format(rows="CASES[:2]"),
        "tests/test_unseen.py": STARTS_IT.format(rows=f"CASES[:2] + {ROWS[2:]}"),
    }
    done = released(tmp_path, files, "", "", "")
    assert ("holds cases that only hidden tests try" in done.stderr) == is_refused
    assert (tmp_path / "kit").exists() != is_refused
