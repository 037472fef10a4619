"""This module has every action that a marker can take.

Each call is one action, which is made whole or not at all, and can be undone.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import count
from typing import Literal

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.record import Flag
from grader.common.text import marks_text, one_line, printable
from grader.results.marks import strays
from grader.results.marks.database import MarksFile, Writer
from grader.results.marks.history import Effect, describe, effects
from grader.results.marks.model import (
    Action,
    Change,
    CorrectedCopy,
    FlagChecked,
    ItemWorth,
    Key,
    Mark,
    agree,
)
from grader.results.marks.sheet import MarkSheet
from grader.results.marks.standing import Slot
from grader.results.marks.upgrade import with_present_ids

LONGEST_COMMENT = 10_000
LONGEST_ITEM = 200


class OutOfDate(GraderError):
    """Someone wrote since this page was shown. `seen`, if there is one, lets the write through.

    `remedy` tells a page what it can do about it: show itself afresh with what was typed, or
    forget an action that can no longer be undone.
    """

    def __init__(
        self, message: str, seen: str | None = None, remedy: Literal["", "reload", "forget"] = ""
    ) -> None:
        super().__init__(message)
        self.seen = seen
        self.remedy = remedy


@dataclass(frozen=True)
class Target:
    """A target is the student and criterion that a mark is for.

    `seen` is `Slot.seen` as the marker was shown it. `origin` starts any error about it.
    """

    student: str
    question: str
    criterion: str
    seen: str | None = None
    origin: str = ""

    @property
    def key(self) -> Key:
        return Key("mark", self.student, self.question, self.criterion)


@dataclass(frozen=True)
class Proposal:
    """A proposal is a mark that is asked for.

    What is None stays, but a new score or new items replace both. `shown_worths` are the items'
    worths as the marker saw them, by id.
    """

    score: Decimal | None = None
    items: tuple[str, ...] | None = None
    comments: tuple[str, ...] | None = None
    shown_worths: Mapping[str, Decimal] = field(default_factory=dict)


@dataclass(frozen=True)
class ItemEdit:
    """An edit is a row of the items' form: an item's id, and the worth that was `shown` for it.

    For a new item, `item` is its wording and `shown` is None. With no `worth` the item is removed.
    Only markers' own items can be removed, or given a new `wording`.
    """

    item: str
    shown: Decimal | None
    worth: Decimal | None
    wording: str | None = None


def flag_key(student_id: str, flag: Flag) -> Key:
    return Key("flag", student_id, flag.question or "", "", digest(flag.kind, flag.message)[:12])


class Marker:
    """A marker is a person who marks.

    Each method returns its action's number, or None if nothing changed. `vet` is shown what an
    action does to students' totals, and may raise to call it off.
    """

    def __init__(
        self, sheet: MarkSheet, name: str, vet: Callable[[Iterator[Effect]], None] | None = None
    ) -> None:
        self.sheet = sheet
        self.file = MarksFile.of(sheet.folder)
        self.name = name
        self.vet = vet

    @contextmanager
    def acting(self, summary: str) -> Iterator[Writer]:
        """Begin an action. Inside the block nobody else can write, and `sheet` is up to date."""
        with self.file.writing(self.name, summary) as writer:
            self.sheet = self.sheet.after(writer.changes(self.sheet.version))
            yield writer
            if self.vet:
                made = writer.changes(self.sheet.version)
                self.vet(
                    effects(self.sheet, self.sheet.after(made), (change.key for change in made))
                )

    def mark(
        self, proposals: Iterable[tuple[Target, Proposal]], summary: str = "Marked"
    ) -> int | None:
        problems = []
        with self.acting(summary) as writer:
            for target, proposal in proposals:
                try:
                    self._mark(writer, target, proposal)
                except OutOfDate:
                    raise
                except GraderError as error:
                    problems.append(f"{target.origin}{error}")
            if problems:
                raise combined_error(problems)
        return writer.number

    def confirm(self, targets: Iterable[Target]) -> int | None:
        """Let marks stand for the work and the rubric as they now are."""
        return self.mark([(target, Proposal()) for target in targets], "Confirmed")

    def clear(self, target: Target) -> int | None:
        with self.acting("Removed a mark") as writer:
            self._require_current(target, self._slot(target))
            writer.put(target.key, None)
        return writer.number

    def edit_items(self, question: str, name: str, edits: Iterable[ItemEdit]) -> int | None:
        with self.acting("Changed the items") as writer:
            for edit in edits:
                sheet = self.sheet.after(writer.changes(self.sheet.version))
                key = Key("item", "", question, name, edit.item)
                if edit.shown is None:
                    _add_item(writer, sheet, key, edit)
                else:
                    _change_item(writer, sheet, key, edit)
        return writer.number

    def keep_copies(
        self, question: str, copies: Mapping[str, CorrectedCopy | None], seen_version: int
    ) -> int | None:
        """Keep a corrected copy for each student, or remove theirs if it is None.

        All are refused if any has changed since version `seen_version` of the marks.
        """
        summary = "Graded a corrected copy" if any(copies.values()) else "Removed a corrected copy"
        with self.acting(summary) as writer:
            for student_id, copy in copies.items():
                key = Key("correction", student_id, question)
                latest = self.sheet.latest(key)
                if latest and latest.version > seen_version:
                    message = f"{latest.by} has changed this corrected copy since you opened it."
                    raise OutOfDate(message, str(latest.version))
                writer.put(key, copy)
        return writer.number

    def check_flag(self, key: Key) -> int | None:
        with self.acting("Looked at a flag") as writer:
            writer.put(key, FlagChecked(self.name))
        return writer.number

    def move(self, stray: strays.Stray, to: str) -> int | None:
        with self.acting(f"Moved stray marks to another {stray.what}") as writer:
            strays.move(writer, self.sheet, stray, to)
        return writer.number

    def set_aside(self, stray: strays.Stray) -> int | None:
        with self.acting("Set stray marks aside") as writer:
            strays.set_aside(writer, self.sheet, stray)
        return writer.number

    def undo(self, number: int | None = None) -> int | None:
        """Undo an action, by default this marker's latest. Undoing an undoing redoes."""
        with self.acting("") as writer:
            own = (
                action
                for action in writer.actions()
                if action.by == self.name and not action.takes_back
            )
            latest = next((action for action in own if action.undoable and not action.undone), None)
            action = latest if number is None else writer.action(number)
            if action is None:
                asked = f"change {number}" if number is not None else f"change by {self.name}"
                raise GraderError(f"There is no {asked} to undo.")
            if action.undone:
                raise OutOfDate(f"Change {action.id} was undone already.", remedy="forget")
            if not action.undoable:
                raise GraderError(f"Change {action.id} came with the pack.")
            writer.summary = f"{'Redid' if action.takes_back else 'Undid'} change {action.chain[0]}"
            writer.undoes = action.chain[-1]
            changes = writer.changes_in(action.id)
            for key, last in {change.key: change for change in changes}.items():
                now = self.sheet.latest(key)
                if now and now.text != last.text:
                    raise _blocked(writer, action, key)
            of_items = any(change.key.kind == "item" for change in changes)
            for key, first in {change.key: change for change in reversed(changes)}.items():
                before = writer.before(first)
                if before and not of_items:
                    before = self.with_present_items(writer, before)
                writer.put_text(key, before.text if before else None)
        return writer.number

    def with_present_items(self, writer: Writer, change: Change) -> Change:
        """Return a change from the history or a pack, with the ids that its items now have."""
        key = change.key
        present = (
            self.sheet.worths(key.question, key.criterion) if self.sheet.criterion(key) else {}
        )
        return with_present_ids(writer.connection, change, present)

    def _slot(self, target: Target) -> Slot:
        slot = self.sheet.slot_at(target.key)
        if slot is None:
            raise GraderError(f"{target.student} is no longer in the results.")
        return slot

    def _mark(self, writer: Writer, target: Target, proposal: Proposal) -> None:
        slot = self._slot(target)
        _require_shown_worths(slot, proposal)
        if not (slot.mark and self._repeats(slot, slot.mark, proposal)):
            self._require_current(target, slot)
            writer.put(target.key, self._mark_from(slot, proposal))
        # A pack's mark for earlier work cannot be taken, so marking anew settles its conflict.
        for conflict in self.sheet.standing("conflict", target.student):
            theirs = conflict.value.proposed
            if theirs.key == target.key and not replace(slot, change=theirs).standing.counts:
                writer.put(conflict.key, None)

    def _repeats(self, slot: Slot, mark: Mark, proposal: Proposal) -> bool:
        if slot.standing.doubt:
            return False
        try:
            return agree(mark, replace(self._mark_from(slot, proposal), judged=mark.judged))
        except GraderError:
            return False

    def _mark_from(self, slot: Slot, proposal: Proposal) -> Mark:
        old, score, items = slot.mark, proposal.score, proposal.items
        if items is None and old and score in (None, slot.score(old)):
            score, items = old.score, old.items
        if score is None and items is None:
            raise GraderError("Give a score, or say which items were earned.")
        most = slot.criterion.marks
        if score is not None and not 0 <= score <= most:
            raise GraderError(f"{marks_text(score)} is not between 0 and {marks_text(most)}.")
        if score is None and (gone := [text for text in items or () if text not in slot.worths]):
            raise GraderError(f"“{gone[0]}” is no longer an item. Choose the items again.")
        said = proposal.comments if proposal.comments is not None else old.comments if old else ()
        comments = tuple(dict.fromkeys(filter(None, map(tidy, said))))
        if slot.automatic is not None and not comments and not old:
            raise GraderError(
                "This overrides the grader's own mark, so it needs a reason (--reason)."
            )
        return Mark(
            by=self.name,
            judged=slot.judged,
            out_of=most,
            score=score,
            items=tuple(text for text in slot.worths if text in (items or ())),
            comments=comments or (old.comments if old and slot.automatic is not None else ()),
            offered=tuple(slot.criterion.items),
            automatic=slot.automatic,
            attached=slot.attached(),
            work=slot.work(),
        )

    def _require_current(self, target: Target, slot: Slot) -> None:
        if target.seen in (None, slot.seen):
            return
        latest = slot.change
        if not latest or str(target.seen).partition(".")[2] != slot.seen.partition(".")[2]:
            raise OutOfDate(
                f"{target.origin}This was graded again since you opened it. Reload to see it."
            )
        raise OutOfDate(
            f"{target.origin}{latest.by} changed this since you opened it. "
            f"It is now: {describe(latest, self.sheet, self.sheet.version)}",
            slot.seen,
        )


