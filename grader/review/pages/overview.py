"""This page shows the class at a glance, with a table of students.

The server sorts, filters and pages that table.
"""

import math
import statistics
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from flask import Blueprint, g, render_template, request, url_for

from grader.common.record import Verdict
from grader.common.results import CriterionResult
from grader.report.export.pairing import is_test_student
from grader.report.summary import CommonMistake, MistakeTally
from grader.results.marks.names import read_number
from grader.review.classroom import Place, Snapshot, StudentRow, key_of
from grader.review.context import names_hidden, snapshot, who
from grader.review.likeness import LIKENESSES
from grader.review.pages import groups
from grader.review.render.charts import histogram

routes = Blueprint("overview", __name__)
_PAGE_SIZE = 50
Filter = tuple[str, Callable[[StudentRow], object]]


@dataclass(frozen=True)
class PassRate:
    """On one criterion, `full` students have full marks, and `waiting` are not decided yet."""

    place: Place
    full: int
    waiting: int


@routes.get("/")
def page() -> str:
    now = snapshot()
    students = [row for row in now.rows.values() if not is_test_student(row.record.student)]
    rows = [row for row in students if row.record.student.handed_in]
    scores = [row.result.score for row in rows]
    most = rows[0].result.max_score if rows else None
    return render_template(
        "class.html",
        rows=rows,
        absent=len(students) - len(rows),
        most=most,
        mean=round(sum(scores) / len(scores), 1) if rows else None,
        median=statistics.median(scores) if rows else None,
        waiting=sum(1 for row in rows if row.to_mark),
        late=any(row.result.late_penalty for row in rows),
        bars=histogram(scores, most) if most is not None else [],
        rates=[_pass_rate(place, rows) for place in now.places],
        mistakes=_common_mistakes(now),
        flags=Counter(kind for row in rows for kind in {flag.kind for flag in row.open_flags}),
        blanks={place: len(groups.blank(place)) for place in now.to_mark},
        roll=selection(),
    )


def _pass_rate(place: Place, rows: list[StudentRow]) -> PassRate:
    outcomes = [row.at(place) for row in rows]
    waiting = sum(outcome.verdict.held for outcome in outcomes)
    return PassRate(place, sum(map(has_full_marks, outcomes)), waiting)


def _common_mistakes(now: Snapshot) -> Iterator[tuple[CommonMistake, StudentRow, Place]]:
    """Yield each common mistake with one of its students, and the first criterion that it cost."""
    tally = MistakeTally()
    for row in now.rows.values():
        tally.add(row.result)
    for common in tally.commonest():
        row = now.rows[key_of(common.students[0])]
        places = [place for place in now.places if place[0] == common.question]
        failed = (place for place in places if LIKENESSES["mistake"].members(place, row))
        yield common, row, next(failed, places[0])


@dataclass(frozen=True)
class TablePage:
    """This has the students whom the table shows.

    `sort` is a column, after a "-" if it is descending.
    """

    matching: list[StudentRow]
    page: int
    pages: int
    sort: str
    show: str
    search: str
    filters: dict[str, str]

    @property
    def rows(self) -> list[StudentRow]:
        return self.matching[(self.page - 1) * _PAGE_SIZE : self.page * _PAGE_SIZE]

    def link(self, **changed: Any) -> str:
        return url_for("overview.page", **{k: v or None for k, v in changed.items()}) + "#students"


def carry_selection(endpoint: str, values: dict[str, Any]) -> None:
    """Add the table's filter and order to a link, unless it leads to another part of the app."""
    to_class = endpoint == "overview.page"
    if to_class or (values and endpoint != "static"):
        for name in ("show", "sort", "q"):
            values.setdefault(name, request.args.get(name) or None)
        if not to_class:
            values.setdefault("at", g.get("at") or request.args.get("at"))


@routes.get("/students")
def fragment() -> str:
    return render_template("roll.html", roll=selection())


def has_full_marks(outcome: CriterionResult) -> bool:
    if outcome.verdict is Verdict.MARKED:
        return outcome.score == outcome.max_score
    return outcome.verdict is Verdict.PASSED


def selection() -> TablePage:
    show, search = request.args.get("show", ""), request.args.get("q", "")
    filters = _filters(show)
    show = show if show in filters else ""
    rows = list(filter(filters[show][1], snapshot().rows.values()))
    if words := _plain(search).split():
        rows = [row for row in rows if all(map(_searched(row).__contains__, words))]
    sort = request.args.get("sort", "name")
    rows.sort(key=_order("name"))
    if sort != "name":
        rows.sort(key=_order(sort.removeprefix("-")), reverse=sort.startswith("-"))
    pages = max(1, math.ceil(len(rows) / _PAGE_SIZE))
    page = min(max(1, request.args.get("page", 1, type=int)), pages)
    labels = {name: label for name, (label, _) in filters.items()}
    return TablePage(rows, page, pages, sort, show, search, labels)


def _filters(asked: str) -> dict[str, Filter]:
    now = snapshot()
    filters: dict[str, Filter] = {
        "": ("Everyone", lambda row: True),
        "waiting": ("Waiting for a person", lambda row: row.to_mark),
        "flagged": ("Flags to look at", lambda row: row.open_flags),
        "marked": ("Marked by a person", _was_marked),
        "absent": ("Handed in nothing", lambda row: not row.record.student.handed_in),
    }
    for kind in sorted({flag.kind for row in now.rows.values() for flag in row.open_flags}):
        filters[f"flag:{kind}"] = _flagged(kind)
    for question, criterion in now.places:
        filters[f"lost:{question}.{criterion}"] = _lost(question, criterion)
    if asked.startswith("score:"):
        low, _, high = asked.removeprefix("score:").partition(":")
        filters[asked] = _scored(read_number(low), read_number(high))
    return filters


def _was_marked(row: StudentRow) -> bool:
    questions = row.result.questions.values()
    return any(
        question.correction or any(outcome.marking for outcome in question.criteria.values())
        for question in questions
    )


def _flagged(kind: str) -> Filter:
    label = f"Flag: {kind.replace('_', ' ')}"
    return label, lambda row: any(flag.kind == kind for flag in row.open_flags)


def _lost(question: str, criterion: str) -> Filter:
    def lost(row: StudentRow) -> bool:
        outcome = row.at((question, criterion))
        return row.record.student.handed_in and not (
            outcome.verdict.held or has_full_marks(outcome)
        )

    return f"Lost marks on {question}.{criterion}", lost


def _scored(low: Decimal, high: Decimal) -> Filter:
    label = f"Score from {low} to under {high}"
    return label, lambda row: row.record.student.handed_in and low <= row.result.score < high


def _order(column: str) -> Callable[[StudentRow], Any]:
    question = column.removeprefix("question:")
    if question != column and question in snapshot().folder.info.questions:
        return lambda row: row.result.questions[question].score
    orders: dict[str, Callable[[StudentRow], Any]] = {
        "score": lambda row: row.result.final_score,
        "pending": lambda row: row.result.pending,
        "flags": lambda row: len(row.open_flags),
    }
    if names_hidden():
        return orders.get(column, lambda row: row.key)
    return orders.get(column, lambda row: _plain(row.result.name or row.id))


def _searched(row: StudentRow) -> str:
    if names_hidden():
        return _plain(who(row))
    students = (row.record.student, *row.record.student.partners)
    return _plain(" ".join(" ".join((s.id, s.name, *s.identifiers.values())) for s in students))


def _plain(text: str) -> str:
    """Take out case and accents, so that "zoe" finds Zoë."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return text.casefold()
