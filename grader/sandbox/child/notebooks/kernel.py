"""This module is the student's process, which runs the notebook's cells and holds their names."""

from __future__ import annotations

import builtins
import json
import random
import signal
import sys
import types
from collections.abc import Callable
from importlib import import_module
from time import process_time
from typing import Any, NoReturn

from IPython.display import display

from ..loading import Loader, describe_error, piece_name
from ..suites import library
from ..suites.ledger import Ledger
from ..suites.student import StudentEnd
from ..suites.twins import is_table
from .drawing import UndrawnFigures
from .settings import Generators, current_settings
from .shell import the_shell

_ABSENT = object()
_SECONDS_BETWEEN_INTERRUPTS = 0.2
# Code that an interrupt does not stop has its process ended at this multiple of its limit.
_PATIENCE = 1.5
_MOST_CELLS_TO_COPY = 1_000_000


def serve(request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> NoReturn:
    KernelEnd(request, loader, reply).serve()


class OutOfTime(BaseException):
    """This exception interrupts a cell or a test, as Jupyter's stop button would."""


class Kernel:
    """A `Kernel` runs the cells, each of which is a piece of the program.

    It uses `send` to report that it has started.
    """

    def __init__(self, request: dict[str, Any], loader: Loader, send: Callable[..., None]) -> None:
        self._cells = {number: source for number, source, _ in request["pieces"]}
        self._seed, self._seed_variable = request["seed"]
        self._was_interrupted = False
        self.shell = the_shell()
        self.names: dict[str, Any] = self.shell.user_ns
        self.names.update(loader.setup_names)
        sys.modules["__main__"] = self.shell.user_module
        vars(builtins).update(display=display, get_ipython=self.shell.get_ipython)
        _stand_in_for_checkers()
        send("loaded")

    def run_cell(self, number: int, seconds: float) -> str:
        """Run one cell, and say as JSON what became of it and which names it bound."""
        shell, before = self.shell, dict(self.names)
        shell.assigned, shell.imported, shell.refused = [], [], []
        self._begin(seconds)
        try:
            error = shell.run_as(piece_name(number), self._cells[number], in_history=True)
        finally:
            was_interrupted = self._stop_the_clock()
        names = {*before, *self.names}
        changed = [n for n in names if before.get(n, _ABSENT) is not self.names.get(n, _ABSENT)]
        report = {
            "raised": None if error is None else describe_error(error),
            "interrupted": was_interrupted,
            "refused": shell.refused[:1],
            "assigned": shell.assigned,
            "changed": [name for name in changed if type(name) is str] + shell.imported,
            "cpu": process_time(),
        }
        return json.dumps(report)

    def begin_test(self, seconds: float) -> None:
        # In Jupyter a test is a cell too, so the answer above it is `In[-2]`.
        self.shell.run_cell("# A test ran here.", store_history=True)
        self._begin(seconds)

    def end_test(self) -> tuple[bool, float]:
        """Close the test's figures, and return whether it was interrupted and the CPU time."""
        was_interrupted = self._stop_the_clock()
        self.shell.events.trigger("post_execute")
        return was_interrupted, process_time()

    def _begin(self, seconds: float) -> None:
        """Apply Otter's seed, which it does above every cell, and start the clock."""
        if self._seed is not None and self._seed_variable:
            self.names[self._seed_variable] = self._seed
        elif self._seed is not None:
            random.seed(self._seed)
            if "numpy" in sys.modules:
                import_module("numpy.random").seed(self._seed)
        self._was_interrupted = False
        if sys.platform != "win32":
            signal.signal(signal.SIGPROF, self._interrupt)
            signal.setitimer(signal.ITIMER_PROF, seconds, _SECONDS_BETWEEN_INTERRUPTS)
            signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE * seconds + 1)

    def _interrupt(self, *_: object) -> NoReturn:
        self._was_interrupted = True
        raise OutOfTime

    def _stop_the_clock(self) -> bool:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return self._was_interrupted


class KernelEnd(StudentEnd):
    """A `KernelEnd` is the student's end of the link, and also runs cells and looks up names."""

    def __init__(self, request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> None:
        super().__init__(request, loader, reply)
        self.ledger = _KernelLedger(self, of_tests=False)
        self._kernel = kernel = Kernel(request, loader, reply)
        self._generators = Generators()
        self._undrawn = UndrawnFigures()
        self._is_in_a_cell = False
        names = kernel.names
        self._operations.update(
            run_cell=self._run_cell,
            begin_test=kernel.begin_test,
            end_test=kernel.end_test,
            settings=current_settings,
            names=lambda: tuple(names),
            has=names.__contains__,
            look_up=lambda name: _offered(names[name]) if name in names else ("absent", None),
            unbind=lambda name: names.pop(name, _ABSENT) is not _ABSENT,
        )

    def operation(self, name: str, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        self._undrawn.draw_before_using(arguments)
        return super().operation(name, arguments)

    def _run_cell(self, number: int, seconds: float) -> str:
        self._is_in_a_cell = True
        try:
            return self._kernel.run_cell(number, seconds)
        finally:
            self._is_in_a_cell = False

    def write(self, stream: str, text: str) -> None:
        """Pass on what the code prints during a test. The tests have no use for a cell's output."""
        if not self._is_in_a_cell:
            super().write(stream, text)

    def effects(self) -> tuple[Any, ...]:
        return (*super().effects(), *self._generators.changes())

    def apply(self, kind: str, *parts: Any) -> None:
        if kind == "generator":
            self._generators.restore(*parts)
        elif kind == "bind":
            self._kernel.names[parts[0]] = parts[1]
        elif kind == "bind_module":
            self._kernel.names[parts[0]] = import_module(parts[1])
        else:
            super().apply(kind, *parts)


class _KernelLedger(Ledger):
    """This ledger does not copy a very large DataFrame, as tests mostly want just a part of it."""

    def encode(self, value: Any, depth: int = 0) -> Any:
        pandas = sys.modules.get("pandas")
        if not (pandas and type(value) is pandas.DataFrame and value.size > _MOST_CELLS_TO_COPY):
            return super().encode(value, depth)
        return self._refer(value)

    def _keep(self, number: int, value: Any) -> None:
        if id(value) in self.lent and is_table(value):
            self._objects[number], self._numbers[id(value)] = value, number
        else:
            super()._keep(number, value)


def _offered(value: Any) -> tuple[str, Any]:
    """Return a value to send, or the name of a library's module, which the tests import."""
    if type(value) is types.ModuleType and library.is_library(value.__name__):
        return "module", value.__name__
    return "value", value


class _IdleChecks:
    """This class stands for Otter's or OK's `Notebook`, whose checks the tests' process runs."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        return

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *arguments, **keywords: None


def _stand_in_for_checkers() -> None:
    for name in ("otter", "client", "client.api", "client.api.notebook"):
        module = sys.modules[name] = types.ModuleType(name)
        vars(module).update(Notebook=_IdleChecks, __version__="7.0.0")
