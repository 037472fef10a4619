"""This module merges a pack's marks into the results.

Where both sides changed one thing, a person chooses.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grader.common.errors import GraderError
from grader.common.text import marks_text
from grader.results.marks.database import Writer
from grader.results.marks.history import Effect, describe, effects
from grader.results.marks.marker import Marker, OutOfDate
from grader.results.marks.model import Change, Conflict, Key, agree
from grader.results.marks.packs import Pack
from grader.results.marks.sheet import MarkSheet


@dataclass(frozen=True)
class Merged:
    """This counts what a merge did.

    `outdated` marks came in too, but wait for a person and do not count.
    """

    taken: int
    conflicts: int
    outdated: int = 0
    action: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Dispute:
    """A dispute is a conflict as a person is shown it. `change` is the one that raised it."""

    sheet: MarkSheet
    change: Change

    @property
    def pack(self) -> str:
        return self._conflict.pack

    @property
    def theirs(self) -> Change:
        return self._conflict.proposed

    @property
    def ours(self) -> Change | None:
        return self.sheet.latest(self.theirs.key)

    @property
    def what_stands(self) -> str:
        """Describe what counts here: a marker's decision, or the rubric's or the grader's."""
        sheet, key = self.sheet, self.theirs.key
        if self.ours and self.ours.value:
            return describe(self.ours, sheet, sheet.version)
        if (criterion := sheet.criterion(key)) and key.name in criterion.items:
            return f"worth {marks_text(criterion.items[key.name])}, as in the rubric"
        slot = sheet.slot_at(key)
        score = slot.automatic if slot else None
        return "nothing" if score is None else f"{marks_text(score)}, from the grader"

    @property
    def why_outdated(self) -> str:
        return _why_outdated(self.sheet, self.theirs)

    def would_move(self) -> list[Effect]:
        """Return the totals that would move if the pack's side were taken."""
        key = self.theirs.key
        return list(effects(self.sheet, self.sheet.supposing(key, self.theirs.text), [key]))

    @property
    def _conflict(self) -> Conflict:
        conflict: Conflict = self.change.value
        return conflict


def disputes(sheet: MarkSheet) -> list[Dispute]:
    return [Dispute(sheet, change) for change in sheet.standing("conflict")]


def merge(marker: Marker, pack: Pack) -> Merged:
    """Bring in a pack's changes. If it was merged before, only what is new comes in."""
    taken = conflicts = outdated = 0
    with marker.acting(f"Merged {pack.name}") as writer:
        chains: dict[Key, list[Change]] = defaultdict(list)
        # Items first, since a mark is weighed by them.
        for change in sorted(pack.changes, key=lambda change: change.key.kind != "item"):
            change = marker.with_present_items(writer, change)
            chains[change.key].append(change)
        known, sheet = _known_uids(writer, pack), marker.sheet
        for key, chain in chains.items():
            met = max((n for n, change in enumerate(chain, 1) if change.uid in known), default=0)
            if met == len(chain):
                continue
            base = chain[met - 1].value if met else None
            ours, theirs = marker.sheet.value(key), chain[-1]
            _withdraw(writer, marker.sheet, chain)
            if agree(base, theirs.value):
                continue
            slot, is_outdated = sheet.slot_at(key), bool(_why_outdated(sheet, theirs))
            would_displace = is_outdated and slot is not None and not slot.is_pending
            unopposed = agree(ours, base) and not (_revalues(sheet, theirs) or would_displace)
            if unopposed or agree(ours, theirs.value) or key.kind == "flag":
                for change in chain[met:]:
                    writer.copy(change)
                if key.kind == "item":
                    sheet = sheet.supposing(key, theirs.text)
                taken += not is_outdated
                outdated += is_outdated
            else:
                conflict = Conflict(theirs.by, key, theirs.text, pack.name)
                writer.put(_conflict_key(theirs), conflict)
                conflicts += 1
    return Merged(taken, conflicts, outdated, writer.number)


def _why_outdated(sheet: MarkSheet, theirs: Change) -> str:
    """Say why a pack's mark would not count here, if it would not."""
    slot = sheet.slot_at(theirs.key)
    if not slot:
        return ""
    standing = replace(slot, change=theirs).standing
    return "" if standing.counts else standing.doubt


def _revalues(sheet: MarkSheet, theirs: Change) -> bool:
    """Return whether a change alters an item's worth here, and so marks outside the pack."""
    key = theirs.key
    if key.kind != "item" or not sheet.criterion(key):
        return False
    sheets = (sheet, sheet.supposing(key, theirs.text))
    now, then = (state.worths(key.question, key.criterion).get(key.name) for state in sheets)
    return now not in (None, then)


def resolve(marker: Marker, shown: Sequence[Dispute], take_theirs: bool) -> int | None:
    """Settle conflicts as they were shown. The side that loses stays in the history."""
    summary = "Took the pack's side" if take_theirs else "Kept our side"
    with marker.acting(f"{summary} of a conflict") as writer:
        taken = set()
        for dispute in shown:
            theirs = dispute.theirs
            keys = (dispute.change.key, theirs.key)
            if any(marker.sheet.latest(key) != dispute.sheet.latest(key) for key in keys):
                raise OutOfDate("This conflict has changed since it was shown. Look at it again.")
            if take_theirs:
                if theirs.key in taken:
                    raise GraderError(
                        f"Several packs differ on {theirs.key.student} {theirs.key.place}. "
                        "Name the one to take, or choose in `grader review`."
                    )
                if why := _why_outdated(marker.sheet, theirs):
                    raise GraderError(
                        f"The pack's mark would not count. {why} Mark it anew instead."
                    )
                taken.add(theirs.key)
                writer.put_text(theirs.key, theirs.text)
            writer.put(dispute.change.key, None)
    return writer.number


def _known_uids(writer: Writer, pack: Pack) -> set[str]:
    """Return the uids of the changes that were made, merged or disputed here.

    An undone merge is forgotten, so that it can be made again. What went out in the pack is not: if
    that was undone since, the pack must not bring it back.
    """
    undone = {action.id for action in writer.actions() if action.came_to_nothing}
    return {
        change.key.name if change.key.kind == "conflict" else change.uid
        for change in writer.changes()
        if (change.action not in undone or change.uid in pack.sent)
        and (change.key.kind != "conflict" or change.text)
    }


def _conflict_key(theirs: Change) -> Key:
    return theirs.key._replace(kind="conflict", name=theirs.uid)


def _withdraw(writer: Writer, sheet: MarkSheet, chain: Sequence[Change]) -> None:
    """Close any conflict that a pack's earlier decision raised, since it has a newer one."""
    for change in chain:
        if sheet.value(_conflict_key(change)):
            writer.put(_conflict_key(change), None)
