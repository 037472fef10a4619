"""This module renders one student's feedback as a self-contained web page."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import resources
from itertools import groupby
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined, Template

from grader.common.record import LATE, QuestionRecord, Student
from grader.common.results import QuestionResult, SubmissionResult
from grader.common.text import clip, marks_text, printable
from grader.report.code_spans import code_spans
from grader.report.feedback_text import fix_told, messages_said_once
from grader.report.figures import figures_for_student
from grader.report.pictures import answer_pictures
from grader.report.prose import prose

_MOST_LINES = 400
_MOST_PICTURES = 8
_LONGEST_LINE = 300


class _Line(NamedTuple):
    """This is a line of the code that ran. `source` names its file or cell."""

    source: str
    number: int
    text: str
    failed: bool


def page(
    title: str,
    reader: Student,
    result: SubmissionResult,
    question_records: Mapping[str, QuestionRecord],
    reveal: bool,
    files: Mapping[str, bytes] | None = None,
) -> bytes:
    """Render one student's feedback. `files` are those that they handed in, for their pictures.

    Of the flags only lateness is shown, and of the evidence only the written answer.
    """
    pictures = {
        (name, criterion): answer_pictures(files, finding)[:_MOST_PICTURES]
        for name, question_record in question_records.items()
        for criterion, finding in question_record.findings.items()
        if files and finding.written == "found" and finding.evidence.get("cells")
    }
    figures = {
        (name, criterion): figures_for_student(finding.figures, reveal)
        for name, question_record in question_records.items()
        for criterion, finding in question_record.findings.items()
    }
    revealed: dict[tuple[str, str], str] = {}
    excerpts, lines_not_shown = {}, {}
    for name, question_record in question_records.items():
        if reveal:
            revealed |= {
                (name, key): found.revealed for key, found in question_record.findings.items()
            }
        lines = list(_lines(question_record, result.questions[name]))
        by_source = groupby(lines[:_MOST_LINES], lambda line: line.source)
        excerpts[name] = [(source, list(its)) for source, its in by_source]
        lines_not_shown[name] = len(lines[_MOST_LINES:])
    html = _template().render(
        title=title,
        who=reader.name or reader.id,
        result=result,
        late=[flag.message for flag in result.flags if flag.kind == LATE],
        revealed=revealed,
        pictures=pictures,
        figures=figures,
        excerpts=excerpts,
        lines_not_shown=lines_not_shown,
    )
    return printable(html).encode()


def _lines(question_record: QuestionRecord, question: QuestionResult) -> Iterator[_Line]:
    failed = {
        criterion.position
        for criterion in question.criteria.values()
        if criterion.position != question.definition and criterion.score < criterion.max_score
    }
    for piece in question_record.code:
        file, cell = piece.origin.file, piece.origin.cell
        source = file if cell is None else f"{file}, cell {cell}"
        for offset, text in enumerate(piece.source.rstrip().split("\n"), 1):
            place = piece.position(offset)
            yield _Line(source, place.line, clip(text, _LONGEST_LINE), place in failed)


@cache
def _template() -> Template:
    templates = resources.files("grader.report.export") / "templates"
    style = (templates / "feedback.css").read_text(encoding="utf-8")
    style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        marks=marks_text,
        messages_said_once=messages_said_once,
        fix_told=fix_told,
        code_spans=code_spans,
        prose=prose,
    )
    return environment.from_string(
        (templates / "feedback.html").read_text(encoding="utf-8"),
        globals={"style": style, "style_hash": style_hash},
    )
