"""Ways of calling student code that show how it works, rather than what it returns.

Budgets are in steps (lines of student code run), so that no result depends on the machine.
"""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from .probes_tracing import OverBudget, Tracer

Load = Callable[[], Callable[..., Any]]
Report = Callable[[Any], None]

_SET_UP_STEPS = 10_000
_CALL_STEPS = 60_000
_GLANCE_STEPS = 12_000
_ALL_STEPS = 200_000
# A ladder ends early once it is this high and has cost this much.
_ENOUGH_SIZE, _ENOUGH_STEPS = 120, 7_000
_FIRST_SIZE, _SPACING, _ENOUGH_POINTS, _STEEP_SIZE = 4, 1.3, 10, 64


class _Session:
    """Calls the function from cold state, and reports a trace of each call."""

    def __init__(self, load: Load, inputs: list[Any], report: Report) -> None:
        self.spent = 0
        self.tried: dict[int, str] = {}
        self._load, self._inputs, self._report = load, inputs, report
        self._caches: list[Any] = []
        self._fresh: Callable[..., Any] | None = None
        self._note_caches()

    def _note_caches(self) -> None:
        """A hit in a functools cache runs no Python, so only the cache itself can tell of it."""
        make = functools._lru_cache_wrapper

        def noted(*arguments: Any) -> Any:
            self._caches.append(make(*arguments))
            return self._caches[-1]

        functools._lru_cache_wrapper = noted  # type: ignore[assignment, misc]

    def _tell(self, index: int | None, end: str, tracer: Tracer) -> None:
        hits: dict[int, int] = {}
        for cache in self._caches:
            code = id(getattr(getattr(cache, "__wrapped__", None), "__code__", None))
            hits[code] = hits.get(code, 0) + cache.cache_info().hits
        self._report({"input": index, "end": end, **tracer.summary(hits)})

    def set_up(self) -> bool:
        """Trace the start of the top-level code, and say whether there was more of it."""
        tracer = Tracer(_SET_UP_STEPS, Tracer.stop)
        tracer.start()
        try:
            self._fresh = self._load()
        finally:
            tracer.stop()
        heavy = tracer.steps > _SET_UP_STEPS
        self._tell(None, "budget" if heavy else "returned", tracer)
        return heavy

    def call(self, index: int, budget: int) -> int:
        """The steps that the call took; `tried` says how it ended."""

        def give_up(tracer: Tracer) -> None:
            # Told at once, because a bare `except` may run on until the process is killed.
            if index not in self.tried:
                self.tried[index] = "budget"
                self._tell(index, "budget", tracer)
            raise OverBudget

        if self._fresh is None:
            self._caches.clear()
        function, self._fresh = self._fresh or self._load(), None
        tracer = Tracer(budget, give_up)
        tracer.start()
        try:
            end = "nothing" if function(*self._inputs[index]) is None else "returned"
        except BaseException:
            end = "raised"
        finally:
            tracer.stop()
        if index not in self.tried:
            self.tried[index] = end
            self._tell(index, end, tracer)
        self.spent += tracer.steps
        return tracer.steps


def count_steps(load: Load, inputs: list[Any], options: dict[str, Any], report: Report) -> None:
    """The first inputs have the ascending `sizes`; any others are samples, smallest first."""
    sizes = options["sizes"]
    session = _Session(load, inputs, report)
    heavy = session.set_up()
    if sizes and not (heavy and _is_precomputed(session, sizes)):
        _climb(session, sizes)
    for index in range(len(sizes), len(inputs)):
        budget = _GLANCE_STEPS if sizes else _CALL_STEPS
        if session.call(index, budget) > budget:
            break


def _is_precomputed(session: _Session, sizes: list[int]) -> bool:
    """A long set-up is not worth repeating for calls that only look their answer up."""
    index = sum(size <= 2 * _ENOUGH_SIZE for size in sizes) - 1
    return session.call(index, _CALL_STEPS) < sizes[index] // 4


def _climb(session: _Session, sizes: list[int]) -> None:
    """Take wide strides, then go back for the sizes between if there were too few."""
    top, wanted = len(sizes) - 1, float(_FIRST_SIZE)
    for index, size in enumerate(sizes):
        if index in session.tried or (size < wanted and index < top):
            continue
        wanted = size * _SPACING
        if session.call(index, _CALL_STEPS) > _CALL_STEPS:
            if size <= _STEEP_SIZE and index < top:
                # Large inputs may be given to other code than small ones.
                session.call(top, _GLANCE_STEPS)
            break
        if session.spent > (_ENOUGH_STEPS if size >= _ENOUGH_SIZE else _ALL_STEPS):
            break
    if len(session.tried) >= _ENOUGH_POINTS:
        return
    for lower in range(index):
        if lower in session.tried:
            continue
        if session.spent > _ALL_STEPS or session.call(lower, _CALL_STEPS) > _CALL_STEPS:
            return


def time_calls(load: Load, inputs: list[Any], options: dict[str, Any], report: Report) -> None:
    """The least CPU time of `repeats` untraced calls on each input, from cold state."""
    for arguments in inputs:
        times = []
        for _ in range(options["repeats"]):
            function, copied = load(), deepcopy(arguments)
            started = time.process_time()
            function(*copied)
            times.append(time.process_time() - started)
        report(min(times))


PROBES = {"steps": count_steps, "times": time_calls}
