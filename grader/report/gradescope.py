"""Gradescope's `results.json`. Every text is declared as text: its default renders HTML."""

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


def results_json(outcome: Check, confinement: str) -> str:
    result, questions = outcome.checked.result, outcome.rubric.questions
    hidden = [row for row in outcome.rows if rests_on_hidden(questions[row.question], row.name)]
    shown = [row for row in outcome.rows if row not in hidden]
    document = {
        "score": plain_number(result.score),
        "output": "\n".join(_summary(outcome, shown, hidden)),
        **_SETTINGS,
        "tests": [_test(row, row in hidden) for row in outcome.rows],
        "extra_data": {"pending": plain_number(result.pending), "confinement": confinement},
    }
    return json.dumps(document, indent=1)


def failure_json() -> str:
    test = {"name": "The autograder failed", "status": "failed", "output": _OUR_FAULT}
    document = {"score": 0, "output": _OUR_FAULT, **_SETTINGS, "tests": [test]}
    return json.dumps({**document, "extra_data": {"grader_error": True}}, indent=1)


def _summary(outcome: Check, shown: list[Row], hidden: list[Row]) -> Iterator[str]:
    """Nothing here may tell how a hidden group went."""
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
