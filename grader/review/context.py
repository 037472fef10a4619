"""This module gives every page the class as it is now, the marker, and ways to answer a form."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations, permutations

from flask import Response, abort, current_app, g, jsonify, request

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.record import SIMILAR_CODE, Student
from grader.common.text import one_line, printable
from grader.results.marks.history import Effect
from grader.results.marks.marker import Marker
from grader.review.classroom import Classroom, Place, Publisher, Snapshot, StudentRow, key_of
from grader.review.searcher import Searcher

_MOST_NAMED = 12
_MOST_WORDS = 8
_LONGEST_ID = 40


class Unconfirmed(GraderError):
    """This asks the marker a question. The form goes through if it comes back with `agreed`."""

    @property
    def agreed(self) -> str:
        return digest(str(self))


@dataclass(frozen=True)
class Sitting:
    """A sitting is one run of the app, with its class, its marker and its background work."""

    classroom: Classroom
    publisher: Publisher
    marker: str
    allow_unconfined: bool = False
    searcher: Searcher = field(default_factory=Searcher)


def sitting() -> Sitting:
    found: Sitting = current_app.extensions["sitting"]
    return found


def snapshot() -> Snapshot:
    """Return the class as it is now. It is the same one throughout a request."""
    if "snapshot" not in g:
        g.snapshot = sitting().classroom.now()
    found: Snapshot = g.snapshot
    return found


def marker(
    warning: str = "", about: Callable[[Effect], bool] = lambda effect: True, always: bool = False
) -> Marker:
    """Return the marker of this sitting.

    With a `warning`, they are asked first if an action has effects that it is `about`, or `always`.
    """

    def ask(effects: Iterator[Effect]) -> None:
        lines = [f"{who_by_id(effect.student)}: {effect}" for effect in filter(about, effects)]
        if more := lines[_MOST_NAMED:]:
            lines[_MOST_NAMED:] = [f"and {len(more):,} more"]
        question = Unconfirmed("\n".join([warning, *lines]))
        if (lines or always) and request.form.get("agreed") != question.agreed:
            raise question

    return Marker(snapshot().sheet, sitting().marker, ask if warning else None)


def lowers(effect: Effect) -> bool:
    return effect.after.score < effect.before.score


def row_at(key: str) -> StudentRow:
    return snapshot().rows.get(key) or abort(404, "That student is no longer in the results.")


def place_at(question: str, criterion: str) -> Place:
    if (question, criterion) not in snapshot().places:
        abort(404, "That criterion is no longer in the rubric.")
    return question, criterion


def saved(action: int | None, message: str, then: str | None = None) -> Response:
    """Tell the page's script what to say, what Undo undoes, and where to go."""
    sitting().publisher.wake()
    return jsonify(action=action, message=message if action else "Nothing changed.", next=then)


def names_hidden() -> bool:
    return request.cookies.get("grader-names") == "hidden"


def alias(student_id: str) -> str:
    return f"Student {key_of(student_id)[:6].upper()}"


def who(row: StudentRow) -> str:
    if names_hidden():
        return alias(row.id)
    name = row.result.name
    if name in snapshot().shared_names:
        return one_line(row.id if name in row.id else f"{name} ({row.id})")
    return one_line(name or row.id)


def who_by_id(student_id: str) -> str:
    if row := snapshot().rows.get(key_of(student_id)):
        return who(row)
    return alias(student_id) if names_hidden() else one_line(student_id)


def in_order(rows: list[StudentRow]) -> list[StudentRow]:
    """Shuffle the rows while names are hidden, since the alphabet would give them away."""
    return sorted(rows, key=lambda row: row.key) if names_hidden() else rows


def said(text: object, row: StudentRow) -> str:
    """Return text that a student wrote or caused, ready to be escaped and shown.

    While names are hidden, it is without any part of their name, their identifiers or their
    file names.
    """
    return printable(
        _identifying_pattern(row).sub("[hidden]", str(text)) if names_hidden() else str(text)
    )


@lru_cache(maxsize=256)
def _identifying_pattern(row: StudentRow) -> re.Pattern[str]:
    words: set[str] = set()
    parts: set[str] = set()
    fragments: set[str] = set()
    for question_record in row.record.assessments.values():
        words |= {piece.origin.file for piece in question_record.code}
        words |= {
            found.position.file for found in question_record.findings.values() if found.position
        }
    for student in (row.record.student, *row.record.student.partners):
        words |= {student.name, student.id, *student.site_files, *student.identifiers.values()}
        parts |= _parts_of_name(student)
        fragments |= set() if student.name else _fragments_of_id(student)
    for flag in (flag for flag in row.result.flags if flag.kind == SIMILAR_CODE):
        words |= set(re.findall("`.+`", flag.message))
    words |= parts
    # A short word or number would also be found in code and mathematics.
    telling = sorted((word for word in words if len(word) > 3 + 2 * word.isdigit()), key=len)
    choices = "|".join(map(re.escape, reversed(telling))) or "(?!)"
    # A short name counts only with its capital, so that Max is hidden and `max` is not.
    short = {spelling for part in parts | fragments for spelling in (part.title(), part.upper())}
    capitalised = "|".join(map(re.escape, sorted(short, key=len, reverse=True))) or "(?!)"
    # Scripts that have no capitals may have no spaces between words either.
    caseless = [part for part in parts if part.upper() == part.lower()]
    anywhere = "|".join(map(re.escape, sorted(caseless, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![^\W_])(?:(?i:{choices})|{capitalised})(?![^\W_])|{anywhere}")


def _fragments_of_id(student: Student) -> set[str]:
    """Return what may be a name within an id that runs them together, as `doejane_1234` does."""
    return {
        word[start:end]
        for word in re.findall(r"[^\W\d_]+", student.id[:_LONGEST_ID])
        for start, end in combinations(range(len(word) + 1), 2)
        if end - start >= (2 if start == 0 or end == len(word) else 4)
    }


def _parts_of_name(student: Student) -> set[str]:
    """Return how a student may sign: with any word of their name, or with two run together."""
    name = student.name or student.id
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    parts = {student.identifiers.get("email", "").partition("@")[0]}
    for spelling in (name, unaccented):
        words = re.findall(r"[^\W\d_]{2,}", spelling)[:_MOST_WORDS]
        parts |= {*words, *map("".join, permutations(words, 2))}
    return {part for part in parts if len(part) > 1 and not part.isdigit()}
