"""Values and calls written as Python. They are parsed, never run."""

import ast
from typing import Any

_SPECIAL_FLOATS = ("inf", "nan")


class _SpecialFloats(ast.NodeTransformer):
    """Lets `inf` and `nan` be read as `repr` writes them."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(float(node.id)) if node.id in _SPECIAL_FLOATS else node


def _value(node: ast.AST) -> Any:
    try:
        return ast.literal_eval(_SpecialFloats().visit(node))
    except (TypeError, RecursionError) as error:
        raise ValueError("not a literal") from error


def _parse(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError("not Python") from error


def read_literal(text: str) -> Any:
    """Raises ValueError unless `text` is a literal."""
    return _value(_parse(text))


def read_call(text: str) -> tuple[str, tuple[Any, ...]]:
    """The name, which may be left out, and the arguments of `name(1, [2])`.

    Raises ValueError unless every argument is a literal, given by position.
    """
    nameless = text.lstrip().startswith("(")
    call = _parse(f"_{text.lstrip()}" if nameless else text)
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.keywords:
        raise ValueError("not a plain call")
    return "" if nameless else call.func.id, tuple(_value(argument) for argument in call.args)
