"""Invented assignments beside the coin game, each with a class in which no two are alike."""

import ast
import json
import random
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks.classes import PROJECT

OPENING = "import pandas as pd\nsales = pd.read_csv('sales.csv')"
# Each line sets the variable that one question asks for. Every answer is plain data, so that
# Otter's tests can spell it.
HOMEWORK = """\
rows = len(sales)
towns = sorted(sales.town.unique())
units = int(sales.units.sum())
dearest = float(sales.price.max())
middle = float(sales.price.median())
blanks = int(sales.rating.isna().sum())
rating = round(float(sales.rating.mean()), 3)
takings = round(float((sales.units * sales.price).sum()), 2)
by_town = sales.groupby("town").units.sum().to_dict()
best_town = max(by_town, key=by_town.get)
by_item = sales.groupby("item").price.mean().round(2).to_dict()
commonest = sales["item"].value_counts().idxmax()
large = len(sales[(sales.units > 15) & (sales.price > 20)])
months = pd.to_datetime(sales.day).dt.month.value_counts().sort_index().tolist()
top_five = sales.nlargest(5, "price").price.tolist()
pivot = sales.pivot_table("units", "town", "item", "sum").values.tolist()
link = round(float(sales.units.corr(sales.price)), 4)
filled = round(float(sales.rating.fillna(0).mean()), 3)
bands = pd.cut(sales.price, [0, 10, 25, 50]).value_counts(sort=False).tolist()
pairs = len(sales.drop_duplicates(["town", "item"]))
""".splitlines()
VARIABLES = [line.partition(" ")[0] for line in HOMEWORK]
_SALES = 2000

STOCK = """\
class Stock:
    def __init__(self):
        self.counts = {}

    def add(self, item, count=1):
        if count < 1:
            raise ValueError("nothing to add")
        self.counts[item] = self.count(item) + count

    def take(self, item, count=1):
        if count > self.count(item):
            raise KeyError(item)
        self.counts[item] -= count

    def count(self, item):
        return self.counts.get(item, 0)

    def listing(self):
        return sorted(pair for pair in self.counts.items() if pair[1])
"""
SUITE_TESTS = 20
_SUITE = """\
import unittest

from stock import Stock


class StockTest(unittest.TestCase):
    def setUp(self):
        self.stock = Stock()
"""
_TEST = """
    def test_{number}(self):
        self.stock.add("tea", {number} + 2)
        self.stock.take("tea", {number})
        self.assertEqual(self.stock.listing(), [("tea", 2)])
        with self.assertRaises(KeyError):
            self.stock.take("jam")
"""


def notebook(cells: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """`cells` are each a type and a source."""
    unrun: dict[str, object] = {"execution_count": None, "outputs": []}
    return {
        "cells": [
            {"cell_type": kind, "id": f"cell{number}", "metadata": {}, "source": source}
            | (unrun if kind == "code" else {})
            for number, (kind, source) in enumerate(cells)
        ],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }


def write(course: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text(text, encoding="utf-8")
    return course


def pandas_homework(course: Path, size: int) -> Path:
    def answers(student: str) -> str:
        cells = [("code", f"{OPENING}\nstudent = {student!r}")]
        for number, line in enumerate(HOMEWORK, 1):
            cells += [("markdown", f"## Q{number}"), ("code", f"{line}\n{VARIABLES[number - 1]}")]
        return json.dumps(notebook(cells))

    chance = random.Random(0)
    sales = "".join(
        f"2024-{chance.randint(1, 12):02}-15,{chance.choice(['Ashby', 'Brook', 'Cole'])},"
        f"{chance.choice(['tea', 'jam', 'oats', 'figs'])},{chance.randint(1, 20)},"
        f"{chance.uniform(1, 50):.2f},{chance.choice(['', 1, 2, 3, 4, 5])}\n"
        for _ in range(_SALES)
    )
    questions = {
        name: {
            "names": [name],
            "reference": "reference.ipynb",
            "data": ["sales.csv"],
            "criteria": {"value": {"marks": 1, "cases": {"steps": [name]}}},
        }
        for name in VARIABLES
    }
    files = {
        "grading.yaml": json.dumps({"questions": questions}),
        "reference.ipynb": answers("reference"),
        "sales.csv": f"day,town,item,units,price,rating\n{sales}",
    }
    return write(course, files | {f"class/s{n:05}.ipynb": answers(f"s{n}") for n in range(size)})


def homework_answers(data: Path) -> dict[str, object]:
    values: dict[str, object] = {}
    exec(f"import pandas as pd\nsales = pd.read_csv({str(data)!r})", values)
    exec("\n".join(HOMEWORK), values)
    return {name: values[name] for name in VARIABLES}


def unittest_suite(course: Path, size: int) -> Path:
    criteria = {"tests": {"marks": SUITE_TESTS, "tests": "test_stock.py", "proportional": True}}
    question = {"module": "stock", "reference": "reference/stock.py", "criteria": criteria}
    files = {
        "grading.yaml": json.dumps({"questions": {"stock": question}}),
        "reference/stock.py": STOCK,
        "test_stock.py": _SUITE + "".join(_TEST.format(number=n) for n in range(SUITE_TESTS)),
    }
    return write(course, files | {f"class/s{n:05}/stock.py": _own(STOCK, n) for n in range(size)})


def example(name: str, course: Path, size: int) -> Path:
    """One of `examples/`, with a class that hands in its reference, or its model tests."""
    shutil.copytree(PROJECT / "examples" / name, course)
    solutions = (path for path in (course / "reference").iterdir() if path.is_file())
    [reference] = list(course.glob("model_tests.py")) or solutions
    text = reference.read_text(encoding="utf-8")

    def answer(number: int) -> str:
        if reference.suffix == ".py":
            return _own(text, number)
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
        return json.dumps(notebook([("code", f"student = {number}"), *cells]))

    return write(course, {f"class/s{n:05}{reference.suffix}": answer(n) for n in range(size)})


def _own(source: str, number: int) -> str:
    """With the student's mark in every part that could be run alone."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef):
            node.body += ast.parse(f"student = {number}").body
    return ast.unparse(tree) + "\n"
