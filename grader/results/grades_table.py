"""This module writes `grades.csv`, and tells what a person has typed into it since.

Each row ends with a note of what its cells held when it was written. So any copy of the file,
however old or however sorted, shows which of its cells were changed.
"""

import logging
from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from grader.common.errors import GraderError
from grader.common.files import write_file
from grader.common.record import Provenance
from grader.common.results import RESULTS_FORMAT, Results, SubmissionResult
from grader.common.text import csv_lines, csv_text, marks_text
from grader.intake.tables import TableFile, read_table
from grader.results.folder import ResultsFolder, read_stored, typed_marks_alarm
from grader.results.written import WrittenFiles, unused_path
from grader.rubric.model import Rubric

GRADES_FORMAT = 1
TOTALS = ("score", "max_score", "pending", "late_penalty", "final_score")
AS_WRITTEN = "as_written"
_NOT_FOR_MARKS = ("id", "name", "format", AS_WRITTEN)
# No question can have this name, so it cannot be taken for a column.
_WORK = "~work"


class WrittenRow:
    """This reads from a row's last cell what the row held when grader wrote it."""

    def __init__(self, note: str) -> None:
        self._cells = dict(parse_qsl(note))

    def cell(self, column: str) -> str:
        return self._cells.get(column, "")

    def was_changed(self, column: str, text: str) -> bool:
        return not _same_mark(text, self.cell(column))

    def is_about(self, provenance: Provenance) -> bool:
        """Return whether the row was written for the files that `provenance` was graded on."""
        return _short_hash(provenance) in self.cell(_WORK).split()


def _same_mark(text: str, other: str) -> bool:
    """Return whether two cells agree, though a spreadsheet may have written 2.5 as 2,50."""
    try:
        return text == other or Decimal(text.replace(",", ".")) == Decimal(other)
    except InvalidOperation:
        return False


def header_line(rubric: Rubric, questions: Sequence[str]) -> bytes:
    columns = ["id", "name", *TOTALS]
    for question in questions:
        columns += [question, *(f"{question}.{n}" for n in rubric.questions[question].criteria)]
    # Without the byte-order mark, Excel misreads accented names.
    return csv_lines([map(csv_text, [*columns, "flags", "format", AS_WRITTEN])]).encode("utf-8-sig")


def row_line(result: SubmissionResult) -> bytes:
    cells = _cells(result)
    row = [csv_text(result.id), csv_text(result.name), *(text for _, text in cells)]
    return csv_lines([[*row, str(GRADES_FORMAT), _note(result, cells)]]).encode()


def _cells(result: SubmissionResult) -> list[tuple[str, str]]:
    """Return each column's name and text. A mark that waits for a person is blank, not zero."""
    cells = [(total, marks_text(getattr(result, total))) for total in TOTALS]
    for name, question in result.questions.items():
        cells.append((name, marks_text(question.score)))
        cells += [
            (f"{name}.{key}", "" if criterion.verdict.held else marks_text(criterion.score))
            for key, criterion in question.criteria.items()
        ]
    return [*cells, ("flags", " ".join(dict.fromkeys(flag.kind for flag in result.flags)))]


def _note(result: SubmissionResult, cells: list[tuple[str, str]]) -> str:
    provenances = filter(None, (question.provenance for question in result.questions.values()))
    work = " ".join(dict.fromkeys(map(_short_hash, provenances)))
    return urlencode(
        [(column, text) for column, text in dict(cells).items() if text] + [(_WORK, work)]
    )


def _short_hash(provenance: Provenance) -> str:
    return provenance.submission[:8]


def is_edited(folder: ResultsFolder) -> bool:
    """Return whether a person has typed into the folder's `grades.csv`. Saving it is no edit."""
    if not folder.grades_csv.is_file():
        return False
    try:
        file = TableFile.read(folder.grades_csv, "--results")
        table = read_table(file, lambda heading: heading in ("id", AS_WRITTEN, *TOTALS))
        notes = {} if AS_WRITTEN in table.header or not table.body else _notes_from_json(folder)
    except GraderError:
        return True
    for row in table.body:
        cells = {column: row.cell(at) for at, column in enumerate(table.header)}
        note = cells.get(AS_WRITTEN) or notes.get(row.cell(0), "")
        if "".join(row.cells[len(table.header) :]).strip() or _differs(cells, WrittenRow(note)):
            return True
    return False


def _differs(cells: Mapping[str, str], written: WrittenRow) -> bool:
    return any(
        written.was_changed(column, text)
        for column, text in cells.items()
        if column not in _NOT_FOR_MARKS
    )


def _notes_from_json(folder: ResultsFolder) -> dict[str, str]:
    """Work out each row's note from `results.json`, for a table that has no such column."""
    results = read_stored(folder.results_json, Results, RESULTS_FORMAT)
    return {csv_text(result.id): _note(result, _cells(result)) for result in results.submissions}


def keep_if_edited(folder: ResultsFolder, written: WrittenFiles) -> None:
    """Copy an edited `grades.csv` to a name of its own, before it is written again."""
    if not is_edited(folder):
        # No mark was typed, so nothing waits. A name or the order of the rows may have changed.
        written.keep_if_changed(folder.grades_csv, "saved")
        return
    content = folder.grades_csv.read_bytes()
    if not any(path.read_bytes() == content for path in folder.edited_tables()):
        path = unused_path(folder.grades_csv, "edited")
        write_file(path, content)
        # Many commands write the reports, and each of them must say this.
        logging.getLogger(__name__).warning(typed_marks_alarm(path))


def note_imported(folder: ResultsFolder, table: Path) -> None:
    """Rename an edited table in the folder once its marks are in, so that it blocks nothing."""
    own = [*folder.edited_tables(), *([folder.grades_csv] if is_edited(folder) else [])]
    content = table.read_bytes() if own else b""
    for path in own:
        if path.read_bytes() == content:
            path.replace(unused_path(folder.grades_csv, "imported"))
