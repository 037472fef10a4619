"""This module describes a line of broken code, and an edit that may mend it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from grader.extract.lexing import margin

PARTNERS = {"(": ")", "[": "]", "{": "}"}
_STRING_OR_COMMENT = re.compile(r"""#.*|('{3}|"{3}|'|")((?:\\.?|(?!\1)[^\\])*)(\1)?""")
_TOKEN = re.compile(r"""(?i:\b[rbfu]{1,2})?(?:'~*'?|"~*"?)|\d+\.?\d*|\w+|[-+*/%<>=!]=|\*\*|//|\S""")


class Slip(NamedTuple):
    """A `Slip` is a guess at one mistake, with the edit that would undo it.

    `cost` is lower the likelier the guess is. `row` and `column` count from 0, and say where to
    point. `edit` has the new text of each row that changes, which may be several lines.
    """

    cost: float
    words: str
    row: int
    column: int
    edit: Mapping[int, str]


@dataclass(frozen=True)
class CodeLine:
    """A `CodeLine` is one line of source, read without any need for it to be valid."""

    text: str
    row: int

    @cached_property
    def code(self) -> str:
        """Return the line without its comment, and with `~` for each character inside a string.

        Columns stay as they were, so a pattern can look for code here and edit `text`.
        """

        def masked(found: re.Match[str]) -> str:
            if not found[1]:
                return ""
            quote, is_closed = found[1][0], bool(found[3])
            return quote + "~" * (len(found[0]) - 1 - is_closed) + quote * is_closed

        return _STRING_OR_COMMENT.sub(masked, self.text).rstrip()

    @cached_property
    def tokens(self) -> list[re.Match[str]]:
        return list(_TOKEN.finditer(self.code))

    @property
    def start(self) -> int:
        return len(margin(self.text))

    @cached_property
    def open_quote(self) -> int | None:
        """Return the column at which a string starts that has no end."""
        strings = _STRING_OR_COMMENT.finditer(self.text)
        return next((found.start() for found in strings if found[1] and not found[3]), None)

    def open_brackets(self, before: int) -> list[int]:
        """List the columns of the brackets still open at column `before`, outermost first."""
        columns: list[int] = []
        for column, character in enumerate(self.code[:before]):
            if character in PARTNERS:
                columns.append(column)
            elif character in PARTNERS.values() and columns:
                columns.pop()
        return columns

    def spelling(self, token: re.Match[str], group: int = 0) -> str:
        """Return what the student typed where a pattern matched `code`."""
        return self.text[token.start(group) : token.end(group)]

    def slip(self, cost: float, words: str, start: int, end: int, new: str) -> Slip:
        """Return the slip that is undone by putting `new` between two columns."""
        mended = self.text[:start] + new + self.text[end:]
        return Slip(cost, words, self.row, start, {self.row: mended})
