"""Running a program on a question's groups."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal

from grader.common.program import Piece, Position, Program
from grader.common.record import Finding, Flag, Verdict
from grader.extract import Reading
from grader.extract.readings import WHOLE
from grader.grading.assignment import Task
from grader.grading.runs import Runs, Stop
from grader.grading.suites import run_suite
from grader.grading.variables import Share
from grader.judging.compare import CheckerFailed
from grader.judging.exceptions import missing_package, newer_library
from grader.judging.group import Comparison, Expectation
from grader.judging.suite import SuiteComparison
from grader.results.score import automatic_score
from grader.rubric import in_dependency_order
from grader.sandbox.job import Ending, Run

AnyComparison = Comparison | SuiteComparison
# Once so many runs have failed alone just as they did after others, the rest are believed.
_CONFIRMED = 3


@dataclass(frozen=True)
class Cause:
    """What went wrong before a group's cases ran. With a `verdict`, that is the group's.

    `package` is one that this machine lacks. If it `is_final`, no reading can mend it.
    `lines` go above what the cases showed, and `remarks` below it. If it `says_all`, the cases
    only found a name undefined as a result.
    """

    lines: tuple[str, ...] = ()
    verdict: Verdict | None = None
    position: Position | None = None
    package: str = ""
    is_final: bool = False
    remarks: tuple[str, ...] = ()
    says_all: bool = False


@dataclass(frozen=True)
class TriedReading:
    """One reading and how it fared.

    `stops` are the statements that were dropped for ending the process, and `unseen` are those
    that were given up on after too many had.
    """

    reading: Reading
    groups: dict[str, AnyComparison]
    stops: dict[Piece, Stop] = field(default_factory=dict)
    unseen: tuple[Piece, ...] = ()
    causes: dict[str, Cause] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()

    @property
    def of_cases(self) -> dict[str, Comparison]:
        return {name: run for name, run in self.groups.items() if isinstance(run, Comparison)}

    def packages_for(self, group: str) -> list[str]:
        """The packages that this machine lacks, if that is why the group failed."""
        run, cause = self.groups[group], self.causes.get(group, Cause())
        found = (missing_package(one, run.observation.missing_modules) for one in run.errors)
        names = dict.fromkeys((*found, cause.package))
        return [one for one in names if one and one not in run.expectation.off_limits]

    @property
    def missing_packages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(one for name in self.groups for one in self.packages_for(name)))

    @property
    def is_held(self) -> bool:
        """Whether a failure may be this machine's, so that a person must look."""
        newer = any(run.raised and newer_library(run.raised) for run in self.groups.values())
        waits = any(
            one.verdict is Verdict.PENDING for one in self.causes.values() if not one.is_final
        )
        return bool(self.missing_packages) or newer or waits

    def earned(self, task: Task) -> tuple[Decimal, int]:
        """The groups' marks, and then how many passed, since a group may be worth nothing."""
        marks = (
            automatic_score(task.question.criteria[name], Finding(run.verdict, share=run.share))
            for name, run in self.groups.items()
        )
        passed = sum(run.verdict is Verdict.PASSED for run in self.groups.values())
        return sum(marks, Decimal(0)), passed


def run_group(
    program: Program, expectation: Expectation, runs: Runs, share: Share | None = None
) -> Comparison:
    observation = (share and share.observe(program, runs)) or runs.fairly(expectation.job(program))
    return with_fresh_starts(Comparison(expectation, program, observation), runs.fairly)


def compared(program: Program, expectation: Expectation, start: Run) -> Comparison:
    """As grading would have it. A checker that fails does so only when the result is looked at."""
    run = Comparison(expectation, program, start(expectation.job(program)))
    with suppress(CheckerFailed):
        run = with_fresh_starts(run, start)
    return run


def with_fresh_starts(run: Comparison, start: Run) -> Comparison:
    """A program's runs share a process for speed, where Python would give each its own.

    So one that fails after others, or that another's exit cut off, is tried alone.
    """
    together, expectation = run.observation, run.expectation
    if not (run.program.script and together.seen):
        return run
    met_a_limit = together.ending not in (Ending.FINISHED, Ending.CRASHED)
    whole, seen, confirmed = together, list(together.seen), 0
    # A fresh start must win no time, so a run that changes anything adds its own to the group's.
    cpu = 0.0 if met_a_limit else together.cpu
    for number, case in enumerate(expectation.cases[: run.finished if met_a_limit else None]):
        is_cut_off = number >= run.finished
        if not (is_cut_off or (number and number in run.differences and confirmed < _CONFIRMED)):
            continue
        alone = start(expectation.with_cases([case]).job(run.program))
        if not is_cut_off and alone.seen == (seen[number],):
            confirmed += 1
            continue
        cpu += alone.cpu
        if cpu > expectation.limits.cpu:
            alone = replace(alone, ending=Ending.CPU)
        if alone.ending is not Ending.FINISHED or not alone.seen:
            return replace(run, observation=replace(alone, seen=tuple(seen[:number]), cpu=cpu))
        seen[number : number + 1] = alone.seen
        last = together if met_a_limit else alone
        whole = replace(last, seen=tuple(seen), printed=together.printed)
    return replace(run, observation=replace(whole, cpu=max(cpu, together.cpu)))


def run_groups(reading: Reading, task: Task, runs: Runs) -> Iterator[tuple[str, AnyComparison]]:
    """Each group after those that it needs. One function that is too slow is not tried further."""
    program, shares = reading.program, task.shares if reading.name == WHOLE else {}
    failed: set[str] = set()
    for name in in_dependency_order(task.question):
        if failed.intersection(task.question.criteria[name].needs):
            failed.add(name)
        elif name in task.groups or name in task.suites:
            run: AnyComparison = (
                run_suite(program, task.suites[name], runs)
                if name in task.suites
                else run_group(program, task.groups[name], runs, shares.get(name))
            )
            yield name, run
            if run.verdict is Verdict.TIME_LIMIT and task.question.function:
                return
            if run.verdict is not Verdict.PASSED:
                failed.add(name)
