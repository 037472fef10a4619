"""This module calls Python's parser safely, and explains what it refuses or is too old for."""

import ast
import re
import sys
import unicodedata
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from grader.extract.lexing import chains_too_long, is_code, margin

MAX_STATEMENT = 1_000_000
REMEMBERED = 20_000  # A whole class hands in the handout's cells, so work on short source is kept.
_LONGEST = 20_000
_OPENING = re.compile(r"""#[^\n]*|(?:\b([a-zA-Z]{1,2}))?('{3}|"{3}|'|")""")
_TOO_DEEP = "it is nested too deeply for Python to read"
_LINE_REFERENCE = re.compile(r"(?<=line )\d+")
_CODE_POINT = re.compile(r"U\+([0-9A-F]{4,6})")
_CURLY_QUOTES = "‘’‚“”„′″´"
_Found = TypeVar("_Found")


class Fault(NamedTuple):
    """A `Fault` says why source is not Python. Its `line` counts from 1, and `column` from 0.

    `cell` is the script or cell that the source was cut from, which starts on `cell_line`.
    """

    line: int
    cause: str
    column: int = 0
    cell: str = ""
    cell_line: int = 1

    def words(self, first_line: int) -> str:
        """Word the cause, for source that starts on `first_line` of its file or cell."""
        return _LINE_REFERENCE.sub(lambda found: str(int(found[0]) + first_line - 1), self.cause)


def remembering(study: Callable[[str], _Found]) -> Callable[[str], _Found]:
    """Cache a function of source code, but only for sources that are short."""
    remembered = lru_cache(maxsize=64)(study)
    return lambda source: (remembered if len(source) <= REMEMBERED else study)(source)


@remembering
def parse(source: str) -> list[ast.stmt] | Fault:
    """Parse source into nodes, which other submissions may share and so must not be changed."""
    if len(source) > MAX_STATEMENT:
        return Fault(1, f"it is past the limit of {MAX_STATEMENT:,} characters for one statement")
    if chains_too_long(source):
        return Fault(1, _TOO_DEEP)
    tree = _compile(source, ast.PyCF_ONLY_AST)
    return tree if isinstance(tree, Fault) else list(tree.body)


@remembering
def all_nodes(source: str) -> list[ast.AST]:
    """Return the nodes of this source at every depth, or none if it is not Python."""
    tree = parse(source)
    return [node for root in tree for node in ast.walk(root)] if isinstance(tree, list) else []


@remembering
def compile_fault(source: str) -> Fault | None:
    """Return a fault that only the compiler finds, such as `return` outside a function."""
    return first_fault(source)


def first_fault(source: str) -> Fault | None:
    """Return the first error that the parser or the compiler finds, without remembering it."""
    if chains_too_long(source):
        return Fault(1, _TOO_DEEP)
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
        column = max(0, (getattr(error, "offset", None) or 1) - 1)
        return Fault(line, _explain_error(error, lines), column)


def _explain_error(error: Exception, lines: list[str]) -> str:
    """Return the parser's message, with advice where the cause is hard to see."""
    message = str(getattr(error, "msg", error))
    if point := _CODE_POINT.search(message):
        return character_cause(chr(min(int(point[1], 16), 0x10FFFF)))
    if isinstance(error, IndentationError):
        margins = "".join(margin(line) for line in lines if is_code(line))
        if " " in margins and "\t" in margins:
            return f"{message}. The indentation mixes tabs and spaces; indent with spaces only"
    if "unterminated" in message and any(quote in "".join(lines) for quote in _CURLY_QUOTES):
        return f"{message}. Look for a curly quote, and retype it as a straight one"
    return message


def character_cause(character: str) -> str:
    """Return the words for a character that has no place in Python's code."""
    code = f"U+{ord(character):04X}"
    name = unicodedata.name(character, "control character" if ord(character) else "null").lower()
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


def version_needed(source: str) -> str:
    """Return the Python, such as "3.12", whose new forms are all that is wrong here, or ""."""
    if len(source) > _LONGEST:
        return ""
    for version, in_older_form in _NEW_FORMS:
        if sys.version_info < version and (older := in_older_form(source)) != source:
            source = older
            if not isinstance(parse(source), Fault):
                return f"{version[0]}.{version[1]}"
    return ""


def _without_free_strings(source: str) -> str:
    """Empty each f-string that has its own quote, a backslash or a line break inside braces."""
    kept, start, position = [], 0, 0
    while found := _OPENING.search(source, position):
        position = found.end()
        if found[2]:
            position, free = _string_end(source, found)
            if free:
                kept += [source[start : found.start()], '""']
                start = position
    return "".join([*kept, source[start:]])


def _string_end(source: str, opening: re.Match[str]) -> tuple[int, bool]:
    """Return where a string ends, and whether it is an f-string that needs Python 3.12."""
    quote, position = opening[2], opening.end()
    formatted = "f" in (opening[1] or "").lower()
    depth, free = 0, False
    while position < len(source):
        character = source[position]
        closes = source.startswith(quote, position)
        breaks = character == "\n" and len(quote) == 1
        if not depth and (closes or breaks):
            return position + len(quote), free and closes
        free |= bool(depth) and (closes or breaks or character == "\\")
        if character == "\\" or (not depth and source.startswith("{{", position)):
            position += 1
        elif formatted and character in "{}":
            depth = depth + 1 if character == "{" else max(0, depth - 1)
        position += 1
    return position, False


def _replacing(pattern: str, older: str) -> Callable[[str], str]:
    return partial(re.sub, pattern, older, flags=re.M)


_NEW_FORMS: tuple[tuple[tuple[int, int], Callable[[str], str]], ...] = (
    ((3, 11), _replacing(r"^([ \t]*except) ?\*", r"\1 ")),
    ((3, 12), _without_free_strings),
    ((3, 12), _replacing(r"^([ \t]*(?:async )?(?:def|class) \w+)\[.{1,200}?\](?=[(:])", r"\1")),
    ((3, 12), _replacing(r"^([ \t]*)type (\w+)(?:\[.{1,200}?\])?(?= *=)", r"\1\2")),
    ((3, 14), _replacing(r"""(?<![\w"'])(?i:(r?)t(r?))(?=["'])""", r"\1f\2")),
    # Python 2's `except KeyError, error:` is a mistake in every version.
    ((3, 14), _replacing(r"^([ \t]*except )([\w.]+(?:, *(?:\w+\.)?[A-Z]\w+)+):", r"\1(\2):")),
)
