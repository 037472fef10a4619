"""This module finds the code that cannot become an answer: checks, messages and their data."""

import ast
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from grader.analysis.source import Source, called_name, last_name

_MESSAGES = ("print", "warn", "warning", "debug", "info")
_FEW, _ROUND = 4, 50


def asides(source: Source, inputs: Collection[Any]) -> set[ast.AST]:
    """Return the nodes that cannot become the answer.

    `inputs` are the published arguments: a list of those, kept to warm a cache, holds no answer.
    """
    roots: list[ast.AST] = [*_reports(source)]
    roots += [call for call, _ in source.all(ast.Call) if called_name(call) in _MESSAGES]
    if not any(node.attr == "__doc__" for node, _ in source.all(ast.Attribute)):
        roots += [node for node, _ in source.all(ast.Expr) if isinstance(node.value, ast.Constant)]
    lists: list[tuple[Any, Any]] = source.all(ast.List, ast.Tuple)
    roots += [node for node, _ in lists if _lists_sizes(node.elts, inputs)]
    found: set[ast.AST] = set()
    for node in roots:
        if node not in found:
            found.update(ast.walk(node))
    if roots and not source.finds_names:
        _add_their_data(source, found)
    return found


def _reports(source: Source) -> list[ast.AST]:
    """Return the statements that do nothing but check and print, outer ones first."""
    found: dict[ast.AST, None] = dict.fromkeys(node for node, _ in source.all(ast.Assert))
    # An exception that is caught by name can carry an answer.
    if not any(handler.name for handler, _ in source.all(ast.ExceptHandler)):
        found.update(dict.fromkeys(node for node, _ in source.all(ast.Raise)))
    for node, _ in source.all(ast.Expr):
        if isinstance(node.value, ast.Call) and called_name(node.value) in _MESSAGES:
            found[node] = None
    for block, _ in reversed(source.nodes if found else []):
        if isinstance(block, (ast.If, ast.For)) and all(
            statement in found or isinstance(statement, ast.Pass)
            for statement in (*block.body, *block.orelse)
        ):
            found[block] = None
    return [*reversed(found)]


def _lists_sizes(items: list[ast.expr], inputs: Collection[Any]) -> bool:
    """Return whether these items are rising input sizes, each of them published or round."""
    sizes = [
        item.value for item in items if isinstance(item, ast.Constant) and type(item.value) is int
    ]
    return (
        len(sizes) == len(items) > _FEW
        and sizes == sorted(set(sizes))
        and all(size in inputs or size % _ROUND == 0 for size in sizes)
    )


def _add_their_data(source: Source, found: set[ast.AST]) -> None:
    """Add the assignments to variables that are read only by what has been found."""
    reads: dict[str, set[ast.AST]] = defaultdict(set)
    named: list[tuple[Any, Any]] = source.all(ast.Name, ast.Attribute)
    for node, _ in named:
        if isinstance(node.ctx, ast.Load):
            reads[last_name(node)].add(node)
    for alias, _ in source.all(ast.alias):
        if alias.asname:
            reads[alias.name].add(alias)
    filled: dict[str, list[ast.AST]] = defaultdict(list)
    for assignment, _ in source.all(ast.Assign):
        target, *others = assignment.targets
        if isinstance(target, ast.Subscript):
            reads[last_name(target.value)].discard(target.value)
            target = target.value
        if not others and isinstance(target, ast.Name):
            filled[target.id].append(assignment)
    # Last first, for `expected = KNOWN[n]` must be set aside before `KNOWN` can be.
    for name, assignments in reversed(filled.items()):
        if reads[name] and reads[name] <= found:
            found.update(part for node in assignments for part in ast.walk(node))
