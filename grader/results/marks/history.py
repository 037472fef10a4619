"""Decisions and changes, in words."""

from datetime import datetime

from grader.common.text import marks_text
from grader.results.marks.model import (
    Change,
    Conflict,
    CorrectedCopy,
    ItemWorth,
    Mark,
    Value,
    parse,
)


def describe(value: Value | None) -> str:
    if value is None:
        return "nothing"
    if isinstance(value, Mark):
        parts = [] if value.score is None else [marks_text(value.score)]
        if value.items or value.score is None:
            parts.append(f"[{'; '.join(value.items) or 'no items'}]")
        return " ".join([*parts, *(f"“{comment}”" for comment in value.comments)])
    if isinstance(value, ItemWorth):
        return f"worth {marks_text(value.worth)}"
    if isinstance(value, CorrectedCopy):
        return f"a corrected copy, less {marks_text(value.deduction)} “{value.reason}”"
    if isinstance(value, Conflict):
        return f"in conflict with {describe(parse(value.key.kind, value.theirs))}"
    return "looked at"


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
