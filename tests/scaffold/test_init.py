import json
import sys

import nbformat
import pytest

from grader.fixtures import load_fixtures
from grader.rubric import load_rubric
from tests.fixtures.assignments import command
from tests.support import PROJECT, Markdown, notebook, read_submissions, run_grader, write_files

SOLUTION = '''\
from typing import List
from helper import halve

START = 0
_SECRET = 41


def _step(n):
    return halve(n) if n % 2 == 0 else 3 * n + 1


def steps(n, taken=START):
    """
    >>> steps(1)
    0
    >>> steps(6)
    8
    >>> steps(absent)
    1
    >>> steps(-1)
    Traceback (most recent call last):
    ValueError: too small
    """
    if n < 1:
        raise ValueError("too small")
    return taken if n == 1 else steps(_step(n), taken + 1)


def total(values):
    return sum(values)


def mean(values: List[float]) -> float:
    return total(values) / len(values)


def entry(table, key):
    """
    >>> entry({"a #": (1, 2), 3: None}, "a #")
    (1, 2)
    """
    return table[key]


def doubling_test(n):
    print(2 * n)


def stream(n):
    yield n
'''


def scores(folder, submissions="submissions"):
    done = run_grader("grade", submissions, cwd=folder)
    assert done.returncode == 0, done.stderr
    return {name: one["score"] for name, one in read_submissions(folder / "results").items()}


def test_the_template_verifies_and_grades_its_class(tmp_path):
    assert command("init", tmp_path / "new").exit_code == 0
    assert command("verify", "--rubric", tmp_path / "new/grading.yaml").exit_code == 0
    assert scores(tmp_path / "new") == {"ada": 10, "ben": 0}
    assert load_rubric(tmp_path / "new/grading.yaml").seed > 10**9


def test_the_example_is_the_shipped_assignment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("init", "--example").exit_code == 0
    copy, shipped = (load_rubric(folder / "grading.yaml") for folder in (tmp_path, PROJECT))
    assert copy.questions == shipped.questions
    for name in shipped.questions:
        assert load_fixtures(copy, name) == load_fixtures(shipped, name)
    assert {path.name for path in (tmp_path / "submissions").iterdir()} == {
        path.name for path in (PROJECT / "submissions").iterdir()
    }
    schema = (tmp_path / "grading.yaml").read_text("utf-8").split()[2].removeprefix("$schema=")
    assert (tmp_path / schema).is_file()


def test_nothing_is_replaced(tmp_path):
    write_files(tmp_path, {"starter/digits.py": "mine"})
    result = command("init", tmp_path)
    assert (result.exit_code, "already there" in result.output) == (2, True)
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


def test_a_file_in_place_of_the_folder(tmp_path):
    write_files(tmp_path, {"taken": ""})
    result = command("init", tmp_path / "taken")
    assert (result.exit_code, "cannot be written" in result.output) == (2, True)


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("draft")
    write_files(
        folder, {"my answers.py": SOLUTION, "helper.py": "def halve(n):\n    return n // 2\n"}
    )
    result = command("init", folder / "new", "--from", folder / "my answers.py")
    assert result.exit_code == 0, result.output
    return load_rubric(folder / "new/grading.yaml"), result.output


def test_a_draft_has_a_question_for_each_function_that_students_write(drafted):
    rubric, _ = drafted
    assert list(rubric.questions) == ["steps", "mean", "entry", "stream"]
    assert rubric.questions["mean"].compare.tolerance is None
    steps = load_fixtures(rubric, "steps").groups
    assert [(case.arguments, case.expected, case.raises) for case in steps["examples"].cases] == [
        ((1,), 0, None),
        ((6,), 8, None),
        ((-1,), None, "ValueError"),
    ]
    hidden = {case.arguments[0] for case in steps["unseen"].cases}
    assert hidden == set(range(2, 22)) - {6}
    (case,) = load_fixtures(rubric, "entry").groups["examples"].cases
    assert case.arguments == ({"a #": (1, 2), 3: None}, "a #")


def test_a_draft_says_what_it_guessed_and_left_out(drafted):
    for words in (
        "left out `steps(absent)`, which raised NameError",
        "mean: has no doctest",
        "no hidden",
        "total: left out for want of a doctest",
    ):
        assert words in drafted[1]


