"""This module reads CSV files as people and sites save them, and can change one cell alone."""

import csv
import io
import re
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.text import Decoded, decoded
from grader.intake.tree import MEGABYTE

_TABLE_BYTES = 50 * MEGABYTE
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 20


class TableFile(NamedTuple):
    name: str
    content: bytes

    @classmethod
    def read(cls, path: Path, flag: str) -> "TableFile":
        """Read the file at `path`. An error names `flag`, the option that gave the path."""
        try:
            with path.open("rb") as stream:
                return cls(str(path), stream.read(_TABLE_BYTES + 1))
        except OSError as error:
            raise GraderError(f"{path}: cannot be read: {error.strerror}. Check {flag}.") from None


@dataclass(frozen=True)
class TableRow:
    """This is one row of a CSV file.

    `text` is the row as the file has it, with its line ending. `line` counts from 1.
    """

    line: int
    text: str
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""


@dataclass(frozen=True)
class CsvTable:
    """This is a CSV file, with the place of its header.

    `rows` are all of the file's. `header_at` is None if none of them names a known column.
    """

    name: str
    saved: Decoded
    separator: str
    rows: list[TableRow]
    header_at: int | None

    @cached_property
    def header(self) -> list[str]:
        cells = [] if self.header_at is None else self.rows[self.header_at].cells
        return [" ".join(cell.split()) for cell in cells]

    @cached_property
    def body(self) -> list[TableRow]:
        """Return the rows below the header, without empty ones and repeats of the header."""
        start = 0 if self.header_at is None else self.header_at + 1
        header = self.rows[start - 1].cells if start else None
        return [
            row for row in self.rows[start:] if "".join(row.cells).strip() and row.cells != header
        ]

    def with_cells(
        self, column: int, by_line: Mapping[int, str], only: Container[int] | None = None
    ) -> bytes:
        """Return the file, or `only` some columns, with these cells changed and no other byte."""
        rows = (self._changed(row, column, by_line.get(row.line), only) for row in self.rows)
        return self.saved.encode("".join(rows))

    def _changed(
        self, row: TableRow, column: int, value: str | None, only: Container[int] | None
    ) -> str:
        content = row.text.rstrip("\r\n")
        separator = re.escape(self.separator)
        field = re.compile(f'( *"(?:[^"]|"")*"[^{separator}]*|[^{separator}]*){separator}')
        fields = field.findall(content + self.separator)
        if value is not None:
            fields += [""] * (column + 1 - len(fields))
            if self.separator in value or '"' in value or fields[column].startswith('"'):
                value = '"' + value.replace('"', '""') + '"'
            fields[column] = value
        kept = (field for at, field in enumerate(fields) if only is None or at in only)
        return self.separator.join(kept) + row.text[len(content) :]


def read_table(file: TableFile, is_known_column: Callable[[str], bool]) -> CsvTable:
    """Read a table with the separator and header row that give the most known columns."""
    name, content = file
    if len(content) > _TABLE_BYTES:
        raise GraderError(
            f"{name}: is past the limit of {_TABLE_BYTES // MEGABYTE} MB for a table. Check that "
            "it is the right file."
        )
    if content.startswith(_WORKBOOKS):
        raise GraderError(f"{name}: is a spreadsheet's own format. Save it as CSV.")
    saved = decoded(content)
    # Before Python 3.11, the csv module refuses a NUL.
    text = saved.text.replace("\0", "")
    best, separator, header_at = 0, ",", None
    for candidate in _SEPARATORS:
        with suppress(GraderError):
            for number, row in enumerate(islice(_rows(name, text, candidate), _ROWS_ABOVE_HEADER)):
                known = sum(map(is_known_column, row.cells))
                if known > best:
                    best, separator, header_at = known, candidate, number
    return CsvTable(name, saved, separator, list(_rows(name, text, separator)), header_at)


def _rows(name: str, text: str, separator: str) -> Iterator[TableRow]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            taken.append(line)
            yield line
        taken.append("")

    reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader(lines()):
            if len(taken) > 1:
                # A stray quotation mark would swallow rows, up to the next one or the file's end.
                next(reader(taken, strict=True))
            yield TableRow(line, "".join(taken), cells)
            line += len(taken)
            taken.clear()
    except csv.Error:
        raise GraderError(
            f"{name}: line {line} opens a quotation mark that is never closed. Mend it, or save "
            "the file again as CSV."
        ) from None
