"""However a right function is set up, and whatever stands around it, it passes."""

from textwrap import indent

import pytest

from tests.extract.samples import (
    CALLS_HELPER,
    FILL,
    GOOD,
    HELPER,
    LOOKS_UP,
    MEMOISED,
    Q4,
    STUB,
    TRY_IT,
    WRONG,
    Markdown,
)

# Whatever has the word UNWANTED in it fails, or would spoil the answer.
ZEROS = "table = [0] * 2000"
SET = "for k in range(1, 2000):\n    table[k] = table[k - 1] + k\n"
BUILD = "def build():\n" + indent(SET, "    ")
BUILD_INTO = BUILD.replace("build()", "build(t)").replace("table", "t")
MAKE = f"def make(size):\n    table = [0]\n{indent(FILL, '    ')}    return table\n".replace(
    "2000", "size"
)
HALF = "def total(n):\n    return n * (n + 1) // TWO\n"
SUMS = "def total(n):\n    return sum(range(max(n, 0) + 1))\n"
RECURSIVE = "def total(n):\n    return n and total(n - 1) + n\n"
SOLVER = """\
class Solver:
    def __init__(self):
        self.table = [0] * 2000
    def prepare(self):
        for k in range(1, 2000):
            self.table[k] = self.table[k - 1] + k
    def answer(self, n):
        return self.table[n]
"""
MAIN = "if __name__ == '__main__':\n"

TABLES = {
    "loop": ["table = [0]", FILL, LOOKS_UP],
    "loop below": [ZEROS, LOOKS_UP, SET],
    "loop below a trial": [ZEROS, LOOKS_UP, "print(total(0), 'UNWANTED')", SET],
    "loop whose variable was asked for": ["k = input('UNWANTED')", ZEROS, SET, LOOKS_UP],
    "while loop": [
        "table = [0]\nk = 1",
        "while k < 2000:\n    table += [table[-1] + k]\n    k += 1",
        LOOKS_UP,
    ],
    "loop that rebinds": [
        "table = [0]",
        LOOKS_UP,
        "for k in range(1, 1600):\n    table = table + [table[-1] + k]",
    ],
    "call": [ZEROS, BUILD, "build()", LOOKS_UP],
    "call of a call": [ZEROS, BUILD, "def go():\n    build()", LOOKS_UP, "go()"],
    "call that is printed": [ZEROS, BUILD + "    return 1", LOOKS_UP, "print(build())"],
    "call through another name": [ZEROS, BUILD, "go = build\ngo()", LOOKS_UP],
    "argument": [ZEROS, BUILD_INTO, "build(table)", LOOKS_UP],
    "argument handed on": [ZEROS, BUILD_INTO, "def go(x):\n    build(x)", "go(table)", LOOKS_UP],
    "default argument": [ZEROS, BUILD_INTO.replace("(t)", "(t=table)"), "build()", LOOKS_UP],
    "alias": [ZEROS, "t = table", SET.replace("table", "t"), LOOKS_UP],
    "alias made first": ["t = [0] * 2000\ntable = t", LOOKS_UP, SET.replace("table", "t")],
    "chained names": ["t = table = [0] * 2000", SET.replace("table", "t"), LOOKS_UP],
    "alias reused": [ZEROS, SET, "t = table", "t = []\nt.append('UNWANTED')", LOOKS_UP],
    "local alias": [ZEROS, BUILD_INTO.replace("(t):", "():\n    t = table"), "build()", LOOKS_UP],
    "bound method": [
        "table = []\nadd = table.append",
        "for k in range(2000):\n    add(k * (k + 1) // 2)",
        LOOKS_UP,
    ],
    "row of a table": [
        "rows = {'a': [0] * 2000}\ntable = rows['a']",
        SET,
        "def total(n):\n    return rows['a'][n]",
    ],
    "comprehension": [
        "table = [0]\n[table.append(table[-1] + k) for k in range(1, 2000)]",
        LOOKS_UP,
    ],
    "global": [MAKE, "def init():\n    global table\n    table = make(2000)", "init()", LOOKS_UP],
    "global over None": [
        "table = None",
        MAKE,
        LOOKS_UP,
        "def init():\n    global table\n    table = make(2000)\ninit()",
    ],
    "blank replaced below": ["table = []", MAKE, LOOKS_UP, "table = make(2000)"],
    "made before the size changed": [
        "SIZE = 2000",
        MAKE.replace("size)", "SIZE)").replace("make(SIZE)", "make()"),
        "table = make()",
        "SIZE = int('UNWANTED')",
        LOOKS_UP,
    ],
    "object": [SOLVER, "s = Solver()\ns.prepare()\ntotal = s.answer", "s.answer('UNWANTED')"],
    "object used by the function": [
        SOLVER,
        "s = Solver()",
        "def total(n):\n    return s.answer(n)",
        "s.prepare()\nprint(s.answer('UNWANTED'))",
    ],
    "class attribute": [
        "class Store:\n    table = [0]",
        FILL.replace("table", "Store.table"),
        LOOKS_UP.replace("table", "Store.table"),
    ],
    "function attribute": [
        LOOKS_UP.replace("table", "total.table"),
        "total.table = [0]",
        FILL.replace("table", "total.table"),
    ],
    "registry": [
        "steps = {}\ndef step(f):\n    steps[f.__name__] = f\n    return f",
        "@step\n" + CALLS_HELPER.replace("total", "go"),
        HELPER,
        "def total(n):\n    return steps['go'](n)",
    ],
    "main guard with input": [
        ZEROS + "\n" + BUILD + LOOKS_UP + MAIN + "    n = input('UNWANTED')\n    build()"
    ],
    "main function with input": [
        ZEROS,
        BUILD + LOOKS_UP,
        "def main():\n    build()\n    print(total(int(input())))\n" + MAIN + "    main()",
    ],
    "try block with input": [
        MAKE + LOOKS_UP,
        "try:\n    table = make(2000)\n    n = int(input())\nexcept ValueError:\n    pass",
    ],
    "semicolons": [MAKE, "n = input('é UNWANTED'); table = make(2000); exit('UNWANTED')", LOOKS_UP],
    "plotted and printed": [ZEROS, SET, LOOKS_UP, "plt.plot(table, 'UNWANTED')\nlen(table)"],
    "cleared after the tests": [ZEROS, SET, LOOKS_UP, TRY_IT, "table.clear()  \ndel table"],
    "changed by question four": [ZEROS, SET, LOOKS_UP, Q4, "table[7] = 'UNWANTED'"],
    "shared with question one": ["table = ['UNWANTED']\ntable.pop(5)", ZEROS, SET, LOOKS_UP],
    "built twice": ["table = [0]\n" + FILL, LOOKS_UP, "table = [0]\n" + FILL],
}

