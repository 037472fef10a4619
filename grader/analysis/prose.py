"""This module gathers the lines of a submission that a person may have written for a reader."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from grader.common.program import Position
from grader.extract import Cell, Document

# Comments and strings; nothing is parsed, because the cell may not be Python at all.
# An escaped quote opens no string, or a long run of them would be read again from each one.
_LEXEME = (
    r'(?s)#(?P<comment>[^\n]*)|(?P<quotes>"""|\'\'\')(?P<long>.*?)(?:(?P=quotes)|\Z)'
    r"""|"(?<!\\")(?P<double>(?:[^"\\\n]|\\.)*)"|'(?<!\\')(?P<single>(?:[^'\\\n]|\\.)*)'"""
)
_NOT_PROSE = r"(?i)!|\s*(?:%%(?: .*)?$|In ?\[|-\*-|coding[:=]|type:|noqa|pylint|@title|[-=#*_~ ]+$)"
_SENTENCE = (
    r"(?!(?:from|import|for|if|elif|while|return|def|class|with|assert"
    r"|raise)\b)[(*$]{0,3}(?:[A-Za-z]+[,:]? ){2}[A-Za-z]"
)
_BARE_BOUND = r"[(*$]{0,3}[OΘ0] ?\(.{1,20}\)"
_MOST_LINES = _LONGEST_LINE = 20_000
_PROSE_MAGIC = ("%%markdown", "%%latex", "%%html")


class ProseLine(NamedTuple):
    """A `ProseLine` is one line of prose.

    `kind` is "text", "comment", "inner" for a comment within a block of code, or "image" for a
    picture, which has no text.
    """

    text: str
    position: Position
    kind: str = "text"


# Each written question reads the same few files.
@lru_cache(maxsize=4)
def lines_of(document: Document) -> list[ProseLine]:
    """Return the prose in a document: its Markdown, its comments and its longer strings."""
    lines: list[ProseLine] = []
    for cell in document.cells:
        for offset, text, kind in islice(_cell_lines(cell), max(0, _MOST_LINES - len(lines))):
            position = Position(document.file, cell.number, cell.first_line + offset)
            lines.append(ProseLine(text[:_LONGEST_LINE].rstrip(), position, kind))
        if cell.has_image:
            lines.append(
                ProseLine("", Position(document.file, cell.number, cell.first_line), "image")
            )
    return lines


def text_lines(name: str, text: str) -> list[ProseLine]:
    lines = enumerate(text.split("\n")[:_MOST_LINES], 1)
    return [ProseLine(line[:_LONGEST_LINE], Position(name, None, number)) for number, line in lines]


def is_code(cell: Cell) -> bool:
    """Return whether a cell holds more than the prose that `lines_of` reads from it."""
    if _is_prose(cell):
        return False
    return bool(re.search(r"\w", re.sub(r"\bprint\b", "", re.sub(_LEXEME, "", cell.source))))


def _cell_lines(cell: Cell) -> Iterator[tuple[int, str, str]]:
    """Yield each line of prose in a cell, with its offset and its kind."""
    source = cell.source
    if _is_prose(cell):
        if "![" in source or "<img" in source:
            source = re.sub(r"!\[[^\[\]\n]{0,200}\]\([^()\n]*\)|<img\b[^<>\n]*>", "", source)
        for offset, text in enumerate(source.split("\n")):
            if not text.startswith(_PROSE_MAGIC):
                yield offset, text, "text"
        return
    if "#" not in source and '"' not in source and "'" not in source:
        return
    offset = seen = 0
    for found in re.finditer(_LEXEME, source):
        short = found["double"] or found["single"]
        if found["comment"] is None and not found["long"] and (not short or " " not in short):
            continue
        offset += source.count("\n", seen, found.start())
        seen = found.start()
        lead = source[max(source.rfind("\n", max(0, seen - 200), seen) + 1, seen - 200) : seen]
        kind = "comment" if re.fullmatch(r"(?:print\(|\w+ ?= ?)?[rf]?", lead) else "inner"
        if found["comment"] is not None:
            if not re.match(_NOT_PROSE, found["comment"]):
                yield offset, found["comment"].removeprefix(" "), "inner" if lead else "comment"
        elif short:
            if kind == "comment":
                yield offset, short, kind
        else:
            for extra, text in enumerate(found["long"].split("\n")):
                yield offset + extra, text.strip(), kind


def _is_prose(cell: Cell) -> bool:
    """Return whether a cell is all prose.

    An answer may have been typed into a code cell as it is.
    """
    if cell.kind != "code" or cell.source.startswith(_PROSE_MAGIC):
        return True
    first = cell.source.lstrip()[:200]
    return "\ndef " not in cell.source and any(
        re.match(start, first) for start in (_SENTENCE, _BARE_BOUND)
    )
