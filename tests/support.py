"""What tests in every area share: submissions to grade, and ways to grade them."""

import atexit
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from grader.grading import Grader
from grader.rubric import load_rubric

PROJECT = Path(__file__).parents[1]
RUBRIC = PROJECT / "grading.yaml"
GRADER = [sys.executable, "-m", "grader"]

GOOD = """\
def coingame_dp(n):
    wins, ways = [False], [1]
    for coins in range(1, n + 1):
        options = [coins - take for take in (1, 2, 4) if take <= coins]
        winning = [left for left in options if not wins[left]]
        wins.append(bool(winning))
        ways.append(sum(ways[left] for left in winning or options))
    return ("Alice" if wins[n] else "Bob", ways[n])
"""
TAKEAWAY = """\
def can_win(n):
    return n % 7 > 1
"""


class Markdown(str):
    """The text of a Markdown cell; any other string is a code cell."""


def notebook(*cells):
    def cell(text):
        if isinstance(text, Markdown):
            return {"cell_type": "markdown", "metadata": {}, "source": text}
        empty = {"execution_count": None, "metadata": {}, "outputs": []}
        return {"cell_type": "code", "source": text, **empty}

    document = {"cells": list(map(cell, cells)), "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document)


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def run_grader(*arguments, cwd=PROJECT, env=None, **options):
    """The real command. `env` adds to the environment."""
    return subprocess.run(
        [*GRADER, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        **options,
    )


@cache
def shipped_grader():
    grader = Grader(load_rubric(RUBRIC))
    atexit.register(grader.close)
    return grader


def assess(source_or_files, question="coingame", grader=None):
    """One question's assessment of a script's source, or of files by name."""
    files = {"answer.py": source_or_files} if isinstance(source_or_files, str) else source_or_files
    files = {name: one.encode() if isinstance(one, str) else one for name, one in files.items()}
    return (grader or shipped_grader()).assess(files, [question])[question]


def verdicts(assessment):
    return {name: finding.verdict.value for name, finding in assessment.findings.items()}


def read_submissions(out):
    """The entries of `out`/results.json, by id."""
    results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    return {one["id"]: one for one in results["submissions"]}
