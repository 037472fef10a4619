"""This module grades one submission on the spot, with no results folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.common.files import digest
from grader.common.record import FigurePair, QuestionRecord, Record, Student, Verdict
from grader.common.results import SubmissionResult
from grader.grading import criteria
from grader.grading.doubts import SLOW_CLOCK
from grader.grading.limits import slow_machine_notice
from grader.grading.own_modules import own_modules_beside
from grader.grading.pipeline import Grader
from grader.grading.runs import Announce, Runs
from grader.intake import Refused, find_one, read_files
from grader.results.score import score_submission
from grader.rubric import select_questions
from grader.rubric.model import Rubric


@dataclass(frozen=True)
class Checked:
    """`Checked` holds the result of checking one submission.

    `not_attempted` are the questions that the result leaves out. `figures` are by question and
    criterion.
    """

    result: SubmissionResult
    not_attempted: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    figures: dict[tuple[str, str], FigurePair] = field(default_factory=dict)


def grade_one(
    rubric: Rubric,
    path: Path,
    only: Sequence[str],
    python: str | None,
    announce: Announce | None = None,
) -> Checked:
    """Grade the file, folder or zip at `path` as one student's work."""
    submission = find_one(path)
    with Grader(rubric, select_questions(rubric, only), python, private=[path]) as grader:
        beside = own_modules_beside(path, grader.assignment)
        parts = (*submission.parts, *(find_one(module).parts[0] for module in beside))
        try:
            files = read_files(replace(submission, parts=parts))
            question_records = grader.assess(files, runs=Runs(grader.sandbox, announce=announce))
        except Refused as refusal:
            question_records = _unreadable(grader, str(refusal))
        checked = score_one(grader, submission.student, question_records, named=bool(only))
    notices = (f"{module.name} was checked with it, so hand that in too." for module in beside)
    return replace(checked, notices=(*checked.notices, *notices))


def score_one(
    grader: Grader, student: Student, question_records: dict[str, QuestionRecord], named: bool
) -> Checked:
    """Score one submission, leaving out the questions that it did not attempt.

    They all count if they were `named` by the user, or if none was attempted.
    """
    counted = [name for name, record in question_records.items() if named or record.attempted]
    counted = counted or list(question_records)
    # Nothing has been handed in yet, so nothing is late.
    rubric = grader.assignment.rubric.model_copy(update={"deadline": None})
    result = score_submission(Record(student, question_records), rubric, counted)
    verdicts = {
        finding.verdict
        for record in question_records.values()
        for finding in record.findings.values()
    }
    timed_out = Verdict.TIME_LIMIT in verdicts or any(f.kind == SLOW_CLOCK for f in result.flags)
    slow = slow_machine_notice(grader.sandbox) if timed_out else None
    others = tuple(name for name in question_records if name not in counted)
    figures = {
        (name, criterion): finding.figures
        for name in counted
        for criterion, finding in question_records[name].findings.items()
        if finding.figures
    }
    return Checked(result, others, (slow,) if slow else (), figures)


def _unreadable(grader: Grader, cause: str) -> dict[str, QuestionRecord]:
    assignment = grader.assignment
    return {
        name: criteria.with_one_verdict(
            task.question, assignment.provenance(name, digest(cause)), Verdict.UNREADABLE, cause
        )
        for name, task in assignment.tasks.items()
    }
