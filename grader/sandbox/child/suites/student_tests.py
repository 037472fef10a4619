"""This module runs a student's own tests, on a version of the code that is in another process.

Students' code runs here, so `judging/test_runs.py` checks every note. The request is the same
for every version, since the tests could read it.
"""

from __future__ import annotations

import ast
import doctest
import importlib.util
import os
import sys
import tempfile
import traceback
import types
import unittest
from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext
from importlib.machinery import ModuleSpec
from os import _exit
from pathlib import Path, PurePath
from typing import Any, NoReturn

import pytest

from ..loading import Loader, describe_error
from .examiner import Examiner
from .launch import cause_of, session_for, skip_tracebacks
from .library import PYPLOT
from .link import Keywords, Link
from .mirrors import is_instance, is_mirrored, is_subclass
from .standin import Importer
from .wary import WaryLedger

_LONGEST_TEXT = 600
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def serve(request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> float:
    StudentTests(request, reply).run()
    return 0.0


class _OpenExaminer(Examiner):
    """This end of the link is for students' tests, which hold no secret and so withhold nothing."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.ledger = WaryLedger(self, of_tests=True)

    def special(
        self, owner: type, name: str, target: Any, arguments: tuple[Any, ...], keywords: Keywords
    ) -> Any:
        if name == "__await__":
            return self._awaited(target).__await__()
        result = Link.special(self, owner, name, target, arguments, keywords)
        is_coroutine = name == "__call__" and result.__class__ is types.CoroutineType
        return self._awaited(result) if is_coroutine else result

    def members_to_forward(self, name: str, bases: list[type], members: list[str]) -> list[str]:
        return members

    def noted(self, error: BaseException, description: Any) -> BaseException:
        return error

    def _matcher(self, target: Any, name: str, method: Any) -> Any:
        return method


class _VersionImporter(Importer):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Find the version's module, but leave the tests a pyplot of their own."""
        return None if name == PYPLOT else super().find_spec(name, path, target)


class StudentTests:
    """This pytest plugin runs a file's tests, and then each doctest example as a test."""

    def __init__(self, request: dict[str, Any], reply: Callable[..., None]) -> None:
        self._suite = suite = request["suite"]
        self._reply, self._folder = reply, os.getcwd()
        self._path = os.path.join(self._folder, suite["file"])
        self._failure: dict[str, Any] | None = None
        self._items: list[Any] = []
        self._names: dict[str, Any] = {}
        self._link = link = _OpenExaminer(request, lambda _: None, self._stop)
        # The answer comes once the version has loaded, and the files are in the working folder.
        link.ask("listen", True, "caplog" in link.words or "assertLogs" in link.words)
        link.surroundings.watch()
        self._importer = _VersionImporter(suite, lambda name: link.ask("import", name), link)
        self._importer.install(lambda: link.ask("run"))
        self._stand_in_for_its_path()
        # Under plain Python these would start the tests, which are being run already.
        vars(unittest)["main"] = vars(pytest)["main"] = lambda *_, **__: 0
        vars(doctest)["testmod"] = lambda *_, **__: doctest.TestResults(0, 0)
        type.__setattr__(unittest.TestCase, "subTest", lambda *_, **__: nullcontext())
        vars(unittest.case).update(isinstance=is_instance, issubclass=is_subclass)
        sys.path.insert(0, self._folder)

    def _stand_in_for_its_path(self) -> None:
        real, file = importlib.util.spec_from_file_location, self._suite["module"] + ".py"

        def spec_for(name: str, location: Any = None, **more: Any) -> Any:
            loader: Any = self._importer
            if location and PurePath(location).name == file:
                return ModuleSpec(name, loader, origin=file, loader_state=file)
            return real(name, location, **more)

        vars(importlib.util)["spec_from_file_location"] = spec_for

    def _note(self, *note: Any) -> None:
        self._reply("note", note)

    def _stop(self, kind: str, detail: object) -> NoReturn:
        _exit(0)

    def run(self) -> None:
        session = self._collect() if self._suite["is_imported"] else None
        if self._failure:
            self._note("unloaded", self._failure)
        else:
            try:
                doctests = list(self._doctests())
            except ValueError as error:
                self._note("unloaded", self._describe(error))
            else:
                self._run_tests(session, doctests)
        self._link.ask("leave")

    def _collect(self) -> Any:
        """Have pytest import the file and find its tests."""
        # A session that was started beforehand would not read a `conftest.py`.
        words = ["pytest_plugins"] if os.path.exists("conftest.py") else self._suite["words"]
        try:
            session = session_for(self._folder, None, self._path, words)
            session.config.pluginmanager.register(self)
            session.config.hook.pytest_collection(session=session)
        except BaseException as error:
            self._failure = self._failure or self._describe(error)
            return None
        return session

    def _run_tests(self, session: Any, doctests: list[doctest.DocTest]) -> None:
        self._importer.collecting = False
        if not self._importer.was_used or doctests:
            self._give_the_versions_names()
        examples = [(test, example) for test in doctests for example in test.examples]
        names = [item.nodeid.partition("::")[2] or item.name for item in self._items]
        names += [">>> " + example.source.strip() for _, example in examples]
        self._note("collected", [name[:200] for name in names])
        left_out = self._suite["left_out"]
        self._numbers = {id(item): number for number, item in enumerate(self._items)}
        if self._items:
            session.items[:] = [item for n, item in enumerate(self._items) if n not in left_out]
            session.config.hook.pytest_runtestloop(session=session)
        namespaces = {id(test): dict(self._names) for test in doctests}
        for number, (test, example) in enumerate(examples, len(self._items)):
            if number not in left_out:
                self._note("began", number)
                self._note("tested", self._try_example(test, example, namespaces[id(test)]))
        self._note("ended")

    def _give_the_versions_names(self) -> None:
        """Serve tests that never import the module, as those beside the student's own answer do.

        The version's functions and classes take the place of the file's own of the same names.
        """
        is_imported = self._importer.was_used
        module = importlib.import_module(self._suite["module"])
        for name in self._suite["defined"]:
            if not (is_imported and name in self._names):
                self._names[name] = getattr(module, name)
        self._names.setdefault(self._suite["module"], module)

    # Doctests

    def _doctests(self) -> Iterator[doctest.DocTest]:
        text, parser = self._suite["text"], doctest.DocTestParser()
        if not self._suite["is_python"]:
            yield parser.get_doctest(text, {}, self._suite["file"], None, 0)
            return
        for node in ast.walk(ast.parse(text)) if ">>>" in text else ():
            if isinstance(node, _DOCUMENTED) and (docstring := ast.get_docstring(node, False)):
                line = node.body[0].lineno - 1
                yield parser.get_doctest(docstring, {}, self._suite["file"], None, line)

    def _try_example(
        self, test: doctest.DocTest, example: doctest.Example, names: dict[str, Any]
    ) -> dict[str, Any] | None:
        alone = doctest.DocTest([example], {}, test.name, None, 0, None)
        alone.globs = names
        line = (test.lineno or 0) + example.lineno + 1
        try:
            # The base class's `run` keeps the names for the next example.
            runner = doctest.DebugRunner(verbose=False, optionflags=doctest.ELLIPSIS)
            doctest.DocTestRunner.run(runner, alone, clear_globs=False)
        except doctest.DocTestFailure as failure:
            got = (failure.got.strip().splitlines() or ["nothing"])[-1]
            return {"text": f"It gave {got}"[:_LONGEST_TEXT], "lines": [line], "raised": None}
        except doctest.UnexpectedException as failure:
            return {**self._describe(failure.exc_info[1]), "lines": [line]}
        return None

    # pytest's hooks

    @pytest.fixture
    def tmp_path(self) -> Path:
        """Replace pytest's own folder, which needs calls that the sandbox refuses."""
        return Path(tempfile.mkdtemp())

    @pytest.fixture
    def tmpdir(self, tmp_path: Path) -> Any:
        return importlib.import_module("_pytest.compat").legacy_path(tmp_path)

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """Ignore a time-out, which would depend on the load. The rubric's limits apply."""
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: Any) -> Any:
        return [] if is_mirrored(obj) else None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, Any]:
        report = yield
        if type(collector) is pytest.Module and report.passed:
            self._names = vars(collector.obj)
            self._names.setdefault("isinstance", is_instance)
            self._names.setdefault("issubclass", is_subclass)
        return report

    def pytest_exception_interact(self, call: Any) -> None:
        if call.when == "collect":
            self._failure = self._failure or self._describe(call.excinfo.value)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        self._items = [item for item in items if not hasattr(item, "dtest")]
        skip_tracebacks(items)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, Any]:
        self._failure = None
        self._link.begin_test()
        self._note("began", self._numbers[id(item)])
        result = yield
        self._note("tested", self._failure)
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, Any]:
        report = yield
        if report.failed and not self._failure:
            error = call.excinfo.value if call.excinfo else AssertionError(str(report.longrepr))
            self._failure = self._describe(error)
        return report

    def _describe(self, error: BaseException) -> dict[str, Any]:
        """Say what a failure was, and through which lines of the file it came, outermost first."""
        error = cause_of(error)
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self._path]
        raised = describe_error(error)
        text = str(getattr(error, "msg", None) or raised[1])
        if type(error) is AssertionError and error.args == (None,):
            text = ""  # unittest's `fail` was given no message.
        elif not isinstance(error, (AssertionError, pytest.fail.Exception)):
            text = f"{type(error).__name__}: {text}"
        text = text.replace(self._folder, ".")[:_LONGEST_TEXT]
        return {"text": text, "lines": lines[:1] + lines[1:][-1:], "raised": raised}
