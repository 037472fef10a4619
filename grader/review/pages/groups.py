"""Answers that are alike, or blank, marked together."""

from collections.abc import Callable
from itertools import chain

from flask import Blueprint, abort, render_template, request

from grader.results.marks.model import Key
from grader.review.classroom import Place, StudentRow
from grader.review.context import in_order, place_at, row_at, snapshot

routes = Blueprint("groups", __name__)


def _same_mistake(row: StudentRow, place: Place) -> object:
    mistake = row.result.questions[place[0]].mistake
    return mistake and mistake.signature


def _same_code(row: StudentRow, place: Place) -> object:
    question_record = row.record.assessments.get(place[0])
    return question_record and list(question_record.sources)


def _same_answer(row: StudentRow, place: Place) -> object:
    return (row.found(place).answer + row.found(place).answer_code).strip()


def _same_outcome(row: StudentRow, place: Place) -> object:
    outcome = row.at(place)
    verdict = outcome.marking.automatic if outcome.marking else outcome.verdict
    return not row.found(place).written and (verdict, outcome.evidence.get("method"))


# What two submissions must share to be alike; nothing, where the likeness does not apply.
LIKENESSES: dict[str, tuple[str, Callable[[StudentRow, Place], object]]] = {
    "answer": ("the same written answer", _same_answer),
    "mistake": ("the same wrong answers", _same_mistake),
    "code": ("the same code", _same_code),
    "outcome": ("the same verdict", _same_outcome),
}


def comment_bank(place: Place) -> dict[str, int]:
    """The comments in use here, each with a number that no later marking gives to another."""
    sheet = snapshot().sheet
    ever = (one.value.comments for one in sheet.log("mark", *place) if one.value)
    numbered = enumerate(dict.fromkeys(chain.from_iterable(ever)), 1)
    in_use = {comment for mark in sheet.marks(*place).values() for comment in mark.comments}
    return {comment: number for number, comment in numbered if comment in in_use}


def blank(place: Place) -> list[StudentRow]:
    """Those that wait and have no answer under the heading."""
    waiting = snapshot().to_mark.get(place, ())
    return [row for row in waiting if row.found(place).written in ("blank", "not_found")]


def in_doubt(place: Place) -> list[StudentRow]:
    """Those whose mark needs another look."""
    now = snapshot()
    return [
        row for row in now.to_mark.get(place, ()) if now.sheet.value(Key("mark", row.id, *place))
    ]


def alike(place: Place, row: StudentRow) -> list[tuple[str, str, int]]:
    """(likeness, its description, how many others) for each that others share with `row`."""
    criterion = snapshot().folder.rubric.questions[place[0]].criteria[place[1]]
    likenesses = {"written": ["answer"], "manual": ["code"]}.get(criterion.kind, list(LIKENESSES))
    sizes = ((name, len(_members(place, row, name)) - 1) for name in likenesses)
    return [(name, LIKENESSES[name][0], others) for name, others in sizes if others > 0]


def _members(place: Place, row: StudentRow, likeness: str) -> list[StudentRow]:
    trait = LIKENESSES[likeness][1]
    wanted = trait(row, place)
    return (
        [one for one in snapshot().rows.values() if trait(one, place) == wanted] if wanted else []
    )


@routes.get("/group/<question>/<criterion>/<likeness>")
def page(question: str, criterion: str, likeness: str) -> str:
    place, now = place_at(question, criterion), snapshot()
    like = row_at(request.args.get("like", "")) if likeness in LIKENESSES else None
    if like:
        title, rows = LIKENESSES[likeness][0], _members(place, like, likeness)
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
        title=title,
        members=members,
        comments=comment_bank(place),
    )
