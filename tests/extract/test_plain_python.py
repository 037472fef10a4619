"""What is right when Python runs the file from top to bottom is right here."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extract.samples import Q4, Markdown
from tests.support import write_files


def using(two, above="", below=""):
    """A file that is right if the expression `two` is 2 once all of it has run."""
    return f"{above}\ndef total(n):\n    return n * (n + 1) // ({two})\n{below}\n"


SUM = "lambda n: n * (n + 1) // 2"
AWKWARD = {
    "constructor sets the class": using(
        "G.k", "class G:\n    k = 1\n    def __init__(s, k):\n        G.k = k\ng = G(2)"
    ),
    "instances enrol": using(
        "len(M.all)",
        "class M:\n    all = []\n    def __init__(s):\n        s.all.append(s)\nM(); M()",
    ),
    "subclasses": using("len(B.__subclasses__())", "class B: 0\nclass C(B): 0\nclass D(B): 0"),
    "__init_subclass__": using(
        "B.k", "class B:\n    k = 1\n    def __init_subclass__(c):\n        B.k += 1\nclass C(B): 0"
    ),
    "metaclass": using(
        "len(seen)",
        "seen = []\nclass M(type):\n    def __init__(c, *a):\n        seen.append(c)\n"
        "class A(metaclass=M): 0\nclass B(A): 0",
    ),
    "default remembers": using(
        "len(keep())", "def keep(*x, kept=[]):\n    kept += x\n    return kept\nkeep(1, 1)"
    ),
    "tried and undone": using("len(xs)", "xs = [1, 1]", "xs.append(1)\nprint(total(3))\nxs.pop()"),
    "undone under a heading": using("len(xs)", "xs = [1, 1]", "xs.append(1)\n# Q4\nxs.pop()"),
    "undone by a call": using(
        "K", "K = 2\ndef put(k):\n    global K\n    K = k", "K = 5\nprint(put(2))"
    ),
    "environment": using("int(os.environ.get('K', 1))", "import os\nos.environ['K'] = '2'"),
    "environment by another name": using(
        "int(getenv('K', 1))", "from os import getenv, environ\nenviron.update(K='2')"
    ),
    "own source": using(
        "K", "import inspect\ndef f():\n    pass\nK = len(inspect.getsource(f).splitlines())"
    ),
    "own class's source": using(
        "K", "import inspect\nclass A:\n    pass\nK = len(inspect.getsource(A).splitlines())"
    ),
    "own file": using("K", "K = 2 * ('total' in open(__file__).read())"),
    "own docstring": using("len(__doc__)", "'''ab'''\n'''a remark'''"),
    "a file that it wrote": using(
        "int(open('k').read())", "with open('k', 'w') as f:\n    f.write('2')"
    ),
    "a file that it appended to": using(
        "len(Path('k').read_text())",
        "from pathlib import Path\nfor _ in 'ab':\n    print(file=open('k', 'a'), flush=True)",
    ),
    "a module that it wrote": using(
        "made.K",
        "import sys\nsys.path.insert(0, '.')\n"
        "print('K = 2', file=open('made.py', 'w'), flush=True)\nimport made",
    ),
    "pickled": using(
        "pickle.loads(data).k", "import pickle\nclass A:\n    k = 2\ndata = pickle.dumps(A())"
    ),
    "builtins": using("K", "import builtins\nbuiltins.K = 2"),
    "builtin replaced": using("abs(5)", "import builtins\nsetattr(builtins, 'abs', lambda x: 2)"),
    "library patched": using("math.floor(9)", "import math\nvars(math).update(floor=lambda x: 2)"),
    "library patched under another name": using(
        "math.floor(9)", "import math, math as m\nm.floor = lambda x: 2"
    ),
    "library patched in a function": using(
        "math.floor(9)", "import math\ndef patch(m):\n    m.floor = lambda x: 2\nx = patch(math)"
    ),
    "globals updated": using("K", "K = 1\nglobals().update(K=2)"),
    "vars updated": using("K", "K = 1\nvars()['K'] = 2"),
    "locals updated": using("K", "K = 1\nlocals().update(K=2)"),
    "module attribute": using("K", "import sys\nK = 1\nsys.modules[__name__].K = 2"),
    "__main__": using("K", "import __main__\nK = 1\nsetattr(__main__, 'K', 2)"),
    "exec": using("K", "K = 1\nexec('K = 2')"),
    "function's globals": using("K", "K = 1", "total.__globals__['K'] = 2"),
    "defaults replaced": using(
        "two()", "def two(k=1):\n    return k", "f = two\nf.__defaults__ = (2,)"
    ),
    "closure": using(
        "get()",
        "def pair():\n    k = 1\n    def up():\n        nonlocal k\n        k += 1\n"
        "    return up, lambda: k\nup, get = pair()\nup()",
    ),
    "iterator advanced": using(
        "copy(it).__next__()", "from copy import copy\nit = iter(range(9))\nnext(it); next(it)"
    ),
    "generator drained": using("len(xs)", "xs = []\ng = (xs.append(k) for k in 'ab')\nlist(g)"),
    "map drained": using("len(xs)", "xs = []\nlist(map(xs.append, 'ab'))"),
    "defaultdict read": using(
        "len(d)", "from collections import defaultdict\nd = defaultdict(int)\nd[1], d[2]"
    ),
    "alias": using("len(xs)", "xs = []\nys = xs\nys += 'ab'"),
    "held in a list": using("len(xs)", "xs = []\nfor one in [xs, xs]:\n    one.append(0)"),
    "heap": using("h[0]", "import heapq\nh = [5]\nheapq.heappush(h, 2)"),
    "result of a change kept": using("xs[0]", "xs = [3, 2]\nnothing = xs.sort()"),
    "change in an assert": using("len(xs)", "xs = [1, 2, 3]\nassert xs.remove(3) is None"),
    "change in a print": using("len(xs)", "xs = {1: 1, 2: 2, 3: 3}\nprint(xs.popitem())"),
    "deleted entry": using("len(xs)", "xs = [1, 2, 3]\ndel xs[0]"),
    "deleted shadow": using("len('ab')", "len = lambda x: 1\ndel len"),
    "property": using(
        "c.k", "class C:\n    k = 1\n    @property\n    def up(s):\n        s.k += 1\nc = C()\nc.up"
    ),
    "context manager": using(
        "C.k",
        "class C:\n    k = 1\n    def __enter__(s): 0\n    def __exit__(s, *e):\n        C.k = 2\n"
        "with C():\n    pass",
    ),
    "operator": using(
        "len(q)", "class Q(list):\n    __lshift__ = list.append\nq = Q()\nq << 1\nq << 1"
    ),
    "finaliser": using(
        "len(xs)", "xs = [0]\nclass A:\n    def __del__(s):\n        xs.append(0)\na = A()\ndel a"
    ),
    "decorator on another": using("len(xs)", "xs = [0]\n@xs.append\ndef other():\n    return 1"),
    "singledispatch": using(
        "two(0)",
        "from functools import singledispatch\n@singledispatch\ndef two(x):\n    return 1\n"
        "@two.register\ndef _(x: int):\n    return 2",
    ),
    "virtual subclass": using(
        "1 + isinstance(0, A)", "import abc\nclass A(abc.ABC): 0\nok = A.register(int)"
    ),
    "method added": using(
        "A().two()", "class A: 0\nfor name in ['two']:\n    setattr(A, name, lambda s: 2)"
    ),
    "thread": using(
        "len(xs)",
        "from threading import Thread\nxs = []\nt = Thread(target=xs.extend, args=['ab'])\n"
        "t.start()\nt.join()",
    ),
    "coroutine": using(
        "K",
        "import asyncio\nK = 1\nasync def main():\n    global K\n    K = 2\nasyncio.run(main())",
    ),
    "seeded": using(
        "K", "import random\nrandom.seed(5)\nK = 1 + (random.random() == random.Random(5).random())"
    ),
    "rounding": using(
        "int(Decimal('1.2').quantize(1))",
        "import decimal\nfrom decimal import Decimal\n"
        "decimal.setcontext(decimal.Context(rounding='ROUND_UP'))",
    ),
    "cache filled early": using(
        "two()",
        "from functools import cache\nK = 2\n@cache\ndef two():\n    return K\ntwo()\nK = 1",
    ),
    "trial sets it up": (
        "xs = []\ndef total(n, k=0):\n    xs.extend([0] * k)\n"
        "    return n * (n + 1) // len(xs)\ntotal(1, 2)"
    ),
    "cell marker in brackets": using("len(xs)", "xs = [\n# %%\n1,\n2]"),
    "cell marker before else": using("K", "if 0:\n    K = 1\n# %%\nelse:\n    K = 2"),
    "cell marker below a decorator": using("two", "@lambda f: 2\n# %%\ndef two():\n    return 1"),
    "cell markers in a function": using("two()", "def two():\n    k = 2\n# %%\n# %%\n    return k"),
    "decorator in brackets": using("two", "@(\n    lambda f: 2\n)\ndef two():\n    return 1"),
    "stray backslash": using("two()", "def two():\n    return 2 \\\n"),
    "loop variable": using("k", "k = 9", "for k in range(3):\n    pass"),
    "walrus in a comprehension": using("K", "K = 1\n[K := k for k in range(3)]"),
    "walrus in a default": using("K", "K = 1\ndef other(x=(K := 2)):\n    return x"),
    "class body": using("K", "K = 1\nclass A:\n    global K\n    K = 2"),
    "except": using("K", "K = 1\ntry:\n    1 / 0\nexcept ZeroDivisionError:\n    K = 2"),
    "match": using("K", "K = 1\nmatch [2]:\n    case [K]:\n        pass"),
    "with as": using(
        "K", "from contextlib import nullcontext\nK = 1\nwith nullcontext(2) as K:\n    pass"
    ),
    "star import wins": using("floor(2.5)", "def floor(x):\n    return 1\nfrom math import *"),
    "a stub silences a helper": using(
        "two() or 2", "def two():\n    return 1\ndef two():\n    pass"
    ),
    "Ellipsis is meant": using("1 + (K is ...)", "K = 0\nK = ..."),
    "corrected under a later heading": using("K", "K = 1", "# Question 9\nK = 2"),
    "main sets it up": using(
        "K",
        "K = 1\ndef main():\n    global K\n    K = 2\n    print(total(3))",
        "if __name__ == '__main__':\n    main()",
    ),
    "a test case sets it up": using(
        "len(xs)",
        "import unittest\nxs = []\nclass T(unittest.TestCase):\n    def test(s):\n"
        "        xs.extend('ab')\nunittest.main(exit=False, argv=[''])",
    ),
    "input with a fallback": using(
        "K", "K = 1\ntry:\n    K = int(input())\nexcept EOFError:\n    K = 2"
    ),
    "earlier draft builds the table": (
        "def total(n):\n    return sum(range(n + 1))\n"
        "table = list(map(total, range(1501)))\ndef total(n):\n    return table[n]"
    ),
    "replaces itself": f"def total(n):\n    global total\n    total = {SUM}\n    return total(n)",
    "made by a function": f"def make():\n    global total\n    total = {SUM}\nmake()",
    "replaced by a function": (
        f"def total(n):\n    pass\ndef make():\n    global total\n    total = {SUM}\nmake()"
    ),
    "made by exec": "exec('''\ndef total(n):\n    return n * (n + 1) // 2\n''')",
    "made by eval": f"total = eval('{SUM}')",
    "made in a loop": f"for total in [{SUM}]:\n    pass",
    "taken from a table": f"fs = {{}}\nfs['a'] = {SUM}\ntotal = fs['a']",
    "taken from a list": f"total, = [{SUM}]",
    "made of library parts": (
        "import itertools\ntotal = list(itertools.accumulate(range(1501))).__getitem__"
    ),
    "an object": "class T:\n    def __call__(s, n):\n        return n * (n + 1) // 2\ntotal = T()",
    "an operator's result": (
        f"class F:\n    def __matmul__(s, f):\n        return f\ntotal = F() @ ({SUM})"
    ),
    "code replaced": f"def total(n):\n    pass\ntotal.__code__ = ({SUM}).__code__",
    "decorator gives the body": f"def fill(f):\n    return {SUM}\n@fill\ndef total(n):\n    pass",
    "the branch that is taken": (
        f"import sys\nif sys.version_info >= (3,):\n    total = {SUM}\nelse:\n"
        "    def total(n):\n        pass"
    ),
    "a fallback that is not needed": (
        f"total = {SUM}\ntry:\n    total\nexcept NameError:\n    def total(n):\n        pass"
    ),
}
ASK = "\nassert [total(n) for n in (0, 1, 7, 1500)] == [0, 1, 28, 1125750]\n"


@pytest.mark.parametrize("source", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_program(mark, tmp_path, source):
    write_files(tmp_path, {"work.py": source + ASK})
    python = [sys.executable, "-S", "work.py"]
    subprocess.run(python, cwd=tmp_path, check=True, capture_output=True, input=b"")
    assert mark(source) == "passed"


PRELUDE = """\
K, xs = 1, []
def put(k):
    global K
    K = k
