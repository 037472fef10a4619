"""What a solution's syntax tells: which functions are questions, and what they take."""

import ast
import copy
from itertools import product
from typing import Any

from grader.sandbox.case import Arguments

_SAMPLES: dict[str, list[Any]] = {
    "int": [1, 2, 3, 5, 8, 10],
    "list[int]": [[1], [1, 2], [3, 1, 2], [2, 2, 5, 1], [4, 8, 1, 9, 3], [7, 3, 3, 6, 2, 10]],
    "str": ["a", "ab", "level", "banana", "Hello", "to be or not"],
    "float": [0.5, 1.0, 1.5, 2.25, 3.0, 10.5],
    "bool": [True, False, False, True, True, False],
    "list[float]": [[1.0], [0.5, 1.5], [3.0, 1.0, 2.5], [2.0, 2.0], [4.5, 8.0, 1.0], [0.25, 9.0]],
    "list[str]": [["a"], ["b", "a"], ["one", "two"], ["x", "x"], ["to", "be", "or"], ["Hi", "hi"]],
}
_UNANNOTATED = ("int", "list[int]", "str")
_MOST_GUESSED_PARAMETERS = 3


def top_level_functions(tree: ast.Module) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}


def entry_points(functions: dict[str, ast.FunctionDef]) -> list[str]:
    """The public functions that take arguments, and that no other of those uses."""
    public = {
        name: node
        for name, node in functions.items()
        if not name.startswith(("_", "test")) and name != "main" and _required(node)
    }
    return [
        name
        for name in public
        if not any(name in _names_in(node) for other, node in public.items() if other != name)
    ]


def guessed_calls(function: ast.FunctionDef) -> list[list[Arguments]]:
    """Sets of calls to try, the likeliest first, from the parameters' annotations if any."""
    choices: list[tuple[str, ...]] = []
    for parameter in _required(function):
        if parameter.annotation is None:
            choices.append(_UNANNOTATED)
            continue
        spelt = ast.unparse(parameter.annotation).strip("'").removeprefix("typing.").lower()
        spelt = {"list": "list[int]"}.get(spelt, spelt.replace("sequence[", "list["))
        choices.append((spelt,) if spelt in _SAMPLES else ())
    if choices.count(_UNANNOTATED) > _MOST_GUESSED_PARAMETERS:
        return []
    return [_calls_of(kinds) for kinds in product(*choices)]


def _calls_of(kinds: tuple[str, ...]) -> list[Arguments]:
    """Each column is turned further, so that two arguments of one type differ."""
    columns = [_SAMPLES[kind][k:] + _SAMPLES[kind][:k] for k, kind in enumerate(kinds)]
    return list(zip(*columns, strict=True))


def _required(function: ast.FunctionDef) -> list[ast.arg]:
    parameters = function.args.posonlyargs + function.args.args
    return parameters[: len(parameters) - len(function.args.defaults)]


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def blanked(tree: ast.Module, names: list[str]) -> str:
    """The functions with their docstrings but no bodies, after whatever their headers name."""
    stubs = []
    for name in names:
        stub = copy.copy(top_level_functions(tree)[name])
        documented = ast.get_docstring(stub) is not None
        stub.body = stub.body[:documented] + ast.parse("raise NotImplementedError").body
        stub.decorator_list = []
        stubs.append(stub)
    needed = set().union(*map(_names_in, stubs))
    preamble: list[str] = []
    for statement in reversed(tree.body):
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        if is_future or needed & _set_by(statement):
            preamble.insert(0, ast.unparse(statement))
            needed |= _names_in(statement)
    return "\n\n\n".join(filter(None, ["\n".join(preamble), *map(ast.unparse, stubs)])) + "\n"


def _set_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Assign):
        return set().union(*map(_names_in, statement.targets))
    return _names_in(statement.target) if isinstance(statement, ast.AnnAssign) else set()