def test_a_drafted_starter_runs_and_gives_nothing_away(drafted):
    starter = (drafted[0].folder / "starter/my answers.py").read_text("utf-8")
    namespace = {}
    exec(starter, namespace)
    assert ">>> steps(6)" in namespace["steps"].__doc__
    secrets = ("SECRET", "_step", "halve", "taken + 1", "total", "yield", "2 * n")
    assert [word for word in secrets if word in starter] == []


def test_a_draft_grades_a_class(drafted):
    folder = drafted[0].folder
    right = SOLUTION.replace("from helper import halve", "halve = lambda n: n // 2")
    pasted = "def steps(n):\n    if n < 0: raise ValueError\n    return {1: 0, 6: 8}.get(n)\n"
    write_files(folder, {"class/right.py": right, "class/pasted.py": pasted})
    assert scores(folder, "class") == {"pasted": 4, "right": 40}


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("a.py", "x = 1\n", "has no function"),
        ("a.py", "def f(:\n", "not valid Python"),
        ("a.py", "1 / 0\ndef f(n): pass\n", "ZeroDivisionError"),
        ("a.py", 'def f(n):\n    """\n    >>> f(1)\n    2\n    """\n    n / 0\n', "`f(1)`, which"),
        ("a.py", "class Pen: pass\n", "Pen: left out for want of a doctest"),
        ("a.py", "def read(name):\n    open(name).close()\n    1 / 0\n", "read: left out"),
        ("a.ipynb", notebook("rows = open('gone.csv').read()\nrows"), "raises FileNotFoundError"),
        ("a.txt", "{}", "not a script or a notebook"),
        ("absent.py", None, "cannot be read"),
    ],
)
def test_a_solution_that_gives_no_draft(tmp_path, name, source, words):
    write_files(tmp_path, {name: source} if source else {})
    result = command("init", tmp_path / "new", "--from", tmp_path / name)
    assert (result.exit_code, words in result.output) == (2, True), result.output
    assert not (tmp_path / "new").exists()


HOMEWORK = '''\
from operator import add

square = lambda x: x * x  # given


def fold(combine, n, term=square):
    """
    >>> fold(add, 3)
    14
    >>> fold(max, 2, term=abs)
    2
    """
    # Start from the first term.
    return term(1) if n == 1 else combine(term(n), fold(combine, n - 1, term))


def countdown(n):
    """
    >>> countdown(2)
    2
    1
    """
    for k in range(n, 0, -1):
        print(k)


def reverse(items):
    """
    >>> reverse([1, 2, 3])
    """
    items.reverse()


class Tally:
    """
    >>> t = Tally()
    >>> t.up(2)
    2
    >>> t.up(3)
    5
    """

    total = 0

    def up(self, by): self.total += by; return self.total
'''


def drafted_from(folder, name, files):
    result = command("init", folder / "new", "--from", write_files(folder, files) / name)
    assert result.exit_code == 0, result.output
    return load_rubric(folder / "new/grading.yaml")


def test_doctests_of_every_kind_become_questions_that_the_starter_fails(tmp_path):
    rubric = drafted_from(tmp_path, "hw.py", {"hw.py": HOMEWORK})
    assert list(rubric.questions) == ["fold", "countdown", "reverse", "Tally"]
    starter = (rubric.folder / "starter/hw.py").read_text()
    assert "square = lambda" in starter
    assert [word for word in ("first term", "print", "+= by") if word in starter] == []
    idle = HOMEWORK.replace("print(k)", "pass").replace("items.reverse()", "pass")
    write_files(rubric.folder, {"c/right.py": HOMEWORK, "c/blank.py": starter, "c/idle.py": idle})
    assert scores(rubric.folder, "c") == {"blank": 0, "idle": 20, "right": 40}


def test_a_notebooks_variables_become_questions(tmp_path):
    cells = [
        Markdown("# Words"),
        "%matplotlib inline\n# given\nwords = open('words.txt').read().split()\nLONG = 4  # given",
        "long = []\nfor word in words:\n    if len(word) > LONG:\n        long += [word]",
        "letters = sum(map(len, words))\nmean = letters / len(words)\nmean",
        "choice = 2",
    ]
    solved = notebook(*cells)
    rubric = drafted_from(tmp_path, "hw.ipynb", {"hw.ipynb": solved, "words.txt": "a longer one"})
    assert list(rubric.questions) == ["long", "mean", "choice"]
    starter = (rubric.folder / "starter/hw.ipynb").read_text()
    assert [word for word in ("words.txt", "LONG = 4", "mean = ...") if word not in starter] == []
    assert [word for word in ("letters", "for word", "= 2") if word in starter] == []
    write_files(rubric.folder, {"c/right.ipynb": solved, "c/blank.ipynb": starter})
    assert scores(rubric.folder, "c") == {"blank": 0, "right": 3}


