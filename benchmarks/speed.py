"""Grader against nbgrader, Otter and the floor, in one run, on two cores (Linux).

Usage: python -m benchmarks.speed PEERS_ENVIRONMENT [MEASURE...]
"""

import os
import platform
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from benchmarks.classes import PROJECT, Student, realistic_class, right_class, write_class
from benchmarks.floor import floor_cpu
from benchmarks.peers import Peers
from benchmarks.timing import Timing, timed
from grader.report.publish import earlier_entries

GRADER = Path(sys.executable).with_name("grader")
CORES = sorted(os.sched_getaffinity(0))[:2]
CLASS_SIZE = 300
PEER_TRIAL = 12
ROUNDS = 3
CHECKS = 7
AUTOMATIC_MARKS = 15
ONLY_THE_RUBRIC = """
import gc; gc.disable()
import os, pathlib, grader.cli, grader.rubric
os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
grader.rubric.load_rubric(pathlib.Path("grading.yaml"))
gc.freeze()
"""

# What was measured, the figure, the target, and whether it holds.
Row = tuple[str, str, str, bool]


class Bench:
    def __init__(self, place: Path, peers: Path) -> None:
        self.place = place
        self.peers = Peers(peers, place, CORES)

    def grade(
        self,
        students: list[Student],
        folder: Path,
        cores: list[int] = CORES,
        rubric: Path = PROJECT,
    ) -> Timing:
        """Into `folder`'s own results folder, with every student's marks checked."""
        out = folder.with_suffix(".results")
        timing = timed([GRADER, "grade", folder, "--only", "coingame", "--out", out], rubric, cores)
        for student, entry in zip(students, earlier_entries(out / "results.json"), strict=True):
            verdicts = [
                one["verdict"] for one in entry["questions"]["coingame"]["criteria"].values()
            ]
            right = entry["score"] + entry["pending"] == entry["max_score"]
            kind = "timed out" if "time_limit" in verdicts else "right" if right else "wrong"
            if kind != student.kind or (right and entry["score"] < AUTOMATIC_MARKS):
                raise SystemExit(f"{student.name} is {student.kind}, but got {verdicts}")
        return timing

    def grade_afresh(
        self, students: list[Student], folder: Path, cores: list[int] = CORES
    ) -> Timing:
        shutil.rmtree(folder.with_suffix(".results"), ignore_errors=True)
        return self.grade(students, folder, cores)

    @cached_property
    def right(self) -> tuple[list[Student], Path]:
        students = right_class(CLASS_SIZE)
        return students, write_class(self.place / "right", students)

    @cached_property
    def thousand(self) -> tuple[list[Student], Path, Timing]:
        students = right_class(1000)
        folder = write_class(self.place / "thousand", students)
        return students, folder, self.grade(students, folder)


