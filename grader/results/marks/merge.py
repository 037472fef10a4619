"""Bringing a pack's marks home. Where both sides changed one thing, a person chooses."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.text import listing, one_line
from grader.results.marks.database import MarksFile, Writer
from grader.results.marks.history import Effect, effects
from grader.results.marks.marker import Marker, OutOfDate
from grader.results.marks.model import Change, Conflict, Key, agree
from grader.results.marks.packs import packed_questions, reading_pack
from grader.results.marks.sheet import MarkSheet

_MERGED = "Merged "


@dataclass(frozen=True)
class Merged:
    taken: int
    conflicts: int
    action: int | None = field(default=None, compare=False)


def read_pack(path: Path, sheet: MarkSheet) -> list[Change]:
    with reading_pack(MarksFile(path)) as reader:
        questions, changes = packed_questions(reader), reader.changes()
    here = sheet.folder.rubric.questions
    # Reading every value now refuses a damaged one before it can be stored.
    marks = [change for change in changes if change.value and change.key.kind == "mark"]
    if set(questions).isdisjoint(here) and not any(_marked_here(one, sheet) for one in marks):
        raise GraderError(
            f"{path}: is for {listing(questions)}, and these results are for {listing(here)}. "
            "Name the folder that it was packed from with --results."
        )
    return changes


def _marked_here(mark: Change, sheet: MarkSheet) -> bool:
    """Whether the work that was marked is in these results, as it is if a question was renamed."""
    record = sheet.folder.record(mark.key.student)
    handed_in = (one.provenance.submission for one in record.assessments.values()) if record else ()
    return mark.value.judged.submission in handed_in


def merge(marker: Marker, name: str, changes: Iterable[Change]) -> Merged:
    """Merging a pack again, or a later state of it, brings in only what is new."""
    name = one_line(name)
    chains: dict[Key, list[Change]] = defaultdict(list)
    # Items first, since a mark is weighed by them.
    for change in sorted(changes, key=lambda change: change.key.kind != "item"):
        chains[change.key].append(change)
    taken = conflicts = 0
    with marker.acting(_MERGED + name) as writer:
        known, sheet = _known(writer), marker.sheet
        for key, chain in chains.items():
            met = max((n for n, change in enumerate(chain, 1) if change.uid in known), default=0)
            if met == len(chain):
                continue
            base = chain[met - 1].value if met else None
            ours, theirs = marker.sheet.value(key), chain[-1]
            _withdraw(writer, marker.sheet, chain)
            if agree(base, theirs.value):
                continue
            unopposed = agree(ours, base) and not (
                _revalues(sheet, theirs) or why_outdated(sheet, theirs)
            )
            if unopposed or agree(ours, theirs.value) or key.kind == "flag":
                for change in chain[met:]:
                    writer.copy(change)
                if key.kind == "item":
                    sheet = sheet.supposing(key, theirs.text)
                taken += 1
            else:
                conflict = Conflict(theirs.by, key, theirs.text, name)
                writer.put(_conflict_key(theirs), conflict)
                conflicts += 1
    return Merged(taken, conflicts, writer.number)


def why_outdated(sheet: MarkSheet, theirs: Change) -> str:
    """Why a pack's mark would not count here, if it would displace a score that does."""
    key = theirs.key
    is_mark = key.kind == "mark" and theirs.value and sheet.criterion(key)
    if not (record := sheet.folder.record(key.student) if is_mark else None):
        return ""
    slot = sheet.slot(record, key.question, key.criterion)
    standing = replace(slot, change=theirs).standing
    return "" if slot.is_pending or standing.counts else standing.doubt


def would_move(sheet: MarkSheet, theirs: Change) -> list[Effect]:
    """Whose totals would move if a pack's side of a conflict were taken."""
    return list(effects(sheet, sheet.supposing(theirs.key, theirs.text), [theirs.key]))


def _revalues(sheet: MarkSheet, theirs: Change) -> bool:
    """Whether it changes an item that we have, and so the marks of students outside the pack."""
    key = theirs.key
    if key.kind != "item" or not sheet.criterion(key):
        return False
    sheets = (sheet, sheet.supposing(key, theirs.text))
    now, then = (one.worths(key.question, key.criterion).get(key.name) for one in sheets)
    return now not in (None, then)


def resolve(marker: Marker, conflicts: Sequence[Change], take_theirs: bool) -> int | None:
    """Settle conflicts as they were shown. The side that loses stays in the history."""
    shown = marker.sheet
    summary = "Took the pack's side" if take_theirs else "Kept our side"
    with marker.acting(f"{summary} of a conflict") as writer:
        settled = set()
        for change in conflicts:
            conflict: Conflict = change.value
            keys = (change.key, conflict.key)
            if any(marker.sheet.version_of(key) != shown.version_of(key) for key in keys):
                raise OutOfDate("This conflict has changed since it was shown. Look at it again.")
            if take_theirs and conflict.key in settled:
                raise GraderError(
                    f"Several packs differ on {conflict.key.student} {conflict.key.place}. "
                    "Name the one to take, or choose in `grader review`."
                )
            if take_theirs and (why := why_outdated(marker.sheet, conflict.proposed)):
                raise GraderError(f"The pack's mark would not count. {why} Mark it anew instead.")
            settled.add(conflict.key)
            if take_theirs:
                writer.put_text(conflict.key, conflict.theirs)
            writer.put(change.key, None)
    return writer.number


def _known(writer: Writer) -> set[str]:
    """The uids of the changes that were made, merged or disputed here."""
    undone = {
        number
        for action in writer.actions()
        if action.undone and action.summary.startswith(_MERGED)
        for number in action.chain
    }
    return {
        change.key.name if change.key.kind == "conflict" else change.uid
        for change in writer.changes()
        if change.action not in undone and (change.key.kind != "conflict" or change.text)
    }


def _conflict_key(theirs: Change) -> Key:
    return theirs.key._replace(kind="conflict", name=theirs.uid)


def _withdraw(writer: Writer, sheet: MarkSheet, chain: Sequence[Change]) -> None:
    """A pack's newer decision takes the place of one of its own that was still in dispute."""
    for change in chain:
        if sheet.value(_conflict_key(change)):
            writer.put(_conflict_key(change), None)
