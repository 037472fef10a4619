"""This module lets tests start Python with `subprocess`, through `sandbox/programs.py`."""

from __future__ import annotations

import inspect
import json
import os
import signal
import stat
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, ClassVar

from .commands import Command, read_line, read_words
from .folder import WorkingFolder
from .surroundings import CURRENT_TEST
from .survey import FileWatch

KILL = getattr(signal, "SIGKILL", signal.SIGTERM)
_BYTES_KEPT = 1_000
_CHUNK_BYTES = 2**16
_REAL_POPEN: Any = subprocess.Popen
# Tests may patch the modules that these come from.
_open, _to_json, _from_json = open, json.JSONEncoder().encode, json.JSONDecoder().decode


class LimitMet(AssertionError):
    """This exception says that a program met one of the rubric's limits: which one, and how."""


class Programs:
    """`Programs` starts programs for the tests. `recent` has those of the test that is running."""

    def __init__(self, pipes: list[int], folder: WorkingFolder) -> None:
        self.folder = folder
        self.changed = threading.Condition()
        self.recent: list[RunningProgram] = []
        self.started = 0
        self.survey: FileWatch | None = None
        self._pipes = pipes
        self._outgoing = open(pipes[1], "wb")  # noqa: SIM115
        self._sending = threading.Lock()
        self._running: dict[int, RunningProgram] = {}

    def install(self) -> None:
        Popen.programs = self
        vars(subprocess)["Popen"] = Popen
        vars(os)["system"] = _system
        # The backport of Python 3's module, which older autograders import.
        sys.modules.setdefault("subprocess32", subprocess)

    def start(
        self,
        command: Command,
        show: Callable[[int, bytes], None],
        *,
        folder: Any = None,
        environment: Mapping[Any, Any] | None = None,
        terminal: bool = False,
    ) -> RunningProgram:
        """Have the grading process start a program, and wait until it has.

        `show` gets each piece of output with its descriptor, and then nothing, at the end.
        """
        folder = self.folder.to_start_in(folder)
        first, *rest = command.arguments
        first = first if command.how else self.folder.find_script(first, folder)
        if self.survey and command.how != "-c":
            script = first.replace(".", os.sep) + ".py" if command.how else first
            self.survey.record("started", self.survey.relative(os.path.join(folder, script)))
        variables = {os.fsdecode(k): os.fsdecode(v) for k, v in (environment or os.environ).items()}
        variables.pop(CURRENT_TEST, None)
        request = {
            "how": command.how,
            "arguments": [first, *(self.folder.hand_over(word, folder) for word in rest)],
            "folder": folder,
            "environment": variables,
            "unbuffered": command.unbuffered or bool(variables.get("PYTHONUNBUFFERED")),
            "merged": command.merged or terminal,
            "terminal": terminal,
            "survey": bool(self.survey),
        }
        with self.changed:
            if not self.started:
                _on_a_thread(self._listen)
            running = self._running[self.started] = RunningProgram(self, self.started, show)
            running.given += os.fsencode(" ".join([*rest, ""]))
            self.started += 1
        self.recent.append(running)
        self.send("start", running.number, request)
        with self.changed:
            self.changed.wait_for(lambda: running.has_started or running.refusal)
        if running.refusal:
            raise PermissionError(f"the test cannot start another program: {running.refusal}")
        return running

    def send(self, *message: Any) -> None:
        with self._sending:
            self._outgoing.write(_to_json(message).encode() + b"\n")
            self._outgoing.flush()

    def _listen(self) -> None:
        with _open(self._pipes[0], "rb") as incoming:
            for line in incoming:
                kind, number, *parts = _from_json(line.decode())
                with self.changed:
                    self._running[number].hear(kind, *parts)
                    self.changed.notify_all()


class RunningProgram:
    """A `RunningProgram` follows a program that a test started.

    `spent` is the program's time, without any wait for a core. Once it has ended it has a `status`,
    and perhaps the `limit` that it met or its `error`. `given` is the start of its arguments and
    its input, and `printed` is the start of its output.
    """

    def __init__(self, programs: Programs, number: int, show: Callable[[int, bytes], None]) -> None:
        self._programs, self.number, self._show = programs, number, show
        self.has_started, self.refusal = False, ""
        self.spent = 0.0
        self.status: int | None = None
        self.limit: list[str] | None = None
        self.error: list[Any] | None = None
        self.given = self.printed = b""

    def hear(self, kind: str, *parts: Any) -> None:
        if kind == "started":
            self.has_started = True
        elif kind == "refused":
            self.refusal = parts[0]
        elif kind == "spent":
            self.spent = parts[0]
        elif kind == "output":
            data = parts[1].encode("latin-1")
            if parts[0] == 1:
                self.printed = (self.printed + data)[:_BYTES_KEPT]
            self._show(parts[0], data)
        else:
            for stream in (1, 2):
                self._show(stream, b"")
            self.status, self.limit, self.error = parts

    def type(self, data: bytes) -> None:
        """Add to the program's standard input, or close it if `data` is empty."""
        self.given = (self.given + data)[:_BYTES_KEPT]
        self._programs.send("input", self.number, data.decode("latin-1"))

    def send_signal(self, which: int) -> None:
        self._programs.send("signal", self.number, int(which))

    def wait(self, seconds: float | None, until: Callable[[], bool] = bool) -> bool:
        """Wait for the program's end or for `until`. Return False if `seconds` run out first."""
        deadline = self.spent + (float("inf") if seconds is None else seconds)
        with self._programs.changed:
            while self.status is None and not until():
                if self.spent >= deadline:
                    return False
                self._programs.changed.wait()
        if self.limit:
            raise LimitMet(*self.limit)
        return True


