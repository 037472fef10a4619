"""This module opens a site's gradebook, and finds the one column that is to be filled in."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.text import clip, csv_text, listing, marks_text
from grader.intake.matching import squash
from grader.intake.people import Person, columns, people, read_people_table, worksheet_grades
from grader.intake.tables import CsvTable, TableFile, TableRow


class GradebookForm(NamedTuple):
    """A form says how to recognise one site's gradebook.

    `heading` fits a column of grades, and has its title as its first group. A gradebook must have
    one of the columns in `keys`. `source` is where the site offers it.
    """

    title: str
    keys: tuple[str, ...]
    heading: re.Pattern[str]
    source: str


LAYOUTS = {
    "canvas": GradebookForm(
        "Canvas",
        ("canvas_id",),
        re.compile(r"(.+) \([0-9]+\)"),
        "Grades, Export, which has the columns Student, ID and Section",
    ),
    "moodle": GradebookForm(
        "Moodle",
        ("moodle_participant", "email"),
        re.compile(r"(Grade)(?: \(.*\))?", re.IGNORECASE),
        "the assignment's Download grading worksheet",
    ),
    "blackboard": GradebookForm(
        "Blackboard",
        ("username",),
        re.compile(r"(.+?) ?(?:\[Total Pts: (?!up to)[^\]]*\] ?(?:\|[0-9]+)?|(?<!\] )\|[0-9]+)"),
        "the Grade Centre's download, which has a Username column",
    ),
    "brightspace": GradebookForm(
        "Brightspace",
        ("student_number", "username"),
        re.compile(r"(.+?) Points Grade\b.*", re.IGNORECASE),
        "Grades, Export, with points and an OrgDefinedId or Username column",
    ),
    "csv": GradebookForm(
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
# What sites write where there is no grade yet. Blackboard may add an earlier attempt's grade.
_UNGRADED = re.compile(
    r"-?|(?:needs (?:grading|marking)|in progress|ready to (?:grade|mark))(?: ?\((.*)\))?",
    re.IGNORECASE,
)
_DECIMAL_MARK = re.compile(r"[0-9]+([.,])[0-9]+")
_NEW_COLUMN = "score"


def number(text: str) -> Decimal | None:
    """Read a number that has a decimal point or a decimal comma."""
    text = unicodedata.normalize("NFKC", text).strip().lstrip("'")
    if _GROUPED.fullmatch(text):
        text = text.replace("," if text.rfind(".") > text.rfind(",") else ".", "")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _choose_column(
    table: CsvTable, site: str, wanted: str | None, likely: Sequence[str], reserved: set[int]
) -> int | None:
    """Return the column for the grades, or None if a plain CSV has no such column yet.

    Unless one is `wanted`, its title must fit one of the `likely` titles, which are in order.
    """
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
    if site == "moodle" and (grades := worksheet_grades(table)) is not None:
        titles = {at: open_to_us[at].partition(" (")[0] for at in open_to_us.keys() & {grades}}

    def called(name: str) -> list[int]:
        name = " ".join(name.split()).casefold()
        exact = [at for at, heading in open_to_us.items() if heading.casefold() == name]
        return exact or [at for at, title in titles.items() if title.casefold() == name]

    def resembling(name: str) -> list[int]:
        return [at for at, title in titles.items() if _is_same_title(name, title)]

    def names_no_other(at: int) -> bool:
        """Return whether the assignment in a heading such as "Grade (Quiz)", if any, is ours."""
        named = open_to_us[at].partition(" (")[2].removesuffix(")")
        return not named or any(_is_same_title(title, named) for title in likely)

    if wanted is not None:
        fitting = called(wanted)
    else:
        # A worksheet is for one assignment, and a plain file's "score" names no other.
        untitled = [at for at in titles if site in ("moodle", "csv") and names_no_other(at)]
        fitting = next(filter(None, (*map(called, likely), *map(resembling, likely))), untitled)
    if len(fitting) == 1:
        return fitting[0]
    if site == "csv" and not fitting:
        if wanted and squash(wanted) in (squash(table.header[at]) for at in reserved):
            raise GraderError(f"{table.name}: “{wanted}” says who a student is. Change --column.")
        return None
    choices = clip(listing((f"“{open_to_us[at]}”" for at in fitting or titles), "or"), 1000)
    if fitting:
        raise GraderError(f"{table.name}: the grades could go in {choices}. Choose with --column.")
    sought = wanted or (likely[0] if likely and titles else "")
    lacking = f"no column “{sought}”" if sought else "no column for an assignment's grades"
    remedy = (
        f"If the grades belong in {choices}, choose it with --column."
        if titles
        else f"Make the assignment in {LAYOUTS[site].title} and download the gradebook again, or "
        "name a column with --column."
    )
    raise GraderError(f"{table.name}: has {lacking}. {remedy}")


def _is_same_title(ours: str, theirs: str) -> bool:
    """Return whether two titles are one, as "HW 01" and "hw1: Loops" are, but not "HW10"."""

    def words(title: str) -> list[str]:
        return [word.lstrip("0") for word in re.findall(r"[^\W\d_]+|\d+", title.casefold())]

    def without_subtitle(title: str) -> list[str]:
        return words(re.split(r":| [-–—] ", title)[0])

    return bool(words(ours)) and (
        words(ours) in (words(theirs), without_subtitle(theirs))
        or words(theirs) == without_subtitle(ours)
    )


def _points_possible(table: CsvTable) -> dict[int, str]:
    for row in table.body:
        if any(cell.casefold().split() == ["points", "possible"] for cell in row.cells):
            return {at: row.cell(at) for at in range(len(row.cells))}
    return {}


@dataclass(frozen=True)
class Gradebook:
    """A gradebook is a site's table, with the `column` that is to be filled in.

    Where a plain CSV is given a new column, that is past the table's last.
    """

    site: str
    table: CsvTable
    people: list[Person]
    column: int
    heading: str

    @classmethod
    def read(
        cls, file: TableFile, site: str, wanted: str | None, likely: Sequence[str] = ()
    ) -> "Gradebook":
        name, table = file.name, read_people_table(file)
        where = columns(table)
        layout = LAYOUTS[site]
        if where.keys().isdisjoint(layout.keys):
            raise GraderError(f"{name}: is not a {layout.title} gradebook. Use {layout.source}.")
        listed = list(people(table, where))
        if not listed:
            raise GraderError(f"{name}: lists no students. Download it again with the whole class.")
        column = _choose_column(table, site, wanted, likely, set(where.values()))
        if column is None:
            width = max(len(row.cells) for row in table.rows)
            return cls(site, table, listed, width, wanted or _NEW_COLUMN)
        for row in table.body:
            if any(cell.strip() for cell in row.cells[len(table.header) :]):
                raise GraderError(
                    f"{name}: line {row.line} has more cells than the header, so its grade could "
                    "land in the wrong one. Mend the line, or download the file again."
                )
        return cls(site, table, listed, column, table.header[column])

    @property
    def maximum(self) -> Decimal | None:
        return number(self._stated_maximum)

    def grade(self, row: TableRow) -> Decimal | None:
        cell = row.cell(self.column)
        ungraded = _UNGRADED.fullmatch(cell)
        return number((ungraded[1] or "") if ungraded else cell)

    def why_closed(self, row: TableRow) -> str:
        """Return why a row's grade must stay, if it must. Any word there may be an excusal."""
        cell = row.cell(self.column)
        if number(cell) is None and not _UNGRADED.fullmatch(cell):
            return f"the gradebook says “{cell}”"
        lock = self._headings.get("gradecanbechanged")
        if lock is not None and row.cell(lock).casefold() == "no":
            return "the grade is locked"
        return ""

    def filled(self, grades: Mapping[int, Decimal], emptied: Iterable[int] = ()) -> bytes:
        """Return the file to upload. `grades` and `emptied` go by the line that a row starts on."""
        mark = self._decimal_mark()
        cells = {line: marks_text(grade).replace(".", mark) for line, grade in grades.items()}
        cells |= dict.fromkeys(emptied, "")
        if self._is_new:
            header = self.table.rows[self.table.header_at or 0]
            blank = dict.fromkeys((row.line for row in self.table.body), "")
            cells = {**blank, **cells, header.line: csv_text(self.heading)}
        return self.table.with_cells(self.column, cells, self._columns_to_upload())

    def _columns_to_upload(self) -> set[int] | None:
        """Return the columns to keep in the upload, or None to keep them all.

        Canvas takes any other assignment's cell, however stale, for a change.
        """
        if self.site != "canvas":
            return None
        section = self._headings.get("section", -1)
        return {*range(section + 1), *columns(self.table).values(), self.column}

    def lines_with_formulas(self) -> list[int]:
        return [row.line for row in self.table.body if any(map(_is_formula, row.cells))]

    @property
    def _is_new(self) -> bool:
        return self.column >= len(self.table.header)

    @cached_property
    def _headings(self) -> dict[str, int]:
        """Return the place of the first column that has each heading."""
        return {squash(heading): at for at, heading in reversed([*enumerate(self.table.header)])}

    @cached_property
    def _stated_maximum(self) -> str:
        """Return the column's maximum as the gradebook writes it, or nothing if it gives none."""
        table, column = self.table, self.column
        if self._is_new:
            return ""
        if found := _MAXIMUM_IN_HEADING.search(self.heading):
            return found[1]
        for at, heading in enumerate(table.header):
            if squash(heading) in _MAXIMUM_COLUMNS:
                return next((row.cell(at) for row in table.body if row.cell(at)), "")
        if column == worksheet_grades(table):
            maxima = {row.cell(column + 1) for row in table.body} - {""}
            return maxima.pop() if len(maxima) == 1 else ""
        return _points_possible(table).get(column, "")

    def _decimal_mark(self) -> str:
        """Return the point or comma that the file's numbers use. Semicolons go with commas."""
        own = [self._stated_maximum, *(row.cell(self.column) for row in self.table.body)]
        others = [cell for row in self.table.body for cell in row.cells]
        for cell in own + others:
            if found := _DECIMAL_MARK.fullmatch(cell):
                return found[1]
        return "," if self.table.separator == ";" else "."


def _is_formula(cell: str) -> bool:
    """Return whether a spreadsheet would run this text. A leading apostrophe already stops that."""
    cell = cell.strip()
    return len(cell) > 1 and csv_text(cell[0]) == f"'{cell[0]}" and number(cell) is None
