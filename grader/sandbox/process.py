"""This module describes a running job, however its process was started."""

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

KEPT_OUTPUT_BYTES = 2000
CHUNK_BYTES = 2**16
_BUSY_PERCENT = 90
_SHARE_WHEN_BUSY = 0.25


@dataclass(frozen=True)
class Usage:
    """A `Usage` is what a running process has used so far.

    `idle` is the share of this moment that counts against the wall-clock limit.
    """

    cpu: float
    memory: int
    threads: int
    idle: float


@dataclass(frozen=True)
class ProcessEnd:
    """A `ProcessEnd` says how a process ended, and what it had used by then.

    `status` is negative for a signal. `peak_memory` is 0 where the system does not tell.
    """

    status: int
    cpu: float
    peak_memory: int = 0


class Printed:
    """`Printed` keeps the start and the end of what a process prints."""

    def __init__(self) -> None:
        self._head = self._tail = b""
        self._size = 0

    def add(self, data: bytes) -> None:
        self._size += len(data)
        room = KEPT_OUTPUT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:][-KEPT_OUTPUT_BYTES:])[-KEPT_OUTPUT_BYTES:]

    def text(self) -> str:
        left_out = self._size - len(self._head) - len(self._tail)
        gap = f"\n[… {left_out:,} bytes left out …]\n".encode() if left_out else b""
        return (self._head + gap + self._tail).decode("utf-8", "replace").replace("\r\n", "\n")


class Process(ABC):
    """A `Process` is a running job, whose replies and output are gathered as they come."""

    pid: int
    _watched: "psutil.Process | None" = None

    def __init__(self, reply_room: int) -> None:
        self.replies = bytearray()
        self.printed = Printed()
        self._reply_room = reply_room

    @property
    def replied_too_much(self) -> bool:
        return len(self.replies) > self._reply_room

    def add_reply(self, data: bytes) -> None:
        if not self.replied_too_much:
            self.replies += data

    def usage(self) -> Usage:
        """Measure the process from outside.

        A process that cannot be seen counts as idle, so that no wait is endless.
        """
        import psutil

        try:
            process = self._watched = self._watched or psutil.Process(self.pid)
            with process.oneshot():
                times, threads = process.cpu_times(), process.num_threads()
                memory = process.memory_info().rss
                return Usage(times.user + times.system, memory, threads, _idle(process, threads))
        except psutil.Error:
            return Usage(0.0, 0, 0, 1.0)

    @abstractmethod
    def collect(self, seconds: float) -> bool:
        """Gather replies and output for up to `seconds`, and return whether the replies ended."""

    @abstractmethod
    def finish(self) -> ProcessEnd:
        """End the process if it still runs, and gather what is left."""


def _idle(process: "psutil.Process", threads: int) -> float:
    """Estimate what share of this moment the process is idle, and not waiting for the machine."""
    import psutil

    if sys.platform != "linux":
        # These systems call a sleeping process running, so go by the machine's load.
        return _SHARE_WHEN_BUSY if psutil.cpu_percent() > _BUSY_PERCENT else 1.0
    tasks = (
        [process] if threads == 1 else [psutil.Process(thread.id) for thread in process.threads()]
    )
    waiting_for_the_machine = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    return 0.0 if any(task.status() in waiting_for_the_machine for task in tasks) else 1.0
