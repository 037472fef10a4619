"""This module names an answer's method, from what its code did and from its syntax."""

import ast
from typing import NamedTuple

from grader.analysis.bounds import CONSTANT, LOGARITHMIC, Bound
from grader.analysis.recurrences import FEWEST_PASSES, Recurrence, busy_loops, recurrences
from grader.analysis.source import PieceScope, Source, called_name, last_name
from grader.analysis.traces import Calls, Trace, Traces
from grader.common.text import count, listing

# More steps than a formula or a look-up takes, and than a set-up that only defines things.
_LITTLE_WORK = 60
_LONG_TRACE, _LONG_RECURSION = 3000, 30
# Taken for counts that fit no class, but outran their budget on a small input.
_EXPLOSIVE, _SMALL_INPUT = Bound(base=2), 40
_MANY_REPEATS = 8
_HARMLESS = {"staticmethod", "classmethod"}
_CHANGING = ("append", "add", "extend", "update", "setdefault", "insert")


class Label(NamedTuple):
    """A `Label` is the name of a method, with the figures that led to it."""

    method: str
    reason: str


def unclear(reason: str) -> Label:
    return Label("unclear", reason)


def classify(source: Source, traces: Traces, bound: Bound | None) -> Label:
    """Name the method that the traces show, or say why it is unclear."""
    calls = {f"For n = {n}": call for n, call in traces.ladder.items()}
    calls = calls or {f"On published input {i + 1}": call for i, call in traces.samples.items()}
    worked = {when: call for when, call in calls.items() if call.end in ("returned", "budget")}
    if not worked:
        return unclear("The function gave no answer that could be followed.")
    if not source.complete:
        return unclear("Some of the code could not be read by the grader's own Python.")
    when = max(worked, key=lambda when: _rank_trace(worked[when]))
    trace = worked[when]
    if label := precomputed(source, traces, bound):
        return label
    if _is_flat(traces, bound) or bound == LOGARITHMIC:
        return _label_flat_work(source, traces, trace, bound, when)
    label = _label_trace(source, trace, bound or _bound_if_explosive(traces), when)
    if bound and not bound.exponential and label.method in ("unclear", "plain_recursion"):
        # A recursion may only supply the base cases of a loop, which longer traces show better.
        when = max(worked, key=lambda when: worked[when].steps)
        longer = _label_trace(source, worked[when], bound, when)
        if longer.method == "bottom_up":
            return longer
    if label.method == "plain_recursion" and _changes_method(traces, trace):
        return unclear(f"{label.reason} But larger inputs are solved in another way.")
    return label


def _bound_if_explosive(traces: Traces) -> Bound | None:
    """Return an exponential bound if even a small input outran its budget of steps."""
    finished = [call.steps for call in traces.ladder.values() if call.finished]
    stopped = any(n < _SMALL_INPUT and call.end == "budget" for n, call in traces.ladder.items())
    return _EXPLOSIVE if stopped and finished and max(finished) > 100 * min(finished) else None


def _is_flat(traces: Traces, bound: Bound | None) -> bool:
    """Return whether the work stays the same, or stays tiny, as the input grows."""
    calls = (traces.ladder or traces.samples).values()
    return bound == CONSTANT or (bound is None and all(call.steps < _LITTLE_WORK for call in calls))


def precomputed(source: Source, traces: Traces, bound: Bound | None) -> Label | None:
    """Return the method of top-level code that fills a table, if calls then only look in it."""
    if not traces.set_up or traces.set_up.steps < _LITTLE_WORK or not _is_flat(traces, bound):
        return None
    label = _label_trace(source, traces.set_up, None, "Before any call")
    return label if label.method in ("bottom_up", "memoised") else None


def _rank_trace(trace: Trace) -> tuple[bool, bool, int]:
    """Rank a trace by how much it shows.

    Longer is better, but one that finished gives better figures.
    """
    enough = trace.steps >= _LONG_TRACE or any(
        function.calls >= _LONG_RECURSION for function in trace.functions
    )
    return bool(trace.functions), trace.finished and enough, trace.steps


def _changes_method(traces: Traces, trace: Trace) -> bool:
    """Return whether the largest input is spared the recomputing that `trace` shows."""
    n = next((n for n, call in traces.ladder.items() if call is trace), None)
    if n is None or not any(function.repeated for function in trace.functions):
        return False
    top, last = list(traces.ladder.items())[-1]
    if last.end == "returned":
        return top >= max(4 * n, 100)
    calls = last.functions
    return (
        last.end == "budget"
        and bool(calls)
        and not any(function.recursive and not function.reused for function in calls)
    )


