"""This module tells which of the reference's functions return nothing, and which yield items.

A student may hand back more than that. Only the handout says whether they may, so such marks wait.
"""

import ast
from collections.abc import Mapping

from grader.common.feedback import Hold
from grader.common.scopes import same_scope
from grader.sandbox.case import Step

NOTHING, ITEMS = "nothing", "items"
HOLDS = {
    NOTHING: Hold(
        "a value where none is needed",
        "The model solution returns nothing here. That may not matter, so the marks wait for a "
        "person.",
    ),
    ITEMS: Hold(
        "a list in place of a generator",
        "The items are right, but the model solution gives them one at a time, with `yield`. That "
        "may be part of the task, so the marks wait for a person.",
    ),
}
# The key for the question's own function, which a case calls without naming it.
_CALLED = ""


def habits_of(source: str, function: str) -> dict[str, str]:
    """Return `NOTHING` or `ITEMS` for each function or method in `source` that gives only that."""
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:
        return {}
    found: dict[str, set[str]] = {}
    for definition in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        found.setdefault(definition.name, set()).add(_habit(definition))
    habits = {name: kinds.pop() for name, kinds in found.items() if len(kinds) == 1}
    return {**habits, _CALLED: habits.get(function, "")}


def habit_at(step: Step, habits: Mapping[str, str]) -> str:
    """Return the habit of the function whose result is the step's value, if it has one."""
    if not (habits and isinstance(step, str)):
        return habits.get(_CALLED, "")
    match ast.parse(step).body:
        case [ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name)))]:
            return habits.get(name, "")
    return ""


def _habit(definition: ast.FunctionDef) -> str:
    statements = list(same_scope(definition.body))
    values = [statement.value for statement in statements if isinstance(statement, ast.Expr)]
    if any(isinstance(value, ast.Yield | ast.YieldFrom) for value in values):
        return ITEMS
    returns = (statement for statement in statements if isinstance(statement, ast.Return))
    return "" if any(statement.value for statement in returns) else NOTHING
