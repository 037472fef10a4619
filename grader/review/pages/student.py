"""One student: every criterion with its evidence, the code that ran, and the flags."""

from flask import Blueprint, Response, render_template, request

from grader.results.marks.marker import OutOfDate, flag_key
from grader.review.classroom import can_be_checked_off
from grader.review.context import in_order, marker, row_at, saved, snapshot
from grader.review.work import work_on

routes = Blueprint("student", __name__)


@routes.get("/student/<key>")
def page(key: str) -> str:
    row, now = row_at(key), snapshot()
    everyone = in_order(list(now.rows.values()))
    at = everyone.index(row)
    return render_template(
        "student.html",
        row=row,
        works=[work_on(row, question) for question in now.folder.info.questions],
        flags=[
            (flag, flag_key(row.id, flag), can_be_checked_off(flag)) for flag in row.result.flags
        ],
        previous=everyone[at - 1],
        following=everyone[(at + 1) % len(everyone)],
    )


@routes.post("/student/<key>/flag")
def check_flag(key: str) -> Response:
    row = row_at(key)
    for flag in filter(can_be_checked_off, row.result.flags):
        found = flag_key(row.id, flag)
        if (found.question, found.name) == (request.form["question"], request.form["flag"]):
            return saved(marker().check_flag(found), "Flag noted as looked at.")
    raise OutOfDate("That flag is no longer raised. Reload the page.")
