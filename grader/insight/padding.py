"""This module finds the statements that do nothing, with which copied code may be padded."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from grader.extract.bindings import Function

# Outside a function, a variable that nothing reads may be an answer, unless it is this simple.
_MOST_NODES_OF_A_TRIFLE = 8


def padding(statements: Sequence[ast.stmt]) -> set[ast.AST]:
    """Return the docstrings, `pass`, bare annotations and dead assignments among the code."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    found: set[ast.AST] = set(filter(_does_nothing, nodes))
    in_functions: set[ast.AST] = set()
    for function in nodes:
        if isinstance(function, Function) and function not in in_functions:
            inside = list(ast.walk(function))
            in_functions.update(inside)
            found.update(_dead_assignments(inside, list(filter(_assigned_name, inside))))
    trifles = [
        node
        for node in nodes
        if node not in in_functions and _assigned_name(node) and _is_a_trifle(node)
    ]
    return found.union(_dead_assignments(nodes, trifles))


def _does_nothing(node: ast.AST) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return True
        case ast.ImportFrom(module="typing" | "__future__"):
            return True
        case ast.Assign([ast.Name(target)], ast.Name(source)) | ast.AnnAssign(
            ast.Name(target), _, ast.Name(source)
        ):
            return target == source
    return False


def _assigned_name(node: ast.AST) -> str:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
        case ast.AugAssign(ast.Name(name)):
            return name
    return ""


def _is_a_trifle(assignment: ast.AST) -> bool:
    value = getattr(assignment, "value", None)
    parts = [node for node in ast.walk(value) if isinstance(node, ast.expr)] if value else []
    return len(parts) <= _MOST_NODES_OF_A_TRIFLE and not any(
        isinstance(part, ast.Call) for part in parts
    )


def _dead_assignments(
    nodes: Sequence[ast.AST], assignments: Sequence[ast.AST]
) -> Iterator[ast.AST]:
    """Yield the `assignments` whose variable is read by none of `nodes` but other dead ones."""
    feeds: dict[str, set[str]] = defaultdict(set)
    in_assignments: set[ast.AST] = set()
    for assignment in assignments:
        parts = list(ast.walk(assignment))
        in_assignments.update(parts)
        feeds[_assigned_name(assignment)].update(_names_used(parts))
    live = set(_names_used([node for node in nodes if node not in in_assignments]))
    unvisited = list(live)
    while unvisited:
        sources = feeds[unvisited.pop()] - live
        live |= sources
        unvisited += sources
    return (assignment for assignment in assignments if _assigned_name(assignment) not in live)


def _names_used(nodes: Sequence[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.Global | ast.Nonlocal):
            yield from node.names
