"""Marks whose criterion, item or student is gone. They are kept, and can be moved."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain
from typing import Literal

from grader.common.errors import GraderError
from grader.common.text import count, listing
from grader.results.marks.database import Writer
from grader.results.marks.model import Change, ItemWorth, Key
from grader.results.marks.names import find_place
from grader.results.marks.sheet import MarkSheet

What = Literal["student", "question", "criterion", "item"]


@dataclass(frozen=True)
class Stray:
    """`name` is a student's id, a question, "question.criterion", or an item of `place`."""

    what: What
    name: str
    place: tuple[str, str] | None = None

    def __str__(self) -> str:
        within = f" of {'.'.join(self.place)}" if self.place else ""
        return f"the {self.what} “{self.name}”{within}"


def strays(sheet: MarkSheet, present: Callable[[str], bool] | None = None) -> Counter[Stray]:
    """How many marks each one holds. `present` saves looking on disk for each student."""
    present = present or _on_disk(sheet)
    found = (_strays_of(sheet, change, present) for change in sheet.standing())
    return Counter(chain.from_iterable(found))


def notices(sheet: MarkSheet) -> tuple[str, ...]:
    return tuple(
        f"{count(number, 'mark')} for {stray} {'is' if number == 1 else 'are'} kept but not "
        f"counted, since that {stray.what} is gone. If it was renamed, use `grader mark --move "
        "OLD NEW` or the Conflicts page of `grader review`."
        for stray, number in strays(sheet).items()
    )


def destinations(sheet: MarkSheet, stray: Stray) -> list[str]:
    questions = sheet.folder.rubric.questions
    if stray.place:
        return list(sheet.worths(*stray.place))
    if stray.what == "student":
        return [record.student.id for record in sheet.folder.records()]
    if stray.what == "question":
        return list(questions)
    return [f"{name}.{one}" for name, question in questions.items() for one in question.criteria]


def move(writer: Writer, sheet: MarkSheet, stray: Stray, to: str) -> None:
    allowed = destinations(sheet, stray)
    if to not in allowed:
        choices = "" if stray.what == "student" else f" Choose from {listing(allowed, 'or')}."
        raise GraderError(f"There is no {stray.what} “{to}” to move the marks to.{choices}")
    if stray.place:
        _follow_item(writer, sheet, Key("item", "", *stray.place, stray.name), to)
        return
    for change in list(sheet.standing()):
        key = change.key
        if (target := _moved(sheet, key, stray, to)) != key:
            if sheet.value(target) is not None and key.kind != "flag":
                raise GraderError(
                    f"{target.student or 'The class'} already has a {key.kind} on {target.place}. "
                    "Nothing was moved. Clear that one first, if the other should replace it."
                )
            value = change.value
            if key.kind == "conflict":
                value = replace(value, key=_moved(sheet, value.key, stray, to))
            writer.put(target, value)
            writer.put(key, None)


def replace_item(writer: Writer, sheet: MarkSheet, item: Key, to: str | None) -> None:
    """Drop an item, and give whoever had it the item `to`, if there is one."""
    writer.put(item, None)
    for key, mark in sheet.marks(item.question, item.criterion).items():
        items, offered = (_renamed(one, item.name, to) for one in (mark.items, mark.offered))
        if (items, offered) != (mark.items, mark.offered):
            writer.put(key, replace(mark, items=items, offered=offered))


def _follow_item(writer: Writer, sheet: MarkSheet, old: Key, to: str) -> None:
    """A worth that a marker set goes with a rewording, unless the rubric's own changed too."""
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
    for change in list(sheet.standing()):
        if stray in _strays_of(sheet, change, _on_disk(sheet)):
            writer.put(change.key, None)


def _on_disk(sheet: MarkSheet) -> Callable[[str], bool]:
    return lambda student_id: sheet.folder.record_path(student_id).is_file()


def _strays_of(sheet: MarkSheet, change: Change, present: Callable[[str], bool]) -> list[Stray]:
    key = change.key
    if key.kind not in ("mark", "correction"):
        return []
    question = sheet.folder.rubric.questions.get(key.question)
    if question is None:
        return [Stray("question", key.question)]
    if key.criterion and key.criterion not in question.criteria:
        return [Stray("criterion", key.place)]
    if not present(key.student):
        return [Stray("student", key.student)]
    if key.kind != "mark" or change.value.score is not None:
        return []
    place = (key.question, key.criterion)
    listed = question.criteria[key.criterion].items
    unlisted = [text for text in change.value.items if text not in listed]
    return [Stray("item", text, place) for text in unlisted if text not in sheet.worths(*place)]


def _moved(sheet: MarkSheet, key: Key, stray: Stray, to: str) -> Key:
    if stray.what == "student" and key.student == stray.name:
        return key._replace(student=to)
    if stray.what == "question" and key.question == stray.name:
        return key._replace(question=to)
    if stray.what == "criterion" and key.criterion and key.place == stray.name:
        question, criterion = find_place(sheet.folder, to)
        return key._replace(question=question, criterion=criterion)
    return key


def _renamed(texts: tuple[str, ...], old: str, new: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (new if text == old else text for text in texts))))
