"""A small assignment for these tests: `total(n)` is 0 + 1 + ... + n."""

import json

from grader.extract import extract, read_documents

GOOD = """\
def total(n):
    result = 0
    for k in range(n + 1):
        result += k
    return result
"""
WRONG = "def total(n):\n    return n\n"
STUB = "def total(n):\n    # TODO\n    pass\n"
HELPER = GOOD.replace("total", "add_up")
CALLS_HELPER = "def total(n):\n    return add_up(n)\n"
LOOKS_UP = "def total(n):\n    return table[n]\n"
FILL = "for k in range(1, 2000):\n    table.append(table[-1] + k)\n"
MEMOISED = """\
memo = {0: 0}
def total(n):
    if n not in memo:
        memo[n] = total(n - 1) + n
    return memo[n]
"""
TRY_IT = "print(total(3))"


class Markdown(str):
    """The text of a Markdown cell; any other string is a code cell."""


Q4 = Markdown("## Question 4")


def ipynb(*cells):
    def cell(text):
        kind = "markdown" if isinstance(text, Markdown) else "code"
        return {"cell_type": kind, "metadata": {}, "source": text.splitlines(keepends=True)}

    return {"cells": [*map(cell, cells)], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}


def notebook(*cells):
    return json.dumps(ipynb(*cells), indent=1)


def files_of(work):
    """From a script's text, a list of cells, or files by name."""
    if isinstance(work, list):
        work = {"work.ipynb": notebook(*work)}
    elif not isinstance(work, dict):
        work = {"work.py": work}
    return {name: one.encode() if isinstance(one, str) else one for name, one in work.items()}


def bundle_of(work):
    return read_documents(files_of(work))


def found_in(work, aliases=(), starter=None):
    return extract(bundle_of(work), "total", aliases, starter and bundle_of(starter))


def first_reading(work):
    found = found_in(work)
    assert found.problem is None
    return next(found.readings())


def code_of(reading):
    return "\n".join(piece.source for piece in reading.program.all_pieces)
