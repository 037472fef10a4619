"""Telling a student where a group went wrong.

For a hidden group, the words hold no expected value and nothing that the student's code wrote,
since that could be made to carry the hidden inputs out.
"""

import builtins
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from grader.common.program import Position, Program
from grader.common.text import clip, count, one_line
from grader.judging import exceptions
from grader.judging.channels import Channel, Difference, lines_of
from grader.judging.group import Comparison
from grader.judging.mismatch import mismatch_lines, secret_mismatch
from grader.judging.slips import Wrong, effect_hint, slip_hint
from grader.sandbox.case import Case, Raised, Seen, Step
from grader.sandbox.job import MB, Ending, JobLimits, Observation
from grader.values.show import show, show_call
from grader.values.text_diff import INDENT

_MOST_CASES = 3
_CASES_SEARCHED = 50
_MOST_STEPS = 8
_ADVICE = {
    Ending.MEMORY: "Look for a collection that grows without end, or recursion that never stops.",
    Ending.CPU: "Look for a loop that never ends, or for work that is done again and again.",
    Ending.WALL: "Look for a sleep, or for a wait on something that never happens.",
}


@dataclass(frozen=True)
class Feedback:
    """`position` is the line that failed. `revealed` is all that `lines` hide, for staff."""

    lines: tuple[str, ...]
    position: Position | None = None
    revealed: str = ""


def explain(run: Comparison, diagnosis: str = "") -> Feedback:
    """`diagnosis` is a hint for wrong answers that takes the place of the general ones."""
    hidden, (right, cases) = run.expectation.hidden, run.share
    failures = _failures_to_tell(run, diagnosis)
    lines = [*_stop(run), *_load_error(run, hidden)]
    if run.differences and run.observation.ending is Ending.FINISHED and cases > 1:
        lines.append(f"{cases - right} of {cases} cases failed.")
    for number, hint in failures:
        lines += _failure(run, number, hidden)
        if hint and f"Hint: {hint}" not in lines:
            lines.append(f"Hint: {hint}")
    revealed: list[str] = []
    if hidden:
        revealed += _load_error(run, hidden=False)
        revealed += (line for at, _ in failures for line in _failure(run, at, hidden=False))
    raised = run.observation.load_error or (failures and run.exceptions.get(failures[0][0]))
    line = exceptions.failing_line(raised, run.program) if raised else None
    return Feedback(tuple(lines), line[0] if line else None, "\n".join(revealed))


def spell_case(case: Case, program: Program, step: int = -1) -> str:
    """One step as its student would type it."""
    taken = case.steps[step]
    if isinstance(taken, str):
        text = clip(one_line(re.sub(r"\s*\n\s*", " ", taken)), 320)
    elif program.script:
        file = program.pieces[-1].origin.file.rpartition("/")[2] if program.pieces else "program"
        text = clip(one_line(shlex.join([file, *case.argv])), 200)
    else:
        text = show_call(program.function, taken)
    given = [f"input {show(case.stdin)}"] if case.stdin else []
    given += [f"{one_line(name)} holding {show(held)}" for name, held in case.files.items()][:2]
    return f"{text} (with {' and '.join(given)})" if given else text


def stop_lines(observation: Observation, limits: JobLimits, when: str) -> Iterator[str]:
    """Which limit the process met, if any."""
    if observation.ending is Ending.FINISHED:
        return
    what = observation.detail or {
        Ending.MEMORY: f"used more than {limits.memory / MB:g} MB of memory",
        Ending.CPU: f"used more than this group's {limits.cpu:g} s of CPU time",
        Ending.WALL: f"waited for more than {limits.wall:g} s",
    }.get(observation.ending, "stopped")
    yield f"The code {one_line(what)}, {when}."
    if observation.ending in _ADVICE and not observation.detail:
        yield f"Hint: {_ADVICE[observation.ending]}"
    elif observation.ending is Ending.OUTPUT and "printed" in what:
        yield "Hint: Look for a loop that never ends."


def error_lines(who: str, raised: Raised, program: Program, hidden: bool) -> Iterator[str]:
    """What was raised, and at which of the student's lines."""
    if hidden:
        kinds = (one for one in raised.types if isinstance(getattr(builtins, one, None), type))
        yield f"{who} raised {next(kinds, 'an exception')} (a hidden case)."
    else:
        yield f"{who} raised {exceptions.describe(raised)}"
    if line := exceptions.failing_line(raised, program):
        position, text = line
        file = f" of {one_line(position.file)}" if program.modules else ""
        yield f"At {position}{file}." if hidden else f"At {position}{file}: {text}"


