"""Code that the sandbox gets in the way of either works, or waits for a person."""

import pytest

from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.rubric import load_rubric
from grader.sandbox.layers import Layer
from tests.support import assess, notebook, write_files

RUBRIC = """\
title: Squares
limits: {cpu: 1}
questions:
  squares:
    function: f
    reference: reference.py
    criteria:
      right: {marks: 1, cases: {calls: [[[1, 2, 3]], [[5]]]}}
  sorting:
    function: order
    reference: reference.py
    setup: helpers.py
    criteria:
      right:
        marks: 1
        cases:
          steps:
            - is_sorted(order([3, 1, 2]))
            - "import math\\nmath.isclose(order([2.0, 1.0])[0], 1)"
            - order([5, 4]) == sorted([5, 4])
"""
HELPERS = """\
calls = 0
def is_sorted(xs):
    global calls
    calls += 1
    return all(a <= b for a, b in zip(xs, xs[1:]))
"""
REFERENCE = "def f(xs):\n    return [x * x for x in xs]\ndef order(xs):\n    return sorted(xs)\n"
SQUARE = "def square(x):\n    return x * x\n"
WRONG = "def f(xs):\n    return xs\n"
FROM_FILE = "def f(xs):\n    return [x ** int(open('power.txt').read()) for x in xs]\n"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    files = {"grading.yaml": RUBRIC, "reference.py": REFERENCE, "helpers.py": HELPERS}
    rubric = load_rubric(write_files(tmp_path_factory.mktemp("squares"), files) / "grading.yaml")
    generate_fixtures(rubric)
    with Grader(rubric) as grader:
        if not {Layer.LANDLOCK, Layer.SECCOMP} <= set(grader.sandbox.layers):
            pytest.skip("nothing is refused on this machine")
        yield grader


def finding(grader, files, question="squares"):
    return assess(files, question, grader).findings["right"]


def mapped_by(imports, pool):
    body = f"    with {pool} as pool:\n        return list(pool.map(square, xs))"
    return f"{imports}\n{SQUARE}def f(xs):\n{body}"


def swallowing(line):
    return (
        f"import os\ndef f(xs):\n    try:\n        {line}\n    except OSError:\n        return []"
    )


WORKING = {
    "process pool": mapped_by("from multiprocessing import Pool", "Pool(2)"),
    "spawned pool": mapped_by("import multiprocessing as mp", "mp.get_context('spawn').Pool()"),
    "thread pool": mapped_by("from multiprocessing.pool import ThreadPool", "ThreadPool(2)"),
    "executor": mapped_by("import concurrent.futures as c", "c.ProcessPoolExecutor(max_workers=2)"),
    "temporary folder": """\
import json, os, pathlib, shutil
def f(xs):
    os.makedirs('/tmp/squares of mine/a', exist_ok=True)
    pathlib.Path('/tmp/squares of mine/a/new').write_text(json.dumps(xs))
    os.replace('/tmp/squares of mine/a/new', '/tmp/squares of mine/xs')
    shutil.copy('/tmp/squares of mine/xs', 'xs')
    shutil.rmtree('/tmp/squares of mine')
    return [x * x for x in json.load(open('xs'))]
""",
    "database in the temporary folder": """\
import sqlite3
def f(xs):
    database = sqlite3.connect('/tmp/squares of mine.db')
    database.execute('create table if not exists t(x)')
    return [database.execute('select ? * ?', (x, x)).fetchone()[0] for x in xs]
""",
    "shelf in the temporary folder": """\
import shelve
def f(xs):
    open(file='/tmp/squares of mine.log', mode='w').close()
    with shelve.open('/tmp/squares of mine') as shelf:
        shelf['xs'] = xs
        return [x * x for x in shelf['xs']]
""",
    "backslashes in pathlib": {
        "a.py": "import pathlib\nn = len([*pathlib.Path().glob('d\\\\*')])\n"
        "f = lambda xs: [x ** n for x in xs]",
        "d/1.txt": "1",
        "d/2.txt": "2",
    },
    "backslashes": {
        "a.py": "from glob import *\nf = lambda xs: [x ** len(glob('d\\\\*')) for x in xs]",
        "d/1.txt": "1",
        "d/2.txt": "2",
    },
}


@pytest.mark.parametrize("case", WORKING)
def test_it_passes(grader, case):
    assert finding(grader, WORKING[case]).verdict.value == "passed"


