"""Asking Python's parser, safely, and explaining what it refuses."""

import ast
import re
import unicodedata
import warnings
from functools import lru_cache
from typing import Any, NamedTuple

from grader.extract.lexing import chains_too_long, is_code, margin

MAX_STATEMENT = 1_000_000
_REMEMBERED = 20_000
_TOO_DEEP = "it is nested too deeply for Python to read"
_LINE_REFERENCE = re.compile(r"(?<=line )\d+")
_CODE_POINT = re.compile(r"U\+([0-9A-F]{4,6})")
_CURLY_QUOTES = "‘’‚“”„′″´"


class Fault(NamedTuple):
    """Why source is not Python. `line` counts from 1 in that source."""

    line: int
    cause: str

    def words(self, first_line: int) -> str:
        """The cause, for source that starts on `first_line` of its file or cell."""
        return _LINE_REFERENCE.sub(lambda found: str(int(found[0]) + first_line - 1), self.cause)


def parse(source: str) -> list[ast.stmt] | Fault:
    """The nodes may be shared with other submissions, so they must not be changed."""
    return _parse_remembering(source) if len(source) <= _REMEMBERED else _parse(source)


def _parse(source: str) -> list[ast.stmt] | Fault:
    if len(source) > MAX_STATEMENT:
        return Fault(1, f"it is past the limit of {MAX_STATEMENT:,} characters for one statement")
    if chains_too_long(source):
        return Fault(1, _TOO_DEEP)
    tree = _compile(source, ast.PyCF_ONLY_AST)
    return tree if isinstance(tree, Fault) else list(tree.body)


# A whole class hands in the handout's own cells.
_parse_remembering = lru_cache(maxsize=64)(_parse)


def compile_fault(source: str) -> Fault | None:
    """What only the compiler finds in source that parses, such as `return` outside a function."""
    code = _compile(source, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return code if isinstance(code, Fault) else None


def _compile(source: str, flags: int) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(source, "<submission>", "exec", flags, dont_inherit=True)
    except (RecursionError, MemoryError):
        return Fault(1, _TOO_DEEP)
    except (SyntaxError, ValueError, SystemError) as error:
        if "\0" in source:
            line = source.count("\n", 0, source.index("\0")) + 1
            return Fault(line, "it holds a null character, which cannot be seen. Retype the line")
        lines = source.split("\n")
        line = max(1, min(getattr(error, "lineno", None) or 1, len(lines)))
        return Fault(line, _explained(error, lines))


def _explained(error: Exception, lines: list[str]) -> str:
    message = str(getattr(error, "msg", error))
    if point := _CODE_POINT.search(message):
        return _character_cause(chr(min(int(point[1], 16), 0x10FFFF)))
    if isinstance(error, IndentationError):
        margins = "".join(margin(line) for line in lines if is_code(line))
        if " " in margins and "\t" in margins:
            return f"{message}. The indentation mixes tabs and spaces; indent with spaces only"
    if "unterminated" in message and any(quote in "".join(lines) for quote in _CURLY_QUOTES):
        return f"{message}. Look for a curly quote, and retype it as a straight one"
    return message


def _character_cause(character: str) -> str:
    code = f"U+{ord(character):04X}"
    name = unicodedata.name(character, "control character").lower()
    if character in _CURLY_QUOTES:
        return f"{character} is a curly quote ({code}). Retype it as a straight quote"
    if character.isspace():
        return (
            f"it holds a {name} ({code}), which looks like an ordinary space. "
            "This comes of pasting from a web page or PDF; retype the spaces"
        )
    if not character.isprintable():
        return f"it holds an invisible character, {name} ({code}). Retype the line"
    return f"{character} ({name}, {code}) is not Python. Retype it from the keyboard"
