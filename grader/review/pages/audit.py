"""What `grader audit` found: the cases that the rubric lacks, and whom each exposes."""

from collections import defaultdict
from typing import Any

from flask import Blueprint, render_template

from grader.insight.audit import FLAG, rubric_lines
from grader.results.insights import Insights
from grader.review.context import in_order, snapshot
from grader.review.pages.searches import search_status

routes = Blueprint("audit", __name__)


@routes.get("/audit")
def page() -> str:
    search, now = search_status("audit"), snapshot()
    store = Insights(now.folder, "audit")
    found: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row in in_order(now.flagged(FLAG)):
        for question, insight in store.standing(row.record).items():
            if proof := insight.evidence.get("proof"):
                found[question][proof["input"]].append((row, proof))
    questions = []
    for name in (question for question in now.folder.info.questions if question in found):
        inputs = sorted(found[name].values(), key=len, reverse=True)
        lines = rubric_lines(
            now.folder.rubric.questions[name], [exposed[0][1] for exposed in inputs]
        )
        questions.append((name, inputs, "\n".join(lines)))
    return render_template("audit.html", questions=questions, search=search)
