"""This module calls student code in ways that show how it works, rather than what it returns.

Budgets are in steps (lines of student code run), so that no result depends on the machine.
"""

from __future__ import annotations

import builtins
import functools
import json
from binascii import crc32
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from .encoding import Encoder, TooLarge
from .probes_costs import METER_NAME, Meter
from .probes_tracing import OverBudget, Tracer
from .surroundings import seed

Load = Callable[[], Callable[..., Any]]
Report = Callable[[Any], None]

ANSWER_BYTES = 2**26
_SET_UP_STEPS = 10_000
_CALL_STEPS = 50_000
_GLANCE_STEPS = 12_000
_ALL_STEPS = 120_000
# A ladder ends once it has reached one of these sizes and cost that many steps.
_ENOUGH = ((100, 3_000), (50, 20_000), (0, _ALL_STEPS))
_FIRST_SIZE, _STEEP_SIZE, _LOOK_UP_SIZE = 4, 50, 240
_STRIDE, _CHEAP_STRIDE, _CHEAP_STEPS = 1.45, 1.25, 250


def fingerprint(encoded: Any) -> int:
    """Return a checksum, to tell whether a call gives the same answer traced and untraced."""
    return crc32(json.dumps(encoded).encode())


class _ProbeSession:
    """A `_ProbeSession` calls the function from a fresh state, and reports a trace of each call."""

    def __init__(self, load: Load, inputs: list[Any], report: Report) -> None:
        self.spent = 0
        self.detailed = self.reloads = True
        self.tried: dict[int, str] = {}
        self._load, self._inputs, self._report = load, inputs, report
        self._caches: list[Any] = []
        self._fresh: Callable[..., Any] | None = None
        self._note_caches()
        # Only a program that was rewritten to use the meter adds to it.
        self._meter = vars(builtins)[METER_NAME] = Meter()

    def _note_caches(self) -> None:
        """Keep a list of functools caches. A hit runs no Python, so only the cache knows of it."""
        make = functools._lru_cache_wrapper

        def noted(*arguments: Any) -> Any:
            self._caches.append(make(*arguments))
            return self._caches[-1]

        functools._lru_cache_wrapper = noted  # type: ignore[assignment, misc]

    def _report_trace(self, index: int | None, end: str, tracer: Tracer, value: Any = None) -> None:
        answer, items = None, self._meter.summary()
        with suppress(TooLarge):
            answer = fingerprint(Encoder(ANSWER_BYTES).encode(value))
        hits: dict[int, int] = {}
        for cache in self._caches:
            code = id(getattr(getattr(cache, "__wrapped__", None), "__code__", None))
            hits[code] = hits.get(code, 0) + cache.cache_info().hits
        outcome = {"input": index, "end": end, "answer": answer, "items": items}
        self._report({**outcome, **tracer.summary(hits)})

    def set_up(self) -> bool:
        """Trace the start of the top-level code, and say whether there was more of it."""
        tracer = Tracer(_SET_UP_STEPS, Tracer.stop, detailed=True)
        tracer.start()
        try:
            self._fresh = self._load()
        finally:
            tracer.stop()
        heavy = tracer.steps > _SET_UP_STEPS
        self._report_trace(None, "budget" if heavy else "returned", tracer)
        return heavy

    def reload_from_now(self) -> None:
        self._fresh, self.reloads = None, True

    def call(self, index: int, budget: int) -> int:
        """Trace one call, and return its steps. `tried` then says how it ended."""

        def give_up(tracer: Tracer) -> None:
            # Told at once, because a bare `except` may run on until the process is killed.
            if index not in self.tried:
                self.tried[index] = "budget"
                self._report_trace(index, "budget", tracer)
            raise OverBudget

        if self._fresh is None:
            self._caches.clear()
            seed()
        function, arguments = self._fresh or self._load(), deepcopy(self._inputs[index])
        self._fresh = None if self.reloads else function
        tracer = Tracer(budget, give_up, self.detailed)
        self._meter.clear()
        tracer.start()
        try:
            value = function(*arguments)
            end = "nothing" if value is None else "returned"
        except BaseException:
            value, end = None, "raised"
        finally:
            tracer.stop()
        if index not in self.tried:
            self.tried[index] = end
            self._report_trace(index, end, tracer, value)
        self.spent += tracer.steps
        self.detailed = self.detailed and not tracer.shows_recursion_fully
        return tracer.steps


def count_steps(load: Load, inputs: list[Any], options: dict[str, Any], report: Report) -> None:
    """Trace the function on its inputs.

    The first have the ascending `sizes`, and any others are samples, smallest first.
    """
    sizes = options["sizes"]
    session = _ProbeSession(load, inputs, report)
    heavy = session.set_up()
    if sizes and not (heavy and _is_precomputed(session, sizes)):
        _try_growing_sizes(session, sizes)
    for index in range(len(sizes), len(inputs)):
        budget = _GLANCE_STEPS if sizes else _CALL_STEPS
        session.detailed = True
        if session.call(index, budget) > budget:
            break


def _is_precomputed(session: _ProbeSession, sizes: list[int]) -> bool:
    """Return whether calls only look in what a long set-up built.

    Otherwise, decide whether each call needs a fresh set-up.
    """
    index = sum(size <= _LOOK_UP_SIZE for size in sizes) - 1
    session.reloads = False
    first = session.call(index, _GLANCE_STEPS)
    if first < sizes[index] // 4:
        return True
    del session.tried[index]
    if session.call(index, _GLANCE_STEPS) != first:
        session.reload_from_now()
    del session.tried[index]
    session.spent, session.detailed = 0, True
    return False


def _try_growing_sizes(session: _ProbeSession, sizes: list[int]) -> None:
    """Try growing sizes in wide strides, then go back for those between if few could be run."""
    top, wanted, steps = len(sizes) - 1, float(_FIRST_SIZE), 0
    for index, size in enumerate(sizes):
        if index in session.tried or (size < wanted and index < top):
            continue
        steps = session.call(index, _CALL_STEPS)
        wanted = size * (_CHEAP_STRIDE if steps < _CHEAP_STEPS else _STRIDE)
        if steps > _CALL_STEPS or any(size >= n and session.spent > cost for n, cost in _ENOUGH):
            break
    if size >= _STEEP_SIZE and steps <= _CALL_STEPS:
        return
    if size < _STEEP_SIZE and index < top:
        # Large inputs may be given to other code than small ones.
        detailed, session.detailed = session.detailed, True
        session.call(top, _GLANCE_STEPS)
        session.detailed = detailed
    for lower in range(index):
        if lower in session.tried:
            continue
        if session.spent > _ALL_STEPS or session.call(lower, _CALL_STEPS) > _CALL_STEPS:
            return


PROBES = {"steps": count_steps}
