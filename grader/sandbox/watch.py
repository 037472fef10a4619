"""Holding a process to its limits, and saying how it ended."""

import json
import re
import signal
import time
from contextlib import suppress

from grader.common.errors import SandboxFault
from grader.sandbox.job import MB, Ending, Job, Replies
from grader.sandbox.process import Exit, Process
from grader.sandbox.scratch import Scratch

# A run is let go on to this multiple of its CPU limit, to tell a near miss from a clear one.
OVERRUN = 1.5
IMPORT_SECONDS = 60
MOST_THREADS = 256
_TICK = 0.02
# A longer tick means that the grader itself was kept waiting, or the machine was suspended.
_LONGEST_TICK = 0.1
_OVERHEAD = re.compile(rb'\["overhead",(\d+(\.\d+)?(e-\d+)?)\]\n\["done"\]\n$')

Stop = tuple[Ending, str]


def watch(process: Process, job: Job, scratch: Scratch) -> Replies:
    try:
        stop = _until_it_stops(process, job, scratch)
    except BaseException:
        # The signal that interrupts us may have ended the worker too; that must not hide it.
        with suppress(SandboxFault, OSError):
            process.finish()
        raise
    ended = process.finish()
    started_at = _cpu_when_ready(process)
    if started_at is None:
        raise SandboxFault(_why_it_never_started(process, stop, ended))
    cpu = max(0.0, ended.cpu - started_at - _overhead(process, job))
    stops = [stop, _over_a_limit(process, job, cpu, ended.peak_memory), _over_scratch(job, scratch)]
    order = list(Ending)
    ending, detail = min(
        filter(None, stops), key=lambda one: order.index(one[0]), default=_own_ending(ended)
    )
    replies = process.replies.decode("ascii", "replace")
    if process.replied_too_much:
        replies = replies[: replies.rfind("\n", 0, job.limits.result) + 1]
    return Replies(ending, round(cpu, 6), detail, replies, process.printed.text())


def _until_it_stops(process: Process, job: Job, scratch: Scratch) -> Stop | None:
    idle, started_at, last_tick = 0.0, None, time.monotonic()
    while not process.collect(_TICK):
        usage = process.usage()
        now = time.monotonic()
        tick, last_tick = min(now - last_tick, _LONGEST_TICK), now
        idle += tick * usage.idle
        if started_at is None:
            started_at = _cpu_when_ready(process)
            if started_at is None:
                if usage.cpu + idle > IMPORT_SECONDS:
                    return Ending.WALL, f"importing its packages took over {IMPORT_SECONDS} s"
                continue
            idle = 0.0
        cpu = usage.cpu - started_at - job.allowance
        if usage.threads > MOST_THREADS:
            return Ending.MEMORY, f"started more than {MOST_THREADS} threads"
        if idle > job.limits.wall:
            return Ending.WALL, ""
        stop = _over_a_limit(process, job, cpu / OVERRUN, usage.memory)
        if stop := stop or _over_scratch(job, scratch, process.pid):
            return stop
    return None


def _over_a_limit(process: Process, job: Job, cpu: float, memory: int) -> Stop | None:
    if memory > job.limits.memory and memory - _package_memory(process) > job.limits.memory:
        return Ending.MEMORY, ""
    if cpu > job.limits.cpu:
        return Ending.CPU, ""
    if process.replied_too_much:
        return Ending.OUTPUT, job.limits.too_much_output
    return None


def _over_scratch(job: Job, scratch: Scratch, pid: int | None = None) -> Stop | None:
    limits = job.limits
    size = limits.scratch + job.bytes_given
    if scratch.holds_more_than(size, limits.scratch_files + job.entries_given, pid):
        return (
            Ending.OUTPUT,
            f"wrote more than {limits.scratch / MB:g} MB or {limits.scratch_files} files",
        )
    return None


def _own_ending(ended: Exit) -> Stop:
    """`replies.py` calls this a crash too, unless the process said that it was done."""
    if ended.status >= 0:
        return Ending.FINISHED, f"exited with status {ended.status}"
    try:
        name = signal.Signals(-ended.status).name
    except ValueError:
        name = f"signal {-ended.status}"
    return Ending.FINISHED, f"was ended by {name}"


def _overhead(process: Process, job: Job) -> float:
    """What reporting took is no work of the student's. The claim may be forged, so it is capped."""
    claim = _OVERHEAD.search(process.replies[-100:])
    return min(float(claim[1]), job.allowance) if claim else job.allowance


def _first_reply(process: Process) -> list[object]:
    end = process.replies.find(b"\n")
    try:
        return list(json.loads(process.replies[:end])) if end > 0 else []
    except (ValueError, TypeError):
        return []


def _cpu_when_ready(process: Process) -> float | None:
    match _first_reply(process):
        case ["ready", float(cpu), *_]:
            return cpu
    return None


def _package_memory(process: Process) -> int:
    match _first_reply(process):
        case ["ready", _, _, int(memory)]:
            return memory
    return 0


def _why_it_never_started(process: Process, stop: Stop | None, ended: Exit) -> str:
    match _first_reply(process):
        case ["fault", str(cause)]:
            return f"the sandbox could not be set up: {cause}"
    signs = [(stop or _own_ending(ended))[1], *process.printed.text().splitlines()[-1:]]
    return f"the process stopped before any student code ran: {': '.join(signs)}"
