"""Decisions and changes in words, and what they do to students' marks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from grader.common.results import SubmissionResult
from grader.common.text import marks_text
from grader.results.marks.model import Change, Conflict, CorrectedCopy, ItemWorth, Key, Mark
from grader.results.marks.sheet import MarkSheet
from grader.results.marks.standing import score_of


@dataclass(frozen=True)
class Effect:
    """One student's result before and after some changes."""

    before: SubmissionResult
    after: SubmissionResult

    @property
    def student(self) -> str:
        return self.after.id

    def __str__(self) -> str:
        return " → ".join(
            marks_text(one.score)
            + (f" with {marks_text(one.pending)} waiting" if one.pending else "")
            for one in (self.before, self.after)
        )


def effects(before: MarkSheet, after: MarkSheet, changed: Iterable[Key]) -> Iterator[Effect]:
    """For each student whose total is not the same on the two sheets."""
    students: set[str] = set()
    for key in changed:
        if key.kind == "item":
            marks = after.marks(key.question, key.criterion)
            students |= {one.student for one, mark in marks.items() if key.name in mark.items}
        else:
            students.add(key.student)
    for record in filter(None, map(after.folder.record, sorted(filter(None, students)))):
        was, now = before.score(record), after.score(record)
        if (was.score, was.pending) != (now.score, now.pending):
            yield Effect(was, now)


def describe(change: Change, sheet: MarkSheet) -> str:
    """The value that a change set. A mark's score is at the worths that its items then had."""
    value, key = change.value, change.key
    if value is None:
        return "nothing"
    if isinstance(value, Mark):
        parts = []
        worths = (
            sheet.worths(key.question, key.criterion, change.version)
            if sheet.criterion(key)
            else {}
        )
        if value.score is not None or all(text in worths for text in value.items):
            score = score_of(value, worths, value.out_of)
            parts.append(f"{marks_text(score)} / {marks_text(value.out_of)}")
        if value.items or value.score is None:
            parts.append(f"[{'; '.join(value.items) or 'no items'}]")
        return " ".join([*parts, *(f"“{comment}”" for comment in value.comments)])
    if isinstance(value, ItemWorth):
        return f"worth {marks_text(value.worth)}"
    if isinstance(value, CorrectedCopy):
        return f"a corrected copy, less {marks_text(value.deduction)} “{value.reason}”"
    if isinstance(value, Conflict):
        return f"in conflict with {describe(value.proposed, sheet)}"
    return "looked at"


def change_line(change: Change, sheet: MarkSheet, before: Change | None = None) -> str:
    """For the terminal: whose, what, the new value, and the one that it replaced."""
    line = f"{change.key.student} {subject(change)}: {describe(change, sheet)}".strip()
    if before and before.value:
        line += f"; was {describe(before, sheet)} by {before.by}"
    return line


def subject(change: Change) -> str:
    """What was changed, leaving the student aside."""
    key = change.key
    if key.kind == "conflict" and change.value:
        key = change.value.key
    if key.kind == "item":
        return f"{key.place} “{key.name}”"
    if key.kind == "conflict":
        return f"{key.place} (conflict)"
    return "a flag" if key.kind == "flag" else key.place


def local_time(at: str) -> str:
    return f"{datetime.fromisoformat(at).astimezone():%Y-%m-%d %H:%M}"
