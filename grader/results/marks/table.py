"""This module reads marks from a CSV file.

It may have a row for each mark, or a row for each student as `grades.csv` does.
"""

import csv
import io
import logging
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.text import clip, listing, log_line, marks_text, one_line
from grader.extract.formats import decode, foreign_format
from grader.results.grades_table import AS_WRITTEN, TOTALS, WrittenRow
from grader.results.marks.database import MarksFile
from grader.results.marks.history import describe
from grader.results.marks.marker import Proposal, Target, combined_error, tidy
from grader.results.marks.model import Change, Key, Mark, agree
from grader.results.marks.names import StudentFinder, find_item, find_place, places, read_number
from grader.results.marks.sheet import MarkSheet
from grader.results.marks.standing import Slot

LARGEST_BYTES = 32 * 2**20
_HEADINGS = {
    "student": ("id", "student", "student_id", "username", "email", "name"),
    "question": ("question",),
    "criterion": ("criterion",),
    "score": ("score", "mark", "marks", "points"),
    "items": ("items",),
    "comment": ("comment", "comments", "reason"),
}
_OTHER_COLUMNS_OF_GRADES = ("id", "name", *TOTALS, "flags", "format", AS_WRITTEN)
_EXCEL_SEPARATOR = re.compile(r'"?sep=(.)"?\r?\n')
_EXAMPLE = "Start the file with the line: id,criterion,score,comment"
_IMPORTED = "Imported "

# What the history calls an import, and one change that it made.
_Import = tuple[str, Change]


@dataclass(frozen=True)
class _AskedMark:
    """This is one mark that a table asks for. `written` is its row as `grades.csv` first had it."""

    line: int
    student: str
    criterion: str
    score: str
    items: str
    comment: str
    from_column: bool = False
    written: WrittenRow | None = None


def read_marks(path: Path, sheet: MarkSheet, reason: str = "") -> list[tuple[Target, Proposal]]:
    """Read every mark that the file sets. One bad row refuses it all; blank cells set nothing."""
    students = StudentFinder(sheet.folder)
    found: dict[Target, tuple[int, Proposal]] = {}
    outdated: list[str] = []
    problems, imported = [], _imported_before(sheet)
    for asked in _asked_marks(path, sheet):
        try:
            target = Target(
                students.find(asked.student), *find_place(sheet.folder, asked.criterion)
            )
            proposal = _proposal(asked, target, sheet, reason)
            imports = () if asked.from_column else imported.get(target.key, ())
            earlier = proposal and _import_of_row(path, proposal, imports)
            if proposal and earlier and _is_outdated(proposal, earlier, sheet):
                outdated.append(str(asked.line))
            elif proposal and found.setdefault(target, (asked.line, proposal))[1] != proposal:
                raise GraderError(f"Line {found[target][0]} sets this mark differently. Keep one.")
        except GraderError as error:
            problems.append(f"{path}, line {asked.line}: {error}")
    if problems:
        raise combined_error(problems)
    if outdated:
        lines = clip(listing(outdated), 200)
        words = "is as it was imported before, so the mark that was given since stands"
        logging.getLogger(__name__).warning(log_line(f"{path}: line {lines} {words}."))
    return [
        (replace(target, origin=f"{path}, line {line}: "), proposal)
        for target, (line, proposal) in found.items()
    ]


def import_summary(path: Path) -> str:
    """Return what the history calls the import of this file."""
    return _IMPORTED + one_line(path.name)


def _imported_before(sheet: MarkSheet) -> dict[Key, list[_Import]]:
    """Return the imports that changed each mark and were not undone, the latest first."""
    imports: dict[Key, list[_Import]] = {}
    with MarksFile.of(sheet.folder).reading() as reader:
        for action in reader.actions():
            if action.summary.startswith(_IMPORTED) and not action.undone:
                for change in reader.changes_in(action.id):
                    imports.setdefault(change.key, []).append((action.summary, change))
    return imports


def _import_of_row(path: Path, proposal: Proposal, imports: Sequence[_Import]) -> Change | None:
    """Return what a row last set: under this file's name, or else just as it is under another."""
    by_name = (change for summary, change in imports if summary == import_summary(path))
    by_content = (change for _, change in imports if _asks_for(proposal, change.value))
    return next(by_name, None) or next(by_content, None)


def _is_outdated(proposal: Proposal, imported: Change, sheet: MarkSheet) -> bool:
    """Return whether a row is as it was last imported, though its mark has been changed since.

    If the row has changed too, it is refused.
    """
    latest = sheet.latest(imported.key) or imported
    if agree(imported.value, latest.value) or _asks_for(proposal, latest.value):
        return False
    if _asks_for(proposal, imported.value):
        return True
    raise GraderError(
        f"This row has changed since it was last imported, but so has the mark: {latest.by} made "
        f"it {describe(latest, sheet)}. Delete the row, and if it is right, use `grader mark`."
    )


def _asks_for(proposal: Proposal, mark: object) -> bool:
    """Return whether a mark already has all that is proposed."""
    return isinstance(mark, Mark) and (
        proposal.score in (None, mark.score)
        and set(proposal.items or mark.items) == set(mark.items)
        and {*map(tidy, proposal.comments or ())} <= set(mark.comments)
    )


