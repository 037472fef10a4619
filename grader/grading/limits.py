"""This module turns the rubric's limits into a job's, and measures how fast this machine is."""

import platform
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from grader.common.files import digest
from grader.common.program import Piece, Position, Program
from grader.rubric.model import Limits, TimesReference
from grader.sandbox import Sandbox
from grader.sandbox.case import pack_inputs
from grader.sandbox.job import MB, Job, JobLimits, Run

# Below this, a multiple of the reference's time would measure the cost of starting a process.
SHORTEST_LIMIT = 0.1
SLOW_MACHINE = 2.5
_TIMES_THE_REFERENCE = 10
_TIMINGS = 3
_UNHURRIED = JobLimits(cpu=600, wall=600, memory=4096 * MB, result=1024 * MB)
_YARDSTICK = Program(
    "loop",
    (Piece("def loop():\n    for i in range(200_000): i * i % 7", Position("", None, 1)),),
)
# On a virtual machine with AMD EPYC cores, under Python 3.11.
_YARDSTICK_SECONDS = 0.012

ReferenceSeconds = Callable[[str], float]


def states_cpu(levels: Sequence[Limits]) -> bool:
    return any(level.cpu for level in levels)


def job_limits(
    levels: Sequence[Limits], group: str, reference: ReferenceSeconds, usual_seconds: float = 0
) -> JobLimits:
    """Work out a criterion's limits. Of the `levels`, the last that sets a limit decides it.

    Where none states a `cpu`, nobody asked for speed, and the limit only stops endless code. It
    then goes by `usual_seconds`, which is about what the reference takes.
    """

    def given(key: str) -> Any:
        return next(filter(None, (getattr(level, key) for level in reversed(levels))), None)

    usual = JobLimits()
    cpu = seconds(
        given("cpu") or _TIMES_THE_REFERENCE * max(1.0, usual_seconds), [group], reference
    )
    return JobLimits(
        cpu=cpu,
        wall=given("wall") or 3 * cpu + 2,
        memory=int((given("memory_mb") or 0) * MB) or usual.memory,
        result=int((given("result_mb") or 0) * MB) or usual.result,
        scratch=int((given("scratch_mb") or 0) * MB) or usual.scratch,
        scratch_files=given("scratch_files") or usual.scratch_files,
        recursion=given("recursion") or usual.recursion,
    )


def seconds(
    limit: float | TimesReference, groups: Iterable[str], reference: ReferenceSeconds
) -> float:
    """Return a limit in seconds. A multiple is of the reference's time on these groups."""
    if not isinstance(limit, TimesReference):
        return limit
    return max(SHORTEST_LIMIT, float(f"{limit.times * sum(map(reference, groups)):.2g}"))


class ReferenceClock:
    """A `ReferenceClock` times the reference once on each machine, so that limits stay the same."""

    def __init__(self, known: Mapping[str, float] | None) -> None:
        self.known = dict(known or {})

    def time(self, sandbox: Sandbox, job: Job, enough: float = 0) -> float:
        """Return a job's least CPU time in a few tries, stopping at one under `enough`."""
        work = (repr(job.program), job.inputs, *filter(None, [dict(job.options)]))
        key = digest(*work, sandbox.interpreter.version, platform.node(), enough)
        if key not in self.known:
            job = replace(job, limits=_UNHURRIED)
            self.known[key] = inf
            for _ in range(_TIMINGS):
                self.known[key] = min(self.known[key], sandbox.run(job).cpu)
                if self.known[key] < enough:
                    break
        return self.known[key]


def slowness(run: Run, rounds: int = 1) -> float:
    """Measure how many times longer than usual a fixed loop takes just now, by the CPU clock."""
    observation = run(Job(_YARDSTICK, pack_inputs([()] * rounds), _UNHURRIED))
    return observation.cpu / rounds / _YARDSTICK_SECONDS


def slow_machine_notice(sandbox: Sandbox) -> str | None:
    """Return a warning if this machine is much slower than usual in each of a few timings."""
    least = inf
    for _ in range(_TIMINGS):
        least = min(least, slowness(sandbox.run))
        if least < SLOW_MACHINE:
            return None
    return (
        f"This machine runs Python about {least:.0f} times slower than a usual one, so limits "
        "in seconds are tighter here. A limit such as `cpu: 20x`, a multiple of the reference's "
        "time, follows the machine."
    )
