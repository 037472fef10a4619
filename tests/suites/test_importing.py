"""`grader init --from`, for check50's checks and for folders of tests."""

import pytest
import yaml

from grader.authoring.scaffold.create import create_from
from grader.grading import Grader
from grader.results.score import automatic_score
from grader.rubric import load_rubric
from tests.support import write_files

CHECKS = '''\
import check50
from pexpect import EOF

@check50.check()
def exists():
    """age.py exists"""
    check50.exists("age.py")
    check50.include("driver.py")
    return "41"

@check50.check(exists)
def adds_one(typed):
    """adds a year"""
    check50.run("python3 age.py").stdin(typed).stdout(42).stdout("\\n").stdout(check50.EOF).exit(0)
    check50.exists("log.txt")

@check50.check(exists)
def refuses_words():
    """asks again after a word"""
    check50.run("python3 age.py").stdin("cat").reject().stdin("1").stdout("^2\\n$", "2").kill()
    if test_for_the_log():
        raise check50.Failure("another check's file is here")

@check50.check(adds_one)
def stops():
    """stops at the end of input"""
    assert test_for_the_log()
    if check50.run("python3 driver.py").stdin(EOF, prompt=False).exit() != 3:
        raise check50.Failure("wrong status", help="Exit with 3.")

def test_for_the_log():
    import os
    return os.path.exists("log.txt") and open("log.txt").read() == "41"
'''
AGE = """\
try:
    while not (text := input("Age: ")).isdigit():
        pass
except EOFError:
    raise SystemExit(3)
print(int(text) + 1)
open("log.txt", "w").write(text)
"""
SETTINGS = 'check50:\n  files:\n    - !exclude "*"\n    - !require age.py\n'


def imported(folder, files, *sources):
    write_files(folder / "old", files)
    notes = create_from(folder / "new", [folder / "old" / name for name in sources or ["."]]).notes
    return yaml.safe_load((folder / "new/grading.yaml").read_text())["questions"], "\n".join(notes)


def graded(folder, *submissions):
    """Give each submission's marks, with all that it is told."""
    rubric = load_rubric(folder / "new/grading.yaml")
    with Grader(rubric) as grader:
        for files in submissions:
            records = grader.assess({name: text.encode() for name, text in files.items()})
            found = [
                (rubric.questions[name].criteria[key], finding)
                for name, record in records.items()
                for key, finding in record.findings.items()
            ]
            yield (
                sum(automatic_score(*pair) for pair in found),
                "".join(f.message for _, f in found),
            )


def test_check50s_checks_earn_a_mark_each(tmp_path):
    files = {"age/__init__.py": CHECKS, "age/.cs50.yml": SETTINGS, "age/driver.py": "import age"}
    imported(tmp_path, files, "age")
    changes = [("", ""), ("+ 1", "+ 101"), ("Exit(3)", "Exit(0)"), ('"Age: "', "")]
    right, wrong, status, silent = graded(tmp_path, *({"age.py": AGE.replace(*c)} for c in changes))
    assert [marks for marks, _ in (right, wrong, status, silent)] == [4, 1, 3, 1]
    assert "`adds a year` failed" in wrong[1] and "expected '42', not '142\\n'" in wrong[1]
    assert 'needs "adds a year" to pass first' in wrong[1]
    assert "Exit with 3." in status[1] and "expected prompt" in silent[1]


def test_checks_that_are_written_in_yaml(tmp_path):
    check = "    adds:\n      - {run: python3 age.py, stdin: 7, stdout: 8, exit: 0}\n"
    imported(tmp_path, {".cs50.yaml": f"check50:\n  checks:\n{check}"})
    both = graded(tmp_path, {"age.py": AGE}, {"age.py": AGE.replace("+ 1", "")})
    assert [marks for marks, _ in both] == [1, 0]


