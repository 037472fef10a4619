"""This page marks one criterion across the class, one answer at a time.

Its module also takes the forms that set a mark from any other page.
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from decimal import Decimal
from itertools import zip_longest

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.common.errors import GraderError
from grader.common.text import count, listing
from grader.results.marks.marker import ItemEdit, Proposal, Target
from grader.results.marks.model import Mark
from grader.results.marks.names import read_number
from grader.results.marks.standing import ZERO
from grader.review.classroom import Place, StudentRow
from grader.review.context import (
    in_order,
    lowers,
    marker,
    place_at,
    row_at,
    saved,
    sitting,
    snapshot,
    who,
)
from grader.review.pages import groups
from grader.review.pages.files import files_of
from grader.review.work import QuestionWork

routes = Blueprint("marking", __name__, url_prefix="/mark")


def queue(place: Place) -> list[StudentRow]:
    """Return everyone whom a person marks on this criterion, whether that is done yet or not."""
    now = snapshot()
    everyone = now.folder.rubric.questions[place[0]].criteria[place[1]].by_a_person
    rows = now.rows.values()
    return in_order([r for r in rows if everyone or place in r.to_mark or r.at(place).marking])


@routes.get("")
def index() -> str:
    queues = {place: rows for place in snapshot().places if (rows := queue(place))}
    blanks = {place: len(groups.blank(place)) for place in queues}
    doubts = {place: len(groups.in_doubt(place)) for place in queues}
    return render_template("queues.html", queues=queues, blanks=blanks, doubts=doubts)


@routes.get("/<question>/<criterion>")
def start(question: str, criterion: str) -> ResponseReturnValue:
    return redirect(_next_after(place_at(question, criterion), None))


@routes.get("/<question>/<criterion>/<key>")
def page(question: str, criterion: str, key: str) -> str:
    place, row = place_at(question, criterion), row_at(key)
    rows = queue(place)
    if row not in rows:
        rows = in_order([*rows, row])
    at = rows.index(row)
    work = QuestionWork(row, question)
    return render_template(
        "marking.html",
        place=place,
        row=row,
        work=work,
        slot=work.slots[criterion],
        files=files_of(row),
        position=at + 1,
        total=len(rows),
        left=len(snapshot().to_mark.get(place, ())),
        previous=rows[at - 1],
        following=rows[(at + 1) % len(rows)],
        next_waiting=_next_after(place, row),
        comments=groups.comment_bank(place),
        blanks=len(groups.blank(place)),
        given=_times_given(place),
    )


@routes.post("/<question>/<criterion>")
def save(question: str, criterion: str) -> Response:
    place = place_at(question, criterion)
    targets = _targets(place)
    summary = "Marked" if len(targets) == 1 else f"Marked {len(targets):,} together"
    to_a_group = len(targets) > 1 or "group" in request.form
    saver = marker("This lowers these totals:" if to_a_group else "", lowers)
    proposal = _proposal()
    action = saver.mark([(target, proposal) for _, target in targets], summary)
    return _done(action, "Marked", place, targets)


def _proposal() -> Proposal:
    """Read the mark from its form. Deductions that are ticked come off a score that is typed."""
    form = request.form
    items = tuple(form.getlist("item"))
    shown_worths = {
        item: read_number(form[f"worth:{item}"], "A worth")
        for item in items
        if f"worth:{item}" in form
    }
    score = read_number(form["score"]) if form.get("score", "").strip() else None
    if score is None and not items and "none" not in form:
        raise GraderError("Give a score, or choose the items that were earned (0 for none).")
    if score is not None and score >= 0:
        score = max(ZERO, score - _deducted(items, shown_worths))
    return Proposal(score, items, tuple(form.getlist("comment")), shown_worths)


def _deducted(items: Iterable[str], worths: Mapping[str, Decimal]) -> Decimal:
    return -sum((min(worths.get(item, ZERO), ZERO) for item in items), ZERO)


@routes.app_template_global()
def typed_score(mark: Mark, worths: Mapping[str, Decimal]) -> Decimal:
    """Return what the score field must hold for the form to give this mark's score again."""
    return (mark.score or ZERO) + _deducted(mark.items, worths)


@routes.post("/<question>/<criterion>/confirm")
def confirm(question: str, criterion: str) -> Response:
    place = place_at(question, criterion)
    targets = _targets(place)
    return _done(marker().confirm(target for _, target in targets), "Confirmed", place, targets)


@routes.post("/<question>/<criterion>/clear")
def clear(question: str, criterion: str) -> Response:
    row, target = _targets(place_at(question, criterion))[0]
    return saved(marker().clear(target), f"Removed the mark of {who(row)}.")


@routes.post("/<question>/<criterion>/items")
def set_items(question: str, criterion: str) -> Response:
    place, form = place_at(question, criterion), request.form
    rows = zip_longest(*map(form.getlist, ("item", "shown", "worth", "shown_wording", "wording")))
    removed = form.getlist("remove")
    edits = [
        ItemEdit(
            item,
            read_number(shown, "A worth") if shown else None,
            None if item in removed else read_number(worth or "", "A worth"),
            None if wording == shown_wording else wording,
        )
        for item, shown, worth, shown_wording, wording in rows
        if item is not None and (item.strip() or worth)
    ]
    editor = marker("Removing the item changes these totals:" if removed else "")
    return saved(editor.edit_items(*place, edits), "Items changed, for everyone.")


def _targets(place: Place) -> list[tuple[StudentRow, Target]]:
    """Read whom a form is about. Each field has a student's key, and the mark that was shown."""
    fields = [field.partition(" ") for field in request.form.getlist("target")]
    if not fields:
        raise GraderError("Choose at least one student.")
    rows = [(row_at(key), seen) for key, _, seen in fields]
    return [
        (row, Target(row.id, *place, seen, f"{who(row)}: " if len(rows) > 1 else ""))
        for row, seen in rows
    ]


def _done(
    action: int | None, verb: str, place: Place, targets: list[tuple[StudentRow, Target]]
) -> Response:
    row = targets[0][0]
    whom = who(row) if len(targets) == 1 else count(len(targets), "student")
    then = None
    if request.form.get("then") == "advance":
        then = _next_after(place, row, {marked for marked, _ in targets})
    elif request.form.get("then") == "back":
        then = url_for("student.page", key=row.key)
    return saved(action, f"{verb} {whom}.{_now_waiting(targets)}", then)


def _now_waiting(targets: list[tuple[StudentRow, Target]]) -> str:
    """Say which criteria needed the one just marked, and now wait for a person."""
    rows = sitting().classroom.now().rows
    new = {place for row, _ in targets for place in rows.get(row.key, row).to_mark - row.to_mark}
    names = [".".join(place) for place in sorted(new)]
    return f" That leaves {listing(names)} for you to mark." if names else ""


def _next_after(
    place: Place, row: StudentRow | None, just_marked: Container[StudentRow] = ()
) -> str:
    rows = queue(place)
    if row in rows:
        at = rows.index(row)
        rows = rows[at + 1 :] + rows[:at]
    for other in rows:
        if place in other.to_mark and other not in just_marked:
            return url_for("marking.page", question=place[0], criterion=place[1], key=other.key)
    return url_for("marking.index")


def _times_given(place: Place) -> Counter[str]:
    return Counter(item for mark in snapshot().sheet.marks(*place).values() for item in mark.items)
