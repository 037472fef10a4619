"""This module provides what checks import from check50, so that they run as tests without it.

A program runs as if at a terminal: its output and errors are one stream, and lines end in CR LF.
"""

from __future__ import annotations

import codecs
import functools
import hashlib
import importlib.util
import inspect
import json
import numbers
import os
import re
import sys
import types
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from ..cleaning import empty_folder
from .commands import read_line
from .program import END_OF_INPUT
from .starting import KILL, Programs

# A program that goes on working has its output looked at this often, in its own seconds.
_SECONDS_TO_SETTLE = 0.25
_SHOWN_CHARACTERS = 300
_LOG_LINES = 8

# Each entry of the working folder: a file's content, a link's target, or None for a folder.
Snapshot = dict[str, Any]


class EOF(Exception):
    """`EOF` stands for the end of input or of output."""


class Failure(AssertionError):
    def __init__(self, rationale: str, help: str | None = None) -> None:
        super().__init__("\n".join(map(str, filter(None, [rationale, help]))))
        self.payload = {"rationale": rationale, "help": help}


class Mismatch(Failure):
    def __init__(self, expected: Any, actual: Any, help: str | None = None) -> None:
        super().__init__(f"expected {_quoted(expected)}, not {_quoted(actual)}", help)


class Missing(Failure):
    def __init__(self, missing_item: Any, collection: Any, help: str | None = None) -> None:
        super().__init__(f"did not find {_quoted(missing_item)} in {_quoted(collection)}", help)


