"""The same work set up in nbgrader, Otter, check50 and plain pytest, as their manuals say."""

import csv
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.courses import write
from benchmarks.timing import Failed, Timing, timed

_ASSIGNMENT = "work"
_NOTEBOOK = "work.ipynb"
# A cell's limit is 30 s by default, which a few endless answers would make most of its time.
_CELL_LIMIT = 2
_NBGRADER_SETTINGS = "c.CourseDirectory.course_id = 'bench'\nc.ExecutePreprocessor.timeout = {}\n"

# Notebooks as text, each with whether it deserves full marks.
Sample = Sequence[tuple[str, bool]]


class Peers:
    """`environment` is a virtual environment that has them all. Times are in seconds."""

    def __init__(self, environment: Path, place: Path, cores: Sequence[int]) -> None:
        self.environment = environment.absolute()
        self._bin = self.environment / "bin"
        self._place = place
        self._cores = cores

    def run(self, tool: str, *arguments: object, cwd: Path) -> Timing:
        env = {**os.environ, "PATH": f"{self._bin}{os.pathsep}{os.environ['PATH']}"}
        return timed([self._bin / tool, *arguments], cwd, self._cores, env)

    def nbgrader(self, source: str, sample: Sample, size: int) -> float:
        """For a class of `size`. Its start is timed apart, so that only the grading is scaled."""
        few = len(self._cores)
        start = self._autograde(source, [(source, True)] * few)
        each = (self._autograde(source, sample) - start) / (len(sample) - few)
        return start + each * (size - few)

    def _autograde(self, source: str, sample: Sample, tries: int = 3) -> float:
        try:
            seconds, marks = self.nbgrader_marks(source, [text for text, _ in sample], _CELL_LIMIT)
            full = [score == most > 0 for score, most in marks]
            if full != [right for _, right in sample]:
                raise Failed(f"nbgrader gave full marks to the wrong notebooks: {full}")
        except Failed as failure:
            # Now and then it fails on a right notebook. That try is not counted against it.
            if tries == 1:
                raise
            print(f"{failure}\nTrying nbgrader again.", file=sys.stderr)
            return self._autograde(source, sample, tries - 1)
        return seconds

    def nbgrader_marks(
        self, source: str, notebooks: Sequence[str], cell_limit: int = 30
    ) -> tuple[float, list[tuple[float, float]]]:
        """Return the time that autograding takes, and each notebook's score and greatest score.

        nbgrader grades one at a time, so each core gets a course of its own and a share.
        """
        numbered, cores = list(enumerate(notebooks)), len(self._cores)
        courses = [self._course(source, numbered[core::cores], cell_limit) for core in range(cores)]
        seconds = self._on_every_core(
            lambda course: self.run("nbgrader", "autograde", _ASSIGNMENT, cwd=course), courses
        )
        rows: list[dict[str, str]] = []
        for course in courses:
            self.run("nbgrader", "export", cwd=course)
            with (course / "grades.csv").open(encoding="utf-8") as table:
                rows += csv.DictReader(table)
        rows.sort(key=lambda row: row["student_id"])
        return seconds, [(float(row["score"]), float(row["max_score"])) for row in rows]

    def cells_once(self, notebooks: Sequence[Path]) -> float:
        """Time `cells_once.py`, with a share of the notebooks on each core."""
        script, cores = Path(__file__).with_name("cells_once.py"), len(self._cores)
        shares = [notebooks[core::cores] for core in range(cores)]
        return self._on_every_core(
            lambda share: self.run("python", "-I", script, *share, cwd=self._folder()), shares
        )

    def nbgrader_validate(self, notebook: Path) -> Timing:
        timing = self.run("nbgrader", "validate", notebook.name, cwd=notebook.parent)
        if "Success!" not in timing.output:
            raise Failed(f"nbgrader did not validate {notebook}:\n{timing.output}")
        return timing

    def otter(
        self, answers: Mapping[str, object], data: Path, sample: Sequence[Path], size: int
    ) -> float:
        """`otter run`, which needs no Docker, with a question for each variable in `answers`."""
        tests = {f"tests/{name}.py": _otter_test(name, one) for name, one in answers.items()}
        folder = write(self._folder(), tests)
        shutil.copy(data, folder)
        self.run("otter", "generate", "--output-path", "autograder.zip", data.name, cwd=folder)
        return self._otter_run(folder / "autograder.zip", len(answers), sample) * size / len(sample)

    def otter_master(self, master: Path, marks: int, sample: Sequence[Path]) -> float:
        """Time `otter run` with the autograder that `otter assign` makes of a master notebook."""
        folder = self._folder()
        self.run("otter", "assign", master, folder, "--no-pdfs", "--no-run-tests", cwd=folder)
        [autograder] = folder.glob("autograder/*.zip")
        return self._otter_run(autograder, marks, sample)

    def _otter_run(self, autograder: Path, marks: int, sample: Sequence[Path]) -> float:
        def grade(notebook: Path) -> None:
            out = self._folder()
            self.run("otter", "run", notebook, "-a", autograder, "-o", out, cwd=out)
            report = json.loads((out / "results.json").read_bytes())
            if sum(test.get("score", 0) for test in report["tests"]) != marks:
                raise Failed(f"Otter did not give {notebook} full marks: {report}")

        return self._on_every_core(grade, sample)

    def pytest(self, suite: Path, sample: Sequence[Path], size: int) -> float:
        """In each submission's folder, with no plug-ins. A failed test is an error."""
        folders = [Path(shutil.copytree(one, self._folder(), dirs_exist_ok=True)) for one in sample]
        for folder in folders:
            shutil.copy(suite, folder)
        command = ("pytest", "-q", "--disable-plugin-autoload", suite.name)
        seconds = self._on_every_core(lambda folder: self.run(*command, cwd=folder), folders)
        return seconds * size / len(sample)

    def check50(self, checks: Path, sample: Sequence[Path]) -> tuple[float, list[int]]:
        """Check each submission's folder offline. Return the time, and how many checks passed."""
        reports = {folder: self._folder() / "report.json" for folder in sample}

        def check(folder: Path) -> None:
            # It exits with an error whenever a check fails, so its report has the last word.
            with suppress(Failed):
                output = ("-o", "json", "--output-file", reports[folder])
                self.run("check50", "--dev", checks, *output, cwd=folder)

        seconds = self._on_every_core(check, sample)
        results = [
            json.loads(report.read_bytes()).get("results", []) for report in reports.values()
        ]
        return seconds, [sum(bool(check["passed"]) for check in result) for result in results]

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._place))

    def _course(self, source: str, work: Sequence[tuple[int, str]], cell_limit: int) -> Path:
        files = {f"submitted/s{number:05}/{_ASSIGNMENT}/{_NOTEBOOK}": text for number, text in work}
        files[f"source/{_ASSIGNMENT}/{_NOTEBOOK}"] = source
        files["nbgrader_config.py"] = _NBGRADER_SETTINGS.format(cell_limit)
        course = write(self._folder(), files)
        # An old course's notebooks have an earlier form of nbgrader's metadata.
        self.run("nbgrader", "update", ".", cwd=course)
        self.run("nbgrader", "generate_assignment", _ASSIGNMENT, cwd=course)
        return course

    def _on_every_core(self, work: Callable[[Any], Timing | None], items: Sequence[Any]) -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(len(self._cores)) as pool:
            list(pool.map(work, items))
        return time.perf_counter() - started


def _otter_test(name: str, answer: object) -> str:
    return (
        f"from otter.test_files import test_case\n\nOK_FORMAT = False\nname = {name!r}\n\n"
        f"@test_case(points=1)\ndef test_value({name}):\n    assert {name} == {answer!r}\n"
    )
