"""This module writes Gradescope's `results.json`.

Every text is declared as text, since Gradescope would otherwise render it as HTML.
"""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from grader.common.record import Verdict
from grader.common.results import plain_number
from grader.common.text import marks_text, printable
from grader.report.check import Check, Row, Status, rests_on_hidden

_OUR_FAULT = (
    "The autograder failed. That is not your fault, and this score is not your mark. Submit "
    "again, and tell the course staff if you see this twice."
)
_SETTINGS = {
    "output_format": "text",
    "test_output_format": "text",
    "test_name_format": "text",
    "visibility": "visible",
    "stdout_visibility": "hidden",
}


def results_json(public: Check, final: Check, confinement: str) -> str:
    """Return the results of a submission that was graded.

    What the student sees at once is taken from `public`, a run that had no hidden group. The score
    and the rest are from `final`.
    """
    result, questions = final.checked.result, public.rubric.questions

    def is_hidden(row: Row) -> bool:
        return rests_on_hidden(questions[row.question], row.name)

    shown = [row for row in public.rows if not is_hidden(row)]
    hidden = [row for row in final.rows if is_hidden(row)]
    tests = []
    for early, late in zip(public.rows, final.rows, strict=True):
        tests.append(_test(late, hidden=True) if is_hidden(late) else _test(early, hidden=False))
        if not is_hidden(late) and early.marks != late.marks:
            tests.append(_correction(early, late))
    document = {
        "score": plain_number(result.score),
        "output": "\n".join(_summary(public, shown, hidden)),
        **_SETTINGS,
        "tests": tests,
        "extra_data": {"pending": plain_number(result.pending), "confinement": confinement},
    }
    return json.dumps(document, indent=1)


def failure_json() -> str:
    """Return the results that stand if the autograder crashes or runs out of time."""
    return _without_a_score("The autograder failed", _OUR_FAULT)


def unscored_json(reason: str) -> str:
    """Return the results of a submission that was not run, since the machine is not safe."""
    message = f"Your work was not graded, and this score is not your mark. {reason}"
    return _without_a_score("Not graded", f"{message} Please tell the course staff.")


def _without_a_score(name: str, message: str) -> str:
    # Gradescope refuses results that have no number at all.
    test = {"name": name, "status": "failed", "output": message}
    document = {"score": 0, "output": message, **_SETTINGS, "tests": [test]}
    return json.dumps({**document, "extra_data": {"grader_error": True}}, indent=1)


def _correction(early: Row, late: Row) -> dict[str, Any]:
    """Return a test that accounts for a public criterion whose marks the hidden groups changed."""
    return _test(late, hidden=True) | {
        "name": printable(f"{late.label} (in the end, {late.marks})"),
        "score": plain_number(late.result.score - early.result.score),
        "max_score": 0,
    }


def _summary(outcome: Check, shown: list[Row], hidden: list[Row]) -> Iterator[str]:
    """Yield the lines that the student sees first. None may tell how a hidden group went."""
    if any(row.result.verdict is Verdict.GRADER_ERROR for row in outcome.rows):
        yield _OUR_FAULT
    # Unlike a flag, these are about the machine.
    yield from map(printable, outcome.checked.notices)
    held = [row for row in shown if row.result.verdict.held]
    score = sum((row.result.score for row in shown), Decimal(0))
    decided = _worth([row for row in shown if row not in held and not row.result.bonus])
    yield f"Marks from the tests that you can see: {marks_text(score)} of {decided}."
    if hidden:
        yield f"Marks that hidden cases decide, shown when grades are published: {_worth(hidden)}."
    if held:
        yield f"Marks that wait for a person, and are not in the score yet: {_worth(held)}."


def _worth(rows: list[Row]) -> str:
    return marks_text(sum((row.result.max_score for row in rows), Decimal(0)))


def _test(row: Row, hidden: bool) -> dict[str, Any]:
    result = row.result
    test: dict[str, Any] = {
        "name": printable(f"{row.label} ({result.title})" if result.title else row.label),
        "name_format": "text",
        "output": printable(result.message),
        "output_format": "text",
        "visibility": "after_published" if hidden else "visible",
    }
    if result.bonus:
        test["name"] += f" (a bonus of {marks_text(result.max_score)})"
    if result.verdict.held:
        # With a score of 0 it would be shown as failed.
        test["name"] += f" (? / {marks_text(result.max_score)}, waits for a person)"
        return test
    return test | {
        "score": plain_number(result.score),
        "max_score": 0 if result.bonus else plain_number(result.max_score),
        "status": "passed" if row.standing is Status.PASSED else "failed",
    }
