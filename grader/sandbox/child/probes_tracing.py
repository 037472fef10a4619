"""This module counts the lines that student code runs, and watches its functions recurse."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from .loading import PIECE_PREFIX, piece_number

_FUNCTION, _STAR_ARGUMENTS, _STAR_KEYWORDS = 0x02, 0x04, 0x08
_COMPREHENSIONS = ("<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>")
_SCALARS = frozenset((int, bool, float, str, bytes, type(None)))
_ITEMS_READ = 24
_ENOUGH_CALLS, _ENOUGH_REPEATS = 30, 600

_Hook = Callable[[FrameType, str, Any], Any]


class OverBudget(BaseException):
    """This exception stops a call that took too many steps.

    It is not an Exception, so `except Exception` lets it through.
    """


class CallCount:
    """A `CallCount` records what one function did.

    A call has `worked` if some function was entered again beneath it.
    """

    def __init__(self, code: CodeType) -> None:
        self.code = code
        stars = bool(code.co_flags & _STAR_ARGUMENTS) + bool(code.co_flags & _STAR_KEYWORDS)
        self.parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + stars]
        self.lines: dict[int, int] = defaultdict(int)
        self.active = self.calls = self.outermost = self.leaves = self.repeated = self.reused = 0
        self.worked: dict[Any, bool] = {}

    def finish(self, key: Any, worked: bool) -> None:
        """Record the end of a call with these arguments."""
        self.leaves += not worked
        if self.worked.get(key):
            self.repeated += worked
            self.reused += not worked
        else:
            self.worked[key] = worked


class _Keys:
    """`_Keys` gives equal arguments equal keys, without running any student code."""

    def __init__(self) -> None:
        self._containers: dict[int, tuple[Any, Any]] = {}

    def of(self, value: Any, depth: int = 2) -> Any:
        """Return a hashable stand-in for a value."""
        kind = type(value)
        if kind in _SCALARS or kind is frozenset:
            return value
        if kind is tuple:
            return self._of_items(value, depth)
        if kind is list or kind is set:
            # A memo that is passed along keeps the key it first had; a slice has its own.
            if id(value) not in self._containers:
                self._containers[id(value)] = value, self._of_items(value, depth)
            return self._containers[id(value)][1]
        if kind is dict:
            return None
        return int(value) if kind.__module__ == "numpy" and "int" in kind.__name__ else id(value)

    def _of_items(self, items: Any, depth: int) -> Any:
        first = islice(items, _ITEMS_READ if depth else 0)
        return len(items), *[self.of(item, depth - 1) for item in first]


class Tracer:
    """A `Tracer` traces one call. Past `budget` steps it calls `exhausted`, to raise or to stop.

    Watching calls is slow, so only a `detailed` tracer does more than count lines.
    """

    def __init__(self, budget: int, exhausted: Callable[[Tracer], None], detailed: bool) -> None:
        self.detailed = detailed
        self.budget = budget
        self.steps = 0
        self.seen: list[CallCount] = []
        self._exhausted = exhausted
        self._reentries = 0
        self._keys = _Keys()
        # By id, because hashing a code object reads all of it. `seen` keeps them alive.
        self._entries: dict[int, _Hook] = {}

    def start(self) -> None:
        _trace_new_threads(self._on_call)
        sys.settrace(self._on_call)

    def stop(self) -> None:
        sys.settrace(None)
        _trace_new_threads(None)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        enter = self._entries.get(id(code))
        if enter is None:
            if not code.co_filename.startswith(PIECE_PREFIX):
                return None
            enter = self._entries[id(code)] = self._watch(code)
        return enter(frame, event, argument)

    def _watch(self, code: CodeType) -> _Hook:
        """Start a record for one code object, and return the hook that fills it."""
        record = CallCount(code)
        self.seen.append(record)
        lines, budget, key_of = record.lines, self.budget, self._keys.of
        entered: dict[int, tuple[Any, int]] = {}

        def on_line(frame: FrameType, event: str, argument: Any) -> Any:
            if event == "line":
                lines[frame.f_lineno] += 1
                self.steps += 1
                if self.steps > budget:
                    self._exhausted(self)
            return on_line

        if not (self.detailed and code.co_flags & _FUNCTION) or code.co_name in _COMPREHENSIONS:
            return on_line

        def on_event(frame: FrameType, event: str, argument: Any) -> Any:
            if event == "return":
                record.active -= 1
                entry = entered.pop(id(frame), None)
                if entry:
                    record.finish(entry[0], self._reentries > entry[1])
            else:
                on_line(frame, event, argument)
            return on_event

        def enter(frame: FrameType, event: str, argument: Any) -> Any:
            # A generator that is resumed already has its trace function.
            if frame.f_trace is None:
                record.calls += 1
                if record.active:
                    self._reentries += 1
                else:
                    record.outermost += 1
                # Reading arguments is slow, so it waits until some recursion has shown itself.
                if self._reentries:
                    values = frame.f_locals
                    key = tuple([key_of(values.get(name)) for name in record.parameters])
                    entered[id(frame)] = key, self._reentries
            record.active += 1
            return on_event

        return enter

    def summary(self, cache_hits: dict[int, int]) -> dict[str, Any]:
        """Return the trace as JSON data. `cache_hits` is by the id of a cached function's code."""
        lines, functions = [], []
        for record in self.seen:
            code = record.code
            piece = piece_number(code.co_filename)
            lines += [[piece, line, times] for line, times in record.lines.items() if line]
            if record.calls:
                counts = [record.calls, record.outermost, record.leaves, len(record.worked)]
                reuse = [record.repeated, record.reused, cache_hits.get(id(code), -1)]
                functions.append([code.co_name, piece, code.co_firstlineno, *counts, *reuse])
        return {"steps": self.steps, "lines": lines, "functions": functions}

    @property
    def shows_recursion_fully(self) -> bool:
        """Return whether a longer trace of the same recursion would tell no more."""
        return any(
            record.calls - record.outermost
            >= (_ENOUGH_REPEATS if record.repeated else _ENOUGH_CALLS)
            for record in self.seen
        )


def _trace_new_threads(hook: Callable[..., Any] | None) -> None:
    if "threading" in sys.modules:
        sys.modules["threading"].settrace(hook)
