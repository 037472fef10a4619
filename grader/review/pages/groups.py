"""This page marks together the answers that are alike, or blank."""

from itertools import chain

from flask import Blueprint, abort, render_template, request

from grader.results.marks.model import Key
from grader.review.classroom import Place, StudentRow
from grader.review.context import in_order, place_at, row_at, snapshot
from grader.review.likeness import likenesses_of
from grader.review.work import QuestionWork

routes = Blueprint("groups", __name__)


def comment_bank(place: Place) -> dict[str, int]:
    """Return the comments in use here, each with a number that is never given to another."""
    sheet = snapshot().sheet
    ever = (change.value.comments for change in sheet.log("mark", *place) if change.value)
    numbered = enumerate(dict.fromkeys(chain.from_iterable(ever)), 1)
    in_use = {comment for mark in sheet.marks(*place).values() for comment in mark.comments}
    return {comment: number for number, comment in numbered if comment in in_use}


def blank(place: Place) -> list[StudentRow]:
    """Return the students who wait for a person and have no answer under the heading."""
    waiting = snapshot().to_mark.get(place, ())
    return [row for row in waiting if row.found(place).written in ("blank", "not_found")]


def in_doubt(place: Place) -> list[StudentRow]:
    """Return the students whose mark needs another look."""
    now = snapshot()
    return [
        row for row in now.to_mark.get(place, ()) if now.sheet.value(Key("mark", row.id, *place))
    ]


def groups_of(place: Place, row: StudentRow) -> list[tuple[str, str, int]]:
    """List each likeness that others share with `row`: its name, its words, and how many do."""
    return [
        (name, likeness.words, others)
        for name, likeness in likenesses_of(place).items()
        if (others := len(likeness.members(place, row)) - 1) > 0
    ]


def _siblings(place: Place, likeness: str, like: StudentRow) -> list[Place]:
    """Return the question's criteria on which `like` has a group by the same likeness."""
    return [
        other
        for other in snapshot().places
        if other[0] == place[0]
        and (shared := likenesses_of(other).get(likeness))
        and shared.members(other, like)
    ]


@routes.get("/group/<question>/<criterion>/<likeness>")
def page(question: str, criterion: str, likeness: str) -> str:
    place, now = place_at(question, criterion), snapshot()
    shared = likenesses_of(place).get(likeness)
    like = row_at(request.args.get("like", "")) if shared else None
    if shared and like:
        title, rows = shared.words, shared.members(place, like)
    elif likeness == "blank":
        title, rows = "no answer", blank(place)
    elif likeness == "doubt":
        title, rows = "marks that need another look", in_doubt(place)
    else:
        abort(404, "There is no such group.")
    members = [(row, now.sheet.slot(row.record, *place)) for row in in_order(rows)]
    return render_template(
        "group.html",
        place=place,
        likeness=likeness,
        like=like,
        work=like and QuestionWork(like, question),
        siblings=_siblings(place, likeness, like) if like else [],
        title=title,
        members=members,
        comments=comment_bank(place),
    )
