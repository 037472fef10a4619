"""Work that counted steps miss, such as copying a list at each step."""

import ast
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

from grader.analysis.bounds import LINEAR, Bound
from grader.analysis.growth import fit, points_of
from grader.analysis.source import Source, called_name, last_name
from grader.analysis.traces import LIMITS, Trace, trace
from grader.common.program import Piece
from grader.fixtures import Fixtures
from grader.rubric.model import Question
from grader.sandbox.job import Job, Run, pack_inputs

_COPIES = ("copy", "deepcopy", "insert", "index", "count", "remove", "sort", "concatenate")
_SCANS = ("list", "tuple", "dict", "set", "sorted", "sum", "max", "min", "any", "all")
_Display = ast.List | ast.Tuple | ast.Dict
_KINDS = (ast.Subscript, ast.List, ast.Tuple, ast.Call, ast.BinOp, ast.Dict, ast.Compare)
_LARGE, _TIMES_SMALLER, _TIMES_STEEPER = 4000, 16, 2.5
_COUNTER = """
def __counted__(copy, sized=(list, tuple, str, dict, set)):
    for _ in copy if isinstance(copy, sized) else (): pass
    return copy
__import__("builtins").__counted__ = __counted__
"""


def growth_with_copies(source: Source, fixtures: Fixtures, run: Run) -> Bound | None:
    """The growth when each item of a slice or a copy is a step. None if the code makes none."""
    operations = _TableOperations(source)
    if not source.complete or not any(operations.is_counted(node) for node, _ in source.nodes):
        return None
    program, rewritten = source.program, operations.rewritten
    counter = Piece(_COUNTER, program.pieces[0].origin)
    modules = {name: tuple(map(rewritten, pieces)) for name, pieces in program.modules.items()}
    counting = replace(program, pieces=(counter, *map(rewritten, program.pieces)), modules=modules)
    return fit(points_of(trace(counting, fixtures, (), run)))


def hidden_work(
    source: Source, question: Question, fixtures: Fixtures, n: int, top: Trace, run: Run
) -> str:
    """For code whose steps are linear. It is timed only if a busy line may go over a table."""
    operations = _TableOperations(source)
    suspects = (
        source.position(scope.piece, node.lineno)
        for node, scope in source.all(*_KINDS)
        if operations.is_one(node) and top.lines.get((scope.piece, node.lineno), 0) >= n // 4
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


class _TableOperations(ast.NodeTransformer):
    """The expressions that may go over a whole table in one step."""

    def __init__(self, source: Source) -> None:
        self._own = source.functions
        self._grown = {
            last_name(call.func.value)
            for call, _ in source.all(ast.Call)
            if isinstance(call.func, ast.Attribute) and call.func.attr == "append"
        }
        # A list that is begun again inside a loop or a helper stays short.
        self._grown -= {""} | {
            last_name(node.targets[0])
            for node, _ in source.all(ast.Assign)
            if isinstance(node.value, ast.List) and not node.value.elts
        }

    def is_one(self, node: ast.AST) -> bool:
        match node:
            case ast.Subscript(slice=ast.Slice(lower)):
                return not isinstance(lower, ast.UnaryOp)
            case ast.List(items) | ast.Tuple(items):
                return ast.Starred in map(type, items)
            case ast.Dict(keys):
                return None in keys
            case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
                return isinstance(left, _Display) or isinstance(right, _Display)
            case ast.Compare(_, [ast.In() | ast.NotIn(), *_], [container, *_]):
                return last_name(container) in self._grown
            case ast.Call(_, given) if (name := called_name(node)) not in self._own:
                first = last_name(given[0]) if given else ""
                return (
                    name in _COPIES
                    or (name in ("list", "dict", "tuple") and first != "")
                    or (name == "append" and len(given) == 2)
                    or (name in _SCANS and first in self._grown)
                )
        return False

    def is_counted(self, node: ast.AST) -> bool:
        """The target of an assignment cannot be wrapped in a call."""
        return self.is_one(node) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)

    def rewritten(self, piece: Piece) -> Piece:
        """With a step for each item that these operations give."""
        # An integer can be too long to be written out again.
        with suppress(RecursionError, ValueError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            piece = replace(piece, source=ast.unparse(self.visit(ast.parse(piece.source))))
        return piece

    def visit(self, node: Any) -> Any:
        is_counted = self.is_counted(node)
        self.generic_visit(node)
        return ast.Call(ast.Name("__counted__"), [node], []) if is_counted else node
