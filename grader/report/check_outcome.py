"""What one check comes to. Every format, the pytest plugin and notebooks show this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Decimal
from enum import Enum
from functools import cached_property
from pathlib import Path

from grader.grading.groups import WITHHELD
from grader.grading.single import Checked, grade_one
from grader.model.record import Verdict
from grader.model.results import CriterionResult
from grader.rubric.model import Question, Rubric
from grader.text import listing, log_line, marks_text

_NO_CODE = (Verdict.MISSING, Verdict.SYNTAX_ERROR, Verdict.UNREADABLE)


class Standing(Enum):
    PASSED = "passed"
    FAILED = "failed"
    # A public group that could not be judged, or our own error.
    UNCHECKED = "unchecked"
    FAILED_HIDDEN = "failed hidden"
    # What it waited on has failed, and decides in its place.
    SKIPPED = "skipped"
    AWAITS_HIDDEN = "awaits hidden"
    AWAITS_PERSON = "awaits a person"


_WORDS = {
    Standing.UNCHECKED: "could not be checked",
    Standing.AWAITS_HIDDEN: "decided later, by hidden cases",
    Standing.AWAITS_PERSON: "decided later, by a person",
}


@dataclass(frozen=True)
class Row:
    """One criterion."""

    question: str
    name: str
    result: CriterionResult
    standing: Standing

    @property
    def label(self) -> str:
        return f"{self.question}: {self.name}"

    @property
    def fails_the_check(self) -> bool:
        return self.standing in (Standing.FAILED, Standing.UNCHECKED)

    @property
    def is_problem(self) -> bool:
        return self.fails_the_check or self.standing is Standing.FAILED_HIDDEN

    @property
    def marks(self) -> str:
        score = "?" if self.result.verdict.held else marks_text(self.result.score)
        return f"{score} / {marks_text(self.result.max_score)}"

    @property
    def status(self) -> str:
        hidden = " (hidden)" if self.result.hidden else ""
        return _WORDS.get(self.standing) or self.result.verdict.words + hidden

    @property
    def lines(self) -> list[str]:
        """The feedback, safe for a terminal, a CI log and XML."""
        message = self.result.message
        return [] if message in ("", WITHHELD) else list(map(log_line, message.split("\n")))


@dataclass(frozen=True)
class Outcome:
    """`subject` is what was checked, and `min_score` a percentage of the marks decided so far."""

    subject: str
    rubric: Rubric
    checked: Checked
    min_score: Decimal | None = None

    @cached_property
    def rows(self) -> list[Row]:
        return [
            Row(key, name, result, _standing(self.rubric.questions[key], name, result))
            for key, question in self.checked.result.questions.items()
            for name, result in question.criteria.items()
        ]

    @cached_property
    def problems(self) -> list[Row]:
        """The most urgent first. A cause that several criteria share is given once."""
        distinct: dict[str, Row] = {}
        for row in sorted(self.rows, key=lambda row: not row.fails_the_check):
            if row.is_problem:
                distinct.setdefault(row.result.message, row)
        return list(distinct.values())

    @property
    def decided(self) -> Decimal:
        return self.checked.result.max_score - self.checked.result.pending

    @property
    def passed(self) -> bool:
        if any(row.result.verdict is Verdict.GRADER_ERROR for row in self.rows):
            return False
        if self.min_score is not None and (self.decided or not self.min_score):
            return 100 * self.checked.result.score >= self.min_score * self.decided
        return not any(row.fails_the_check for row in self.rows)

    @property
    def marks(self) -> str:
        if not self.decided:
            return "no marks are decided so far"
        return (
            f"{marks_text(self.checked.result.score)} of the {_marks(self.decided)} decided so far"
        )

    @property
    def headline(self) -> str:
        needed = ""
        if self.min_score is not None and self.decided:
            share = 100 * self.checked.result.score / self.decided
            shown = marks_text(share.quantize(Decimal("0.1"), ROUND_DOWN))
            needed = f", which is {shown}%; {marks_text(self.min_score)}% is needed"
        return f"{'Passed' if self.passed else 'Not passed'}: {self.marks}{needed}."

    @property
    def later(self) -> str:
        deciders = {Standing.AWAITS_HIDDEN: "hidden cases", Standing.AWAITS_PERSON: "a person"}
        parts = [
            f"{_marks(sum((row.result.max_score for row in rows), Decimal(0)))} by {decider}"
            for standing, decider in deciders.items()
            if (rows := [row for row in self.rows if row.standing is standing])
        ]
        return f"Decided later: {listing(parts)}." if parts else ""

    @property
    def remarks(self) -> list[str]:
        """What follows the headline: above all, what this check did not decide."""
        return [log_line(remark) for remark in self._remarks() if remark]

    def _remarks(self) -> Iterator[str]:
        yield self.later
        failed = [row for row in self.rows if row.standing is Standing.FAILED_HIDDEN]
        if failed and self.min_score is None:
            yield (
                f"Hidden cases failed in {listing(f'`{row.label}`' for row in failed)}. That does "
                "not decide the exit status; --min-score counts it."
            )
        for name in self.checked.not_attempted:
            question = self.rubric.questions[name]
            yield (
                f"Not checked: {question.title or name} ({_marks(question.max_score)}), since "
                f"there is no answer in `{question.function}` here."
            )
        yield from self.checked.notices


def check_file(
    rubric: Rubric,
    path: Path,
    only: Sequence[str],
    python: str | None = None,
    notices: Sequence[str] = (),
) -> Outcome:
    checked = grade_one(rubric, path, only, python)
    questions = checked.result.questions
    if not only and not any(one.attempted for one in questions.values()):
        # An untouched starter still shows which questions the file is for.
        stubs = [
            name
            for name, question in questions.items()
            if any(one.position for one in question.criteria.values())
        ]
        if others := tuple(name for name in questions if stubs and name not in stubs):
            checked = replace(grade_one(rubric, path, stubs, python), not_attempted=others)
    return Outcome(str(path), rubric, replace(checked, notices=(*checked.notices, *notices)))


def rests_on_hidden(question: Question, name: str) -> bool:
    criterion = question.criteria[name]
    return criterion.hidden or any(rests_on_hidden(question, one) for one in criterion.needs)


def _standing(question: Question, name: str, result: CriterionResult) -> Standing:
    criterion, verdict = question.criteria[name], result.verdict
    if verdict is Verdict.PASSED:
        return Standing.PASSED
    if verdict is Verdict.GRADER_ERROR:
        return Standing.UNCHECKED
    if verdict is Verdict.SKIPPED:
        return Standing.SKIPPED
    if verdict is Verdict.PENDING:
        if result.message == WITHHELD:
            return Standing.AWAITS_HIDDEN
        public_group = criterion.kind == "cases" and not criterion.hidden
        return Standing.UNCHECKED if public_group else Standing.AWAITS_PERSON
    times_hidden = criterion.kind == "total_cpu" and rests_on_hidden(question, name)
    if (criterion.hidden or times_hidden) and verdict not in _NO_CODE:
        return Standing.FAILED_HIDDEN
    return Standing.FAILED


def _marks(marks: Decimal) -> str:
    return f"{marks_text(marks)} {'mark' if marks == 1 else 'marks'}"
