"""This module acts as `python ARGUMENTS`, in a confined process that a test asked for."""

from __future__ import annotations

import atexit
import builtins
import gc
import io
import json
import os
import random
import runpy
import signal
import sys
import threading
import traceback
import types
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..loading import describe_error
from .survey import FileWatch

# What a terminal takes for the end of input, after which more can still be typed.
END_OF_INPUT = b"\x04"
_CHUNK_BYTES = 2**16
_MAIN_THREAD = threading.main_thread()


def serve(request: dict[str, Any], _: Any, reply: Callable[..., None]) -> float:
    """Run the command, and exit with its status. With no command, only prove the worker ready."""
    command = request["command"]
    if command is None:
        return 0.0
    _connect(request["pipes"], command)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    status = 0
    try:
        _prepare(command)
        _run(command["how"], command["arguments"], vars(main))
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
        if not isinstance(leaving.code, (int, type(None))):
            print(leaving.code, file=sys.stderr)
    except BaseException as error:
        status = 1
        reply("load_error", describe_error(error))
        _show(error)
    _shut_down(vars(main))
    os._exit(status & 0xFF)


def _connect(pipes: list[int], command: dict[str, Any]) -> None:
    """Make the standard streams those that the test holds the other ends of."""
    typed, output, errors = pipes
    for descriptor, standard in ((typed, 0), (output, 1), (errors, 2)):
        os.dup2(output if standard == 2 and command["merged"] else descriptor, standard)
    raw: list[Any] = [io.FileIO(0, "r", False), io.FileIO(1, "w", False), io.FileIO(2, "w", False)]
    if command["terminal"]:
        screen = _TerminalOutput()
        raw = [_TerminalInput(screen, errors), screen, screen]
    at_once = command["unbuffered"] or command["terminal"]
    sys.stdin = io.TextIOWrapper(io.BufferedReader(raw[0]), "utf-8")
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(stream, "utf-8", "backslashreplace", write_through=unbuffered)
        for stream, unbuffered in ((raw[1], at_once), (raw[2], True))
    )
    vars(sys).update(__stdin__=sys.stdin, __stdout__=sys.stdout, __stderr__=sys.stderr)
    vars(builtins)["input"] = _input


def _prepare(command: dict[str, Any]) -> None:
    if command["survey"]:
        FileWatch(os.getcwd())
    os.chdir(command["folder"])
    os.environ.update(command["environment"])
    atexit._clear()
    with suppress(ValueError):
        signal.signal(signal.SIGINT, signal.default_int_handler)
    # Each run draws other numbers, as it would anywhere, but always the same ones.
    random.seed(command["number"])
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(command["number"])


def _run(how: str, arguments: list[str], names: dict[str, Any]) -> None:
    target = arguments[0]
    sys.argv = list(arguments)
    sys.path.insert(0, os.getcwd() if how else os.path.dirname(os.path.abspath(target)))
    if how == "-m":
        vars(runpy)["_run_module_as_main"](target)
    elif how == "-c":
        sys.argv[0] = how
        exec(compile(target, "<string>", "exec", dont_inherit=True), names)
    else:
        try:
            with open(target, "rb") as script:
                source = script.read()
        except OSError as error:
            print(f"python: can't open file {target!r}: {error.strerror}", file=sys.stderr)
            sys.exit(2)
        names["__file__"] = os.path.abspath(target)
        exec(compile(source, target, "exec", dont_inherit=True), names)


def _show(error: BaseException) -> None:
    """Print the traceback as Python would, without this module's frames."""
    entry = error.__traceback__
    while entry and entry.tb_frame.f_globals is globals():
        entry = entry.tb_next
    with suppress(Exception):
        traceback.print_exception(type(error), error, entry)


def _shut_down(names: dict[str, Any]) -> None:
    """Do what Python does at exit, so that a file which was never closed is still written."""
    with suppress(BaseException):
        for thread in threading.enumerate():
            if not thread.daemon and thread not in (threading.current_thread(), _MAIN_THREAD):
                thread.join()
        atexit._run_exitfuncs()
    for name in reversed(list(names)):
        names[name] = None
    for stream in (*gc.get_objects(), sys.stdout, sys.stderr):
        if issubclass(type(stream), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
            with suppress(Exception):
                stream.flush()


def _input(prompt: object = "") -> str:
    sys.stdout.write(str(prompt))
    sys.stdout.flush()
    line: str = sys.stdin.readline()
    if not line:
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")


class _TerminalOutput(io.FileIO):
    """This stream writes a program's output as a terminal would, and counts its bytes."""

    def __init__(self) -> None:
        super().__init__(1, "w", closefd=False)
        self.written = 0

    def write(self, data: Any) -> int:
        size = super().write(data)
        self.written += size
        return size


class _TerminalInput(io.RawIOBase):
    """This stream gives a program its input a line at a time, as a terminal would.

    Before it waits, it reports on `reports` how many bytes have been typed and shown. So the test
    knows that the program has said all that it will, and need not sit out a time-out to be sure.
    """

    def __init__(self, screen: _TerminalOutput, reports: int) -> None:
        self._screen, self._reports = screen, reports
        self._unread, self._typed = b"", 0

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            report = json.dumps([self._typed, self._screen.written])
            os.write(self._reports, f"{report}\n".encode())
            self._unread = os.read(0, _CHUNK_BYTES)
            self._typed += len(self._unread)
        if self._unread.startswith(END_OF_INPUT):
            self._unread = self._unread[1:]
            return 0
        line = b"".join(self._unread.partition(b"\n")[:2])[: len(buffer)]
        buffer[: len(line)], self._unread = line, self._unread[len(line) :]
        return len(line)
