"""This module finds the code that builds each value from values that it built earlier.

Only what ran again and again is looked at: a loop, or a function that serves as a loop's body.
A running total, a tally and the swaps of a sort are not recurrences.
"""

import ast
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from grader.analysis.dataflow import (
    ANY,
    COMBINED,
    MOVED,
    NOTHING,
    RESULT,
    TESTED,
    Flow,
    TooTangled,
    Value,
)
from grader.analysis.source import Loop, PieceScope, Source, called_name, last_name
from grader.analysis.traces import Trace

FEWEST_PASSES = 5


class Recurrence(NamedTuple):
    """A `Recurrence` is a loop or a function that runs again and again.

    Its `places` carry values from pass to pass, and are empty if it has only a list of work to do.
    A loop that takes the newest work first `descends`, as a recursion does.
    """

    scope: PieceScope
    node: ast.stmt | ast.expr
    passes: int
    places: frozenset[str]
    has_worklist: bool = False
    descends: bool = False

    @property
    def names(self) -> list[str]:
        return sorted({place.rpartition(":")[2].lstrip(".") for place in self.places - {RESULT}})


def busy_loops(source: Source, trace: Trace) -> list[tuple[Loop, PieceScope, int]]:
    """Return the loops that ran often, each with its number of passes.

    Statements come before comprehensions, and outer loops first.
    """
    kinds = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.SetComp)
    loops: list[tuple[Loop, PieceScope]] = source.all(*kinds)
    loops.sort(key=lambda entry: (isinstance(entry[0], ast.expr), entry[0].col_offset))
    counted = [(node, scope, _count_passes(node, scope, trace)) for node, scope in loops]
    return [entry for entry in counted if entry[2] >= FEWEST_PASSES]


def _count_passes(node: ast.stmt | ast.expr, scope: PieceScope, trace: Trace) -> int:
    body = getattr(node, "body", None)
    if isinstance(body, list):
        # A line with a comprehension runs many times a pass, and a declaration never.
        plain = takewhile(lambda statement: not hasattr(statement, "body"), body)
        counts = [
            trace.lines.get((scope.piece, statement.lineno), 0)
            for statement in (node, body[0], *plain)
        ]
        return min(filter(None, counts), default=0)
    lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
    return max(trace.lines.get((scope.piece, line), 0) for line in lines)


def recurrences(source: Source, trace: Trace) -> Iterator[Recurrence]:
    """Yield the loops and functions that ran often and built on their earlier values."""
    try:
        loops = busy_loops(source, trace)
        for node, scope, passes in loops:
            found = _follow_loop(source, node, scope, passes)
            if found.places or found.has_worklist:
                yield found
        for calls in trace.functions:
            function = source.function_at(calls.piece, calls.line)
            if function and function.node and calls.calls >= FEWEST_PASSES and not calls.branches:
                places = _follow_function(source, function)
                if places:
                    yield Recurrence(function, function.node, calls.calls, frozenset(places))
    except (TooTangled, RecursionError):
        return


def _follow_loop(source: Source, loop: Loop, scope: PieceScope, passes: int) -> Recurrence:
    """Work out which variables carry values from one pass of a loop to the next."""
    flow = Flow(source, scope)
    steering: set[str] = set()
    tested: set[str] = set()
    stacks: set[str] = set()
    if isinstance(loop, ast.While):
        steering = {read.place for read in flow.value(loop.test) if read.key is None}
        flow.run(loop.body)
        tested = {scope.place(last_name(node)) for node in ast.walk(loop.test)}
        stacks = tested & flow.popped.keys() & {place for place, _, _ in flow.stores}
    elif isinstance(loop, ast.For):
        flow.assign(loop.target, NOTHING)
        flow.run(loop.body)
    else:
        # A generator that extends a list sees what it has added so far.
        feeding = (call for call, _ in source.all(ast.Call) if loop in call.args)
        flow.value(next(feeding, loop))
    state = {place: value for place, value in flow.state.items() if place not in steering | stacks}
    places = (_tables(flow) - stacks) or _carried(state, flow.rebound)
    if (
        places
        and not places & tested
        and not _reaches_the_answer(source, loop, scope, flow, places)
    ):
        places = set()
    descends = any(flow.popped[stack] for stack in stacks)
    return Recurrence(scope, loop, passes, frozenset(places), bool(stacks), descends)


