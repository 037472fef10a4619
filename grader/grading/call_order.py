"""Noticing a function whose answers depend on the calls that came before."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.common.program import Program
from grader.common.record import Flag, Verdict
from grader.extract.bindings import holds_state
from grader.extract.syntax import parse
from grader.grading.runs import Runs
from grader.judging.feedback import spell_case
from grader.judging.group import Comparison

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
    if first is None or not first.program.function or not _may_remember(first.program):
        return CallOrder()
    for name, run in groups.items():
        if failures := [at for at in _failures(run) if at]:
            return _alone(name, run, failures[0], runs)
    passed = next((run for run in groups.values() if run.verdict is Verdict.PASSED), None)
    return _out_of_order(passed, runs) if passed else CallOrder()


def _may_remember(program: Program) -> bool:
    """False for code that is only imports, constants and plain functions."""
    for piece in program.all_pieces:
        statements = parse(piece.source)
        if not isinstance(statements, list) or any(
            holds_state(s, piece.source) for s in statements
        ):
            return True
    return False


def _alone(name: str, run: Comparison, number: int, runs: Runs) -> CallOrder:
    again = _take(run, [number], runs)
    if not again.finished or again.raised or _says_the_same(run, number, again):
        return CallOrder()
    result = "gives another answer" if again.differences else "is right"
    message = f"{_spell(run, number)} {result} when it is the first call. {_ADVICE}"
    return CallOrder((Flag("call_order", message),), name)


def _out_of_order(run: Comparison, runs: Runs) -> CallOrder:
    middle = len(run.expectation.cases) // 2
    again = _take(run, [middle, middle // 2, middle, 0], runs)
    for number in _failures(again):
        message = (
            f"{_spell(again, number)} is right when the cases come in order, but not otherwise."
        )
        return CallOrder((Flag("call_order", f"{message} {_ADVICE}"),))
    return CallOrder()


def _take(run: Comparison, numbers: list[int], runs: Runs) -> Comparison:
    chosen = run.expectation.with_cases(run.expectation.cases[at] for at in numbers)
    return Comparison(chosen, run.program, runs(chosen.job(run.program)))


def _spell(run: Comparison, number: int) -> str:
    if run.expectation.hidden and not run.expectation.show_input:
        return "A hidden case"
    return spell_case(run.expectation.cases[number].case, run.program)


def _says_the_same(run: Comparison, number: int, again: Comparison) -> bool:
    if number in run.exceptions or not again.differences:
        return False
    one, other = run.differences[number].seen, again.differences[0].seen
    return one.encoded == other.encoded or run.expectation.comparer.equal(one.value, other.value)


def _failures(run: Comparison) -> list[int]:
    """A memo that keeps the recursion shallow depends on earlier calls, and is meant to."""
    too_deep = {at for at, raised in run.exceptions.items() if "RecursionError" in raised.types}
    return [at for at in run.differences if at not in too_deep]
