"""Telling the answer from other work that uses the same names."""

import json
from textwrap import indent

import pytest

from grader.common.record import Verdict
from tests.extract.samples import (
    CALLS_HELPER,
    GOOD,
    HELPER,
    LOOKS_UP,
    STUB,
    WRONG,
    found_in,
)

SEPARATE = {"sums.py": STUB, "means.py": "def mean(n):\n    pass\n"}
MEAN = "def mean(n):\n    return total(n) / n\n"
OTHER_HELPER = "def add_up(n):\n    return -1\n"


@pytest.mark.parametrize(
    "work", [GOOD + WRONG + MEAN, {"q1.py": GOOD, "q2.py": WRONG + MEAN}], ids=["below", "beside"]
)
def test_a_separate_questions_helper_does_not_displace_the_answer(mark, work):
    assert mark(work, SEPARATE) == "passed"
    assert found_in(work, starter=SEPARATE).flags


def test_alone_it_is_no_attempt_and_no_zero():
    found = found_in(WRONG + MEAN, starter=SEPARATE)
    assert (found.problem.verdict, found.attempted) == (Verdict.PENDING, False)
    assert "helper of mean" in found.problem.message


@pytest.mark.parametrize(
    "work",
    [
        "def mean(n):\n" + indent(WRONG, "    ") + "    return total(n) / n\n",
        (WRONG + MEAN).replace("total", "totals"),
    ],
    ids=["nested", "alike"],
)
def test_nor_is_one_that_is_nested_or_only_alike(work):
    assert found_in(work).attempted
    assert not found_in(work, starter=SEPARATE).attempted


def test_a_question_may_build_on_the_answer(mark):
    together = {"a.py": "".join(SEPARATE.values())}
    assert mark(WRONG + GOOD + MEAN, starter=together) == "passed"
    assert mark({"sums.py": GOOD + MEAN}, starter=SEPARATE) == "passed"


WORK = {
    "helpers below their users": [
        "def other(n):\n    return add_up(n)",
        OTHER_HELPER,
        CALLS_HELPER,
        HELPER,
    ],
    "a builtin in the loop that fills": [
        "def sum(a, b):\n    return a + b",
        "table = []\nfor k in range(1501):\n    table.append(sum(range(k + 1)))",
        LOOKS_UP,
    ],
    "the file that is imported": {"main.py": "from a import total", "a.py": GOOD, "b.py": WRONG},
    "a naive one beside it": {"sums.py": GOOD, "sums_naive.py": WRONG},
    "a constant assigned beside input()": [
        "TWO, n = 2, int(input())",
        "def total(n):\n    return n * (n + 1) // TWO",
    ],
    "a setting that another module reads": {
        "main.py": "import cfg\ncfg.TWO = 2\nfrom core import add_up\n" + CALLS_HELPER,
        "cfg.py": "TWO = 9",
        "core.py": "import cfg\ndef add_up(n):\n    return n * (n + 1) // cfg.TWO",
    },
    "no line ends": {"a.ipynb": json.dumps({"cells": [{"source": GOOD.splitlines()}]})},
}


@pytest.mark.parametrize("work", WORK.values(), ids=WORK)
def test_the_right_code_is_read(mark, work):
    assert mark(work) == "passed"


def test_a_name_put_together_at_run_time_is_found_though_its_absence_would_not_raise(mark):
    steps = "def step_0(n):\n    return n * (n + 1) // 2\nstep_1 = step_0\n"
    answer = "def total(n):\n    return globals().get(f'step_{n % 2}', abs)(n)\n"
    assert mark(steps + answer) == "passed"
