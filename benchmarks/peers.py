"""The coin game's 55 published cases, set up in nbgrader and in Otter as their manuals say."""

import csv
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.classes import PEER_MARKS, PROJECT, SOLUTION_CELL, TUNED_TABLE, handout
from benchmarks.timing import Failed, Timing, timed

_ASSIGNMENT = "coins"
_NOTEBOOK = "coingame.ipynb"


class Peers:
    """`environment` is a virtual environment that has both."""

    def __init__(self, environment: Path, place: Path, cores: Sequence[int]) -> None:
        self._bin = environment.absolute() / "bin"
        self._place = place
        self._cores = cores

    def run(self, tool: str, *arguments: object, cwd: Path) -> Timing:
        env = {**os.environ, "PATH": f"{self._bin}{os.pathsep}{os.environ['PATH']}"}
        return timed([self._bin / tool, *arguments], cwd, self._cores, env)

    def nbgrader(self, notebooks: Sequence[Path]) -> float:
        """Now and then it fails on a right notebook. That try is not counted against it."""
        try:
            return self._autograde(notebooks)
        except Failed as failure:
            print(f"{failure}\nTrying nbgrader again.", file=sys.stderr)
            return self._autograde(notebooks)

    def _autograde(self, notebooks: Sequence[Path]) -> float:
        """It grades one at a time, so each core gets a course of its own and a share."""
        share = len(self._cores)
        courses = [self._course(notebooks[start::share], start) for start in range(share)]
        seconds = self._on_every_core(
            lambda course: self.run("nbgrader", "autograde", _ASSIGNMENT, cwd=course), courses
        )
        scores = []
        for course in courses:
            self.run("nbgrader", "export", cwd=course)
            with (course / "grades.csv").open(encoding="utf-8") as table:
                scores += [float(row["score"]) for row in csv.DictReader(table)]
        _require_marks("nbgrader", scores, notebooks)
        return seconds

    def nbgrader_validate(self, notebook: Path) -> Timing:
        timing = self.run("nbgrader", "validate", notebook.name, cwd=notebook.parent)
        if "Success!" not in timing.output:
            raise SystemExit(f"nbgrader did not validate {notebook}:\n{timing.output}")
        return timing

    def otter(self, notebooks: Sequence[Path]) -> float:
        """`otter run`, which needs no Docker, one on each core at a time."""
        folder = self._place / "otter"
        (folder / "tests").mkdir(parents=True)
        (folder / "tests" / "q3.py").write_text(_otter_test(), encoding="utf-8")
        self.run("otter", "generate", "--output-path", "autograder.zip", cwd=folder)

        def grade(notebook: Path) -> None:
            (out := folder / notebook.stem).mkdir()
            self.run("otter", "run", notebook, "-a", "autograder.zip", "-o", out, cwd=folder)

        seconds = self._on_every_core(grade, notebooks)
        reports = [
            json.loads((folder / one.stem / "results.json").read_bytes()) for one in notebooks
        ]
        scores = [sum(test.get("score", 0) for test in report["tests"]) for report in reports]
        _require_marks("Otter", scores, notebooks)
        shutil.rmtree(folder)
        return seconds

    def _course(self, notebooks: Sequence[Path], number: int) -> Path:
        course = self._place / f"nbgrader{number}"
        shutil.rmtree(course, ignore_errors=True)
        source = handout()
        source["cells"][SOLUTION_CELL]["source"] = TUNED_TABLE
        (course / "source" / _ASSIGNMENT).mkdir(parents=True)
        (course / "source" / _ASSIGNMENT / _NOTEBOOK).write_text(json.dumps(source), "utf-8")
        (course / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'bench'\n")
        self.run("nbgrader", "generate_assignment", _ASSIGNMENT, cwd=course)
        for notebook in notebooks:
            (handed_in := course / "submitted" / notebook.stem / _ASSIGNMENT).mkdir(parents=True)
            shutil.copy(notebook, handed_in / _NOTEBOOK)
        return course

    def _on_every_core(self, work: Callable[[Any], object], items: Sequence[Path]) -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(len(self._cores)) as pool:
            list(pool.map(work, items))
        return time.perf_counter() - started


def _otter_test() -> str:
    published = json.loads((PROJECT / "tests" / "published.json").read_bytes())["coingame_dp"]
    answers = {int(n): tuple(answer) for n, answer in published.items()}
    return (
        "from otter.test_files import test_case\n\nOK_FORMAT = False\nname = 'q3'\n\n"
        f"@test_case(points={PEER_MARKS})\ndef test_published(coingame_dp):\n"
        f"    for n, answer in {answers!r}.items():\n        assert coingame_dp(n) == answer\n"
    )


def _require_marks(tool: str, scores: Sequence[float], notebooks: Sequence[Path]) -> None:
    if list(scores) != [PEER_MARKS] * len(notebooks):
        raise SystemExit(f"{tool} did not give every right notebook its marks: {scores}")
