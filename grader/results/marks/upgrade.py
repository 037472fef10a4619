"""This module upgrades a file of marks, or a pack, from format 1.

Format 1 knew an item by its wording, so rewording one replaced it with a new item. Those wordings
now serve as the items' ids, and no row of the history changes. The upgrade only lists the
replacements, so that a mark from before one, which an undo or a pack may bring back, still counts.
"""

import sqlite3
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from grader.results.folder import to_json
from grader.results.marks.model import Change, Key

REPLACED_ITEMS_TABLE = """
CREATE TABLE replaced_items (
    question TEXT NOT NULL, criterion TEXT NOT NULL, old TEXT NOT NULL, new TEXT NOT NULL
)
"""


def upgrade_from_format_1(connection: sqlite3.Connection, history: Iterable[Change]) -> None:
    """List the items that were replaced by a rewording, within the caller's transaction."""
    connection.execute(REPLACED_ITEMS_TABLE)
    connection.executemany("INSERT INTO replaced_items VALUES (?, ?, ?, ?)", _rewordings(history))


def _rewordings(history: Iterable[Change]) -> Iterator[tuple[str, str, str, str]]:
    """Find each action that made one item and, as its next step, removed another."""
    existing: set[Key] = set()
    for made, removed in pairwise(change for change in history if change.key.kind == "item"):
        is_new = made.text and made.key not in existing and made.value.in_rubric is None
        is_next_step = (removed.action, removed.version) == (made.action, made.version + 1)
        is_sibling = made.key.place == removed.key.place and made.key != removed.key
        if is_new and is_next_step and is_sibling and removed.text is None:
            yield made.key.question, made.key.criterion, removed.key.name, made.key.name
        (existing.add if made.text else existing.discard)(made.key)


def with_present_ids(
    connection: sqlite3.Connection, change: Change, present: Container[str]
) -> Change:
    """Return `change`, with each replaced item swapped for the `present` one that it became."""
    replacements = connection.execute(
        "SELECT old, new FROM replaced_items WHERE (question, criterion) = (?, ?) ORDER BY rowid",
        (change.key.question, change.key.criterion),
    ).fetchall()

    def present_id(item: str) -> str:
        latest = item
        for old, new in replacements:
            if latest == old and latest not in present:
                latest = new
        return latest if latest in present else item

    if change.key.kind == "item":
        return replace(change, key=change.key._replace(name=present_id(change.key.name)))
    if change.key.kind != "mark" or not change.value:
        return change
    mark = replace(change.value, items=tuple(map(present_id, change.value.items)))
    return change if mark == change.value else replace(change, text=to_json(mark).decode())
