"""This module starts Python for tests that call `subprocess`, as no confined process can.

The tests' process asks for a program over a pipe (`child/suites/starting.py`). The program runs
confined as a student's process (`child/suites/program.py`), and its streams are relayed from here.
Messages are lines of JSON, in which bytes travel as Latin-1 text.
"""

import json
import os
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from time import monotonic
from typing import Any

from grader.common.errors import SandboxFault
from grader.sandbox.job import MB, Ending, Job, Replies
from grader.sandbox.process import CHUNK_BYTES, Process, ProcessEnd, Usage
from grader.sandbox.replies import observe
from grader.sandbox.scratch import Scratch
from grader.sandbox.watch import watch

# Starts a program's process, given its command and the descriptors of its three streams.
Launcher = Callable[[dict[str, Any], Sequence[int]], Process]

MOST_AT_ONCE = 8
# All of a suite's programs together may last this many times the limit on one's waiting.
_TIMES_THE_WALL = 20
_MOST_ASKED_BYTES = 256 * MB
_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)
_LONGEST_LOOK = 0.1
_SECONDS_TO_START, _SECONDS_TO_END = 0.02, 10


class WrappedProcess(Process):
    """A `WrappedProcess` adds to another, `inner`, which does whatever is not overridden."""

    def __init__(self, inner: Process) -> None:
        self.inner = inner
        self.pid, self.replies, self.printed = inner.pid, inner.replies, inner.printed
        self._reply_room = inner._reply_room

    def collect(self, seconds: float) -> bool:
        return self.inner.collect(seconds)

    def usage(self) -> Usage:
        return self.inner.usage()

    def finish(self) -> ProcessEnd:
        return self.inner.finish()


class ProgramService:
    """A `ProgramService` starts the programs that one run of a suite asks for.

    Each of `launchers` can have one program running at a time.

    The tests' process is to be given `pipes`. `job` has the limits of each program.
    """

    def __init__(self, launchers: Sequence[Launcher], job: Job, scratch: Scratch) -> None:
        self.job, self.scratch = job, scratch
        self._launchers = launchers
        self._free = list(launchers)
        self._programs: dict[int, _StartedProgram] = {}
        self.needs_another_launcher = False
        self.fault: Exception | None = None
        (from_us, to_tests), (from_tests, to_us) = os.pipe(), os.pipe()
        self.pipes = (from_us, to_us)
        self._outgoing = open(to_tests, "wb")  # noqa: SIM115
        self._sending = threading.Lock()
        self._listener = _on_a_thread(self._listen, from_tests)

    @property
    def is_busy(self) -> bool:
        return len(self._free) < len(self._launchers)

    @property
    def cpu(self) -> float:
        """Return the CPU time of the programs that came to an end by themselves."""
        return sum(program.cpu for program in self._programs.values())

    def close(self) -> None:
        """End every program, once the tests' process has ended."""
        self._listener.join(_SECONDS_TO_END)
        for program in list(self._programs.values()):
            program.send_signal(_KILL)
            program.thread.join()
        with suppress(OSError):
            self._outgoing.close()

    def tell(self, *message: Any) -> None:
        with self._sending, suppress(OSError):
            self._outgoing.write(json.dumps(message).encode() + b"\n")
            self._outgoing.flush()

    def release(self, launcher: Launcher) -> None:
        self._free.append(launcher)

    def _listen(self, descriptor: int) -> None:
        """Obey the tests' messages. A bad one, which a student may have sent, ends the service."""
        room = _MOST_ASKED_BYTES
        bad_message = (ValueError, TypeError, LookupError, OverflowError, RecursionError)
        with open(descriptor, "rb") as incoming, suppress(*bad_message):
            while line := incoming.readline(room):
                room -= len(line)
                self._obey(json.loads(line))

    def _obey(self, message: Any) -> None:
        match message:
            case ["start", int(number), dict(command)] if number not in self._programs:
                self._start(number, command)
            case ["input", int(number), str(text)]:
                self._programs[number].typed.put(text.encode("latin-1"))
            case ["signal", int(number), int(which)]:
                self._programs[number].send_signal(which)
            case _:
                raise ValueError("unknown message")

    def _start(self, number: int, command: dict[str, Any]) -> None:
        for program in self._programs.values():
            if program.is_killed:
                program.thread.join()
        spent = sum(program.spent + _SECONDS_TO_START for program in self._programs.values())
        if spent > _TIMES_THE_WALL * self.job.limits.wall:
            self.tell("refused", number, f"its programs have already run for {spent:.0f} s")
        elif self._free:
            self._programs[number] = _StartedProgram(self, number, self._free.pop(), command)
            self.tell("started", number)
        elif len(self._launchers) < MOST_AT_ONCE:
            self.needs_another_launcher = True
        else:
            self.tell("refused", number, f"{MOST_AT_ONCE} programs are running already")


