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
    RIGHT,
    STUB,
    TRY_IT,
    WRONG,
    code_of,
    first_reading,
    found_in,
)

SEPARATE = {"sums.py": STUB, "means.py": "def mean(n):\n    pass\n"}
MEAN = "def mean(n):\n    return total(n) / n\n"
OTHER_HELPER = "def add_up(n):\n    return -1\n"


@pytest.mark.parametrize(
    "work", [GOOD + WRONG + MEAN, {"q1.py": GOOD, "q2.py": WRONG + MEAN}], ids=["below", "beside"]
)
def test_a_separate_questions_helper_does_not_displace_the_answer(run, work):
    found = found_in(work, starter=SEPARATE)
    assert run(next(found.readings())) == RIGHT
    assert found.flags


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


def test_a_question_may_build_on_the_answer(run):
    together = {"a.py": "".join(SEPARATE.values())}
    assert run(next(found_in(WRONG + GOOD + MEAN, starter=together).readings())) == RIGHT
    assert run(next(found_in({"sums.py": GOOD + MEAN}, starter=SEPARATE).readings())) == RIGHT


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
def test_the_right_code_is_read(run, work):
    assert run(first_reading(work)) == RIGHT


def test_the_only_helper_that_the_function_was_tried_with_counts_even_if_it_is_wrong():
    cells = [HELPER, CALLS_HELPER, OTHER_HELPER]
    assert "-1" in code_of(first_reading([*cells, TRY_IT]))
    assert "-1" not in code_of(first_reading([*cells, "print(add_up(2))", TRY_IT]))


def test_a_name_put_together_at_run_time_is_found_though_its_absence_would_not_raise(run):
    steps = "def step_0(n):\n    return n * (n + 1) // 2\nstep_1 = step_0\n"
    answer = "def total(n):\n    return globals().get(f'step_{n % 2}', abs)(n)\n"
    assert run(first_reading(steps + answer)) == RIGHT
