"""Time grader against its peers and the floor, in one run, on two cores (Linux)."""

import argparse
import json
import os
import platform
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import courses, cs50p, imported
from benchmarks.classes import (
    PROJECT,
    SOLUTION_CELL,
    TUNED_TABLE,
    Student,
    handout,
    realistic_class,
    right_class,
    write_class,
)
from benchmarks.floor import floor_cpu
from benchmarks.peers import Peers
from benchmarks.real_class import RealClass
from benchmarks.timing import Failed, Timing, timed
from grader.report.publish import earlier_entries

GRADER = Path(sys.executable).with_name("grader")
CORES = sorted(os.sched_getaffinity(0))[:2]
AUTOMATIC_MARKS = 15
ONLY_THE_RUBRIC = """
import gc; gc.disable()
import pathlib, grader.cli, grader.rubric
grader.cli.main.callback()
grader.rubric.load_rubric(pathlib.Path("grading.yaml"))
gc.freeze()
"""

Entry = dict[str, Any]


class Row(NamedTuple):
    """A row of the table gives one measure, and the floor that no grader of this design beats."""

    work: str
    measured: str
    floor: str = ""

    def __str__(self) -> str:
        return f"| {self.work} | {self.measured} | {self.floor} |"


class Bench:
    """The bench runs grader and its peers. `shrink` divides every size, for a quick trial."""

    def __init__(self, place: Path, peers: Path, clone: Path | None, shrink: int) -> None:
        self.place, self.clone, self._shrink = place, clone, shrink
        self.peers = Peers(peers, place, CORES)
        self.cs50p_clones: list[Path] = []
        self.nbgrader_clone: Path | None = None

    def size(self, usual: int, least: int = 2 * len(CORES)) -> int:
        return max(least, usual // self._shrink)

    def rounds(self, usual: int) -> range:
        return range(self.size(usual, least=1))

    def grade(self, course: Path, work: Path, *flags: str) -> tuple[Timing, list[Entry]]:
        """Grade a class into a new results folder, and return the time and the results."""
        out = self.place / "results"
        timing = timed([GRADER, "grade", work, "--out", out, *flags], course, CORES)
        entries = list(earlier_entries(out / "results.json"))
        shutil.rmtree(out)
        if len(entries) != len(list(work.iterdir())):
            raise Failed(f"{work} gave only {len(entries)} results.")
        return timing, entries

    def import_course(self, source: Path) -> Path:
        """Import a notebook into a folder beside it, with the peers' Python for students' code."""
        command = [GRADER, "init", "course", "--from", source, "--python", self.peers.environment]
        timed(command, source.parent)
        return source.parent / "course"

    def grade_course(self, course: Path, is_right: Callable[[str], bool] = bool) -> Timing:
        """Grade a course's class, check every student's marks, and return the time."""
        if not (course / "fixtures").exists():
            timed([GRADER, "fixtures"], course)
        timing, entries = self.grade(course, course / "class")
        for entry in entries:
            # What waits for a person is a written answer, unless nothing at all was earned.
            if (_has_full_marks(entry) and entry["score"] > 0) != is_right(entry["id"]):
                raise Failed(f"{course.name}: {entry['id']} got {entry['score']} marks.")
        return timing

    def grade_coins(self, students: list[Student], folder: Path) -> Timing:
        timing, entries = self.grade(PROJECT, folder, "--only", "coingame")
        for student, entry in zip(students, entries, strict=True):
            criteria = entry["questions"]["coingame"]["criteria"]
            verdicts = [criterion["verdict"] for criterion in criteria.values()]
            right = _has_full_marks(entry)
            kind = "timed out" if "time_limit" in verdicts else "right" if right else "wrong"
            if kind != student.kind or (right and entry["score"] < AUTOMATIC_MARKS):
                raise Failed(f"{student.name} is {student.kind}, but got {verdicts}")
        return timing


def _has_full_marks(entry: Entry) -> bool:
    return bool(entry["score"] + entry["pending"] >= entry["max_score"])


def around(ours: Callable[[], Timing], theirs: Callable[[], float]) -> tuple[float, float]:
    """Time ours before and after theirs, and take the mean, as a shared machine's speed drifts."""
    before, between, after = ours().wall, theirs(), ours().wall
    return (before + after) / 2, between


def faster(what: str, ours: float, theirs: float, floor: str = "") -> Row:
    figure = f"{theirs / ours:.1f} times faster ({_seconds(ours)} against {_seconds(theirs)})"
    return Row(what, figure, floor)


def _seconds(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 3 else 1 if seconds < 100 else 0}f} s"


