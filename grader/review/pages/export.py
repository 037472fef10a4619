"""This page previews the grades and feedback for a course site, and then saves and sends them."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import (
    Blueprint,
    Response,
    abort,
    jsonify,
    render_template,
    request,
    send_from_directory,
    url_for,
)

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.text import count
from grader.intake.tables import TableFile
from grader.report.export.feedback import FEEDBACK_SITES, prepare_feedback
from grader.report.export.grades import SITES, Export, ExportOptions, prepare_export, write_export
from grader.results.marks.marker import OutOfDate
from grader.results.written import writing
from grader.review.context import snapshot

routes = Blueprint("export", __name__, url_prefix="/export")

# The page's control for each flag that a message may name.
_CONTROLS = {
    "gradebook": "Your gradebook",
    "column": "Column",
    "only": "Questions",
    "scale": "Convert to the column's maximum",
    "allow-pending": "Count pending marks as 0",
    "allow-untimed": "Take nothing off where lateness is unknown",
    "without-unattempted": "Leave out questions that nobody attempted",
}
_INSTEAD = {
    **{f"--{flag}": f"“{words}”" for flag, words in _CONTROLS.items()},
    "--assign or --ignore": "the lists below",
    "`grader review`": "the Marking page",
    "a --roster": "a roster",
    "as --roster": "as the roster",
}


@routes.app_template_filter()
def in_the_app(message: str) -> str:
    return re.sub("|".join(_INSTEAD), lambda found: _INSTEAD[found[0]], message)


@contextmanager
def _refusing_in_the_apps_words() -> Iterator[None]:
    try:
        yield
    except GraderError as error:
        raise GraderError(in_the_app(str(error))) from None


@routes.before_request
def not_from_a_pack() -> None:
    if snapshot().folder.pack:
        abort(404, "A pack is part of a class. Send it back to be merged and exported.")


@routes.get("")
def page() -> str:
    came_from = Counter(row.record.student.site for row in snapshot().rows.values())
    return render_template(
        "export.html",
        controls=_CONTROLS,
        sites=SITES,
        feedback_sites=FEEDBACK_SITES,
        own_site=next((site for site, _ in came_from.most_common() if site), None),
    )


@routes.post("/preview")
def preview() -> Response:
    prepared = _prepared()
    return jsonify(html=render_template("preview.html", export=prepared, tag=_tag(prepared)))


@routes.post("/grades")
def grades() -> Response:
    prepared = _prepared()
    if request.form.get("previewed") != _tag(prepared):
        raise OutOfDate("The marks or your choices have changed since the preview. Preview again.")
    if not prepared.grades:
        raise GraderError("There is no grade to export. Check that this is the class's gradebook.")
    if prepared.lowered and "lower" not in request.form:
        raise GraderError(
            f"This would lower {count(len(prepared.lowered), 'grade')}. Tick the box to allow it, "
            "or choose to keep the higher grades."
        )
    kept = write_export(snapshot().folder, prepared, _exports() / prepared.filename)
    return _download(prepared.filename, f"Exported {count(len(prepared.grades), 'grade')}.", kept)


@routes.post("/feedback")
@_refusing_in_the_apps_words()
def feedback() -> Response:
    site = request.form["site"]
    prepared = prepare_feedback(
        snapshot().folder,
        site,
        "reveal" in request.form,
        only=_only(),
        late_penalty="no_late_penalty" not in request.form,
    )
    name = f"{'plain-' * (site == 'plain')}{prepared.name}.zip"
    with writing(snapshot().folder) as written:
        written.write(_exports() / name, prepared.zipped())
    html = render_template("feedback_made.html", feedback=prepared)
    return _download(name, f"Zipped {count(len(prepared.pages), 'page')}.", written.notice, html)


@routes.get("/file/<name>")
def file(name: str) -> Response:
    return send_from_directory(
        _exports().resolve(), name, as_attachment=True, mimetype="application/octet-stream"
    )


def _exports() -> Path:
    return snapshot().folder.path / "export"


def _download(name: str, message: str, notice: str, html: str | None = None) -> Response:
    message += f" A copy is in {_exports()}. {notice}".rstrip()
    return jsonify(download=url_for("export.file", name=name), message=message, html=html)


def _only() -> tuple[str, ...]:
    chosen = tuple(request.form.getlist("only"))
    if not chosen:
        raise GraderError("Choose at least one question.")
    return () if chosen == snapshot().folder.info.questions else chosen


@_refusing_in_the_apps_words()
def _prepared() -> Export:
    form, upload = request.form, request.files.get("gradebook")
    gradebook = None
    if upload and upload.filename:
        gradebook = TableFile(upload.filename, upload.read())
    options = ExportOptions(
        only=_only(),
        column=form.get("column", "").strip() or None,
        scale="scale" in form,
        allow_pending="allow_pending" in form,
        allow_untimed="allow_untimed" in form,
        without_unattempted="without_unattempted" in form,
        zero_missing="zero_missing" in form,
        late_penalty="no_late_penalty" not in form,
        keep_higher="keep_higher" in form,
        assign={
            name.removeprefix("assign:"): None if choice == "?" else choice
            for name, choice in form.items()
            if name.startswith("assign:")
        },
    )
    return prepare_export(snapshot().folder, form["site"], gradebook, options)


def _tag(prepared: Export) -> str:
    return digest(
        prepared.site, prepared.column, prepared.grades, prepared.changes, prepared.content
    )
