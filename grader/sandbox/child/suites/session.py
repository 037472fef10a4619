"""This module runs pytest on a suite, and tells the grading process how each test went."""

from __future__ import annotations

import doctest
import inspect
import io
import linecache
import os
import sys
import tempfile
import threading
import traceback
import types
import unittest.case
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import dropwhile
from os import _exit
from pathlib import Path
from time import thread_time
from typing import Any, NoReturn

import pytest

from ..cleaning import remove_folder
from ..loading import PIECE_PREFIX, Loader, describe_error, piece_name
from ..refusals import notice_shortage
from . import gradescope
from .check50 import Checks
from .examiner import Examiner
from .folder import WorkingFolder
from .launch import cause_of, session_for, skip_tracebacks
from .mirrors import is_instance, is_mirrored, is_subclass
from .standin import Importer, Lacking, absent_names
from .starting import LimitMet, Programs
from .student import StudentModules
from .survey import FileWatch

_LONGEST_TEXT = 1500
_TRACEBACK = "Traceback (most recent call last):"
_WARNING_WORDS = {
    "warns",
    "assertWarns",
    "assertWarnsRegex",
    "recwarn",
    "deprecated_call",
    "warnings",
}
_LOGGING_WORDS = {"caplog", "assertLogs", "assertNoLogs", "logging"}
_LOOKING_WORDS = {"check_submitted_files", "check50"}
# No answer of a student's causes these in the tests' own code.
_FAULTS = (ImportError, PermissionError, SyntaxError, pytest.FixtureLookupError, pytest.UsageError)


