"""Choosing which reading of a submission is graded.

Only an exception leads to the next reading, and scores are never compared: otherwise a student
could hand in several answers and have the best one counted.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from grader.common.record import Flag, Verdict
from grader.common.text import listing
from grader.extract import Reading
from grader.grading.assignment import Task
from grader.grading.groups import Trial, run_group, run_groups
from grader.grading.guarded import Survey, forgiving
from grader.grading.judge.exceptions import describe, name_of
from grader.grading.judge.group import Comparison
from grader.grading.runs import Runs
from grader.sandbox.job import Raised

_WAITS = "This may come from how the file was read, so the marks wait for a person."


def choose_reading(readings: Iterator[Reading], task: Task, runs: Runs) -> Trial:
    survey = Survey(task, runs)
    first = _without_idle_work(_run(survey.prune(next(readings)), task, runs), survey, task, runs)
    failure = _first_exception(first)
    if failure is None:
        return first
    group, raised = failure
    other_errors = []
    if first.missing_packages and first.groups[group].observation.load_error:
        # The package may be only for a plot, or for a branch that is never taken.
        readings = chain(readings, [forgiving(first.reading)])
    for reading in map(survey.prune, readings):
        # The group that raised goes first: most later readings only raise there again.
        retry = run_group(reading.program, task.groups[group], runs)
        if retry.raised:
            other_errors.append(retry.raised)
        elif _gets_further(retry, first.groups[group]):
            trial = _run(reading, task, runs)
            if later_failure := _first_exception(trial):
                other_errors.append(later_failure[1])
            elif not first.missing_packages or _all_passed(trial):
                note = f"More of the file was run, since less of it raised {name_of(raised)}."
                if first.missing_packages:
                    note = f"It did not need {listing(first.missing_packages)}, which is missing."
                return replace(_without_idle_work(trial, survey, task, runs), notes=(note,))
    return _with_doubt(first, raised, other_errors)


def _run(reading: Reading, task: Task, runs: Runs) -> Trial:
    return Trial(reading, dict(run_groups(reading.program, task, runs)))


def _first_exception(trial: Trial) -> tuple[str, Raised] | None:
    return next(((name, run.raised) for name, run in trial.groups.items() if run.raised), None)


def _gets_further(retry: Comparison, first: Comparison) -> bool:
    """Running out of time before the call that raised shows nothing."""
    if first.observation.load_error:
        return retry.observation.loaded
    return len(retry.observation.outcomes) > min(first.exceptions)


def _all_passed(trial: Trial) -> bool:
    return all(run.verdict is Verdict.PASSED for run in trial.groups.values())


def _without_idle_work(trial: Trial, survey: Survey, task: Task, runs: Runs) -> Trial:
    """Slow guarded code stays off the student's clock if no answer is different without it."""
    lighter = survey.without_slow(trial.reading)
    if lighter is None:
        return trial
    groups = {}
    for name, run in run_groups(lighter.program, task, runs):
        if name in trial.groups and not _same_answers(trial.groups[name], run):
            return trial
        groups[name] = run
    return Trial(lighter, groups) if groups.keys() >= trial.groups.keys() else trial


def _same_answers(full: Comparison, lighter: Comparison) -> bool:
    def answers(run: Comparison) -> list[object]:
        return [(one.encoded, one.raised and one.raised.types) for one in run.observation.outcomes]

    before = answers(full)
    return answers(lighter)[: len(before)] == before and (bool(full.raised) or not lighter.raised)


def _with_doubt(first: Trial, raised: Raised, other_errors: list[Raised]) -> Trial:
    def same(other: Raised) -> bool:
        return other.types == raised.types and (
            "NameError" not in raised.types or other.message == raised.message
        )

    other = next((one for one in other_errors if not same(one)), None)
    if other is None or first.missing_packages:
        return first
    message = (
        f"What the function seems to need raises {describe(raised)}; with more of the file it "
        f"raises {describe(other)}. The first was graded."
    )
    # A name that a fuller reading does find was probably left out by us.
    doubt = _WAITS if raised.types[0] == "NameError" else ""
    return replace(first, flags=(Flag("doubtful_reading", message),), doubt=doubt)