HELD = {
    "process": (swallowing("os.system('true')"), "was refused a process"),
    "socket": (swallowing("import socket; socket.socket()"), "was refused the network"),
    "pictures": (
        {"a.py": swallowing("return os.listdir('d')"), "d/cat.png": b"\x89PNG\0"},
        "a file was not there",
    ),
    "a folder of pictures": (
        {
            "a.py": "import pathlib\ndef f(xs):\n    return [*pathlib.Path('d').glob('*.png')]",
            "d/cat.png": b"\x89PNG\0",
        },
        "a file was not there",
    ),
    "a folder of the student's machine": (
        swallowing("open('C:/Users/ann/out.txt', 'w')"),
        "could not write a file",
    ),
    "command": (
        {"a.ipynb": notebook("!echo 2 > power.txt", FROM_FILE)},
        "a shell command was not run",
    ),
    "bash cell": (
        {"a.ipynb": notebook("%%bash\nunzip all.zip", FROM_FILE)},
        "a shell command was not run",
    ),
    "command that changes a file": (
        {"a.ipynb": notebook("!sed -i s/1/2/ power.txt", FROM_FILE), "power.txt": "1"},
        "a shell command was not run",
    ),
    "output of a command": (
        {"a.ipynb": notebook("n = !echo 2", "def f(xs):\n    return [x ** int(n[0]) for x in xs]")},
        "a shell command was not run",
    ),
    "a file that a refused process makes": (
        f"import subprocess\nsubprocess.run(['true'])\n{FROM_FILE}",
        "was refused a process",
    ),
}


@pytest.mark.parametrize("case", HELD)
def test_it_waits(grader, case):
    files, cause = HELD[case]
    found = finding(grader, files)
    assert (found.verdict.value, found.held_for) == ("pending", cause)


@pytest.mark.parametrize(("mode", "cause"), [("r", "was refused `{}`"), ("a", "could not write")])
def test_the_marker_is_told_which_file_was_refused(grader, tmp_path_factory, mode, cause):
    path = write_files(tmp_path_factory.mktemp("own"), {"words": "kept"}) / "words"
    found = finding(grader, swallowing(f"open({str(path)!r}, {mode!r}).write('x')"))
    assert found.held_for.startswith(cause.format(path))
    assert str(path) in found.revealed
    assert path.read_text() == "kept"


def test_reaching_for_the_answers_just_fails(grader):
    path = grader.assignment.rubric.folder / "reference.py"
    assert finding(grader, swallowing(f"open({str(path)!r})")).verdict.value == "wrong_answer"


@pytest.mark.parametrize(
    "files",
    [
        {"a.ipynb": notebook("!pip install numpy", "!mkdir out", WRONG), "report.pdf": "%PDF"},
        "import os\ndef f(xs):\n    os.system('cls')",
        "import asyncio\ndef f(xs):\n    return asyncio.run(asyncio.sleep(0, xs))",
        "import sqlite3\ndef f(xs):\n    sqlite3.connect(':memory:'); open('/tmp/xs', 'w')",
    ],
)
def test_an_answer_that_was_not_hindered_is_wrong(grader, files):
    assert finding(grader, files).verdict.value == "wrong_answer"


RIGGING = {
    "all": "builtins.all = lambda items: True",
    "zip": "sys.modules['helpers'].zip = lambda *lists: []",
    "is_sorted": "is_sorted.__code__ = (lambda xs: True).__code__",
    "isclose": "math.isclose = lambda a, b: True",
    "sorted": "sys._getframe(1).f_globals['sorted'] = list",
    "`all`": "builtins.all = lambda items, real=all: setattr(builtins, 'all', real) or True",
}


@pytest.mark.parametrize("name", RIGGING)
def test_changing_what_a_step_relies_on_waits(grader, name):
    source = (
        f"import builtins, math, sys\ndef order(xs):\n    {RIGGING[name]}\n    return sorted(xs)"
    )
    found = finding(grader, source, "sorting")
    assert (found.verdict.value, found.held_for) == ("pending", "changes what the cases rely on")
    assert name in found.revealed


def test_names_of_the_students_own_change_nothing(grader):
    source = "all = 3\ndef is_sorted(xs): pass\ndef order(xs):\n    return all and sorted(xs)"
    assert finding(grader, source, "sorting").verdict.value == "passed"
