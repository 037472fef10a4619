"""This module builds the Flask application, and serves it on the loopback address."""

import logging
import mimetypes
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import closing
from typing import Any

from flask import Flask, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from grader.common.errors import GraderError
from grader.common.record import MOST_IN_FULL
from grader.common.text import clip, count, marks_text, printable
from grader.report.code_spans import code_spans
from grader.report.prose import prose, word_changes
from grader.results.folder import ResultsFolder
from grader.results.marks import history
from grader.results.marks.marker import OutOfDate
from grader.results.score import adding_up
from grader.review import context
from grader.review.classroom import Classroom, Publisher, key_of
from grader.review.guard import guard
from grader.review.pages import (
    audit,
    conflicts,
    copies,
    export,
    files,
    groups,
    holds,
    log,
    marking,
    near_misses,
    overview,
    searches,
    similar,
    student,
)

_PAGES = (overview, student, files, marking, groups, holds, copies, log, conflicts, export)
_SEARCHES = (searches, near_misses, audit, similar)
_LOOPBACK = "127.0.0.1"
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
    for page in (*_PAGES, *_SEARCHES):
        app.register_blueprint(page.routes)
    app.url_defaults(overview.carry_selection)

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
        adding_up=adding_up,
        word_changes=word_changes,
        local_time=history.local_time,
    )
    templates.globals.update(
        groups_of=groups.groups_of,
        MOST_IN_FULL=MOST_IN_FULL,
        sitting=sitting,
        snapshot=context.snapshot,
        names_hidden=context.names_hidden,
        theme=_theme,
    )
    app.register_error_handler(GraderError, _refused)
    app.register_error_handler(HTTPException, _failed)
    return app


def _theme() -> str:
    chosen = request.cookies.get("grader-theme", "")
    return chosen if chosen in ("light", "dark") else "auto"


def _refused(error: GraderError) -> ResponseReturnValue:
    if isinstance(error, OutOfDate):
        return _problem(str(error), 409, seen=error.seen, remedy=error.remedy)
    if isinstance(error, context.Unconfirmed):
        return _problem(str(error), 409, agreed=error.agreed)
    return _problem(str(error), 400)


def _failed(error: HTTPException) -> ResponseReturnValue:
    return _problem(error.description or error.name, error.code or 500)


def _problem(message: str, status: int, **more: Any) -> ResponseReturnValue:
    if request.method == "POST":
        return jsonify(error=printable(message), **more), status
    return render_template("problem.html", message=message), status


def serve(
    folder: ResultsFolder,
    marker: str,
    port: int,
    allow_unconfined: bool,
    announce: Callable[[str], None],
) -> None:
    """Give `announce` the address once it answers, and return when interrupted."""
    classroom = Classroom(folder)
    classroom.now()  # Damaged results are refused here, in the terminal.
    # Waitress warns whenever a browser asks for more files at once than it has threads.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with _listening(port) as listener, Publisher(classroom) as publisher:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(32)
        sitting = context.Sitting(classroom, publisher, marker, allow_unconfined)
        app = create_app(sitting, token, port)
        server = create_server(app, sockets=[listener], ident="grader")
        announce(f"http://{_LOOPBACK}:{port}/?token={token}")
        with closing(sitting.searcher):
            server.run()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise GraderError(
            f"Port {port} cannot be used: {cause}. Choose another, or leave --port out."
        ) from None
