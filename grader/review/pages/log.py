"""This page shows who changed what and when, and lets a marker undo any of it."""

from flask import Blueprint, Response, render_template, request

from grader.common.text import count
from grader.results.marks import history
from grader.results.marks.model import Change
from grader.review.context import marker, row_at, saved, sitting, snapshot

routes = Blueprint("log", __name__, url_prefix="/history")
_PAGE_SIZE = 50
_CHANGES_SHOWN = 5


@routes.app_template_filter()
def describe(change: Change, at_todays_worths: bool = False) -> str:
    sheet = snapshot().sheet
    return history.describe(change, sheet, sheet.version if at_todays_worths else None)


@routes.app_template_filter()
def replaced_by(before: Change, change: Change) -> str:
    return history.describe_replaced(before, change, snapshot().sheet)


@routes.app_template_filter()
def subject(change: Change) -> str:
    return history.subject(change, snapshot().sheet)


@routes.get("")
def page() -> str:
    """Show the history of the class, of one `student`, or of one `change` in full."""
    row = row_at(request.args["student"]) if "student" in request.args else None
    student = row.id if row else None
    number = min(max(1, request.args.get("page", 1, type=int)), 10**6)
    with sitting().classroom.file.reading() as reader:
        whole = reader.action(min(abs(request.args.get("change", 0, type=int)), 10**9))
        skip = (number - 1) * _PAGE_SIZE
        actions = [whole] if whole else reader.actions(student, _PAGE_SIZE + 1, skip)
        entries = [
            (action, [(change, reader.before(change)) for change in changes])
            for action in actions[:_PAGE_SIZE]
            for changes in [reader.changes_in(action.id, student, -1 if whole else _CHANGES_SHOWN)]
        ]
    more = len(actions) > _PAGE_SIZE
    return render_template("history.html", row=row, entries=entries, number=number, more=more)


@routes.post("/<int(max=1000000000):number>/undo")
def undo(number: int) -> Response:
    """Undo or redo an action. The marker is asked first if it reaches further than it seems to."""
    with sitting().classroom.file.reading() as reader:
        action, changes = reader.action(number), reader.changes_in(number)
    is_redo = action is not None and action.takes_back
    students = {change.key.student for change in changes} - {""}
    if "from_history" in request.form and len(students) > 1:
        does = "makes again" if is_redo else "takes back"
        undoer = marker(f"This {does} a change to {count(len(students), 'student')}.", always=True)
    elif any(change.key.kind == "item" for change in changes):
        warning = "This takes an item away, and these marks will wait for a person again:"
        undoer = marker(warning, lambda effect: effect.after.pending > effect.before.pending)
    else:
        undoer = marker()
    undone = undoer.undo(number)
    original = action.chain[0] if action else number
    return saved(undone, f"{'Redid' if is_redo else 'Undid'} change {original}.")
