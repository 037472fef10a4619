"""The Flask application: its pages, what their templates may call, and its errors."""

import mimetypes
from typing import Any

from flask import Flask, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from grader.common.errors import GraderError
from grader.common.text import clip, count, marks_text, printable
from grader.report.code_spans import code_spans
from grader.results.marks import history
from grader.results.marks.marker import OutOfDate
from grader.review import context
from grader.review.classroom import key_of
from grader.review.guard import guard
from grader.review.pages import (
    conflicts,
    copies,
    export,
    files,
    groups,
    log,
    marking,
    overview,
    roll,
    student,
)
from grader.review.render.prose import prose

_PAGES = (overview, roll, student, files, marking, groups, copies, log, conflicts, export)
_LARGEST_FORM = 32 * 2**20


def create_app(sitting: context.Sitting, token: str, port: int) -> Flask:
    # Windows's registry may say otherwise, and a browser told `nosniff` would then refuse them.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Flask(__name__)
    app.config.update(
        MAX_CONTENT_LENGTH=_LARGEST_FORM,
        MAX_FORM_MEMORY_SIZE=_LARGEST_FORM,
        MAX_FORM_PARTS=100_000,
    )
    app.extensions["sitting"] = sitting
    guard(app, token, port)
    for page in _PAGES:
        app.register_blueprint(page.routes)

    templates = app.jinja_env
    templates.undefined = StrictUndefined
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.filters.update(
        marks=marks_text,
        count=count,
        clip=clip,
        printable=printable,
        prose=prose,
        code_spans=code_spans,
        who=context.who,
        key_of=key_of,
        who_by_id=context.who_by_id,
        said=context.said,
        describe=history.describe,
        subject=history.subject,
        local_time=history.local_time,
    )
    templates.globals.update(
        sitting=sitting, snapshot=context.snapshot, names_hidden=context.names_hidden, theme=_theme
    )
    app.register_error_handler(GraderError, _refused)
    app.register_error_handler(HTTPException, _failed)
    return app


def _theme() -> str:
    chosen = request.cookies.get("grader-theme", "")
    return chosen if chosen in ("light", "dark") else "auto"


def _refused(error: GraderError) -> ResponseReturnValue:
    if isinstance(error, OutOfDate):
        return _problem(str(error), 409, seen=error.seen)
    return _problem(str(error), 400)


def _failed(error: HTTPException) -> ResponseReturnValue:
    return _problem(error.description or error.name, error.code or 500)


def _problem(message: str, status: int, **more: Any) -> ResponseReturnValue:
    if request.method == "POST":
        return jsonify(error=printable(message), **more), status
    return render_template("problem.html", message=message), status