def grow(items):
    items.append(0)
    return items
class Box:
    k = 0
    def __init__(self, k):
        Box.k = k
def bonus():
    return 0
"""
ANSWER = "def total(n):\n    return n * (n + 1) // 2 + (K + len(xs) + Box.k + bonus()) % 3"
SET_UP = [
    *("K = 2", "K += 1", "put(3)", "print(put(4))", "for K in range(3): pass", "exec('K = 5')"),
    *("xs.append(1)", "xs = [1]", "del xs[:1]", "grow(xs)", "ys = grow(xs)", "ys = xs; ys += [1]"),
    *("Box(1)", "box = Box(2)", "Box.k += 1", "def bonus():\n    return 1", "bonus = lambda: K"),
    *("print(total(3) if 'total' in dir() else 0)", "unused = 5", Q4, Markdown("### Notes")),
]


def is_right_in_python(cells):
    names = {}
    exec("\n".join(cell for cell in cells if not isinstance(cell, Markdown)), names)
    return names["total"](0) == 0


@settings(derandomize=True, database=None, deadline=None, max_examples=120)
@given(st.lists(st.sampled_from(SET_UP), max_size=5), st.lists(st.sampled_from(SET_UP), max_size=4))
def test_generated_set_up_earns_at_least_what_exec_gives(grade, above, below):
    cells = [PRELUDE, *above, ANSWER, *below]
    record = grade(cells)
    verdict = record.findings["values"].verdict.value
    if is_right_in_python(cells):
        assert verdict == "passed"
    elif verdict == "passed":
        # It is wrong only for statements that the record shows to have been left out.
        assert record.left_out
        ran = [piece.source for piece in record.code]
        assert is_right_in_python(ran)
    else:
        assert verdict == "wrong_answer"
