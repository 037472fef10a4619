"""This page shows the cases that `grader audit` found lacking, and whom each one exposes."""

from collections import defaultdict
from dataclasses import dataclass

from flask import Blueprint, render_template

from grader.insight.pasting import Counterexample, rubric_lines
from grader.results.insights import Insight, Insights
from grader.review.classroom import StudentRow
from grader.review.context import in_order, snapshot
from grader.review.pages.searches import search_status

routes = Blueprint("audit", __name__)


@dataclass(frozen=True)
class FailedInputs:
    """This lists the students who fail each input, and the rubric's `lines` that would test it.

    The commonest input comes first.
    """

    inputs: list[list[tuple[StudentRow, Counterexample]]]
    lines: str


@routes.get("/audit")
def page() -> str:
    search, now = search_status("audit"), snapshot()
    store = Insights(now.folder, "audit")
    audited: dict[str, dict[StudentRow, Insight]] = defaultdict(dict)
    for row in in_order(list(now.rows.values())):
        for question, insight in store.standing(row.record).items():
            audited[question][row] = insight
    questions = [
        (name, len(found), _failed(name, found, "proof"), _failed(name, found, "dispute"))
        for name in now.folder.info.questions
        if (found := audited.get(name))
    ]
    unaudited = [name for name in now.folder.info.questions if name not in audited]
    return render_template("audit.html", questions=questions, unaudited=unaudited, search=search)


def _failed(question: str, found: dict[StudentRow, Insight], kind: str) -> FailedInputs:
    """Gather one kind of evidence: the `proof` of a flag, or a `dispute` that splits the class."""
    criteria = snapshot().folder.rubric.questions[question].criteria
    by_input = defaultdict(list)
    for row, insight in found.items():
        if proof := insight.evidence.get(kind):
            by_input[proof["input"]].append((row, proof))
    inputs = sorted(by_input.values(), key=len, reverse=True)
    # A case is compared as its group was, and the rubric may have lost that group since.
    proofs = [failing[0][1] for failing in inputs if failing[0][1]["group"] in criteria]
    return FailedInputs(inputs, "\n".join(rubric_lines(snapshot().folder.rubric, question, proofs)))
