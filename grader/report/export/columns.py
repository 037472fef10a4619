"""Each site's gradebook: which column takes the grades, and what it is out of."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.text import clip, listing
from grader.intake.matching import squash
from grader.intake.tables import Table


class Layout(NamedTuple):
    """`heading` fits a column of grades, and has its title as its first group.

    A gradebook must have one of the columns in `keys`. `source` is where the site offers it.
    """

    title: str
    keys: tuple[str, ...]
    heading: re.Pattern[str]
    source: str


LAYOUTS = {
    "canvas": Layout(
        "Canvas",
        ("canvas_id",),
        re.compile(r"(.+) \([0-9]+\)"),
        "Grades, Export, which has the columns Student, ID and Section",
    ),
    "moodle": Layout(
        "Moodle",
        ("moodle_participant", "email"),
        re.compile(r"(Grade)", re.IGNORECASE),
        "the assignment's Download grading worksheet, in English, which has the columns "
        "Identifier and Grade",
    ),
    "blackboard": Layout(
        "Blackboard",
        ("username",),
        re.compile(r"(.+?) ?(?:\[Total Pts: (?!up to)[^\]]*\] ?(?:\|[0-9]+)?|(?<!\] )\|[0-9]+)"),
        "the Grade Centre's download, which has a Username column",
    ),
    "brightspace": Layout(
        "Brightspace",
        ("student_number", "username"),
        re.compile(r"(.+?) Points Grade\b.*", re.IGNORECASE),
        "Grades, Export, with points and an OrgDefinedId or Username column",
    ),
    "csv": Layout(
        "CSV",
        ("id", "username", "login", "email", "student_number", "name", "last_name"),
        re.compile(r"(score|grade|marks?|points)", re.IGNORECASE),
        "a file with a header row that has id, username, email, student number or name",
    ),
}
_NUMBER = re.compile(r"-?[0-9]{0,12}[.,]?[0-9]{1,20}([eE][+-]?[0-9]{1,2})?")
_GROUPED = re.compile(r"[0-9]{1,3}(,[0-9]{3})+\.[0-9]+|[0-9]{1,3}(\.[0-9]{3})+,[0-9]+")
_MAXIMUM_IN_HEADING = re.compile(r"(?:\[Total Pts: |Max ?Points: ?)([0-9.,]+)", re.IGNORECASE)
_MAXIMUM_COLUMNS = ("maximumgrade", "maxscore")
_READ_ONLY = "(read only)"


def number(text: str) -> Decimal | None:
    """With a decimal point or a decimal comma."""
    text = unicodedata.normalize("NFKC", text).strip().lstrip("'")
    if _GROUPED.fullmatch(text):
        text = text.replace("," if text.rfind(".") > text.rfind(",") else ".", "")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def choose_column(
    table: Table, site: str, wanted: str | None, likely: Sequence[str], reserved: set[int]
) -> int | None:
    """None if a plain CSV has no such column yet. `likely` are titles to prefer, in order."""
    maxima = _points_possible(table)
    open_to_us = {
        at: heading
        for at, heading in enumerate(table.header)
        if heading and at not in reserved and maxima.get(at) != _READ_ONLY
    }
    titles = {
        at: found[1]
        for at, heading in open_to_us.items()
        if (found := LAYOUTS[site].heading.fullmatch(heading))
    }

    def called(name: str) -> list[int]:
        name = " ".join(name.split()).casefold()
        exact = [at for at, heading in open_to_us.items() if heading.casefold() == name]
        return exact or [at for at, title in titles.items() if title.casefold() == name]

    if wanted is not None:
        fitting = called(wanted)
    else:
        fitting = next(filter(None, map(called, likely)), list(titles))
    if len(fitting) == 1:
        return fitting[0]
    if site == "csv" and not fitting:
        if wanted and squash(wanted) in (squash(table.header[at]) for at in reserved):
            raise GraderError(f"{table.name}: “{wanted}” says who a student is. Change --column.")
        return None
    choices = clip(listing((f"“{open_to_us[at]}”" for at in fitting or titles), "or"), 1000)
    if fitting:
        raise GraderError(f"{table.name}: the grades could go in {choices}. Choose with --column.")
    lacking = f"no column “{wanted}”" if wanted else "no column for an assignment's grades"
    remedy = (
        f"Give --column {choices}."
        if titles
        else f"Make the assignment in {LAYOUTS[site].title} and download the gradebook again, or "
        "name a column with --column."
    )
    raise GraderError(f"{table.name}: has {lacking}. {remedy}")


def stated_maximum(table: Table, column: int) -> str:
    """As the gradebook writes it; empty if it does not."""
    if found := _MAXIMUM_IN_HEADING.search(table.header[column]):
        return found[1]
    for at, heading in enumerate(table.header):
        if squash(heading) in _MAXIMUM_COLUMNS:
            return next((row.cell(at) for row in table.body if row.cell(at)), "")
    return _points_possible(table).get(column, "")


def _points_possible(table: Table) -> dict[int, str]:
    for row in table.body:
        if any(cell.casefold().split() == ["points", "possible"] for cell in row.cells):
            return {at: row.cell(at) for at in range(len(row.cells))}
    return {}
