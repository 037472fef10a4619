"""This module tells a student where a suite of tests went wrong."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from grader.common.feedback import Feedback, Remark, hint
from grader.common.record import Verdict
from grader.common.text import clip, count, one_line
from grader.judging import exceptions
from grader.judging.hints import hint_for
from grader.judging.stops import error_remarks, stop_remarks
from grader.values.text_diff import INDENT

if TYPE_CHECKING:
    from grader.judging.suite import SuiteOutcome

_MOST_TESTS = 3
_MOST_LINES = 10
_ADVICE_ON_OPTIONS = re.compile(r"(?i)use .?-v|maxDiff|Full output truncated")


def explain_suite(run: "SuiteOutcome") -> Feedback:
    """Write feedback on the first failure of each kind, and then on others, up to a few."""
    ranked = run.worst_first
    kinds: dict[object, int] = {}
    for at in ranked:
        failure = run.failures[at]
        kinds.setdefault(
            (failure.verdict, failure.raised and failure.raised.frames[-1:], failure.stop and at),
            at,
        )
    wrong = [at for at in ranked if run.failures[at].verdict is Verdict.WRONG_ANSWER]
    shown = list(dict.fromkeys([*kinds.values(), *wrong]))[:_MOST_TESTS]
    lines: list[Remark] = []
    if len(run.tests) > 1 and run.has_loaded:
        untried = f", and {len(run.untried)} did not run" if run.untried else ""
        lines.append(
            Remark(f"{len(run.failures)} of {count(len(run.tests), 'test')} failed{untried}.")
        )
    revealed: list[Remark] = []
    for at in shown:
        test = run.tests.get(at)
        secret = run.expectation.hidden or bool(test and (test.hidden or test.instead))
        told = tell_of_test(run, at, secret)
        lines += [new for new in told if not (new.is_said_once and new in lines)]
        revealed += tell_of_test(run, at, secret=False) if secret else ()
    raised = next(filter(None, (run.failures[at].raised for at in shown)), None)
    line = raised and exceptions.failing_line(raised, run.program)
    return Feedback(tuple(lines), tuple(revealed), line[0] if line else None)


def tell_of_test(run: "SuiteOutcome", number: int, secret: bool) -> Iterator[Remark]:
    """Yield the remarks on one failed test.

    A secret test shows its name without its parameters, and nothing else that it holds.
    """
    outcome, test = run.failures[number], run.tests.get(number)
    name = test and one_line(test.name.partition("[")[0] if secret else test.name)
    who = f"`{name}`" if test else "The tests"
    if outcome.stop:
        when = f"during {who}" if test else "over all the tests" if run.tests else "while loading"
        yield from stop_remarks(outcome.stop, run.expectation.limits, when)
    elif test and test.instead and secret:
        yield Remark(f"{who}: {one_line(test.instead)}")
    elif outcome.raised:
        subject = f"In {who}, the code" if test else "Loading the code"
        yield from error_remarks(subject, outcome.raised, run.program, secret)
        if outcome.line and not secret:
            yield Remark(f"The test was at: {clip(one_line(outcome.line), 200)}", "case")
        yield from hint(hint_for(outcome.raised, run.program))
    elif outcome.verdict is Verdict.MISSING:
        yield Remark(
            f"{who} cannot run: `{one_line(outcome.text)}` is not defined in what was handed in."
        )
    else:
        what = "could not be run" if outcome.verdict is Verdict.PENDING else "failed"
        at = f" at: {clip(one_line(outcome.line), 200)}" if outcome.line else ":"
        yield Remark(f"{who} {what} (hidden)." if secret else f"{who} {what}{at}")
        if not secret:
            text = re.sub(r" at 0x[0-9a-fA-F]+", "", outcome.text)
            kept = [
                line
                for line in text.splitlines()
                if line.strip() and not _ADVICE_ON_OPTIONS.search(line)
            ]
            yield from (
                Remark(INDENT + clip(one_line(line), 300), "case") for line in kept[:_MOST_LINES]
            )
        for kind in outcome.withheld:
            what = "an object of its own" if secret else f"a `{clip(one_line(kind), 60)}` object"
            yield Remark(
                f"The code gave {what} where the test compares with a plain value. Such an "
                "object is never shown the answer, so it cannot equal it."
            )