def _label_flat_work(
    source: Source, traces: Traces, trace: Trace, bound: Bound | None, when: str
) -> Label:
    """Name the method of code whose work hardly grows with the input."""
    top = max(traces.ladder, default=0)
    for found in recurrences(source, trace):
        if bound == CONSTANT and found.places and found.passes >= max(top // 3, 100):
            return _label_bottom_up(source, found, when)
    steps = f"{when}, it took only {count(trace.steps, 'step')}"
    if not traces.ladder:
        label = _label_trace(source, trace, None, when)
        return label if label.method != "unclear" else unclear(f"{steps}: too few to tell.")
    if bound == LOGARITHMIC and not any(
        isinstance(node.op, (ast.Mult, ast.MatMult, ast.Pow)) for node, _ in source.all(ast.BinOp)
    ):
        return unclear(f"{steps}, by halving the problem rather than by a formula.")
    how = "doubling or repeated squaring" if bound == LOGARITHMIC else "a formula or a pattern"
    return Label("closed_form", f"{steps}, as {how} does: it does not solve each smaller case.")


def _label_trace(source: Source, trace: Trace, bound: Bound | None, when: str) -> Label:
    """Name the method that one trace shows.

    `when` is the start of the sentence that gives the reason.
    """
    recursive = [
        function
        for function in trace.functions
        if function.recursive or _hits_itself(source, function)
    ]
    recursive.sort(key=lambda function: -function.calls)
    wasteful = [function for function in recursive if _is_wasteful(function, bound)]
    reusing = [function for function in recursive if function.reused or function.hits > 0]
    if wasteful:
        return _label_recomputing(source, trace, wasteful[0], bool(reusing), when)
    if reusing:
        return _label_memoised(reusing[-1], when)
    for function in recursive:
        if function.hits == 0 or _consults_a_memo(source, function):
            return _label_memoised(function, when)
    if bound and bound.exponential:
        return _label_exponential_loops(source, trace, when)
    for found in recurrences(source, trace):
        if found.places and found.descends:
            return Label(
                "memoised",
                f"{when}, {_describe_passes(source, found)} through its own list "
                f"of subproblems, keeping results in {_describe_variables(found)}.",
            )
        for function in recursive:
            if function.branches and found.scope is source.function_at(
                function.piece, function.line
            ):
                return _label_memoised(function, when)
        if found.places:
            return _label_bottom_up(source, found, when)
    if recursive and _only_recurses(source, trace, recursive):
        return Label(
            "plain_recursion", f"{when}, {_describe_calls(recursive[0])}, and kept no results."
        )
    if _sums_a_formula(source, trace):
        return Label("closed_form", f"{when}, it added up binomial terms, none built on another.")
    return unclear(
        f"{when}, it took {count(trace.steps, 'step')}, but no results for smaller "
        "cases were seen to be either reused or computed again."
    )


def _label_recomputing(
    source: Source, trace: Trace, calls: Calls, reuses: bool, when: str
) -> Label:
    """Name the method of a recursion that solves the same subproblems again."""
    ran = f"{when}, {_describe_calls(calls)}"
    scopes = {
        source.function_at(function.piece, function.line)
        for function in trace.functions
        if function.recursive
    }
    tabulates = any(
        recurrence.places and recurrence.scope not in scopes
        for recurrence in recurrences(source, trace)
    )
    if reuses or tabulates or (not calls.repeated and _consults_a_memo(source, calls)):
        return unclear(f"{ran}: some results are reused, but others are computed again.")
    return Label("plain_recursion", f"{ran}, and never reused a result.")


def _label_exponential_loops(source: Source, trace: Trace, when: str) -> Label:
    """Name the method of code whose work grows exponentially with no wasteful recursion."""
    found = list(recurrences(source, trace))
    if found and all(recurrence.has_worklist and not recurrence.places for recurrence in found):
        return Label(
            "plain_recursion",
            f"{when}, {_describe_passes(source, found[0])} through its own "
            "list of subproblems, and never reused a result.",
        )
    return unclear(f"{when}, it took {count(trace.steps, 'step')}: the work grows exponentially.")


def _label_memoised(calls: Calls, when: str) -> Label:
    if calls.hits > 0:
        reuse = f"its cache answered {count(calls.hits, 'more call')}"
    elif calls.reused:
        reuse = f"{count(calls.reused, 'call')} returned a stored result"
    else:
        reuse = "it looks for a stored result before it works one out"
    return Label("memoised", f"{when}, {_describe_calls(calls)}, and {reuse}.")


def _label_bottom_up(source: Source, found: Recurrence, when: str) -> Label:
    built = f"building on the earlier values in {_describe_variables(found)}"
    return Label("bottom_up", f"{when}, {_describe_passes(source, found)}, {built}.")


def _describe_calls(calls: Calls) -> str:
    ran = f"`{calls.name}` ran {count(calls.calls, 'time')}"
    if not calls.recursive:
        return ran
    # The arguments of the first call are not read; in a recursion they do not come again.
    return f"{ran} for {count(min(calls.calls, calls.distinct + 1), 'different argument')}"


def _describe_passes(source: Source, found: Recurrence) -> str:
    what = "function" if found.node is found.scope.node else "loop"
    where = source.position(found.scope.piece, found.node.lineno)
    # Where a loop shares its line with its body, the passes cannot be told from the steps.
    if what == "loop" and (
        isinstance(found.node, ast.expr) or found.node.end_lineno == found.node.lineno
    ):
        return f"the loop at {where} took {count(found.passes, 'step')}"
    return f"the {what} at {where} ran {count(found.passes, 'time')}"


def _describe_variables(found: Recurrence) -> str:
    return listing(f"`{name[:40]}`" for name in found.names[:5]) or "what it returns"


def _sums_a_formula(source: Source, trace: Trace) -> bool:
    return any(
        called_name(call) in ("comb", "binom", "binomial", "factorial")
        and called_name(call) not in source.functions
        and trace.lines.get((scope.piece, call.lineno), 0) >= FEWEST_PASSES
        for call, scope in source.all(ast.Call)
    )


def _is_wasteful(calls: Calls, bound: Bound | None) -> bool:
    """Return whether most of the function's work goes on solving the same subproblems again."""
    if not calls.branches:
        return False
    if bound is None:
        return calls.repeated > (_MANY_REPEATS if calls.reused else 2) * calls.distinct
    remembers = calls.reused or calls.hits > 0
    return bound.exponential and (calls.repeated > calls.distinct or not remembers)


def _syntax_of(source: Source, calls: Calls) -> tuple[PieceScope | None, list[ast.AST]]:
    """Return a traced function's scope, and all the nodes in it."""
    scope = source.function_at(calls.piece, calls.line)
    return scope, list(ast.walk(scope.node)) if scope and scope.node else []


def _decorators(scope: PieceScope) -> set[str]:
    return set(map(last_name, getattr(scope.node, "decorator_list", ())))


def _hits_itself(source: Source, calls: Calls) -> bool:
    """Return whether a cached function calls itself.

    If the cache answers every such call, no trace shows it.
    """
    return calls.hits >= FEWEST_PASSES and any(
        isinstance(node, ast.Call) and called_name(node) == calls.name
        for node in _syntax_of(source, calls)[1]
    )


def _consults_a_memo(source: Source, calls: Calls) -> bool:
    """Return whether the function tests a container from outside it, and stores results there."""
    scope, nodes = _syntax_of(source, calls)
    if scope is None or calls.repeated > _MANY_REPEATS * calls.distinct:
        return False
    if calls.name == "__missing__" or "cached_property" in _decorators(scope):
        return True
    stored = {
        last_name(node.value)
        for node in nodes
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    }
    stored -= {"", *(scope.bound - scope.declared - set(scope.parameters))}
    return any(
        last_name(part) in stored
        for node in nodes
        if isinstance(node, (ast.If, ast.IfExp)) and _decides_on_recursion(node, calls.name)
        for part in ast.walk(node.test)
    )


def _decides_on_recursion(choice: ast.If | ast.IfExp, name: str) -> bool:
    return any(
        isinstance(node, ast.Return) or (isinstance(node, ast.Call) and called_name(node) == name)
        for node in ast.walk(choice)
    )


def _only_recurses(source: Source, trace: Trace, recursive: list[Calls]) -> bool:
    """Return whether this is a recursion that has nowhere to keep its results."""
    scopes = {source.function_at(function.piece, function.line) for function in recursive}
    divides = any(function.branches for function in recursive)
    repeats = [function for function in recursive if function.repeated]
    if not all(function.branches and function.repeated > function.distinct for function in repeats):
        return False
    if (repeats or not divides) and any(
        scope not in scopes for _, scope, _ in busy_loops(source, trace)
    ):
        return False
    for calls in trace.functions:
        scope, nodes = _syntax_of(source, calls)
        if scope is None or scope.declared or calls.hits >= 0 or _decorators(scope) - _HARMLESS:
            return False
        own = scope.bound - set(scope.parameters)
        for node in nodes:
            if isinstance(node, (ast.Subscript, ast.Attribute)):
                changes = isinstance(node.ctx, ast.Store) or last_name(node) in _CHANGING
                if changes and last_name(node.value) not in own:
                    return False
            elif not divides and isinstance(node, (ast.Tuple, ast.List, ast.Dict)):
                return False
    return True
