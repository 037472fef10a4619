"""This module goes through a notebook's steps in order, and reports how each went.

A step is one of the student's cells or one test. `judging/notebook_runs.py` reads the notes.
"""

from __future__ import annotations

import json
import linecache
import os
import sys
import unittest.case
from collections.abc import Callable
from contextlib import suppress
from os import _exit
from symtable import symtable
from typing import Any, NoReturn

from ..loading import Loader, describe_error, piece_name
from ..suites.examiner import Examiner
from ..suites.folder import WorkingFolder
from ..suites.mirrors import is_instance, is_subclass
from .kernel import Kernel
from .names import NamesForTests, NotebookModules, as_main_module
from .settings import Generators, adopt_settings
from .shell import the_shell
from .styles import STYLES, TEST_PREFIX, TestEnding

_LONGEST_TEXT = 1500
# No answer of a student's causes these in the tests' own code.
_FAULTS = (ModuleNotFoundError, PermissionError, SyntaxError)
_WARNING_WORDS = {"warns", "assertWarns", "assertWarnsRegex", "assert_warns", "catch_warnings"}
_LOGGING_WORDS = {"assertLogs", "assertNoLogs"}


def serve(request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> float:
    kind = TwoProcessRun if request["suite"]["isolated"] else OneProcessRun
    kind(request, loader, reply).run()
    return 0.0


class OneProcessRun:
    """This class runs the tests in the notebook's own process, just as their own tool does."""

    def __init__(self, request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> None:
        self._suite, self._reply = request["suite"], reply
        self._start(request, loader)

    def _start(self, request: dict[str, Any], loader: Loader) -> None:
        self._kernel = Kernel(request, loader, self._reply)
        self._names = self._kernel.names

    def run(self) -> None:
        for number, step in enumerate(self._suite["steps"]):
            self._note("began", number)
            if "piece" in step:
                self._note("reported", self._run_cell(step))
            else:
                self._note("reported", self._run_test(number, step))

    def _note(self, kind: str, content: Any = None) -> None:
        self._reply("note", [kind, content, 0.0])

    def _run_cell(self, step: dict[str, Any]) -> dict[str, Any]:
        return dict(json.loads(self._kernel.run_cell(step["piece"], step["seconds"])))

    def _run_test(self, number: int, step: dict[str, Any]) -> dict[str, Any]:
        self._kernel.begin_test(step["seconds"])
        ending = self._try(number, step)
        interrupted, cpu = self._kernel.end_test()
        return {**self._outcome(ending), "interrupted": interrupted, "cpu": cpu}

    def _try(self, number: int, step: dict[str, Any]) -> TestEnding:
        style = next(name for name in STYLES if step.get(name))
        return STYLES[style](f"{TEST_PREFIX}{number}>", step, self._names)

    def _outcome(self, ending: TestEnding) -> dict[str, Any]:
        error, line = ending.error, ending.line[:_LONGEST_TEXT]
        if error is None and not ending.complaint:
            return {"kind": "passed", "score": ending.score, "is_lenient": ending.is_lenient}
        if error is not None and (raised := self._raised_by_the_notebook(error)):
            return {"kind": "raised", "line": line, "raised": raised}
        lines = [ending.complaint]
        if error is not None:
            name = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
            lines.insert(0, name + describe_error(error)[1])
        text = "\n".join(filter(None, lines))[:_LONGEST_TEXT]
        return {
            "kind": "fault" if isinstance(error, _FAULTS) else "wrong",
            "line": line,
            "text": text,
        }

    def _raised_by_the_notebook(self, error: BaseException) -> Any:
        description = describe_error(error)
        return description if description[2] else None


class TwoProcessRun(OneProcessRun):
    """This class runs the tests in this process, and has the student's process run the cells."""

    def _start(self, request: dict[str, Any], loader: Loader) -> None:
        suite, shell = self._suite, the_shell()
        self._link = link = _NotebookExaminer(request, self._note, self._stop)
        self._names = self._own = link.names
        link.ask("listen", *(bool(link.words & some) for some in (_WARNING_WORDS, _LOGGING_WORDS)))
        _link_files(suite["folder"], suite["files"])
        tops = [name.partition("/")[0] for name in suite["files"] if not name.endswith(".py")]
        WorkingFolder(suite["folder"], suite["given"], {}).share(tops)
        NotebookModules(link)
        sys.path.insert(0, suite["folder"])
        link.surroundings.watch()
        shell.user_ns = self._names
        shell.user_module = sys.modules["__main__"] = as_main_module(self._own)
        self._names["get_ipython"] = shell.get_ipython
        vars(unittest.case).update(isinstance=is_instance, issubclass=is_subclass)
        for number, text in enumerate(suite["pieces"]):
            name = piece_name(number)
            linecache.cache[name] = len(text), None, f"{text}\n".splitlines(True), name
        self._settings = ""

    def run(self) -> None:
        super().run()
        self._link.ask("leave")

    def _stop(self, kind: str, detail: object) -> NoReturn:
        self._note(kind, detail)
        self._reply("done")
        _exit(0)

    def _ask_the_kernel(self, operation: str, *arguments: Any, read: Callable[[Any], Any]) -> Any:
        """Ask the student's process, and stop the run if `read` cannot make sense of its answer.

        The student's code may have changed the kernel, so its answer can be anything.
        """
        try:
            return read(self._link.ask(operation, *arguments))
        except BaseException:
            self._stop("stopped", "malformed")

    def _run_cell(self, step: dict[str, Any]) -> dict[str, Any]:
        def read(text: str) -> dict[str, Any]:
            report = dict(json.loads(text))
            self._own.hear_of_cell(list(report.pop("assigned")), list(report.pop("changed")))
            return report

        return dict(self._ask_the_kernel("run_cell", step["piece"], step["seconds"], read=read))

    def _run_test(self, number: int, step: dict[str, Any]) -> dict[str, Any]:
        link, names = self._link, self._own
        for statement in step["given"]:
            names.give(statement)
        link.begin_test()
        names.lacked.clear()
        names.overruled.clear()
        if (settings := self._ask_the_kernel("settings", read=str)) != self._settings:
            adopt_settings(settings)
            self._settings = settings
        self._ask_the_kernel("begin_test", step["seconds"], read=bool)
        names.overruled.update(names.outlasting & _read_first(step))
        overhead = link.overhead
        outcome = self._outcome(self._try(number, step))
        outcome.update(overruled=sorted(names.overruled), crossing=link.overhead - overhead)
        link.left_for_the_notebook = step["leaves"]
        interrupted, cpu = self._ask_the_kernel(
            "end_test", read=lambda pair: (pair[0] is True, float(pair[1]))
        )
        return {**outcome, "interrupted": interrupted, "cpu": cpu}

    def _outcome(self, ending: TestEnding) -> dict[str, Any]:
        outcome = super()._outcome(ending)
        if outcome["kind"] == "wrong" and type(ending.error) is NameError and self._own.lacked:
            return {"kind": "lacking", "text": self._own.lacked[-1]}
        return outcome

    def _raised_by_the_notebook(self, error: BaseException) -> Any:
        return next((told for raised, told in self._link.raised if raised is error), None)


class _NotebookExaminer(Examiner):
    """This end of the link also shares the tests' bindings and random generators."""

    def __init__(self, request: dict[str, Any], *callbacks: Any) -> None:
        super().__init__(request, *callbacks)
        self.names = NamesForTests(self, request["suite"]["answers"], request["suite"]["patches"])
        self.left_for_the_notebook: list[str] = []
        self._generators = Generators()

    def effects(self) -> tuple[Any, ...]:
        left, self.left_for_the_notebook = self.left_for_the_notebook, []
        bindings = self.names.bindings_to_pass_on(left)
        return (*super().effects(), *self._generators.changes(), *bindings)

    def apply(self, kind: str, *parts: Any) -> None:
        if kind == "generator":
            self._generators.restore(*parts)
        else:
            super().apply(kind, *parts)


def _read_first(step: dict[str, Any]) -> set[str]:
    """Return the names that a test cell reads and never binds."""
    with suppress(SyntaxError):
        symbols = symtable(step["cell"], "", "exec").get_symbols()
        return {symbol.get_name() for symbol in symbols if not symbol.is_local()}
    return set()


def _link_files(folder: str, files: list[str]) -> None:
    """Put the tests' own data where they look for it. The student's process cannot read it."""
    for name in (name for name in files if not name.endswith(".py")):
        with suppress(OSError):
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            os.symlink(os.path.join(folder, name), name)
