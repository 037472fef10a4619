"""This module finds each submission's row in a roster or a gradebook.

It never guesses between two students.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from grader.common.record import Student

_SITE_IDS = ("canvas_id", "moodle_participant", "moodle_group", "brightspace_id")
_PERSONAL = ("email", "student_number", "username", "login")
_MOST_WORDS = 12

Keys = Callable[[Student], Iterable[str]]


class Matches(NamedTuple):
    """The matches pair students with rows, each by its position in its list.

    `doubtful` has the rows that each unmatched student might be.
    """

    rows: dict[int, int]
    by_name: set[int]
    doubtful: dict[int, list[int]]


class _Evidence(NamedTuple):
    """A student and a row that share a key are one person, unless `allows` says otherwise."""

    student_keys: Keys
    row_keys: Keys
    allows: Callable[[Student, Student], bool]


def members(student: Student) -> tuple[Student, ...]:
    """Return the people who share a submission's result, leaving out a team's own name."""
    return student.partners if "team" in student.identifiers else (student, *student.partners)


def match(students: Sequence[Student], rows: Sequence[Student]) -> Matches:
    """Find each student's row, trying the strongest evidence first.

    A match holds only if it is the only one on both sides.
    """
    found = Matches({}, set(), {})
    taken: set[int] = set()
    for evidence in _STRONGEST_FIRST:
        left = [at for at in range(len(students)) if at not in found.rows]
        left = [at for at in left if at not in found.doubtful]
        if not left:
            break
        index: dict[str, list[int]] = defaultdict(list)
        for place, row in enumerate(rows):
            for key in set(evidence.row_keys(row)):
                index[key].append(place)
        wanted = {}
        for at in left:
            near = {row for key in evidence.student_keys(students[at]) for row in index[key]}
            wanted[at] = sorted(row for row in near if evidence.allows(students[at], rows[row]))
        if evidence.row_keys is _name_in_any_order:
            _add_near_namesakes(wanted, students, rows, taken)
        claims = Counter(place for places in wanted.values() for place in places)
        for at, places in wanted.items():
            if len(places) == 1 and claims[places[0]] == 1 and places[0] not in taken:
                found.rows[at] = places[0]
                taken.add(places[0])
                if evidence.row_keys is _name_in_any_order:
                    found.by_name.add(at)
            elif places:
                found.doubtful[at] = places
    return found


def _add_near_namesakes(
    wanted: dict[int, list[int]],
    students: Sequence[Student],
    rows: Sequence[Student],
    taken: set[int],
) -> None:
    """Add to each student's possible rows those that differ only by a middle name or an initial.

    A row that belongs to somebody else, or bears another student's exact name, is no rival.
    """
    spoken_for = taken.union(*wanted.values())
    free_by_word: dict[str, set[int]] = defaultdict(set)
    for place in set(range(len(rows))) - spoken_for:
        for word in _name_words(rows[place]):
            free_by_word[word].add(place)
    for at, places in wanted.items():
        if len(places) == 1:
            words = _name_words(rows[places[0]])
            pairs = combinations(sorted(words)[:_MOST_WORDS], 2)
            near = {place for a, b in pairs for place in free_by_word[a] & free_by_word[b]}
            places += [
                place
                for place in near
                if (words <= (other := _name_words(rows[place])) or other <= words)
                and nothing_differs(students[at], rows[place])
            ]
            places.sort()


def _name_words(person: Student) -> set[str]:
    """Return the words of a name, without its initials."""
    return {word for word in _words(person.name) if len(word) > 1 or not word.isascii()}


def squash(text: str) -> str:
    """Return `text` without spaces, punctuation, accents or case."""
    return "".join(_words(text))


def own_name(student: Student) -> str:
    """Return the name that the site gives, or else what the file is called."""
    label = student.identifiers.get("id", student.id)
    return student.name or (student.id.rpartition("_")[0] if student.site == "canvas" else label)


def letters(text: str) -> str:
    """Return only the letters and digits, which are all that every site keeps of a name."""
    return re.sub(r"[\W_]", "", squash(text))


def may_be_canvas_group(student: Student, row: Student) -> bool:
    """Return whether work that matched `row` may be a whole group's.

    Canvas gives a group's work one member's id, and the group's name in place of theirs.
    """
    words = sorted(filter(None, map(letters, _words(row.name))), key=len, reverse=True)
    if student.site != "canvas" or "canvas_id" not in student.identifiers or not words:
        return False
    called = letters(student.id.rpartition("_")[0])
    # Either name may have a middle name that the other lacks.
    return not all(word in called for word in words) and bool(re.sub("|".join(words), "", called))


def _kind_for_kind(*kinds: str) -> Keys:
    return lambda person: (f"{k} {_value(v)}" for k, v in person.identifiers.items() if k in kinds)


def _values(*kinds: str) -> Keys:
    return lambda person: (_value(v) for k, v in person.identifiers.items() if k in kinds)


def _file_name(student: Student) -> Iterable[str]:
    """Return the file's name as a key, since it may be any of a student's identifiers."""
    return [_value(student.identifiers.get("id", student.id))] if student.site is None else []


def _possible_logins(student: Student) -> Iterable[str]:
    """Return each ending of a clone's name that may be its owner's login.

    A clone's login may start earlier in its name, if every login in the class starts alike.
    """
    login = student.identifiers.get("login", "") if student.site == "repositories" else ""
    if not login or not student.id.endswith(f"-{login}"):
        return []
    words = student.id.removesuffix(f"-{login}").split("-")
    return (_value("-".join([*words[start:], login])) for start in range(1, len(words) + 1))


def _login(row: Student) -> Iterable[str]:
    return (_values("login") if "login" in row.identifiers else _values("username", "id"))(row)


def _mailboxes(person: Student) -> Iterable[str]:
    """Return each identifier up to its @, since that is often the username."""
    values = (*_file_name(person), *_values("id", *_PERSONAL)(person))
    return (value.partition("@")[0] for value in values)


def _name_in_any_order(row: Student) -> Iterable[str]:
    """Return every rotation of a name's words, since Doe, Jane is Jane Doe."""
    words = _words(row.name)[:_MOST_WORDS]
    return ("".join(words[start:] + words[:start]) for start in range(len(words)))


