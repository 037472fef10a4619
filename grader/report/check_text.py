"""A check as text, for a terminal or a CI log."""

from collections.abc import Iterator

import click

from grader.report.check_outcome import Outcome, Row, Standing
from grader.text import log_line

_COLOURS = {
    Standing.PASSED: "green",
    Standing.FAILED: "red",
    Standing.FAILED_HIDDEN: "red",
    Standing.UNCHECKED: "yellow",
}
_INDENT = " " * 4


def check_text(outcome: Outcome, colour: bool = False) -> str:
    text = "".join(f"{line}\n" for line in _lines(outcome))
    return text if colour else click.unstyle(text)


def problem_sections(outcome: Outcome) -> Iterator[tuple[str, list[str]]]:
    """A heading and the feedback for each thing to fix. A hint is given only once."""
    said: set[str] = set()
    for index, row in enumerate(outcome.problems):
        lead = "Then" if index else "Fix this first"
        if row.standing is Standing.UNCHECKED:
            lead = "Could not be judged"
        first, *rest = row.lines or [row.status]
        yield log_line(f"{lead} ({row.label}):"), [first, *(one for one in rest if one not in said)]
        said.update(rest)


def _lines(outcome: Outcome) -> Iterator[str]:
    width = max(len(row.name) for row in outcome.rows)
    for name, question in outcome.checked.result.questions.items():
        yield click.style(log_line(f"{question.title or name}, in {outcome.subject}"), bold=True)
        for row in outcome.rows:
            if row.question == name:
                yield from _row_lines(row, width)
        yield from (f"  {log_line(note)}" for note in question.notes)
        yield ""
    for heading, lines in problem_sections(outcome):
        yield click.style(heading, bold=True)
        yield from (f"{_INDENT}{line}".rstrip() for line in lines)
        yield ""
    yield click.style(outcome.headline, fg="green" if outcome.passed else "red", bold=True)
    yield from outcome.remarks


def _row_lines(row: Row, width: int) -> Iterator[str]:
    status = click.style(row.status, fg=_COLOURS.get(row.standing))
    title = f"  ({log_line(row.result.title)})" if row.result.title else ""
    yield f"  {log_line(row.name):<{width}}  {row.marks:>9}  {status}{title}"
    if not row.is_problem:
        yield from (f"  {_INDENT}{line}".rstrip() for line in row.lines)
