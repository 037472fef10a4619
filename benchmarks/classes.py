"""Invented classes of notebooks, the same on every run, in which no two are alike."""

import base64
import copy
import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).parents[1]
SOLUTION_CELL, TESTS_CELL, RUN_CELL, PROOF_CELL = 2, 4, 5, 7

TUNED_TABLE = """\
def coingame_dp(n):
    TABLE = [1] * (n + 1)
    for PILE in range(1, n + 1):
        if PILE % 3 == 0:
            TABLE[PILE] = TABLE[PILE - 1] + TABLE[PILE - 2] + (TABLE[PILE - 4] if PILE > 3 else 0)
        elif PILE % 3 == 1:
            TABLE[PILE] = TABLE[PILE - 1] + (TABLE[PILE - 4] if PILE > 3 else 0)
        else:
            TABLE[PILE] = TABLE[PILE - 2]
    return ("Alice" if n % 3 else "Bob", TABLE[n])
"""
MEMOISED = """\
import sys
sys.setrecursionlimit(20000)
TABLE = {0: 1, -1: 0, -2: 0, -3: 0}

def count(PILE):
    if PILE not in TABLE:
        if PILE % 3 == 0:
            TABLE[PILE] = count(PILE - 1) + count(PILE - 2) + count(PILE - 4)
        elif PILE % 3 == 1:
            TABLE[PILE] = count(PILE - 1) + count(PILE - 4)
        else:
            TABLE[PILE] = count(PILE - 2)
    return TABLE[PILE]

def coingame_dp(n):
    return ("Alice" if n % 3 else "Bob", count(n))
"""
GROWING_TABLE = """\
TABLE = [(False, 1)]

def coingame_dp(n):
    for PILE in range(len(TABLE), n + 1):
        replies = [TABLE[PILE - take] for take in (1, 2, 4) if take <= PILE]
        good = [ways for wins, ways in replies if not wins]
        TABLE.append((True, sum(good)) if good else (False, sum(ways for _, ways in replies)))
    return ("Alice" if TABLE[n][0] else "Bob", TABLE[n][1])
"""
GENERAL_TABLE = """\
def coingame_dp(n):
    wins = [False] * (n + 1)
    TABLE = [1] * (n + 1)
    for PILE in range(1, n + 1):
        options = [PILE - take for take in (1, 2, 4) if take <= PILE]
        winning = [left for left in options if not wins[left]]
        wins[PILE] = bool(winning)
        TABLE[PILE] = sum(TABLE[left] for left in winning or options)
    return ("Alice" if wins[n] else "Bob", TABLE[n])
"""
PLAIN_RECURSION = """\
def play(PILE):
    if PILE == 0:
        return False, 1
    TABLE = [play(PILE - take) for take in (1, 2, 4) if take <= PILE]
    good = [ways for wins, ways in TABLE if not wins]
    return (True, sum(good)) if good else (False, sum(ways for _, ways in TABLE))

def coingame_dp(n):
    wins, ways = play(n)
    return ("Alice" if wins else "Bob", ways)
"""
QUICK = (TUNED_TABLE, MEMOISED, GROWING_TABLE)
WRONG = (
    GENERAL_TABLE.replace("winning or options", "options"),
    TUNED_TABLE.replace("n % 3 else", "n % 3 == 0 else"),
    TUNED_TABLE.replace("[1] *", "[1.0] *"),
    TUNED_TABLE.replace("(n + 1)\n", "n\n"),
    MEMOISED.replace("count(n))", "count(n - 1))"),
    GROWING_TABLE.replace("(1, 2, 4)", "(1, 2, 3)"),
)
TIMED_OUT = (
    PLAIN_RECURSION,
    PLAIN_RECURSION,
    TUNED_TABLE.replace("    return", "    while n: pass\n    return"),
)
OTHER_QUESTIONS = (
    "import matplotlib.pyplot as plt\nimport numpy as np",
    "def merge_sort(xs):\n    if len(xs) < 2:\n        return xs\n    half = len(xs) // 2\n"
    "    return sorted(merge_sort(xs[:half]) + merge_sort(xs[half:]))",
    "sizes = np.arange(1, 200)\nplt.plot(sizes, [len(merge_sort(list(range(k)))) for k in sizes])",
    "graph = {line[0]: line[1:] for line in map(str.split, open('graph.txt'))}",
    "def reachable(start):\n    seen, stack = set(), [start]\n    while stack:\n"
    "        seen.add(node := stack.pop())\n        stack += set(graph[node]) - seen\n"
    "    return seen",
    "plt.bar(list(graph), [len(reachable(node)) for node in graph])",
)
_PLOT_BYTES = 40_000