def _agree(student: Student, row: Student, kinds: Iterable[str]) -> bool:
    ours, theirs = student.identifiers, row.identifiers
    return all(_value(ours[k]) == _value(theirs[k]) for k in kinds if k in ours and k in theirs)


def nothing_differs(student: Student, row: Student) -> bool:
    """Return whether the two agree on every kind of identifier that both have."""
    return _agree(student, row, ("id", *_SITE_IDS, *_PERSONAL))


def _names_fit(student: Student, row: Student) -> bool:
    """Return whether two names have a word in common, or there is none to compare."""
    theirs = _name_words(row)
    if student.site == "canvas":
        return not theirs or any(word in squash(own_name(student)) for word in theirs)
    return not theirs or not student.name or not theirs.isdisjoint(_words(student.name))


def _no_team_in_disguise(student: Student, row: Student) -> bool:
    """Return whether the names show that a Moodle number is this participant's.

    A Moodle team's folder has the group's number where a participant's would be.
    """
    if "moodle_participant" not in student.identifiers:
        return True
    # One word in common is not enough, since a team may be called "Smith and Jones".
    ours, theirs = (set(map(letters, _name_words(person))) for person in (student, row))
    nested = (ours <= theirs or theirs <= ours) and len(ours & theirs) >= 2
    return nested or ours == theirs or not (ours and theirs)


def _value(identifier: str) -> str:
    """Return the one spelling of an identifier.

    Spreadsheets drop a number's leading zeros, and pandas writes 1234 as 1234.0.
    """
    text = identifier.strip().casefold()
    digits = text.removesuffix(".0")
    return (digits.lstrip("0") or "0") if digits.isdigit() else text


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = re.sub("[\u0300-\u036f'’]", "", letters)
    return re.findall(r"[^\s_,.()-]+", plain)


_STRONGEST_FIRST = (
    _Evidence(_kind_for_kind(*_SITE_IDS), _kind_for_kind(*_SITE_IDS), _no_team_in_disguise),
    _Evidence(
        _possible_logins, _login, lambda student, row: _agree(student, row, ("email", "username"))
    ),
    _Evidence(
        _kind_for_kind(*_PERSONAL),
        _kind_for_kind(*_PERSONAL),
        lambda student, row: _agree(student, row, _SITE_IDS),
    ),
    _Evidence(_file_name, _values("id"), nothing_differs),
    _Evidence(_file_name, _values(*_PERSONAL, *_SITE_IDS), nothing_differs),
    # A late file is named for the id that the student has in the results.
    _Evidence(_file_name, lambda row: [_value(row.id)], nothing_differs),
    # A column called id may hold anything, and a site's number may equal another by chance.
    _Evidence(_values("id", *_PERSONAL), _values("id", *_PERSONAL), nothing_differs),
    _Evidence(
        _values(*_SITE_IDS),
        _values("id"),
        lambda student, row: nothing_differs(student, row) and _names_fit(student, row),
    ),
    _Evidence(_mailboxes, _mailboxes, nothing_differs),
    _Evidence(lambda student: [squash(own_name(student))], _name_in_any_order, nothing_differs),
)