def confined_alone(bench: Bench, course: Path, question: str, sources: list[str]) -> str:
    """Time `benchmarks.confined`, with a share of the programs on each core."""

    def share(number: int) -> Timing:
        path = bench.place / f"sources{number}.json"
        path.write_text(json.dumps(sources[number :: len(CORES)]), encoding="utf-8")
        command = [sys.executable, "-m", "benchmarks.confined", course, question, path]
        return timed(command, PROJECT, [CORES[number]])

    with ThreadPoolExecutor(len(CORES)) as pool:
        wall = max(timing.wall for timing in pool.map(share, range(len(CORES))))
    return f"{_seconds(wall)} for the confined runs"


def real(bench: Bench) -> Iterator[Row]:
    if bench.clone is None:
        say("The real class is left out. To have it, give CLONE=a clone of githubhuyang/refactory.")
        return
    whole = RealClass.read(bench.clone)
    names = random.Random(0).sample(sorted(whole.work), bench.size(len(whole.work)))
    course, is_right = whole.write(bench.place / "real", names), whole.is_right
    sample = [
        (whole.notebook(whole.work[name]), is_right(name)) for name in names[: bench.size(40)]
    ]
    ours, theirs = around(
        partial(bench.grade_course, course, is_right),
        partial(bench.peers.nbgrader, whole.notebook(whole.reference), sample, len(names)),
    )
    floor = confined_alone(bench, course, "search", sorted({whole.work[name] for name in names}))
    yield faster(f"A real class of {len(names):,}, against nbgrader", ours, theirs, floor)


def right(bench: Bench) -> Iterator[Row]:
    students = right_class(bench.size(300))
    folder, source = write_class(bench.place / "right", students), handout()
    source["cells"][SOLUTION_CELL]["source"] = TUNED_TABLE
    sample = [
        (path.read_text("utf-8"), True) for path in sorted(folder.iterdir())[: bench.size(36)]
    ]
    ours, theirs = around(
        partial(bench.grade_coins, students, folder),
        partial(bench.peers.nbgrader, json.dumps(source), sample, len(students)),
    )
    floor = confined_alone(bench, PROJECT, "coingame", [student.source for student in students])
    what = f"{len(students)} right coin-game notebooks, against nbgrader"
    yield faster(what, ours, theirs, floor)


def realistic(bench: Bench) -> Iterator[Row]:
    students = realistic_class(bench.size(300))
    folder = write_class(bench.place / "realistic", students, other_questions=True)
    ours, floor = bench.grade_coins(students, folder).wall, floor_cpu(students) / len(CORES)
    figure = f"{ours / floor:.2f} times ({_seconds(ours)} against {_seconds(floor)})"
    what = f"A realistic class of {len(students)}, against the floor"
    yield Row(what, figure)


def pandas(bench: Bench) -> Iterator[Row]:
    size = bench.size(100)
    course = courses.pandas_homework(bench.place / "pandas", size)
    data, sample = course / "sales.csv", sorted((course / "class").iterdir())[: bench.size(8, 2)]
    ours, theirs = around(
        partial(bench.grade_course, course),
        partial(bench.peers.otter, courses.homework_answers(data), data, sample, size),
    )
    source = "\n".join([courses.OPENING, *courses.HOMEWORK])
    floor = confined_alone(bench, course, courses.VARIABLES[0], [source] * size)
    what = f"{size} pandas homeworks of 20 questions, against `otter run`"
    yield faster(what, ours, theirs, floor)


