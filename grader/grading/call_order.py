"""Noticing a function whose answers depend on the calls that came before."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass

from grader.common.program import Program
from grader.common.record import Flag, Verdict
from grader.extract.bindings import is_immutable
from grader.extract.syntax import parse
from grader.grading.judge.group import Comparison
from grader.grading.runs import Runs
from grader.sandbox.job import Job, Seen, pack_inputs

_ADVICE = (
    "The answer depends on earlier calls: look for a global, or a default argument such as "
    "`memo={}`, that still holds something from the call before."
)


@dataclass(frozen=True)
class CallOrder:
    """`failing_group` is the group whose failure this explains, if one does."""

    flags: tuple[Flag, ...] = ()
    failing_group: str | None = None


def probe_call_order(groups: Mapping[str, Comparison], runs: Runs) -> CallOrder:
    """One extra run at most. It changes no mark."""
    first = next(iter(groups.values()), None)
    if first is None or not _may_remember(first.program):
        return CallOrder()
    for name, run in groups.items():
        failures = [
            at for at in run.objections if at and not _too_deep(run.observation.outcomes[at])
        ]
        if failures:
            return _alone(name, run, failures[0], runs)
    passed = next((run for run in groups.values() if run.verdict is Verdict.PASSED), None)
    return _out_of_order(passed, runs) if passed else CallOrder()


def _may_remember(program: Program) -> bool:
    """False for code that is only imports, constants and plain functions."""
    for piece in program.all_pieces:
        statements = parse(piece.source)
        if not isinstance(statements, list) or any(map(_holds_state, statements)):
            return True
    return False


def _holds_state(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.FunctionDef):
        return not (isinstance(statement, ast.Import | ast.ImportFrom) or is_immutable(statement))
    defaults = [*statement.args.defaults, *filter(None, statement.args.kw_defaults)]
    if statement.decorator_list or not all(isinstance(one, ast.Constant) for one in defaults):
        return True
    return any(
        isinstance(node, ast.Global)
        or (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
        for node in ast.walk(statement)
    )


def _alone(name: str, run: Comparison, number: int, runs: Runs) -> CallOrder:
    outcomes = _call(run, [number], runs)
    before = run.observation.outcomes[number]
    if not outcomes or outcomes[0].raised or _says_the_same(run, before, outcomes[0]):
        return CallOrder()
    right = run.expectation.comparer.matches(run.expectation.cases[number], outcomes[0])
    result = "is right" if right else "gives another answer"
    message = f"{run.call(number)} {result} when it is the first call. {_ADVICE}"
    return CallOrder((Flag("call_order", message),), name)


def _out_of_order(run: Comparison, runs: Runs) -> CallOrder:
    cases, comparer = run.expectation.cases, run.expectation.comparer
    middle = len(cases) // 2
    order = [middle, middle // 2, middle, 0]
    for number, outcome in zip(order, _call(run, order, runs), strict=False):
        if not comparer.matches(cases[number], outcome) and not _too_deep(outcome):
            message = (
                f"{run.call(number)} is right when the cases come in order, but not otherwise. "
                f"{_ADVICE}"
            )
            return CallOrder((Flag("call_order", message),))
    return CallOrder()


def _call(run: Comparison, numbers: list[int], runs: Runs) -> tuple[Seen, ...]:
    inputs = pack_inputs(run.expectation.cases[number].arguments for number in numbers)
    return runs(Job(run.program, inputs, run.expectation.limits)).outcomes


def _says_the_same(run: Comparison, one: Seen, other: Seen) -> bool:
    return not one.raised and (
        one.encoded == other.encoded or run.expectation.comparer.equal(one.value, other.value)
    )


def _too_deep(outcome: Seen) -> bool:
    """A memo that keeps the recursion shallow depends on earlier calls, and is meant to."""
    return outcome.raised is not None and "RecursionError" in outcome.raised.types
