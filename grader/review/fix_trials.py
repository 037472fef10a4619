"""This module finds what keeping a fix would do to a student's marks, by grading the copy."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from grader.common.errors import GraderError
from grader.results.insights import Insights
from grader.results.marks import copies
from grader.results.marks.model import CorrectedCopy, Edit
from grader.results.marks.standing import ZERO
from grader.review.classroom import StudentRow
from grader.review.context import snapshot
from grader.review.pages.copies import copy_grader, result_with

_SHARE_DEDUCTED = Decimal("0.2")


@dataclass(frozen=True)
class FixTrial:
    """A trial is one student's fix, graded as a corrected copy.

    `score` is what the question would earn before any deduction. `deducted_in` names another
    question in which a deduction has already been made for the same slip.
    """

    row: StudentRow
    question: str
    copy: CorrectedCopy
    score: Decimal
    deducted_in: str

    @property
    def gain(self) -> Decimal:
        return self.score - self.row.result.questions[self.question].score

    @property
    def overridden(self) -> list[str]:
        """Return the criteria on which a marker's own mark would stand in place of the copy's."""
        rubric = snapshot().folder.rubric.questions[self.question].criteria
        results = self.row.result.questions[self.question].criteria
        return [name for name in results if results[name].marking and not rubric[name].by_a_person]

    def kept(self, reason: str, deduction: Decimal) -> CorrectedCopy:
        """Return the copy to keep. One slip is deducted once, however many questions it breaks."""
        return replace(self.copy, reason=reason, deduction=ZERO if self.deducted_in else deduction)


def try_fixes(question: str, rows: Sequence[StudentRow]) -> list[FixTrial]:
    """Grade the fix that was found for each of these students."""
    store, trials = Insights(snapshot().folder, "fixes"), []
    with copy_grader(question) as grade:
        for row in rows:
            found = store.standing(row.record)[question].evidence["edits"]
            copy = grade(row, [Edit(**edit) for edit in found])
            score, deducted_in = result_with(row, question, copy).score, ""
            # It is the same slip if the correction that was paid for does as much good here.
            for other, edits in _deducted_edits(row, question):
                with suppress(GraderError):  # Those edits change nothing that this question runs.
                    if result_with(row, question, grade(row, edits)).score >= score:
                        deducted_in = other
            trials.append(FixTrial(row, question, copy, score, deducted_in))
    return trials


def offered_deduction(trials: Sequence[FixTrial]) -> Decimal:
    """Return a share of the first student's gain, but no more than any who start ticked gain."""
    if not trials:
        return ZERO
    own, *others = trials
    gains = (other.gain for other in others if not (other.overridden or other.deducted_in))
    return max(ZERO, min([round(own.gain * _SHARE_DEDUCTED, 2), *gains]))


def _deducted_edits(row: StudentRow, question: str) -> Iterator[tuple[str, Sequence[Edit]]]:
    """Yield each other question whose corrected copy has cost marks, with that copy's edits."""
    for other in snapshot().folder.info.questions:
        copy = snapshot().sheet.copy(row.record, other) if other != question else None
        if copy and copy.deduction and row.result.questions[other].correction:
            yield other, copies.relocated(snapshot().folder.handed_in(row.id), copy.edits)
