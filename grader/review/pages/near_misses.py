"""The fixes that `grader fixes` found, for a person to keep as corrected copies."""

import builtins
import keyword
from collections import defaultdict
from decimal import Decimal
from difflib import SequenceMatcher
from functools import lru_cache

from flask import Blueprint, Response, abort, render_template, request, url_for

from grader.authoring.edits import tokens
from grader.common.files import digest
from grader.common.text import count, marks_text
from grader.results.insights import Insights
from grader.results.marks.marker import OutOfDate
from grader.results.marks.model import Edit
from grader.review.classroom import StudentRow
from grader.review.context import in_order, row_at, saved, snapshot, who
from grader.review.pages.copies import keep_corrected
from grader.review.work import QuestionWork

routes = Blueprint("near_misses", __name__, url_prefix="/near-misses")
_REASON = "One small change makes your answer right."
_SHARE_DEDUCTED = Decimal("0.2")
_KEPT_WORDS = {*keyword.kwlist, *dir(builtins), *dir(list), *dir(dict), *dir(str)}


@routes.get("")
def index() -> str:
    store = Insights(snapshot().folder, "fixes")
    unfixed = [
        (row, question, insight.evidence["note"])
        for row in in_order(list(snapshot().rows.values()))
        for question, insight in store.of(row.record).items()
        if "note" in insight.evidence
    ]
    searched = unfixed or store.path("").parent.exists()
    return render_template("near_misses.html", groups=_groups(), unfixed=unfixed, searched=searched)


@routes.get("/<question>/<key>")
def page(question: str, key: str) -> str:
    row, queue = row_at(key), _queue()
    if (question, row) not in queue:
        abort(404, "That answer has no fix waiting: it has been kept, marked or graded again.")
    place = queue.index((question, row))
    alike = next(rows for name, rows in _groups() if name == question and row in rows)
    criteria = row.result.questions[question].criteria.values()
    automatic = sum(
        (one.max_score for one in criteria if not (one.marking or one.verdict.held)), Decimal(0)
    )
    typed = {"reason": _REASON, "deduction": marks_text(round(automatic * _SHARE_DEDUCTED, 2))}
    carried = {name: request.args[name] for name in typed if name in request.args}
    return render_template(
        "near_miss.html",
        row=row,
        work=QuestionWork(row, question),
        question=question,
        others=[one for one in alike if one is not row],
        position=f"{place + 1:,} of {len(queue):,}",
        previous=_address(queue[place - 1], question, carried),
        following=_address(queue[(place + 1) % len(queue)], question, carried),
        typed=typed | carried,
        tag=lambda one: _tag(one, question),
    )


@routes.post("/<question>/<key>")
def keep(question: str, key: str) -> Response:
    form, now = request.form, snapshot()
    waiting = {_tag(row, question): row for row, name in now.near_misses if name == question}
    tags = [form["own"], *(form.getlist("other") if "all" in form else ())]
    if not waiting.keys() >= set(tags):
        raise OutOfDate("These fixes have changed since you opened the page. Reload to see them.")
    rows, store = [waiting[tag] for tag in tags], Insights(now.folder, "fixes")
    edits = {
        row: [Edit(**one) for one in store.of(row.record)[question].evidence["edits"]]
        for row in rows
    }
    typed = {name: form[name] for name in ("reason", "deduction")}
    action = keep_corrected(question, edits, seen=form.get("seen", 0, type=int), **typed)

    queue = _queue()
    place = queue.index((question, rows[0]))
    left = (
        one for one in queue[place:] + queue[:place] if one[0] != question or one[1] not in edits
    )
    then = next((_address(one, question, typed) for one in left), url_for(".index"))
    whose = who(rows[0]) if len(rows) == 1 else count(len(rows), "student")
    return saved(action, f"Kept the fix for {whose}.", then)


def _address(miss: tuple[str, StudentRow], coming_from: str, typed: dict[str, str]) -> str:
    """What the marker typed goes along to the same question's next answer."""
    question, row = miss
    carried = typed if question == coming_from else {}
    return url_for(".page", question=question, key=row.key, **carried)  # type: ignore[arg-type]


def _diff(row: StudentRow, question: str) -> str:
    fix = row.result.questions[question].fix
    return fix.diff if fix else ""


def _tag(row: StudentRow, question: str) -> str:
    """Names the very fix that a page showed."""
    return digest(row.id, _diff(row, question))


def _groups() -> list[tuple[str, list[StudentRow]]]:
    """By question, the students who have the same fix, the commonest first."""
    found = defaultdict(list)
    for row, question in snapshot().near_misses:
        found[question, _change(_diff(row, question))].append(row)
    order = snapshot().folder.info.questions
    groups = [(question, in_order(rows)) for (question, _), rows in found.items()]
    return sorted(groups, key=lambda group: (order.index(group[0]), -len(group[1])))


def _queue() -> list[tuple[str, StudentRow]]:
    return [(question, row) for question, rows in _groups() for row in rows]


@lru_cache(maxsize=8192)
def _change(diff: str) -> tuple[tuple[str, ...], ...]:
    """The tokens that a fix takes out and puts in, whatever the student called things."""
    lines = diff.split("\n")[2:]
    old, new = (
        tokens("\n".join(line[1:] for line in lines if line.startswith(sign))) for sign in "-+"
    )
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    changed = [(*old[a:b], "", *new[c:d]) for kind, a, b, c, d in blocks if kind != "equal"]
    return tuple(
        tuple("_" if word.isidentifier() and word not in _KEPT_WORDS else word for word in words)
        for words in changed or [tuple(old)]
    )
