"""The class at a glance."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from flask import Blueprint, render_template

from grader.common.record import Mistake
from grader.review.classroom import Place, Row, Snapshot
from grader.review.context import snapshot
from grader.review.pages import groups, roll
from grader.review.render.charts import histogram

routes = Blueprint("overview", __name__)
_MOST_MISTAKES = 8


@dataclass(frozen=True)
class PassRate:
    """`full` students have full marks, and `waiting` are not decided yet."""

    place: Place
    full: int
    waiting: int


@dataclass(frozen=True)
class CommonMistake:
    mistake: Mistake
    place: Place
    rows: list[Row]


@routes.get("/")
def page() -> str:
    now = snapshot()
    rows = list(now.rows.values())
    scores = [row.result.score for row in rows]
    most = rows[0].result.max_score if rows else None
    return render_template(
        "class.html",
        rows=rows,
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
        roll=roll.selection(),
    )


def _pass_rate(place: Place, rows: list[Row]) -> PassRate:
    outcomes = [row.at(place) for row in rows]
    waiting = sum(one.verdict.held for one in outcomes)
    return PassRate(place, sum(map(roll.has_full_marks, outcomes)), waiting)


def _common_mistakes(now: Snapshot) -> list[CommonMistake]:
    found: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in now.rows.values():
        for name, question in row.result.questions.items():
            if question.mistake:
                found[name, question.mistake.signature].append(row)
    common = []
    for (name, _), rows in sorted(found.items(), key=lambda pair: -len(pair[1]))[:_MOST_MISTAKES]:
        question = rows[0].result.questions[name]
        lost = (key for key, one in question.criteria.items() if not roll.has_full_marks(one))
        if question.mistake:
            criterion = next(lost, next(iter(question.criteria)))
            common.append(CommonMistake(question.mistake, (name, criterion), rows))
    return common
