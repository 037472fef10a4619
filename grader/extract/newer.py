"""Telling syntax that only a newer Python reads from a mistake."""

import re
import sys
from collections.abc import Callable
from functools import partial

from grader.extract.syntax import Fault, parse

_LONGEST = 20_000
_OPENING = re.compile(r"""#[^\n]*|(?:\b([a-zA-Z]{1,2}))?('{3}|"{3}|'|")""")


def version_needed(source: str) -> str:
    """The Python, such as "3.12", whose new forms are all that is wrong with `source`, or ""."""
    if len(source) > _LONGEST:
        return ""
    needed = ""
    for version, in_older_form in _NEW_FORMS:
        if sys.version_info < version and (older := in_older_form(source)) != source:
            source, needed = older, f"{version[0]}.{version[1]}"
    return needed if needed and not isinstance(parse(source), Fault) else ""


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
    # Python 2's `except KeyError, error:` is a mistake in every version.
    ((3, 14), _replacing(r"^([ \t]*except )([\w.]+(?:, *(?:\w+\.)?[A-Z]\w+)+):", r"\1(\2):")),
)
