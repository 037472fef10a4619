"""Unusual but honest code runs as it would on the student's own machine."""

import sys

import pytest

from grader.common.errors import GraderError
from grader.common.program import Piece, Position, Program
from grader.sandbox import Sandbox
from grader.sandbox.case import pack_inputs
from grader.sandbox.job import Job
from tests.sandbox.jobs import job, value

HONEST = {
    "a pool of threads": "from concurrent.futures import ThreadPoolExecutor as Pool\n"
    "return sum(Pool(4).map(abs, [1, 0]))",
    "asyncio": "import asyncio; return asyncio.run(asyncio.sleep(0.001, 1))",
    "temporary files": "import tempfile, shutil, pathlib\n"
    "with tempfile.TemporaryDirectory() as d:\n"
    "    pathlib.Path(d, 'a').touch(); pathlib.Path(d, 'a').touch()\n"
    "    shutil.copy2(d + '/a', d + '/b'); shutil.move(d + '/b', 'b')\nreturn len(os.listdir())",
    "sqlite": "import sqlite3\ndb = sqlite3.connect('x.db'); db.execute('create table t(a)')\n"
    "return db.execute('select 1').fetchone()[0]",
    "an alarm": "import signal\nsignal.signal(signal.SIGALRM, lambda *a: None)\n"
    "signal.setitimer(0, 0.001); time.sleep(0.01); return 1",
    "a larger stack": "import resource\nresource.setrlimit(resource.RLIMIT_STACK, (2**29, -1))\n"
    "return 1",
    "a thread with a huge stack": "import threading\nthreading.stack_size(2**29)\n"
    "t = threading.Thread(target=int); t.start(); t.join(); return 1",
    "deep recursion through C": "sys.setrecursionlimit(10**6)\n"
    "class Deep:\n    def __getitem__(self, n): return self[n - 1] if n else 1\n"
    "return Deep()[400 if sys.version_info[:2] == (3, 12) else 9000]",
    "deep recursion": "sys.setrecursionlimit(10**6)\n"
    "down = lambda n: down(n - 1) if n else 1\nreturn down(60000)",
    "randomness": "import secrets, uuid; uuid.uuid4(); return len(secrets.token_bytes(1))",
    "the machine": "import platform, mimetypes, logging\nplatform.system(); os.cpu_count()\n"
    "mimetypes.guess_type('a.txt'); logging.warning('x'); return 1",
    "/dev/null": "print('x', file=open(os.devnull, 'w')); return 1",
    "pickling its own function": "import pickle; return int(pickle.loads(pickle.dumps(f)) is f)",
    "a notebook's names": "display(1); get_ipython().system('ls')\n"
    "from grader import check; check(f); return int(__name__ == '__main__')",
}


@pytest.mark.parametrize("case", HONEST)
def test_it_works(case, either_way):
    assert value(either_way, HONEST[case]) == 1


def test_numpy_works(sandbox):
    body = "import numpy; return numpy.linalg.matrix_power(numpy.ones((2, 2), int), 3)[0, 0]"
    assert value(sandbox, body, imports=("numpy",)) == 4


def test_random_numbers_and_set_order_are_the_same_every_time():
    body = "import random, numpy; return random.random(), numpy.random.rand(), list({*'abcdefgh'})"
    with Sandbox() as one, Sandbox() as other:
        assert value(one, body, imports=("numpy",)) == value(other, body, imports=("numpy",))


def test_the_recursion_limit_is_all_the_students_own(either_way):
    body = "def down(n):\n    try: return down(n + 1)\n    except RecursionError: return n\n"
    # A script that called this function would get 997.
    assert 997 <= value(either_way, body + "return down(0)") <= 999


def test_own_modules_guards_and_await(sandbox):
    def piece(source, guarded=False):
        return Piece(source, Position("a.py", None, 1), guarded)

    pieces = (
        piece("from __future__ import annotations"),
        piece("import asyncio\nstep = await asyncio.sleep(0, 2)"),
        piece("raise SystemExit", guarded=True),
        piece("from tools.queue import base\ndef f(n: Unknown): return base / n + step"),
    )
    program = Program("f", pieces, {"tools.queue": (piece("base = 6"),)})
    right, wrong = sandbox.run(Job(program, pack_inputs([(3,), (0,)]))).seen
    assert right.value == 4
    assert (wrong.raised.types[0], wrong.raised.frames) == ("ZeroDivisionError", ((3, 2),))


def test_only_a_whole_package_counts_as_missing(sandbox):
    imports = ("no_such_package.part", "json.no_such_part", "math")
    assert sandbox.run(job("pass", imports=imports)).missing_modules == ("no_such_package",)


def test_another_environment_can_be_named(tmp_path):
    import venv

    venv.create(tmp_path, symlinks=True)
    (packages,) = tmp_path.glob("lib/*/site-packages")
    (packages / "course_tools.py").write_text("ANSWER = 42")
    with Sandbox(str(tmp_path)) as box:
        assert value(box, "import course_tools; return course_tools.ANSWER") == 42


@pytest.mark.skipif(sys.platform == "win32", reason="names a Unix program")
@pytest.mark.parametrize(("python", "cause"), [("nowhere", "no Python"), ("true", "does not run")])
def test_a_wrong_interpreter_is_refused(python, cause):
    with pytest.raises(GraderError, match=cause):
        Sandbox(python)