def suite(bench: Bench) -> Iterator[Row]:
    size = bench.size(300)
    course = courses.unittest_suite(bench.place / "suite", size)
    sample = sorted((course / "class").iterdir())[: bench.size(60)]
    ours, theirs = around(
        partial(bench.grade_course, course),
        partial(bench.peers.pytest, course / "test_stock.py", sample, size),
    )
    yield faster(f"A unittest suite on {size} submissions, against `pytest`", ours, theirs)


def nbgrader(bench: Bench) -> Iterator[Row]:
    if bench.nbgrader_clone is None:
        say("The nbgrader course is left out. To have it, give NBGRADER=a clone of its repository.")
        return
    size, times = bench.size(12), []
    for name in imported.NUMERICAL[: bench.size(len(imported.NUMERICAL), least=1)]:
        source = imported.numerical_source(bench.nbgrader_clone, name)
        work = {f"class/s{n:05}.ipynb": imported.signed(source, n) for n in range(size)}
        folder = courses.write(bench.place / name, {"work.ipynb": source, **work})
        course = bench.import_course(folder / "work.ipynb")
        before, entries = bench.grade(course, folder / "class")
        theirs, marks = bench.peers.nbgrader_marks(source, list(work.values()))
        if (scores := [entry["score"] for entry in entries]) != [score for score, _ in marks]:
            raise Failed(f"{name}: grader gave {scores}, and nbgrader {marks}.")
        ours = (before.wall + bench.grade(course, folder / "class")[0].wall) / 2
        times.append((ours, theirs, bench.peers.cells_once([folder / path for path in work])))
    least = min(theirs / ours for ours, theirs, _ in times)
    ours, theirs, floor = map(sum, zip(*times, strict=True))
    what = f"A real imported course, on {size} notebooks an assignment, against nbgrader"
    row = faster(what, ours, theirs, f"{_seconds(floor)} to run the cells once")
    yield row._replace(measured=f"{row.measured}; {least:.1f} at the least")


def otter(bench: Bench) -> Iterator[Row]:
    size = bench.size(20)
    folder = imported.otter_homework(bench.place / "otter", size)
    master, work = folder / "homework.ipynb", folder / "class"
    course, sample = bench.import_course(master), sorted(work.iterdir())[: bench.size(8, 2)]

    def grade() -> Timing:
        timing, entries = bench.grade(course, work)
        if (scores := {entry["score"] for entry in entries}) != {imported.QUESTIONS}:
            raise Failed(f"Right answers to the Otter notebook got {scores}.")
        return timing

    ours, theirs = around(
        grade,
        lambda: bench.peers.otter_master(master, imported.QUESTIONS, sample) * size / len(sample),
    )
    what = (
        f"{size} imported Otter notebooks with {imported.QUESTIONS} questions and "
        f"{imported.SET_UP_SECONDS} s of set-up, against `otter run`"
    )
    floor = f"{_seconds(size * imported.SET_UP_SECONDS / len(CORES))} for the set-up"
    yield faster(what, ours, theirs, floor)


def check50(bench: Bench) -> Iterator[Row]:
    if len(bench.cs50p_clones) < 2:
        say('CS50P is left out. To have it, give CS50P="clones of cs50/problems and of students".')
        return
    problems, *students = bench.cs50p_clones
    size, ours, theirs = bench.size(60), 0.0, 0.0
    for problem in cs50p.PROBLEMS[: bench.size(len(cs50p.PROBLEMS), least=2)]:
        checks = cs50p.write_checks(problems, problem, bench.place / "checks")
        course, work = bench.place / problem, bench.place / f"{problem}-class"
        sample = cs50p.write_programs(students, problem, work, size)[: 2 * len(CORES)]
        timed([GRADER, "init", course, "--from", checks], bench.place)
        before, entries = bench.grade(course, work)
        seconds, passed = bench.peers.check50(checks, sample)
        marks = [entry["score"] for entry in entries[: len(sample)]]
        if marks != passed:
            raise Failed(f"{problem}: grader gave {marks}, and check50 {passed}.")
        ours += (before.wall + bench.grade(course, work)[0].wall) / 2
        theirs += seconds * size / len(sample)
    yield faster(f"CS50P's problems, on {size} programs each, against check50", ours, theirs)


