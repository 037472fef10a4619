"""Running pytest on a suite, and telling the grading process how each test went."""

from __future__ import annotations

import doctest
import inspect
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
from importlib import import_module
from os import _exit
from pathlib import Path
from time import thread_time
from typing import Any, NoReturn

import pytest

from ..cleaning import remove_folder
from ..loading import PIECE_PREFIX, Loader, describe_error
from . import gradescope
from .examiner import Examiner
from .launch import session_for
from .mirrors import is_instance, is_mirrored, is_subclass
from .standin import Importer, Lacking, absent_names
from .student import StudentModules
from .surroundings import share_working_folder

_LONGEST_TEXT = 1500
_WARNING_WORDS = {
    "warns",
    "assertWarns",
    "assertWarnsRegex",
    "recwarn",
    "deprecated_call",
    "warnings",
}
_LOGGING_WORDS = {"caplog", "assertLogs", "assertNoLogs", "logging"}
# No answer of a student's causes these in the tests' own code.
_FAULTS = (ImportError, PermissionError, SyntaxError, pytest.FixtureLookupError, pytest.UsageError)


def serve(request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> float:
    """Gives the CPU time that went on pytest itself, if the student's code ran in this process."""
    session, started = Session(request, loader, reply), thread_time()
    session.run()
    return thread_time() - started - session.in_tests


class Session:
    """A pytest plugin. `judging/suite.py` reads its notes."""

    def __init__(self, request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> None:
        self._suite = suite = request["suite"]
        self._reply = reply
        self._link = link = (
            Examiner(request, self._note, self._stop) if request["channel"] else None
        )
        self._failure: dict[str, Any] | None = None
        self._skipped = self._collected = self._lacked_at_first = False
        self.in_tests = 0.0
        self._timer: threading.Timer | None = None
        self._folder = suite["folder"] if link else os.getcwd()
        self._files = [os.path.join(self._folder, *one.split("/")) for one in suite["files"]]
        # For tests that read the code. It is what runs, so comments between statements are gone.
        file = suite["module"].replace(".", os.sep) + ".py"
        source = "\n".join(suite["sources"][: suite["own_pieces"]]) + "\n"
        if link:
            # The student's process writes to the working folder.
            sys.path.remove(os.getcwd())
            link.ask(
                "listen", *(bool(link.words & one) for one in (_WARNING_WORDS, _LOGGING_WORDS))
            )
            share_working_folder(self._folder, suite["entries"], suite["given"], {file: source})
            link.surroundings.watch()
            self._importer = Importer(suite, lambda name: link.ask("import", name), link)
            self._importer.install(lambda: link.ask("run") or {})
        else:
            modules = StudentModules(request, loader, reply)
            self._importer = Importer(suite, lambda name: self._load(modules, name), None)
            self._importer.install(modules.run_as_main)
        texts = {f"{PIECE_PREFIX}{at}>": text for at, text in enumerate(suite["sources"])}
        for name, text in {**texts, os.path.abspath(file): source}.items():
            linecache.cache[name] = (len(text), None, f"{text}\n".splitlines(True), name)
        gradescope.provide(suite["handed_in"])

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
            self._failure = self._failure or self._explain(_cause_of(error))
        if not self._collected:
            none = {"kind": "fault", "text": f"There is no test in {suite['file']}."}
            self._note("uncollected", self._failure or none)
        unused = f"They never import `{suite['module']}`, which is what students hand in."
        self._note("ended", unused if self._collected and not self._importer.was_used else "")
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
        """Each says how much of the student's process's time so far was not the student's work."""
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
        """pytest's own is named after the test's parameters, which may hold the answer."""
        folder = tempfile.mkdtemp()
        yield Path(folder)
        remove_folder(folder)

    @pytest.fixture
    def tmpdir(self, tmp_path: Path) -> Any:
        return import_module("_pytest.compat").legacy_path(tmp_path)

    @pytest.hookimpl(tryfirst=True)
    def pytest_timeout_set_timer(self, settings: Any) -> bool:
        """A signal would break into the conversation, and Windows has none."""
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
        """A student's own tests earn nothing."""
        code = getattr(obj, "__code__", None) if type(obj) is types.FunctionType else None
        return (
            [] if is_mirrored(obj) or (code and code.co_filename.startswith(PIECE_PREFIX)) else None
        )

    def pytest_exception_interact(self, call: Any) -> None:
        if call.when == "collect":
            self._failure = self._failure or self._explain(_cause_of(call.excinfo.value))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        self._importer.collecting = False
        self._lacked_at_first = bool(
            self._importer.lacked or (self._link and self._link.met_an_error)
        )
        if items and not self._failure:
            self._collected = True
            self._note("collected", list(map(_about, items)))
        self._numbers = {id(item): number for number, item in enumerate(items)}
        if self._link:
            self._see_through_mirrors(items)
        del items[: self._suite["first"]]
        for item in items:
            # Formatting a traceback is most of what a failure costs.
            item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"

    def _see_through_mirrors(self, items: list[Any]) -> None:
        """For the suite's own code only: pytest and the link must go by the true classes."""
        modules = (vars(one) for one in [*sys.modules.values()] if type(one) is types.ModuleType)
        own = [one for one in modules if one.get("__file__") in self._files]
        doctests = [item.dtest.globs for item in items if hasattr(item, "dtest")]
        for names in (vars(unittest.case), *own, *doctests):
            names.setdefault("isinstance", is_instance)
            names.setdefault("issubclass", is_subclass)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, Any]:
        self._failure, self._skipped = None, False
        self._importer.lacked.clear()
        if self._link:
            self._link.begin_test()
        self._note("began", self._numbers[id(item)])
        result = yield
        outcome = self._failure or {"kind": "skipped" if self._skipped else "passed"}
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
        if self._failure or report.passed or hasattr(report, "wasxfail"):
            return report
        if report.failed:
            error = call.excinfo.value if call.excinfo else AssertionError(str(report.longrepr))
            self._failure = self._explain(error)
        elif (
            self._importer.lacked
            or (self._link and self._link.met_an_error)
            or self._may_be_induced(item)
        ):
            reason = str(report.longrepr[2])
            self._failure = {"kind": "wrong", "text": f"It did not run. {reason}"[:_LONGEST_TEXT]}
        else:
            self._skipped = True
        return report

    def _may_be_induced(self, item: Any) -> bool:
        """Whether a test may be skipped because of something that the student left out."""
        always = item.get_closest_marker("skip") is not None
        return self._lacked_at_first and not always

    def _explain(self, error: BaseException) -> dict[str, Any]:
        error = getattr(error, "failures", [error])[0] if not is_mirrored(error) else error
        line, link = self._line_of(error), self._link
        withheld = list(link.withheld) if link else []
        if type(error) is doctest.DocTestFailure:
            wanted, got = (one.strip() or "nothing" for one in (error.example.want, error.got))
            text = f"It gave {got[:_LONGEST_TEXT]}; expected {wanted}"
            return {"kind": "wrong", "line": line, "text": text, "withheld": withheld[-1:]}
        if type(error) is doctest.UnexpectedException:
            error = error.exc_info[1]
        if type(error) is Lacking:
            return {"kind": "lacking", "text": str(error)}
        if link:
            raised = next((one for thrown, one in link.raised if thrown is error), None)
        else:
            raised = describe_error(error)
            raised = raised if raised[2] else None
        if raised:
            return {"kind": "raised", "line": line, "raised": raised}
        lacked = self._importer.lacked
        if isinstance(error, ImportError) and lacked and "cannot import name" in str(error):
            return {"kind": "lacking", "text": lacked[-1]}
        name = (
            ""
            if isinstance(error, (AssertionError, pytest.fail.Exception))
            else f"{type(error).__name__}: "
        )
        text = f"{name}{getattr(error, 'msg', None) or error}".replace(
            self._folder + os.sep, ""
        ).replace(os.getcwd(), ".")[:_LONGEST_TEXT]
        ours = isinstance(error, _FAULTS) and "cannot import name" not in text
        kind = "fault" if ours or not self._importer.was_used else "wrong"
        return {"kind": kind, "line": line, "text": text, "withheld": withheld[-1:]}

    def _line_of(self, error: BaseException) -> str:
        """The innermost line of the suite's own that the error came through."""
        if type(error) in (doctest.DocTestFailure, doctest.UnexpectedException):
            return str(vars(error)["example"].source.strip()[:_LONGEST_TEXT])
        places = [
            (frame.f_code.co_filename, n) for frame, n in traceback.walk_tb(error.__traceback__)
        ]
        lines = [linecache.getline(*place) for place in places if place[0] in self._files]
        return lines[-1].strip()[:_LONGEST_TEXT] if lines else ""


def _cause_of(error: BaseException) -> BaseException:
    """pytest wraps an error that it meets while importing."""
    wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
    return (error.__cause__ if wrapped and not is_mirrored(error) else None) or error


def _about(item: Any) -> dict[str, Any]:
    """A test's name, and what gradescope-utils' decorators say of it."""
    function = getattr(item, "function", None)
    weight = getattr(function, "__weight__", None)
    return {
        "name": (item.nodeid.partition("::")[2] or item.name)[:200],
        "weight": None if weight is None else float(weight),
        "hidden": getattr(function, "__visibility__", "visible") != "visible",
        "instead": str(getattr(function, "__hide_errors__", "")),
    }
