"""This module works out what follows when the instructor assigns or leaves out a submission."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.common.errors import GraderError
from grader.common.record import Flag, Student
from grader.intake.matching import match, members, nothing_differs
from grader.intake.owners import is_about_identity
from grader.report.export.pairing import IGNORE
from grader.results.folder import ResultsFolder
from grader.results.owners import Ownership, read_ignored, read_last_roster, read_owners


@dataclass(frozen=True)
class Handover:
    """One person's work passes from `former` to `owner`, and takes on these `flags` of identity.

    `leaves_absent` is whether `former` is a real student, who has then handed in nothing.
    """

    former: Student
    owner: Student
    flags: tuple[Flag, ...]
    leaves_absent: bool


@dataclass
class Decisions:
    """The decisions are what `owners.json` should hold, with the `handovers` that lead there.

    A handover goes by the id that its work has now. `undone` has the ids whose stored decisions
    are being taken back.
    """

    owners: dict[str, Ownership]
    ignored: set[str]
    handovers: dict[str, Handover] = field(default_factory=dict)
    undone: set[str] = field(default_factory=set)

    @property
    def new_identities(self) -> dict[str, Student]:
        return {name: handover.owner for name, handover in self.handovers.items()}

    @property
    def left_absent(self) -> list[Student]:
        """Return the students who lose their work, and get no other in its place."""
        taken = {handover.owner.id for handover in self.handovers.values()}
        return [
            replace(handover.former, handed_in=False)
            for handover in self.handovers.values()
            if handover.leaves_absent and handover.former.id not in taken
        ]


def decide_owners(
    folder: ResultsFolder,
    rows: Sequence[Student],
    choices: Mapping[str, str | None],
    insisted: Container[str],
) -> Decisions:
    """Return what these choices would change, and store nothing. `rows` are the gradebook's.

    A choice that cannot be followed is an error if it is `insisted` on, and otherwise lapses.
    """
    stored = read_owners(folder)
    if not choices:
        return Decisions(stored, read_ignored(folder))
    planner = _Planner(folder, stored, rows, choices)
    for name, choice in choices.items():
        try:
            planner.follow(name, choice)
        except _CannotFollow as trouble:
            if name in insisted:
                raise GraderError(f"{name} cannot go to {choice}: {trouble}.") from None
    planner.require_one_submission_each()
    return planner.decisions


class _CannotFollow(Exception):
    """A choice names nobody, or somebody who has other work."""


_HAS_WORK = "that student already has a submission. Leave that one out, or say whose it is"


class _Planner:
    def __init__(
        self,
        folder: ResultsFolder,
        stored: dict[str, Ownership],
        rows: Sequence[Student],
        choices: Mapping[str, str | None],
    ) -> None:
        self.decisions = Decisions(dict(stored), read_ignored(folder))
        self._stored, self._rows, self._roster = stored, rows, read_last_roster(folder)
        self._authors: dict[str, Student] = {}
        self._absent: list[Student] = []
        self._flags: dict[str, tuple[Flag, ...]] = {}
        self._teams: dict[str, set[str]] = {}
        for record in folder.records():
            if not record.student.handed_in:
                self._absent.append(record.student)
                continue
            if "team" in record.student.identifiers:
                self._teams[record.student.id] = {person.id for person in record.student.partners}
            for person in members(record.student):
                self._authors[person.id] = person
                self._flags[person.id] = tuple(filter(is_about_identity, record.flags))
        self._author_in_row = _by_row(list(self._authors.values()), rows)
        self._absentee_in_row = _by_row(self._absent, rows)
        for name, choice in choices.items():
            self._ignore_or_count(name, choice)
        self._moving = {
            self._current_id(name)
            for name, choice in choices.items()
            if choice != self._current_id(name) and (choice or name in stored)
        }

    def _current_id(self, name: str) -> str:
        return self._stored[name].owner.id if name in self._stored else name

    def _ignore_or_count(self, name: str, choice: str | None) -> None:
        """Leave work out if that is the choice. Any other choice makes it count again."""
        ignored, current_id = self.decisions.ignored, self._current_id(name)
        ids = self._teams.get(name, {name})
        if choice == name and (ids & ignored or name in self._stored):
            self.decisions.undone.add(name)
        ignored -= {*ids, current_id}
        if choice == IGNORE and (current_id in self._authors or name in self._teams):
            ignored |= ids

    def follow(self, name: str, choice: str | None) -> None:
        """Give the work that has or had the id `name` to `choice`, or back to its first name."""
        current = self._authors.get(self._current_id(name))
        if current is None or choice == current.id or not (choice or name in self._stored):
            return
        earlier = next((own for own in self._stored.values() if own.owner.id == current.id), None)
        first = earlier.handed_in_as if earlier else _identity(current)
        flags = earlier.flags if earlier else self._flags[current.id]
        if not choice or choice == first.id:
            owner, new_flags = first, flags
            self.decisions.owners.pop(first.id, None)
        else:
            owner, new_flags = self._owner(choice, current, first, is_known=not flags), ()
            self.decisions.owners[first.id] = Ownership(first, owner, flags)
        if earlier is None or owner != earlier.owner:
            is_student = bool(earlier or (not flags and (first.name or first.identifiers)))
            is_student &= not (earlier and flags and current.id == first.id)
            self.decisions.handovers[current.id] = Handover(
                _identity(current), self._as_listed(owner), new_flags, is_student
            )

    def _as_listed(self, owner: Student) -> Student:
        """Add the time and the extension that the roster has for a student."""
        if (listed := _match_of(owner, self._roster)) is None:
            return owner
        return replace(
            owner, submitted_at=listed.submitted_at, extension_minutes=listed.extension_minutes
        )

    def _owner(self, choice: str, current: Student, first: Student, is_known: bool) -> Student:
        """Return the student whom `choice` names, with all that the results and the row know."""
        row, known = self._find(choice)
        if known is current and first.id in self._stored:
            return self._stored[first.id].owner
        if known and known is not current and known.handed_in and known.id not in self._moving:
            if known.id not in self.decisions.ignored:
                raise _CannotFollow(_HAS_WORK)
            # The work that is left out keeps its id.
            return self._under_free_id(row or known)
        if known:
            return _merged(known, row)
        if row is None:
            raise _CannotFollow(
                "no one row has that. Give the student's username, number or address"
            )
        has_own_row = any(author is current for author in self._author_in_row.values())
        if (
            is_known
            and first.identifiers
            and nothing_differs(first, row)
            and (first.id in self._stored or not has_own_row)
        ):
            # The gradebook only knows the same student by another kind of identifier.
            return _merged(first, row)
        return self._under_free_id(row)

    def _find(self, choice: str) -> tuple[Student | None, Student | None]:
        """Return the row and the student in the results that `choice` names.

        Someone whose match was in doubt is not in the results, so the roster is tried last.
        """
        place = match([Student(choice)], self._rows).rows.get(0)
        if place is not None:
            known = self._author_in_row.get(place) or self._absentee_in_row.get(place)
            return self._rows[place], known
        for people in (self._absent, list(self._authors.values())):
            if known := _match_of(Student(choice), people):
                return _match_of(known, self._rows), known
        return _match_of(Student(choice), self._roster), None

    def _under_free_id(self, student: Student) -> Student:
        taken = (self._authors.keys() - self._moving) | {absent.id for absent in self._absent}
        new_id, number = student.id, 1
        while new_id in taken:
            number += 1
            new_id = f"{student.id} ({number})"
        return replace(_identity(student), id=new_id)

    def require_one_submission_each(self) -> None:
        ids = set(self._authors.keys() - self.decisions.handovers.keys())
        for name, handover in self.decisions.handovers.items():
            if handover.owner.id in ids:
                raise GraderError(f"{name} cannot go to {handover.owner.id}: {_HAS_WORK}.")
            ids.add(handover.owner.id)


def _match_of(student: Student, people: Sequence[Student]) -> Student | None:
    place = match([student], people).rows.get(0)
    return None if place is None else people[place]


def _by_row(people: Sequence[Student], rows: Sequence[Student]) -> dict[int, Student]:
    return {place: people[at] for at, place in match(people, rows).rows.items()}


def _identity(student: Student) -> Student:
    """Return who a student is, without what is known of their work."""
    return Student(
        student.id,
        student.name,
        student.site,
        student.identifiers,
        extension_minutes=student.extension_minutes,
    )


def _merged(student: Student, row: Student | None) -> Student:
    if row is None:
        return _identity(student)
    identifiers = {**row.identifiers, **student.identifiers}
    return replace(_identity(student), name=student.name or row.name, identifiers=identifiers)
