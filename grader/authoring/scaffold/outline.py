"""This module reads from a solution's syntax which parts students write, and what to try."""

import ast
import doctest
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, product
from typing import Any

from grader.common.scopes import bound_names
from grader.extract.bindings import Definition, Function, Import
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
_COMPUTED = (ast.Name, ast.BinOp)


def docstrings(node: Definition) -> list[str]:
    """List the docstrings of a definition and of its methods."""
    parts = [node, *(node.body if isinstance(node, ast.ClassDef) else ())]
    return [ast.get_docstring(part) or "" for part in parts if isinstance(part, Definition)]


def doctests_of(node: Definition) -> list[list[doctest.Example]]:
    """List the examples of each of its docstrings. Raise ValueError if one is malformed."""
    found = (doctest.DocTestParser().get_examples(text, node.name) for text in docstrings(node))
    kept = (
        [example for example in some if not example.options.get(doctest.SKIP)] for some in found
    )
    return list(filter(None, kept))


def is_public(name: str) -> bool:
    """Return whether students might be asked to write something of this name."""
    return not (
        name.startswith(("_", "test")) or name.endswith(("_test", "_tests")) or name == "main"
    )


def entry_points(functions: dict[str, ast.FunctionDef], take_arguments: bool = True) -> list[str]:
    """Return the public functions that take arguments, or take none, and that no other uses."""
    public = {
        name: node
        for name, node in functions.items()
        if is_public(name) and bool(_required(node)) == take_arguments
    }
    return [
        name
        for name in public
        if not any(name in names_in(node) for other, node in public.items() if other != name)
    ]


def guessed_calls(function: ast.FunctionDef) -> list[list[Arguments]]:
    """Guess sets of calls to try, the likeliest first, from the parameters' annotations."""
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
    """Make calls from the samples, rotated so that two arguments of one type differ."""
    columns = [_SAMPLES[kind][k:] + _SAMPLES[kind][:k] for k, kind in enumerate(kinds)]
    return list(zip(*columns, strict=True))


def _required(function: ast.FunctionDef) -> list[ast.arg]:
    parameters = function.args.posonlyargs + function.args.args
    return parameters[: len(parameters) - len(function.args.defaults)]


def names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def constants_in(node: ast.AST) -> list[Any]:
    return [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]


def modules_used_by_each_test(source: str) -> Iterator[set[str]]:
    """Yield, for each test in a file, the words of the imports whose names it may use.

    What stands outside every test, such as a fixture, counts for them all.
    """
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return
    nodes = list(ast.walk(tree))
    tests = [node for node in nodes if isinstance(node, Function) and node.name.startswith("test")]
    inside = {node for test in tests for node in ast.walk(test)}
    shared = {node.id for node in nodes if isinstance(node, ast.Name) and node not in inside}
    imports = [node for node in nodes if isinstance(node, Import)]
    for test in tests:
        names = {*names_in(test), *shared, "*"}
        used = (node for node in imports if bound_names(node) & names)
        yield {word for node in used for word in re.findall(r"\w+", ast.unparse(node))}


def assigned(statement: ast.stmt) -> set[str]:
    """Return the variables that a statement sets or changes, loop variables aside."""
    if isinstance(statement, Definition):
        return set()
    if isinstance(statement, ast.Assign):
        return {name for target in statement.targets for name in _roots(target)}
    if isinstance(statement, ast.AnnAssign | ast.AugAssign):
        return set(_roots(statement.target))
    inner = (child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.stmt))
    return set().union(*map(assigned, inner))


def _roots(target: ast.expr) -> Iterator[str]:
    if isinstance(target, ast.Name):
        yield target.id
    elif isinstance(target, ast.Tuple | ast.List):
        yield from (name for item in target.elts for name in _roots(item))
    elif isinstance(target, ast.Subscript | ast.Attribute | ast.Starred):
        yield from _roots(target.value)


def set_by(statement: ast.stmt) -> set[str]:
    is_named = isinstance(statement, Import | Definition)
    return set(bound_names(statement)) if is_named else assigned(statement)


def notebook_variables(
    statements: Sequence[ast.stmt],
    cells: Sequence[int | None],
    files: Iterable[str],
    named: Iterable[str] = (),
) -> list[str]:
    """Return the variables of a notebook that are answers.

    An answer is a cell's last variable, or one that is shown, used in a later cell, or `named` by
    the text. What loads one of `files`, and a literal that later code uses, is an input.
    """
    answers: dict[str, None] = {}
    end = 0
    for _, numbers in groupby(cells):
        start, end = end, end + len(list(numbers))
        cell, worked = statements[start:end], []
        for at, statement in enumerate(cell, start):
            value = getattr(statement, "value", None)
            is_literal = value and not any(isinstance(n, _COMPUTED) for n in ast.walk(value))
            used = set().union(*map(names_in, statements[at + 1 :]))
            changed = set().union(*map(assigned, statements[at + 1 : end]))
            shown = {ast.unparse(later) for later in cell}
            is_input = set(files) & set(constants_in(statement)) or (
                is_literal
                and assigned(statement) <= used - changed - shown
                and _sets_names(statement)
            )
            if not is_input:
                worked += sorted(assigned(statement))
        showing = [line for line in cell if isinstance(line, ast.Expr) and _shows(line.value)]
        wanted = set().union(*map(names_in, [*showing, *statements[end:]]), worked[-1:], named)
        answers |= dict.fromkeys(name for name in worked if name in wanted and name[0] != "_")
    return list(answers)


def _shows(value: ast.expr) -> bool:
    called = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
    return isinstance(value, ast.Name | ast.Tuple) or called in ("print", "display")


def _sets_names(statement: ast.stmt) -> bool:
    return all(isinstance(target, ast.Name) for target in getattr(statement, "targets", ()))
