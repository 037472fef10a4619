"""A notebook is read as it stands at a test's cell, and goes to its own question."""

import json

import pytest

from grader.analysis.answers import answer_in_cell
from grader.extract import read_documents
from grader.extract.extraction import extract_module


def cell(source, label="", kind="code", **flags):
    metadata = {"nbgrader": {"grade_id": label, **flags}} if label else {}
    return {"cell_type": kind, "metadata": metadata, "source": source}


def bundle(**notebooks):
    files = {f"{name}.ipynb": json.dumps({"cells": cells}) for name, cells in notebooks.items()}
    return read_documents({name: text.encode() for name, text in files.items()})


def found(submitted, starter, **keys):
    return extract_module(submitted, starter=starter, **keys)


def code(submitted, until):
    (reading,) = found(bundle(hw=submitted), bundle(hw=GIVEN), module="hw", until=until).readings()
    return [piece.source for piece in reading.program.pieces]


GIVEN = [
    cell("size = 3", "set-up", locked=True),
    cell("x = ...", "first", solution=True),
    cell("assert x", "test-1", grade=True),
    cell("## Part 2", kind="markdown"),
    cell("x = ...", "second", solution=True),
    cell("assert x > 1", "test-2", grade=True),
]
SOLVED = [*GIVEN[:1], cell("x = 1", "first"), *GIVEN[2:4], cell("x = 2", "second"), GIVEN[5]]


def test_later_cells_have_not_run():
    assert code(SOLVED, "test-1") == ["size = 3", "x = 1"]
    assert code(SOLVED, "test-2") == ["size = 3", "x = 1", "assert x", "x = 2"]


def test_locked_cells_are_put_back():
    edited = [cell("size = 0", "set-up"), SOLVED[1], cell("del x", "test-1"), *SOLVED[3:]]
    assert code(edited, "test-2") == code(SOLVED, "test-2")


@pytest.mark.parametrize("deleted", [{2}, {2, 3}])
def test_a_deleted_test_cell_is_placed_by_what_followed_it(deleted):
    left = [one for index, one in enumerate(SOLVED) if index not in deleted]
    assert code(left, "test-1") == ["size = 3", "x = 1"]


def test_otters_last_check_counts_and_with_none_the_whole_notebook():
    cells = [cell("y = 1"), cell("grader.check('q1')"), cell('y = 2\ngrader.check("q1")')]
    assert code([*cells, cell("y = 3")], "q1")[-2:] == ["y = 2", 'grader.check("q1")']
    assert code([*cells, cell("y = 3")], "q9")[-1] == "y = 3"


@pytest.mark.parametrize("name", ["Set 1-2", "Set 1-2 (1)", "ada_set12"])
def test_each_notebook_goes_to_its_own_question(name):
    starter = bundle(**{"Set 1-2": GIVEN, "Set 1-3": GIVEN})
    both = bundle(**{name: SOLVED, "Set 1-3": SOLVED, "scratch": SOLVED})
    assert found(both, starter, module="set_1_2").document.file == f"{name}.ipynb"
    assert found(bundle(**{"Set 1-3": SOLVED}), starter, module="set_1_2").problem


def test_a_written_answer_is_its_cell_and_those_added_below():
    given = [
        cell("YOUR ANSWER HERE", "why", "markdown"),
        cell("YOUR ANSWER HERE", "how", "markdown"),
    ]
    handed = bundle(hw=[given[0], cell("Slowly.", "how", "markdown"), cell("print(2 + 2)")])
    why, how = (
        answer_in_cell(label, "Part 1", handed, bundle(hw=given), handed.documents[0])
        for label in ("why", "how")
    )
    assert (why.status, how.status, how.text, how.code) == (
        "blank",
        "found",
        "Slowly.",
        "print(2 + 2)",
    )
