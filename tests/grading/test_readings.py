"""Which reading counts, what a failure is blamed on, and the reading of each kind of question."""

import sys

import pytest

from grader.extract import read_documents
from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.grading.runs import Runs
from grader.rubric import load_rubric
from tests.support import Markdown, notebook, verdicts, write_files

RUBRIC = """\
limits: {cpu: 0.3}
questions:
  double:
    function: double
    reference: all.py
    criteria:
      low: {marks: 1, cases: {range: [1, 2]}}
      high: {marks: 2, cases: {range: [3, 5]}}
      speed: {marks: 1, total_cpu: 0.2, needs: [low, high]}
  several:
    names: [Box, double]
    reference: all.py
    starter: starter.py
    criteria:
      box: {marks: 1, cases: {steps: ["Box(3).size"]}}
      double: {marks: 1, cases: {steps: ["double(4)"]}}
  first:
    names: [xs, total]
    reference: all.py
    criteria:
      xs: {marks: 1, cases: {steps: [xs]}}
      total: {marks: 1, cases: {steps: [total]}}
  second:
    names: [mean]
    reference: all.py
    criteria:
      mean: {marks: 1, cases: {steps: [mean]}}
  module:
    module: shop.boxes
    reference: all.py
    criteria:
      box: {marks: 1, cases: {steps: ["Box(3).size", "Box.__module__"]}}
      double: {marks: 1, cases: {steps: ["double(4)", "total"]}}
  program:
    program: echo.py
    reference: echo.py
    criteria:
      runs: {marks: 1, cases: {runs: [{stdin: "4\\n"}]}}
"""
BOX = "class Box:\n    def __init__(self, size):\n        self.size = size\n"
STUB = "def double(n):\n    pass\n"
DOUBLE = "def double(n):\n    return 2 * n\n"
USES_K = "def double(n):\n    return K * n\n"
LOOKS_UP = "def double(n):\n    return table[n]\n"
VARIABLES = ["xs = [1, 2, 3]", "total = sum(xs)", "mean = total / 3"]
ALL = BOX + DOUBLE + "\n".join(VARIABLES) + "\n"
ECHO = "print(2 * int(input()))\n"
HANG = "while True:\n    pass\n"
SLOW = "import time\nuntil = time.process_time() + 0.12\nwhile time.process_time() < until: pass\n"
HIDDEN_K = "exec('K = 2')\n"


def files_of(work):
    if not isinstance(work, dict):
        work = {"a.ipynb": notebook(*work)} if isinstance(work, list) else {"a.py": work}
    return {name: text.encode() for name, text in work.items()}


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    files = {"grading.yaml": RUBRIC, "all.py": ALL, "echo.py": ECHO, "starter.py": BOX + STUB}
    rubric = load_rubric(write_files(tmp_path_factory.mktemp("kinds"), files) / "grading.yaml")
    generate_fixtures(rubric)
    with Grader(rubric) as grader:
        yield grader


@pytest.fixture
def grade(grader):
    return lambda work, question="double": grader.assess(files_of(work), [question])[question]


@pytest.fixture
def jobs(grader, monkeypatch):
    """The jobs that the sandbox is given."""
    given, replies_to = [], grader.sandbox.replies_to
    monkeypatch.setattr(
        grader.sandbox, "replies_to", lambda job: given.append(job) or replies_to(job)
    )
    return given


def summary(record):
    return " ".join(verdicts(record).values())


def said(record):
    return "\n".join(finding.message for finding in record.findings.values())


def conflict(ours, theirs):
    return f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> main\n"


def cells_in_conflict(form, ours, theirs):
    start, middle, end = (Markdown(form.format(one)) for one in conflict("", "").splitlines())
    return [start, ours, middle, theirs, end]


def test_the_reading_that_passes_more_counts_for_all_groups(grade):
    one_each = "K = 0\ndef double(n):\n    return 2 * n if (n > 2) == K else 0\nexec('K = 1')"
    # Each reading passes one group, and what the groups are worth does not break the tie.
    assert summary(grade(one_each)) == "passed wrong_answer skipped"
    assert summary(grade(one_each.replace(">", "<="))) == "wrong_answer passed skipped"


def test_a_tie_reports_the_whole_file_only_if_that_removes_an_error(grade):
    assert "returned 3" in said(grade("exec('K = 3')\n" + USES_K))
    assert "returned 4" in said(grade("K = 4\nexec('K = 3')\n" + USES_K))


def test_two_answers_do_not_give_the_better(grade):
    fails_to_load = "@absent\n" + USES_K
    assert summary(grade([DOUBLE, "print(double(1))", fails_to_load])).startswith("exception")
    assert summary(grade([DOUBLE, "K = 3", USES_K])).startswith("wrong_answer")


