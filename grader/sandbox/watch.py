"""This module holds a process to its limits, and says how it ended."""

import signal
import time
from contextlib import suppress

from grader.common.errors import SandboxFault
from grader.sandbox.job import MB, Ending, Halt, Job, Replies, foremost
from grader.sandbox.process import Process, ProcessEnd
from grader.sandbox.replies import read_reply
from grader.sandbox.scratch import Scratch

# A run is let go on to this multiple of its CPU limit, to tell a near miss from a clear one.
OVERRUN = 1.5
IMPORT_SECONDS = 60
MOST_THREADS = 256
# Each look costs about a millisecond.
_TICK = 0.04
# A longer gap means that the grader itself was kept waiting, or the machine was suspended.
_LONGEST_TICK, _LONGEST_TICK_ASLEEP = 0.1, 1.0
_CLOSING_BYTES = 100


def watch(process: Process, job: Job, scratch: Scratch) -> Replies:
    """Follow a process until it ends or passes a limit, and return its replies."""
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
    is_done, overhead = _closing_words(process, job)
    cpu = max(0.0, ended.cpu - started_at - overhead)
    stops = [stop, _over_a_limit(process, job, cpu, ended.peak_memory), _over_scratch(job, scratch)]
    ending, detail = foremost([*stops, _own_ending(ended)])
    replies = process.replies.decode("ascii", "replace")
    if process.replied_too_much:
        replies, is_done = replies[: replies.rfind("\n", 0, job.limits.result) + 1], False
    ended_by = _signal_name(ended) if ending is Ending.FINISHED and not is_done else ""
    printed = process.printed.text()
    return Replies(ending, round(cpu, 6), detail, replies, printed, is_done, ended_by)


class _IdleTime:
    """This class counts the seconds that a process was `seen` idle, and may have been `unseen`."""

    def __init__(self) -> None:
        self.seen = self.unseen = 0.0
        self._looked = time.monotonic()
        self._was_idle: float | None = None

    def look(self, idle: float) -> float:
        """Count the idle time since the last look, and return the seconds since then."""
        gap = time.monotonic() - self._looked
        believed = min(gap, _LONGEST_TICK_ASLEEP if idle and self._was_idle else _LONGEST_TICK)
        self.seen += believed * idle
        if idle or self._was_idle != 0:
            self.unseen += gap - believed
        self._looked, self._was_idle = self._looked + gap, idle
        return gap


def _until_it_stops(process: Process, job: Job, scratch: Scratch) -> Halt | None:
    sleep, started_at = _IdleTime(), None
    while not process.collect(_TICK):
        usage = process.usage()
        gap = sleep.look(usage.idle)
        if started_at is None:
            started_at = _cpu_when_ready(process)
            if started_at is None:
                if usage.cpu + sleep.seen > IMPORT_SECONDS:
                    return Ending.WALL, f"importing its packages took over {IMPORT_SECONDS} s"
                # The code may have started since we last listened.
                sleep.unseen = gap
                continue
            sleep.seen, sleep.unseen = 0.0, sleep.unseen + min(gap, sleep.seen)
        cpu = usage.cpu - started_at - job.allowance
        if usage.threads > MOST_THREADS:
            return Ending.MEMORY, f"started more than {MOST_THREADS} threads"
        if sleep.seen > job.limits.wall:
            return Ending.WALL, ""
        stop = _over_a_limit(process, job, cpu / OVERRUN, usage.memory)
        if stop := stop or _over_scratch(job, scratch, process.pid):
            return stop
    sleep.look(0)
    if sleep.seen + sleep.unseen > job.limits.wall:
        raise SandboxFault("the machine was too busy to tell how long the code waited")
    return None


def _over_a_limit(process: Process, job: Job, cpu: float, memory: int) -> Halt | None:
    if memory > job.limits.memory and memory - _package_memory(process) > job.limits.memory:
        return Ending.MEMORY, ""
    if cpu > job.limits.cpu:
        return Ending.CPU, ""
    if process.replied_too_much:
        return Ending.OUTPUT, job.limits.too_much_output
    return None


def _over_scratch(job: Job, scratch: Scratch, pid: int | None = None) -> Halt | None:
    limits = job.limits
    size = limits.scratch + job.bytes_given
    if scratch.holds_more_than(size, limits.scratch_files + job.entries_given, pid):
        room = f"{limits.scratch / MB:g} MB or {limits.scratch_files} files"
        return Ending.OUTPUT, f"printed or wrote more than {room}"
    return None


def _own_ending(ended: ProcessEnd) -> Halt:
    """Describe how a process ended by itself.

    `replies.py` calls this a crash, unless the process said that it was done.
    """
    name = _signal_name(ended)
    return Ending.FINISHED, f"was ended by {name}" if name else f"exited with status {ended.status}"


def _signal_name(ended: ProcessEnd) -> str:
    try:
        return signal.Signals(-ended.status).name if ended.status < 0 else ""
    except ValueError:
        return f"signal {-ended.status}"


def _closing_words(process: Process, job: Job) -> tuple[bool, float]:
    """Return whether a process said that it was done, and the seconds that it spent on reporting.

    That time is no work of the student's. The claim may be forged, so it is capped.
    """
    lines = process.replies[-_CLOSING_BYTES:].split(b"\n")[-3:-1]
    match [read_reply(line) for line in lines]:
        case [["overhead", float(seconds)], ["done"]] if 0 <= seconds < job.allowance:
            return True, seconds
        case [*_, ["done"]]:
            return True, job.allowance
    return False, job.allowance


def _first_reply(process: Process) -> object:
    end = process.replies.find(b"\n")
    return read_reply(process.replies[:end]) if end > 0 else None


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


def _why_it_never_started(process: Process, stop: Halt | None, ended: ProcessEnd) -> str:
    match _first_reply(process):
        case ["fault", str(cause)]:
            return f"the sandbox could not be set up: {cause}"
    signs = [(stop or _own_ending(ended))[1], *process.printed.text().splitlines()[-1:]]
    return f"the process stopped before any student code ran: {': '.join(signs)}"
