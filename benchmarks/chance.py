"""Measure how often the test of odds fails right answers and catches wrong ones, and its cost.

The rates come from grader's own statistics, on samples that are drawn in this process, since a
sandbox for each of thousands of trials would take hours. The costs come from real gradings.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy
import psutil

import grader
from benchmarks import courses
from benchmarks.speed import GRADER
from benchmarks.timing import timed
from grader.judging.chance import SECOND_LOOK, unlikely_gaps
from grader.values.odds import Counts, count_traits, tally
from grader.values.traits import traits_of

RUNS, REFERENCE_RUNS = 2000, 20_000
SEEDS_FOR_EACH_REFERENCE = 100

# Gives that many answers, from the generator that it is passed.
Route = Callable[[random.Random, int], list[Any]]


class Exercise(NamedTuple):
    reference: Route
    right: dict[str, Route]
    wrong: dict[str, Route]


def each(draw: Callable[[random.Random], Any]) -> Route:
    return lambda source, runs: [draw(source) for _ in range(runs)]


def by_numpy(draw: Callable[[Any, int], Any]) -> Route:
    return lambda source, runs: draw(
        numpy.random.default_rng(source.getrandbits(64)), runs
    ).tolist()


def loaded_die(sixes: float) -> Route:
    weights = [(1 - sixes) / 5] * 5 + [sixes]
    return lambda source, runs: source.choices(range(1, 7), weights, k=runs)


def swapped_with_any(source: random.Random) -> tuple[int, ...]:
    cards = [1, 2, 3, 4]
    for place in range(4):
        other = source.randrange(4)
        cards[place], cards[other] = cards[other], cards[place]
    return tuple(cards)


EXERCISES = {
    "A die": Exercise(
        each(lambda r: r.randint(1, 6)),
        {
            "`choices`": lambda r, runs: r.choices(range(1, 7), k=runs),
            "`int(6 * random()) + 1`": each(lambda r: int(6 * r.random()) + 1),
        },
        {
            "no six": each(lambda r: r.randrange(1, 6)),
            "`round(uniform(1, 6))`": each(lambda r: round(r.uniform(1, 6))),
            "a six one time in five": loaded_die(1 / 5),
            "a six 18 times in 100": loaded_die(0.18),
        },
    ),
    "Two dice": Exercise(
        each(lambda r: r.randint(1, 6) + r.randint(1, 6)),
        {"NumPy's `integers`": by_numpy(lambda g, runs: g.integers(1, 7, (runs, 2)).sum(1))},
        {"`randint(2, 12)`": each(lambda r: r.randint(2, 12))},
    ),
    "A coin": Exercise(
        each(lambda r: r.random() < 0.5),
        {"`getrandbits`": each(lambda r: bool(r.getrandbits(1)))},
        {
            "heads 55 times in 100": each(lambda r: r.random() < 0.55),
            "heads 52 times in 100": each(lambda r: r.random() < 0.52),
        },
    ),
    "1 to 100": Exercise(
        each(lambda r: r.randint(1, 100)),
        {"NumPy's `choice`": by_numpy(lambda g, runs: g.choice(100, runs) + 1)},
        {"no 100": each(lambda r: r.randrange(1, 100))},
    ),
    "1 to 1,000": Exercise(
        each(lambda r: r.randint(1, 1000)), {}, {"no 1,000": each(lambda r: r.randrange(1, 1000))}
    ),
    "Four cards shuffled": Exercise(
        each(lambda r: tuple(r.sample((1, 2, 3, 4), 4))),
        {"a random key": each(lambda r: tuple(sorted((1, 2, 3, 4), key=lambda _: r.random())))},
        {"each swapped with any": each(swapped_with_any)},
    ),
    "A normal number": Exercise(
        each(lambda r: r.gauss(0, 1)),
        {"NumPy's `normal`": by_numpy(lambda g, runs: g.normal(size=runs))},
        {
            "a mean of 0.15": each(lambda r: r.gauss(0.15, 1)),
            "a spread of 1.2": each(lambda r: r.gauss(0, 1.2)),
            "a spread of 1.05": each(lambda r: r.gauss(0, 1.05)),
        },
    ),
}

# Each is the body of `f(n)`, by the reference and by a right student, with the cases.
TIMED = {
    "The total of n dice": (
        "sum(random.randint(1, 6) for _ in range(n))",
        "sum(random.choices(range(1, 7), k=n))",
        [1, 2, 5],
    ),
    "A normal number": ("random.gauss(0, n)", "n * random.normalvariate(0, 1)", [1, 10]),
    "A pair of numbers": (
        "random.randrange(n), random.randrange(n)",
        "tuple(random.choices(range(n), k=2))",
        [10, 100, 1000],
    ),
    "A shuffled pack": (
        "random.sample(range(n), n)",
        "sorted(range(n), key=lambda _: random.random())",
        [52],
    ),
}

_known_traits = cache(traits_of)


def counts_of(answers: list[Any]) -> Counts:
    traits = traits_of if isinstance(answers[0], float) else _known_traits
    return count_traits((traits(answer), times) for answer, times in Counter(answers).items())


def try_route(reference: Route, route: Route, seeds: int) -> tuple[int, int]:
    """Return under how many seeds a route fails, and under how many it gets a second look."""
    failures = second_looks = 0
    for seed in range(seeds):
        if seed % SEEDS_FOR_EACH_REFERENCE == 0:
            usual = counts_of(reference(random.Random(f"reference {seed}"), REFERENCE_RUNS))
            stored = {"of": REFERENCE_RUNS, "tally": tally(usual)}
        source = random.Random(seed)
        for runs in (RUNS, SECOND_LOOK * RUNS):
            (gap,), is_suspicious = unlikely_gaps([(stored, counts_of(route(source, runs)), runs)])
            failures += bool(gap)
            second_looks += runs > RUNS
            if gap or not is_suspicious:
                break
    return failures, second_looks


def print_rates(kind: str, seeds: int) -> None:
    print(
        f"\n| Exercise | A {kind} answer | Failed, of {seeds:,} | Second looks |\n|---|---|---|---|"
    )
    for name, exercise in EXERCISES.items():
        for words, route in getattr(exercise, kind).items():
            failures, second_looks = try_route(exercise.reference, route, seeds)
            print(f"| {name} | {words} | {failures} | {second_looks} |", flush=True)


def cpu_so_far() -> float:
    """Return the CPU seconds of this process and of all that it has started."""
    ours = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (ours, *ours.children(recursive=True)))


def print_costs(place: Path) -> None:
    print("\n| Function | Cases | Runs of each | CPU for a student |\n|---|---|---|---|")
    for number, (name, (reference, answer, values)) in enumerate(TIMED.items()):
        criteria = {"odds": {"marks": 1, "cases": {"values": values}}}
        question = {"function": "f", "reference": "reference.py", "criteria": criteria}
        files = {
            "grading.yaml": json.dumps({"questions": {"q": question}}),
            "reference.py": f"import random\ndef f(n):\n    return {reference}\n",
            "answer.py": f"import random\ndef f(n):\n    return {answer}\n",
        }
        course = courses.write(place / str(number), files)
        timed([GRADER, "fixtures"], course)
        rubric = grader.load_rubric(course / "grading.yaml")
        if not number:
            grader.grade_file(rubric, course / "reference.py")  # This loads grader's modules.
        before = cpu_so_far()
        if grader.grade_file(rubric, course / "answer.py").score != 1:
            raise SystemExit(f"{name}: a right answer failed.")
        seconds = cpu_so_far() - before
        stored = json.loads((course / "fixtures/q/odds.json").read_text(encoding="utf-8"))
        runs = stored["entries"][0]["answers"][0]["chance"]["runs"]
        print(f"| {name} | {len(values)} | {runs:,} | {seconds:.2f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--right", type=int, default=1000, help="seeds for each right answer")
    parser.add_argument("--wrong", type=int, default=50, help="seeds for each wrong answer")
    parser.add_argument("--no-costs", action="store_true")
    options = parser.parse_args()
    for kind in ("right", "wrong"):
        if seeds := getattr(options, kind):
            print_rates(kind, seeds)
    if not options.no_costs:
        with tempfile.TemporaryDirectory(prefix="grader-bench-") as place:
            print_costs(Path(place))


if __name__ == "__main__":
    main()
