"""This module watches which files a suite runs and reads, so that `grader init` need not guess.

The suite runs beside the instructor's own solution. Each sighting is a line of JSON in one file,
which the programs that the tests start also add to: its kind, the file whose code did it, and what.
"""

from __future__ import annotations

import builtins
import json
import os
import runpy
import sys
import types
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import PurePath
from typing import Any

from . import gradescope

_LOG = ".survey"
# A module that uses one of these is there to run tests.
_TOOLS = {"unittest", "pytest", "_pytest", "signal", "subprocess", "gradescope_utils"}


class FileWatch:
    """A `FileWatch` records the files that are used from now on, by their paths in `folder`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder + os.sep
        self._log = os.open(self._folder + _LOG, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._seen: set[tuple[str, str, str]] = set()
        self._absent_modules: list[Any] = []
        sys.addaudithook(self._audit)

    def record(self, kind: str, what: str) -> None:
        sighting = kind, self._running_file(), what
        if what and sighting not in self._seen:
            self._seen.add(sighting)
            os.write(self._log, f"{json.dumps(sighting)}\n".encode())

    def relative(self, path: Any) -> str:
        is_a_path = isinstance(path, (str, bytes, os.PathLike)) and os.fsdecode(path)[:1] != "<"
        full = os.path.abspath(os.fsdecode(path)) if is_a_path else ""
        inside = full[len(self._folder) :] if full.startswith(self._folder) else ""
        return inside.replace(os.sep, "/")

    def stand_in_for_absent_modules(self) -> None:
        """Let a suite that comes with no solution be imported to its end."""
        from unittest import mock

        def find_spec(name: str, package_path: Any, *_: Any) -> ModuleSpec | None:
            importer = next(frame for frame in _frames() if not _is_machinery(frame))
            is_in_a_library = not all(map(self.relative, package_path or ()))
            if is_in_a_library or not self.relative(importer.f_code.co_filename):
                return None
            self.record("lacked", name)
            module = mock.MagicMock(__name__=name)
            self._absent_modules.append(module)
            loader: Any = types.SimpleNamespace(create_module=lambda _: module, exec_module=id)
            return ModuleSpec(name, loader, is_package=True)

        sys.meta_path.append(types.SimpleNamespace(find_spec=find_spec))

    def try_runner(self, script: str) -> None:
        """Run a Gradescope autograder's script, only to hear what it asks of its runner."""
        from unittest import mock

        runner = mock.MagicMock()
        gradescope.provide([], runner)
        discovery = mock.patch("unittest.TestLoader.discover")
        real_open, path = builtins.open, list(sys.path)

        def open_elsewhere(file: Any, mode: str = "r", *more: Any, **named: Any) -> Any:
            return real_open(file if "r" in mode else ".results", mode, *more, **named)

        with (
            suppress(Exception, SystemExit),
            discovery,
            mock.patch("builtins.open", open_elsewhere),
        ):
            runpy.run_path(script, run_name="__main__")
        sys.path[:] = path
        for call in runner.call_args_list:
            if call.kwargs.get("visibility") not in (None, "visible"):
                self.record("runner", "visibility")
            if call.kwargs.get("post_processor"):
                self.record("runner", "post_processor")

    def report(self, items: list[Any]) -> list[Any]:
        """Return every sighting, with the files that wrap a test or use a testing tool."""
        for item in items:
            code = getattr(getattr(item, "function", None), "__code__", None)
            self.record("tool", self.relative(code and code.co_filename))
        for module in [held for held in sys.modules.values() if type(held) is types.ModuleType]:
            file = self.relative(vars(module).get("__file__"))
            if file and any(_package_of(value) in _TOOLS for value in [*vars(module).values()]):
                self.record("tool", file)
        for call in (call for module in self._absent_modules for call in module.mock_calls):
            for argument in (*call.args, *call.kwargs.values()):
                if isinstance(argument, (str, PurePath)) and os.path.isfile(argument):
                    self.record("passed", self.relative(argument))
        with open(self._folder + _LOG) as log:
            return [json.loads(line) for line in log]

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and getattr(arguments[0], "co_name", "") == "<module>":
            self.record("ran", self.relative(arguments[0].co_filename))
        elif event == "sqlite3.connect":
            self.record("read", self.relative(arguments[0]))
        elif event == "open" and not _is_machinery(sys._getframe(1)):
            is_new = arguments[2] & (os.O_TRUNC | os.O_EXCL)
            self.record("wrote" if is_new else "read", self.relative(arguments[0]))

    def _running_file(self) -> str:
        files = (self.relative(frame.f_code.co_filename) for frame in _frames())
        return next(filter(None, files), "")


def _frames() -> Iterator[types.FrameType]:
    """Yield the frames of other modules that are running now, from the innermost."""
    frame: types.FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals is not globals():
            yield frame
        frame = frame.f_back


def _is_machinery(frame: types.FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(("importlib", "_frozen_importlib"))


def _package_of(value: Any) -> str:
    if type(value) is types.ModuleType:
        return value.__name__.partition(".")[0]
    is_defined = isinstance(value, (type, types.FunctionType))
    return str(value.__module__).partition(".")[0] if is_defined else ""
