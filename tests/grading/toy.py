"""A small assignment of another shape, for rules that the shipped rubric does not use."""

from textwrap import indent

from grader.fixtures.generate import generate_fixtures
from grader.rubric import load_rubric
from tests.support import write_files

RIGHT = "def double(n):\n    return 2 * n\n"
WRONG_FROM_3 = "def double(n):\n    return 2 * n if n < 3 else 0\n"
TWO_GROUPS = """\
low: {marks: 1, cases: {range: [1, 2]}}
high: {marks: 2, cases: {range: [3, 5]}}
"""


def toy_rubric(folder, criteria=TWO_GROUPS, top="", question="", files=None):
    rubric = (
        f"format: 1\nseed: 1\n{top}\nquestions:\n  double:\n    function: double\n"
        f"    reference: reference.py\n{indent(question, '    ')}\n"
        f"    criteria:\n{indent(criteria, '      ')}"
    )
    write_files(folder, {"grading.yaml": rubric, "reference.py": RIGHT, **(files or {})})
    loaded = load_rubric(folder / "grading.yaml")
    generate_fixtures(loaded)
    return loaded


def burning(seconds):
    """Right, after using this much CPU time on its first call."""
    return (
        "import time\ndef double(n):\n"
        f"    until = time.process_time() + ({seconds} if n == 1 else 0)\n"
        "    while time.process_time() < until:\n        pass\n    return 2 * n\n"
    )
