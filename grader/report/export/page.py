"""One student's feedback as a page that needs nothing else and can load nothing else."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, NamedTuple

from grader.common.record import QuestionRecord, Student
from grader.common.results import QuestionResult, SubmissionResult
from grader.common.text import clip, marks_text, printable
from grader.report.feedback_text import messages_said_once

if TYPE_CHECKING:
    from jinja2 import Template

_MOST_LINES = 400
_LONGEST_LINE = 300


class Line(NamedTuple):
    number: int
    text: str
    failed: bool


class Excerpt(NamedTuple):
    """The lines that ran from one cell or file."""

    source: str
    lines: list[Line]


class Code(NamedTuple):
    excerpts: list[Excerpt]
    lines_not_shown: int


def page(
    title: str,
    reader: Student,
    result: SubmissionResult,
    assessments: Mapping[str, QuestionRecord],
    reveal: bool,
) -> bytes:
    """Of the flags only lateness is shown, and of the evidence nothing: those are for staff."""
    revealed = {
        (question, criterion): finding.revealed
        for question, assessment in assessments.items()
        for criterion, finding in assessment.findings.items()
        if reveal
    }
    code = {
        name: _code(assessments[name], question)
        for name, question in result.questions.items()
        if name in assessments
    }
    late = [flag.message for flag in result.flags if flag.kind == "late"]
    html = _template().render(
        title=title,
        who=reader.name or reader.id,
        in_team=bool(result.student.partners),
        result=result,
        late=late,
        revealed=revealed,
        code=code,
    )
    return printable(html).encode()


def _code(assessment: QuestionRecord, question: QuestionResult) -> Code:
    failed = {
        criterion.position
        for criterion in question.criteria.values()
        if criterion.position != question.definition and criterion.score < criterion.max_score
    }

    def lines() -> Iterator[tuple[str, Line]]:
        for piece in assessment.code:
            file, cell = piece.origin.file, piece.origin.cell
            source = file if cell is None else f"{file}, cell {cell}"
            for offset, text in enumerate(piece.source.rstrip().split("\n"), 1):
                place = piece.position(offset)
                yield source, Line(place.line, clip(text, _LONGEST_LINE), place in failed)

    every = list(lines())
    excerpts: list[Excerpt] = []
    for source, line in every[:_MOST_LINES]:
        if not excerpts or excerpts[-1].source != source:
            excerpts.append(Excerpt(source, []))
        excerpts[-1].lines.append(line)
    return Code(excerpts, max(0, len(every) - _MOST_LINES))


@cache
def _template() -> "Template":
    from jinja2 import Environment, StrictUndefined

    from grader.report.code_spans import code_spans

    templates = resources.files("grader.report.export") / "templates"
    style = (templates / "feedback.css").read_text(encoding="utf-8")
    style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        marks=marks_text, messages_said_once=messages_said_once, code_spans=code_spans
    )
    return environment.from_string(
        (templates / "feedback.html").read_text(encoding="utf-8"),
        globals={"style": style, "style_hash": style_hash},
    )