def _failures_to_tell(run: Comparison, diagnosis: str) -> list[tuple[int, str]]:
    """The smallest failing case of each kind, exceptions first, each with its hint."""

    def of_each_kind(numbers: Iterable[int]) -> list[tuple[int, str]]:
        kinds: dict[object, tuple[int, str]] = {}
        for number in run.smallest_first(numbers)[:_CASES_SEARCHED]:
            found = run.differences[number]
            hint = _hint(run, found, diagnosis)
            where = found.error and (found.error.types[0], found.error.frames[-1:])
            kinds.setdefault((found.channel, not found.answer.raised, where, hint), (number, hint))
        return list(kinds.values())

    errors, wrong = of_each_kind(run.exceptions), of_each_kind(run.wrong_answers)
    # Exceptions must not crowd out every wrong answer.
    return (errors[: _MOST_CASES - bool(wrong)] + wrong)[:_MOST_CASES]


def _hint(run: Comparison, found: Difference, diagnosis: str) -> str:
    answer, seen = found.answer, found.seen
    if found.error:
        return exceptions.hint_for(found.error, run.program, typed=bool(found.case.stdin))
    if diagnosis:
        return diagnosis
    if found.channel is not Channel.VALUE or answer.raised:
        return effect_hint(found, run.program)
    # A function that returns values in other cases knows how to.
    returns = run.program.function and any(one.value is not None for one in run.observation.seen)
    printed = bool(seen.printed or run.observation.printed) and not returns
    equality = run.expectation.comparer.equality
    return slip_hint(Wrong(answer.value, seen.value, printed, seen.numpy_types, equality))


def _stop(run: Comparison) -> Iterator[str]:
    expectation, cases = run.expectation, run.expectation.cases
    when = "over all its cases"
    if not run.observation.loaded:
        when = f"before {'the function' if run.program.function else 'it'} could be called"
    elif run.finished < len(cases):
        spelt = spell_case(cases[run.finished].case, run.program, len(run.seen_in(run.finished)))
        doing = f"{spelt}, " if expectation.show_input or not expectation.hidden else ""
        when = f"during {doing}case {run.finished + 1} of {len(cases)}"
    return stop_lines(run.observation, expectation.limits, when)


def _load_error(run: Comparison, hidden: bool) -> Iterator[str]:
    if raised := run.observation.load_error:
        who = "The code that the function needs" if run.program.function else "Loading the code"
        yield from error_lines(who, raised, run.program, hidden)
        if hint := exceptions.hint_for(raised, run.program):
            yield f"Hint: {hint}"


def _failure(run: Comparison, number: int, hidden: bool) -> Iterator[str]:
    found, who = run.differences[number], "The code"
    if run.expectation.show_input or not hidden:
        is_block = "\n" in str(found.case.steps[found.step])
        who = "The last step" if is_block else spell_case(found.case, run.program, found.step)
        if found.step or is_block:
            told = () if hidden else run.seen_in(number)[: found.step]
            yield from _transcript(found.case.steps[: found.step + is_block], told)
    if found.error:
        yield from error_lines(who, found.error, run.program, hidden)
        if found.answer.raised and not hidden:
            yield f"It should raise {found.answer.raised.types[0]}."
    elif hidden:
        yield f"{who} {secret_mismatch(found)} (a hidden case)."
    else:
        first, *rest = mismatch_lines(found, run.expectation.comparer, run.program.script)
        yield from (f"{who} {first}", *rest)
        if errors := lines_of(found.seen.errors):
            yield f"It also wrote to stderr: {clip(one_line(errors[-1]), 200)}"


def _transcript(steps: Sequence[Step], told: Sequence[Seen]) -> Iterator[str]:
    """The first steps and the last, with what was seen at those that may be `told`."""
    yield "After these steps:"
    left_out = range(2, len(steps) - _MOST_STEPS)
    for at, step in enumerate(steps):
        seen = told[at] if at < len(told) else Seen()
        if at not in left_out:
            for row, line in enumerate(str(step).split("\n")[:_MOST_STEPS]):
                yield f"{INDENT}{'...' if row else '>>>'} {clip(one_line(line), 160)}"
            if seen.raised:
                yield INDENT + exceptions.describe(seen.raised)
            elif seen.value is not None:
                yield INDENT + show(seen.value)
        elif at == left_out[0]:
            yield f"{INDENT}({count(len(left_out), 'more step')})"
