"""Starting two confined processes that talk to each other through a pair of pipes."""

import os
from collections.abc import Callable

from grader.sandbox.process import Process

# Starts a process, given the descriptors that it reads from and writes to.
Starter = Callable[[tuple[int, int]], Process]


def start_linked(start_tests: Starter, start_code: Starter) -> tuple[Process, Process]:
    """Start the tests' process and the code's, and return them in that order.

    The tests go first: a worker that is starting empties the working folder, and it is the code's
    process that puts the files there.
    """
    (from_tests, to_code), (from_code, to_tests) = os.pipe(), os.pipe()
    try:
        tests = start_tests((from_code, to_code))
        try:
            return tests, start_code((from_tests, to_tests))
        except BaseException:
            tests.finish()
            raise
    finally:
        for descriptor in (from_tests, to_code, from_code, to_tests):
            os.close(descriptor)
