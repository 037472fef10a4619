"""Choosing the best of a student's attempts, for a rubric with `attempts: best`."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from grader.common.errors import GraderError
from grader.common.record import EARLIER_ATTEMPT, Flag, QuestionRecord, Record, Student
from grader.intake import Refused, Submission, read_files
from grader.results.score import score_submission
from grader.rubric.model import Rubric

Assess = Callable[[dict[str, bytes]], dict[str, QuestionRecord]]


def best_attempt(latest: Submission, known: Student, rubric: Rubric, assess: Assess) -> Submission:
    """The one with the most automatic marks after lateness; then the one with the most that wait
    for a person; then the later. `known` is the student with all that rosters have told."""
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
        replace(one, counts=at == best, score=float(marks[at][0]))
        for at, one in enumerate(latest.student.attempts)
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
    if any(sum(one) > sum(marks[best]) for one in marks) or (chosen is not latest and marks[-1][1]):
        message = (
            f"Attempt {best + 1} of {len(every)} was graded, as the best by its automatic marks. "
            "Another has marks that only a person can decide, and may be better."
        )
        flags.append(Flag(EARLIER_ATTEMPT, message))
    return replace(latest, student=student, parts=chosen.parts, flags=tuple(flags))
