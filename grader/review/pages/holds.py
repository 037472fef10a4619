"""This page settles at once all the marks that wait for one cause, such as a missing package."""

from collections import defaultdict
from dataclasses import dataclass, replace
from decimal import Decimal

from flask import Blueprint, Response, render_template, request, url_for

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.record import Finding, Verdict
from grader.common.text import count
from grader.results.marks.marker import OutOfDate, Proposal, Target
from grader.results.marks.standing import ZERO, Slot
from grader.results.score import automatic_score
from grader.review.classroom import Place, StudentRow, key_of
from grader.review.context import in_order, marker, saved, snapshot, who
from grader.review.likeness import scored_finding
from grader.rubric import in_dependency_order

routes = Blueprint("holds", __name__, url_prefix="/holds")
_DECISIONS = {"full": "Full marks", "share": "The share that they passed", "none": "No marks"}


@dataclass(frozen=True)
class HeldWork:
    """This has one student's criteria that wait for `cause`, or for a prerequisite that does.

    In `slots`, each prerequisite stands before the criteria that need it.
    """

    row: StudentRow
    cause: str
    slots: dict[Place, Slot]

    @property
    def tag(self) -> str:
        """Return a name for the very work and marks that a page showed."""
        return digest(self.row.id, [(place, slot.seen) for place, slot in self.slots.items()])

    def scores(self, decision: str) -> dict[Place, Decimal]:
        """Return the marks that a decision gives. A criterion that it only releases gets none."""
        scores: dict[Place, Decimal] = {}
        for place, slot in self.slots.items():
            needs = {(place[0], need) for need in slot.criterion.needs}
            waiting = {need for need in needs if self.row.at(need).verdict.held}
            decided, own = waiting & scores.keys(), slot.finding.otherwise or slot.finding
            # What never ran for want of its prerequisite waits for the same cause.
            is_held = own.held_for == self.cause or slot.finding.otherwise is None
            if any(scores[need] < self.slots[need].criterion.marks for need in decided):
                scores[place] = ZERO
            elif is_held and decided == waiting:
                scores[place] = _score(decision, slot, own)
        return scores


def _score(decision: str, slot: Slot, finding: Finding) -> Decimal:
    if decision == "share":
        return automatic_score(slot.criterion, replace(finding, verdict=Verdict.WRONG_ANSWER))
    return slot.criterion.marks if decision == "full" else ZERO


@routes.app_template_global()
def holds_by_cause() -> dict[str, list[StudentRow]]:
    """Group those who wait because a failure may not be theirs, with the commonest cause first."""
    by_cause = defaultdict(list)
    for row in in_order(list(snapshot().rows.values())):
        waiting = (place for place in row.to_mark if row.at(place).verdict.held)
        for cause in {scored_finding(row, place).held_for for place in waiting} - {""}:
            by_cause[cause].append(row)
    return dict(sorted(by_cause.items(), key=lambda group: (-len(group[1]), group[0])))


@routes.get("/<key>")
def page(key: str) -> str:
    held = _held_work(key)
    has_shares = any(any(work.scores("share").values()) for work in held)
    decisions = {name: words for name, words in _DECISIONS.items() if has_shares or name != "share"}
    return render_template("holds.html", held=held, decisions=decisions)


@routes.post("/<key>")
def decide(key: str) -> Response:
    decision, chosen = request.form.get("decision", ""), request.form.getlist("target")
    if decision not in _DECISIONS or not chosen:
        raise GraderError("Choose at least one student, and what to give them.")
    held = [work for work in _held_work(key) if work.tag in chosen]
    if len(held) < len(set(chosen)):
        raise OutOfDate("These marks have changed since you opened the page. Reload to see them.")
    comments = tuple(request.form.getlist("comment"))
    proposals = [
        (
            Target(work.row.id, *place, work.slots[place].seen, f"{who(work.row)}: "),
            Proposal(score, (), comments),
        )
        for work in held
        for place, score in work.scores(decision).items()
    ]
    action = marker().mark(proposals, "Settled the marks that waited for one cause")
    return saved(action, f"Decided for {count(len(held), 'student')}.", url_for("marking.index"))


def _held_work(key: str) -> list[HeldWork]:
    """Return all the work that waits for the cause which `key` stands for."""
    return [
        HeldWork(row, cause, _waiting_slots(row, cause))
        for cause, rows in holds_by_cause().items()
        if key_of(cause) == key
        for row in rows
    ]


def _waiting_slots(row: StudentRow, cause: str) -> dict[Place, Slot]:
    sheet, slots = snapshot().sheet, dict[Place, Slot]()
    for question in sheet.folder.info.questions:
        for name in in_dependency_order(sheet.folder.rubric.questions[question]):
            if not row.at((question, name)).verdict.held:
                continue
            slot = sheet.slot(row.record, question, name)
            follows = any((question, need) in slots for need in slot.criterion.needs)
            if slot.finding.held_for == cause or (follows and not slot.criterion.by_a_person):
                slots[question, name] = slot
    return slots
