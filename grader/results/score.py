"""This module turns findings into marks. No student code runs here, so new marks cost nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_DOWN, Decimal

from grader.common.feedback import as_text, hint, remarks_of
from grader.common.record import Finding, Flag, QuestionRecord, Record, Student, Verdict
from grader.common.results import (
    Correction,
    CriterionResult,
    Marking,
    QuestionResult,
    SubmissionResult,
)
from grader.common.text import marks_text
from grader.results.lateness import lateness
from grader.rubric.model import Criterion, Question, Rubric

_HUNDREDTH = Decimal("0.01")
_ZERO = Decimal(0)
_NOT_GRADED = Finding(
    Verdict.PENDING, "Not graded under this rubric yet: run `grader grade` on this submission."
)
_FLOORED = "The deduction is more than the marks earned, and a question stops at 0."
_NOT_FAILED = (Verdict.PASSED, Verdict.SKIPPED)
# How far a process gets before these depends on the machine, so they earn no share.
_NO_SHARE = (Verdict.TIME_LIMIT, Verdict.MEMORY_LIMIT, Verdict.PENDING, Verdict.GRADER_ERROR)


@dataclass(frozen=True)
class Decided:
    """This is one question of one submission, with what people decided about it.

    `record` is the corrected copy's if there is a `correction`. `markings` are by criterion.
    """

    record: QuestionRecord | None
    markings: Mapping[str, Marking] = field(default_factory=dict)
    correction: Correction | None = None
    flags: tuple[Flag, ...] = ()


def score_submission(
    record: Record,
    rubric: Rubric,
    questions: Sequence[str],
    decisions: Mapping[str, Decided] | None = None,
) -> SubmissionResult:
    late = lateness(record.student, rubric.deadline)
    flags = [*record.flags, *late.flags]
    results = {}
    for name in questions:
        decided = decisions[name] if decisions else Decided(record.assessments.get(name))
        results[name] = _score_question(rubric.questions[name], decided)
        found = decided.record.flags if decided.record else ()
        flags += [replace(flag, question=name) for flag in (*decided.flags, *found)]
    return total_up(record.student, results, tuple(flags), late.percent)


def total_up(
    student: Student,
    questions: dict[str, QuestionResult],
    flags: tuple[Flag, ...],
    late_percent: Decimal,
) -> SubmissionResult:
    score = _total(question.score for question in questions.values())
    max_score = _total(question.max_score for question in questions.values())
    share = _hundredths(max_score * late_percent / 100)
    # With bonus marks, the whole of the maximum would still leave something.
    penalty = score if late_percent >= 100 else min(score, share)
    return SubmissionResult(
        id=student.id,
        name=student.name,
        score=score,
        max_score=max_score,
        pending=_total(question.pending for question in questions.values()),
        late_penalty=penalty,
        final_score=score - penalty,
        flags=flags,
        questions=questions,
        student=student,
    )


def _score_question(question: Question, decided: Decided) -> QuestionResult:
    question_record, markings, correction = decided.record, decided.markings, decided.correction
    findings = question_record.findings if question_record else {}
    criteria = {
        name: _score_criterion(criterion, findings.get(name, _NOT_GRADED), markings.get(name))
        for name, criterion in question.criteria.items()
    }
    earned = _total(outcome.score for outcome in criteria.values())
    result = QuestionResult(
        score=max(_ZERO, earned - correction.deduction) if correction else earned,
        max_score=question.max_score,
        pending=_total(outcome.max_score for outcome in criteria.values() if outcome.verdict.held),
        criteria=criteria,
        title=question.title,
        correction=correction,
    )
    if question_record is None:
        return result
    floored = [_FLOORED] if correction and correction.deduction > earned else []
    return replace(
        result,
        attempted=question_record.attempted,
        definition=question_record.definition,
        notes=(*question_record.notes, *floored),
        mistake=question_record.mistake,
        missing_packages=question_record.missing_packages,
        provenance=question_record.provenance,
    )


def _score_criterion(
    criterion: Criterion, finding: Finding, marking: Marking | None
) -> CriterionResult:
    failed = not (marking or finding.verdict.held or finding.verdict in _NOT_FAILED)
    # "Waits for a person" is no longer true once one has marked it.
    found = () if marking and finding.verdict.held else finding.all_remarks
    sums = remarks_of(adding_up(marking, criterion.marks)) if marking else ()
    remarks = (*found, *hint(criterion.hint if failed else ""), *sums)
    return CriterionResult(
        verdict=Verdict.MARKED if marking else finding.verdict,
        score=marking.score if marking else automatic_score(criterion, finding),
        max_score=criterion.marks,
        message=as_text(remarks),
        evidence=finding.evidence,
        title=criterion.title,
        hidden=criterion.hidden,
        position=finding.position,
        marking=marking,
        bonus=criterion.bonus,
        remarks=remarks,
    )


def adding_up(marking: Marking, most: Decimal) -> str:
    """Say why a score is not the sum of its items, if it is not."""
    total = _total(item.worth for item in marking.items if item.given)
    # Deductions alone come off a score that the marker typed, so there is no sum to explain.
    only_deductions = all(item.worth < 0 for item in marking.items)
    if total == marking.score or only_deductions:
        return ""
    capped = marking.score == max(_ZERO, min(total, most))
    why = "but the mark stops at" if capped else "but the marker set the score to"
    return f"The items add up to {marks_text(total)}, {why} {marks_text(marking.score)}."


def automatic_score(criterion: Criterion, finding: Finding) -> Decimal:
    # A test of gradescope-utils' may give itself more than its weight, as extra credit.
    has_extra = criterion.proportional and finding.share and finding.share[0] > finding.share[1]
    if finding.verdict is Verdict.PASSED and not has_extra:
        return criterion.marks
    # A suite goes on in a new process, so there a limit costs only the test that met it.
    no_share = finding.verdict.held if criterion.tests else finding.verdict in _NO_SHARE
    if not criterion.proportional or not finding.share or no_share:
        return _ZERO
    right, cases = finding.share
    return _hundredths(criterion.marks * right / cases)


def _hundredths(marks: Decimal) -> Decimal:
    """Round down, so that a share never reaches full marks, and what is shown adds up."""
    return marks.quantize(_HUNDREDTH, ROUND_DOWN)


def _total(marks: Iterable[Decimal]) -> Decimal:
    return sum(marks, _ZERO)