def test_the_students_files_are_told_from_the_tests_own_by_running(tmp_path):
    solution = {
        "string_utils.py": "def count(path):\n    return len(open(path).read().split())\n",
        "report.py": "def title():\n    return 'Words'\n",
    }
    files = {
        "limit.py": "def limited(test):\n    return lambda: test()\n",
        "words.txt": "a b c",
        "wanted.txt": "3",
        "test_all.py": "import limit, report, string_utils\n@limit.limited\ndef test_count():\n"
        "    assert string_utils.count('words' + '.txt') == int(open('wanted.txt').read())\n"
        "def test_title():\n    assert report.title() == 'Words'\n",
    }
    questions, notes = imported(tmp_path, {**solution, **files})
    assert [question["data"] for question in questions.values()] == [["words.txt"]]
    assert {path.name for path in (tmp_path / "new").glob("*.py")} == {"limit.py", "test_all.py"}
    assert "fails" not in notes
    wrong = [{**solution, name: "def count(path): return 0\ntitle = str"} for name in solution]
    assert [marks for marks, _ in graded(tmp_path, solution, *wrong)] == [2, 1, 1]


def test_an_autograder_that_starts_the_program_and_hides_its_tests(tmp_path):
    files = {
        "run_tests.py": "import unittest\n"
        "from gradescope_utils.autograder_utils import json_test_runner as j\n"
        "with open('/autograder/results/results.json', 'w') as file:\n"
        "    j.JSONTestRunner(stream=file, visibility='hid' + 'den').run(unittest.TestSuite())\n",
        "tests/test_it.py": "import subprocess\ndef test_it():\n"
        "    assert subprocess.check_output(['python3', 'hello.py']) == b'Hi\\n'\n",
        "hello_solution.py": "print(open('greeting' + '.txt').read())\n",
        "greeting.txt": "Hi",
    }
    questions, notes = imported(tmp_path, files)
    assert questions["hello"]["criteria"]["it"]["hidden"] and "fails" not in notes
    assert (questions["hello"]["program"], questions["hello"]["data"]) == (
        "hello.py",
        ["greeting.txt"],
    )


@pytest.mark.parametrize(
    ("second", "questions"), [("test_one.py", ["one"]), ("two.py", ["f", "two"])]
)
def test_every_source_is_used(tmp_path, second, questions):
    files = {
        "one.py": 'def f(n):\n    """\n    >>> f(1)\n    2\n    """\n    return n + 1\n',
        "two.py": "print(int(input()) * 2)\n",
        "test_one.py": "from one import f\ndef test_f():\n    assert f(1) == 2\n",
    }
    assert list(imported(tmp_path, files, "one.py", second)[0]) == questions


def test_an_autograder_for_packages_that_comes_with_no_solution(tmp_path):
    files = {
        "tests/__init__.py": "",
        "tests/test_it.py": "from shapes.square import area\nfrom disk.reader import side\n"
        "def test_area():\n    assert area(3) == 9\n"
        "def test_file():\n    assert area(side('sides/a.txt')) == 16\n",
        "sides/a.txt": "4",
    }
    imported(tmp_path, files)
    right = {
        "shapes/square.py": "def area(side):\n    return side * side\n",
        "disk/reader.py": "def side(path):\n    return int(open(path).read())\n",
        # pytest must not take these for the suite's own.
        "shapes/__init__.py": "",
        "own/conftest.py": "collect_ignore_glob = ['*']\n",
    }
    wrong = {**right, "disk/reader.py": "def side(path):\n    return 1\n"}
    assert [marks for marks, _ in graded(tmp_path, right, wrong)] == [2, 1]


@pytest.mark.parametrize(("second", "is_theirs"), [("20", True), ("clamp(area(5))", False)])
def test_a_module_with_a_helpers_name_is_the_students_if_it_is_tested(tmp_path, second, is_theirs):
    tests = (
        "from geo import area\nfrom utils import clamp\n"
        "def test_area():\n    assert area(2) == 4\n"
        f"def test_it():\n    assert clamp(99) == {second}\n"
    )
    files = {
        "geo.py": "def area(side):\n    return side * side\n",
        "utils.py": "def clamp(n):\n    return min(n, 20)\n",
    }
    source = write_files(tmp_path / "hw", {"test_all.py": tests, **files})
    written = create_from(tmp_path / "a", source).files
    assert ("reference/utils.py" in written, "utils.py" in written) == (is_theirs, not is_theirs)