def _proposal(asked: _AskedMark, target: Target, sheet: MarkSheet, reason: str) -> Proposal | None:
    score = read_number(asked.score) if asked.score else None
    slot = sheet.slot_at(target.key) if asked.from_column else None
    if slot and score == slot.current_score:
        if not (slot.mark and asked.comment):
            return None
    elif slot and asked.written and not asked.written.was_changed(slot.key.place, asked.score):
        return None  # The copy is older than the mark, and nobody typed in this cell.
    elif slot:
        _refuse_conflict(asked, slot)
    wordings = sheet.wordings(target.question, target.criterion)
    named = [asked.items] if asked.items in wordings.values() else asked.items.split(";")
    items = tuple(find_item(wordings, text) for text in named if text.strip())
    comment = asked.comment or reason
    return Proposal(score, items or None, (comment,) if comment else None)


def _refuse_conflict(asked: _AskedMark, slot: Slot) -> None:
    """Refuse a typed mark if the results or the student's work changed after the copy was made."""
    place, written = slot.key.place, asked.written
    now = "" if slot.current_score is None else marks_text(slot.current_score)
    graded = slot.record.assessments.get(slot.key.question)
    by = f" by {slot.mark.by}" if slot.mark else ""
    if written is None:
        conflict = slot.mark and now and f"it has already been marked {now}{by}"
    elif graded and not written.is_about(graded.provenance):
        conflict = "the student has handed in other work since the copy was made"
    elif written.was_changed(place, now):
        conflict = f"since the copy was made, it has become {now or 'pending'}{by}"
    else:
        conflict = ""
    if conflict:
        command = shlex.join(["grader", "mark", slot.key.student, place, asked.score])
        raise GraderError(
            f"{place} of {slot.key.student} is {asked.score} here, but {conflict}. Empty this "
            f"cell, and if {asked.score} is right, run `{command}`."
        )


def _refuse_typed_totals(
    where: str, cells: dict[str, str], written: WrittenRow, sheet: MarkSheet
) -> None:
    """Refuse a row in which only a total was changed, since that mark would be lost unseen."""
    changed = [name for name, text in cells.items() if text and written.was_changed(name, text)]
    totals = [name for name in changed if name in (*TOTALS, *sheet.folder.rubric.questions)]
    if totals and places(sheet.folder).keys().isdisjoint(changed):
        raise GraderError(
            f"{where}: {listing(totals)} was changed, but a total is worked out from the criteria. "
            "Type the mark in a criterion's column instead. Nothing was marked."
        )


def _asked_marks(path: Path, sheet: MarkSheet) -> Iterator[_AskedMark]:
    rows = _rows(path)
    header = next(rows, (0, []))[1]
    headings = [cell.casefold().replace(" ", "_") for cell in header]
    in_full = {full.casefold(): full for full in places(sheet.folder)}
    known = in_full | {name.casefold(): name for _, name in places(sheet.folder).values()}
    if in_full.keys() & set(headings):
        # The other columns of grades.csv set nothing, whatever else goes by their names.
        known = {name: known[name] for name in known.keys() - set(_OTHER_COLUMNS_OF_GRADES)}
        totals = {name.casefold() for name in sheet.folder.rubric.questions} - {"id"}
        headings = ["" if heading in totals else heading for heading in headings]
    column = {
        role: next((headings.index(name) for name in names if name in headings), -1)
        for role, names in _HEADINGS.items()
    }
    wide = {at: known[heading] for at, heading in enumerate(headings) if heading in known}
    if column["student"] < 0:
        raise GraderError(f"{path}: has no `id` column. {_EXAMPLE}")
    if column["criterion"] < 0 and not wide:
        raise GraderError(f"{path}: has no `criterion` column, nor one named for one. {_EXAMPLE}")
    if column["criterion"] >= 0 and max(column["score"], column["items"]) < 0:
        raise GraderError(f"{path}: has no `score` column. {_EXAMPLE}")

    for line, cells in rows:
        if any(cells[len(headings) :]):
            raise GraderError(
                f"{path}, line {line}: has more cells than there are headings. "
                "Put quotes round any cell that holds the separator."
            )
        cells += [""] * (len(headings) - len(cells))
        row = {role: cells[at] if at >= 0 else "" for role, at in column.items()}
        student, comment = row["student"], row["comment"]
        if column["criterion"] < 0:
            by_heading = dict(zip(header, cells, strict=False))
            written = WrittenRow(note) if (note := by_heading.get(AS_WRITTEN)) else None
            if written:
                _refuse_typed_totals(f"{path}, line {line}", by_heading, written, sheet)
            for at, criterion in wide.items():
                if cells[at]:
                    yield _AskedMark(
                        line, student, criterion, cells[at], "", comment, True, written
                    )
        elif row["score"] or row["items"] or comment:
            criterion = ".".join(filter(None, (row["question"], row["criterion"])))
            yield _AskedMark(line, student, criterion, row["score"], row["items"], comment)


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    try:
        with path.open("rb") as stream:
            data = stream.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise GraderError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > LARGEST_BYTES:
        raise GraderError(f"{path}: is over {LARGEST_BYTES >> 20} MB. Split it.")
    if description := foreign_format(data):
        raise GraderError(f"{path}: is {description}. Save it as CSV.")
    text = decode(data)
    if declared := _EXCEL_SEPARATOR.match(text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = max(",;\t", key=re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0].count)
    # Strict, or a quote that is never closed would swallow the later rows in silence.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise GraderError(f"{path}, line {reader.line_num}: {error}. Check the quotes.") from None
