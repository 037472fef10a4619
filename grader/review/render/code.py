"""This module renders code as numbered, highlighted lines, and marks those that failed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from grader.common.program import Piece, Position
from grader.common.record import QuestionRecord, Verdict
from grader.common.text import clip
from grader.extract import read_documents

_WIDEST_LINE = 400
_DEEPEST = 5
_MOST_LINES = 1_500
_LONGEST_TO_COLOUR = 60_000
_AROUND_A_FAILURE = 15
_AT_A_LINE = (Verdict.EXCEPTION, Verdict.SYNTAX_ERROR)


@dataclass(frozen=True)
class ShownLine:
    """This is one line of code, which wraps to the right of its `depth`.

    `failed` names the criteria that failed here.
    """

    position: Position
    markup: Markup
    failed: tuple[str, ...]
    after_gap: bool
    depth: int


@dataclass
class NumberedCode:
    """This has the lines of one cell or script.

    `omitted` counts those that there was no room for.
    """

    file: str
    cell: int | None
    ran: bool
    lines: list[ShownLine] = field(default_factory=list)
    omitted: int = 0


def highlight_lines(source: str) -> list[Markup]:
    """Return each line of `source` as highlighted HTML."""
    lines = [clip(line, _WIDEST_LINE) for line in source.split("\n")]
    text = "\n".join(lines) + "\n"
    if len(text) > _LONGEST_TO_COLOUR:
        return [escape(line) for line in lines]
    markup = highlight(text, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in markup.split("\n")[: len(lines)]]


def listings(
    question_record: QuestionRecord,
    files: Callable[[], Mapping[str, bytes]],
    shown: Callable[[str], str],
) -> list[NumberedCode]:
    """Return the code that ran, and the lines round a failure in code that could not."""
    failures = _failures(question_record)
    found = number_lines(question_record.code, failures, shown, ran=True)
    seen = {line.position for listing in found for line in listing.lines}
    if unseen := [position for position in failures if position not in seen]:
        found = number_lines(_around(unseen, files()), failures, shown, ran=False) + found
    return found


def _failures(question_record: QuestionRecord) -> dict[Position, list[str]]:
    failures: dict[Position, list[str]] = {}
    for name, finding in question_record.findings.items():
        verdict, position = finding.verdict, finding.position
        passed_or_prose = verdict is Verdict.PASSED or verdict.held or finding.written
        at_a_line = verdict in _AT_A_LINE or position != question_record.definition
        if position and at_a_line and not passed_or_prose:
            failures.setdefault(position, []).append(name)
    return failures


def number_lines(
    pieces: Iterable[Piece],
    failures: Mapping[Position, list[str]],
    shown: Callable[[str], str],
    ran: bool,
) -> list[NumberedCode]:
    found: list[NumberedCode] = []
    room = _MOST_LINES
    for piece in pieces:
        file, cell = piece.origin.file, piece.origin.cell
        if not found or (found[-1].file, found[-1].cell) != (file, cell):
            found.append(NumberedCode(file, cell, ran))
        listing = found[-1]
        lines = piece.source.rstrip().split("\n")
        kept = lines[:room]
        room -= len(kept)
        listing.omitted += len(lines) - len(kept)
        for number, markup in enumerate(highlight_lines(shown("\n".join(kept))) if kept else (), 1):
            position = piece.position(number)
            gap = bool(listing.lines) and listing.lines[-1].position.line + 1 != position.line
            failed = tuple(failures.get(position, ()))
            text = kept[number - 1].expandtabs(4)
            depth = min((len(text) - len(text.lstrip())) // 4, _DEEPEST)
            listing.lines.append(ShownLine(position, markup, failed, gap, depth))
    return found


def _around(positions: Iterable[Position], files: Mapping[str, bytes]) -> list[Piece]:
    cells = [
        (document.file, cell)
        for document in read_documents(files).documents
        for cell in document.cells
    ]
    pieces = []
    for position in positions:
        for file, cell in cells:
            lines, at = cell.source.split("\n"), position.line - cell.first_line
            if (file, cell.number) == (position.file, position.cell) and 0 <= at <= len(lines):
                start = max(0, at - _AROUND_A_FAILURE)
                source = "\n".join(lines[start : at + _AROUND_A_FAILURE])
                pieces.append(Piece(source, Position(file, cell.number, cell.first_line + start)))
    return pieces
