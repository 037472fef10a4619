"""Small assignments in which students write the tests."""

from grader.fixtures.generate import generate_fixtures
from grader.rubric import load_rubric
from tests.support import write_files

IMPORT = "from years import leap\n"
THOROUGH = f"""{IMPORT}
def test_usual():
    assert leap(2024) and not leap(2023)

def test_centuries():
    assert not leap(1900)

def test_millennia():
    assert leap(2000)
"""
YEARS = {
    "grading.yaml": """\
questions:
  years:
    student_tests: test_years.py
    reference: years.py
    model_tests: model.py
    mistakes: bugs
    criteria:
      bugs: {marks: 4, catches: mistakes, proportional: true, cpu: 1}
""",
    "years.py": """\
def leap(year):
    "The right one."
    if year % 100:
        return year % 4 == 0
    return year % 400 == 0
""",
    "model.py": THOROUGH,
    "bugs/centuries.py": '"Try a year that ends in 00."\nSECRET = 4\n'
    "def leap(year):\n    return year % SECRET == 0\n",
    "bugs/millennia.py": '"Try 2000."\n'
    "def leap(year, extra=1):\n    return year % 4 == 0 and year % 100 != 0\n",
}
JAR = {
    "grading.yaml": """\
questions:
  jar:
    student_tests: test_jar.py
    reference: jar.py
    mistakes: bugs
    criteria:
      bugs: {marks: 4, catches: mistakes, proportional: true}
""",
    "jar.py": """\
import random
from operator import attrgetter

class Full(Exception):
    pass

class Jar:
    def __init__(self):
        self._size = 0
    def __eq__(self, other):
        return other == self._size
    def add(self, n):
        if self._size + n > 3:
            raise Full("no room")
        self._size += n

def ask():
    print("Got", input().upper(), random.randint(1, 6))

def apply(function, text):
    return function(text)
""",
    "bugs/endless.py": """\
"Fill it."
class Jar:
    def __init__(self):
        self.count = 0
    def __eq__(self, other):
        return other == self.count
    def add(self, n):
        self.count += n
""",
    "bugs/quiet.py": '"Read what it prints."\ndef ask():\n    print("Got", input(), 3)\n',
}


def set_up(folder, files):
    rubric = load_rubric(write_files(folder, files) / "grading.yaml")
    generate_fixtures(rubric)
    return rubric


def changed(files, old, new):
    return {**files, "grading.yaml": files["grading.yaml"].replace(old, new)}
