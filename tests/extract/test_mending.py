"""What a student is told of a syntax error."""

import subprocess
import sys

import pytest

from grader.common.record import Verdict
from tests.extract.samples import GOOD, found_in


def told(body):
    source = "def total(n):\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    problem = found_in(source).problem
    assert problem.verdict is Verdict.SYNTAX_ERROR
    return problem.message


def test_the_line_is_shown_with_a_caret_and_then_mended():
    assert told("return 'Total: ' str(n)").split("\n")[1:] == [
        "      2 |     return 'Total: ' str(n)",
        "        |                      ^",
        "Perhaps you meant:",
        "      2 |     return 'Total: ' + str(n)",
    ]


SLIPS = [
    ("if n > 1  # big\n    return n", "must end with a colon", "if n > 1:  # big"),
    ("if n = 1:\n    return n", "to compare, use `==`", "if n == 1:"),
    ("if n =< 1:\n    return n", "`<=`", "if n <= 1:"),
    ("if n > 1 && n < 5:\n    return n", "`and`", "if n > 1 and n < 5:"),
    ("if n > 1 and < 5:\n    return n", "whole comparison", "if n > 1 and n < 5:"),
    ("if n > 1 return n", "needs a colon", "if n > 1: return n"),
    ("if n:\n    n = 1\nelse if n < 0:\n    n = 2", "`elif`", "elif n < 0:"),
    ("if n:\n    n = 1\nelse n < 0:\n    n = 2", "takes no condition", "elif n < 0:"),
    ("if n:\n    n = 1\n    else:\n    n = 2", "exactly under its `if`", "else:"),
    ("if n:\nreturn 1", "indented further than the `if`", "    return 1"),
    ("n = 1\n  return n", "starts no block", "return n"),
    ("for k in range(len(n):\n    n += k", "never closed", "for k in range(len(n)):"),
    ("for k range(n):\n    n += k", "`in`", "for k in range(n):"),
    ("for k = 1 to n:\n    n += k", "counts with", "for k in range(1, n + 1):"),
    ("for (k = 0; k < n; k++):\n    n += k", "counts with", "for k in range(0, n):"),
    ("if (n > 1) {\n    return n\n}", "not with `{`", "if (n > 1):"),
    ("if n not = 1:\n    return n", "`!=`", "if n != 1:"),
    ("return {'a' = 1, 'b' = n}", "in a dictionary", "return {'a': 1, 'b': n}"),
    ("k = abs(n\nreturn k", "never closed", "k = abs(n)"),
    ("k = [1, 2,\n     3\nreturn k", "never closed", "     3]"),
    ("return [n, 1)", "closed by `]`", "return [n, 1]"),
    ("return abs(n))", "closes no bracket", "return abs(n)"),
    ("retrun n", "misspelling of `return`", "return n"),
    ("Return n", "small letters", "return n"),
    ("n++\nreturn n", "no `++`", "n += 1"),
    ("return 2n", "`*`", "return 2 * n"),
    ("return [1 2 3]", "a comma", "return [1, 2, 3]"),
    ("print 'a', n", "brackets", "print('a', n)"),
    ("print('a)", "at its end", "print('a')"),
    ("print('a\")", "must end with '", "print('a')"),
    ("print('it's')", "apostrophe", "print('it\\'s')"),
    ("print(“a”)", "curly quote", 'print("a")'),
    ("int k = n\nreturn k", "does not declare", "k = n"),
    ("my sum = n", "cannot hold a space", "my_sum = n"),
    ("class = n\nreturn class", "Python's own words", "return class_"),
    ("n + 1 = k\nreturn k", "on the left", "k = n + 1"),
    ("return n +", "missing after `+`", "return n + ..."),
    ("// add them up\nreturn n", "starts with `#`", "# add them up"),
    ("return f'{n'", "never closed", "return f'{n}'"),
]


@pytest.mark.parametrize(("body", "words", "mended"), SLIPS)
def test_a_slip_is_named_and_mended(body, words, mended):
    explained, _, suggestion = told(body).partition("Perhaps you meant:")
    assert words in explained.split("\n")[0]
    assert f"|     {mended}\n" in suggestion + "\n"


def test_later_slips_are_shown_too():
    message = told("if n > 1\n    return n\nelse\n    return 0")
    assert "Then, in line 4, a line that starts with `else` must end with a colon:" in message


def test_a_line_with_two_slips_is_shown_once_and_whole():
    explained, _, suggestion = told("if n = 1\n    return n").partition("Perhaps you meant:")
    assert "must end with a colon" in explained
    assert "to compare, use `==`" in explained
    assert suggestion == "\n      2 |     if n == 1:"


def test_the_line_named_is_the_one_to_change():
    problem = found_in(GOOD.replace("    for", "for")).problem
    assert problem.position.line == 3
    assert "left margin" in problem.message


def test_a_cell_keeps_its_own_line_numbers():
    problem = found_in(["x = 1", "%%time\n!ls\n" + GOOD.replace("1):", "1)")]).problem
    assert str(problem.position) == "cell 2, line 5"
    assert "      5 |     for" in problem.message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("break", "inside a `for` or `while` loop"),
        ("n = ? $ ?", "cannot make"),
        ("return n.1", "cannot make"),
        ("n = 1\nexcept:\n    n = 2", "straight after the block of a `try`"),
        ("n += 1\nelse:\n    n = 2", "straight after the block of an `if`"),
    ],
)
def test_nothing_is_suggested_without_a_likely_edit(body, words):
    message = told(body)
    assert words in message
    assert message.endswith("^")


def test_the_caret_stays_under_its_character_and_text_cannot_steer_a_terminal():
    _, line, caret, *_ = told(f"return ['{'a' * 200}\x1b名' n]").split("\n")
    assert "\x1b" not in line
    assert len(line) < 130
    assert caret.index("^") == line.index("n]") + 1  # 名 is two columns wide.


def test_valid_code_does_not_pay_for_the_import():
    code = (
        "import sys; from grader.extract import extract, read_documents\n"
        f"extract(read_documents({{'a.py': {GOOD.encode()!r}}}), 'total')\n"
        "print('grader.extract.mending' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
