"""Unrelated cells, or another way of saving, never change what runs, and so never the marks."""

import json
from textwrap import indent

from hypothesis import given, settings
from hypothesis import strategies as st

from tests import support
from tests.extract.samples import (
    CALLS_HELPER,
    FILL,
    GOOD,
    HELPER,
    LOOKS_UP,
    MEMOISED,
    Q4,
    STUB,
    Markdown,
    first_reading,
    found_in,
    ipynb,
)

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=80)
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
ANSWERS = st.sampled_from(
    [
        [GOOD],
        [HELPER, CALLS_HELPER],
        [CALLS_HELPER, HELPER],
        ["table = [0]", FILL, LOOKS_UP],
        ["table = [0]", "def build():\n" + indent(FILL, "    "), "build()", LOOKS_UP],
        ["import sys", "sys.setrecursionlimit(9000)", MEMOISED],
        ["from math import comb", "TWO = 2", "def total(n):\n    return max(comb(n + 1, TWO), 0)"],
    ]
)
UNRELATED = st.sampled_from(
    [
        Markdown("Some *prose*, with `def total(n):` in it."),
        Markdown("# A heading"),
        "",
        "n = int(input('How many? '))",
        "k = 0\nwhile k < 10:\n    pass",
        "print(total(10**9))",
        "result = total(10**9)",
        "import no_such_package as np\nrows = np.load(open('data.csv'))",
        "raise SystemExit",
        "def other(table, memo):\n    table.append(memo.pop())\nother([], [1])",
        "max = 0\nfor range in [1, 2]:\n    max += range",
        "print 'old'",
        "xs = [1, 2,",
        "'''never closed",
        "%matplotlib inline\n!pip install x",
        "%%bash\nexit 1",
        "%timeit total(9)",
        "class Tests:\n    def test(self):\n        assert total(1) == 1\nTests().test()",
        STUB,
    ]
)
REUSING_NAMES = st.sampled_from(
    [
        "table = {}\ntable['a'] = 1",
        "table.clear()",
        "memo = None",
        "TWO = 3",
        "def add_up(n):\n    return -1",
        "def max(a, b):\n    return b",
        "from numpy import *",
        "from operator import add as comb",
        "import sys\nsys.setrecursionlimit(50)",
        "del total",
    ]
)


def what_runs(work):
    return [(piece.source, piece.guarded) for piece in first_reading(work).program.pieces]


@st.composite
def cluttered(draw):
    answer = draw(ANSWERS)
    cells = [one for cell in answer for one in (*draw(st.lists(UNRELATED, max_size=3)), cell)]
    below = draw(st.lists(UNRELATED, max_size=3))
    return answer, [*cells, *below, Q4, *draw(st.lists(REUSING_NAMES | UNRELATED, max_size=5))]


@SEEDED
@given(cluttered())
def test_unrelated_cells_change_nothing(mark, pair):
    _, cells = pair
    assert mark(cells) == "passed"
    assert not found_in(cells).flags


def code_cells(cells):
    return [cell for cell in cells if not isinstance(cell, Markdown)]


FORMS = [
    lambda cells: json.dumps(ipynb(*cells)),
    lambda cells: json.dumps(ipynb(*cells), indent=2, ensure_ascii=False),
    lambda cells: json.dumps(ipynb("\n".join(cells))),
    lambda cells: json.dumps(ipynb(*("%%time\n" + cell for cell in cells))),
    lambda cells: json.dumps(ipynb(*(indent(cell, "  ") for cell in cells))),
    lambda cells: "\n\n".join(cells),
    lambda cells: "".join(f"# %%\n{cell}\n\n" for cell in cells),
    lambda cells: "".join(f"# In[{n}]:\n\n\n{cell}\n\n" for n, cell in enumerate(cells)),
    lambda cells: "".join(f"get_ipython().run_cell_magic('time', '', {c!r})\n" for c in cells),
    lambda cells: "if __name__ == '__main__':\n" + indent("\n".join(cells), "    "),
]


@SEEDED
@given(
    ANSWERS,
    st.sampled_from(FORMS),
    st.sampled_from(ENCODINGS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["a.py", "a.ipynb", "A.PY", "a (1).ipynb.txt", "work/a.py.txt"]),
)
def test_another_way_of_saving_changes_nothing(answer, form, encoding, ending, name):
    saved = form(["print('Zoë')", *answer]).replace("\n", ending).encode(encoding)
    assert what_runs({name: saved}) == what_runs(answer)


@SEEDED
@given(cluttered(), st.data())
def test_damage_never_makes_extraction_raise_and_every_piece_compiles(pair, data):
    text = "\n".join(code_cells(pair[1]))
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.text("()[]'\"\\\n\t :%!#@=.", max_size=4))
    found = found_in(text[:start] + junk + text[start + data.draw(st.integers(0, 5)) :])
    readings = list(found.readings())
    assert bool(readings) != bool(found.problem)
    for reading in readings:
        for piece in reading.program.all_pieces:
            compile(piece.source, "piece", "exec")


@settings(SEEDED, max_examples=10)
@given(st.lists(UNRELATED, max_size=4), st.lists(UNRELATED, max_size=4), st.sampled_from(ENCODINGS))
def test_full_marks_survive_clutter_and_saving(above, below, encoding):
    saved = json.dumps(ipynb(*above, support.TAKEAWAY, *below)).encode(encoding)
    assert set(support.verdicts(support.assess({"a.ipynb": saved}, "takeaway")).values()) == {
        "passed"
    }
