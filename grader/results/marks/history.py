"""This module puts markers' changes into words, and finds what they do to students' totals."""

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
    """An effect is one student's result before and after some changes."""

    before: SubmissionResult
    after: SubmissionResult

    @property
    def student(self) -> str:
        return self.after.id

    def __str__(self) -> str:
        return " → ".join(
            marks_text(result.score)
            + (f" with {marks_text(result.pending)} waiting" if result.pending else "")
            for result in (self.before, self.after)
        )


def effects(before: MarkSheet, after: MarkSheet, changed: Iterable[Key]) -> Iterator[Effect]:
    """Yield an effect for each student whose total differs between the two sheets."""
    students: set[str] = set()
    for key in changed:
        if key.kind == "item":
            marks = after.marks(key.question, key.criterion)
            students |= {marked.student for marked, mark in marks.items() if key.name in mark.items}
        else:
            students.add(key.student)
    for record in filter(None, map(after.folder.record, sorted(filter(None, students)))):
        was, now = before.score(record), after.score(record)
        if (was.score, was.pending) != (now.score, now.pending):
            yield Effect(was, now)


def describe(change: Change, sheet: MarkSheet, as_of: int | None = None) -> str:
    """Put into words the value that a change set.

    A mark is weighed by its items as they were at version `as_of`, by default the change's own.
    """
    value = change.value
    if value is None:
        return "settled" if change.key.kind == "conflict" else "removed"
    if isinstance(value, Mark):
        return _describe_mark(value, change.key, sheet, as_of or change.version)
    if isinstance(value, ItemWorth):
        reworded = f", worded “{value.wording}”" if value.wording else ""
        return f"worth {marks_text(value.worth)}{reworded}"
    if isinstance(value, CorrectedCopy):
        return f"a corrected copy, less {marks_text(value.deduction)} “{value.reason}”"
    if isinstance(value, Conflict):
        theirs = f"has {describe(value.proposed, sheet)}" if value.theirs else "removes it"
        return f"open, since {value.pack} {theirs}"
    return "looked at"


def describe_replaced(before: Change, change: Change, sheet: MarkSheet) -> str:
    """Put into words the value that `change` replaced, as it counted just then."""
    return describe(before, sheet, as_of=change.version - 1)


def _describe_mark(mark: Mark, key: Key, sheet: MarkSheet, as_of: int) -> str:
    worths, wordings = {}, {}
    if sheet.criterion(key):
        worths = sheet.worths(key.question, key.criterion, as_of)
        wordings = sheet.wordings(key.question, key.criterion, as_of)
    parts = []
    if mark.score is not None or all(item in worths for item in mark.items):
        score = score_of(mark, worths, mark.out_of)
        parts.append(f"{marks_text(score)} / {marks_text(mark.out_of)}")
    if mark.items or mark.score is None:
        given = "; ".join(wordings.get(item, item) for item in mark.items)
        parts.append(f"[{given or 'no items'}]")
    return " ".join([*parts, *(f"“{comment}”" for comment in mark.comments)])


def change_line(change: Change, sheet: MarkSheet, before: Change | None = None) -> str:
    """Give a line for the terminal: whose, what, the new value, and the one that it replaced."""
    line = f"{change.key.student} {subject(change, sheet)}: {describe(change, sheet)}".strip()
    if before and before.value:
        line += f"; was {describe_replaced(before, change, sheet)} by {before.by}"
    return line


def subject(change: Change, sheet: MarkSheet) -> str:
    """Name what was changed, leaving the student aside. An item has the wording it had before."""
    key = change.value.key if change.key.kind == "conflict" and change.value else change.key
    conflict = " (conflict)" if change.key.kind == "conflict" else ""
    if key.kind == "item":
        as_of = max(change.version - 1, 0)
        wordings = (
            sheet.wordings(key.question, key.criterion, as_of) if sheet.criterion(key) else {}
        )
        return f"{key.place} “{wordings.get(key.name, key.name)}”{conflict}"
    return "a flag" if key.kind == "flag" else key.place + conflict


def local_time(at: str) -> str:
    return f"{datetime.fromisoformat(at).astimezone():%Y-%m-%d %H:%M}"