def test_an_earlier_value_wins_with_a_flag_and_a_later_question_needs_none(grade):
    record = grade(["K = 2", USES_K, "K = 3"])
    assert summary(record) == "passed passed passed"
    assert "`K = 3`, at cell 3" in record.flags[0].message
    assert not grade(["K = 2", USES_K, Markdown("## Next"), "K = 3"]).flags


def test_a_missing_package_is_done_without_only_if_every_case_passes(grade):
    plots = "import absent\ndef double(n, show=False):\n    return absent.plot() if show else 2 * n"
    assert summary(grade(plots)) == "passed passed passed"
    for needy in (plots.replace("False", "True"), plots.replace("if show", "if n > 2")):
        record = grade(needy)
        assert (summary(record), record.missing_packages) == (
            "pending pending pending",
            ("absent",),
        )


@pytest.mark.parametrize(
    "trouble", [HANG, "import os\nos._exit(0)\n", "x = b'x' * 2**33\n", "exit()\n", "input()\n"]
)
def test_a_statement_that_hangs_or_exits_costs_nothing(grade, trouble):
    assert summary(grade(trouble + HIDDEN_K + USES_K)) == "passed passed passed"


def test_a_hanging_statement_is_found_once(grader, jobs):
    grader.assess(files_of([HANG, *VARIABLES]), ["first", "second"], Runs(grader.sandbox))
    assert sum(HANG.strip() in (one.source for one in job.program.pieces) for job in jobs) == 1


def test_many_that_exit_cost_a_bounded_number_of_runs(grade, jobs):
    exits = "import os\n" + "".join(f"os._exit({n})\n" for n in range(50))
    dynamic = "def double(n):\n    return globals()['twi' + 'ce'](n)\n"
    record = grade(exits + dynamic + DOUBLE.replace("double", "twice"))
    assert (summary(record), len(jobs) < 15) == ("passed passed passed", True)
    assert summary(grade([exits, *VARIABLES], "first")) == "passed pending"


def test_a_wrong_answer_that_nothing_else_can_reach_is_run_once(grade, jobs):
    tests = "class Tests:\n    def test(self):\n        self.x = double(2)\nTests().test()\n"
    grade(STUB + "K = 3\n" + USES_K + tests + HANG)
    assert {len(job.program.pieces) for job in jobs} == {2}


def test_slow_statements_stay_off_the_clock_unless_they_change_an_answer(grade):
    assert summary(grade(SLOW + HIDDEN_K + USES_K)) == "passed passed passed"
    assert summary(grade(f"exec('''{SLOW}K = 2''')\n" + USES_K)) == "passed passed time_limit"


@pytest.mark.parametrize(
    ("work", "verdict", "words"),
    [
        (
            f"table = {{}}\ndef fill():\n    while True:\n        table[0] = 0\nfill()\n{LOOKS_UP}",
            "time_limit",
            "`fill()`, at line 5",
        ),
        (
            f"table = {{}}\nfor k in range(9):\n    table[k] = k // k\n{LOOKS_UP}",
            "exception",
            "ZeroDivisionError",
        ),
        (
            "def double(n):\n    return globals()['g' + 'o'](n)\ndef go(n):\n    while True: pass",
            "time_limit",
            "double(1)",
        ),
        (f"exec('''{HANG}K = 2''')\n{USES_K}", "exception", "line 1, does not finish"),
        ([Markdown("K = 2"), USES_K], "exception", "cell 1, line 1, in a Markdown cell"),
        ([DOUBLE, DOUBLE.replace("2", "3")], "wrong_answer", "also at cell 1"),
        (conflict(DOUBLE, STUB), "pending", "merge conflict"),
        (conflict("K = 3\n", "K = 2\n") + USES_K, "pending", "conflict in code needed by"),
        (
            "def double(n):\n    k = 2\n" + conflict("    return k * n\n", "    return n\n"),
            "pending",
            "line 3",
        ),
        ("K = [\n" + conflict("2\n", "3\n") + "][0]\n" + USES_K, "pending", "merge conflict"),
        ({"a.ipynb": '{"cells": [\n' + conflict("{}\n", "{}\n") + "]}"}, "pending", "conflict"),
        (cells_in_conflict("`{}`", DOUBLE, STUB), "pending", "conflict in double, at cell 1"),
        (
            [*cells_in_conflict('<span style="color:red">**{}**</span>', "K = 2", "K = 3"), USES_K],
            "pending",
            "conflict in code needed by",
        ),
    ],
)
def test_a_failure_is_given_its_real_cause(grade, work, verdict, words):
    finding = grade(work).findings["low"]
    assert (finding.verdict.value, words in finding.message) == (verdict, True), finding.message


