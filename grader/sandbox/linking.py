"""This module starts two confined processes that talk to each other through a pair of pipes."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from grader.sandbox.box import Sandbox
from grader.sandbox.job import Job
from grader.sandbox.process import Process


class Partner(NamedTuple):
    """A `Partner` is one of two linked processes, before it has started.

    `request` is added to its job's, and `pipes` are the descriptors that it gets besides the link.
    """

    sandbox: Sandbox
    job: Job
    request: Mapping[str, Any]
    pipes: Sequence[int] = ()

    def start(self, reading: int, writing: int) -> Process:
        # A subclass's own `_start` would make another pair of this job.
        return Sandbox._start(self.sandbox, self.job, self.request, (reading, writing, *self.pipes))


def start_linked(tests: Partner, code: Partner) -> tuple[Process, Process]:
    """Start the tests' process and the code's, and return them in that order."""
    workers = [side.sandbox._worker_for(side.job, side.request["serve"]) for side in (tests, code)]
    code.sandbox._wait_for(*workers)
    (from_tests, to_code), (from_code, to_tests) = os.pipe(), os.pipe()
    try:
        testing = tests.start(from_code, to_code)
        try:
            return testing, code.start(from_tests, to_tests)
        except BaseException:
            testing.finish()
            raise
    finally:
        for descriptor in (from_tests, to_code, from_code, to_tests):
            os.close(descriptor)
