"""This module chooses the marks to send: which questions, and whether with late penalties."""

import shlex
from collections.abc import Sequence
from decimal import Decimal

from grader.common.errors import GraderError
from grader.common.record import IDENTITY, NOT_ON_ROSTER, Student
from grader.common.results import SubmissionResult
from grader.common.text import listing
from grader.results.folder import ResultsFolder, typed_marks_alarm
from grader.results.grades_table import is_edited
from grader.results.lateness import lateness
from grader.results.score import total_up


def chosen_questions(folder: ResultsFolder, only: Sequence[str]) -> tuple[str, ...]:
    """Return the questions whose marks are to be sent, and refuse marks that are not ready."""
    folder.require_whole()
    if is_edited(folder):
        raise GraderError(typed_marks_alarm(folder.grades_csv))
    graded = folder.info.questions
    if unknown := [name for name in only if name not in graded]:
        raise GraderError(f"--only {unknown[0]}: these results have {listing(graded)}.")
    return tuple(name for name in graded if name in only or not only)


def narrow_to(
    folder: ResultsFolder, result: SubmissionResult, names: Sequence[str], late_penalty: bool
) -> SubmissionResult:
    """Return `result` as it would be if these were all of the questions."""
    questions = {name: result.questions[name] for name in names}
    percent = lateness(result.student, folder.rubric.deadline).percent
    return total_up(
        result.student, questions, result.flags, percent if late_penalty else Decimal(0)
    )


def has_work(result: SubmissionResult) -> bool:
    """Return whether a student handed in work, or was marked for work that came another way."""
    return result.student.handed_in or any(
        question.correction or any(criterion.marking for criterion in question.criteria.values())
        for question in result.questions.values()
    )


def off_roster(result: SubmissionResult) -> bool:
    return any(flag.kind in (NOT_ON_ROSTER, IDENTITY) for flag in result.flags)


def ignored_notice(student: Student) -> str:
    """Say that some work is left out, and how to take that back."""
    undo = shlex.quote(f"{student.id}={student.id}")
    return (
        f"{label(student)} is left out, as you decided. To count it, export with --assign {undo}."
    )


def label(student: Student) -> str:
    if not student.name or student.name in student.id:
        return student.id
    return f"{student.name} ({student.id})"