def _require_shown_worths(slot: Slot, proposal: Proposal) -> None:
    """Refuse a mark whose items would not give the score that the marker saw."""
    for item in proposal.items or ():
        worth = slot.worths.get(item)
        if worth is not None and proposal.shown_worths.get(item, worth) != worth:
            message = f"“{slot.wordings[item]}” is now worth {marks_text(worth)}."
            raise OutOfDate(f"{message} Reload to see the new total.", remedy="reload")


def _blocked(writer: Writer, action: Action, key: Key) -> OutOfDate:
    """Explain which later change to `key` must be undone, or redone, before `action` can be."""
    later = (change.action for change in writer.changes_to(key) if change.action > action.chain[-1])
    actions = list(filter(None, map(writer.action, later)))
    in_force = [other for other in actions if not other.came_to_nothing]
    refusal = f"Change {action.chain[0]} cannot be {'redone' if action.takes_back else 'undone'}"
    blocker = (in_force or actions)[-1]
    did, remedy = ("made", "Undo") if in_force else ("undone", "Redo")
    return OutOfDate(
        f"{refusal}: {blocker.by} has since {did} change {blocker.chain[0]}. {remedy} that first."
    )


def _add_item(writer: Writer, sheet: MarkSheet, key: Key, edit: ItemEdit) -> None:
    worths = sheet.worths(key.question, key.criterion)
    wording = one_line(edit.item.strip())
    twins = (
        item
        for item, text in sheet.wordings(key.question, key.criterion).items()
        if text == wording
    )
    if edit.worth is None or edit.worth in (worths[item] for item in twins):
        return
    # An item that was reworded keeps its first wording as its id, so a new one needs another.
    history = sheet.log("item", key.question, key.criterion)
    taken = {*worths, *(old.key.name for old in history if old.value and old.value.wording)}
    ids = (wording if number == 1 else f"{wording} ({number})" for number in count(1))
    item = next(candidate for candidate in ids if candidate not in taken)
    _put_item(writer, sheet, key._replace(name=item), edit.worth, wording)


