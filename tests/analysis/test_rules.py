"""Forbidden and required imports and calls."""

import pytest

from grader.analysis.rules import check_rules
from grader.analysis.source import Source
from grader.common.program import Piece, Position, Program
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
        ("list.sort", "import operator\ndef f(x): operator.methodcaller('sort')(x)", "not_met"),
        ("sort", "from operator import attrgetter as a\ndef f(x): a('sort')(x)()", "not_met"),
        ("sort", "from operator import *\ndef f(x): methodcaller('so' + 'rt')(x)", "pending"),
        ("sort", "import operator\nm = operator.methodcaller\ndef f(x): m('sort')(x)", "pending"),
        ("sort", "import operator\ndef f(x): max(x, key=operator.attrgetter('age'))", "passed"),
        ("math.comb", "import math, operator as o\ndef f(): o.attrgetter('comb')(math)", "pending"),
        ("sort", "def f(x): x.__getattribute__('sort')()", "pending"),
        ("sort", "def f(x): list.__dict__['sort'](x)", "pending"),
        ("sort", "def f(x): type(x).__dict__['sort'](x)", "pending"),
        ("sort", "def f(a, b): return a.__dict__ == b.__dict__", "passed"),
        ("sorted", "import sys\ndef f(x): sys.modules['builtins'].sorted(x)", "pending"),
        ("sorted", "def f(x): len.__self__.sorted(x)", "pending"),
        ("list.sort", "def f(x): list.sort(x)", "not_met"),
        ("list.sort", "def sort(x): x.sort()\ndef f(x): sort(x)", "not_met"),
        ("math.comb", "from math import comb as c\ndef f(n): return c(n, 2)", "not_met"),
        ("math.comb", "from math import *\ndef f(n): return comb(n, 2)", "not_met"),
        ("math.comb", "def f(n): return __import__('math').comb(n, 2)", "not_met"),
        ("math.comb", "import math\nm = math\ndef f(n): return m.comb(n, 2)", "not_met"),
        ("math.comb", "import math\ndef f(n): return math.sqrt(n)", "passed"),
        ("functools.cache", "import functools as t\n@t.cache\ndef f(n): return n", "not_met"),
        ("max", "class f:\n    def max(self): return max(self.items)", "not_met"),
        ("sum", "class f:\n    sum = 0\n    def add(self): return sum(self.items)", "not_met"),
        ("max", "class f:\n    def max(self): pass\n    @max.setter\n    def max(s): 0", "passed"),
        ("max", "def g():\n    def max(): pass\ndef f(x): return g(), max(x)", "not_met"),
        ("max", "max = max([1, 2])\ndef f(): return max", "not_met"),
        ("max", "max = 0\nmax = max + 1\ndef f(): return max", "passed"),
        ("max", "max = lambda: 0\ntop = max()\ndef f(): return top", "passed"),
        ("sorted", "def f(x, sorted=sorted): return sorted(x)", "not_met"),
        ("sorted", "def g(x): return sorted(x)\ndef f(x, g=g): return g(x)", "not_met"),
        ("math.pow", "from math import pow, e\ndef f(pow): return pow(e)", "passed"),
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
        ("string", "import math, string\ndef f(string): return string * math.e", "passed"),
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


TREE = "class f:\n    def __init__(self): self.items = []\n"


