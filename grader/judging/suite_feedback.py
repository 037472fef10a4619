"""This module tells a student where a suite of tests went wrong."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from grader.common.feedback import Feedback, Remark, hint
from grader.common.record import Verdict
from grader.common.text import clip, count, one_line
from grader.judging import exceptions
from grader.judging.hints import hint_for
from grader.judging.stops import error_remarks, quoted_remarks, stop_remarks

if TYPE_CHECKING:
    from grader.judging.suite import SuiteOutcome

_MOST_TESTS = 3
_ADVICE_ON_OPTIONS = re.compile(r"(?i)use .?-v|maxDiff|Full output truncated")


def explain_suite(outcome: "SuiteOutcome") -> Feedback:
    """Write feedback on the first failure of each kind, and then on others, up to a few."""
    ranked = outcome.worst_first
    kinds: dict[object, int] = {}
    for at in ranked:
        failure = outcome.failures[at]
        kinds.setdefault(
            (failure.verdict, failure.raised and failure.raised.frames[-1:], failure.stop and at),
            at,
        )
    wrong = [at for at in ranked if outcome.failures[at].verdict is Verdict.WRONG_ANSWER]
    shown = list(dict.fromkeys([*kinds.values(), *wrong]))[:_MOST_TESTS]
    lines: list[Remark] = []
    if len(outcome.tests) > 1 and outcome.has_loaded:
        untried = f", and {len(outcome.untried)} did not run" if outcome.untried else ""
        tests = count(len(outcome.tests), "test")
        lines.append(Remark(f"{len(outcome.failures)} of {tests} failed{untried}."))
    revealed: list[Remark] = []
    for at in shown:
        test = outcome.tests.get(at)
        secret = outcome.expectation.hidden or bool(test and (test.hidden or test.instead))
        told = tell_of_test(outcome, at, secret)
        lines += [new for new in told if not (new.is_said_once and new in lines)]
        revealed += tell_of_test(outcome, at, secret=False) if secret else ()
    raised = next(filter(None, (outcome.failures[at].raised for at in shown)), None)
    line = raised and exceptions.failing_line(raised, outcome.program)
    return Feedback(tuple(lines), tuple(revealed), line[0] if line else None)


def tell_of_test(outcome: "SuiteOutcome", number: int, secret: bool) -> Iterator[Remark]:
    """Yield the remarks on one failed test.

    A secret test shows its name without its parameters, and nothing else that it holds.
    """
    failure, test = outcome.failures[number], outcome.tests.get(number)
    name = test and one_line(test.name.partition("[")[0] if secret else test.name)
    who = f"`{name}`" if test else "The tests"
    if failure.stop:
        outside_a_test = "over all the tests" if outcome.tests else "while loading"
        when = f"during {who}" if test else outside_a_test
        yield from stop_remarks(failure.stop, outcome.expectation.limits, when)
    elif test and test.instead and secret:
        yield Remark(f"{who}: {one_line(test.instead)}")
    elif failure.raised:
        subject = f"In {who}, the code" if test else "Loading the code"
        yield from error_remarks(subject, failure.raised, outcome.program, secret)
        if failure.line and not secret:
            yield Remark(f"The test was at: {clip(one_line(failure.line), 200)}", "case")
        yield from hint(hint_for(failure.raised, outcome.program))
    elif failure.verdict is Verdict.MISSING:
        yield Remark(
            f"{who} cannot run: `{one_line(failure.text)}` is not defined in what was handed in."
        )
    else:
        what = "could not be run" if failure.verdict is Verdict.PENDING else "failed"
        at = f" at: {clip(one_line(failure.line), 200)}" if failure.line else ":"
        yield Remark(f"{who} {what} (hidden)." if secret else f"{who} {what}{at}")
        if not secret:
            lines = failure.text.splitlines()
            yield from quoted_remarks(line for line in lines if not _ADVICE_ON_OPTIONS.search(line))
        for kind in failure.withheld:
            what = "an object of its own" if secret else f"a `{clip(one_line(kind), 60)}` object"
            yield Remark(
                f"The code gave {what} where the test compares with a plain value. Such an "
                "object is never shown the answer, so it cannot equal it."
            )
