"""This page shows one student's criteria with their evidence, the code that ran, and any flags."""

import re

from flask import Blueprint, Response, g, render_template, request

from grader.common.record import FigurePair
from grader.report.figures import ShownFigure, figures_for_staff
from grader.results.marks.marker import OutOfDate, flag_key
from grader.results.marks.sheet import ANOTHER_LOOK, CONFLICT
from grader.review.classroom import StudentRow
from grader.review.context import marker, row_at, said, saved, snapshot
from grader.review.pages.overview import selection
from grader.review.work import QuestionWork

routes = Blueprint("student", __name__)
# These flags cannot be checked off: they go away when their cause is dealt with.
_MARKINGS_OWN = (ANOTHER_LOOK, CONFLICT)


@routes.app_template_global()
def figures_beside(pair: FigurePair, row: StudentRow) -> list[ShownFigure]:
    return figures_for_staff(pair, lambda text: said(text, row))


@routes.get("/student/<key>")
def page(key: str) -> str:
    row, now = row_at(key), snapshot()
    roll = selection()
    others = [other for other in roll.matching if other is not row]
    # A mark may move a student in the order, or out of the filter. Next goes on from before.
    was_at = re.fullmatch(rf"{row.key}\.(\d{{1,9}})", request.args.get("at", ""), re.ASCII)
    listed_at = roll.matching.index(row) if row in roll.matching else 0
    at = min(int(was_at[1]), len(others)) if was_at else listed_at
    g.at = f"{row.key}.{at}" if request.args else None
    return render_template(
        "student.html",
        row=row,
        works=[QuestionWork(row, question) for question in now.folder.info.questions],
        flags=[
            (flag, flag_key(row.id, flag), flag.kind not in _MARKINGS_OWN)
            for flag in row.result.flags
        ],
        roll=roll,
        position=f"{at + 1:,} of {len(others) + 1:,}",
        previous=others[at - 1] if others else row,
        following=others[at % len(others)] if others else row,
    )


@routes.post("/student/<key>/flag")
def check_flag(key: str) -> Response:
    row = row_at(key)
    checkable = (flag for flag in row.result.flags if flag.kind not in _MARKINGS_OWN)
    for found in (flag_key(row.id, flag) for flag in checkable):
        if (found.question, found.name) == (request.form["question"], request.form["flag"]):
            return saved(marker().check_flag(found), "Flag noted as looked at.")
    raise OutOfDate("That flag is no longer raised. Reload the page.")