@dataclass(frozen=True)
class Student:
    """`kind` is "right", "wrong" or "timed out"."""

    name: str
    source: str
    kind: str = "right"


def right_class(size: int) -> list[Student]:
    return [_student(number, QUICK[number % len(QUICK)]) for number in range(size)]


def realistic_class(size: int) -> list[Student]:
    """In every ten, two are wrong and one runs out of time."""
    right = (*QUICK, GENERAL_TABLE)
    students = []
    for number in range(size):
        tens, place = divmod(number, 10)
        if place == 0:
            students.append(_student(number, TIMED_OUT[tens % len(TIMED_OUT)], "timed out"))
        elif place < 3:
            students.append(_student(number, WRONG[(2 * tens + place) % len(WRONG)], "wrong"))
        else:
            students.append(_student(number, right[number % len(right)]))
    return students


def _student(number: int, template: str, kind: str = "right") -> Student:
    source = template.replace("TABLE", f"table_{number}").replace("PILE", f"pile_{number}")
    return Student(f"s{number:05}", source, kind)


def handout() -> dict[str, Any]:
    """The starter, with the metadata that nbgrader needs and the other two tools ignore."""
    notebook: dict[str, Any] = json.loads((PROJECT / "starter" / "coingame.ipynb").read_bytes())
    cells = notebook["cells"]
    cells[RUN_CELL]["source"] = (
        "import sys\nsuite = unittest.TestLoader().loadTestsFromTestCase(TestCoinGameDP)\n"
        "assert unittest.TextTestRunner(sys.stdout).run(suite).wasSuccessful()"
    )
    give_roles(cells, SOLUTION_CELL, RUN_CELL, locked=TESTS_CELL)
    return notebook


def give_roles(cells: list[Any], solution: int, graded: int, locked: int | None = None) -> None:
    """Number the cells for nbgrader."""
    for number in (one for one in (solution, graded, locked) if one is not None):
        cells[number]["metadata"]["nbgrader"] = {
            "grade_id": f"cell{number}",
            "schema_version": 3,
            "task": False,
            "solution": number == solution,
            "grade": number == graded,
            "locked": number != solution,
            **({"points": 1} if number == graded else {}),
        }


def write_class(folder: Path, students: list[Student], other_questions: bool = False) -> Path:
    folder.mkdir(parents=True)
    blank = handout()
    for student in students:
        notebook = copy.deepcopy(blank)
        cells = notebook["cells"]
        cells[SOLUTION_CELL]["source"] = student.source
        cells[PROOF_CELL]["source"] = (
            f"There are n + 1 piles, and {student.name}'s code solves each once, with at most two "
            "additions. So the running time is $O(n)$."
        )
        if other_questions:
            others = _other_cells(random.Random(student.name))
            notebook["cells"] = [*others[:3], *cells, *others[3:]]
        (folder / f"{student.name}.ipynb").write_text(json.dumps(notebook, indent=1), "utf-8")
    return folder


def _other_cells(chance: random.Random) -> list[dict[str, Any]]:
    def plot() -> dict[str, Any]:
        picture = base64.b64encode(chance.randbytes(_PLOT_BYTES)).decode()
        return {"output_type": "display_data", "metadata": {}, "data": {"image/png": picture}}

    return [
        {
            "cell_type": "code",
            "id": f"other{number}",
            "metadata": {},
            "execution_count": number + 1,
            "source": source,
            "outputs": [plot(), plot()] if "plt." in source else [],
        }
        for number, source in enumerate(OTHER_QUESTIONS)
    ]