@pytest.mark.parametrize(
    ("construct", "source", "used"),
    [
        ("for", "def f(x):\n    for _ in x: pass", True),
        ("for", "def f(x): return [y for y in x]  # for", False),
        ("for", "def f(x): return x\nfor x in range(3): print(f(x))", False),
        ("loop", "def f(x): return sum(y for y in x)", True),
        ("while", "def g():\n    while True: pass\ndef f(): g()", True),
        ("if", "def f(x): return [y for y in x if y]", True),
        ("if", "def f(x): return [y for y in x]", False),
        ("if", "def f(x):\n    if type(x).__name__ == 'int': pass", True),
        ("lambda", "f = lambda: 1", True),
        ("nested_function", "def g(): pass\ndef f(): g()", False),
        ("nested_function", "def f():\n    def g(): pass", True),
        ("nested_function", "class f:\n    def g(self): pass", False),
        ("nested_function", "def f():\n    class C:\n        def g(self): pass", True),
        ("recursion", "def f(n): return n and f(n - 1)", True),
        ("recursion", "async def f(n): return n and await f(n - 1)", True),
        ("recursion", "f = lambda n: n and f(n - 1)", True),
        ("recursion", "def g(n): return n and f(n - 1)\ndef f(n): return g(n)", True),
        ("recursion", "def f(x): return [*map(f, x)]", True),
        ("recursion", "def f(x): return (lambda: f(x))()", True),
        ("recursion", "def f(n):\n    def go(k): return k and go(k - 1)\n    go(n)", True),
        ("recursion", "def g(n): return n\ndef f(n): return g(g(n))", False),
        ("recursion", "def f(f): return f(1)", False),
        ("recursion", "def f(n):\n    f.calls += 1\nf(1)", False),
        ("recursion", "import math\ndef f(n): return math.f(n)", False),
        ("recursion", TREE + "    def size(self, n): return n and self.size(n - 1)", True),
        ("recursion", TREE + "    def pop(self): return self.items.pop()", False),
        ("recursion", TREE + "    def __len__(self): return len(self.items)", False),
        ("recursion", "class f(dict):\n    def __init__(self): super().__init__()", False),
    ],
)
def test_a_construct_is_forbidden_or_required(construct, source, used):
    verdicts = [check(source, **{rule: construct}).verdict for rule in ("forbid", "require")]
    assert verdicts == (["not_met", "passed"] if used else ["passed", "not_met"])


def test_a_very_long_sum_is_read():
    source = f"def f(n):\n    total = {'n + ' * 1500}1\n    return total"
    assert check(source, forbid="recursion").verdict == "passed"


def test_a_call_on_an_object_of_unknown_type_never_counts_against_the_student():
    source = TREE + "    def size(self): return 1 + self.left.size()"
    assert check(source, forbid="recursion").verdict == "pending"
    assert check(source, require="recursion").verdict == "passed"


@pytest.mark.parametrize(
    ("kind", "within", "line"),
    [
        ({"names": ("plain", "looping")}, (), 3),
        ({"names": ("plain", "looping")}, ("plain",), None),
        ({"names": ("plain", "table")}, (), 5),
        ({"name": "module"}, (), 3),
        ({"script": True}, (), 3),
    ],
)
def test_rules_cover_what_each_kind_of_question_grades(kind, within, line):
    text = (
        "def plain(): pass\ndef looping():\n    for _ in (): pass\ntable = {}\n"
        "for key in 'ab': table[key] = 1\nfor _ in range(3): help(plain)\n"
    )
    program = Program("", (Piece(text, Position("a.py", None, 1)),), **kind)
    found = check_rules(CodeRules(forbid="for"), Source(program, within=within)).position
    assert (found and found.line) == line


@pytest.mark.parametrize(("script", "verdict"), [(False, "passed"), (True, "not_met")])
@pytest.mark.parametrize("test", ["__name__ == '__main__'", "'__main__' == __name__"])
def test_a_main_block_counts_only_in_a_program(script, verdict, test):
    piece = Piece(f"if {test}:\n    while 1: pass", Position("a.py", None, 1))
    source = Source(Program("", (piece,), script=script))
    assert check_rules(CodeRules(forbid="while"), source).verdict == verdict
    assert check_rules(CodeRules(forbid="if"), source).verdict == "passed"


def test_a_rule_for_a_name_that_is_not_there_is_not_met():
    finding = check("def f(): pass", forbid="for", within=["g"])
    assert (finding.verdict, finding.message) == ("not_met", "`g` must be defined.")