NAMES = {
    "constant below": [HALF, "TWO = 2"],
    "unpacked": ["ONE, TWO = 1, 2", HALF],
    "walrus": ["print(TWO := 2)", HALF],
    "added to": ["TWO = 1\nTWO += 1", HALF],
    "conditional": ["if 1 > 2:\n    TWO = 3\nelse:\n    TWO = 2", HALF],
    "defined if absent": ["try:\n    TWO\nexcept NameError:\n    TWO = 2", HALF],
    "deleted": ["TWO = 2", HALF, "del TWO"],
    "constant changed later": ["TWO = 2", HALF, "TWO = 'UNWANTED'"],
    "constant added to after the tests": ["TWO = 2", HALF, TRY_IT, "TWO += len('UNWANTED')"],
    "constant as a loop variable": ["TWO = 2", HALF, "for TWO in 'UNWANTED':\n    pass"],
    "constant changed by a call": [
        "TWO = 2",
        HALF,
        TRY_IT,
        "def other():\n    global TWO\n    TWO = 'UNWANTED'\nother()",
    ],
    "constant of another function": [
        "TWO = 2\n" + HALF + "TWO = 'UNWANTED'\ndef other():\n    return TWO\n" + TRY_IT
    ],
    "constant under a comment": ["TWO = 2\n" + HALF + "# Q4\nTWO = 'UNWANTED'\n" + TRY_IT],
    "constant tried with another value": ["TWO = 2", HALF, "TWO = 'UNWANTED'", TRY_IT],
    "helper copied under a heading": [
        HELPER,
        CALLS_HELPER,
        Markdown("# Extension"),
        HELPER.replace("= 0", "= 'UNWANTED'"),
    ],
    "helper reused": [HELPER, CALLS_HELPER, "def add_up(a, b):\n    return 'UNWANTED'"],
    "helper reused alike": [HELPER, CALLS_HELPER, "def add_up(n):\n    return 'UNWANTED'"],
    "helper copied for question four": [
        HELPER,
        CALLS_HELPER,
        Q4,
        HELPER.replace("= 0", "= 'UNWANTED'"),
        TRY_IT,
    ],
    "helper corrected below": [HELPER.replace("n + 1", "n"), CALLS_HELPER, HELPER],
    "helper corrected, then tested": [
        HELPER.replace("n + 1", "n"),
        CALLS_HELPER,
        TRY_IT,
        HELPER,
        TRY_IT,
    ],
    "helper's stub above": [STUB.replace("total", "add_up"), CALLS_HELPER, Q4, HELPER],
    "helper's stub between": [HELPER, STUB.replace("total", "add_up"), CALLS_HELPER],
    "helper's broken draft": [HELPER, "def add_up(n)\n    UNWANTED", CALLS_HELPER],
    "helper overwritten by its result": [HELPER, CALLS_HELPER, "add_up = add_up(len('UNWANTED'))"],
    "builtin rebound before": [
        "sum = 0\nfor x in 'UNWANTED':\n    sum += 1\nmax = max(1, 2)",
        SUMS,
    ],
    "builtin rebound after": [SUMS, "sum = 'UNWANTED'\nmax = lambda: 'UNWANTED'"],
    "builtin redefined before": ["def sum(a, UNWANTED):\n    return a", SUMS],
    "builtin redefined after": [SUMS, "def max(xs):\n    return 'UNWANTED'"],
    "builtin bound to a result": ["range = spread('UNWANTED')\nfor sum in 'UNWANTED': pass", SUMS],
    "builtin handed to map": [
        "int = 'UNWANTED'",
        "def total(n):\n    return sum(map(int, range(n + 1)))",
    ],
    "builtin's name as a constant": ["max = 2", HALF.replace("TWO", "max")],
    "builtin's name as a helper": [
        HELPER.replace("add_up", "sum"),
        CALLS_HELPER.replace("add_up", "sum"),
    ],
    "builtin's name as a helper below": [
        CALLS_HELPER.replace("add_up", "round"),
        HELPER.replace("add_up", "round"),
        TRY_IT,
    ],
    "local of the same name": ["result = k = n = 'UNWANTED'", GOOD],
    "named in a string": [HELPER, "def total(n):\n    return eval('add_up(n)')"],
}

