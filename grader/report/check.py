"""This module decides whether a check passed, and writes that as text or JSON.

Every other format of a check starts from it.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Decimal
from enum import Enum
from functools import cached_property
from pathlib import Path

import click

from grader.common.record import CODE_DID_NOT_RUN, Verdict
from grader.common.results import RESULTS_FORMAT, CriterionResult, QuestionResult, Results
from grader.common.text import listing, log_line, marks_text
from grader.grading.criteria import awaits_hidden
from grader.grading.runs import Announce
from grader.grading.single import Checked, grade_one
from grader.rubric.model import Question, Rubric

_INDENT = " " * 4
_RUN_CODE = ("cases", "tests", "drawn", "catches")


class Status(Enum):
    PASSED = "passed"
    FAILED = "failed"
    # A public group that could not be judged, or our own error.
    UNCHECKED = "unchecked"
    FAILED_HIDDEN = "failed hidden"
    # Its feedback is shown, but it fails nothing: no check, JUnit report or pytest run.
    MISSED_BONUS = "missed a bonus"
    # What it waited on has failed, and decides in its place.
    SKIPPED = "skipped"
    AWAITS_HIDDEN = "awaits hidden"
    AWAITS_PERSON = "awaits a person"


_COLOURS = {
    Status.PASSED: "green",
    Status.FAILED: "red",
    Status.FAILED_HIDDEN: "red",
    Status.UNCHECKED: "yellow",
}


_WORDS = {
    Status.UNCHECKED: "could not be checked",
    Status.AWAITS_HIDDEN: "decided later, by hidden cases",
    Status.AWAITS_PERSON: "decided later, by a person",
}


@dataclass(frozen=True)
class Row:
    """A row shows how one criterion stands in a check."""

    question: str
    name: str
    result: CriterionResult
    standing: Status

    @property
    def label(self) -> str:
        return f"{self.question}: {self.name}"

    @property
    def fails_the_check(self) -> bool:
        return self.standing in (Status.FAILED, Status.UNCHECKED)

    @property
    def is_problem(self) -> bool:
        return self.fails_the_check or self.standing is Status.FAILED_HIDDEN

    @property
    def marks(self) -> str:
        score = "?" if self.result.verdict.held else marks_text(self.result.score)
        return f"{score} / {marks_text(self.result.max_score)}"

    @property
    def status(self) -> str:
        hidden = " (hidden)" if self.result.hidden else ""
        words = _WORDS.get(self.standing) or self.result.verdict.words + hidden
        return f"{words} (bonus)" if self.result.bonus else words

    @property
    def lines(self) -> list[str]:
        """Return the feedback, safe for a terminal, a CI log and XML."""
        message = self.result.message
        if not message or self.standing is Status.AWAITS_HIDDEN:
            return []
        return list(map(log_line, message.split("\n")))


@dataclass(frozen=True)
class Check:
    """A check decides whether one graded submission passes, and says why.

    `subject` is what was checked, and `min_score` a percentage of the marks decided so far.
    """

    subject: str
    rubric: Rubric
    checked: Checked
    min_score: Decimal | None = None

    @property
    def place(self) -> str:
        """Name what was checked, in words that can end a sentence."""
        return "this folder" if self.subject == "." else self.subject

    @cached_property
    def rows(self) -> list[Row]:
        return [
            Row(key, name, result, _standing(self.rubric.questions[key], name, question))
            for key, question in self.checked.result.questions.items()
            for name, result in question.criteria.items()
        ]

    @cached_property
    def problems(self) -> list[Row]:
        """Return the rows to fix, the most urgent first. A cause that several share comes once."""
        distinct: dict[str, Row] = {}
        for row in sorted(self.rows, key=lambda row: not row.fails_the_check):
            if row.is_problem:
                distinct.setdefault(row.result.message, row)
        return list(distinct.values())

    @property
    def decided(self) -> Decimal:
        results = (row.result for row in self.rows if not row.result.bonus)
        return sum((result.max_score for result in results if not result.verdict.held), Decimal(0))

    @property
    def passed(self) -> bool:
        if any(row.result.verdict is Verdict.GRADER_ERROR for row in self.rows):
            return False
        if self.min_score is not None and (self.decided or not self.min_score):
            return 100 * self.checked.result.score >= self.min_score * self.decided
        return not any(row.fails_the_check for row in self.rows)

    @property
    def marks(self) -> str:
        bonus = self.checked.result.bonus
        if not self.decided:
            return f"a bonus of {marks_text(bonus)}" if bonus else "no marks are decided so far"
        score = marks_text(self.checked.result.score - bonus)
        extra = f", and a bonus of {marks_text(bonus)}" if bonus else ""
        return f"{score} of the {_count_marks(self.decided)} decided so far{extra}"

    @property
    def headline(self) -> str:
        needed = ""
        if self.min_score is not None and self.decided:
            share = 100 * self.checked.result.score / self.decided
            shown = marks_text(share.quantize(Decimal("0.1"), ROUND_DOWN))
            needed = f", which is {shown}%; {marks_text(self.min_score)}% is needed"
        if self.passed:
            return f"Passed: {self.marks}{needed}."
        return f"Not passed yet: {'you have ' if self.decided else ''}{self.marks}{needed}."

    @property
    def later(self) -> str:
        deciders = {Status.AWAITS_HIDDEN: "hidden cases", Status.AWAITS_PERSON: "a person"}
        parts = [
            f"{_count_marks(sum((row.result.max_score for row in rows), Decimal(0)))} by {decider}"
            for standing, decider in deciders.items()
            if (rows := [row for row in self.rows if row.standing is standing])
        ]
        return f"Decided later: {listing(parts)}." if parts else ""

    @property
    def remarks(self) -> list[str]:
        """Return the lines under the headline, which say what this check did not decide."""
        return [log_line(remark) for remark in self._remarks() if remark]

    def _remarks(self) -> Iterator[str]:
        yield self.later
        failed = [row for row in self.rows if row.standing is Status.FAILED_HIDDEN]
        if failed and self.min_score is None:
            yield (
                f"Hidden cases failed in {listing(f'`{row.label}`' for row in failed)}. That does "
                "not decide the exit status; --min-score counts it."
            )
        if others := {name: self.rubric.questions[name] for name in self.checked.not_attempted}:
            titles = listing(
                f"{question.title or name} ({_count_marks(question.max_score)})"
                for name, question in others.items()
            )
            yield (
                f"Not checked: {titles}. No answer to {'it' if len(others) == 1 else 'them'} was "
                f"found in {self.place}. If that work is in another file, check that file too."
            )
        yield from self.checked.notices


def check_file(
    rubric: Rubric,
    path: Path,
    only: Sequence[str],
    python: str | None = None,
    notices: Sequence[str] = (),
    announce: Announce | None = None,
) -> Check:
    checked = grade_one(rubric, path, only, python, announce)
    questions = checked.result.questions
    has_code = (rubric.questions[name].has_code for name in questions if questions[name].attempted)
    if not (only or any(has_code)):
        checked = _with_stubs(checked, rubric, path, python)
    return Check(str(path), rubric, replace(checked, notices=(*checked.notices, *notices)))


def _with_stubs(checked: Checked, rubric: Rubric, path: Path, python: str | None) -> Checked:
    """Check work that has no code yet, on the questions whose empty stubs or headings it holds."""
    every = list(rubric.questions)
    whole = grade_one(rubric, path, every, python) if checked.not_attempted else checked
    present = [
        name
        for name, question in whole.result.questions.items()
        if question.attempted or any(criterion.position for criterion in question.criteria.values())
    ]
    others = tuple(name for name in every if name not in present)
    if not (present and others):
        return whole
    return replace(grade_one(rubric, path, present, python), not_attempted=others)


def rests_on_hidden(question: Question, name: str) -> bool:
    criterion = question.criteria[name]
    return criterion.hidden or any(rests_on_hidden(question, need) for need in criterion.needs)


def _standing(question: Question, name: str, result: QuestionResult) -> Status:
    verdicts = {key: outcome.verdict for key, outcome in result.criteria.items()}
    criterion, verdict = question.criteria[name], verdicts[name]
    if verdict is Verdict.PASSED:
        return Status.PASSED
    if verdict is Verdict.GRADER_ERROR:
        return Status.UNCHECKED
    if verdict is Verdict.SKIPPED:
        return Status.SKIPPED
    if verdict is Verdict.PENDING:
        if awaits_hidden(question, name, verdicts):
            return Status.AWAITS_HIDDEN
        public_group = criterion.kind in _RUN_CODE and not criterion.hidden
        return Status.UNCHECKED if public_group and not criterion.bonus else Status.AWAITS_PERSON
    if criterion.bonus:
        return Status.MISSED_BONUS
    times_hidden = criterion.kind == "total_cpu" and rests_on_hidden(question, name)
    if (criterion.hidden or times_hidden) and verdict not in CODE_DID_NOT_RUN:
        return Status.FAILED_HIDDEN
    return Status.FAILED


def _count_marks(marks: Decimal) -> str:
    return f"{marks_text(marks)} {'mark' if marks == 1 else 'marks'}"


def check_text(outcome: Check, colour: bool = False) -> str:
    text = "".join(f"{line}\n" for line in _lines(outcome))
    return text if colour else click.unstyle(text)


def problem_sections(outcome: Check) -> Iterator[tuple[str, list[str]]]:
    """Yield a heading and the feedback for each thing to fix. A hint is given only once."""
    said: set[str] = set()
    for index, row in enumerate(outcome.problems):
        lead = "Then" if index else "Fix this first"
        if row.standing is Status.UNCHECKED:
            lead = "Could not be judged"
        first, *rest = row.lines or [row.status]
        yield (
            log_line(f"{lead} ({row.label}):"),
            [first, *(line for line in rest if line not in said)],
        )
        remarks = row.result.all_remarks
        said.update(log_line(str(remark)) for remark in remarks if remark.is_said_once)


def _lines(outcome: Check) -> Iterator[str]:
    width = max(len(row.name) for row in outcome.rows)
    for name, question in outcome.checked.result.questions.items():
        yield click.style(log_line(f"{question.title or name}, in {outcome.place}"), bold=True)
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


def check_json(outcome: Check) -> str:
    from grader.results.folder import to_json

    checked = outcome.checked
    questions = tuple(checked.result.questions)
    results = Results(
        RESULTS_FORMAT, outcome.rubric.title, questions, checked.notices, (), (checked.result,)
    )
    document = json.loads(to_json(results))
    document["check"] = {"passed": outcome.passed, "not_attempted": checked.not_attempted}
    # These can occur only inside strings. Escaped, they read the same and command no CI runner.
    return json.dumps(document, indent=1).replace("#", r"\u0023").replace("::", r":\u003a") + "\n"
