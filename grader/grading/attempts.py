"""This module chooses which attempt counts: the best in a download, or a later hand-in."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from grader.common.errors import GraderError
from grader.common.record import EARLIER_ATTEMPT, Flag, QuestionRecord, Record, Student
from grader.intake import Refused, Submission, read_files
from grader.intake.sites.canvas import last_upload
from grader.intake.times import sort_key
from grader.results.score import score_submission
from grader.rubric.model import Rubric

Assess = Callable[[dict[str, bytes]], dict[str, QuestionRecord]]


def questions_with_later_work(record: Record, student: Student, hand_in: str) -> list[str]:
    """Return the questions whose graded work came after the files that are now given.

    `hand_in` is the hash of those files, and `student` is what their download says of them.
    """
    if not record.student.handed_in:
        return []
    graded = {name: answer.provenance.submission for name, answer in record.assessments.items()}
    order = _order_on_site(student, record.student)
    if hand_in not in record.hand_ins:
        return list(graded) if order < 0 else []
    if order > 0 and student.site_files != record.student.site_files:
        return []  # The student went back to their earlier work, and handed it in again.
    later = record.hand_ins[record.hand_ins.index(hand_in) + 1 :]
    return [name for name, files in graded.items() if files in later]


def _order_on_site(given: Student, graded: Student) -> float:
    """Return a negative number if `given` was handed in first, and 0 if nothing shows the order."""
    if last_upload(given) and last_upload(graded):
        return last_upload(given) - last_upload(graded)
    if given.submitted_at and graded.submitted_at:
        # A time with no zone cannot be set against one that has a zone.
        comparable = bool(given.submitted_at.tzinfo) == bool(graded.submitted_at.tzinfo)
        gap = sort_key(given.submitted_at) - sort_key(graded.submitted_at)
        return gap.total_seconds() if comparable else 0
    return 0


def best_attempt(latest: Submission, known: Student, rubric: Rubric, assess: Assess) -> Submission:
    """Return the attempt with the most automatic marks after any late penalty.

    A tie goes to the one with more marks that wait for a person, and then to the later one.
    `known` is the student, with all that rosters have said about them.
    """
    every = (*latest.earlier, latest)

    def marks_of(attempt: Submission) -> tuple[Decimal, Decimal]:
        try:
            files = read_files(attempt)
        except Refused:
            return Decimal(0), Decimal(0)
        except GraderError:
            # The download is at fault, so this one may be worth anything.
            return Decimal(0), Decimal("Infinity")
        question_records = assess(files)
        student = replace(known, submitted_at=attempt.student.submitted_at)
        result = score_submission(Record(student, question_records), rubric, list(question_records))
        return result.final_score, result.pending

    marks = list(map(marks_of, every))
    best = max(range(len(every)), key=lambda at: (marks[at], at))

    chosen = every[best]
    attempts = tuple(
        replace(attempt, counts=at == best, score=float(marks[at][0]))
        for at, attempt in enumerate(latest.student.attempts)
    )
    student = replace(
        latest.student,
        site_files=chosen.student.site_files,
        submitted_at=chosen.student.submitted_at or latest.student.submitted_at,
        attempts=attempts,
    )
    # What intake said of the attempts took it that the latest would count.
    flags = [flag for flag in latest.flags if flag.kind != EARLIER_ATTEMPT]
    # What waits for a person may be better elsewhere, and a marker expects the student's last word.
    could_be_better = any(sum(other) > sum(marks[best]) for other in marks)
    if could_be_better or (chosen is not latest and marks[-1][1]):
        message = (
            f"Attempt {best + 1} of {len(every)} was graded, as the best by its automatic marks. "
            "Another has marks that only a person can decide, and may be better."
        )
        flags.append(Flag(EARLIER_ATTEMPT, message))
    return replace(latest, student=student, parts=chosen.parts, flags=tuple(flags))
