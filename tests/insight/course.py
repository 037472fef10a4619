"""An invented course whose students have each made a slip."""

import json

from tests.support import notebook

LARGEST = """\
def largest(numbers):
    best = numbers[0]
    for n in numbers:
        if n > best:
            best = n
    return best
"""
_CALLS = ["largest([1, 5, 2])", "largest([-4, -2, -3])", "largest([7])", "largest([3, 3, 1, 9])"]
_CRITERIA = {
    "cases": {"marks": 9, "cases": {"calls": _CALLS}, "cpu": 0.2},
    "rules": {"marks": 1, "needs": "cases", "code": {"forbid_calls": ["max"]}},
}
_QUESTION = {"function": "largest", "reference": "largest.py", "criteria": _CRITERIA}
RUBRIC = json.dumps({"questions": {"largest": _QUESTION}})
ASSIGNMENT = {"grading.yaml": RUBRIC, "largest.py": LARGEST}
_ADA = LARGEST.replace("n > best:", "n<best:  # keep it")
STUDENTS = {
    "ada.py": f"# <b>Mine</b>\n{_ADA}\nprint(largest([1]))\n",
    "ada2.py": _ADA,
    "ada3.py": LARGEST.replace("n > best", "n < best").replace("best", "most"),
    "ben.ipynb": notebook("%who", LARGEST.replace("best", "top").replace("return", "    return")),
    "cy.py": LARGEST.replace("in numbers:", "in numbers"),
    "di.py": LARGEST.replace("return best", "print(best)"),
    "eve.py": LARGEST.replace("largest", "largets"),
    "flo.py": """\
def largest(numbers):
    best = numbers[0]
    at = 0
    while at < len(numbers):
        if numbers[at] > best:
            best = numbers[at]
    return best
""",
    "gus.py": LARGEST.replace("n > best", "n < best").replace("in numbers", "in nubmers"),
    "hal.py": LARGEST.replace("numbers[0]", "0"),
    "stub.py": "def largest(numbers):\n    return 0\n",
    "banned.py": "def largest(numbers):\n    return min(numbers)\n",
    "right.py": LARGEST,
}