def test_printed_variables_are_drafted_and_the_interpreter_is_kept(tmp_path):
    write_files(
        tmp_path, {"a.ipynb": notebook("low = min(1, 2)\nhigh = max(1, 2)\nprint(low, high)")}
    )
    command("init", tmp_path / "new", "--from", tmp_path / "a.ipynb", "--python", sys.executable)
    rubric = load_rubric(tmp_path / "new/grading.yaml")
    assert (list(rubric.questions), rubric.interpreter) == (["low", "high"], sys.executable)


def test_a_script_that_asks_for_input_becomes_a_program(tmp_path):
    source = "due = 50\nwhile due > 0:\n    due -= 25 * (input() == '25')\n    print(due)\n"
    rubric = drafted_from(tmp_path, "pay.py", {"pay.py": source})
    write_files(rubric.folder, {"c/right.py": source, "c/wrong.py": source.replace("50", "25")})
    assert scores(rubric.folder, "c") == {"right": 10, "wrong": 0}


def test_the_starter_of_a_program_is_its_docstring(tmp_path):
    task = '"""Read a name, and greet it."""\n'
    rubric = drafted_from(tmp_path, "hi.py", {"hi.py": f"{task}print('Hi', input())\n"})
    assert (rubric.folder / rubric.questions["hi"].starter).read_text() == task


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("classes", {"noor": 11, "otto": 2}),
        ("effects", {"pia": 10, "quinn": 0}),
        ("program", {"rafa": 10, "sana": 2}),
        ("arrays", {"tariq": 10, "uma": 0}),
        ("notebook", {"vera": 7, "wen": 0}),
        ("tests", {"xia": 10, "yusuf": 4}),
    ],
)
def test_an_example_of_each_kind_is_written_and_grades_its_class(tmp_path, name, marks):
    assert command("init", tmp_path, "--example", name).exit_code == 0
    assert scores(tmp_path) == marks


def test_a_folder_may_still_follow_the_example_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("init", "--example", "here").exit_code == 0
    assert (tmp_path / "here/reference/takeaway.py").is_file()
    assert "did you mean `classes`" in command("init", "there", "--example", "clases").output


OLD_CELL = {"cell_type": "code", "input": ["x = 6 * 7\n", "x"], "language": "python"}


@pytest.mark.parametrize(
    "solved",
    [
        notebook("import asyncio\nawait asyncio.sleep(0)", "x = 6 * 7\nx"),
        json.dumps({"nbformat": 3, "worksheets": [{"cells": [OLD_CELL]}]}),
    ],
    ids=["await", "format 3"],
)
def test_any_notebook_that_can_be_graded_can_be_drafted_from(tmp_path, solved):
    rubric = drafted_from(tmp_path, "hw.ipynb", {"hw.ipynb": solved})
    assert load_fixtures(rubric, "x").groups["value"].cases[0].expected == 42
    starter = nbformat.read(rubric.folder / "starter/hw.ipynb", 4)
    nbformat.validate(starter)
    assert starter.cells[-1].source == "x = ...\nx"


def test_a_draft_from_a_notebooks_doctests_verifies(tmp_path):
    solved = notebook('def f(n):\n    """\n    >>> f(3)\n    6\n    """\n    return 2 * n')
    rubric = drafted_from(tmp_path, "hw.ipynb", {"hw.ipynb": solved})
    verified = command("verify", "--rubric", rubric.path)
    assert (verified.exit_code, "agrees with 1 answer" in verified.output) == (0, True)


def test_a_data_file_that_only_a_doctest_names_is_taken(tmp_path):
    source = 'def size(name):\n    """\n    >>> size("a.txt")\n    3\n    """\n'
    source += "    return len(open(name).read())\n"
    write_files(tmp_path, {"solved.py": source, "a.txt": "abc"})
    done = run_grader("init", "hw", "--from", "solved.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert load_rubric(tmp_path / "hw/grading.yaml").questions["size"].data == ["a.txt"]