class Checks:
    """`Checks` runs the checks of one file in `folder`, and keeps what each left behind."""

    def __init__(self, programs: Programs, folder: str) -> None:
        self._programs, self._folder = programs, Path(folder)
        self.log: list[str] = []
        self._at_first: Snapshot | None = None
        self._needed: set[str] = set()
        # For each check that has run, what it returned and left behind, or None if it failed.
        self._results: dict[str, tuple[Any, Snapshot] | None] = {}

    def provide(self) -> None:
        Run.checks, Run.programs = self, self._programs
        errors = {error.__name__: error for error in (EOF, Failure, Mismatch, Missing)}
        own = ("check", "exists", "hash", "hidden", "import_checks", "include")
        package = _module("check50", **errors, **{name: getattr(self, name) for name in own})
        vars(package).update(
            __path__=[],
            run=Run,
            log=self.log.append,
            data=lambda **_: None,
            regex=_module("check50.regex", decimal=_decimal),
            py=_module("check50.py", append_code=_append, compile=_compile, import_=self._import),
        )
        _module("pexpect", EOF=EOF, exceptions=_module("pexpect.exceptions", EOF=EOF))

    def check(self, dependency: Any = None, timeout: int = 60, max_log_lines: int = 100) -> Any:
        """Make a test of a check. The rubric's limits take the place of its `timeout`."""
        if dependency:
            self._needed.add(dependency.__name__)

        def decorate(function: Callable[..., Any]) -> Any:
            def test() -> None:
                self._run(function, dependency)

            test.__name__, test.__doc__ = function.__name__, function.__doc__
            vars(test).update(__test__=True, __title__=function.__doc__, __check__=True)
            vars(test)["__hide_errors__"] = getattr(function, "__hide_errors__", "")
            return test

        return decorate

    def _run(self, function: Callable[..., Any], dependency: Any) -> None:
        """Run a check in the folder that its dependency left."""
        folder = self._programs.folder.path
        if self._at_first is None:
            self._at_first = _snapshot(folder)
        if dependency and dependency.__name__ not in self._results:
            with suppress(Failure):
                dependency()
        self._results[function.__name__] = None
        before = self._results[dependency.__name__] if dependency else (None, self._at_first)
        if before is None:
            raise Failure(f'It needs "{dependency.__doc__ or dependency.__name__}" to pass first.')
        _restore(folder, before[1])
        self.log.clear()
        try:
            state = function(*before[:1] if inspect.signature(function).parameters else ())
        except Failure as failure:
            failure.args = ("\n".join([*failure.args, *self.log[-_LOG_LINES:]]),)
            raise
        finally:
            for running in self._programs.recent:
                running.send_signal(KILL)
                with suppress(AssertionError):
                    running.wait(None)
        is_needed = function.__name__ in self._needed
        self._results[function.__name__] = state, _snapshot(folder) if is_needed else {}

    def hidden(self, failure_rationale: str) -> Any:
        def decorate(function: Callable[..., Any]) -> Any:
            @functools.wraps(function)
            def hiding(*arguments: Any) -> Any:
                try:
                    return function(*arguments)
                except Failure:
                    raise Failure(failure_rationale) from None
                finally:
                    self.log.clear()

            vars(hiding)["__hide_errors__"] = failure_rationale
            return hiding

        return decorate

    def exists(self, *paths: str) -> None:
        for path in paths:
            if not os.path.lexists(path):
                raise Failure(f"{path} not found")

    def hash(self, file: str) -> str:
        self.exists(file)
        with open(file, "rb") as stream:
            return hashlib.sha256(stream.read()).hexdigest()

    def include(self, *paths: str) -> None:
        for path in (self._folder / name for name in paths):
            for file in filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]:
                self._programs.folder.write(str(file.relative_to(path.parent)), file.read_bytes())

    def import_checks(self, path: str) -> Any:
        folder = (self._folder / path).resolve()
        spec: Any = importlib.util.spec_from_file_location(folder.name, folder / "checks.py")
        module = sys.modules[folder.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def _import(self, path: str) -> Any:
        self.exists(path)
        try:
            return importlib.import_module(Path(path).stem)
        except Exception as error:
            raise Failure(str(error)) from error


class Run:
    """A `Run` talks with a program, as `check50.run` does.

    Time-outs count the program's own time.
    """

    checks: ClassVar[Checks]
    programs: ClassVar[Programs]

    def __init__(self, command: str, env: Any = None) -> None:
        self.checks.log.append(f"running {command}")
        self._unread, self._reports = "", b""
        self._typed = self._shown = 0
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        read = read_line(command)
        if read.files or read.typed:
            raise PermissionError(f"a check cannot redirect a program's streams: {command}")
        environment = {**os.environ, **(env or {})}
        self._running = self.programs.start(
            read, self._show, environment=environment, terminal=True
        )

    def stdin(self, line: Any, str_line: Any = None, prompt: bool = True, timeout: int = 3) -> Run:
        self.checks.log.append(f"sending input {_quoted(str_line or line)}")
        if prompt and not self._expect(re.compile(".+", re.DOTALL), timeout):
            raise Failure("expected prompt for input, found none")
        data = END_OF_INPUT if line is EOF else f"{line}\n".encode()
        self._typed += len(data)
        self._running.type(data)
        return self

    def stdout(
        self,
        output: Any = None,
        str_output: Any = None,
        regex: bool = True,
        timeout: int = 3,
        show_timeout: bool = False,
    ) -> Any:
        if output is None:
            return self._until_it_exits(timeout).lstrip("\n")
        if output is EOF:
            if rest := self._until_it_exits(timeout):
                raise Mismatch(EOF, rest)
            return self
        output = output.read() if hasattr(output, "read") else output
        text = str(output).replace("\n", "\r\n")
        is_number = isinstance(output, numbers.Number)
        pattern = _decimal(output) if is_number else text if regex else re.escape(text)
        if not self._expect(re.compile(pattern, re.DOTALL), timeout):
            failure = Missing if self._running.status is None else Mismatch
            raise failure(output if str_output is None else str_output, self._take())
        return self

    def reject(self, timeout: int = 1) -> Run:
        self._running.wait(timeout, self._is_asking)
        if self._running.status is not None:
            raise Failure("expected program to reject input, but it did not")
        return self

    def exit(self, code: int | None = None, timeout: int = 5) -> Any:
        self._until_it_exits(timeout)
        status = self._running.status
        if code is not None and status != code:
            raise Failure(f"expected exit code {code}, not {status}")
        return status if code is None else self

    def kill(self) -> Run:
        self._running.send_signal(KILL)
        return self

    def _show(self, stream: int, data: bytes) -> None:
        """Take in output or, on the second stream, a report of `program._TerminalInput`."""
        if stream == 1:
            self._shown += len(data)
            self._unread += self._decode(data).replace("\n", "\r\n")
        else:
            self._reports = b"\n".join((self._reports + data).split(b"\n")[-2:])

    def _is_asking(self) -> bool:
        """Return whether the program waits for more input, and all of its output has arrived."""
        with suppress(ValueError, TypeError, RecursionError):
            typed, shown = json.loads(self._reports.rpartition(b"\n")[0])
            return bool(typed == self._typed and shown <= self._shown)
        return False

    def _expect(self, pattern: re.Pattern[str], timeout: float) -> bool:
        """Read up to the end of the first match, once the program has paused."""
        deadline = self._running.spent + timeout
        while True:
            has_paused = self._running.wait(min(timeout, _SECONDS_TO_SETTLE), self._is_asking)
            with self.programs.changed:
                if found := pattern.search(self._unread):
                    self._unread = self._unread[found.end() :]
            if found or has_paused or self._running.spent >= deadline:
                return bool(found)

    def _until_it_exits(self, timeout: float) -> str:
        self._running.wait(timeout, self._is_asking)
        if self._running.status is None:
            raise Failure("timed out while waiting for program to exit")
        return self._take()

    def _take(self) -> str:
        with self.programs.changed:
            text, self._unread = self._unread, ""
        return text.replace("\r\n", "\n")


def _snapshot(folder: str) -> Snapshot:
    """Copy all that a folder holds. No link is followed, since one may lead to an answer."""
    entries: Snapshot = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            if path.is_symlink():
                entries[str(path)] = os.readlink(path)
            else:
                entries[str(path)] = None if path.is_dir() else path.read_bytes()
    return entries


def _restore(folder: str, entries: Snapshot) -> None:
    os.chdir(folder)
    empty_folder(folder)
    for path, content in entries.items():
        if content is None:
            os.mkdir(path)
        elif isinstance(content, str):
            os.symlink(content, path)
        else:
            Path(path).write_bytes(content)


def _module(name: str, **members: Any) -> types.ModuleType:
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members)
    return module


def _decimal(number: Any) -> str:
    """Return a pattern that matches exactly this number, and none that has it as a part."""
    text = str(number)
    return ("" if text.startswith("-") else r"(?<![\d-])") + re.escape(text) + r"(?!\.?\d)"


def _append(original: str, codefile: str) -> None:
    with open(codefile) as code, open(original, "a") as stream:
        stream.write(f"\n{code.read()}")


def _compile(file: str) -> None:
    try:
        compile(Path(file).read_bytes(), file, "exec")
    except (SyntaxError, ValueError) as error:
        raise Failure(f"{type(error).__name__} raised while compiling {file}: {error}") from None


def _quoted(value: Any) -> str:
    return "EOF" if value is EOF else repr(str(value)[:_SHOWN_CHARACTERS])
