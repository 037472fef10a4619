"""With no `compare`, the reference defines the answer: a rubric and a file in, a verdict out."""

import pytest

from grader.common.errors import GraderError
from tests.fixtures.assignments import assignment, command
from tests.support import Markdown, notebook

RIGHT, WRONG, HELD = "passed", "wrong_answer", "pending"


def f(body, parameters="x"):
    imports = "import math, statistics, datetime, time\n"
    return f"{imports}def f({parameters}):\n    " + body.replace("\n", "\n    ") + "\n"


NAMES = ["ann", "bo", "cy", "di", "ed"]
# A name, the reference's body, its inputs, and what other bodies earn.
TABLE = "import pandas\nt = pandas.DataFrame(x)\n"
FUNCTIONS = {
    "residue of a sum": (
        "return sum(x) / len(x)",
        [[0.1, 0.2, -0.3]],
        {"return statistics.mean(x)": RIGHT, "return 0": RIGHT, "return 1e-7": WRONG},
    ),
    "residue of an angle": (
        "return math.sin(math.radians(x))",
        [180, 30],
        {"return round(math.sin(x / 180 * math.pi), 12)": RIGHT, "return math.nan": WRONG},
    ),
    "residue for an exact zero": (
        "return statistics.fmean(x) * 0",
        [[1.0]],
        {"return 1e-17": RIGHT, "return 1e-9": WRONG},
    ),
    "residue that holds steady": (
        "return x * math.cos(math.pi / 2), x * math.sin(math.pi / 2)",
        [2.0],
        {"return 0.0, x": HELD},
    ),
    "a small answer beside large ones": (
        "return math.exp(-x)",
        [0, 1, 60],
        {"return 1 / math.e**x": RIGHT, "return round(math.exp(-x), 20)": WRONG},
    ),
    "a large answer beside a small one": (
        "return float(math.factorial(x))",
        [1, 25],
        {"return math.gamma(x + 1)": RIGHT, "return max(2.0, math.gamma(x + 1))": WRONG},
    ),
    "order within a text": (
        "return 'Here: ' + ', '.join(set(x))",
        [NAMES],
        {"return 'Here: ' + ', '.join(x)": RIGHT, "return 'Here: ' + ', '.join(x[1:])": WRONG},
    ),
    "order at some depth": (
        "return {'all': (len(x), list(set(x)), 'end')}",
        [NAMES],
        {"return {'all': (5, x, 'end')}": RIGHT, "return {'all': ('end', x, 5)}": WRONG},
    ),
    "order of ties only": (
        "return sorted(set(x), key=len)",
        [NAMES],
        {"return x[::-1]": RIGHT, "return x": WRONG},
    ),
    "order of printed lines": (
        "print('Names')\nfor name in set(x): print(name)",
        [NAMES],
        {"print('Names', *x, sep='\\n')": RIGHT, "print(*x, 'Names', sep='\\n')": WRONG},
    ),
    "order of integers": (
        "return list(set(x))",
        [[8, 1, 5]],
        {"return x[::-1]": HELD, "return x[1:]": WRONG},
    ),
    "a sorted set": ("return sorted(set(x))", [[8, 1, 5]], {"return x": WRONG}),
    "silence is an answer": (
        "if x < 0: print('negative')",
        [-1, 1],
        {"print('negative')": WRONG, "x < 0 and print('negative') or None": RIGHT},
    ),
    "in place, though already in order": (
        "x.sort()",
        [[2, 1], [1, 2]],
        {"x[:] = sorted(x)": RIGHT, "x.reverse()": WRONG},
    ),
    "a value where the reference never gives one": (
        "x.sort()",
        [[2, 1]],
        {"x.sort()\nreturn x": HELD, "return sorted(x)": WRONG},
    ),
    "None as an answer": ("if x: return x", [0], {"return x": WRONG}),
    "a list for a generator": (
        "yield from x",
        [[1, 2]],
        {"return iter(x)": RIGHT, "return x": HELD, "return x[1:]": WRONG},
    ),
    "a list for a map": ("return map(abs, x)", [[1, 2]], {"return x": RIGHT}),
    "rows in the order of their labels": (
        "import pandas\nreturn pandas.Series(x).groupby(level=0).sum()",
        [{"b": 2, "a": 1}],
        {"import pandas\nreturn pandas.Series(x)": HELD},
    ),
    "rows in an order that was asked for": (
        "import pandas\nreturn pandas.Series(x).sort_values()",
        [{"a": 2, "b": 1}],
        {"import pandas\nreturn pandas.Series(x)": WRONG},
    ),
    "a table that is laid out in another way": (
        f"{TABLE}return t[t.a > 1]",
        [{"a": [1, 5, 3], "b": [7, 8, 9]}],
        {
            f"{TABLE}return t[t.a > 1].reset_index(drop=True)": HELD,
            f"{TABLE}return t[t.a > 1][['b', 'a']]": HELD,
            f"{TABLE}return t[t.a > 1].sort_values('a')": HELD,
            f"{TABLE}return t[t.a < 5].reset_index(drop=True)": WRONG,
            f"{TABLE}return t[t.a > 1].rename(columns={{'a': 'b', 'b': 'a'}})": WRONG,
        },
    ),
    "a DataFrame for a Series": (
        f"{TABLE}return t.groupby('a').b.sum()",
        [{"a": ["x", "y", "x"], "b": [7, 8, 9]}],
        {
            f"{TABLE}return t.groupby('a', as_index=False).sum()": HELD,
            f"{TABLE}return t.groupby('a').sum()": HELD,
            f"{TABLE}return t.groupby('a', as_index=False).max()": WRONG,
        },
    ),
    "a table that was to be sorted and numbered again": (
        f"{TABLE}return t.sort_values('a').reset_index(drop=True)",
        [{"a": [1, 5, 3], "b": [7, 8, 9]}],
        {
            f"{TABLE}return t.sort_values('a')": HELD,
            f"{TABLE}return t.sort_values('a', ascending=False)": WRONG,
            f"{TABLE}return t": WRONG,
        },
    ),
    "an endless generator": (
        "while True: yield (x := x + 1)",
        [1],
        {"return iter(range(x + 1, 10**9))": RIGHT, "yield x + 1": WRONG, "x += 1": WRONG},
    ),
    "the date": (
        "return datetime.date.today().year - x",
        [2000],
        {"return time.localtime().tm_year - x": RIGHT, "return 1999 - x": WRONG},
    ),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(exercise, name):
    body, values, answers = FUNCTIONS[name]
    grade = exercise(f(body), {"values": values})
    assert grade(f(body)).verdict == RIGHT
    assert {other: grade(f(other)).verdict for other in answers} == answers


ASK = "while not (text := input('Age: ')).isdigit():\n    pass\nprint(int(text) + 1)\n"
TO_THE_END = "total = 0\ntry:\n    while True:\n        total += int(input())\nexcept EOFError:\n"
# A name, the reference, what is typed in each run, and what other programs earn.
PROGRAMS = {
    "prompts that the reference prints": (
        "print('Width: ', end='')\nw = int(input())\nprint(w * w)\n",
        ["3\n"],
        {
            "print(int(input('How wide? ')) ** 2)": RIGHT,
            "import sys\nprint('w =', end=' ')\nprint(int(sys.stdin.readline()) ** 2)": RIGHT,
            "print('Width:')\nprint(int(input()) ** 2)": RIGHT,
            "print(int(input()) * 2)": WRONG,
        },
    ),
    "whole lines that may be prompts": (
        "for _ in 'ab':\n    print(int(input('n: ')) * 2)\n",
        ["3\n5\n"],
        {
            "for _ in 'ab':\n    print('A number?')\n    print(int(input('> ')) * 2)": HELD,
            "print('Welcome')\nfor _ in 'ab':\n    print(int(input('n: ')) * 2)": HELD,
            "for _ in 'ab':\n    print('A number?')\n    print(int(input('> ')) * 3)": WRONG,
            "for _ in 'ab':\n    print(n := int(input('n: ')))\n    print(n * 2)": WRONG,
        },
    ),
    "a prompt that holds an answer": (
        "print(f'Hello {input()}, age? ', end='')\ninput()\n",
        ["Ann\n1\n", "Bo\n2\n"],
        {"input(f'Hello {input()}, age? ')": RIGHT, "input()\ninput('Age? ')": WRONG},
    ),
    "still asking": (
        ASK,
        ["cat\n", "cat\n7\n"],
        {
            "while True:\n    try:\n        n = int(input())\n        break\n    except:\n"
            "        pass\nprint(n + 1)": RIGHT,
            ASK + "input('Press Enter')\nprint('Bye')": RIGHT,
            "print(input().isdigit() and 8 or '')": WRONG,
        },
    ),
    "reading to the end, where the reference counts": (
        "print(int(input()) + int(input()))\n",
        ["1\n2\n"],
        {TO_THE_END + "    print(total)": RIGHT, TO_THE_END + "    print(0)": WRONG},
    ),
    "an end that the reference handles": (
        TO_THE_END + "    print(total)\n",
        ["1\n2\n", ""],
        {
            "import sys\nprint(sum(map(int, sys.stdin)))": RIGHT,
            "print(sum(map(int, iter(input, ''))))": "exception",
        },
    ),
    "the message of an exit": (
        "import sys\nsys.exit('No such file')\n",
        [""],
        {
            "import sys\nprint('No such file', file=sys.stderr)\nsys.exit(2)": RIGHT,
            "print('No such file')": WRONG,
        },
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(exercise, name):
    reference, typed, answers = PROGRAMS[name]
    grade = exercise(reference, {"runs": [{"stdin": text} for text in typed]}, program="p.py")
    assert grade(reference).verdict == RIGHT
    assert {other: grade(other).verdict for other in answers} == answers


def test_feedback_shows_the_dialogue_up_to_the_first_difference(exercise):
    grade = exercise(ASK, {"runs": [{"stdin": "cat\n7\n"}]}, program="p.py")
    told = [line.strip() for line in grade(ASK.replace("+ 1", "+ 2")).message.split("\n")]
    assert told[1:] == ["Age: cat (typed)", "Age: 7 (typed)", "- 8", "+ 9"]


def test_contains_forgives_other_text_but_not_another_number(exercise):
    cases, compare = {"runs": [{}]}, {"printed": "contains"}
    grade = exercise("print('Sum: 8')\nprint('Done')", cases, program="p.py", compare=compare)
    assert grade("print('Hi! Sum: 8.')\nprint('...')\nprint('Done')").verdict == RIGHT
    for wrong in ("Sum: 80\\nDone", "Sum: 8.5\\nDone", "Done\\nSum: 8"):
        assert grade(f"print('{wrong}')").verdict == WRONG


def test_a_function_may_be_still_asking_and_its_later_cases_still_run(exercise):
    asks = f("while True:\n    try:\n        return int(input())\n    except:\n        pass", "")
    runs = [{"steps": "f()\nf()", "stdin": "cat\n"}, {"steps": "f()", "stdin": "7\n"}]
    grade = exercise(asks, {"runs": runs}, group={"proportional": True})
    assert grade(asks).verdict == RIGHT
    assert grade(f("text = input()\nreturn text.isdigit() and 7", "")).share == (1, 2)


def test_a_dataclass_goes_by_its_fields_and_a_written_repr_by_its_text(exercise):
    data = "import dataclasses\n@dataclasses.dataclass\nclass P:\n    x: float\nf = P\n"
    plain = "class P:\n    def __init__(self, x):\n        self._x = x\nf = P\n"
    with_x = plain.replace("f = P", "    x = property(lambda self: self._x)\nf = P")
    grade = exercise(data, {"values": [0.5]})
    assert [grade(source).verdict for source in (with_x, plain)] == [RIGHT, WRONG]
    assert grade(with_x.replace("P", "Q")).verdict == WRONG
    shown = plain.replace("f = P", "    def __repr__(self): return f'<{self._x}>'\nf = P")
    grade = exercise(shown, {"values": [0.5]})
    assert [grade(source).verdict for source in (shown, data)] == [RIGHT, WRONG]


def test_strings_from_pandas_equal_a_list_and_32_bit_floats_have_fewer_digits(exercise):
    grade = exercise("f = lambda x: [list(dict.fromkeys(x)), 1 / 3]", {"values": [["a", "a"]]})
    answer = "import numpy, pandas\nf = lambda x: [pandas.Series(x).unique(), numpy.float32(1 / 3)]"
    assert grade(answer).verdict == RIGHT


def test_a_variable_that_is_used_again_is_held_with_both_values_for_the_marker(exercise):
    grade = exercise("total = 1234", {"steps": ["total"]}, names=["total"])
    cells = [Markdown("## Q1"), "total = 1234", Markdown("## Q2"), "total = 7"]
    finding = grade({"hw.ipynb": notebook(*cells)})
    assert (finding.verdict, finding.held_for) == (HELD, "a name is used again")
    assert "1234 there, and is 7" in finding.revealed
    assert grade({"hw.ipynb": notebook(*cells).replace("1234", "5")}).verdict == WRONG


@pytest.mark.parametrize(
    ("body", "compare", "words"),
    [
        ("x.sort()\nreturn x[0]", {}, "arguments: true"),
        ("return x[0] * 1e-20", {"tolerance": 1e-9}, "0 would pass"),
        ("return next(iter(set(map(str, x))))", {}, "hash seed"),
    ],
    ids=range(3),
)
def test_fixtures_refuses_what_cannot_be_judged(exercise, body, compare, words):
    with pytest.raises(GraderError, match=words):
        exercise(f(body), {"values": [[5, 4, 3, 2, 1]]}, compare=compare)


def test_fixtures_says_what_it_compares(tmp_path):
    assignment(tmp_path, f("print(x)\nreturn x / 3"))
    output = command("fixtures", "--rubric", tmp_path / "grading.yaml").output
    assert "q compares: the value (to nine digits) and the printed lines" in output


def test_a_limit_follows_a_reference_that_imports_a_helper(exercise):
    spin = "def f(n):\n    return sum(k % 7 for k in range(n))\n"
    files, limit = {"helper.py": spin}, {"cpu": "20x"}
    finding = exercise("from helper import f\n", {"values": [10**6]}, files, group=limit)(spin)
    assert (finding.verdict, finding.evidence["cpu_limit"] > 0.2) == (RIGHT, True)


def test_a_failure_waits_if_an_equally_likely_file_passes(exercise):
    right, wrong = f("return x"), f("return 0")
    grade = exercise(right, {"values": [1]})
    assert grade({"a.py": right, "b.py": wrong}).verdict == HELD
    assert grade({"a.py": wrong, "b.py": right}).verdict == RIGHT
    assert grade({"a_old.py": right, "b.py": wrong}).verdict == WRONG


def test_a_function_that_draws_may_also_return_its_axes(exercise):
    draws = "import matplotlib.pyplot as plt\ndef f(x):\n    plt.plot([1, 2], [x, 3])\n"
    grade = exercise(draws, {"values": [1]})
    assert grade(f"{draws}    return plt.gca()\n").verdict == RIGHT


def test_fixtures_says_when_few_hidden_cases_could_be_made(tmp_path):
    criteria = {
        "a": {"marks": 1, "cases": {"calls": [[True, True], [False, True]]}},
        "b": {"marks": 1, "hidden": True, "cases": {"like": "a"}},
    }
    rubric = assignment(tmp_path, f("return x and y", "x, y"), criteria=criteria)
    assert "q.b has only 2 cases of 20" in command("fixtures", "--rubric", rubric.path).output
