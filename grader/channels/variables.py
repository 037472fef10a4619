"""This module tells which steps ask for a variable's value, which students must never be shown."""

import ast

from grader.channels.answer import Answer
from grader.sandbox.case import Case, Step
from grader.values.sealing import is_easy_to_guess

_CONVERSIONS = {"round", "float", "int", "str", "sorted", "list", "tuple", "set", "dict"}
_CONVERSIONS |= {"print", "repr", "format", "abs"}
_CONVERTING_METHODS = {"round", "item", "tolist", "to_list", "to_dict", "to_numpy", "values"}


def is_variable_step(step: Step) -> bool:
    """Return whether a step is nothing but a variable's name."""
    return isinstance(step, str) and step.isidentifier()


def keeps_value_back(case: Case, step: int, answer: Answer) -> bool:
    """Return whether a step's answer is a variable that students work out, or a form of one.

    `total`, `answers["q1"]` and `round(total, 2)` are. A plain check, such as `len(rows)` or
    `rows.ndim`, is not, and neither is a variable that an earlier step could have changed.
    """
    steps = case.steps[: step + 1]
    if not all(isinstance(taken, str) and _shows_a_variable(taken) for taken in steps):
        return False
    nodes = ast.walk(ast.parse(str(steps[-1])))
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    is_plain_check = attributes - _CONVERTING_METHODS and is_easy_to_guess(answer.value)
    return "sealed" in answer.stored or not is_plain_check


def _shows_a_variable(step: str) -> bool:
    """Return whether a step is a variable, a part of one, or one that is merely converted."""
    try:
        node = ast.parse(step, mode="eval").body
    except SyntaxError:
        return False
    while True:
        match node:
            case ast.Call(ast.Name(function), [inner, *_]) if function in _CONVERSIONS:
                node = inner
            case ast.Call(ast.Attribute(inner, method)) if method in _CONVERTING_METHODS:
                node = inner
            case ast.Attribute(inner) | ast.Subscript(inner):
                node = inner
            case ast.BinOp(inner, _, ast.Constant()) | ast.BinOp(ast.Constant(), _, inner):
                node = inner
            case ast.JoinedStr([ast.FormattedValue(inner)]):
                node = inner
            case _:
                return isinstance(node, ast.Name)
