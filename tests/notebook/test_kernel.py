"""In a real kernel, as on Windows or Colab: no fork, no kit folder, only the kit's wheel."""

import os
import sys
import time

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from grader.fixtures.generate import generate_fixtures
from grader.rubric import load_rubric
from tests.grading import test_readings as kinds
from tests.release.kits import shipped_kit, unpacked_wheel
from tests.support import GOOD, TAKEAWAY, write_files

USES_MOVES = """\
def can_win(n):
    wins = []
    for stones in range(n + 1):
        wins.append(any(not wins[stones - move] for move in MOVES if move <= stones))
    return wins[n]
"""
USES_HELPER = "def can_win(n):\n    return helper(n)\n"
HELPER = "def helper(n):\n    return n % 7 > 1\n"
WRONG = "def can_win(n):\n    return True\n"
MEMOISE = """\
def memoise(f):
    seen = {}
    def wrapper(n):
        if n not in seen:
            seen[n] = f(n)
        return seen[n]
    return wrapper
"""


class Kernel:
    def __init__(self, folder, environment):
        self.folder = folder
        self.manager, self.client = start_new_kernel(cwd=str(folder), env=environment)

    def run(self, *cells):
        """What the last cell showed, by media type."""
        for cell in cells:
            messages = []
            self.client.execute_interactive(
                cell, output_hook=messages.append, timeout=120, stop_on_error=False
            )
        contents = [message["content"] for message in messages]
        assert not any("traceback" in one for one in contents), contents
        return next((one["data"] for one in contents if "data" in one), {})

    def check(self, *cells, name="can_win"):
        return self.run(*cells, f"from grader import check\ncheck({name})")["text/plain"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    installed = unpacked_wheel(shipped_kit(), tmp_path_factory.mktemp("site"))
    home = {"IPYTHONDIR": str(tmp_path_factory.mktemp("ipython"))}
    environment = {**os.environ, **installed, **home, "GRADER_WITHOUT": "fork"}
    kernel = Kernel(tmp_path_factory.mktemp("empty"), environment)
    yield kernel
    kernel.client.stop_channels()
    kernel.manager.shutdown_kernel(now=True)


@pytest.fixture
def kernel(running):
    running.run("get_ipython().reset()")
    return running


def test_a_right_function_passes_and_is_told_what_comes_later(kernel):
    shown = kernel.check(GOOD, name="coingame_dp")
    assert "Passed: 12 of the 12 marks" in shown
    assert "3 marks by hidden cases and 5 marks by a person" in shown
    assert "Q3.2" not in shown and "Takeaway" not in shown


LIVE = {
    "defined again": [WRONG, TAKEAWAY],
    "defined again below an error": [TAKEAWAY, "1 / 0\n" + WRONG],
    "defined again with a syntax error": [TAKEAWAY, "def can_win(n:\n    return 1"],
    "defined above an error": [WRONG, TAKEAWAY + "1 / 0"],
    "helper fixed later": ["def helper(n):\n    return 0", USES_HELPER, "can_win(1)", HELPER],
    "constant fixed later": ["MOVES = [1]", USES_MOVES, "can_win(1)", "MOVES = [2, 3, 5]"],
    "constant below an error": ["MOVES = [2, 3, 5]", USES_MOVES, "1 / 0\nMOVES = [1]"],
    "constant changed": ["MOVES = [2, 3]", "MOVES.append(five)", "MOVES.append(5)", USES_MOVES],
    "constant grown": ["MOVES = [2]", "MOVES = MOVES + [3]", "MOVES += [5]", USES_MOVES],
    "made from what is deleted": ["a = [2, 3]\nMOVES = a + [5]\ndel a", USES_MOVES],
    "set up by a call": ["def init():\n    global MOVES\n    MOVES = 2, 3, 5\ninit()", USES_MOVES],
    "under a magic": [WRONG, "%%time\n" + TAKEAWAY, "%pwd"],
    "quoted, and deleted": [
        f"get_ipython().run_cell_magic('time', '', {TAKEAWAY + HELPER!r})",
        "del helper",
    ],
    "on one line": ["MOVES = [2]; MOVES.extend([3, 5]); print(MOVES)", USES_MOVES],
    "table filled at the top": [
        "wins = []",
        "for k in range(99):\n    wins.append(k % 7 > 1)",
        "def can_win(n):\n    return wins[n]",
    ],
    "deep, with the limit raised": [
        "import sys\nsys.setrecursionlimit(2500)",
        "def down(n):\n    return n and down(n - 1)",
        "def can_win(n):\n    return down(1500) or n % 7 > 1",
    ],
    "memo on the function": [
        "def can_win(n):\n    return can_win.seen.setdefault(n, n % 7 > 1)",
        "can_win.seen = {}",
    ],
    "lambda": [WRONG, "can_win = lambda n: n % 7 > 1"],
    "alias": [WRONG, HELPER, "can_win = helper"],
    "cached": ["from functools import *", "@lru_cache(None)\n" + TAKEAWAY, "1 / 0\n" + WRONG],
    "own decorator": [MEMOISE, "@memoise\n" + TAKEAWAY],
    "wrapped afterwards": [MEMOISE, WRONG, TAKEAWAY, "can_win = memoise(can_win)"],
    "class": [
        "class Game:\n    def wins(self, n):\n        return n % 7 > 1\ngame = Game()",
        "def can_win(n):\n    return game.wins(n)",
    ],
    "own module": ["%%writefile helpers.py\n" + HELPER, "from helpers import helper", USES_HELPER],
    "imported": ["%%writefile answer.py\n" + TAKEAWAY, WRONG, "from answer import can_win"],
    "run from a file": ["%%writefile ran.py\n" + TAKEAWAY, WRONG, "%run ran.py"],
}


@pytest.mark.parametrize("cells", LIVE.values(), ids=LIVE)
def test_what_is_checked_is_what_is_live(kernel, cells):
    assert kernel.run(*cells, "all(can_win(n) == (n % 7 > 1) for n in range(20))") == {
        "text/plain": "True"
    }
    assert "Passed: 4 of the 4 marks" in (shown := kernel.check()), shown


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([TAKEAWAY, WRONG], "can_win(1) returned True"),
        ([WRONG, "1 / 0\n" + TAKEAWAY], "can_win(1) returned True"),
        ([HELPER, USES_HELPER, "del helper"], "NameError"),
        (["MOVES = [2, 3, 5]", USES_MOVES, "can_win(1)", "MOVES.remove(2)"], "wrong answer"),
    ],
)
def test_a_function_that_is_wrong_now_fails(kernel, cells, words):
    assert words in kernel.check(*cells)


