"""This module counts what built-ins do within a step, as when `xs.index(t)` searches a list."""

import ast
import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from grader.analysis.bounds import Bound
from grader.analysis.growth import Point, fit
from grader.analysis.rewriting import call_of, rewrite_program
from grader.analysis.source import Source, called_name, last_name
from grader.analysis.traces import Trace, Traces, trace
from grader.common.program import Position
from grader.fixtures import Fixtures
from grader.sandbox.child.probes_costs import METER_NAME
from grader.sandbox.job import Run

_OFTEN_COSTLY = ("copy", "deepcopy", "insert", "index", "count", "remove", "sort", "concatenate")
_COPY_A_VARIABLE = ("list", "tuple", "dict", "set", "sorted")
_Display = ast.List | ast.Tuple | ast.Dict
# Counts that fit no class exceed a bound if they rise by this much more of a power of n.
_STEEPER = 0.4


class BuiltInWork(NamedTuple):
    """`BuiltInWork` gives the steps for each n, counting each item that a built-in goes through.

    `exact` adds only the items that were examined one by one, and `estimated` adds copies and
    sorts as well. `position` is the place that went through most items.
    """

    exact: tuple[Point, ...]
    estimated: tuple[Point, ...]
    position: Position | None

    def surely_exceeds(self, allowed: Bound) -> Bound | None:
        """Return the growth of the exact counts, if it is a whole power of n above `allowed`."""
        bound = fit(self.exact)
        return bound if bound and bound.power >= allowed.power + 1 else None

    def doubt(self, allowed: Bound, of_steps: Bound) -> str:
        """Say why the work may grow faster than `allowed`, or return "" if it does not."""
        bound = fit(self.estimated)
        exceeds = bound.exceeds(allowed) if bound else _is_steeper(self.estimated, allowed)
        if not (exceeds and self.position):
            return ""
        return (
            f"The steps grow as {of_steps}, but {f'as {bound}' if bound else 'faster'} if each "
            f"item that a built-in searches, copies or sorts is counted: see {self.position}."
        )


def count_built_in_work(
    source: Source, fixtures: Fixtures, plain: Traces, run: Run
) -> BuiltInWork | None:
    """Trace the program again with a meter on its built-ins. Return None if that goes wrong."""
    sites: list[Position] = []
    metered = rewrite_program(source.program, partial(_Metering, source, sites))
    if metered is None:
        return None
    ladder = trace(metered, fixtures, (), run).ladder
    finished = {n: call for n, call in ladder.items() if call.finished}
    broke = any(
        call.end == "raised" and n in plain.ladder and plain.ladder[n].finished
        for n, call in ladder.items()
    )
    largest = max((n for n, call in plain.ladder.items() if call.finished), default=0)
    if broke or not finished or 4 * max(finished) < largest:
        return None
    exact = tuple((n, call.steps + call.items.examined) for n, call in finished.items())
    estimated = tuple((n, steps + finished[n].items.estimated) for n, steps in exact)
    heaviest = max(finished.values(), key=lambda call: call.items.examined + call.items.estimated)
    site = heaviest.items.busiest_site
    return BuiltInWork(exact, estimated, sites[site] if 0 <= site < len(sites) else None)


def _is_steeper(points: Sequence[Point], allowed: Bound) -> bool:
    """Compare the worst count of all with the worst count for much smaller inputs."""
    top = points[-1][0]
    small = [point for point in points if 4 * point[0] <= top] or points[:1]
    rise = max(steps for _, steps in points) / max(steps for _, steps in small)
    return rise > math.pow(top / max(small[-1][0], 1), allowed.power + _STEEPER)


def looks_costly(source: Source, n: int, call: Trace) -> bool:
    """Return whether a line that ran often in this call looks as if it copies or searches a list.

    This spares most answers a second trace where no mark depends on it.
    """
    return any(
        _may_go_through_a_list(node, source)
        and call.lines.get((scope.piece, getattr(node, "lineno", 0)), 0) >= n // 4
        for node, scope in source.nodes
    )


def _may_go_through_a_list(node: ast.AST, source: Source) -> bool:
    match node:
        case ast.Slice() | ast.Starred():
            return True
        case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
            return isinstance(left, _Display) or isinstance(right, _Display)
        case ast.Compare(_, [ast.In() | ast.NotIn()], [container]):
            return any(
                called_name(call) == "append" and last_name(call.func.value) == last_name(container)
                for call, _ in source.all(ast.Call)
                if isinstance(call.func, ast.Attribute)
            )
        case ast.Call(_, arguments) if (name := called_name(node)) not in source.functions:
            copies = name in _COPY_A_VARIABLE and any(map(last_name, arguments))
            return copies or name in _OFTEN_COSTLY or (name == "append" and len(arguments) == 2)
    return False


class _Metering(ast.NodeTransformer):
    """This transformer sends costly operations through the meter, and lists them in `sites`."""

    def __init__(self, source: Source, sites: list[Position], piece: int) -> None:
        self._source, self._sites, self._piece = source, sites, piece

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.pattern):
            return node  # A pattern can hold no call.
        self.generic_visit(node)
        metered = partial(self._metered, getattr(node, "lineno", 1))
        match node:
            case ast.Call():
                node.func = metered("function", node.func)
            case ast.Compare(ops=[*_, ast.In() | ast.NotIn()]):
                node.comparators[-1] = metered("container", node.comparators[-1])
            case ast.Subscript(ctx=ast.Del()):
                node.value = metered("container", node.value)
            case ast.Subscript(slice=ast.Slice(), ctx=ast.Load()):
                return metered("copied", node)
            case ast.Dict(keys) if None in keys:
                return metered("copied", node)
            case ast.Starred(ctx=ast.Load()):
                node.value = metered("copied", node.value)
            case ast.Assign([ast.Tuple(parts) | ast.List(parts)]) if ast.Starred in map(
                type, parts
            ):
                node.value = metered("copied", node.value)
            case ast.BinOp(op=ast.Add() | ast.Mult() | ast.BitOr() | ast.Sub()):
                return metered("combined", node)
        return node

    def _metered(self, line: int, method: str, value: ast.expr) -> ast.Call:
        self._sites.append(self._source.position(self._piece, line))
        return call_of(METER_NAME, method, len(self._sites) - 1, value)