@pytest.mark.parametrize(
    "work",
    [
        DOUBLE + conflict("print(1)\n", "print(2)\n"),
        [*cells_in_conflict("`{}`", "print(1)", "print(2)"), DOUBLE],
        DOUBLE.replace("    return", f"    '''\n{conflict('a', 'b')}'''\n    return"),
        DOUBLE.replace("(n)", "(n: 'Count' | None) -> Optional[int]"),
        "class Node:\n    def up(self) -> Node:\n        return 2\nK: Count = Node().up()\n"
        + USES_K,
        "def double(n):\n    def twice(k: Count):\n        return 2 * k\n    return twice(n)",
        DOUBLE + "assert double(1) == 2\n" * 20_001,
        {
            "a.qmd": (
                f"```{{python}}\n{DOUBLE}```\n```python\n{USES_K}```\n```{{python}}\n"
                f"#| eval: false\n{USES_K}```"
            )
        },
    ],
    ids=[
        "conflict elsewhere",
        "conflict in other cells",
        "conflict in a string",
        "annotations",
        "own class",
        "inner",
        "asserts",
        "Quarto",
    ],
)
def test_an_odd_file_passes(grade, work):
    assert summary(grade(work)) == "passed passed passed"


def test_a_method_of_a_newer_python_passes_or_waits(grade):
    verdict = grade("def double(n):\n    return 2 * n * n.is_integer()").findings["low"].verdict
    assert verdict.value == ("passed" if sys.version_info >= (3, 12) else "pending")


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="this Python reads it")
def test_a_template_string_waits_for_a_newer_python(grade):
    record = grade(DOUBLE.replace("    return", "    log = t'{n} and {n!r}'\n    return"))
    assert (summary(record), "3.14" in said(record)) == ("pending pending pending", True)


MARIMO = '''\
import marimo

app = marimo.App(width="medium")

with app.setup:
    K = 2


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""# Answers""")
    return


@app.cell
def _(xs):
    total = sum(xs)
    return (total,)


@app.cell
def _():
    import marimo as mo

    xs = [1, 2, 3]
    return mo, xs


@app.function
def double(n):
    return K * n


if __name__ == "__main__":
    app.run()
'''


def test_a_marimo_notebook_runs_in_the_order_of_its_dependencies(grade):
    assert summary(grade(MARIMO)) == "passed passed passed"
    assert summary(grade(MARIMO, "first")) == "passed passed"
    assert "line 17" in said(grade(MARIMO.replace("sum(xs)", "1 / 0"), "first"))