@pytest.mark.parametrize("warmed", ["can_win(n)", "depth(100 * n)"])
def test_a_memo_warmed_in_the_kernel_does_not_help(kernel, warmed):
    deep = """\
memo = {0: 0}
def depth(n):
    if n not in memo:
        memo[n] = depth(n - 1) + 1
    return memo[n]
def can_win(n):
    return depth(100 * n if n != 1 else 2000) and n % 7 > 1
"""
    assert (
        kernel.run(deep, f"for n in range(2, 21): {warmed}", "can_win(1)")["text/plain"] == "False"
    )
    assert "RecursionError" in kernel.check()


def test_the_failing_line_is_the_students_own_and_html_is_escaped(kernel):
    source = "\n\ndef can_win(n):\n    raise ValueError('<script>alert(1)</script>')\n"
    number = int(kernel.run(source, "len(In) - 2")["text/plain"])
    shown = kernel.run("from grader import check\ncheck(can_win)")
    assert f"cell {number}, line 4" in shown["text/plain"]
    assert "raise ValueError" in shown["text/plain"]
    assert "&lt;script&gt;" in shown["text/html"] and "<script" not in shown["text/html"]


@pytest.mark.parametrize(
    ("body", "words"), [("while True: pass", "time limit"), ("import os; os._exit(1)", "crashed")]
)
def test_the_kernel_outlives_the_function(kernel, body, words):
    assert words in kernel.check("kept = 7", f"def can_win(n):\n    {body}\n")
    assert kernel.run("kept") == {"text/plain": "7"}


def is_asleep(child):
    """Whether it has got as far as the student's function."""
    try:
        return any(one.path.endswith("asleep") for one in child.open_files())
    except psutil.Error:  # It has ended since it was listed.
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="python.exe has a launcher as its parent")
def test_an_interrupt_stops_the_check_and_leaves_no_process(kernel):
    process = psutil.Process(int(kernel.run("import os; os.getpid()")["text/plain"]))
    sleeps = "import time\ndef can_win(n):\n    with open('asleep', 'w'):\n        time.sleep(99)"
    kernel.run(sleeps, "from grader import check")
    request = kernel.client.execute("check(can_win)", stop_on_error=False)
    while not any(map(is_asleep, process.children())):
        assert not kernel.client.shell_channel.msg_ready(), "The check ended by itself."
        time.sleep(0.05)
    kernel.manager.interrupt_kernel()
    reply = kernel.client.get_shell_msg(timeout=60)
    assert reply["parent_header"]["msg_id"] == request
    assert reply["content"]["ename"] == "KeyboardInterrupt"
    assert process.children() == []
    assert "Passed" in kernel.check(TAKEAWAY)


@pytest.mark.parametrize(
    ("name", "words"), [("helper", "call it `coingame_dp` or `can_win`"), ("helper(3)", "check(f)")]
)
def test_a_wrong_call_is_explained_without_a_traceback(kernel, name, words):
    assert words in kernel.check(HELPER, name=name)


def test_a_rubric_in_the_working_folder_for_another_assignment_is_passed_over(kernel):
    other = "questions: {q: {function: f, criteria: {c: {marks: 1, manual: true}}}}"
    write_files(kernel.folder, {"grading.yaml": other})
    try:
        assert "Passed: 4 of the 4 marks" in kernel.check(TAKEAWAY)
    finally:
        (kernel.folder / "grading.yaml").unlink()


def test_every_kind_of_question_can_be_checked(kernel, tmp_path):
    files = {"grading.yaml": kinds.RUBRIC, "all.py": kinds.ALL, "echo.py": kinds.ECHO}
    write_files(tmp_path, {**files, "starter.py": kinds.STUB})
    generate_fixtures(load_rubric(tmp_path / "grading.yaml"))
    kernel.run(f"import os\nos.chdir({str(tmp_path)!r})")
    try:
        shown = kernel.check(kinds.BOX, name="Box")
        assert "1 of the 2 marks" in shown and "no function, class or variable called" in shown
        assert "Passed: 2 of the 2" in kernel.check("xs = [1, 2, 3]", "total = 6", name="'first'")
        assert "total is 7, which is not right" in kernel.check("total += 1", name="'total'")
        assert "Passed: 1 of the 1" in kernel.check("mean = 2.0", name="mean")
        assert "Passed: 1 of the 1" in kernel.check(name="'echo.py'")
        everything = kernel.check(kinds.DOUBLE, "total = 6", name="")
        assert all(
            f"{name}, in" in everything for name in ("double", "several", "second", "module")
        ), everything
    finally:
        kernel.run(f"os.chdir({str(kernel.folder)!r})")