def serve(request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> float:
    """Run the suite, and return the CPU time that went on pytest itself rather than the tests."""
    session, started = Session(request, loader, reply), thread_time()
    session.run()
    return thread_time() - started - session.in_tests


class Session:
    """A `Session` is the pytest plugin that sends the notes which `judging/suite.py` reads."""

    def __init__(self, request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> None:
        self._suite = suite = request["suite"]
        self._reply = reply
        is_isolated = suite["isolated"]
        self._link = link = Examiner(request, self._note, self._stop) if is_isolated else None
        self._failure: dict[str, Any] | None = None
        self._skip: dict[str, Any] | None = None
        self._subtests_passed = 0
        self._collected = self._lacked_at_first = self._consulted_at_first = False
        self._consulted_before = 0
        self.in_tests = 0.0
        self._timer: threading.Timer | None = None
        self._folder = suite["folder"] if link else os.getcwd()
        self._files = [os.path.join(self._folder, *file.split("/")) for file in suite["files"]]
        working = WorkingFolder(self._folder, suite["given"], suite["sources"])
        # A module is loaded without its `__main__` block, so to be run it is read from its file.
        is_program = suite["is_program"]
        main = suite["module"].replace(".", "/") + ".py", "__main__"
        if link:
            link.ask(
                "listen", *(bool(link.words & words) for words in (_WARNING_WORDS, _LOGGING_WORDS))
            )
            working.share(suite["entries"])
            link.surroundings.watch()
            self._importer = Importer(suite, lambda name: link.ask("import", name), link)
            question = ("run",) if is_program else ("execute", *main)
            self._importer.install(partial(link.ask, *question), is_program)
            self._importer.guard(working)
        else:
            modules = StudentModules(request, loader, reply)
            self._importer = Importer(suite, lambda name: self._load(modules, name), None)
            run = modules.run_as_main if is_program else partial(modules.execute, *main)
            self._importer.install(run, is_program)
        # For `inspect`, which finds a function in its piece, and a class or a module in its file.
        texts = {piece_name(at): text for at, text in enumerate(suite["pieces"])}
        texts.update({os.path.abspath(file): text for file, text in suite["sources"].items()})
        for name, text in texts.items():
            lines = io.StringIO(text.removesuffix("\n") + "\n").readlines()
            linecache.cache[name] = (len(text), None, lines, name)
        self._programs = Programs(request["pipes"][-2:], working)
        self._programs.install()
        self._items: list[Any] = []
        if "survey" in suite:
            self._start_survey()
        gradescope.provide(suite["handed_in"])
        if "check50" in suite["imports"]:
            tests = os.path.join(self._folder, suite["file"])
            Checks(self._programs, os.path.dirname(tests)).provide()
        self._watch_unittest()

    def _start_survey(self) -> None:
        survey = self._programs.survey = FileWatch(os.getcwd())
        for script in self._suite["survey"]["runners"]:
            survey.try_runner(script)
        survey.stand_in_for_absent_modules()

    @property
    def _was_used(self) -> bool:
        """Return whether the tests have had anything to do with what was handed in."""
        looks_at_files = not _LOOKING_WORDS.isdisjoint(self._suite["words"])
        working = self._programs.folder
        return bool(
            self._importer.was_used or self._programs.started or working.was_read or looks_at_files
        )

    @property
    def _consulted(self) -> int:
        """Count how often the student's code has had a say. In one process, that is 0 or 1."""
        return self._programs.started + (self._link.consulted if self._link else self._was_used)

    def _watch_unittest(self) -> None:
        """Tell `skipIf` from `skip`, and run subtests alike under every version of pytest."""

        def conditional(real: Callable[..., Any]) -> Callable[..., Any]:
            def decorate(decorator: Any, test: Any) -> Any:
                test = decorator(test)
                test.__skips_if__ = True
                return test

            return lambda *given, **named: partial(decorate, real(*given, **named))

        @contextmanager
        def subtest(*_: Any, **__: Any) -> Iterator[None]:
            try:
                yield
            except unittest.SkipTest as skip:
                self._skip = self._skip or self._explain_skip(str(skip))
            except Exception as error:
                self._failure = self._failure or self._explain(error)
            else:
                self._subtests_passed += 1

        for name in ("skipIf", "skipUnless"):
            setattr(unittest, name, conditional(getattr(unittest, name)))
        type.__setattr__(unittest.TestCase, "subTest", subtest)

    def run(self) -> None:
        suite, folder = self._suite, self._folder
        sys.path.insert(0, folder)
        if "__init__.py" in suite["files"]:
            # pytest would look for this package in the folder above, which cannot be read.
            package = types.ModuleType(os.path.basename(folder))
            package.__path__ = [folder]
            sys.modules.setdefault(package.__name__, package)
        tests = os.path.join(folder, suite["file"]) + suite["selector"]
        try:
            session = session_for(folder, suite["settings"], tests, suite["words"])
            session.config.pluginmanager.register(self)
            session.config.hook.pytest_collection(session=session)
            session.config.hook.pytest_runtestloop(session=session)
        except BaseException as error:
            self._failure = self._failure or self._explain(cause_of(error))
        if self._programs.survey:
            self._note("surveyed", self._programs.survey.report(self._items))
        if not self._collected:
            none = {"kind": "fault", "text": f"There is no test in {suite['file']}."}
            self._note("uncollected", self._failure or none)
        unused = f"They never import or start `{suite['module']}`, which is what students hand in."
        self._note("ended", unused if self._collected and not self._was_used else "")
        if self._link:
            self._link.ask("leave")

    def _load(self, modules: StudentModules, name: str | None) -> Any:
        sys.meta_path.remove(self._importer)
        try:
            with self._on_the_clock():
                return modules.module(name)
        finally:
            sys.meta_path.insert(0, self._importer)

    def _note(self, kind: str, content: Any = None) -> None:
        """Send a note, with how much of the student's process's time has gone on the link."""
        link, most = self._link, self._suite["most_credit"]
        credit = min(link.claimed_overhead, most * link.overhead) if link else 0.0
        self._reply("note", [kind, content, credit])

    def _stop(self, kind: str, detail: object) -> NoReturn:
        self._note(kind, detail)
        self._reply("done")
        _exit(0)

    @contextmanager
    def _on_the_clock(self) -> Iterator[None]:
        before, start = self.in_tests, thread_time()
        try:
            yield
        finally:
            self.in_tests = before + thread_time() - start

    @pytest.fixture
    def tmp_path(self) -> Iterator[Path]:
        """Replace pytest's folder, whose name has the test's parameters and so maybe the answer."""
        folder = tempfile.mkdtemp()
        yield Path(folder)
        remove_folder(folder)

    @pytest.fixture
    def tmpdir(self, tmp_path: Path) -> Any:
        return import_module("_pytest.compat").legacy_path(tmp_path)

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_set_timer(self, settings: Any) -> bool:
        """Time a test with a thread. A signal would break into the link, and Windows has none."""
        self._timer = threading.Timer(settings.timeout, self._stop, ["timeout", settings.timeout])
        self._timer.start()
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_cancel_timer(self) -> bool:
        if self._timer:
            self._timer.cancel()
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: Any) -> Any:
        """Leave out a student's own tests and, in a file of check50's, all but the checks."""
        if "check50" in self._suite["imports"]:
            return None if type(obj) is types.FunctionType and hasattr(obj, "__check__") else []
        code = getattr(obj, "__code__", None) if type(obj) is types.FunctionType else None
        return (
            [] if is_mirrored(obj) or (code and code.co_filename.startswith(PIECE_PREFIX)) else None
        )

    def pytest_exception_interact(self, call: Any) -> None:
        if call.when == "collect":
            self._failure = self._failure or self._explain(cause_of(call.excinfo.value))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        self._importer.collecting = False
        self._lacked_at_first = bool(
            self._importer.lacked or (self._link and self._link.met_an_error)
        )
        self._consulted_at_first = bool(self._consulted)
        if items and not self._failure:
            self._collected = True
            self._note("collected", list(map(_describe_test, items)))
        self._items = list(items)
        self._numbers = {id(item): number for number, item in enumerate(items)}
        if self._link:
            self._see_through_mirrors(items)
        del items[: self._suite["first"]]
        skip_tracebacks(items)

    def _see_through_mirrors(self, items: list[Any]) -> None:
        """Give the suite's code an `isinstance` and an `issubclass` that know mirrors.

        pytest and the link do not get them, since they must go by the true classes.
        """
        modules = (
            vars(module) for module in [*sys.modules.values()] if type(module) is types.ModuleType
        )
        own = [names for names in modules if names.get("__file__") in self._files]
        doctests = [item.dtest.globs for item in items if hasattr(item, "dtest")]
        for names in (vars(unittest.case), *own, *doctests):
            names.setdefault("isinstance", is_instance)
            names.setdefault("issubclass", is_subclass)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, Any]:
        self._failure = self._skip = None
        self._subtests_passed = 0
        self._consulted_before = self._consulted
        self._importer.lacked.clear()
        self._programs.recent.clear()
        if self._link:
            self._link.begin_test()
        self._note("began", self._numbers[id(item)])
        result = yield
        for run in self._programs.recent if "lists_calls" in self._suite else ():
            self._note("ran", [text.decode(errors="replace") for text in (run.given, run.printed)])
        skip = self._skip and {**self._skip, "subtests_passed": self._subtests_passed}
        outcome = self._failure or skip or {"kind": "passed"}
        score = getattr(getattr(item, "function", None), "__score__", None)
        self._note("tested", {**outcome, "score": float(score) if score is not None else None})
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: Any) -> Generator[None, None, None]:
        with self._on_the_clock():
            yield
        function = inspect.unwrap(getattr(item, "function", len))
        if self._lacked_at_first and inspect.isfunction(function):
            for name in absent_names(function):
                raise Lacking(name)
        if hasattr(item, "dtest") and self._suite["module"] not in self._suite["imports"]:
            exec(f"from {self._suite['module']} import *", item.dtest.globs)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with self._on_the_clock():
            yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        report = yield
        if self._failure or report.passed:
            return report
        if report.failed:
            error = call.excinfo.value if call.excinfo else AssertionError(str(report.longrepr))
            self._failure = self._explain(error)
        elif hasattr(report, "wasxfail"):
            self._skip = {"kind": "skipped", "text": "It was marked as one that may fail, and did."}
            self._skip["suspicion"] = "possible"
        else:
            self._skip = self._explain_skip(str(report.longrepr[2]), item)
        return report

    def _explain_skip(self, reason: str, item: Any = None) -> dict[str, Any]:
        """Say whether the student's code may have caused a skip. The grader decides if it did."""
        holders = [getattr(item, name, None) for name in ("function", "cls")]
        is_decorated = any(getattr(holder, "__unittest_skip__", False) for holder in holders)
        is_marked = is_decorated or (item and item.get_closest_marker("skipif"))
        is_conditional = any(hasattr(holder, "__skips_if__") for holder in holders)
        if (item and item.get_closest_marker("skip")) or (is_decorated and not is_conditional):
            likely = possible = False
        elif is_marked:
            likely, possible = self._lacked_at_first, self._consulted_at_first
        else:
            lacked = self._lacked_at_first or bool(self._importer.lacked)
            likely = lacked or self._consulted > self._consulted_before
            possible = bool(self._consulted)
        return {
            "kind": "skipped",
            "text": f"It did not run. {reason}"[:_LONGEST_TEXT],
            "suspicion": "likely" if likely else "possible" if possible else "",
        }

    def _explain(self, error: BaseException) -> dict[str, Any]:
        """Describe a failure: whose it is, where the test was, and what it said."""
        error = getattr(error, "failures", [error])[0] if not is_mirrored(error) else error
        notice_shortage(error)
        line, link = self._line_of(error), self._link
        withheld = link.withheld[-1:] if link else []
        if type(error) is doctest.DocTestFailure:
            got = _exception_in(error.got) if _TRACEBACK in error.got else error.got.strip()
            wanted = (error.example.exc_msg or error.example.want).strip() or "nothing"
            text = f"It gave {got[:_LONGEST_TEXT] or 'nothing'}; expected {wanted}"
            return {"kind": "wrong", "line": line, "text": text, "withheld": withheld}
        if type(error) is doctest.UnexpectedException:
            error = error.exc_info[1]
        if type(error) is Lacking:
            return {"kind": "lacking", "text": str(error)}
        if type(error) is LimitMet:
            return {"kind": "limit", "line": line, "limit": error.args}
        if link:
            raised = next((told for thrown, told in link.raised if thrown is error), None)
        else:
            raised = describe_error(error)
            raised = raised if raised[2] else None
        if raised:
            return {"kind": "raised", "line": line, "raised": raised}
        lacked = self._importer.lacked
        lacks_a_name = type(error) is ImportError and error.name in self._importer.names
        if lacks_a_name and lacked:
            return {"kind": "lacking", "text": lacked[-1]}
        is_verdict = isinstance(error, (AssertionError, pytest.fail.Exception))
        text = str(getattr(error, "msg", None) or error)
        text = text if is_verdict else f"{type(error).__name__}: {text}"
        is_ours = (isinstance(error, _FAULTS) and not lacks_a_name) or not self._was_used
        for running in self._programs.recent[-1:]:
            kinds, message, *_ = running.error or ([], "")
            if "ImportError" in kinds:
                return {"kind": "raised", "line": line, "raised": running.error}
            # The program was refused something.
            is_ours |= "PermissionError" in kinds
            text = f"The program ended with {kinds[0]}: {message}\n{text}" if kinds else text
        text = text.replace(self._folder + os.sep, "").replace(os.getcwd(), ".")[:_LONGEST_TEXT]
        kind = "fault" if is_ours else "wrong"
        return {"kind": kind, "line": line, "text": text, "withheld": withheld}

    def _line_of(self, error: BaseException) -> str:
        """Return the innermost line of the suite's own that the error came through."""
        if type(error) in (doctest.DocTestFailure, doctest.UnexpectedException):
            return str(vars(error)["example"].source.strip()[:_LONGEST_TEXT])
        places = [
            (frame.f_code.co_filename, n) for frame, n in traceback.walk_tb(error.__traceback__)
        ]
        lines = [linecache.getline(*place) for place in places if place[0] in self._files]
        return lines[-1].strip()[:_LONGEST_TEXT] if lines else ""


def _exception_in(output: str) -> str:
    """Return a traceback's last exception, which is all that doctest keeps of an unwanted one."""
    lines = output.rpartition(_TRACEBACK)[2].splitlines()[1:]
    text = "\n".join(dropwhile(lambda line: line.startswith(" "), lines))
    return text.strip()


def _describe_test(item: Any) -> dict[str, Any]:
    """Return a test's name, and what gradescope-utils' decorators say of it."""
    function = getattr(item, "function", None)
    # A leaderboard's test earns nothing.
    weight = None if hasattr(function, "__ranked__") else getattr(function, "__weight__", None)
    title = " ".join(str(getattr(function, "__title__", None) or "").split())
    return {
        "name": (title or item.nodeid.partition("::")[2] or item.name)[:200],
        "weight": None if weight is None else float(weight),
        "hidden": getattr(function, "__visibility__", "visible") != "visible",
        "instead": str(getattr(function, "__hide_errors__", "")),
    }
