"""Forbidden and required imports and calls."""

import pytest

from grader.common.program import Piece, Position, Program
from grader.grading.analysis.rules import check_rules
from grader.grading.analysis.source import Source
from grader.rubric.criterion import CodeRules


def check(source, modules=None, **rules):
    def pieces(name, text):
        return (Piece(text, Position(f"{name}.py", None, 1)),)

    own = {name: pieces(name, text) for name, text in (modules or {}).items()}
    return check_rules(CodeRules(**rules), Source(Program("f", pieces("main", source), own)))


@pytest.mark.parametrize(
    ("rule", "source", "verdict"),
    [
        ("sorted", "def f(x): return sorted(x)", "not_met"),
        ("sorted", "order = sorted\ndef f(x): return order(x)", "not_met"),
        ("sorted", "import builtins as b\ndef f(x): return b.sorted(x)", "not_met"),
        ("sorted", "def g(x): return sorted(x)\ndef f(x): return g(x)", "not_met"),
        ("sorted", "def f(x): return x\nassert f([1]) == sorted([1])", "passed"),
        (
            "sorted",
            "def f(x):\n    'sorted(x)'\n    sorted = x  # sorted(x)\n    return sorted",
            "passed",
        ),
        ("sorted", "def sorted(x): return x\ndef f(x): return sorted(x)", "passed"),
        ("sorted", "def f(x): return eval('sor' + 'ted')(x)", "pending"),
        ("sorted", "def f(x): return getattr(x, 'real')", "passed"),
        ("sort", "def f(x): x.sort()", "not_met"),
        ("sort", "def f(x): getattr(x, 'sort')()", "not_met"),
        ("list.sort", "def f(x): x[:].sort()", "not_met"),
        ("list.sort", "def f(x): list.sort(x)", "not_met"),
        ("list.sort", "def sort(x): x.sort()\ndef f(x): sort(x)", "not_met"),
        ("math.comb", "from math import comb as c\ndef f(n): return c(n, 2)", "not_met"),
        ("math.comb", "from math import *\ndef f(n): return comb(n, 2)", "not_met"),
        ("math.comb", "def f(n): return __import__('math').comb(n, 2)", "not_met"),
        ("math.comb", "import math\nm = math\ndef f(n): return m.comb(n, 2)", "not_met"),
        ("math.comb", "import math\ndef f(n): return math.sqrt(n)", "passed"),
        ("functools.cache", "import functools as t\n@t.cache\ndef f(n): return n", "not_met"),
        ("pow", "import math\ndef f(n): return math.pow(n, 2)", "passed"),
    ],
)
def test_forbidden_calls(rule, source, verdict):
    assert check(source, forbid_calls=[rule]).verdict == verdict


@pytest.mark.parametrize(
    ("rule", "source", "verdict"),
    [
        ("numpy", "import numpy.linalg as la\ndef f(x): return la.det(x)", "not_met"),
        ("numpy", "def f(x):\n    from numpy import dot\n    return dot(x, x)", "not_met"),
        ("numpy", "import importlib\ndef f(x): return importlib.import_module('numpy')", "not_met"),
        ("numpy", "import math, numpy\ndef f(x): return math.e\nprint(numpy.e)", "passed"),
        ("numpy", "from numpy import *\ndef f(x): return dot(x, x)", "not_met"),
        ("numpy", "def f(x): return __import__(x)", "pending"),
        ("num", "import numbers\ndef f(x): return numbers.Real", "passed"),
        ("os.path", "import os\ndef f(x): return os.path.sep", "not_met"),
    ],
)
def test_forbidden_imports(rule, source, verdict):
    assert check(source, forbid_imports=[rule]).verdict == verdict


def test_what_is_required_must_be_used_by_the_function():
    rules = {"require_imports": ["heapq"], "require_calls": ["heapq.heappop", "helper"]}
    helper = "import heapq\ndef helper(x): return heapq.heappop(x)\n"
    assert check(helper + "def f(x): return helper(x)", **rules).verdict == "passed"
    assert check(helper + "def f(x): return min(x)", **rules).message == (
        "`heapq` must be imported and used. `heapq.heappop` must be called. "
        "`helper` must be called."
    )


def test_points_into_the_students_own_module():
    modules = {"tools": "def unused(x): return max(x)\ndef order(x):\n    return sorted(x)"}
    source = "import tools\ndef f(x): return tools.order(x)"
    finding = check(source, modules, forbid_calls=["sorted", "max"])
    assert finding.message == "`sorted` may not be used, but is at line 3."
    assert finding.position == Position("tools.py", None, 3)


def test_code_that_cannot_be_read_here_goes_to_a_person():
    assert check("def f[T](x) => x", forbid_calls=["sorted"]).verdict == "pending"
