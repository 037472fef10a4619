"""This module decodes text, makes a student's text safe to show, and helps to word messages."""

import csv
import io
import logging
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

# Control characters, line separators, direction overrides, and what XML and UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub's "::error::" and "##[error]", and Azure's "##vso[…]".
_CI_COMMAND = re.compile(r"(?<!\S)::|#\[|#vso\[")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "\0", "＝", "＋", "－", "＠")


class Decoded(NamedTuple):
    """`Decoded` holds a file's text, and the encoding and byte-order mark to write it back with."""

    text: str
    encoding: str
    mark: bytes

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding, "replace")


def decoded(data: bytes, declared: str = "cp1252") -> Decoded:
    """Read a file however an editor saved it. `declared` is an encoding that it names itself.

    UTF-8 goes first, since editors convert files and leave the declaration behind.
    """
    from bs4.dammit import UnicodeDammit

    # Its warning names no file, and it gives one for an empty file too.
    logging.getLogger("bs4.dammit").disabled = True
    read = UnicodeDammit(data, user_encodings=["utf-8", declared, "cp1252"])
    mark = data[: len(data) - len(read.markup)]
    return Decoded(read.unicode_markup or "", read.original_encoding or "utf-8", mark)


def printable(text: str) -> str:
    """Spell as an escape every character that could steer a terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], text)


def one_line(text: str) -> str:
    """Make `text` a single line that is safe to print."""
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def log_line(text: str) -> str:
    """Make `text` one line that no CI runner takes for a command, wherever it is wrapped."""
    return _CI_COMMAND.sub(lambda found: f"{found.group()[0]}\\{found.group()[1:]}", one_line(text))


def csv_text(text: str) -> str:
    """Make `text` a CSV cell that no spreadsheet takes for a formula."""
    risky = text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS)
    return "'" + printable(text) if risky else printable(text)


def csv_lines(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    # Quoted throughout: a spreadsheet that splits on semicolons must not find a formula in a name.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


def without_addresses(text: str) -> str:
    """Remove the memory addresses from objects' names, since they differ from run to run."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)


def clip(text: str, width: int) -> str:
    """Shorten `text` to about `width` characters, keeping its start and its end."""
    if len(text) <= width:
        return text
    return f"{text[: width * 2 // 3]}…{text[-(width // 3) :]}"


def count(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun, such as "1 case" or "1,200 cases"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(words: Iterable[str], last: str = "and") -> str:
    """Join words as a sentence would, such as "a, b and c"."""
    *others, final = list(words) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def marks_text(marks: Decimal) -> str:
    """Write marks in their shortest plain form: 15, and not 15.00 or 1.5E+1."""
    return f"{marks.normalize():f}"