class ServedProcess(WrappedProcess):
    """A `ServedProcess` counts as busy while a program that it started runs, and pays for it."""

    def __init__(self, inner: Process, service: ProgramService) -> None:
        super().__init__(inner)
        self._service = service

    def collect(self, seconds: float) -> bool:
        service = self._service
        return self.inner.collect(seconds) or service.needs_another_launcher or bool(service.fault)

    def usage(self) -> Usage:
        usage = self.inner.usage()
        return replace(usage, idle=0.0) if self._service.is_busy else usage

    def finish(self) -> ProcessEnd:
        try:
            ended = self.inner.finish()
        finally:
            self._service.close()
        if self._service.fault:
            raise SandboxFault(f"a program could not be run: {self._service.fault}")
        return replace(ended, cpu=ended.cpu + self._service.cpu)


class _StartedProgram(WrappedProcess):
    """A `_StartedProgram` holds one run of Python to the job's limits, on a thread of its own.

    `spent` is the time that it has worked or waited, without any wait for a core. The tests'
    time-outs go by that, so that they do not depend on the machine's load.
    """

    def __init__(
        self, service: ProgramService, number: int, launcher: Launcher, command: dict[str, Any]
    ) -> None:
        self._service, self._number = service, number
        # An empty item closes its standard input.
        self.typed: SimpleQueue[bytes] = SimpleQueue()
        self.spent = self.cpu = self._waited = 0.0
        self.is_killed = False
        self._is_running = False
        self._signals: list[int] = []
        self._signalling = threading.Lock()
        self._room = service.job.limits.result
        self._status = 0
        self._looked, self._cpu_when_ready = monotonic(), 0.0
        self.thread = _on_a_thread(self._run, launcher, command)

    def send_signal(self, which: int) -> None:
        """Signal the program. It is not reaped until `finish`, so its id can be no other's."""
        with self._signalling:
            self.is_killed |= which == _KILL
            self._signals.append(which)
            if self._is_running:
                with suppress(OSError):
                    os.kill(self.pid, which)

    def usage(self) -> Usage:
        usage, now = self.inner.usage(), monotonic()
        if self.replies:
            self._waited += usage.idle * min(now - self._looked, _LONGEST_LOOK)
            self.spent = max(self.spent, usage.cpu - self._cpu_when_ready + self._waited)
            self._service.tell("spent", self._number, self.spent)
        else:
            self._cpu_when_ready = usage.cpu
        self._looked = now
        return usage

    def finish(self) -> ProcessEnd:
        with self._signalling:
            self._is_running = False
        ended = self.inner.finish()
        self._status = ended.status
        return ended

    def _run(self, launcher: Launcher, command: dict[str, Any]) -> None:
        (its_input, our_input), *outputs = os.pipe(), os.pipe(), os.pipe()
        pipes = [its_input, *(writing for _, writing in outputs)]
        _on_a_thread(self._type, our_input)
        relays = [_on_a_thread(self._relay, n, pipe[0]) for n, pipe in enumerate(outputs, 1)]
        try:
            replies = self._watch(launcher, command, pipes)
        except Exception as error:
            # One that is ended at once may not have said that it is ready.
            if not (self._signals and isinstance(error, SandboxFault) and self._status):
                self._service.fault = error
            replies = None
        self.typed.put(b"")
        for relay in relays:
            # Without seccomp, a process that it started may still hold the pipe.
            relay.join(_SECONDS_TO_END)
        self._service.release(launcher)
        if not self._service.fault:
            self._service.tell("ended", self._number, self._status, *self._ending(replies))

    def _watch(self, launcher: Launcher, command: dict[str, Any], pipes: list[int]) -> Replies:
        try:
            WrappedProcess.__init__(self, launcher({**command, "number": self._number}, pipes))
        finally:
            for descriptor in pipes:
                os.close(descriptor)
        with self._signalling:
            self._is_running, early = True, [*self._signals]
        for which in early:
            self.send_signal(which)
        return watch(self, self._service.job, self._service.scratch)

    def _ending(self, replies: Replies | None) -> tuple[Any, Any]:
        """Return the limit that the program met and the exception that ended it, if any."""
        job = self._service.job
        if self._room < 0:
            return (Ending.OUTPUT, job.limits.too_much_output), None
        if replies is None:
            return None, None
        if replies.ending is not Ending.FINISHED:
            return (replies.ending, replies.detail), None
        self.cpu = 0.0 if self._signals else replies.cpu
        error = observe(replies, job).load_error
        return None, error and [error.types, error.message, [], error.module]

    def _type(self, descriptor: int) -> None:
        with suppress(OSError), open(descriptor, "wb") as stream:
            while data := self.typed.get():
                stream.write(data)
                stream.flush()

    def _relay(self, stream: int, descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as pipe:
            while data := pipe.read(CHUNK_BYTES):
                self._room -= len(data)
                if self._room < 0:
                    self.send_signal(_KILL)
                    return
                self._service.tell("output", self._number, stream, data.decode("latin-1"))


def _on_a_thread(work: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
