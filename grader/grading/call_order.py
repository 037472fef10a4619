"""This module finds code whose answer to a case depends on the cases that came before it."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from grader.common.feedback import Remark, hint
from grader.common.program import Program
from grader.common.record import Flag
from grader.extract.bindings import holds_state
from grader.extract.syntax import parse
from grader.grading.runs import Runs
from grader.judging.group import GroupOutcome
from grader.values.text_diff import INDENT

FLAG = "call_order"
_MOST_EARLIER_CASES_TRIED = 6
_MOST_STEPS_SHOWN = 8
_ADVICE = (
    "The answer depends on earlier calls: look for a global, or a default argument such as "
    "`memo={}`, that still holds something from the call before."
)
_CONTAINERS = (ast.List, ast.Dict, ast.Set)


@dataclass(frozen=True)
class CallOrder:
    """A `CallOrder` is what running the cases in another order showed.

    `remarks` explain the failure of `failing_group`, if an earlier case is behind one.
    """

    flags: tuple[Flag, ...] = ()
    failing_group: str | None = None
    remarks: tuple[Remark, ...] = ()


def probe_call_order(groups: Mapping[str, GroupOutcome], runs: Runs) -> CallOrder:
    """Run a failing case alone, or passing ones in another order. This changes no mark."""
    for name, outcome in groups.items():
        # Its cases were repeated in one process, where a shared list fills up.
        is_suspect = outcome.fails_by_its_odds and not outcome.hold
        if is_suspect and (cause := next(_shared_containers(outcome.program), "")):
            return CallOrder((Flag(FLAG, cause),), name, tuple(hint(cause)))
    groups = {name: group for name, group in groups.items() if group.cases_can_interfere}
    first = next(iter(groups.values()), None)
    if first is None or not _may_remember(first.program):
        return CallOrder()
    for name, outcome in groups.items():
        # Feedback shows the smallest failing case, so that is the one that must reproduce.
        for number in outcome.smallest_first(filter(None, _failures(outcome)))[:1]:
            return _try_alone(name, outcome, number, runs)
    passed = next((outcome for outcome in groups.values() if outcome.passed), None)
    return _try_out_of_order(passed, runs) if passed and first.program.function else CallOrder()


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
    """Run a failing case by itself, and blame the earlier cases if it then goes differently."""
    alone = _run_cases(outcome, [number], runs)
    if not alone.finished or _fails_the_same_way(outcome, number, alone):
        return CallOrder()
    result = "goes otherwise" if alone.differences else "is right"
    headline = f"{_spell(outcome, number)} {result} when its case is run first."
    cause = next(_shared_containers(outcome.program), _ADVICE)
    remarks = (Remark(headline), *_earlier_case(outcome, number, runs), *hint(cause))
    return CallOrder((Flag(FLAG, f"{headline} {cause}"),), name, remarks)


def _earlier_case(outcome: GroupOutcome, number: int, runs: Runs) -> Iterator[Remark]:
    """Show what must be typed before a case for it to fail as it did here."""
    if outcome.expectation.hidden and not outcome.expectation.show_input:
        return
    tries = [[earlier] for earlier in range(number - 1, -1, -1)[:_MOST_EARLIER_CASES_TRIED]]
    fitting = (
        earlier
        for earlier in tries
        if number == 1
        or _fails_the_same_way(outcome, number, _run_cases(outcome, [*earlier, number], runs))
    )
    steps = [
        outcome.spell(earlier, step)
        for earlier in next(fitting, range(number))
        for step in range(len(outcome.expectation.cases[earlier].case.steps))
    ]
    yield Remark("It fails only after these earlier steps, which leave something behind:")
    yield from (Remark(f"{INDENT}>>> {step}", "case") for step in steps[:_MOST_STEPS_SHOWN])
    if steps[_MOST_STEPS_SHOWN:]:
        yield Remark(f"{INDENT}(and the later steps of the group, up to this case)", "case")


def _shared_containers(program: Program) -> Iterator[str]:
    """Point to each list, dictionary or set that is made once and then shared."""
    for piece in program.all_pieces:
        statements = parse(piece.source)
        for node in ast.walk(ast.Module(statements if isinstance(statements, list) else [], [])):
            if isinstance(node, ast.FunctionDef):
                for default in (d for d in node.args.defaults if isinstance(d, _CONTAINERS)):
                    yield (
                        f"The default `{ast.unparse(default)}` of `{node.name}`, at "
                        f"{piece.position(default.lineno)}, is made once, and keeps what earlier "
                        "calls put in it. Use `None`, and make a new one inside the function."
                    )
            for line in node.body if isinstance(node, ast.ClassDef) else ():
                if isinstance(line, ast.Assign) and isinstance(line.value, _CONTAINERS):
                    name = ast.unparse(line.targets[0])
                    yield (
                        f"`{name}`, at {piece.position(line.lineno)}, is shared by all objects of "
                        f"the class. To give each its own, set `self.{name}` in `__init__`."
                    )


def _try_out_of_order(outcome: GroupOutcome, runs: Runs) -> CallOrder:
    """Run a few passing cases in another order, and flag the code if one then fails."""
    middle = len(outcome.expectation.cases) // 2
    again = _run_cases(outcome, [middle, middle // 2, middle, 0], runs)
    for number in _failures(again):
        message = (
            f"{_spell(again, number)} is right when the cases come in order, but not otherwise."
        )
        return CallOrder((Flag(FLAG, f"{message} {_ADVICE}"),))
    return CallOrder()


def _run_cases(outcome: GroupOutcome, numbers: list[int], runs: Runs) -> GroupOutcome:
    group = outcome.expectation
    return group.with_cases(group.cases[number] for number in numbers).run(outcome.program, runs)


def _spell(outcome: GroupOutcome, number: int) -> str:
    if outcome.expectation.hidden and not outcome.expectation.show_input:
        return "A hidden case"
    return outcome.spell(number, outcome.differences[number].step)


def _fails_the_same_way(outcome: GroupOutcome, number: int, again: GroupOutcome) -> bool:
    """Return whether the last case of another run fails just as case `number` did."""
    before, now = (
        outcome.differences[number],
        again.differences.get(len(again.expectation.cases) - 1),
    )
    if now is None or (before.step, before.channel) != (now.step, now.channel):
        return False
    return bool(before.channel.signature(before.seen) == now.channel.signature(now.seen))


def _failures(outcome: GroupOutcome) -> list[int]:
    """List the cases that failed, apart from those that recursed too deep.

    A cache that keeps the recursion shallow depends on earlier calls, and is meant to.
    """
    errors = outcome.exceptions.items()
    too_deep = {number for number, raised in errors if "RecursionError" in raised.types}
    return [number for number in outcome.differences if number not in too_deep]
