"""This module runs a suite again, in one process with the code, after a test failed apart from it.

A stand-in cannot imitate all of Python, so it must not have the last word on a zero. A test that
passes only here met either a gap in that imitation or a cheat, and a person tells which.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from grader.sandbox.job import Ending, Job, Run

# Here the tests' own work is on the clock too.
_TIMES_THE_LIMIT = 3


@dataclass
class SecondOpinion:
    """A `SecondOpinion` is all that is kept of a run beside the code, which could forge it.

    `scores` has the number of each test that passed or gave itself a score, with that score if it
    gave one. `in_limits` are the tests that ran in a process which met no limit.
    """

    tests: int = 0
    scores: dict[int, float | None] = field(default_factory=dict)
    in_limits: set[int] = field(default_factory=set)


def ask_second_opinion(
    job: Job, run_job: Run, failed: Collection[int], most_processes: int, was_too_slow: bool
) -> SecondOpinion:
    """Run the tests in their order, and start again after a stop if one of `failed` is left."""
    options = {**job.options, "isolated": False, "second_opinion": True}
    options["files"] = [name for name in options["files"] if name not in options["hidden_files"]]
    cpu = job.limits.cpu * (1 if was_too_slow else _TIMES_THE_LIMIT)
    job = replace(job, limits=replace(job.limits, cpu=cpu))
    opinion, first = SecondOpinion(), 0
    for _ in range(most_processes):
        observation = run_job(replace(job, options={**options, "first": first}))
        tests, scores, stopped_in = observation.notes
        opinion.tests = opinion.tests or tests
        opinion.scores.update(scores)
        if observation.ending is Ending.FINISHED:
            opinion.in_limits.update(number for number, _ in scores)
        if stopped_in is None or stopped_in >= max(failed, default=tests - 1):
            break
        first = stopped_in + 1
    return opinion