def _change_item(writer: Writer, sheet: MarkSheet, key: Key, edit: ItemEdit) -> None:
    worth = sheet.worths(key.question, key.criterion).get(edit.item)
    old_wording = sheet.wordings(key.question, key.criterion).get(edit.item, edit.item)
    wording = old_wording if edit.wording is None else one_line(edit.wording.strip())
    if edit.worth is not None and wording == old_wording and edit.worth in (edit.shown, worth):
        return
    if worth != edit.shown:
        now = "gone" if worth is None else f"now worth {marks_text(worth)}"
        raise OutOfDate(f"“{old_wording}” is {now}. Reload, then change it.")
    in_rubric = (
        edit.item in sheet.folder.rubric.questions[key.question].criteria[key.criterion].items
    )
    if in_rubric and (edit.worth is None or wording != old_wording):
        raise GraderError(f"“{old_wording}” is the rubric's item. Reword or remove it there.")
    if edit.worth is None:
        strays.replace_item(writer, sheet, key, None)
    else:
        _put_item(writer, sheet, key, edit.worth, wording)


def _put_item(writer: Writer, sheet: MarkSheet, key: Key, worth: Decimal, wording: str) -> None:
    criterion = sheet.folder.rubric.questions[key.question].criteria[key.criterion]
    wordings = sheet.wordings(key.question, key.criterion)
    if wording != wordings.get(key.name):
        if wording in wordings.values():
            raise GraderError(f"There is already an item “{wording}”.")
        if not 0 < len(wording) <= LONGEST_ITEM:
            raise GraderError(f"An item needs a text of 1 to {LONGEST_ITEM} characters.")
    if abs(worth) > criterion.marks:
        most = marks_text(criterion.marks)
        raise GraderError(f"“{wording}” must be worth between -{most} and {most}.")
    reworded = "" if wording == key.name else wording
    writer.put(key, ItemWorth(writer.by, worth, criterion.items.get(key.name), reworded))


def tidy(comment: str) -> str:
    if len(comment) > LONGEST_COMMENT:
        raise GraderError(f"A comment may have at most {LONGEST_COMMENT:,} characters.")
    return printable("\n".join(comment.strip().splitlines()))


def combined_error(problems: Sequence[str], shown: int = 20) -> GraderError:
    if len(problems) == 1:
        return GraderError(problems[0])
    more = [f"and {len(problems) - shown:,} more."] if len(problems) > shown else []
    return GraderError("\n  ".join(["Nothing was marked, because:", *problems[:shown], *more]))
