import re

import pytest

from grader.common.program import Piece, Position, Program
from grader.grading import Grader
from grader.judging.hints import hint_for
from grader.sandbox.case import Raised
from grader.sandbox.child.decoding import Opaque
from grader.values.show import show, show_both, show_call
from grader.values.slips import WrongValue, slip_hint
from tests.fixtures.assignments import generated
from tests.support import assess


def test_long_numbers_are_cut_around_their_first_difference():
    expected = int("1" * 500 + "2" + "1" * 500)
    one, other = show_both(("a", expected + 5 * 10**500), ("a", expected))
    assert one == "('a', 111111…111111711111…111111 (1,001 digits))"
    assert other == "('a', 111111…111111211111…111111 (1,001 digits))"


def test_long_lists_are_cut_around_their_first_difference():
    expected = list(range(1000))
    one, other = show_both([*expected[:600], -1, *expected[601:]], expected)
    assert "599, -1, 601" in one
    assert "599, 600, 601" in other
    assert len(one) < 200


@pytest.mark.parametrize(
    "value", [7**20000, 7**200000, "x" * 10**6, [[0] * 999] * 999], ids=range(4)
)
def test_anything_is_shown_briefly(value):
    assert len(show(value)) < 200


@pytest.mark.parametrize("value", [(1,), (), {1: [2]}, {}, {3, 1}, set(), "a\n", 1.5, None, b"x"])
def test_small_values_read_as_python_writes_them(value):
    assert show(value) == repr(value)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (WrongValue((1, 2), [1, 2]), "tuple"),
        (WrongValue(1, None, printed=True), "`print`"),
        (WrongValue(1, None), "every path"),
        (WrongValue(("a", 3**60), ("a", float(3**60))), "float"),
        (WrongValue(3**60, int(float(3**60))), "float"),
        (WrongValue(("a", 3**60), ("a", 3**60 % 2**64)), "overflow"),
        (WrongValue(3**25, 3**25 % 2**32), "overflow"),
        (WrongValue(1.5, 1), "`//`"),
        (WrongValue(1 / 3, 0.33), "rounded"),
        (WrongValue(True, "True"), "a string where True or False"),
        (WrongValue(("a", 1), (1, "a")), "order"),
        (WrongValue(("Ann", 1), ("ann", 1)), "capitals"),
        (WrongValue([1], Opaque("generator")), "`yield`"),
    ],
    ids=range(13),
)
def test_slips_are_recognised(wrong, words):
    assert words in slip_hint(wrong)


@pytest.mark.parametrize(
    "wrong", [WrongValue(3, 4), WrongValue(True, False), WrongValue(3**60, 2 * 3**60)]
)
def test_a_plain_wrong_answer_gets_no_guess(wrong):
    assert slip_hint(wrong) == ""


def test_no_number_of_a_matrix_is_cut_in_two():
    matrix = [[(row * 40 + column) / -7e5 for column in range(40)] for row in range(40)]
    whole = {repr(cell) for row in matrix for cell in row} | {"0.5"}
    for place in range(40):
        other = [*matrix[:9], [*matrix[9][:place], 0.5, *matrix[9][place + 1 :]], *matrix[10:]]
        for text in (*show_both(other, matrix), show(matrix[place:])):
            assert set(re.findall(r"[-\d.e]+", text)) <= whole


def test_long_arguments_leave_room_for_short_ones():
    text = show_call("f", (list(range(999)), "key", ["word"] * 999, list(range(999))))
    assert ", 'key', " in text
    assert len(text) < 200


@pytest.mark.parametrize(
    ("name", "cell", "hint"),
    [
        ("wnated", None, "Did you mean `wanted`?"),
        ("lenn", 2, "Did you mean `len`?"),
        ("hepler", None, "Did you mean `helper`?"),
        ("elsewere", None, "defined or imported"),
        ("elsewere", 2, "cells that have been deleted"),
    ],
)
def test_an_unknown_name_is_told_of_the_near_one_in_scope(name, cell, hint):
    source = f"def helper():\n    elsewhere = 1\ndef find(wanted):\n    return {name}\n"
    program = Program("find", (Piece(source, Position("a", cell, 1)),))
    raised = Raised(("NameError",), f"name '{name}' is not defined", ((0, 4),))
    assert hint in hint_for(raised, program)


def test_a_helper_that_only_a_misspelling_names_is_pointed_out():
    source = "def helper(n):\n    return n\n\ndef can_win(n):\n    return hepler(n)\n"
    assert "`helper`, at line 1" in assess(source, "takeaway").findings["examples"].message


@pytest.mark.parametrize(("body", "told"), [("pass", True), ("if n > 3: return False", False)])
def test_only_a_function_that_never_returns_a_value_is_told_not_to_print(body, told):
    source = f"def can_win(n):\n    print(n)\n    {body}\n"
    assert ("not `print`" in assess(source, "takeaway").findings["examples"].message) == told


def test_a_checker_may_refuse_text_whose_compared_part_is_right(tmp_path):
    rubric = generated(
        tmp_path,
        "print(1)\nprint('done')\n",
        {"check.py": "def same(given, expected, printed):\n    return expected == printed\n"},
        program="a.py",
        compare={"checker": "check.py:same", "printed": "last_line"},
        criteria={"a": {"marks": 1, "cases": {"runs": [{"stdin": ""}]}}},
    )
    with Grader(rubric) as grader:
        finding = assess("print(2)\nprint('done')\n", "q", grader).findings["a"]
    assert finding.verdict == "wrong_answer"
    assert "printed '2\\ndone\\n'; one right answer is '1\\ndone\\n'." in finding.message
