"""A self-contained page for each student, named as a course site's bulk upload expects."""

import base64
import hashlib
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, NamedTuple

from grader.common.errors import GraderError
from grader.common.files import file_stem
from grader.common.record import LATE, QuestionRecord, Student
from grader.common.results import QuestionResult, SubmissionResult
from grader.common.text import clip, count, listing, marks_text, printable
from grader.intake.matching import members
from grader.intake.sites import canvas
from grader.report.export.scope import chosen_questions, has_work, label, narrowed, off_roster
from grader.report.feedback_text import fix_told, messages_said_once
from grader.results.folder import ResultsFolder
from grader.results.marks import MarkSheet

# A page's reader, and its file's name; None if the site could not deliver it.
Addresses = Iterator[tuple[Student, str | None]]


@dataclass(frozen=True)
class FeedbackPages:
    """`pages` are by file name. `left_out` has those whom the site's upload cannot reach, and
    `absent` those who handed in nothing. `name` is the file's or folder's, with no extension."""

    pages: dict[str, bytes]
    left_out: tuple[str, ...]
    absent: tuple[str, ...]
    notices: tuple[str, ...]
    name: str

    def zipped(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, html in self.pages.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, html, zipfile.ZIP_DEFLATED)
        return content.getvalue()


def _plain(student: Student) -> Addresses:
    return ((one, f"{file_stem(one.id)}.html") for one in members(student))


def _moodle(student: Student) -> Addresses:
    """Moodle splits at underscores, takes the second part for the participant, and skips names
    that begin with a dot or a tilde."""
    for one in members(student):
        number = one.identifiers.get("moodle_participant")
        name = re.sub(r"[\W_]+", " ", one.name).strip()[:60] or "Participant"
        yield one, number and f"{name}_{number}_assignsubmission_file_feedback.html"


def _canvas(student: Student) -> Addresses:
    """Canvas takes the first two numbers for the user and one of their uploads, and passes the
    comment on to their group. It has no upload to attach to for a typed answer or a link."""
    uploads = [entry for name in student.site_files if (entry := canvas.parse(name))]
    upload = next((one for one in uploads if one.file_id and student.site == "canvas"), None)
    if upload is None:
        yield student, None
        return
    # Letters only, so that nothing in a name is taken for one of the numbers.
    name = "anon" if upload.name is None else re.sub(r"[\W\d_]", "", upload.name)
    if upload.name is not None and name in ("", "anon"):
        name = "student"
    yield student, f"{name}_{upload.user}_{upload.file_id}_feedback.html"


_ADDRESSES: dict[str, Callable[[Student], Addresses]] = {
    "plain": _plain,
    "moodle": _moodle,
    "canvas": _canvas,
}
FEEDBACK_SITES = tuple(_ADDRESSES)


def prepare_feedback(
    folder: ResultsFolder,
    site: str = "plain",
    reveal: bool = False,
    *,
    only: Sequence[str] = (),
    late_penalty: bool = True,
) -> FeedbackPages:
    """`reveal` shows each hidden group's failing case with its answer."""
    folder.require_whole()
    if site not in _ADDRESSES:
        raise GraderError(f"{site}: feedback is packed for {listing(FEEDBACK_SITES, 'or')}.")
    questions = chosen_questions(folder, only)
    sheet = MarkSheet.load(folder)
    pages: dict[str, bytes] = {}
    left_out, absent, pending, unchecked = [], [], 0, False
    for record in folder.records():
        result = narrowed(folder, sheet.score(record), questions, late_penalty)
        if not has_work(result):
            absent.append(label(record.student))
            continue
        # In Moodle, a number that the roster does not know may be a group's.
        deliverable = not (site == "moodle" and off_roster(result))
        if not late_penalty:
            result = replace(result, flags=())
        # What was scored, which may be a marker's corrected copy.
        scored = {name: one for name in questions if (one := sheet.question_record(record, name))}
        for reader, name in _ADDRESSES[site](record.student):
            if not (name and deliverable):
                left_out.append(label(reader))
                continue
            # Someone in two submissions gets both pages.
            while name in pages:
                name = name.removesuffix(".html") + "+.html"
            pages[name] = page(folder.rubric.title, reader, result, scored, reveal)
            pending += bool(result.pending)
            unchecked |= (
                site == "moodle" and reader is record.student and len(reader.identifiers) == 1
            )
    if not pages:
        raise GraderError(
            f"These results do not have {site.title()}'s numbers for the students. Grade the "
            "site's own download, with a --roster if it is group work."
            if left_out
            else f"{folder.path}: nobody has handed in, so there is no feedback to return."
        )
    notices = [f"Marks are still pending on {count(pending, 'page')}."] if pending else []
    if unchecked:
        notices.append(
            "If this was group work, these pages would reach the wrong students. Grade it with "
            "Moodle's worksheet as the roster first."
        )
    name = ("feedback" if site == "plain" else f"{site}-feedback") + "-revealed" * reveal
    return FeedbackPages(pages, tuple(left_out), tuple(absent), tuple(notices), name)


def feedback_zip(folder: ResultsFolder, site: str = "plain", reveal: bool = False) -> bytes:
    return prepare_feedback(folder, site, reveal).zipped()


if TYPE_CHECKING:
    from jinja2 import Template

_MOST_LINES = 400
_LONGEST_LINE = 300


class PageLine(NamedTuple):
    number: int
    text: str
    failed: bool


class CodeExcerpt(NamedTuple):
    """The lines that ran from one cell or file."""

    source: str
    lines: list[PageLine]


class Code(NamedTuple):
    excerpts: list[CodeExcerpt]
    lines_not_shown: int


def page(
    title: str,
    reader: Student,
    result: SubmissionResult,
    question_records: Mapping[str, QuestionRecord],
    reveal: bool,
) -> bytes:
    """Of the flags only lateness is shown, and of the evidence only the written answer."""
    revealed = {
        (question, criterion): finding.revealed
        for question, question_record in question_records.items()
        for criterion, finding in question_record.findings.items()
        if reveal
    }
    code = {
        name: _code(question_records[name], question)
        for name, question in result.questions.items()
        if name in question_records
    }
    late = [flag.message for flag in result.flags if flag.kind == LATE]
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


def _code(question_record: QuestionRecord, question: QuestionResult) -> Code:
    failed = {
        criterion.position
        for criterion in question.criteria.values()
        if criterion.position != question.definition and criterion.score < criterion.max_score
    }

    def lines() -> Iterator[tuple[str, PageLine]]:
        for piece in question_record.code:
            file, cell = piece.origin.file, piece.origin.cell
            source = file if cell is None else f"{file}, cell {cell}"
            for offset, text in enumerate(piece.source.rstrip().split("\n"), 1):
                place = piece.position(offset)
                yield source, PageLine(place.line, clip(text, _LONGEST_LINE), place in failed)

    every = list(lines())
    excerpts: list[CodeExcerpt] = []
    for source, line in every[:_MOST_LINES]:
        if not excerpts or excerpts[-1].source != source:
            excerpts.append(CodeExcerpt(source, []))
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
        marks=marks_text,
        messages_said_once=messages_said_once,
        fix_told=fix_told,
        code_spans=code_spans,
    )
    return environment.from_string(
        (templates / "feedback.html").read_text(encoding="utf-8"),
        globals={"style": style, "style_hash": style_hash},
    )
