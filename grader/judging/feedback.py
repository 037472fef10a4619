"""This module tells a student where a group of cases went wrong.

For a hidden group, the words hold no expected value and nothing that the student's code wrote,
since that could be made to carry the hidden inputs out.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from grader.channels import Difference
from grader.common.feedback import Feedback, Remark, hint
from grader.common.text import clip, count, one_line
from grader.judging import exceptions
from grader.judging.hints import hint_for
from grader.judging.stops import error_remarks, stop_remarks
from grader.judging.telltales import telltale_hint
from grader.sandbox.case import Seen, Step
from grader.sandbox.job import Ending
from grader.values.show import show
from grader.values.text_diff import INDENT

if TYPE_CHECKING:
    from grader.judging.group import GroupOutcome

_MOST_CASES = 3
_CASES_SEARCHED = 50
_MOST_STEPS, _MOST_STEPS_FOR_STAFF = 8, 500


def explain_group(outcome: "GroupOutcome", known_mistake: str = "") -> Feedback:
    """Write feedback on any limit that was met, and on up to three cases that fail differently."""
    hidden, cases = outcome.expectation.hidden, len(outcome.expectation.cases)
    failures = _failures_to_tell(outcome, known_mistake)
    remarks = [*_stop(outcome), *_load_error(outcome, hidden)]
    if outcome.differences and outcome.observation.ending is Ending.FINISHED and cases > 1:
        remarks.append(_count_of_failures(outcome))
    for number, advice in failures:
        remarks += _failure(outcome, number, hidden)
        remarks += [remark for remark in hint(advice) if remark not in remarks]
    if not known_mistake:
        remarks += hint(_about_the_code(outcome, [number for number, _ in failures]))
    for_staff: list[Remark] = []
    if hidden:
        for_staff += _load_error(outcome, hidden=False)
        for number, _ in failures:
            for_staff += _failure(outcome, number, hidden=False)
    raised = outcome.observation.load_error or (failures and outcome.exceptions.get(failures[0][0]))
    line = exceptions.failing_line(raised, outcome.program) if raised else None
    return Feedback(tuple(remarks), tuple(for_staff), line[0] if line else None)


def tell_in_full(outcome: "GroupOutcome", number: int) -> tuple[Remark, ...]:
    """Describe one failing case for a marker, with all of its steps and its expected answer."""
    remarks = tuple(_failure(outcome, number, hidden=False, most_steps=_MOST_STEPS_FOR_STAFF))
    first = outcome.differences[number]
    if first.error and first.answer.value is not None:
        return (*remarks, Remark(f"(it should give {show(first.answer.value)})"))
    return remarks


def _count_of_failures(outcome: "GroupOutcome") -> Remark:
    """Say how many cases failed, and count apart those that may be right."""
    right, cases = outcome.share
    held = sum(bool(difference.hold) for difference in outcome.differences.values())
    if held == len(outcome.differences):
        return Remark(f"{cases - right} of {cases} cases could not be judged.")
    unjudged = f", and {held} could not be judged" if held else ""
    return Remark(f"{cases - right - held} of {cases} cases failed{unjudged}.")


def _failures_to_tell(outcome: "GroupOutcome", known_mistake: str) -> list[tuple[int, str]]:
    """Choose the smallest failing case of each kind, exceptions first, each with its hint."""

    def of_each_kind(numbers: Iterable[int]) -> list[tuple[int, str]]:
        kinds: dict[object, tuple[int, str]] = {}
        for number in outcome.smallest_first(numbers)[:_CASES_SEARCHED]:
            difference = outcome.differences[number]
            advice, error = _hint_for(outcome, difference, known_mistake), difference.error
            where = error and (error.types[0], error.frames[-1:])
            kind = difference.channel, not difference.answer.raises, where, advice
            kinds.setdefault(kind, (number, advice))
        return list(kinds.values())

    errors, wrong = of_each_kind(outcome.exceptions), of_each_kind(outcome.wrong_answers)
    # Exceptions must not crowd out every wrong answer.
    return (errors[: _MOST_CASES - bool(wrong)] + wrong)[:_MOST_CASES]


def _hint_for(outcome: "GroupOutcome", difference: Difference, known_mistake: str) -> str:
    if difference.error:
        is_typed = bool(difference.case.stdin or difference.case.ends_plainly)
        return hint_for(difference.error, outcome.program, is_typed)
    return (
        known_mistake
        or outcome.expectation.wording.hint(difference, outcome.program)
        or difference.channel.hint(difference, outcome.observation)
    )


def _about_the_code(outcome: "GroupOutcome", numbers: list[int]) -> str:
    """Point to a telltale line, if one of these cases gave an answer that is surely wrong."""
    differences = (outcome.differences[number] for number in numbers)
    wrong = [found.case for found in differences if not (found.error or found.hold)]
    steps = (step for case in wrong for step in case.steps if isinstance(step, str))
    return telltale_hint(outcome.program, steps) if wrong else ""


def _stop(outcome: "GroupOutcome") -> Iterator[Remark]:
    """Say which limit the run met, if it met one, and during which case."""
    expectation, finished = outcome.expectation, outcome.finished
    when = "over all its cases"
    if not outcome.observation.loaded:
        when = expectation.wording.before_the_cases
    elif finished < len(expectation.cases):
        step = outcome.spell(finished, len(outcome.seen_in(finished)))
        doing = f"{step}, " if expectation.show_input or not expectation.hidden else ""
        when = f"during {doing}case {finished + 1} of {len(expectation.cases)}"
    return stop_remarks(outcome.observation, expectation.limits, when, outcome.program)


def _load_error(outcome: "GroupOutcome", hidden: bool) -> Iterator[Remark]:
    if raised := outcome.observation.load_error:
        yield from error_remarks(
            outcome.expectation.wording.loading, raised, outcome.program, hidden
        )
        yield from hint(hint_for(raised, outcome.program))


def _failure(
    outcome: "GroupOutcome", number: int, hidden: bool, most_steps: int = _MOST_STEPS
) -> Iterator[Remark]:
    """Describe one failing case: the steps that led to it, and each channel that differs."""
    first, who = outcome.differences[number], "The code"
    if outcome.expectation.show_input or not hidden:
        is_block = "\n" in str(first.comparison.taken)
        who = "The last step" if is_block else outcome.spell(number, first.step)
        if first.step or is_block:
            told = () if hidden else outcome.seen_in(number)[: first.step]
            lines = _transcript(first.case.steps[: first.step + is_block], told, most_steps)
            yield from (Remark(line, "case") for line in lines)
    if first.error:
        yield from error_remarks(who, first.error, outcome.program, hidden)
        if first.answer.raises and not hidden:
            yield Remark(f"It should raise {first.answer.raises}.")
        return
    for difference in (first, *first.others):
        subject = who if difference is first else "It also"
        if hidden:
            yield Remark(
                f"{subject} {difference.channel.describe_in_secret(difference)} (a hidden case)."
            )
        else:
            headline, *details = difference.channel.describe(difference)
            yield Remark(f"{subject} {headline}")
            yield from (Remark(line, "case") for line in details)


def _transcript(steps: Sequence[Step], told: Sequence[Seen], most_steps: int) -> Iterator[str]:
    """List the first steps and the last, with what was seen at those that may be `told`."""
    yield "After these steps:"
    left_out = range(2, len(steps) - most_steps)
    for number, step in enumerate(steps):
        seen = told[number] if number < len(told) else Seen()
        if number not in left_out:
            for row, line in enumerate(str(step).split("\n")[:most_steps]):
                yield f"{INDENT}{'...' if row else '>>>'} {clip(one_line(line), 160)}"
            if seen.raised:
                yield INDENT + exceptions.describe(seen.raised)
            elif seen.value is not None:
                yield INDENT + show(seen.value)
        elif number == left_out[0]:
            yield f"{INDENT}({count(len(left_out), 'more step')})"
