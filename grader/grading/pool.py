"""This module shares work among grading processes, one for each core.

A process that dies is replaced, and its item is tried again.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Container, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any, Generic, Protocol, TypeVar

from grader.common.errors import GraderError

_TRIES = 3
_OBJECTS_BETWEEN_COLLECTIONS = 10_000
_SECONDS_TO_TIDY_UP = 3

Item = TypeVar("Item")
Result = TypeVar("Result")
Item_contra = TypeVar("Item_contra", contravariant=True)
Result_co = TypeVar("Result_co", covariant=True)


class PoolWork(Protocol[Item_contra, Result_co]):
    """`PoolWork` is what a grading process does with each item. It is closed at the end."""

    def __call__(self, item: Item_contra, /) -> Result_co: ...

    def close(self) -> None: ...


def cores() -> list[int]:
    """Return the numbers of the processors that this process may use."""
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


class _GradingProcess(Generic[Item, Result]):
    """A `_GradingProcess` is one process of the pool, with this end of the pipe to it."""

    def __init__(self, work: PoolWork[Item, Result], core: int | None) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(work, theirs, core), daemon=True)
        self.process.start()
        theirs.close()


def in_parallel(
    work: PoolWork[Item, Result],
    items: Sequence[Item],
    jobs: int,
    give_up: Callable[[Item], Result],
) -> Generator[tuple[Item, Result], None, None]:
    """Do the work on each item, and yield the results as they come.

    `give_up` makes the result for an item that killed its process every time.
    """
    waiting = deque(range(len(items)))
    deaths: Counter[int] = Counter()
    processes: list[_GradingProcess[Item, Result]] = []
    idle: list[Any] = []
    busy: dict[Any, int] = {}
    free_cores = cores() if jobs == len(cores()) <= len(items) else []
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                if not idle:
                    # A signal waits until the new process has its own handlers, and is listed.
                    _block_signals(True)
                    try:
                        processes.append(
                            _GradingProcess(work, free_cores.pop() if free_cores else None)
                        )
                    finally:
                        _block_signals(False)
                    idle.append(processes[-1].connection)
                connection = idle.pop()
                busy[connection] = waiting.popleft()
                with suppress(OSError):
                    connection.send(items[busy[connection]])
            ready: list[Any] = wait(list(busy))
            for connection in ready:
                number = busy.pop(connection)
                try:
                    result = connection.recv()
                except (EOFError, OSError):
                    deaths[number] += 1
                    if deaths[number] < _TRIES:
                        waiting.appendleft(number)
                        continue
                    result = give_up(items[number])
                else:
                    idle.append(connection)
                if isinstance(result, GraderError):
                    raise result
                yield items[number], result
    finally:
        _stop(processes, busy)


def _stop(processes: Sequence[_GradingProcess[Any, Any]], busy: Container[Any]) -> None:
    """End every process, giving each a moment to remove its files."""
    for worker in processes:
        with suppress(OSError):
            worker.connection.send(None)
        # On Windows this would kill outright, and leave the scratch folder behind.
        if worker.connection in busy and sys.platform != "win32":
            worker.process.terminate()
    until = time.monotonic() + _SECONDS_TO_TIDY_UP
    for worker in processes:
        worker.process.join(max(0, until - time.monotonic()))
        worker.process.kill()
        worker.process.join()
        worker.connection.close()


def _serve(work: PoolWork[Any, Any], connection: Any, core: int | None) -> None:
    """Work on the items that the parent sends, until it says to stop or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Syntax trees are many small objects, and collecting after every 700 finds almost nothing.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if sys.platform == "linux" and core is not None:
        # This process, its worker and their child take turns, and share a cache if they stay put.
        with suppress(OSError):
            os.sched_setaffinity(0, {core})
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        try:
            signal.signal(signal.SIGTERM, _interrupt)
            # Begun while signals are blocked, so that they all go to the main thread.
            threading.Thread(target=_stop_with_parent, daemon=True).start()
            _block_signals(False)
            while (item := connection.recv()) is not None:
                try:
                    connection.send(work(item))
                except GraderError as error:
                    connection.send(error)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
    work.close()


def _block_signals(blocked: bool) -> None:
    if sys.platform != "win32":
        how = signal.SIG_BLOCK if blocked else signal.SIG_UNBLOCK
        signal.pthread_sigmask(how, {signal.SIGINT, signal.SIGTERM})


def _interrupt(*_: object) -> None:
    """Tidy up undisturbed, but not for long: the alarm ends the process whatever it is doing."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_SECONDS_TO_TIDY_UP)
    raise KeyboardInterrupt


def _stop_with_parent() -> None:
    """Wait for the parent to die, and then end this process too."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