DEFINITIONS = {
    "lambda": ["total = lambda n: n * (n + 1) // 2"],
    "another name": [HELPER, "total = add_up"],
    "closure": [
        "def maker():\n" + indent(HALF, "    ") + "    return total",
        "total = maker()",
        "TWO = 2",
    ],
    "partial": [
        "from functools import partial",
        HALF.replace("total(n", "f(TWO, n"),
        "total = partial(f, 2)",
    ],
    "decorated": ["import functools, UNWANTED", "@functools.cache\n" + GOOD],
    "decorator imported below": ["@cache\n" + GOOD, "from functools import cache"],
    "own decorator": [
        "def plus(f):\n    return lambda n: f(n) + n",
        "@plus\n" + GOOD.replace("n + 1", "n"),
    ],
    "wrapped later": [GOOD.replace("n + 1", "n"), "total = (lambda f: lambda n: f(n) + n)(total)"],
    "wrapped after a stub": [GOOD, STUB, "import functools\ntotal = functools.cache(total)"],
    "helper wrapped later": [
        HELPER.replace("n + 1", "n"),
        CALLS_HELPER,
        "add_up = (lambda f: lambda n: f(n) + n)(add_up)",
    ],
    "overwritten by its result": [GOOD, "total = total(len('UNWANTED'))"],
    "overwritten by a number": [GOOD, "total = 0\nfor x in 'UNWANTED':\n    total += 1"],
    "overwritten by other work": [GOOD, "import math\ntotal = math.fsum('UNWANTED')"],
    "deleted": [GOOD, "del total"],
    "second attempt": [WRONG.replace("n\n", "'UNWANTED'\n"), GOOD],
    "conditional": ["if 1 < 2:\n" + indent(GOOD, "    ") + "else:\n" + indent(WRONG, "    ")],
    "switched off": [GOOD, "if False:\n" + indent(WRONG, "    ")],
    "inside a string": [GOOD, f"'''UNWANTED\n{WRONG}'''"],
    "string under the guard": [
        MAIN + "    TEXT = '''\n    '''\n" + indent(HALF.replace("TWO", "(len(TEXT) - 3)"), "    ")
    ],
    "conditional second attempt": [GOOD, "if 1 > 2:\n" + indent(WRONG, "    ")],
    "annotations": ["from typing import List, UNWANTED", GOOD.replace("(n)", "(n: List[int])")],
    "future import below": [
        "x = 1",
        "from __future__ import annotations\n" + GOOD.replace("(n)", "(n: Unknown)"),
    ],
    "inherits": [
        SOLVER,
        "class Ready(Solver):\n    pass\ns = Ready(); s.prepare(); total = s.answer",
    ],
}

