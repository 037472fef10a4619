"""Grading a corrected copy in the sandbox, for "it was one typo"."""

import threading
from collections.abc import Mapping

from flask import Blueprint, Response, abort, jsonify, render_template, request, url_for

from grader.common.errors import GraderError
from grader.common.record import QuestionRecord
from grader.common.text import marks_text
from grader.results.folder import ResultsFolder
from grader.results.marks import copies
from grader.results.marks.marker import OutOfDate, tidy
from grader.results.marks.model import CorrectedCopy, Edit
from grader.results.marks.names import read_number
from grader.results.marks.standing import judged_code
from grader.results.score import automatic_score
from grader.review.classroom import StudentRow
from grader.review.context import marker, row_at, saved, sitting, snapshot, who
from grader.review.pages.student import work_on
from grader.rubric import load_rubric

routes = Blueprint("copies", __name__, url_prefix="/student/<key>/copy/<question>")
_one_at_a_time = threading.Lock()


@routes.get("")
def page(key: str, question: str) -> str:
    row = row_at(key)
    original, work = _original(row, question), work_on(row, question)
    parts = copies.editable(
        snapshot().folder.handed_in(row.id), work.copy.edits if work.copy else ()
    )
    positions = [piece.origin for piece in original.code]
    positions += [one.position for one in original.findings.values() if one.position]
    used = {(position.file, position.cell) for position in positions}
    return render_template(
        "copy.html", row=row, work=work, parts=parts, used=used, original=original
    )


@routes.post("/try")
def try_out(key: str, question: str) -> Response:
    row = row_at(key)
    edits, assessment = _graded(row, question)
    criteria = snapshot().folder.rubric.questions[question].criteria
    sides = (_original(row, question), assessment)
    outcomes = {
        name: [
            (one.findings[name], automatic_score(criterion, one.findings[name])) for one in sides
        ]
        for name, criterion in criteria.items()
        if all(name in one.findings for one in sides)
    }
    diff = copies.diff(edits)
    return jsonify(html=render_template("trial.html", row=row, outcomes=outcomes, diff=diff))


@routes.post("")
def keep(key: str, question: str) -> Response:
    row, form = row_at(key), request.form
    most = snapshot().folder.rubric.questions[question].max_score
    judged = judged_code(_original(row, question))
    reason, deduction = tidy(form["reason"]), read_number(form["deduction"] or "0", "A deduction")
    if not reason:
        raise GraderError("Give a reason. The student sees it, with the difference.")
    if not 0 <= deduction <= most:
        raise GraderError(f"The deduction must be between 0 and {marks_text(most)}.")
    edits, assessment = _graded(row, question)
    by = sitting().marker
    copy = CorrectedCopy(by, judged, reason, deduction, edits, copies.diff(edits), assessment)
    action = marker().keep_copy(row.id, question, copy, form.get("seen", 0, type=int))
    then = url_for("student.page", key=key)
    return saved(action, f"Graded a corrected copy for {who(row)}.", then)


@routes.post("/remove")
def remove(key: str, question: str) -> Response:
    seen = request.form.get("seen", 0, type=int)
    action = marker().keep_copy(row_at(key).id, question, None, seen)
    return saved(action, "The original is graded again.")


def _original(row: StudentRow, question: str) -> QuestionRecord:
    if sitting().classroom.workspace.is_pack:
        abort(404, "A pack has no fixtures, so it cannot grade. Ask whoever made it.")
    if question not in row.result.questions or question not in row.record.assessments:
        abort(404, "That question has not been graded for this student.")
    return row.record.assessments[question]


def _graded(row: StudentRow, question: str) -> tuple[tuple[Edit, ...], QuestionRecord]:
    original, folder = _original(row, question), snapshot().folder
    files = folder.handed_in(row.id)
    parts, texts = copies.editable(files), request.form.getlist("source")
    if request.form["submission"] != original.provenance.submission or len(texts) != len(parts):
        raise OutOfDate("The student has handed in again since you opened this. Reload to see it.")
    edits = copies.edited(parts, texts)
    if not edits:
        raise GraderError("The copy is the same as the original. Correct it first.")
    assessment = _assess(folder, question, copies.apply(files, edits))
    then, now = original.provenance, assessment.provenance
    if (then.rubric, then.fixtures) != (now.rubric, now.fixtures):
        raise GraderError(
            "The rubric or its fixtures have changed since this student was graded. "
            "Run `grader grade` first, so that the copy is held to the same tests."
        )
    return edits, assessment


def _assess(folder: ResultsFolder, question: str, files: Mapping[str, bytes]) -> QuestionRecord:
    from grader.grading import Grader
    from grader.sandbox import require_confinement

    require_confinement(sitting().allow_unconfined)
    rubric = load_rubric(folder.rubric.path)
    if question not in rubric.questions:
        raise GraderError(f"{rubric.path}: no longer has {question}. Run `grader grade` first.")
    info = folder.info
    # With the reference's earlier timings, the copy has the very limits that the original had.
    with (
        _one_at_a_time,
        Grader(
            rubric, [question], info.python, private=[folder.path], reference_cpu=info.reference_cpu
        ) as grader,
    ):
        return grader.assess(files)[question]
