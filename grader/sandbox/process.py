"""A running job, however its process was started."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.sandbox.gauge import Usage

KEPT_OUTPUT_BYTES = 2000
CHUNK_BYTES = 2**16


@dataclass(frozen=True)
class Exit:
    """`status` is negative for a signal. `peak_memory` is 0 where the system does not tell."""

    status: int
    cpu: float
    peak_memory: int = 0


class Printed:
    """The head and the tail of what a process prints."""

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
    pid: int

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

    def usage(self) -> "Usage":
        from grader.sandbox.gauge import read_usage

        return read_usage(self.pid)

    @abstractmethod
    def collect(self, seconds: float) -> bool:
        """Gather replies and output for up to `seconds`; whether the replies have ended."""

    @abstractmethod
    def finish(self) -> Exit:
        """End the process if it still runs, and gather what is left."""
