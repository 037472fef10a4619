"""The floor: the students' functions called directly, on the same cases, with no grader."""

import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from benchmarks.classes import PROJECT, Student
from grader.fixtures import load_fixtures
from grader.rubric import load_rubric


class _OutOfTime(BaseException):
    pass


def _out_of_time(*_: object) -> None:
    raise _OutOfTime


def floor_cpu(students: Iterable[Student]) -> float:
    """A time-out costs exactly its limit, and skips the later groups, as in the rubric."""
    rubric = load_rubric(PROJECT / "grading.yaml")
    groups = load_fixtures(rubric, "coingame").groups
    limits = {name: one.cpu for name, one in rubric.questions["coingame"].groups.items()}
    signal.signal(signal.SIGPROF, _out_of_time)
    total = 0.0
    for student in students:
        code = compile(student.source, student.name, "exec")
        for name, group in groups.items():
            limit: Any = limits[name]
            namespace: dict[str, Any] = {}
            sys.setrecursionlimit(1000)
            started = time.thread_time()
            try:
                signal.setitimer(signal.ITIMER_PROF, limit)
                exec(code, namespace)
                for case in group.cases:
                    with suppress(Exception):
                        namespace["coingame_dp"](*case.arguments)
                signal.setitimer(signal.ITIMER_PROF, 0)
                total += time.thread_time() - started
            except _OutOfTime:
                total += limit
                break
            finally:
                # Memos left to pile up would make every later call pay for fresh memory.
                namespace.clear()
    return total
