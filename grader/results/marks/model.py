"""This module describes what people decide. `marks.sqlite` holds one such value under each key."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, NamedTuple

from grader.common.errors import GraderError
from grader.common.record import QuestionRecord
from grader.results.folder import adapter

Kind = Literal["mark", "item", "correction", "flag", "conflict"]


class Key(NamedTuple):
    """A key says what a decision is about.

    `name` is an item's id, a flag's digest, or the uid of the change that is in conflict.
    """

    kind: Kind
    student: str = ""
    question: str = ""
    criterion: str = ""
    name: str = ""

    @property
    def place(self) -> str:
        return f"{self.question}.{self.criterion}" if self.criterion else self.question


@dataclass(frozen=True)
class Judged:
    """This holds digests of the work that a marker had before them.

    `code` is empty if they needed the whole files.
    """

    submission: str
    code: str
    answer: str

    def still_holds(self, now: "Judged") -> bool:
        same_code = bool(self.code) and self.code == now.code
        return self.answer == now.answer and (self.submission == now.submission or same_code)


@dataclass(frozen=True)
class Mark:
    """A mark is what a person gave for one criterion.

    With no `score`, it is whatever its `items`, given by id, are worth today. `out_of`, `offered`
    (the rubric's items), `automatic` (the score that it replaced, if the grader had decided one)
    and `attached` (a digest of the documents beside a written answer) are as they were then, so
    that a later change shows. `work` has the text of what was marked, by part, so that a marker can
    be shown the change.
    """

    by: str
    judged: Judged
    out_of: Decimal
    score: Decimal | None = None
    items: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()
    offered: tuple[str, ...] = ()
    automatic: Decimal | None = None
    attached: str = ""
    work: dict[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class ItemWorth:
    """This is an item that a marker added, or a worth that they set for one of the rubric's.

    It holds until the rubric's own worth is no longer `in_rubric`. An item's id never changes.
    It is the item's first wording, so `wording` is empty unless the two differ.
    """

    by: str
    worth: Decimal
    in_rubric: Decimal | None
    wording: str = ""


@dataclass(frozen=True)
class Edit:
    """An edit has one cell or one script, as it was handed in and as it was corrected."""

    file: str
    cell: int | None
    before: str
    after: str

    @property
    def where(self) -> str:
        return self.file if self.cell is None else f"{self.file}, cell {self.cell}"


@dataclass(frozen=True)
class CorrectedCopy:
    by: str
    judged: Judged
    reason: str
    deduction: Decimal
    edits: tuple[Edit, ...]
    diff: str
    assessment: QuestionRecord


@dataclass(frozen=True)
class FlagChecked:
    by: str


@dataclass(frozen=True)
class Conflict:
    """A conflict keeps a pack's value for `key` beside ours, until someone chooses."""

    by: str
    key: Key
    theirs: str | None
    pack: str

    @property
    def proposed(self) -> "Change":
        return Change(self.key, self.theirs, self.by, "", "")


Value = Mark | ItemWorth | CorrectedCopy | FlagChecked | Conflict
_TYPES: dict[Kind, Any] = {
    "mark": Mark,
    "item": ItemWorth,
    "correction": CorrectedCopy,
    "flag": FlagChecked,
    "conflict": Conflict,
}


def parse(kind: Kind, text: str | None) -> Any:
    try:
        return None if text is None else adapter(_TYPES[kind]).validate_json(text)
    except (KeyError, ValueError):
        raise GraderError(
            f"The file of marks holds a damaged {kind}. Restore the file from a copy."
        ) from None


def agree(first: Value | None, other: Value | None) -> bool:
    """Return whether two people decided the same thing."""
    if first is None or other is None:
        return first is other
    if isinstance(first, CorrectedCopy) and isinstance(other, CorrectedCopy):
        other = replace(other, assessment=first.assessment)  # CPU times differ from run to run.
    return first == replace(other, by=first.by)


@dataclass(frozen=True)
class Change:
    """A change gives a key a value, or takes it away if `text` is None.

    `uid` is the same in every pack.
    """

    key: Key
    text: str | None
    by: str
    at: str
    uid: str
    version: int = 0
    action: int = 0

    @cached_property
    def value(self) -> Any:
        return parse(self.key.kind, self.text)


@dataclass(frozen=True)
class Action:
    """An action is a set of changes that were made together, and are undone together.

    `chain` has the original action, the one that undid that, the one that undid the
    undoing, and so on.
    """

    chain: tuple[int, ...]
    id: int
    by: str
    at: str
    summary: str
    undoable: bool
    size: int

    @property
    def undone(self) -> bool:
        return (len(self.chain) - self.chain.index(self.id)) % 2 == 0

    @property
    def came_to_nothing(self) -> bool:
        """Return whether the original action is undone, so that the chain has left no trace."""
        return len(self.chain) % 2 == 0

    @property
    def takes_back(self) -> bool:
        """Return whether this is an undoing, and not a change or a redoing of it."""
        return self.chain.index(self.id) % 2 == 1