NBGRADER_TEST = """\
kept = double
del double
try:
    Box(1)
finally:
    double = kept
"""
OTTER = "import otter\ngrader = otter.Notebook('hw.ipynb')"
XS, TOTAL, _ = VARIABLES
SEVERAL = {
    "right": (BOX + DOUBLE, "passed passed"),
    "the given class, and a stub": (BOX + STUB + "print(1)", "passed missing"),
    "untouched": (BOX + STUB, "missing missing"),
    "one absent": (DOUBLE, "missing passed"),
    "one broken": (BOX.replace("):", ")") + DOUBLE, "syntax_error passed"),
    "one needs what is broken": (BOX + "K = 2 2\n" + USES_K, "passed syntax_error"),
    "one needs what raises": (BOX + "K = 1 / 0\n" + USES_K, "passed exception"),
    "one needs what hangs": (BOX + "K = sum(iter(int, 1))\n" + USES_K, "passed time_limit"),
    "one needs a package": (BOX + "from absent import K\n" + USES_K, "passed pending"),
    "one cannot be defined": (BOX + BOX.replace("Box", "Box(Absent)") + DOUBLE, "exception passed"),
    "one in a conflict": (BOX + conflict(DOUBLE, USES_K), "passed pending"),
    "hidden set-up": (BOX + HIDDEN_K + USES_K, "passed passed"),
    "stubs below": ([BOX, DOUBLE, BOX.replace("self.size = size", "pass"), STUB], "passed passed"),
    "in two files": ({"box.py": BOX + "K = 1", "b.py": "K = 2\n" + USES_K}, "passed passed"),
    "one imported": ({"box.py": BOX, "b.py": "from box import Box\n" + DOUBLE}, "passed passed"),
    "for nbgrader": ([BOX, DOUBLE, NBGRADER_TEST], "passed passed"),
}
FIRST = {
    "right": ([OTTER, XS, "grader.check('q1')", HANG, TOTAL, "assert total == 7"], "passed passed"),
    "left blank": ([XS, "total = ..."], "passed missing"),
    "blank left below": ([XS, TOTAL, "total = ..."], "passed passed"),
    "absent": ([XS, "raise NotImplementedError()"], "passed missing"),
    "raises": ([XS, "total = 0", "total = xs[9]"], "passed exception"),
    "hangs": ([XS, "total = sum(iter(int, 1))"], "passed time_limit"),
    "broken": ([XS, "total = ...", "total = sum(xs"], "passed syntax_error"),
    "made from what is broken": (["xs = [1, 2", TOTAL], "syntax_error syntax_error"),
    "needs a package": ([XS, "import absent", "total = absent.sum(xs)"], "passed pending"),
    "beside a missing package": (["import absent", XS, "total = 7"], "passed wrong_answer"),
    "changed later": ([XS, TOTAL, Markdown("## Next"), "xs.pop()"], "pending passed"),
    "set by a function": (
        [XS, "def go():\n    global total\n    total = 6\ngo()"],
        "passed passed",
    ),
    "named like its function": (
        [XS, "def total():\n    return 6\ntotal = total()"],
        "passed passed",
    ),
}
MODULE = {
    "the only file": (ALL, "passed passed"),
    "by its name": ({"boxes.py": ALL, "z.py": STUB}, "passed passed"),
    "a copy": ({"boxes.py": BOX + STUB, "Boxes (1).py": ALL}, "passed passed"),
    "several, none so named": ({"a.py": ALL, "b.py": ALL}, "missing missing"),
    "written by a notebook": (
        {"a.ipynb": notebook("%%writefile boxes.py\n" + ALL), "b.py": "x = 1"},
        "passed passed",
    ),
    "its main block": (ALL + "if __name__ == '__main__':\n    total = 0", "passed passed"),
    "hangs and raises": (HANG + "1 / 0\n" + ALL + "exec('total += 0')", "passed passed"),
    "hidden set-up": (HANG + ALL.replace("2 *", "K *") + HIDDEN_K, "passed passed"),
    "one broken": (ALL.replace("(n):", "(n)"), "passed syntax_error"),
    "one a stub": (ALL.replace(DOUBLE, STUB), "passed missing"),
    "a neighbour": (
        {"shop/boxes.py": "from .k import K\n" + ALL.replace("2 *", "K *"), "shop/k.py": "K = 2"},
        "passed passed",
    ),
    "with no folder": (
        {"boxes.py": "from . import k\n" + ALL.replace("2 *", "k.K *"), "k.py": "K = 2"},
        "passed passed",
    ),
}
PROGRAM = {
    "by its name": ({"echo.py": ECHO, "z.py": "print(1)"}, "passed"),
    "magics": (["%matplotlib inline\n!ls", "%%time\n" + ECHO], "passed"),
    "its own module": (
        {
            "echo.py": "import twice\n" + ECHO,
            "twice.py": "if __name__ == '__main__':\n    print(1)",
        },
        "passed",
    ),
    "nothing is dropped": ("1 / 0\n" + ECHO, "exception"),
    "a syntax error anywhere": (ECHO + "def unused(:\n    pass", "syntax_error"),
    "a conflict": (conflict(ECHO, "print(1)\n"), "pending"),
    "only comments": ("# later\n", "missing"),
    "annotated": ("def f(n: Count): 0\n" + ECHO, "passed"),
}
QUESTIONS = {"several": SEVERAL, "first": FIRST, "module": MODULE, "program": PROGRAM}
KINDS = {
    f"{question}: {name}": (question, *case)
    for question, cases in QUESTIONS.items()
    for name, case in cases.items()
}


@pytest.mark.parametrize(("question", "work", "expected"), KINDS.values(), ids=KINDS)
def test_each_kind_of_question(grade, question, work, expected):
    record = grade(work, question)
    assert summary(record) == expected, said(record)


def test_a_variable_is_given_the_error_at_the_root_and_its_line(grade):
    finding = grade(["xs = [1, 2, 3][9]", TOTAL, HANG], "first").findings["total"]
    assert finding.message.startswith("Your code raised IndexError")
    assert finding.position.cell == 1
    assert "while" not in finding.message and "spelling" not in finding.message


def test_questions_of_variables_share_one_program(grader):
    bundle = read_documents(files_of([OTTER, "import json", *VARIABLES, "xs = ...", "mean = 2"]))
    tasks = grader.assignment.tasks
    first, second = (list(tasks[q].kind.find(bundle).readings()) for q in ("first", "second"))
    assert [one.program for one in first] == [one.program for one in second]
    assert first[0].program.imports == ("json",)
