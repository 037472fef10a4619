"""Running a program on a question's groups."""

from collections.abc import Iterator
from dataclasses import dataclass

from grader.common.program import Program
from grader.common.record import Flag, Verdict
from grader.extract import Reading
from grader.grading.assignment import Task
from grader.grading.judge.exceptions import missing_package
from grader.grading.judge.group import Comparison, Expectation
from grader.grading.runs import Runs
from grader.rubric import in_dependency_order


@dataclass(frozen=True)
class Trial:
    """One reading and how it fared. `doubt` is why its exceptions should wait for a person."""

    reading: Reading
    groups: dict[str, Comparison]
    notes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    doubt: str = ""

    @property
    def missing_packages(self) -> tuple[str, ...]:
        found = (name for run in self.groups.values() for name in missing_packages(run))
        return tuple(dict.fromkeys(found))


def run_group(program: Program, expectation: Expectation, runs: Runs) -> Comparison:
    return Comparison(expectation, program, runs.fairly(expectation.job(program)))


def run_groups(program: Program, task: Task, runs: Runs) -> Iterator[tuple[str, Comparison]]:
    """Each group after those that it needs. One function that is too slow is not tried further."""
    failed: set[str] = set()
    for name in in_dependency_order(task.question):
        if failed.intersection(task.question.criteria[name].needs):
            failed.add(name)
        elif name in task.groups:
            run = run_group(program, task.groups[name], runs)
            yield name, run
            if run.verdict is Verdict.TIME_LIMIT and task.question.function:
                return
            if run.verdict is not Verdict.PASSED:
                failed.add(name)


def missing_packages(run: Comparison) -> list[str]:
    """The packages that this machine lacks, if that is why the group failed."""
    found = (missing_package(one, run.observation.missing_modules) for one in run.errors)
    return [one for one in dict.fromkeys(found) if one and one not in run.expectation.off_limits]
