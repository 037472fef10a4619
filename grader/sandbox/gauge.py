"""Reading a running process's use of the machine, from outside it."""

import sys
from dataclasses import dataclass

import psutil

_BUSY_PERCENT = 90
_SHARE_WHEN_BUSY = 0.25


@dataclass(frozen=True)
class Usage:
    """`idle` is the share of this moment that counts against the wall-clock limit."""

    cpu: float
    memory: int
    threads: int
    idle: float


def read_usage(pid: int) -> Usage:
    """A process that cannot be seen counts as idle, so that no wait is endless."""
    try:
        process = psutil.Process(pid)
        with process.oneshot():
            times, threads = process.cpu_times(), process.num_threads()
            memory = process.memory_info().rss
            return Usage(times.user + times.system, memory, threads, _idle(process, threads))
    except psutil.Error:
        return Usage(0.0, 0, 0, 1.0)


def _idle(process: psutil.Process, threads: int) -> float:
    if sys.platform != "linux":
        # These systems call a sleeping process running, so go by the machine's load.
        return _SHARE_WHEN_BUSY if psutil.cpu_percent() > _BUSY_PERCENT else 1.0
    tasks = [process] if threads == 1 else [psutil.Process(one.id) for one in process.threads()]
    waiting_for_the_machine = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    return 0.0 if any(task.status() in waiting_for_the_machine for task in tasks) else 1.0
