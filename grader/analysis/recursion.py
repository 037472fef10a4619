"""Questions about a recursive function, answered from its trace and its syntax."""

import ast

from grader.analysis.bounds import Bound
from grader.analysis.recurrences import FEWEST_PASSES, busy_loops
from grader.analysis.source import Scope, Source, called_name, last_name
from grader.analysis.traces import Calls, Trace

_MANY_REPEATS = 8
_HARMLESS = {"staticmethod", "classmethod"}
_CHANGING = ("append", "add", "extend", "update", "setdefault", "insert")


def is_wasteful(calls: Calls, bound: Bound | None) -> bool:
    """Whether it solves subproblems again so often that this is what its work consists of."""
    if not calls.branches:
        return False
    if bound is None:
        return calls.repeated > (_MANY_REPEATS if calls.reused else 2) * calls.distinct
    remembers = calls.reused or calls.hits > 0
    return bound.exponential and (calls.repeated > calls.distinct or not remembers)


def _within(source: Source, calls: Calls) -> tuple[Scope | None, list[ast.AST]]:
    scope = source.function_at(calls.piece, calls.line)
    return scope, list(ast.walk(scope.node)) if scope and scope.node else []


def _decorators(scope: Scope) -> set[str]:
    return set(map(last_name, getattr(scope.node, "decorator_list", ())))


def hits_itself(source: Source, calls: Calls) -> bool:
    """A cached function whose calls to itself all hit never shows as recursive in a trace."""
    return calls.hits >= FEWEST_PASSES and any(
        isinstance(node, ast.Call) and called_name(node) == calls.name
        for node in _within(source, calls)[1]
    )


def consults_a_memo(source: Source, calls: Calls) -> bool:
    """Whether the function tests a container from outside it, and stores results there."""
    scope, nodes = _within(source, calls)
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


def only_recurses(source: Source, trace: Trace, recursive: list[Calls]) -> bool:
    """Recursion that meets no subproblem twice, or solves it again, and can hide no results."""
    scopes = {source.function_at(one.piece, one.line) for one in recursive}
    divides = any(one.branches for one in recursive)
    repeats = [one for one in recursive if one.repeated]
    if not all(one.branches and one.repeated > one.distinct for one in repeats):
        return False
    if (repeats or not divides) and any(
        scope not in scopes for _, scope, _ in busy_loops(source, trace)
    ):
        return False
    for calls in trace.functions:
        scope, nodes = _within(source, calls)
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
