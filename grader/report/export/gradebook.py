"""A gradebook, opened at the one column that is to be filled in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from grader.common.errors import GraderError
from grader.common.text import csv_text, marks_text
from grader.intake.matching import squash
from grader.intake.people import Person, columns, people, read_people_table
from grader.intake.tables import Row, Table
from grader.report.export.columns import LAYOUTS, choose_column, number, stated_maximum

# What sites write where there is no grade yet. Blackboard may add an earlier attempt's grade.
_UNGRADED = re.compile(
    r"-?|(?:needs (?:grading|marking)|in progress|ready to (?:grade|mark))(?: ?\((.*)\))?",
    re.IGNORECASE,
)
_DECIMAL_MARK = re.compile(r"[0-9]+([.,])[0-9]+")
_NEW_COLUMN = "score"


@dataclass(frozen=True)
class Gradebook:
    """`column` is past the table's last where a plain CSV is given a new one."""

    table: Table
    people: list[Person]
    column: int
    heading: str

    @classmethod
    def read(
        cls, name: str, content: bytes, site: str, wanted: str | None, likely: Sequence[str]
    ) -> "Gradebook":
        table = read_people_table(name, content)
        where = columns(table)
        layout = LAYOUTS[site]
        if where.keys().isdisjoint(layout.keys):
            raise GraderError(f"{name}: is not a {layout.title} gradebook. Use {layout.source}.")
        listed = list(people(table, where))
        if not listed:
            raise GraderError(f"{name}: lists no students. Download it again with the whole class.")
        column = choose_column(table, site, wanted, likely, set(where.values()))
        if column is None:
            width = max(len(row.cells) for row in table.rows)
            return cls(table, listed, width, wanted or _NEW_COLUMN)
        for row in table.body:
            if any(cell.strip() for cell in row.cells[len(table.header) :]):
                raise GraderError(
                    f"{name}: line {row.line} has more cells than the header, so its grade could "
                    "land in the wrong one. Mend the line, or download the file again."
                )
        return cls(table, listed, column, table.header[column])

    @property
    def maximum(self) -> Decimal | None:
        return number(self._stated_maximum)

    def grade(self, row: Row) -> Decimal | None:
        cell = row.cell(self.column)
        ungraded = _UNGRADED.fullmatch(cell)
        return number((ungraded[1] or "") if ungraded else cell)

    def why_closed(self, row: Row) -> str:
        """Any word may be an excusal in the site's language, so no word is ever replaced."""
        cell = row.cell(self.column)
        if number(cell) is None and not _UNGRADED.fullmatch(cell):
            return f"the gradebook says “{cell}”"
        if self._lock_column is not None and row.cell(self._lock_column).casefold() == "no":
            return "the grade is locked"
        return ""

    def filled(self, grades: Mapping[int, Decimal]) -> bytes:
        """`grades` are by the line that a row starts on."""
        mark = self._decimal_mark()
        cells = {line: marks_text(grade).replace(".", mark) for line, grade in grades.items()}
        if self._is_new:
            header = self.table.rows[self.table.header_at or 0]
            blank = dict.fromkeys((row.line for row in self.table.body), "")
            cells = {**blank, **cells, header.line: csv_text(self.heading)}
        return self.table.with_cells(self.column, cells)

    def lines_with_formulas(self) -> list[int]:
        return [row.line for row in self.table.body if any(map(_is_formula, row.cells))]

    @property
    def _is_new(self) -> bool:
        return self.column >= len(self.table.header)

    @cached_property
    def _stated_maximum(self) -> str:
        return "" if self._is_new else stated_maximum(self.table, self.column)

    @cached_property
    def _lock_column(self) -> int | None:
        headings = [squash(heading) for heading in self.table.header]
        return headings.index("gradecanbechanged") if "gradecanbechanged" in headings else None

    def _decimal_mark(self) -> str:
        """That of the file's own numbers. With none, semicolons go with decimal commas."""
        own = [self._stated_maximum, *(row.cell(self.column) for row in self.table.body)]
        others = [cell for row in self.table.body for cell in row.cells]
        for cell in own + others:
            if found := _DECIMAL_MARK.fullmatch(cell):
                return found[1]
        return "," if self.table.separator == ";" else "."


def _is_formula(cell: str) -> bool:
    cell = cell.strip()
    return len(cell) > 1 and csv_text(cell[0]).startswith("'") and number(cell) is None
