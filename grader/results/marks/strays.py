"""This module finds the marks whose criterion, item or student is gone.

They are kept, and can be moved.
"""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from grader.common.errors import GraderError
from grader.common.text import count, listing
from grader.results.marks.database import Writer
from grader.results.marks.model import Change, ItemWorth, Key
from grader.results.marks.names import find_item, places
from grader.results.marks.sheet import MarkSheet

What = Literal["student", "question", "criterion", "item"]


@dataclass(frozen=True)
class Stray:
    """A stray is something that has marks, and is no longer in the rubric or the results.

    `name` is a student's id, a question, "question.criterion", or an item of `place`.
    """

    what: What
    name: str
    place: tuple[str, str] | None = None

    def __str__(self) -> str:
        within = f" of {'.'.join(self.place)}" if self.place else ""
        return f"the {self.what} “{self.name}”{within}"


def strays(sheet: MarkSheet, present: Container[str] | None = None) -> dict[Stray, list[Key]]:
    """Return the marks that each stray holds. `present` saves looking on disk for students."""
    found = defaultdict(list)
    for change in sheet.standing():
        for stray in _strays_of(sheet, change, present):
            found[stray].append(change.key)
    return dict(found)


def notices(sheet: MarkSheet) -> tuple[str, ...]:
    return tuple(
        f"{count(len(keys), 'mark')} for {stray} {'are' if keys[1:] else 'is'} kept but not "
        f"counted, since that {stray.what} is gone. If it was renamed, use `grader mark --move "
        "OLD NEW` or the Conflicts page of `grader review`."
        for stray, keys in strays(sheet).items()
    )


def destinations(sheet: MarkSheet, stray: Stray) -> list[str]:
    if stray.place:
        return list(sheet.wordings(*stray.place).values())
    if stray.what == "student":
        return [record.student.id for record in sheet.folder.records()]
    return list(sheet.folder.rubric.questions if stray.what == "question" else places(sheet.folder))


def move(writer: Writer, sheet: MarkSheet, stray: Stray, to: str) -> None:
    allowed = destinations(sheet, stray)
    if to not in allowed:
        choices = "" if stray.what == "student" else f" Choose from {listing(allowed, 'or')}."
        raise GraderError(f"There is no {stray.what} “{to}” to move the marks to.{choices}")
    if stray.place:
        item = find_item(sheet.wordings(*stray.place), to)
        _follow_item(writer, sheet, Key("item", "", *stray.place, stray.name), item)
        return
    for change in sheet.standing():
        key = change.key
        if (target := _moved_key(sheet, key, stray, to)) != key:
            if sheet.value(target) is not None and key.kind != "flag":
                raise GraderError(
                    f"{target.student or 'The class'} already has a {key.kind} on {target.place}. "
                    "Nothing was moved. Clear that one first, if the other should replace it."
                )
            value = change.value
            if key.kind == "conflict":
                value = replace(value, key=_moved_key(sheet, value.key, stray, to))
            writer.put(target, value)
            writer.put(key, None)


def rename_students(writer: Writer, sheet: MarkSheet, new_ids: Mapping[str, str]) -> None:
    """Move all that people decided about some submissions to their new ids, even if two swap."""
    moving = [change for old_id in new_ids for change in sheet.standing(student=old_id)]
    for change in moving:
        writer.put(change.key, None)
    for change in moving:
        key, value = change.key._replace(student=new_ids[change.key.student]), change.value
        if key.student not in new_ids and key.kind != "flag" and sheet.value(key) is not None:
            raise GraderError(
                f"{key.student} already has a {key.kind} on {key.place}, and so has "
                f"{change.key.student}. Clear one of them with `grader mark --clear` first."
            )
        if key.kind == "conflict":
            value = replace(value, key=value.key._replace(student=key.student))
        writer.put(key, value)


def replace_item(writer: Writer, sheet: MarkSheet, item: Key, to: str | None) -> None:
    """Drop an item, and give whoever had it the item `to`, if there is one."""
    writer.put(item, None)
    for key, mark in sheet.marks(item.question, item.criterion).items():
        items, offered = (_renamed(texts, item.name, to) for texts in (mark.items, mark.offered))
        if (items, offered) != (mark.items, mark.offered):
            writer.put(key, replace(mark, items=items, offered=offered))


def _follow_item(writer: Writer, sheet: MarkSheet, old: Key, to: str) -> None:
    """Move marks from an item's old wording to its new one.

    A worth that a marker set goes with a rewording, unless the rubric's own changed too.
    """
    worth, new = sheet.value(old), old._replace(name=to)
    in_rubric = sheet.folder.rubric.questions[old.question].criteria[old.criterion].items
    marks = sheet.marks(old.question, old.criterion).values()
    reworded = not any({old.name, to} <= set(mark.offered) for mark in marks)
    if worth and reworded and worth.in_rubric == in_rubric.get(to) and not sheet.value(new):
        writer.put(new, worth)
    replace_item(writer, sheet, old, to)


def set_aside(writer: Writer, sheet: MarkSheet, stray: Stray) -> None:
    """Stop asking. An item comes to be worth nothing; anything else stays only in the history."""
    if stray.place:
        writer.put(
            Key("item", "", *stray.place, stray.name), ItemWorth(writer.by, Decimal(0), None)
        )
        return
    for key in strays(sheet).get(stray, ()):
        writer.put(key, None)


def _strays_of(sheet: MarkSheet, change: Change, present: Container[str] | None) -> list[Stray]:
    key = change.key
    if key.kind not in ("mark", "correction"):
        return []
    question = sheet.folder.rubric.questions.get(key.question)
    if question is None:
        return [Stray("question", key.question)]
    if key.criterion and key.criterion not in question.criteria:
        return [Stray("criterion", key.place)]
    if not (key.student in present if present else sheet.folder.record_path(key.student).is_file()):
        return [Stray("student", key.student)]
    if key.kind != "mark" or change.value.score is not None:
        return []
    place = (key.question, key.criterion)
    listed = question.criteria[key.criterion].items
    unlisted = [text for text in change.value.items if text not in listed]
    return [Stray("item", text, place) for text in unlisted if text not in sheet.worths(*place)]


def _moved_key(sheet: MarkSheet, key: Key, stray: Stray, to: str) -> Key:
    if stray.what == "student" and key.student == stray.name:
        return key._replace(student=to)
    if stray.what == "question" and key.question == stray.name:
        return key._replace(question=to)
    if stray.what == "criterion" and key.criterion and key.place == stray.name:
        question, criterion = places(sheet.folder)[to]
        return key._replace(question=question, criterion=criterion)
    return key


def _renamed(texts: tuple[str, ...], old: str, new: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (new if text == old else text for text in texts))))