class Popen(_REAL_POPEN):  # type: ignore[misc]
    """This class replaces `subprocess.Popen`, and copies real pipes to and from the program's."""

    programs: ClassVar[Programs]

    def _execute_child(self, *given: Any, **named: Any) -> None:
        asked = inspect.signature(_REAL_POPEN._execute_child).bind(self, *given, **named).arguments
        words = asked["args"]
        words = [words] if isinstance(words, (str, bytes, os.PathLike)) else words
        words = [os.fsdecode(word) for word in words]
        command = read_line(words[0]) if asked["shell"] else read_words(words)
        ends = [asked[name] for name in ("p2cread", "c2pwrite", "errwrite")]
        command.merged |= ends[2] == ends[1] != -1
        streams = [None if end == -1 else _copy_of(end) for end in ends]
        pipes = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")
        self._close_pipe_fds(*(asked[name] for name in pipes))
        for number, (path, mode) in command.files.items():
            _close(streams[number])
            streams[number] = self.programs.folder.redirect(path, mode, asked["cwd"])
        outputs = {number: _ProgramStream(streams[number] or os.dup(number)) for number in (1, 2)}
        self._running = self.programs.start(
            command,
            lambda number, data: outputs[number].write(data),
            folder=asked["cwd"],
            environment=asked["env"],
        )
        self.pid = -1
        _on_a_thread(_copy_input, command.typed, streams[0], self._running)

    def poll(self) -> int | None:
        self._running.wait(0)
        self.returncode = self._running.status
        return self._running.status

    def wait(self, timeout: float | None = None) -> int | None:
        if not self._running.wait(timeout):
            raise subprocess.TimeoutExpired(self.args, timeout or 0)
        return self.poll()

    def communicate(self, input: Any = None, timeout: float | None = None) -> Any:
        """Communicate as usual, but let a time-out go by the program's own time, not by load."""
        started, left = self._running.spent, timeout
        while True:
            try:
                return super().communicate(input, left)
            except subprocess.TimeoutExpired as expired:
                expired.timeout = timeout = timeout or 0
                input, left = None, timeout - (self._running.spent - started)
                if left <= 0:
                    raise

    def send_signal(self, which: int) -> None:
        self._running.send_signal(which)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(KILL)


class _ProgramStream:
    """This class writes one of a program's streams, so that a full pipe holds up nothing else."""

    def __init__(self, descriptor: int) -> None:
        self._stream = _open(descriptor, "wb")
        self.write: Callable[[bytes], Any] = self._write
        if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
            waiting: SimpleQueue[bytes] = SimpleQueue()
            self.write = waiting.put
            _on_a_thread(self._drain, waiting)

    def _drain(self, waiting: SimpleQueue[bytes]) -> None:
        while not self._stream.closed:
            self._write(waiting.get())

    def _write(self, data: bytes) -> None:
        with suppress(OSError):
            if data:
                self._stream.write(data)
                self._stream.flush()
            else:
                self._stream.close()


def _copy_input(typed: bytes | None, descriptor: int | None, running: RunningProgram) -> None:
    if typed:
        running.type(typed)
    elif descriptor is not None:
        with suppress(OSError):
            while data := os.read(descriptor, _CHUNK_BYTES):
                running.type(data)
    _close(descriptor)
    running.type(b"")


def _copy_of(end: Any) -> int:
    """Return a descriptor of our own for what `Popen` would give the child."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        own = _winapi.GetCurrentProcess()
        copy = _winapi.DuplicateHandle(own, end, own, 0, False, _winapi.DUPLICATE_SAME_ACCESS)
        return msvcrt.open_osfhandle(copy, 0)
    return os.dup(end)


def _close(descriptor: int | None) -> None:
    if descriptor is not None:
        os.close(descriptor)


def _system(line: str) -> int:
    status: int = Popen(line, shell=True).wait() or 0
    return status if os.name == "nt" else -status if status < 0 else status << 8


def _on_a_thread(work: Callable[..., None], *arguments: Any) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()