SETTINGS = {
    "recursion limit": ["import sys\nsys.setrecursionlimit(10**4)", RECURSIVE],
    "recursion limit from a constant": [
        RECURSIVE,
        "import sys as s\nN = 9000\ns.setrecursionlimit(N)",
    ],
    "recursion limit lowered again": [
        "import sys\nsys.setrecursionlimit(9000)",
        RECURSIVE,
        "sys.setrecursionlimit(100)",
    ],
    "recursion limit beside input": [
        "import sys\n" + RECURSIVE + MAIN + "    sys.setrecursionlimit(9000)\n    input('UNWANTED')"
    ],
    "recursion limit in a broken guard": [
        "import sys\n" + RECURSIVE + MAIN + "    sys.setrecursionlimit(9000)\n    print 'UNWANTED'"
    ],
    "precision": [
        "from decimal import Decimal, getcontext\ngetcontext().prec = 2",
        HALF.replace("TWO", "(2 if Decimal(1) / 3 == Decimal('0.33') else 3)"),
    ],
    "optional import": [
        "try:\n    from absent import mul\nexcept ImportError:\n    from operator import mul",
        "def total(n):\n    return mul(n, n + 1) // 2",
    ],
    "star imports": [
        "from no_such_package import *\nfrom math import *",
        "def total(n):\n    return comb(n + 1, 2)",
    ],
    "star import that hides a builtin": ["from UNWANTED import *", SUMS],
    "submodules": [
        "import xml.dom\nimport xml.sax",
        HALF.replace("TWO", "len([xml.dom, xml.sax])"),
    ],
    "grader's own check": ["from grader import check as UNWANTED", GOOD, "UNWANTED(total)"],
}

DEEP = "import sys\nsys.setrecursionlimit(9000)"
PROMISES = {
    "printed": [DEEP, MEMOISED, "print(total(10**9), 'UNWANTED')"],
    "kept": [DEEP, MEMOISED, "UNWANTED = total(10**9)"],
    "in a procedure": [DEEP, MEMOISED, "def UNWANTED():\n    print(total(10**9))\nUNWANTED()"],
    "timed from cold": [
        DEEP,
        MEMOISED,
        "for UNWANTED in range(9):\n    memo.clear()\n    total(5)",
    ],
    "memo handed to a helper": [
        DEEP,
        MEMOISED.replace("memo[", "m[").replace("in memo", "in m").replace("total(n", "go(m, n"),
        "def total(n):\n    return go(memo, n)",
        "go(memo, 'UNWANTED')\ntotal('UNWANTED')",
    ],
    "memo seeded by a procedure": [
        DEEP,
        MEMOISED.replace("{0: 0}", "{}"),
        "def seed():\n    memo[0] = 0\nseed()",
    ],
    "memo reset for question four": [
        DEEP,
        MEMOISED,
        Markdown("**Q4.** More"),
        "memo = {'UNWANTED': 1}",
    ],
    "memo borrowed below": [
        DEEP,
        MEMOISED,
        "memo.clear()\ndef other():\n    return memo.setdefault(0, 'UNWANTED')\nother()",
    ],
    "memo emptied below": [DEEP, MEMOISED, TRY_IT, "memo = {}"],
}

UNSEEN = {
    "made below, and then cleared": [MAKE, LOOKS_UP, "table = make(2000)", TRY_IT, "table.clear()"],
    "the middle one of three helpers": [
        "def add_up():\n    return 0",
        CALLS_HELPER,
        HELPER,
        "def add_up(n):\n    return -1",
    ],
    "recursion limit by name": [
        "from sys import setrecursionlimit as deeper\ndeeper(9000)",
        RECURSIVE,
    ],
    "builtin's name as a constant below": [HALF.replace("TWO", "max"), "max = 2"],
    "warm-up": [MEMOISED, "for k in range(0, 1600, 50):\n    total(k)", "print(total(10**9))"],
    "warm-up of a cache": [
        "from functools import cache\n@cache\n" + RECURSIVE,
        "for k in range(0, 1600, 50):\n    total(k)",
    ],
    "warm-up that prints": [MEMOISED, "for k in range(0, 1600, 50):\n    print(total(k))"],
    "warm-up, and a name reused": [
        MEMOISED,
        "for k in range(0, 1600, 50):\n    print(total(k))",
        Q4,
        "memo = None",
    ],
    "name built at run time": [
        HELPER,
        "def total(n):\n    return globals()['pu_dda'[::-1]](n)",
        "def add_up():\n    pass",
    ],
    "limit raised inside main": [
        RECURSIVE,
        "def main():\n    import sys\n    sys.setrecursionlimit(9000)\n    input()\nmain()",
    ],
    "table rebuilt after a trial": [
        MAKE,
        "table = make(10)",
        LOOKS_UP,
        TRY_IT,
        "table = make(2000)",
    ],
    "helper given another signature": [
        "def add_up():\n    return 0",
        CALLS_HELPER,
        HELPER,
    ],
}

CASES = {
    f"{kind}: {name}": cells
    for kind, cases in {
        "table": TABLES,
        "name": NAMES,
        "definition": DEFINITIONS,
        "setting": SETTINGS,
        "trial": PROMISES,
        "unseen": UNSEEN,
    }.items()
    for name, cells in cases.items()
}


@pytest.mark.parametrize("cells", CASES.values(), ids=CASES)
def test_it_passes(mark, cells):
    assert mark(cells) == "passed"
