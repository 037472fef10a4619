"""Running a program on a question's groups, and the finding for each group."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from grader.common.program import Program
from grader.common.record import Finding, Flag, Mistake, Verdict
from grader.common.text import listing
from grader.extract import Reading
from grader.grading.assignment import Task
from grader.grading.call_order import CallOrder
from grader.grading.judge.exceptions import missing_package, newer_library
from grader.grading.judge.group import Comparison, Expectation, judge_group
from grader.grading.runs import Runs
from grader.sandbox.job import Job

WITHHELD = "Hidden cases decide these marks later."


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
        found = (name for run in self.groups.values() for name in _missing_packages(run))
        return tuple(dict.fromkeys(found))


def group_job(program: Program, expectation: Expectation) -> Job:
    return Job(program, expectation.inputs, expectation.limits)


def run_group(program: Program, expectation: Expectation, runs: Runs) -> Comparison:
    return Comparison(expectation, program, runs.fairly(group_job(program, expectation)))


def run_groups(program: Program, task: Task, runs: Runs) -> Iterator[tuple[str, Comparison]]:
    """In the rubric's order, as far as the first time-out."""
    failed: set[str] = set()
    for name, expectation in task.groups.items():
        if failed.intersection(task.question.criteria[name].needs):
            failed.add(name)
            continue
        run = run_group(program, expectation, runs)
        yield name, run
        if run.verdict is Verdict.TIME_LIMIT:
            return
        if run.verdict is not Verdict.PASSED:
            failed.add(name)


def judge_groups(
    task: Task, trial: Trial, mistake: Mistake | None, call_order: CallOrder
) -> dict[str, Finding]:
    """A group that was not run for want of a prerequisite gets its finding later."""
    findings = {}
    timed_out = None
    for name, criterion in task.question.groups.items():
        if run := trial.groups.get(name):
            findings[name] = _finding(run, trial, mistake.hint if mistake else "")
            if name == call_order.failing_group:
                message = f"{findings[name].message}\nHint: {call_order.flags[0].message}"
                findings[name] = replace(findings[name], message=message)
            timed_out = name if run.verdict is Verdict.TIME_LIMIT else None
        elif timed_out:
            message = f"Not run, because `{timed_out}` ran out of time."
            findings[name] = Finding(Verdict.SKIPPED, message)
        elif criterion.withheld:
            findings[name] = Finding(Verdict.PENDING, WITHHELD)
    return findings


def _finding(run: Comparison, trial: Trial, diagnosis: str) -> Finding:
    finding = judge_group(run, diagnosis)
    if packages := list(dict.fromkeys(_missing_packages(run))):
        message = (
            f"The code imports {listing(f'`{name}`' for name in packages)}, which is not installed "
            "here and was not handed in. The marks wait until it is installed or a person looks."
        )
        return replace(finding, verdict=Verdict.PENDING, message=message)
    if finding.verdict is Verdict.EXCEPTION and run.raised and (new := newer_library(run.raised)):
        message = f"{finding.message}\nThat came with Python {new}, so the marks wait for a person."
        return replace(finding, verdict=Verdict.PENDING, message=message)
    if trial.doubt and finding.verdict is Verdict.EXCEPTION:
        message = f"{finding.message}\n{trial.doubt}"
        return replace(finding, verdict=Verdict.PENDING, message=message)
    return finding


def _missing_packages(run: Comparison) -> Iterator[str]:
    observation = run.observation
    for raised in (observation.load_error, *run.exceptions.values()):
        package = missing_package(raised, observation.missing_modules) if raised else None
        if package and package not in run.expectation.off_limits:
            yield package