def _follow_function(source: Source, scope: PieceScope) -> set[str]:
    """Return the variables that carry values from one call of a function to the next."""
    flow = Flow(source, scope)
    flow.run_function(scope)
    state = {
        place: value for place, value in flow.state.items() if not place.startswith(scope.prefix)
    }
    parameters = [scope.place(name) for name in scope.parameters]
    if flow.self_calls:
        state[RESULT] = flow.returned
        for place, *values in zip(parameters, *flow.self_calls, strict=True):
            state[place] = NOTHING.union(*values)
    elif parameters and _is_folded(source, scope):
        state[parameters[0]] = flow.returned
    return _tables(flow) or _carried(state, flow.rebound | {RESULT, *parameters})


def _is_folded(source: Source, scope: PieceScope) -> bool:
    """Return whether `reduce` or `accumulate` hands the function its own last result."""
    return any(
        argument is scope.node or source.functions.get(last_name(argument)) is scope
        for call, _ in source.all(ast.Call)
        if called_name(call) in ("reduce", "accumulate")
        for argument in (*call.args, *(keyword.value for keyword in call.keywords))
    )


def _tables(flow: Flow) -> set[str]:
    """Return the containers in which an element is worked out from other elements."""
    tables = set()
    for place, key, value in flow.stores:
        own = [read for read in value if read.place == place and read.key]
        uses = {read.use for read in own if read.key != key or ANY in key}
        if COMBINED in uses or (TESTED in uses and MOVED not in {read.use for read in own}):
            tables.add(place)
    return tables


def _carried(state: dict[str, Value], rebound: set[str]) -> set[str]:
    """Return the variables that feed one another, or one that is remade from its own parts."""
    for place in sorted(rebound & state.keys()):
        if any(read.place == place and read.key and read.use == COMBINED for read in state[place]):
            return {place}
    feeds = {place: _sources(state, place) for place in state}
    for place in sorted(state):
        ring = {other for other in feeds[place] if place in feeds.get(other, ())}
        uses = {read.use for member in ring for read in state[member] if read.place in ring}
        if len(ring) > 1 and uses != {MOVED} and _calculates(state, ring):
            return ring
    return set()


def _calculates(state: dict[str, Value], ring: set[str]) -> bool:
    """Return whether the variables hand values on.

    Two cursors that only test each other, as in a merge, do not.
    """
    return any(
        read.place in ring and read.place != place and read.use != TESTED
        for place in ring
        for read in state[place]
    )


def _sources(state: dict[str, Value], place: str) -> set[str]:
    """Return the variables that `place` is made from, however indirectly."""
    found: set[str] = set()
    pending = [place]
    while pending:
        fresh = {read.place for read in state.get(pending.pop(), ())} - found
        found |= fresh
        pending += fresh
    return found


def _reaches_the_answer(
    source: Source, loop: Loop, scope: PieceScope, flow: Flow, places: set[str]
) -> bool:
    """Return whether anything reads the table once it is filled. If not, it is only for show."""
    if isinstance(loop, ast.expr) or flow.returned:
        return True
    made = {
        place for place, value in flow.state.items() if any(read.place in places for read in value)
    }
    made |= places
    own = scope.parameters if scope.node else []
    if any(not place.startswith(scope.prefix) or place.startswith(".") for place in places):
        return True
    if made & set(map(scope.place, own)):
        return True
    end = (scope.piece, loop.end_lineno or loop.lineno)
    return any(
        isinstance(name.ctx, ast.Load)
        and (user.node is not scope.node or (user.piece, name.lineno) > end)
        and user.place(name.id) in made
        for name, user in source.all(ast.Name)
    )
