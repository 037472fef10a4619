"""Noticing a function whose answers depend on the calls that came before."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.common.program import Program
from grader.common.record import Flag
from grader.extract.bindings import holds_state
from grader.extract.syntax import parse
from grader.grading.runs import Runs
from grader.judging.group import GroupOutcome

_ADVICE = (
    "The answer depends on earlier calls: look for a global, or a default argument such as "
    "`memo={}`, that still holds something from the call before."
)


@dataclass(frozen=True)
class CallOrder:
    """`failing_group` is the group whose failure this explains, if one does."""

    flags: tuple[Flag, ...] = ()
    failing_group: str | None = None


def probe_call_order(groups: Mapping[str, GroupOutcome], runs: Runs) -> CallOrder:
    """Try some cases in another order. It takes one more run at most, and changes no mark."""
    first = next(iter(groups.values()), None)
    if first is None or not first.program.function or not _may_remember(first.program):
        return CallOrder()
    for name, outcome in groups.items():
        if failures := [number for number in _failures(outcome) if number]:
            return _try_alone(name, outcome, failures[0], runs)
    passed = next((outcome for outcome in groups.values() if outcome.passed), None)
    return _try_out_of_order(passed, runs) if passed else CallOrder()


def _may_remember(program: Program) -> bool:
    """Return False for code that is only imports, constants and plain functions."""
    for piece in program.all_pieces:
        statements = parse(piece.source)
        if not isinstance(statements, list):
            return True
        if any(holds_state(statement, piece.source) for statement in statements):
            return True
    return False


def _try_alone(name: str, outcome: GroupOutcome, number: int, runs: Runs) -> CallOrder:
    again = _run_cases(outcome, [number], runs)
    if not again.finished or again.raised or _fails_alike(outcome, number, again):
        return CallOrder()
    result = "gives another answer" if again.differences else "is right"
    message = f"{_spell(outcome, number)} {result} when it is the first call. {_ADVICE}"
    return CallOrder((Flag("call_order", message),), name)


def _try_out_of_order(outcome: GroupOutcome, runs: Runs) -> CallOrder:
    middle = len(outcome.expectation.cases) // 2
    again = _run_cases(outcome, [middle, middle // 2, middle, 0], runs)
    for number in _failures(again):
        message = (
            f"{_spell(again, number)} is right when the cases come in order, but not otherwise."
        )
        return CallOrder((Flag("call_order", f"{message} {_ADVICE}"),))
    return CallOrder()


def _run_cases(outcome: GroupOutcome, numbers: list[int], runs: Runs) -> GroupOutcome:
    group = outcome.expectation
    return group.with_cases(group.cases[number] for number in numbers).run(outcome.program, runs)


def _spell(outcome: GroupOutcome, number: int) -> str:
    is_secret = outcome.expectation.hidden and not outcome.expectation.show_input
    return "A hidden case" if is_secret else outcome.spell(number)


def _fails_alike(outcome: GroupOutcome, number: int, again: GroupOutcome) -> bool:
    if number in outcome.exceptions or not again.differences:
        return False
    before, alone = outcome.differences[number].seen, again.differences[0].seen
    equality = outcome.expectation.rules.equality
    return before.encoded == alone.encoded or not equality.difference(before.value, alone.value)


def _failures(outcome: GroupOutcome) -> list[int]:
    """A memo that keeps the recursion shallow depends on earlier calls, and is meant to."""
    errors = outcome.exceptions.items()
    too_deep = {number for number, raised in errors if "RecursionError" in raised.types}
    return [number for number in outcome.differences if number not in too_deep]
