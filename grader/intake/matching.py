"""Which submission is whose, in a roster or a gradebook. It never guesses between two students."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from grader.model.record import Student

_SITE_IDS = ("canvas_id", "moodle_participant", "moodle_group", "brightspace_id")
_PERSONAL = ("email", "student_number", "username", "login")

Keys = Callable[[Student], Iterable[str]]


class Matches(NamedTuple):
    """By position in the two lists. `doubtful` has the rows that each such student might be."""

    rows: dict[int, int]
    by_name: set[int]
    doubtful: dict[int, list[int]]


def members(student: Student) -> tuple[Student, ...]:
    """The people who share a submission's result. A team's own name is not one of them."""
    return student.partners if "team" in student.identifiers else (student, *student.partners)


def match(students: Sequence[Student], rows: Sequence[Student]) -> Matches:
    """By the strongest evidence first. A match holds only if it is the only one on both sides."""
    found = Matches({}, set(), {})
    taken: set[int] = set()
    for student_keys, row_keys, weak in _TIERS:
        index: dict[str, list[int]] = defaultdict(list)
        for at, row in enumerate(rows):
            for key in set(row_keys(row)):
                index[key].append(at)
        wanted: dict[int, list[int]] = {}
        claims: dict[int, int] = defaultdict(int)
        for number, student in enumerate(students):
            if number in found.rows or number in found.doubtful:
                continue
            near = {at for key in student_keys(student) for at in index.get(key, ())}
            wanted[number] = sorted(at for at in near if _may_be(student, rows[at], weak))
            for at in wanted[number]:
                claims[at] += 1
        for number, places in wanted.items():
            if len(places) == 1 and claims[places[0]] == 1 and places[0] not in taken:
                found.rows[number] = places[0]
                taken.add(places[0])
                if student_keys is _own_names:
                    found.by_name.add(number)
            elif places:
                found.doubtful[number] = places
    return found


def squash(text: str) -> str:
    """Only the letters and digits of `text`, without accents or case."""
    return "".join(_words(text))


def _may_be(student: Student, row: Student, weak: bool) -> bool:
    ours, theirs = student.identifiers, row.identifiers
    telling = (*_SITE_IDS, *_PERSONAL) if weak else _SITE_IDS
    agree = {k: _value(ours[k]) == _value(theirs[k]) for k in ours.keys() & theirs.keys()}
    if not all(agree.get(kind, True) for kind in telling):
        return False
    if agree.get("moodle_participant") and student.name and row.name:
        # A Moodle team's folder has the group's number where a participant's would be.
        shared = set(_words(student.name)) & set(_words(row.name))
        return any(len(word) > 1 for word in shared) or squash(student.name) == squash(row.name)
    return True


def _same_kind(*kinds: str) -> Keys:
    return lambda one: (
        f"{kind} {_value(one.identifiers[kind])}" for kind in kinds if kind in one.identifiers
    )


def _own_ids(student: Student) -> Iterable[str]:
    """A file may be named for any identifier. A site's number fits only a column called id."""
    if student.id not in student.identifiers.values():
        yield f"any {_value(student.id)}"
    for kind, value in student.identifiers.items():
        if kind == "id":
            yield f"any {_value(value)}"
        elif kind in _PERSONAL:
            yield f"personal {_value(value)}"
        elif kind in ("canvas_id", "brightspace_id"):
            yield f"id {_value(value)}"


def _row_ids(row: Student) -> Iterable[str]:
    for kind, value in row.identifiers.items():
        yield f"any {_value(value)}"
        if kind not in _SITE_IDS:
            yield f"personal {_value(value)}"
        if kind == "id":
            yield f"id {_value(value)}"


def _mailboxes(one: Student) -> Iterable[str]:
    """A username is often what an address has before its @."""
    personal = (value for kind, value in one.identifiers.items() if kind in ("id", *_PERSONAL))
    own_id = [] if one.identifiers.keys() & _SITE_IDS else [one.id]
    return (_value(value.partition("@")[0]) for value in (*own_id, *personal))


def _own_names(student: Student) -> Iterable[str]:
    label = student.identifiers.get("id", student.id)
    if student.site == "canvas":
        label = label.rpartition("_")[0]
    return filter(None, [squash(student.name or label)])


def _row_names(row: Student) -> Iterable[str]:
    """Doe, Jane and Jane Doe are one name, wherever the family name begins."""
    words = _words(row.name)[:12]
    return ("".join(words[start:] + words[:start]) for start in range(len(words)))


def _value(identifier: str) -> str:
    """Spreadsheets drop a number's leading zeros."""
    text = identifier.strip().casefold()
    return text.lstrip("0") or "0" if text.isdigit() else text


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(one for one in letters if not "\u0300" <= one <= "\u036f")
    return re.findall(r"[^\s_,.'’()-]+", plain)


# Each has a submission's keys, a row's keys, and whether a differing identifier rules it out.
_TIERS: tuple[tuple[Keys, Keys, bool], ...] = (
    (_same_kind(*_SITE_IDS), _same_kind(*_SITE_IDS), False),
    (_same_kind(*_PERSONAL), _same_kind(*_PERSONAL), False),
    (_own_ids, _row_ids, False),
    (_mailboxes, _mailboxes, True),
    (_own_names, _row_names, True),
)