def in_turns(*sides: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """The median of each. They take turns, since a shared machine's speed drifts."""
    turns = [[side() for side in sides] for _ in range(rounds)]
    return [statistics.median(figures) for figures in zip(*turns, strict=True)]


def confined_alone(cores: list[int]) -> list[Timing]:
    """The right class in `benchmarks.confined`, shared among one process on each core."""
    command = [sys.executable, "-m", "benchmarks.confined", CLASS_SIZE // len(cores)]
    with ThreadPoolExecutor(len(cores)) as pool:
        return list(pool.map(lambda core: timed(command, PROJECT, [core]), cores))


def peers(bench: Bench) -> Iterator[Row]:
    notebooks = sorted(bench.right[1].iterdir())
    tools = {"nbgrader": bench.peers.nbgrader, "Otter": bench.peers.otter}
    trial = {name: grade(notebooks[:PEER_TRIAL]) for name, grade in tools.items()}
    faster = min(trial, key=trial.__getitem__)
    say(f"{PEER_TRIAL} notebooks: " + ", ".join(f"{k} {v:.1f} s" for k, v in trial.items()))
    theirs, our_runs = 0.0, []
    for start in range(ROUNDS):
        our_runs.append(bench.grade_afresh(*bench.right).wall)
        theirs += tools[faster](notebooks[start::ROUNDS])
    ours = statistics.mean(our_runs)
    figure = f"{theirs / ours:.1f} times faster ({ours:.1f} s against {theirs:.0f} s)"
    yield f"{CLASS_SIZE} right notebooks, against {faster}", figure, "20 times", theirs >= 20 * ours


def overhead(bench: Bench) -> Iterator[Row]:
    ours, floor, confined = in_turns(
        lambda: bench.grade_afresh(*bench.right).cpu / CLASS_SIZE,
        lambda: floor_cpu(bench.right[0]) / CLASS_SIZE,
        lambda: sum(one.cpu for one in confined_alone(CORES)) / CLASS_SIZE,
    )
    say(f"The groups alone, confined: {1000 * (confined - floor):.0f} ms above the floor")
    figure = f"{1000 * (ours - floor):.0f} ms (the floor is {1000 * floor:.0f} ms)"
    yield "CPU a submission, above the floor", figure, "40 ms", ours - floor <= 0.04


def check(bench: Bench) -> Iterator[Row]:
    notebook = min(bench.right[1].iterdir())
    ours, theirs, opening, floor = in_turns(
        lambda: timed([GRADER, "check", notebook], PROJECT, CORES).wall,
        lambda: bench.peers.nbgrader_validate(notebook).wall,
        lambda: timed([sys.executable, "-c", ONLY_THE_RUBRIC], PROJECT, CORES).wall,
        lambda: floor_cpu(bench.right[0][:1]),
        rounds=CHECKS,
    )
    say(f"Starting and reading the rubric: {opening:.2f} s; the student's floor: {floor:.2f} s")
    figure = f"{theirs / ours:.1f} times faster ({ours:.2f} s against {theirs:.2f} s)"
    yield "`grader check`, against `nbgrader validate`", figure, "8 times", theirs >= 8 * ours


def realistic(bench: Bench) -> Iterator[Row]:
    students = realistic_class(CLASS_SIZE)
    floors = {}
    for kind in ("right", "wrong", "timed out"):
        some = [student for student in students if student.kind == kind]
        part = bench.grade(
            some, write_class(bench.place / f"part {kind}", some, other_questions=True)
        )
        floors[kind] = floor_cpu(some)
        say(f"{len(some)} {kind}: {part.cpu:.1f} s of CPU, of which {floors[kind]:.1f} s is floor")
    ours = bench.grade(students, write_class(bench.place / "all", students, other_questions=True))
    floor = sum(floors.values()) / len(CORES)
    figure = f"{ours.wall / floor:.2f} times ({ours.wall:.1f} s against {floor:.1f} s)"
    yield (
        f"A realistic class of {CLASS_SIZE}, against the floor",
        figure,
        "2 times",
        ours.wall <= 2 * floor,
    )


def cores(bench: Bench) -> Iterator[Row]:
    two, one, confined_on_two, confined_on_one = in_turns(
        lambda: bench.grade_afresh(*bench.right).wall,
        lambda: bench.grade_afresh(*bench.right, CORES[:1]).wall,
        lambda: max(one.wall for one in confined_alone(CORES)),
        lambda: confined_alone(CORES[:1])[0].wall,
    )
    say(f"The groups alone, confined: {confined_on_two:.1f} s against {confined_on_one:.1f} s")
    figure = f"{one / two:.2f} times ({two:.1f} s against {one:.1f} s)"
    yield "Two cores against one", figure, "1.8 times", one >= 1.8 * two


def regrade(bench: Bench) -> Iterator[Row]:
    students, folder, first = bench.thousand
    course = bench.place / "other-marks"
    for name in ("fixtures", "reference", "starter"):
        shutil.copytree(PROJECT / name, course / name)
    rubric = (PROJECT / "grading.yaml").read_text(encoding="utf-8")
    (course / "grading.yaml").write_text(rubric.replace("marks: 3", "marks: 4"), encoding="utf-8")
    for what, where in (("unchanged", PROJECT), ("with other marks", course)):
        again = bench.grade(students, folder, rubric=where).wall
        figure = (
            f"{again / first.wall:.3f} of the first run ({again:.1f} s against {first.wall:.1f} s)"
        )
        yield f"1,000 again, {what}", figure, "a tenth", again <= first.wall / 10


def scale(bench: Bench) -> Iterator[Row]:
    fewer, folder, before = bench.thousand
    students = right_class(10_000)
    large = bench.grade(students, write_class(bench.place / "ten-thousand", students))
    small = statistics.mean([before.wall, bench.grade_afresh(fewer, folder).wall])
    figure = f"{large.wall / small:.1f} times the time ({large.wall:.0f} s against {small:.1f} s)"
    yield "10,000 submissions against 1,000", figure, "11 times", large.wall <= 11 * small
    yield "The largest process, at 10,000", f"{large.largest:.0f} MB", "500 MB", large.largest < 500


MEASURES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    one.__name__: one for one in (peers, overhead, cores, check, realistic, regrade, scale)
}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def main(environment: str, *chosen: str) -> None:
    if unknown := set(chosen) - set(MEASURES):
        raise SystemExit(
            f"No measure is called {unknown.pop()}. Choose from {', '.join(MEASURES)}."
        )
    say(f"{platform.platform()}, Python {platform.python_version()}, {len(CORES)} cores")
    print("| Measure | Measured | Target | Met |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="grader-bench-") as place:
        bench = Bench(Path(place), Path(environment))
        for name in chosen or MEASURES:
            for what, figure, target, met in MEASURES[name](bench):
                print(f"| {what} | {figure} | {target} | {'yes' if met else 'no'} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
