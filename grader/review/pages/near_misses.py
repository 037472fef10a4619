"""This page shows the fixes that `grader fixes` found, for a person to keep as corrected copies."""

import builtins
import keyword
from collections import defaultdict
from difflib import SequenceMatcher
from functools import lru_cache, partial

from flask import Blueprint, Response, abort, render_template, request, url_for

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.record import Verdict
from grader.common.text import count
from grader.mutation.edits import tokens
from grader.results.insights import Insights
from grader.results.marks.marker import OutOfDate
from grader.review.classroom import StudentRow
from grader.review.context import in_order, row_at, saved, snapshot, who
from grader.review.fix_trials import offered_deduction, try_fixes
from grader.review.pages.copies import keep_copies, typed_deduction, typed_reason
from grader.review.pages.searches import search_status
from grader.review.work import QuestionWork

routes = Blueprint("near_misses", __name__, url_prefix="/near-misses")
_REASON = "One small change makes your answer right."
# Each is graded whenever the page is shown.
_MOST_OTHERS = 30
_KEPT_WORDS = {*keyword.kwlist, *dir(builtins), *dir(list), *dir(dict), *dir(str)}


@routes.get("")
def index() -> str:
    search, store = search_status("fixes"), Insights(snapshot().folder, "fixes")
    unfixed = [
        (row, question, insight.evidence["note"])
        for row in in_order(list(snapshot().rows.values()))
        for question, insight in store.standing(row.record).items()
        if "note" in insight.evidence
    ]
    return render_template("near_misses.html", groups=_groups(), unfixed=unfixed, search=search)


@routes.get("/<question>/<key>")
def page(question: str, key: str) -> str:
    row, queue = row_at(key), _queue()
    if question not in row.result.questions:
        abort(404, "That question is no longer in the results.")
    if (question, row) not in queue:
        return render_template("near_miss_done.html", row=row, question=question)
    place = queue.index((question, row))
    alike = next(rows for name, rows in _groups() if name == question and row in rows)
    others = [other for other in alike if other is not row]
    try:
        trials, problem = try_fixes(question, [row, *others[:_MOST_OTHERS]]), ""
    except GraderError as error:
        trials, problem = [], str(error)
    return render_template(
        "near_miss.html",
        row=row,
        work=QuestionWork(row, question),
        question=question,
        problem=problem,
        own=trials[0] if trials else None,
        others=trials[1:],
        unlisted=len(others[_MOST_OTHERS:]),
        position=f"{place + 1:,} of {len(queue):,}",
        previous=_address(*queue[place - 1]),
        following=_address(*queue[(place + 1) % len(queue)]),
        reason=_REASON,
        deduction=offered_deduction(trials),
        kind_of_fix=_kind_of_fix(row, question),
        tag=partial(_tag, question=question),
    )


@routes.post("/<question>/<key>")
def keep(question: str, key: str) -> Response:
    form, now = request.form, snapshot()
    waiting = {_tag(row, question): row for row, name in now.near_misses if name == question}
    tags = [form["own"], *(form.getlist("other") if "all" in form else ())]
    if not waiting.keys() >= set(tags):
        raise OutOfDate("These fixes have changed since you opened the page. Reload to see them.")
    rows = [waiting[tag] for tag in tags]
    reason, deduction = typed_reason(), typed_deduction(question)
    kept = {trial.row.id: trial.kept(reason, deduction) for trial in try_fixes(question, rows)}
    action = keep_copies(question, kept)

    queue = _queue()
    place = queue.index((question, rows[0]))
    left = (
        _address(name, row)
        for name, row in queue[place:] + queue[:place]
        if name != question or row.id not in kept
    )
    whose = who(rows[0]) if len(rows) == 1 else count(len(rows), "student")
    return saved(action, f"Kept the fix for {whose}.", next(left, url_for(".index")))


def _address(question: str, row: StudentRow) -> str:
    return url_for(".page", question=question, key=row.key)


def _diff(row: StudentRow, question: str) -> str:
    fix = row.result.questions[question].fix
    return fix.diff if fix else ""


def _tag(row: StudentRow, question: str) -> str:
    """Return a name for the very fix that a page showed."""
    return digest(row.id, _diff(row, question))


def _groups() -> list[tuple[str, list[StudentRow]]]:
    """Group the students who have the same fix, by question, with the commonest fix first."""
    found = defaultdict(list)
    for row, question in snapshot().near_misses:
        found[question, _kind_of_fix(row, question)].append(row)
    order = snapshot().folder.info.questions
    groups = [(question, in_order(rows)) for (question, _), rows in found.items()]
    return sorted(groups, key=lambda group: (order.index(group[0]), -len(group[1])))


def _queue() -> list[tuple[str, StudentRow]]:
    return [(question, row) for question, rows in _groups() for row in rows]


def _kind_of_fix(row: StudentRow, question: str) -> str:
    """Tell one fix from another. A misnamed function is not the same slip as a mistyped name."""
    findings = row.record.assessments[question].findings.values()
    is_misnamed = any(finding.verdict is Verdict.MISSING for finding in findings)
    return digest(_change(_diff(row, question)), is_misnamed)


@lru_cache(maxsize=8192)
def _change(diff: str) -> tuple[tuple[str, ...], ...]:
    """Return the tokens that a fix takes out and puts in, whatever the student called things."""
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
