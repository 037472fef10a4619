"""Very large or deeply nested source is refused or left out, and never ends the process."""

import json

import pytest

from grader.common.record import Verdict
from grader.extract.documents import MAX_CODE
from grader.extract.notebooks import MAX_CELLS
from grader.extract.parsing import MAX_STATEMENTS
from tests.extract.samples import GOOD, code_of, first_reading, found_in, ipynb

EXHAUSTING = {
    "brackets": "(" * 5000 + "1" + ")" * 5000,
    "signs": "-" * 100_000 + "1",
    "sum": "1" + "+1" * 200_000,
    "sums in brackets": "(" * 150 + "1" + ("+1" * 2000 + ")") * 150,
    "calls": "f" + "(1, 2)" * 50_000,
    "attributes": "f" + ".a" * 100_000,
    "lambdas": "lambda: " * 10_000 + "1",
    "conditions": "1 if n else " * 10_000 + "1",
    "f-string": "f'{1" + "+1" * 200_000 + "}'",
    "one huge statement": "'" + "x" * 1_100_000 + "'",
}


@pytest.mark.parametrize("expression", EXHAUSTING.values(), ids=EXHAUSTING)
def test_source_that_exhausts_the_parser(expression):
    assert code_of(first_reading(f"x = {expression}\n{GOOD}")) == GOOD.rstrip()
    problem = found_in(f"def total(n):\n    return {expression}\n").problem
    assert problem.verdict is Verdict.SYNTAX_ERROR
    assert len(problem.message) < 400


def test_a_long_chain_of_branches_is_ordinary(mark):
    branches = "".join(
        f"    elif n == {n}:\n        return {n * (n + 1) // 2}\n" for n in range(300)
    )
    work = f"def total(n):\n    if n > 299:\n        return n * (n + 1) // 2\n{branches}"
    assert mark(work) == "passed"


def test_a_long_chain_of_helpers_is_followed():
    cells = ["x0 = 0", *(f"x{n + 1} = x{n} + 1" for n in range(2000)), "total = lambda n: x2000"]
    assert len(first_reading(cells).program.pieces) == len(cells)


def test_magics_nested_without_end():
    assert code_of(first_reading(["%%time\n" * 5000, "%time " * 5000, GOOD])) == GOOD.rstrip()


def test_too_much_code_is_refused_but_not_the_answer_beside_it():
    huge = "x = 1\n" * (MAX_CODE // 6 + 1)
    assert f"{MAX_CODE:,}" in found_in(huge + GOOD).problem.message
    assert found_in({"a.py": huge, "b.py": GOOD}).problem is None


def test_too_many_statements_are_refused():
    problem = found_in("x;" * MAX_STATEMENTS + "x\n" + GOOD).problem
    assert problem.verdict is Verdict.UNREADABLE
    assert f"{MAX_STATEMENTS:,}" in problem.message


def test_too_many_cells_are_refused():
    problem = found_in({"a.ipynb": json.dumps({"cells": [{}] * (MAX_CELLS + 1)})}).problem
    assert problem.verdict is Verdict.UNREADABLE
    assert f"{MAX_CELLS:,}" in problem.message


def test_dependencies_that_grow_as_the_square_are_refused():
    chain = [f"def f{n + 1}():\n    return f{n}()\nx{n} = f{n + 1}()" for n in range(1200)]
    work = [*chain, "def total(n):\n    return " + ", ".join(f"x{n}" for n in range(1200))]
    assert found_in(work).problem.verdict is Verdict.UNREADABLE


def test_a_hundred_megabytes_of_plots():
    content = ipynb(*["plot()"] * 100, GOOD)
    for cell in content["cells"][:100]:
        cell["outputs"] = [{"data": {"image/png": "A" * 2**20}}]
    assert code_of(first_reading({"a.ipynb": json.dumps(content)})) == GOOD.rstrip()


@pytest.mark.parametrize(
    ("limit", "work"),
    [
        ("parsing.MAX_STATEMENTS", "def total(n):\n" + "    n += 1\n" * 60),
        ("parsing.MAX_STATEMENTS", "def other(n)\n" + "    n += 1\n" * 60 + GOOD),
    ],
    ids=["lines of a block", "lines of a broken block"],
)
def test_what_is_slow_to_follow_is_counted(monkeypatch, limit, work):
    assert found_in(work).problem is None
    monkeypatch.setattr(f"grader.extract.{limit}", 50)
    assert found_in(work).problem.verdict is Verdict.UNREADABLE


def test_the_transformer_is_used_only_so_often(monkeypatch):
    work = "a = !ls\nb = !ls\n" + GOOD.replace("    return", "    %pwd\n    return")
    assert found_in(work).problem is None
    monkeypatch.setattr("grader.extract.parsing._MAX_TRANSFORMED", 2)
    assert found_in(work).problem.verdict is Verdict.SYNTAX_ERROR
