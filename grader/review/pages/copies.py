"""This page lets a marker correct a slip in a copy of the work, and grades it in the sandbox."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import partial

from flask import Blueprint, Response, abort, jsonify, render_template, request, url_for

from grader.common.errors import GraderError
from grader.common.program import Position
from grader.common.record import QuestionRecord
from grader.common.results import QuestionResult
from grader.common.text import marks_text
from grader.grading.pipeline import Grader
from grader.insight.survey import grader_of
from grader.results.folder import to_json
from grader.results.marks import copies
from grader.results.marks.marker import OutOfDate, tidy
from grader.results.marks.model import CorrectedCopy, Edit, Key
from grader.results.marks.names import read_number
from grader.results.marks.standing import ZERO, judged_code
from grader.review.classroom import StudentRow
from grader.review.context import lowers, marker, row_at, said, saved, sitting, snapshot, who
from grader.review.work import QuestionWork

routes = Blueprint("copies", __name__, url_prefix="/student/<key>/copy/<question>")
_one_at_a_time = threading.Lock()


@routes.get("")
def page(key: str, question: str) -> str:
    row = row_at(key)
    original, work = _original(row, question), QuestionWork(row, question)
    files = snapshot().folder.handed_in(row.id)
    return render_template(
        "copy.html",
        row=row,
        work=work,
        original=original,
        editable=copies.editable(files, work.copy.edits if work.copy else ()),
        used={(position.file, position.cell) for position in _positions(original)},
    )


@routes.post("/try")
def try_out(key: str, question: str) -> Response:
    row = row_at(key)
    edits = _edits(row, question)
    with copy_grader(question) as grade:
        copy = replace(grade(row, edits), deduction=typed_deduction(question))
    before, after = row.result.questions[question], result_with(row, question, copy)
    html = render_template("trial.html", row=row, before=before, after=after, copy=copy)
    return jsonify(html=html)


@routes.post("")
def keep(key: str, question: str) -> Response:
    row = row_at(key)
    edits, reason, deduction = _edits(row, question), typed_reason(), typed_deduction(question)
    with copy_grader(question) as grade:
        copy = grade(row, edits)
    action = keep_copies(question, {row.id: replace(copy, reason=reason, deduction=deduction)})
    then = url_for("student.page", key=key)
    return saved(action, f"Graded a corrected copy for {who(row)}.", then)


@routes.post("/remove")
def remove(key: str, question: str) -> Response:
    seen = request.form.get("seen", 0, type=int)
    action = marker().keep_copies(question, {row_at(key).id: None}, seen)
    return saved(action, "The original is graded again.")


def keep_copies(question: str, kept: Mapping[str, CorrectedCopy]) -> int | None:
    """Keep each student's copy, as one action. The marker is asked first if a total would fall."""
    keeper = marker("The corrected copy scores less than what counts now:", lowers)
    return keeper.keep_copies(question, kept, request.form.get("seen", 0, type=int))


def result_with(row: StudentRow, question: str, copy: CorrectedCopy) -> QuestionResult:
    """Return the result that a student would have for a question, were this copy kept."""
    key = Key("correction", row.id, question)
    sheet = snapshot().sheet.supposing(key, to_json(copy).decode())
    return sheet.score(row.record).questions[question]


def typed_reason() -> str:
    reason = tidy(request.form["reason"])
    if not reason:
        raise GraderError("Give a reason. The student sees it, with the difference.")
    return reason


def typed_deduction(question: str) -> Decimal:
    criteria = snapshot().folder.rubric.questions[question].criteria
    most = sum((criterion.marks for criterion in criteria.values()), ZERO)
    deduction = read_number(request.form.get("deduction") or "0", "A deduction")
    if not 0 <= deduction <= most:
        raise GraderError(f"The deduction must be between 0 and {marks_text(most)}.")
    return deduction


def _original(row: StudentRow, question: str) -> QuestionRecord:
    if snapshot().folder.pack:
        abort(404, "A pack has no fixtures, so it cannot grade. Ask whoever made it.")
    if question not in row.result.questions or question not in row.record.assessments:
        abort(404, "That question has not been graded for this student.")
    return row.record.assessments[question]


def _edits(row: StudentRow, question: str) -> tuple[Edit, ...]:
    original = _original(row, question)
    parts = copies.editable(snapshot().folder.handed_in(row.id))
    texts = request.form.getlist("source")
    if request.form["submission"] != original.provenance.submission or len(texts) != len(parts):
        raise OutOfDate("The student has handed in again since you opened this. Reload to see it.")
    if edits := copies.edits_made(parts, texts):
        return edits
    raise GraderError("The copy is the same as the original. Correct it first.")


@contextmanager
def copy_grader(question: str) -> Iterator[Callable[[StudentRow, Sequence[Edit]], CorrectedCopy]]:
    """Give a function that grades a student's copy, which has no reason or deduction as yet."""
    folder = snapshot().folder
    with _one_at_a_time, grader_of(folder, [question], sitting().allow_unconfined) as grader:
        yield partial(_graded_copy, grader, question)


def _graded_copy(
    grader: Grader, question: str, row: StudentRow, edits: Sequence[Edit]
) -> CorrectedCopy:
    original = _original(row, question)
    anew = grader.assess(copies.apply(snapshot().folder.handed_in(row.id), edits))[question]
    if not original.provenance.has_same_tests(anew.provenance):
        raise GraderError(
            "The rubric or its fixtures have changed since this student was graded. "
            "Run `grader grade` first, so that the copy is held to the same tests."
        )
    if idle := _idle_edit(edits, original, anew):
        raise GraderError(
            f"The edit to {said(idle.where, row)} changes nothing that is graded for {question}. "
            "Take it out. If it is for another question, grade a corrected copy of that one."
        )
    by, judged = sitting().marker, judged_code(original)
    return CorrectedCopy(by, judged, "", ZERO, tuple(edits), copies.diff(edits), anew)


def _idle_edit(edits: Sequence[Edit], before: QuestionRecord, after: QuestionRecord) -> Edit | None:
    """Find an edit in a file that this question does not use, or any if they changed nothing."""
    used = {position.file for position in (*_positions(before), *_positions(after))}
    sides = [
        (side.sources, [found.message for found in side.findings.values()])
        for side in (before, after)
    ]
    return next((edit for edit in edits if edit.file not in used or sides[0] == sides[1]), None)


def _positions(question_record: QuestionRecord) -> list[Position]:
    failures = [found.position for found in question_record.findings.values() if found.position]
    return [piece.origin for piece in question_record.code] + failures