def check(bench: Bench) -> Iterator[Row]:
    students = right_class(1)
    [notebook] = write_class(bench.place / "check", students).iterdir()
    turns = [
        (
            timed([GRADER, "check", notebook], PROJECT, CORES).wall,
            bench.peers.nbgrader_validate(notebook).wall,
            timed([sys.executable, "-c", ONLY_THE_RUBRIC], PROJECT, CORES).wall,
            floor_cpu(students),
        )
        for _ in bench.rounds(5)
    ]
    ours, theirs, opening, floor = map(statistics.median, zip(*turns, strict=True))
    least = f"{_seconds(opening)} to start and read the rubric, {_seconds(floor)} for the answer"
    yield faster("`grader check`, against `nbgrader validate`", ours, theirs, least)


# Each kind of exercise, with its example and the smaller class.
KINDS = {
    "functions": ("effects", 150),
    "classes": ("classes", 150),
    "programs": ("program", 150),
    "arrays": ("arrays", 60),
    "notebooks' variables": ("notebook", 60),
    "test files": ("tests", 60),
    "plots": ("plots", 30),
    "turtles": ("turtle", 100),
    "chance": ("chance", 20),
    "students' own tests": ("student_tests", 12),
}


def scale(bench: Bench) -> Iterator[Row]:
    for kind, (example, usual) in KINDS.items():
        size = bench.size(usual, least=len(CORES))
        small, large = (
            bench.grade_course(courses.example(example, bench.place / f"{example}{n}", n))
            for n in (size, 10 * size)
        )
        figure = (
            f"{large.wall / small.wall:.1f} times ({_seconds(large.wall)} against "
            f"{_seconds(small.wall)}); {large.largest:.0f} MB against {small.largest:.0f} MB"
        )
        yield Row(f"{10 * size:,} against {size}: {kind}", figure)


MEASURES = {
    measure.__name__: measure
    for measure in (real, right, realistic, pandas, nbgrader, otter, suite, check50, check, scale)
}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="a virtual environment with peers.txt installed")
    parser.add_argument("measures", nargs="*", help=f"any of: {' '.join(MEASURES)}")
    parser.add_argument("--clone", type=Path, help="of githubhuyang/refactory")
    parser.add_argument(
        "--cs50p", type=Path, nargs="*", default=[], help="clones of cs50/problems and of students"
    )
    parser.add_argument("--nbgrader", type=Path, help="a clone of 219project/num_meth_nbgrader")
    parser.add_argument("--shrink", type=int, default=1, help="divide every size by this")
    options = parser.parse_intermixed_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"no measure is called {unknown.pop()}. Choose from {', '.join(MEASURES)}.")
    say(f"{platform.platform()}, Python {platform.python_version()}, {len(CORES)} cores")
    print("| Work | Measured | Floor |\n|---|---|---|", flush=True)
    failed, started = [], time.monotonic()
    with tempfile.TemporaryDirectory(prefix="grader-bench-") as place:
        bench = Bench(Path(place), options.peers, options.clone, options.shrink)
        bench.cs50p_clones, bench.nbgrader_clone = options.cs50p, options.nbgrader
        for name in options.measures or MEASURES:
            try:
                for row in MEASURES[name](bench):
                    print(row, flush=True)
            except Failed as failure:
                say(str(failure))
                failed.append(name)
            say(f"({name} ended after {time.monotonic() - started:.0f} s)")
    sys.exit(f"Failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
