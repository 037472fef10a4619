"""Grading a corrected copy in the sandbox, for "it was one typo"."""

import threading
from collections.abc import Mapping, Sequence
from decimal import Decimal

from flask import Blueprint, Response, abort, jsonify, render_template, request, url_for

from grader.common.errors import GraderError
from grader.common.program import Position
from grader.common.record import QuestionRecord
from grader.common.text import marks_text
from grader.insight.survey import grader_of
from grader.results.folder import to_json
from grader.results.marks import copies
from grader.results.marks.marker import OutOfDate, tidy
from grader.results.marks.model import CorrectedCopy, Edit, Key
from grader.results.marks.names import read_number
from grader.results.marks.standing import ZERO, judged_code
from grader.review.classroom import StudentRow
from grader.review.context import marker, row_at, said, saved, sitting, snapshot, who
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
    row, sheet = row_at(key), snapshot().sheet
    edits = _edits(row, question)
    less = _deduction(question, request.form.get("deduction", ""))
    copy = _graded(question, {row: edits}, "", less)[row.id]
    kept = sheet.supposing(Key("correction", row.id, question), to_json(copy).decode())
    before, after = (one.questions[question] for one in (row.result, kept.score(row.record)))
    html = render_template("trial.html", row=row, before=before, after=after, copy=copy)
    return jsonify(html=html)


@routes.post("")
def keep(key: str, question: str) -> Response:
    row, form = row_at(key), request.form
    edits, seen = {row: _edits(row, question)}, form.get("seen", 0, type=int)
    action = keep_corrected(question, edits, form["reason"], form["deduction"], seen)
    then = url_for("student.page", key=key)
    return saved(action, f"Graded a corrected copy for {who(row)}.", then)


@routes.post("/remove")
def remove(key: str, question: str) -> Response:
    seen = request.form.get("seen", 0, type=int)
    action = marker().keep_copies(question, {row_at(key).id: None}, seen)
    return saved(action, "The original is graded again.")


def keep_corrected(
    question: str,
    edits: Mapping[StudentRow, Sequence[Edit]],
    reason: str,
    deduction: str,
    seen: int,
) -> int | None:
    """Grade each student's corrected copy and keep them all, as one action whose number it gives.

    `reason` and `deduction` are as the marker typed them, on a page that showed version `seen`
    of the sheet. The marker is asked first if anyone's total would fall.
    """
    reason, less = tidy(reason), _deduction(question, deduction)
    if not reason:
        raise GraderError("Give a reason. The student sees it, with the difference.")
    kept = _graded(question, edits, reason, less)
    warning = "The corrected copy scores less than what counts now:"
    keeper = marker(warning, lambda one: one.after.score < one.before.score)
    return keeper.keep_copies(question, kept, seen)


def _deduction(question: str, typed: str) -> Decimal:
    criteria = snapshot().folder.rubric.questions[question].criteria
    most = sum((one.marks for one in criteria.values()), ZERO)
    deduction = read_number(typed or "0", "A deduction")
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
    if edits := copies.edited(parts, texts):
        return edits
    raise GraderError("The copy is the same as the original. Correct it first.")


def _graded(
    question: str, edits: Mapping[StudentRow, Sequence[Edit]], reason: str, deduction: Decimal
) -> dict[str, CorrectedCopy]:
    """Each student's copy, by their id."""
    folder, graded = snapshot().folder, {}
    with _one_at_a_time, grader_of(folder, [question], sitting().allow_unconfined) as grader:
        for row, own in edits.items():
            original = _original(row, question)
            anew = grader.assess(copies.apply(folder.handed_in(row.id), own))[question]
            if not original.provenance.has_same_tests(anew.provenance):
                raise GraderError(
                    "The rubric or its fixtures have changed since this student was graded. "
                    "Run `grader grade` first, so that the copy is held to the same tests."
                )
            if idle := _idle(own, original, anew):
                raise GraderError(
                    f"The edit to {said(idle.where, row)} changes nothing that is graded for "
                    f"{question}. Take it out. If it is for another question, grade a corrected "
                    "copy of that one."
                )
            by, judged, diff = sitting().marker, judged_code(original), copies.diff(own)
            graded[row.id] = CorrectedCopy(by, judged, reason, deduction, tuple(own), diff, anew)
    return graded


def _idle(edits: Sequence[Edit], before: QuestionRecord, after: QuestionRecord) -> Edit | None:
    """An edit in a file that this question does not use, or any if the same code fared alike."""
    used = {position.file for position in (*_positions(before), *_positions(after))}
    sides = [
        (one.sources, [found.message for found in one.findings.values()]) for one in (before, after)
    ]
    return next((edit for edit in edits if edit.file not in used or sides[0] == sides[1]), None)


def _positions(question_record: QuestionRecord) -> list[Position]:
    failures = [one.position for one in question_record.findings.values() if one.position]
    return [piece.origin for piece in question_record.code] + failures
