"""Beginners' mistakes, each run for real: the hint leads to the fix, and says nothing false."""

import pytest

from grader.grading import Grader
from grader.judging.exceptions import missing_package
from grader.sandbox.case import Raised
from tests.fixtures.assignments import generated
from tests.support import assess

BOX = "class Box:\n    def __init__(self):\n        self.items = []\n"
HINTS = {
    "return 'n: ' + n": "`str(n)`",
    "return '3' > n": "text, though it may look like a number",
    "return [1, 2][n / 2]": "`//`",
    "return [k for k in n]": "`range(n)`",
    "return 2(n)": "write `*`",
    "return [].push(n)": "`.append`",
    "xs = [n].sort()\n    return xs[0]": "`.sort()`",
    "return math.sqrt(n)": "`import math`",
    "return sqrt(n)": "`from math import sqrt`",
    "return true": "`True`",
    "max = 0\n    return max(n, 1)": "built-in `max`",
    "raise OverflowError('full')": "Your own code raises this",
    "while n:\n        pass": "Nothing in this loop changes `n`",
    "while True:\n        for k in range(9999): pass": "loop at line 2: while True:",
    f"return Box().size()\n{BOX}    def size(): pass": "needs `self`",
    f"return Box().size()\n{BOX}    def size(self): return items": "`self.items`",
    f"return Box().items\n{BOX.replace('self.items', 'items')}": "Write `self.items = …`",
    f"return Box().items\n{BOX.replace('__init__', '_init_')}": "two underscores",
    "return 'A b'.lower.split()": "`lower()`",
    "best = 0\n    bset = n\n    return best": "`bset` is set at line 3 and never used",
    "for k in range(n):\n        return k": "The loop at line 2 always reaches a `return`",
    "text = 'CAFE'\n    text.lower()\n    return text": "`text = text.lower()`",
    "text = 'tea'\n    text == 'cafe'\n    return text": "To set a value, write `=`",
    "if n == 0 or 1:\n        return 'tea'": "`n in (0, 1)`",
    "return 'caf{n}'": "put `f` before",
    "for c in 'cafe':\n        t = ''\n        t += c\n    return t": "Move it above the loop",
    "t = list('cxxafe')\n    for c in t:\n        if c == 'x': t.remove(c)\n    return t": "copy",
    "return g()\ndef g():\n    'cafe' + ''": "at line 4, is thrown away",
    "return 'caf\u0435'": "U+0435 cyrillic",
}


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    criteria = {"a": {"marks": 1, "cpu": 0.3, "cases": {"values": [2]}}}
    rubric = generated(tmp_path_factory.mktemp("q"), "f = lambda n: 'cafe'\n", criteria=criteria)
    with Grader(rubric) as opened:
        yield opened


@pytest.mark.parametrize("body", HINTS, ids=range(len(HINTS)))
def test_the_feedback_names_the_fix(grader, body):
    assert HINTS[body] in assess(f"def f(n):\n    {body}\n", "q", grader).findings["a"].message


INNOCENT = [
    "return 'tea'\ndef other():\n    for k in 'ab':\n        return k",
    "for k in 'ab':\n        if k == 'a': continue\n        return k",
    "for k in 'ab':\n        row = ''\n        row += k\n        print(row)\n    return row",
    "side1, side2 = 1, 2\n    side3 = 3\n    return 'x' * (side1 + side2)",
    "return 'caf{n}'.format(n=n)",
    "import turtle as screen\n    screen.title('Tea')\n    return 'tea'",
]


@pytest.mark.parametrize("body", INNOCENT, ids=range(len(INNOCENT)))
def test_a_line_that_does_what_it_says_gets_no_hint(grader, body):
    finding = assess(f"def f(n):\n    {body}\n", "q", grader).findings["a"]
    assert finding.verdict == "wrong_answer"
    assert "Hint" not in finding.message


def test_a_hidden_built_in_costs_nothing_but_is_pointed_out(grader):
    record = assess("str = 'text'\ndef f(n):\n    return str('cafe')\n", "q", grader)
    assert record.findings["a"].verdict == "passed"
    assert "hides Python's built-in `str`" in " ".join(record.notes)


def test_a_failure_that_an_earlier_case_causes_shows_that_case(tmp_path):
    reference = "def f(n, seen=()):\n    return n % 3 in seen\n"
    criteria = {"a": {"marks": 1, "cases": {"values": [1, 2, 3, 4]}}}
    remembers = "def f(n, seen=[]):\n    seen.append(n % 3)\n    return n % 3 in seen[:-1]\n"
    with Grader(generated(tmp_path, reference, criteria=criteria)) as grader:
        message = assess(remembers, "q", grader).findings["a"].message
    assert "    >>> f(1)\nHint: The default `[]` of `f`" in message


def test_a_package_that_the_sandbox_cannot_read_counts_as_missing():
    refused = Raised(("PermissionError", "OSError"), "Permission denied")
    assert missing_package(refused, ("plots",)) == "plots"
    assert missing_package(refused, ()) is None
