"""This module gathers one student's answer to one question, for the pages that show it."""

from typing import Any

from grader.report.pictures import answer_pictures
from grader.results.marks import copies
from grader.results.marks.embedded import Picture
from grader.results.marks.standing import Standing, copy_standing
from grader.review.classroom import StudentRow
from grader.review.context import said, snapshot
from grader.review.render.charts import GrowthPlot, growth_plot
from grader.review.render.code import NumberedCode, listings


class QuestionWork:
    """This is one student's work on one question.

    `question_record` and `code` are the corrected copy's, if one counts.
    """

    def __init__(self, row: StudentRow, question: str) -> None:
        sheet, original = snapshot().sheet, row.record.assessments.get(question)
        details = sheet.folder.rubric.questions[question]
        self.row = row
        self.question = question
        self.question_record = sheet.question_record(row.record, question)
        self.slots = {name: sheet.slot(row.record, question, name) for name in details.criteria}
        self.copy = sheet.copy(row.record, question)
        self.copy_standing = copy_standing(self.copy, original) if self.copy else Standing()
        self.has_code = bool(self.copy) or details.has_code
        self.reference = sheet.folder.info.reference_growth.get(question, [])

    @property
    def code(self) -> list[NumberedCode]:
        record = self.question_record
        return listings(record, self._files, lambda text: said(text, self.row)) if record else []

    @property
    def growth(self) -> dict[str, Any]:
        evidence = (slot.finding.evidence for slot in self.slots.values())
        return next((found for found in evidence if found.get("points")), {})

    @property
    def plot(self) -> GrowthPlot | None:
        return growth_plot(self.growth.get("points") or (), self.reference)

    def pictures(self, name: str) -> list[Picture]:
        """Return the pictures that belong to a criterion, if it is one that a person marks."""
        slot = self.slots[name]
        if not slot.criterion.by_a_person:
            return []
        return answer_pictures(snapshot().folder.handed_in(self.row.id), slot.finding)

    def _files(self) -> dict[str, bytes]:
        handed_in = snapshot().folder.handed_in(self.row.id)
        if self.copy and self.copy_standing.counts:
            return copies.reapply(handed_in, self.copy.edits)
        return handed_in
