"""This module runs a notebook's cells and tests in order, and reads the report on each.

The reports are the notes that `sandbox/child/notebooks` sends.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from grader.common.program import Program
from grader.rubric.notebook_tests import NotebookTest, NotebookTests
from grader.sandbox.job import SUITE, Ending, Job, JobLimits, Observation, Run
from grader.sandbox.notebooks import CELLS_WORTH

# Each costs a run of the notebook, so one in which every cell ends its process is not waited for.
MOST_STOPS = 5
OUT_OF_TIME = (Ending.CPU, Ending.WALL)


@dataclass(frozen=True, eq=False)
class PlacedTest:
    """A `PlacedTest` is test `number` of the criterion whose file is at `path`."""

    path: str
    file: NotebookTests
    number: int
    hidden: bool

    @property
    def test(self) -> NotebookTest:
        return self.file.tests[self.number]

    @property
    def place(self) -> str:
        """Return the name of the place in the notebook at which this test runs."""
        return self.file.in_place_of or self.file.after_check


# A cell goes by its number among the program's pieces.
Step = int | PlacedTest


class StepReport(BaseModel):
    """A `StepReport` says how a step went. It is validated, as students' code could forge it."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["passed", "wrong", "raised", "lacking", "fault"] = "passed"
    text: str = ""
    line: str = ""
    # A description of the student's exception, for `read_raised`.
    raised: Any = None
    score: float | None = None
    is_lenient: bool = False
    overruled: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    interrupted: bool = False
    # The CPU time of the student's process so far, and what this test spent on the link.
    cpu: float = 0.0
    crossing: float = 0.0


@dataclass
class NotebookRun:
    """A `NotebookRun` holds what one run of a notebook reported on its cells and tests.

    `stops` are the steps that ended their process. A step with no report or stop never ran.
    """

    steps: list[Step]
    reports: dict[Step, StepReport] = field(default_factory=dict)
    stops: dict[Step, Observation] = field(default_factory=dict)
    seconds: dict[Step, float] = field(default_factory=dict)

    def above(self, step: Step) -> list[Step]:
        """Return the steps that come before this one."""
        return self.steps[: self.steps.index(step)]


@dataclass(frozen=True, eq=False)
class NotebookPlan:
    """A `NotebookPlan` holds all the tests of one notebook, whichever questions they belong to.

    `options` are the same for each of its jobs. `withheld_data` are the real paths of the data
    files that its jobs do not get.
    """

    tests: tuple[PlacedTest, ...]
    options: Mapping[str, Any]
    withheld_data: tuple[str, ...] = ()

    @cached_property
    def public(self) -> "NotebookPlan":
        """Return the plan for a run that has none of the hidden tests."""
        return replace(self, tests=tuple(test for test in self.tests if not test.hidden))

    def replacement_for(self, test: PlacedTest) -> PlacedTest | None:
        """Return the hidden test that holds this visible part of a cell, and runs in its stead."""
        cell = "" if test.hidden else test.file.in_place_of
        whole = (other for other in self.tests if other.hidden and other.file.in_place_of == cell)
        return next(whole, None) if cell else None

    def steps(self, program: Program) -> list[Step]:
        """Put the cells and the tests in the order in which they run, ending at the last test."""
        places, end = dict(program.places), len(program.pieces)
        first_at = {test.place: rank for rank, test in reversed(list(enumerate(self.tests)))}
        order: dict[Step, tuple[int, ...]] = {number: (number, 1) for number in range(end)}
        for test in self.tests:
            if not self.replacement_for(test):
                order[test] = places.get(test.place, end), 0, first_at[test.place], test.test.number
        steps = sorted(order, key=order.__getitem__)
        while steps and isinstance(steps[-1], int):
            steps.pop()
        return steps

    def job(
        self,
        program: Program,
        steps: list[Step],
        limits: JobLimits,
        isolated: bool,
        hurried: frozenset[Step] = frozenset(),
    ) -> Job:
        """Return the job that runs these steps.

        `limits.cpu` is for each step. The `hurried` steps are already known not to finish in that
        time.
        """
        words = set(re.findall(r"\w+", "\n".join(piece.source for piece in program.pieces)))
        described = [{**_describe(step, words), "hurried": step in hurried} for step in steps]
        files = sorted({name for s in steps if isinstance(s, PlacedTest) for name in s.file.files})
        options = {**self.options, "steps": described, "files": files, "isolated": isolated}
        limits = replace(limits, cpu=CELLS_WORTH * limits.cpu)
        withheld = self.withheld_data
        return Job(program, limits=limits, probe=SUITE, options=options, withheld_data=withheld)

    def run(
        self,
        program: Program,
        steps: list[Step],
        limits: JobLimits,
        isolated: bool,
        run_job: Run,
        earlier: NotebookRun | None = None,
    ) -> NotebookRun:
        """Run the steps. If one ends its process, start again without it.

        What hung in an `earlier` run of the same notebook is not waited for again.
        """
        reports = earlier.reports.items() if earlier else ()
        hurried = frozenset(step for step, report in reports if report.interrupted)
        known = earlier.stops.items() if earlier else ()
        # A test that stopped in any other way may have met a limit of the link.
        stops = {
            step: stop
            for step, stop in known
            if isinstance(step, int) or stop.ending in OUT_OF_TIME
        }
        while True:
            run, rest = NotebookRun(steps, stops=stops), [s for s in steps if s not in stops]
            observation = run_job(self.job(program, rest, limits, isolated, hurried))
            running = _read(observation, rest, run)
            if running is None or observation.ending is Ending.CPU or len(stops) == MOST_STOPS:
                return run
            stops[running] = _as_stop(observation, run, limits)


def _describe(step: Step, words: set[str]) -> dict[str, Any]:
    """Describe a step for the job that runs it.

    `words` are all those in the notebook. A test need not leave behind a name that the notebook
    never mentions.
    """
    if isinstance(step, int):
        return {"piece": step}
    test = step.test.model_dump(include={"cell", "doctest", "function", "allow_stderr"})
    return {
        **test,
        "given": step.file.given,
        "leaves": sorted(words.intersection(step.file.leaves)),
    }


def _read(observation: Observation, steps: list[Step], run: NotebookRun) -> Step | None:
    """Enter each step's report in `run`, and return the step that was cut short, if one was."""
    running, cpu = None, 0.0
    for note in observation.notes:
        match note:
            case ["began", int(number), _] if 0 <= number < len(steps):
                running = steps[number]
            case ["reported", content, _] if running is not None:
                try:
                    report = run.reports[running] = StepReport.model_validate(content)
                except ValidationError:
                    break
                run.seconds[running], cpu = max(report.cpu - cpu, 0.0), report.cpu
                running = None
    return running


def _as_stop(observation: Observation, run: NotebookRun, limits: JobLimits) -> Observation:
    """Say how the process ended. Code that cannot be interrupted is ended when its time is up."""
    if observation.ending not in (Ending.FINISHED, Ending.CRASHED):
        return observation
    if observation.cpu - sum(run.seconds.values()) >= limits.cpu:
        return replace(observation, ending=Ending.CPU, detail="")
    return replace(observation, ending=Ending.CRASHED, detail=observation.detail or "exited")


def cells_above(run: NotebookRun, test: PlacedTest) -> Iterator[tuple[int, bool]]:
    """Yield the cells above a test, nearest first, and whether each is in the test's own part."""
    is_own, has_met_a_cell = True, False
    for step in reversed(run.above(test)):
        if isinstance(step, int):
            has_met_a_cell = True
            yield step, is_own
        elif has_met_a_cell:
            is_own = False
