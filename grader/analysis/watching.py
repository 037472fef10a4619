"""This module runs a program on its cases, to see which of some places in it are reached."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

from grader.analysis.rewriting import call_of, rewrite_program
from grader.analysis.traces import LIMITS
from grader.common.program import Piece, Program
from grader.common.record import Verdict
from grader.extract.bindings import Function
from grader.judging.outcome import Expectation
from grader.sandbox.case import Case, by_case, pack_cases
from grader.sandbox.child.probes import ANSWER_BYTES
from grader.sandbox.job import Job, Run

_WATCHER = "__watcher__"
# This runs before the student's code. It keeps no global, since a script's are cleared at its end.
_PRELUDE = f"""
def {_WATCHER}():
    import builtins, sys, types
    seen = vars(sys).setdefault("{_WATCHER}", set())
    def reentered(site):
        frame = sys._getframe(1)
        caller = frame.f_back
        while caller and site not in seen:
            if caller.f_code is frame.f_code:
                seen.add(site)
            caller = caller.f_back
    def called(site, function):
        if isinstance(function, type) or not callable(function):
            return seen.add(site) or function
        return lambda *given, **named: seen.add(site) or function(*given, **named)
    def built_in(site, value, owner):
        if isinstance(value, types.BuiltinMethodType):
            if isinstance(value.__self__, getattr(builtins, owner or "object")):
                seen.add(site)
        return value
    builtins.{_WATCHER} = types.SimpleNamespace(
        reached=seen.add, reentered=reentered, called=called, built_in=built_in
    )
{_WATCHER}()
del {_WATCHER}
"""
# In this one, noting that a site was seen ends the process.
_FATAL_PRELUDE = (
    f"__import__('sys').{_WATCHER} = type('', (set,), "
    f"{{'add': lambda *_: __import__('os')._exit(1)}})(){_PRELUDE}"
)
_MOST_SITES_UNDER_TESTS = 12
_REPORT = f"sorted(__import__('sys').{_WATCHER})"
_LIMITS = replace(LIMITS, result=ANSWER_BYTES)


class WatchPoint(NamedTuple):
    """A `WatchPoint` is a node in a piece of the program, and the event to watch for there.

    A function is `reached` when its body starts, and `reentered` when that happens beneath a call
    of itself. An expression's value may be `called`, or turn out to be a `built_in` method,
    of the type that is named by `owner` if there is one.
    """

    piece: int
    node: ast.AST
    event: Literal["reached", "reentered", "called", "built_in"] = "reached"
    owner: str = ""


class Sighting(NamedTuple):
    """A `Sighting` has the sites that were seen. It is `complete` if every case ran to its end."""

    seen: frozenset[WatchPoint]
    complete: bool


# Given the sites to watch, and a test of whether those seen so far are enough to stop.
Watch = Callable[[Sequence[WatchPoint], Callable[[frozenset[WatchPoint]], bool]], Sighting]


def watcher(program: Program, groups: Sequence[Sequence[Case]], are_all: bool, run: Run) -> Watch:
    """Return a function that watches the program on these groups of cases, one after another.

    `are_all` is false if the question has cases or tests besides these.
    """

    def watch(
        sites: Sequence[WatchPoint], is_enough: Callable[[frozenset[WatchPoint]], bool]
    ) -> Sighting:
        watched = rewrite_program(program, partial(_Instrumenting, sites))
        if watched is None:
            return Sighting(frozenset(), complete=False)
        prelude = Piece(_PRELUDE, program.pieces[0].origin)
        watched = replace(watched, pieces=(prelude, *watched.pieces))
        seen, complete = frozenset[WatchPoint](), are_all
        for cases in groups:
            reports = _reports(watched, cases, run)
            complete = complete and len(reports) == len(cases)
            numbers = [number for report in reports for number in report]
            seen |= {site for number, site in enumerate(sites) if number in numbers}
            if is_enough(seen):
                break
        return Sighting(seen, complete)

    return watch


def tests_watcher(program: Program, tests: Sequence[Expectation], run: Run) -> Watch:
    """Return a function that watches the program under an instructor's own tests.

    Those have no step that could report what was seen. So each site in turn is made to end the
    process, and it counts as seen if a test then crashes.
    """

    def crashes(site: WatchPoint) -> bool:
        watched = rewrite_program(program, partial(_Instrumenting, [site]))
        if watched is None:
            return False
        prelude = Piece(_FATAL_PRELUDE, program.pieces[0].origin)
        watched = replace(watched, pieces=(prelude, *watched.pieces))
        return any(test.run(watched, run).verdict is Verdict.CRASHED for test in tests)

    def watch(
        sites: Sequence[WatchPoint], is_enough: Callable[[frozenset[WatchPoint]], bool]
    ) -> Sighting:
        seen = frozenset[WatchPoint]()
        # Code that crashes unaided shows nothing in this way.
        if any(test.run(program, run).verdict is Verdict.CRASHED for test in tests):
            return Sighting(seen, complete=False)
        for site in sites[:_MOST_SITES_UNDER_TESTS]:
            if not is_enough(seen) and crashes(site):
                seen |= {site}
        return Sighting(seen, complete=len(sites) <= _MOST_SITES_UNDER_TESTS)

    return watch


def _reports(watched: Program, cases: Sequence[Case], run: Run) -> list[list[Any]]:
    """Return the numbers of the sites that had been seen by the end of each case that ended."""
    reporting = [replace(case, steps=(*case.steps, _REPORT)) for case in cases]
    observation = run(Job(watched, pack_cases(reporting), _LIMITS))
    values = (steps[-1].value for _, steps in by_case(reporting, observation.seen))
    return [value for value in values if isinstance(value, list)]


def _span(node: ast.AST) -> tuple[object, ...]:
    """Identify a node in such a way that it can be found when its piece is parsed again."""
    return type(node), *(getattr(node, name, None) for name in node._attributes)


class _Instrumenting(ast.NodeTransformer):
    """This transformer makes each site in one piece tell the watcher of its event."""

    def __init__(self, sites: Sequence[WatchPoint], piece: int) -> None:
        self._marks: dict[tuple[object, ...], list[tuple[int, WatchPoint]]] = {}
        for number, site in enumerate(sites):
            if site.piece == piece:
                self._marks.setdefault(_span(site.node), []).append((number, site))

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.pattern):
            return node  # A pattern can hold no call.
        marks = self._marks.get(_span(node), [])
        if isinstance(node, ast.FormattedValue):
            node.value = self.visit(node.value)  # Its format must stay a plain f-string.
            return node
        self.generic_visit(node)
        before: list[ast.stmt] = []
        for number, (_, _, event, owner) in marks:
            mark = call_of(_WATCHER, event, number)
            if isinstance(node, ast.Lambda):
                node.body = _after(mark, node.body)
            elif isinstance(node, Function):
                node.body.insert(ast.get_docstring(node) is not None, ast.Expr(mark))
            elif isinstance(node, ast.Slice):
                node.lower = _after(mark, node.lower or ast.Constant(None))
            elif isinstance(node, ast.stmt):
                before.append(ast.Expr(mark))
            elif event == "reached":
                node = _after(mark, node)
            else:
                extra = [ast.Constant(owner)] if event == "built_in" else []
                node = call_of(_WATCHER, event, number, node, *extra)
        is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
        return [*before, node] if before and not is_future else node


def _after(mark: ast.Call, value: ast.expr) -> ast.expr:
    """Return an expression that calls `mark`, which gives None, and then has this value."""
    return ast.BoolOp(ast.Or(), [mark, value])
