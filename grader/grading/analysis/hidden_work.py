"""Work that counted steps miss, such as copying a list at each step."""

import ast
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

from grader.common.program import Piece, Program
from grader.fixtures import Fixtures
from grader.grading.analysis.bounds import LINEAR, Bound
from grader.grading.analysis.growth import fit, points_of
from grader.grading.analysis.source import Scope, Source, called_name, last_name
from grader.grading.analysis.traces import LIMITS, Trace, trace
from grader.rubric.model import Question
from grader.sandbox.job import Job, Run, pack_inputs

_COPIES = ("copy", "deepcopy", "insert", "index", "count", "remove", "sort", "concatenate")
_SCANS = ("list", "tuple", "dict", "set", "sorted", "sum", "max", "min", "any", "all")
_LARGE, _TIMES_SMALLER, _TIMES_STEEPER = 4000, 16, 2.5
_COUNTER = """
def __counted__(copy, sized=(list, tuple, str, dict, set)):
    for _ in copy if isinstance(copy, sized) else (): pass
    return copy
__import__("builtins").__counted__ = __counted__
"""


def growth_with_copies(source: Source, fixtures: Fixtures, run: Run) -> Bound | None:
    """The growth when each item of a slice or a copy is a step. None if the code makes none."""
    operations = {
        (scope.piece, *_span(node))
        for node, scope in _whole_table_operations(source)
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    }
    if not operations or not source.complete:
        return None
    return fit(points_of(trace(_counting(source.program, operations), fixtures, (), run)))


def _span(node: ast.AST) -> tuple[Any, ...]:
    return type(node), *(getattr(node, name, None) for name in ast.expr._attributes)


def _counting(program: Program, operations: set[tuple[Any, ...]]) -> Program:
    numbers = {piece: number for number, piece in enumerate(program.all_pieces)}

    def rewritten(piece: Piece) -> Piece:
        class Wrapping(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> Any:
                self.generic_visit(node)
                if isinstance(node, ast.expr) and (numbers[piece], *_span(node)) in operations:
                    return ast.Call(ast.Name("__counted__"), [node], [])
                return node

        with suppress(RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            piece = replace(piece, source=ast.unparse(Wrapping().visit(ast.parse(piece.source))))
        return piece

    counter = Piece(_COUNTER, program.pieces[0].origin)
    modules = {name: tuple(map(rewritten, pieces)) for name, pieces in program.modules.items()}
    return replace(program, pieces=(counter, *map(rewritten, program.pieces)), modules=modules)


def hidden_work(
    source: Source, question: Question, fixtures: Fixtures, n: int, top: Trace, run: Run
) -> str:
    """For code whose steps are linear. It is timed only if a busy line may go over a table."""
    suspects = (
        source.position(scope.piece, node.lineno)
        for node, scope in _whole_table_operations(source)
        if top.lines.get((scope.piece, node.lineno), 0) >= n // 4
    )
    if not (where := next(suspects, None)):
        return ""
    (small, few), (large, many) = _two_inputs(question, fixtures)
    job = Job(
        source.program, pack_inputs([few, many]), LIMITS, probe="times", options={"repeats": 2}
    )
    times = [note for note in run(job).notes if type(note) is float and 1e-9 < note < 1e3]
    if len(times) != 2 or times[1] / times[0] < _TIMES_STEEPER * large / small:
        return ""
    return (
        f"The steps grow as {LINEAR}, but CPU time grows much faster from n = {small} to {large}. "
        f"One step can hide a copy or a search of a whole list: see {where}."
    )


def _two_inputs(question: Question, fixtures: Fixtures) -> list[tuple[int, Any]]:
    size = question.size
    if size and size.generator is None and size.largest is None:
        return [(n, [n]) for n in (_LARGE // _TIMES_SMALLER, _LARGE)]
    top = fixtures.sizes[-1]
    low = min(fixtures.sizes, key=lambda rung: abs(rung.n * _TIMES_SMALLER - top.n))
    return [(rung.n, rung.arguments) for rung in (low, top)]


def _whole_table_operations(source: Source) -> list[tuple[ast.expr, Scope]]:
    calls = source.all(ast.Call)
    grown = {
        last_name(call.func.value)
        for call, _ in calls
        if isinstance(call.func, ast.Attribute) and call.func.attr == "append"
    }
    # A list that is begun again inside a loop or a helper stays short.
    grown -= {
        last_name(node.targets[0])
        for node, _ in source.all(ast.Assign)
        if isinstance(node.value, ast.List) and not node.value.elts
    }
    found: list[tuple[ast.expr, Scope]] = [
        (node, scope)
        for node, scope in source.all(ast.Subscript)
        if isinstance(node.slice, ast.Slice) and not isinstance(node.slice.lower, ast.UnaryOp)
    ]
    displays: list[tuple[ast.List | ast.Tuple, Scope]] = [
        *source.all(ast.List),
        *source.all(ast.Tuple),
    ]
    found += [(node, scope) for node, scope in displays if ast.Starred in map(type, node.elts)]
    for call, scope in calls:
        name, first = called_name(call), last_name(call.args[0]) if call.args else ""
        copies = name in ("list", "dict", "tuple") and first
        appends = name == "append" and len(call.args) == 2
        if name in source.functions:
            continue
        if name in _COPIES or copies or appends or (name in _SCANS and first in grown - {""}):
            found.append((call, scope))
    for node, scope in source.all(ast.BinOp):
        sides = (node.left, node.right)
        if isinstance(node.op, (ast.Add, ast.BitOr)) and any(
            isinstance(side, (ast.List, ast.Tuple, ast.Dict)) for side in sides
        ):
            found.append((node, scope))
    found += [(node, scope) for node, scope in source.all(ast.Dict) if None in node.keys]
    found += [
        (test, scope)
        for test, scope in source.all(ast.Compare)
        if isinstance(test.ops[0], (ast.In, ast.NotIn)) and last_name(test.comparators[0]) in grown
    ]
    return found
