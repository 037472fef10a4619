"""This module reads what a person typed: a student, a criterion, an item or a number of marks."""

import difflib
import getpass
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property

from grader.common.errors import GraderError
from grader.common.text import clip, csv_text, listing, one_line
from grader.results.folder import ResultsFolder

_NUMBER = re.compile(r"[-+]?(\d{1,6}([.,]\d{0,2}0{0,6})?|[.,]\d{1,2})", re.ASCII)


def marker_name(given: str | None) -> str:
    if given and given.strip():
        return one_line(given.strip())
    try:
        return one_line(getpass.getuser())
    except (OSError, KeyError, ImportError):
        raise GraderError(
            "Your login name is unknown. Say who is marking with --as NAME."
        ) from None


def read_number(text: str, what: str = "A mark") -> Decimal:
    """Read a number that has a decimal point or a decimal comma."""
    spelt = text.strip().replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(spelt):
        raise GraderError(
            f"{what} must be a number with at most two decimal places, not “{clip(text, 40)}”."
        )
    return Decimal(spelt.replace(",", ".")) + 0  # Adding turns -0 into 0.


def places(folder: ResultsFolder) -> dict[str, tuple[str, str]]:
    return {
        f"{question}.{name}": (question, name)
        for question, details in folder.rubric.questions.items()
        for name in details.criteria
    }


def find_place(folder: ResultsFolder, text: str) -> tuple[str, str]:
    """Find a criterion from "question.criterion", or from its name if no other has that.

    A question's own name will do too, if it has only one criterion.
    """
    known = places(folder)
    if text in known:
        return known[text]
    found = [full for full, place in known.items() if _fold(text) in (_fold(full), _fold(place[1]))]
    found = found or [full for full, place in known.items() if _fold(text) == _fold(place[0])]
    if len(found) == 1:
        return known[found[0]]
    if found:
        raise GraderError(f"“{text}” could be {listing(found, 'or')}. Write it in full.")
    raise GraderError(f"The rubric has no criterion “{text}”. It has {listing(known)}.")


def find_item(wordings: Mapping[str, str], text: str) -> str:
    """Return the id of the item that `text` names, by its wording or its number in the list."""
    for item, wording in sorted(wordings.items(), key=lambda pair: pair[1] != text):
        if _fold(wording) == _fold(text):
            return item
    numbered = {str(number): item for number, item in enumerate(wordings, 1)}
    if text.strip() in numbered:
        return numbered[text.strip()]
    choices = listing(f"{number} “{wordings[item]}”" for number, item in numbered.items())
    raise GraderError(f"There is no item “{text}”. This criterion has {choices or 'none'}.")


class StudentFinder:
    """This finds a student by id, or by a name, partner or identifier that nobody else has."""

    def __init__(self, folder: ResultsFolder) -> None:
        self._folder = folder

    def find(self, text: str) -> str:
        if text and self._folder.record_path(text).is_file():
            return text
        found = sorted(self._known_as.get(_fold(text), ()))
        if len(found) == 1:
            return found[0]
        if found:
            raise GraderError(f"“{text}” could be {listing(found, 'or')}. Give the id.")
        near = difflib.get_close_matches(_fold(text), self._known_as, 1)
        hint = (
            f"Did you mean {min(self._known_as[near[0]])}?" if near else "See grades.csv for ids."
        )
        raise GraderError(f"There is no student “{clip(text, 80)}”. {hint}")

    @cached_property
    def _known_as(self) -> dict[str, set[str]]:
        known = defaultdict(set)
        for record in self._folder.records():
            for member in (record.student, *record.student.partners):
                # grades.csv guards an id that looks like a formula, and may come back so.
                for name in filter(None, (member.id, csv_text(member.id), member.name)):
                    known[_fold(name)].add(record.student.id)
                for name in filter(None, member.identifiers.values()):
                    known[_fold(name)].add(record.student.id)
        return dict(known)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()
