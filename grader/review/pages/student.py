"""One student: every criterion with its evidence, the code that ran, and the flags."""

import re
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, Response, g, render_template, request

from grader.common.record import QuestionRecord
from grader.results.marks import copies
from grader.results.marks.embedded import Picture, pictures
from grader.results.marks.marker import OutOfDate, flag_key
from grader.results.marks.model import CorrectedCopy
from grader.results.marks.standing import Slot, Standing, copy_standing
from grader.review.classroom import StudentRow, can_be_checked_off
from grader.review.context import marker, row_at, said, saved, snapshot
from grader.review.pages.overview import selection
from grader.review.render.charts import GrowthPlot, growth_plot
from grader.review.render.code import NumberedCode, listings
from grader.review.render.sanitise import EMBEDDED_IMAGE

routes = Blueprint("student", __name__)


@dataclass(frozen=True)
class QuestionWork:
    """One student's answer to one question, gathered for the pages that show it.

    `question_record` and `code` are the corrected copy's, if one counts.
    """

    student: str
    question: str
    question_record: QuestionRecord | None
    slots: dict[str, Slot]
    code: list[NumberedCode]
    growth: dict[str, Any]
    reference: list[list[int]]
    copy: CorrectedCopy | None
    copy_standing: Standing

    def pictures(self, name: str) -> list[Picture]:
        """Those that may be part of a written answer: from its cell on, or else all of them."""
        finding = self.slots[name].finding
        start = finding.position if finding.written == "found" else None
        return [
            one
            for one in pictures(snapshot().folder.handed_in(self.student))
            if EMBEDDED_IMAGE.fullmatch(one.address)
            and (not start or (one.file == start.file and (one.cell or 0) >= (start.cell or 0)))
        ]

    @property
    def has_code(self) -> bool:
        """False for a question that only a person marks."""
        return bool(self.copy) or snapshot().folder.rubric.questions[self.question].has_code

    @property
    def plot(self) -> GrowthPlot | None:
        return growth_plot(self.growth.get("points") or (), self.reference)


def work_on(row: StudentRow, question: str) -> QuestionWork:
    sheet = snapshot().sheet
    names = sheet.folder.rubric.questions[question].criteria
    slots = {name: sheet.slot(row.record, question, name) for name in names}
    question_record, copy = (
        sheet.question_record(row.record, question),
        sheet.copy(row.id, question),
    )
    standing = copy_standing(copy, row.record.assessments.get(question)) if copy else Standing()

    def files() -> dict[str, bytes]:
        handed_in = sheet.folder.handed_in(row.id)
        if copy and standing.counts:
            return copies.apply(handed_in, copies.editable(handed_in, copy.edits))
        return handed_in

    evidence = (slot.finding.evidence for slot in slots.values())
    return QuestionWork(
        row.id,
        question,
        question_record,
        slots,
        listings(question_record, files, lambda text: said(text, row)) if question_record else [],
        next((one for one in evidence if one.get("points")), {}),
        sheet.folder.info.reference_growth.get(question, []),
        copy,
        standing,
    )


@routes.get("/student/<key>")
def page(key: str) -> str:
    row, now = row_at(key), snapshot()
    roll = selection()
    others = [one for one in roll.matching if one is not row]
    # A mark may move a student in the order, or out of the filter. Next goes on from before.
    was_at = re.fullmatch(rf"{row.key}\.(\d{{1,9}})", request.args.get("at", ""), re.ASCII)
    listed_at = roll.matching.index(row) if row in roll.matching else 0
    at = min(int(was_at[1]), len(others)) if was_at else listed_at
    g.at = f"{row.key}.{at}" if request.args else None
    return render_template(
        "student.html",
        row=row,
        works=[work_on(row, question) for question in now.folder.info.questions],
        flags=[
            (flag, flag_key(row.id, flag), can_be_checked_off(flag)) for flag in row.result.flags
        ],
        roll=roll,
        position=f"{at + 1:,} of {len(others) + 1:,}",
        previous=others[at - 1] if others else row,
        following=others[at % len(others)] if others else row,
    )


@routes.post("/student/<key>/flag")
def check_flag(key: str) -> Response:
    row = row_at(key)
    for flag in filter(can_be_checked_off, row.result.flags):
        found = flag_key(row.id, flag)
        if (found.question, found.name) == (request.form["question"], request.form["flag"]):
            return saved(marker().check_flag(found), "Flag noted as looked at.")
    raise OutOfDate("That flag is no longer raised. Reload the page.")
