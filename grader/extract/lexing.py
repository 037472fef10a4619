"""This module scans source that Python's own tokenizer would give up on."""

import re
from collections.abc import Iterator

MAX_CHAIN = 2_500
_OPERATORS = "+-*/%@&|^.([{<>"
_STRING = (
    r'"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""'
    r"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''"
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?"
)
_TOKEN = re.compile(rf"{_STRING}|#[^\n]*|\\.|[()\[\]{{}}\n]", re.S)
_LINK = re.compile(rf"{_STRING}|#[^\n]*|\\.|[-+*/%@&|^.,;()\[\]{{}}\n]|<<|>>", re.S)
_MAGIC_LINE = re.compile(r"[ \t]*(?:\w+[ \t]*=[ \t]*)?[%!](?:\\\n|[^\n])*")
_NEVER_IN_BRACKETS = re.compile(r"(?:def|class|import|async def) |from [\w.]+ import ")


def logical_lines(source: str) -> Iterator[int]:
    """Yield the index of each line that starts outside any string, bracket or continuation."""
    line = depth = position = 0
    at_start = True
    while True:
        if at_start:
            yield line
            if magic := _MAGIC_LINE.match(source, position):  # Its quotes need not be paired.
                line += magic[0].count("\n")
                position = magic.end()
        token = _TOKEN.search(source, position)
        if token is None:
            return
        text, position = token[0], token.end()
        line += text.count("\n")
        if text in "([{":
            depth += 1
        elif text in ")]}":
            depth = max(0, depth - 1)
        elif text == "\n" and depth and _NEVER_IN_BRACKETS.match(source, position):
            depth = 0
        at_start = text == "\n" and not depth


def leaves_bracket_open(source: str) -> bool:
    tokens = _TOKEN.findall(source)
    return sum(map(tokens.count, "([{")) > sum(map(tokens.count, ")]}"))


def lines_in_strings(source: str) -> set[int]:
    """Return the indexes of the lines that begin inside a string literal."""
    inside: set[int] = set()
    line = 0
    for token in _TOKEN.finditer(source):
        breaks = token[0].count("\n")
        if token[0][0] in "\"'":
            inside.update(range(line + 1, line + breaks + 1))
        line += breaks
    return inside


def margin(line: str) -> str:
    """Return the spaces and tabs with which a line starts."""
    return line[: len(line) - len(line.lstrip(" \t"))]


def is_code(line: str) -> bool:
    """Return whether a line is neither blank nor a comment."""
    return line.lstrip(" \t\f")[:1] not in ("", "#")


def dedent(source: str, prefix: str) -> str:
    """Take `prefix` off the start of each line. Strings keep their content."""
    if not prefix:
        return source
    kept = lines_in_strings(source)
    return "\n".join(
        line if index in kept else line.removeprefix(prefix)
        for index, line in enumerate(source.split("\n"))
    )


def chains_too_long(source: str) -> bool:
    """Return whether an expression such as `1 + 1 + ...` would make a harmfully deep tree.

    The parser reads these with a loop, so its own depth limit misses them, and some versions of
    Python then overflow the C stack when they turn the tree into objects.
    """
    if len(source) < MAX_CHAIN or sum(map(source.count, _OPERATORS)) < MAX_CHAIN:
        return False
    # For each open bracket: the depth at which it opened, and the greatest depth reached in it.
    brackets: list[tuple[int, int]] = []
    depth = 0
    for found in _LINK.finditer(source):
        token = found[0]
        if token[0] in "\"'":
            formatted = "f" in source[max(0, found.start() - 2) : found.start()].lower()
            if formatted and sum(map(token.count, _OPERATORS)) > 2 * MAX_CHAIN:
                return True
        elif token in "([{":
            depth += 1
            brackets.append((depth, depth))
        elif token in ")]}":
            depth = max(depth, brackets.pop()[1]) if brackets else 0
        elif token == "," and brackets:
            opened, deepest = brackets[-1]
            brackets[-1], depth = (opened, max(deepest, depth)), opened
        elif token in ",;\n":
            depth = depth if brackets else 0
        elif token[0] not in "#\\":
            depth += 1
        if depth > MAX_CHAIN:
            return True
    return False
