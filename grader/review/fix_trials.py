"""What keeping a fix would do to a student's marks, found by grading the corrected copy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from difflib import SequenceMatcher

from grader.results.folder import to_json
from grader.results.insights import Insights
from grader.results.marks.model import CorrectedCopy, Edit, Key
from grader.results.marks.standing import ZERO, copy_standing
from grader.review.classroom import StudentRow
from grader.review.context import snapshot
from grader.review.pages.copies import grade_copies


@dataclass(frozen=True)
class FixTrial:
    """One student's fix, graded as a corrected copy.

    `score` is what the question would earn before any deduction. `deducted_in` names another
    question in which a deduction has already been made for the same lines.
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
        """The criteria on which a marker's own mark would stand in place of the copy's."""
        rubric = snapshot().folder.rubric.questions[self.question].criteria
        results = self.row.result.questions[self.question].criteria
        return [name for name in results if results[name].marking and not rubric[name].by_a_person]

    def kept(self, reason: str, deduction: Decimal) -> CorrectedCopy:
        """Return the copy to keep. One slip is deducted once, however many questions it breaks."""
        return replace(self.copy, reason=reason, deduction=ZERO if self.deducted_in else deduction)


def try_fixes(question: str, rows: Sequence[StudentRow]) -> list[FixTrial]:
    """Grade the fix that was found for each of these students."""
    sheet = snapshot().sheet
    store = Insights(sheet.folder, "fixes")
    edits = {
        row: [Edit(**edit) for edit in store.standing(row.record)[question].evidence["edits"]]
        for row in rows
    }
    trials = []
    for row, copy in grade_copies(question, edits).items():
        with_copy = sheet.supposing(Key("correction", row.id, question), to_json(copy).decode())
        score = with_copy.score(row.record).questions[question].score
        deducted_in = deducted_elsewhere(row, question, copy.edits)
        trials.append(FixTrial(row, question, copy, score, deducted_in))
    return trials


def deducted_elsewhere(row: StudentRow, question: str, edits: Iterable[Edit]) -> str:
    """Name another question whose corrected copy mends these very lines, for a deduction."""
    lines = _changed_lines(edits)
    for other in snapshot().folder.info.questions:
        copy = snapshot().sheet.copy(row.record, other) if other != question else None
        counts = copy and copy_standing(copy, row.record.assessments.get(other)).counts
        if copy and counts and copy.deduction and lines <= _changed_lines(copy.edits):
            return other
    return ""


def _changed_lines(edits: Iterable[Edit]) -> set[tuple[str, str, int]]:
    """Return the lines that edits change or insert at: the file, the cell's text and the number."""
    changed = set()
    for edit in edits:
        matcher = SequenceMatcher(None, edit.before.split("\n"), edit.after.split("\n"), False)
        for kind, start, end, _, _ in matcher.get_opcodes():
            if kind != "equal":
                changed |= {(edit.file, edit.before, line) for line in {start, *range(start, end)}}
    return changed
