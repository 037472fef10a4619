"""The history of who changed what and when, and undoing any of it."""

from flask import Blueprint, Response, render_template, request

from grader.review.context import marker, row_at, saved, sitting

routes = Blueprint("log", __name__, url_prefix="/history")
_PAGE_SIZE = 50
_CHANGES_SHOWN = 5


@routes.get("")
def page() -> str:
    """With `change`, one action in full."""
    row = row_at(request.args["student"]) if "student" in request.args else None
    student = row.id if row else None
    number = min(max(1, request.args.get("page", 1, type=int)), 10**6)
    with sitting().classroom.file.reading() as reader:
        whole = reader.action(min(abs(request.args.get("change", 0, type=int)), 10**9))
        skip = (number - 1) * _PAGE_SIZE
        actions = [whole] if whole else reader.actions(student, _PAGE_SIZE + 1, skip)
        entries = [
            (action, [(one, reader.before(one)) for one in changes])
            for action in actions[:_PAGE_SIZE]
            for changes in [reader.changes_in(action.id, student, -1 if whole else _CHANGES_SHOWN)]
        ]
    more = len(actions) > _PAGE_SIZE
    return render_template("history.html", row=row, entries=entries, number=number, more=more)


@routes.post("/<int(max=1000000000):action>/undo")
def undo(action: int) -> Response:
    with sitting().classroom.file.reading() as reader:
        of_items = any(change.key.kind == "item" for change in reader.changes_in(action))
    warning = "This takes an item away, and these marks will wait for a person again:"
    undoing = marker(
        warning if of_items else "", lambda one: one.after.pending > one.before.pending
    )
    return saved(undoing.undo(action), f"Undid change {action}.")
