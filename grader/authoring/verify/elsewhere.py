"""This module checks that the reference passes where sets have another order, and on other days."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timezone

from grader.authoring.verify.check import CheckResult, Subject
from grader.common.feedback import as_text
from grader.judging.outcome import Expectation, Outcome
from grader.sandbox.job import Job, Observation

# `grader fixtures` has tried neither these hash seeds nor these days.
_SETTINGS = (
    (11, datetime(2028, 2, 29, 0, 5, tzinfo=timezone.utc)),
    (12, datetime(2034, 12, 31, 23, 50, tzinfo=timezone.utc)),
)
_REMEDY = (
    "Right answers would lose marks in the same way. Sort what comes from a set, take the date as "
    "an argument, or accept any right answer."
)


def check_elsewhere(subject: Subject) -> CheckResult:
    """Run the reference on every criterion again, with other hash seeds and dates."""
    expectations = subject.task.expectations
    if not expectations:
        return CheckResult(None, "there is no group of cases")
    faults = tuple(
        f"`{name}` fails {fault}"
        for name, expectation in expectations.items()
        for fault in _first_failure(subject, expectation)
    )
    if faults:
        return CheckResult(False, "the reference passes only by luck", faults, _REMEDY)
    return CheckResult(True, "passes with other hash seeds, and on other dates")


def _first_failure(subject: Subject, expectation: Expectation) -> Iterator[str]:
    for hash_seed, date in _SETTINGS:
        outcome = _run(subject, expectation, hash_seed, date)
        if outcome.passed or outcome.hold:
            continue
        if not subject.run(expectation, subject.reference.program).passed:
            return  # The first check has said so.
        is_by_date = _run(subject, expectation, hash_seed, None).passed
        cause = f"on {date:%Y-%m-%d}" if is_by_date else "when sets have another order"
        feedback = outcome.explain()
        yield f"{cause}:\n{as_text((feedback.for_staff or feedback.remarks)[:3])}"
        return


def _run(
    subject: Subject, expectation: Expectation, hash_seed: int, date: datetime | None
) -> Outcome:
    def run_job(job: Job) -> Observation:
        # Where the fixtures give everyone one date, no other can come about.
        clock = job.conditions.clock or (date.timestamp() if date else None)
        conditions = replace(job.conditions, hash_seed=hash_seed, clock=clock)
        return subject.run_job(replace(job, conditions=conditions))

    return subject.run(expectation, subject.reference.program, run_job)
