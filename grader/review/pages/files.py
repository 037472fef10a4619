"""This page shows the files as they were handed in, in a sandboxed frame or as downloads."""

import base64
import hashlib
import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from flask import Blueprint, Response, abort, render_template, send_file
from markupsafe import Markup

from grader.common.text import clip, one_line
from grader.extract import read_documents
from grader.extract.formats import decode, foreign_format, tidy
from grader.report.pictures import picture_address
from grader.report.prose import prose
from grader.review.classroom import StudentRow
from grader.review.context import names_hidden, row_at, said, snapshot
from grader.review.render.notebook import notebook_html

routes = Blueprint("files", __name__)
_LONGEST_TEXT = 500_000
_SANDBOXED = "sandbox; default-src 'none'; base-uri 'none'; form-action 'none'"


@dataclass(frozen=True)
class File:
    """This is a file that was handed in.

    Files go by number in addresses, so a name can neither point elsewhere nor tell who it is.
    """

    number: int
    name: str
    content: bytes

    @property
    def label(self) -> str:
        hidden = f"File {self.number}{PurePosixPath(self.name).suffix[:8]}"
        return one_line(hidden if names_hidden() else self.name)


def files_of(row: StudentRow) -> list[File]:
    """Return a student's files, beginning with those whose code ran."""
    ran = {piece.origin.file for answer in row.record.assessments.values() for piece in answer.code}
    handed_in = snapshot().folder.handed_in(row.id)
    names = sorted(handed_in, key=lambda name: (name not in ran, name))
    return [File(number, name, handed_in[name]) for number, name in enumerate(names, 1)]


@routes.get("/student/<key>/files", defaults={"number": 1})
@routes.get("/student/<key>/files/<int:number>")
def page(key: str, number: int) -> str:
    row = row_at(key)
    files = files_of(row)
    shown = _numbered(files, number) if files else None
    return render_template("files.html", row=row, files=files, shown=shown)


@routes.get("/student/<key>/files/<int:number>/view")
def view(key: str, number: int) -> Response:
    row = row_at(key)
    styles, digest = _styles()
    body = _as_html(_numbered(files_of(row), number), row)
    response = Response(render_template("frame.html", body=body, styles=styles))
    response.headers["Content-Security-Policy"] = (
        f"{_SANDBOXED}; style-src 'sha256-{digest}'; img-src data:; frame-ancestors 'self'"
    )
    return response


@routes.get("/student/<key>/files/<int:number>/download")
def download(key: str, number: int) -> Response:
    file = _numbered(files_of(row_at(key)), number)
    name = PurePosixPath(file.label).name or "file"
    response = send_file(io.BytesIO(file.content), "application/octet-stream", True, name)
    response.headers["Content-Security-Policy"] = "default-src 'none'; frame-ancestors 'none'"
    return response


def _numbered(files: list[File], number: int) -> File:
    return files[number - 1] if 1 <= number <= len(files) else abort(404, "There is no such file.")


def _as_html(file: File, row: StudentRow) -> Markup:
    if address := picture_address(file.content):
        return Markup('<img src="{}" alt="A picture handed in">').format(address)
    description = foreign_format(file.content)
    if description and "HTML" not in description:
        note = Markup('<p class="withheld">This is {}. Download it to open it.</p>')
        return note.format(description)
    for document in read_documents({PurePosixPath(file.name).name: file.content}).documents:
        return notebook_html(document, file.content, lambda text: said(text, row))
    text = said(clip(tidy(decode(file.content)), _LONGEST_TEXT), row)
    if file.name.lower().endswith((".md", ".markdown")):
        return Markup('<div class="prose">{}</div>').format(prose(text))
    return Markup("<pre>{}</pre>").format(text)


@cache
def _styles() -> tuple[Markup, str]:
    """Return the frame's styles and their hash. A sandboxed frame has no cookie to fetch them."""
    static = Path(__file__).parent.parent / "static"
    text = "".join((static / name).read_text("utf-8") for name in ("content.css", "frame.css"))
    return Markup(text), base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
