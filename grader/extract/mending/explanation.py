"""This module tells a student where a syntax error is, what is wrong, and how to mend it."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from grader.common.text import clip, printable
from grader.extract.lexing import dedent, is_code, margin
from grader.extract.mending.search import Mending, Step, fault_in, mendings
from grader.extract.mending.slips import WILD_GUESS
from grader.extract.statements import Statement
from grader.extract.syntax import Fault

_WIDEST, _MOST_LINES_SHOWN = 110, 4
_STARTS_A_DEFINITION = ("def ", "class ", "async def ", "@")
# Python's own words, in plainer ones, for an error that no small edit mends.
_PLAIN_WORDS = {
    "invalid syntax": "Python cannot make sense of the line here; the slip may be just before it",
    "'return' outside function": "`return` must be indented inside a function",
    "'break' outside loop": "`break` must be indented inside a `for` or `while` loop",
    "'continue' not properly in loop": "`continue` must be indented inside a `for` or `while` loop",
    "unexpected indent": "this line is indented further than the line above, which starts no block",
    "unindent does not match any outer indentation level": (
        "this line's indentation matches that of no block above it"
    ),
    "expected 'except' or 'finally' block": "a `try` needs an `except` or a `finally` after it",
    "non-default argument follows default argument": "parameters with a default value must go last",
    "positional argument follows keyword argument": "arguments that are given by name must go last",
}
_CONTINUES = {"else": "an `if`", "elif": "an `if`", "except": "a `try`", "finally": "a `try`"}


class Explanation(NamedTuple):
    """An explanation tells a student what is wrong with a line's syntax.

    `line` is in the file or cell. `words` end a sentence, and `display` goes below it.
    """

    line: int
    words: str
    display: tuple[str, ...]


def explain(culprit: Statement, fault: Fault) -> Explanation:
    """Explain why a statement is not Python, with a mended line if a small edit makes it valid."""
    for text, first_line, context in _excerpts(culprit, fault):
        if mending := _likeliest_mending(text, context):
            return _with_mended_lines(mending, first_line)
    noticed = culprit.position(fault.line).line
    line = next(iter(culprit.source.split("\n")[fault.line - 1 :]), "")
    words = _about_a_lone_clause(line, fault) or _PLAIN_WORDS.get(fault.cause)
    words = words or fault.words(culprit.origin.line).rstrip(".")
    return Explanation(
        noticed, words, _point_at(line, noticed, fault.column) if line.strip() else ()
    )


def _about_a_lone_clause(line: str, fault: Fault) -> str:
    """Return the words for an `else` or the like that has no block to continue, if that is it."""
    first = re.match(r"\s*(\w+)", line)
    is_refused = first and (fault.cause, fault.column) == ("invalid syntax", first.start(1))
    if first and is_refused and (opener := _CONTINUES.get(first[1])):
        return f"`{first[1]}` must come straight after the block of {opener}, and line up with it"
    return ""


def _excerpts(culprit: Statement, fault: Fault) -> Iterator[tuple[str, int, str]]:
    """Yield texts to mend, each with its first line's number and the code around it.

    A slip can cut one statement into several, so the first text runs on to the next definition.
    The second is the statement alone, in case what follows it cannot be mended.
    """
    lines = fault.cell.split("\n")
    start = culprit.origin.line - fault.cell_line
    own = culprit.source.split("\n")
    if 0 <= start < len(lines) and lines[start].strip() == own[0].strip():
        later = range(start + max(len(own), fault.line), len(lines))
        end = next((row for row in later if lines[row].startswith(_STARTS_A_DEFINITION)), None)
        at_margin = (row for row in range(start, -1, -1) if not margin(lines[row]))
        start = next((row for row in at_margin if is_code(lines[row])), start)
        text = dedent("\n".join(lines[start:end]), margin(lines[start]))
        yield text, fault.cell_line + start, fault.cell
    yield culprit.source, culprit.origin.line, fault.cell


@lru_cache(maxsize=16)
def _likeliest_mending(text: str, context: str) -> Mending | None:
    return next((found for found in mendings(text, context, below=WILD_GUESS) if found.steps), None)


def _with_mended_lines(mending: Mending, first_line: int) -> Explanation:
    first, *others = _line_by_line(mending.steps)
    line = first_line + first.slip.row
    display = list(_point_at(first.before[first.slip.row], line, first.slip.column))
    fault = fault_in("\n".join(first.before))
    if fault and fault.line - 1 > first.slip.row:
        display.append(f"Python itself notices only at line {first_line + fault.line - 1}.")
    display.append("Perhaps you meant:")
    display += _mended_lines(first, first_line)
    for step in others:
        display.append(f"Then, in line {first_line + step.slip.row}, {step.slip.words}:")
        display += _mended_lines(step, first_line)
    return Explanation(line, first.slip.words, tuple(display))


def _line_by_line(steps: tuple[Step, ...]) -> Iterator[Step]:
    """Join the steps that follow each other in one line, so that it is never shown half mended."""

    def lone_row(step: Step) -> object:
        edit = step.slip.edit
        return (
            step.slip.row
            if list(edit) == [step.slip.row] and "\n" not in edit[step.slip.row]
            else step
        )

    for _, run in groupby(steps, lone_row):
        together = list(run)
        words = ". Also, ".join(dict.fromkeys(step.slip.words for step in together))
        first, last = together[0], together[-1]
        yield Step(first.slip._replace(words=words, edit=last.slip.edit), first.before)


def _mended_lines(step: Step, first_line: int) -> list[str]:
    changed = [row for row, text in sorted(step.slip.edit.items()) if text != step.before[row]]
    shown = [
        _numbered(str(first_line + row) if not added else "", clip(_visible(line), 2 * _WIDEST))
        for row in changed[:_MOST_LINES_SHOWN]
        for added, line in enumerate(step.slip.edit[row].split("\n"))
    ]
    if len(changed) > _MOST_LINES_SHOWN:
        shown.append(f"Do the same as far as line {first_line + changed[-1]}.")
    return shown


def _point_at(line: str, number: int, column: int) -> tuple[str, str]:
    """Return the line, and a caret under its `column`. A long line is cut down around that."""
    head, tail = _visible(line[:column]), _visible(line[column:]).rstrip()
    if len(head) + len(tail) > _WIDEST:
        half = _WIDEST // 2
        head = head if len(head) <= half else f"…{head[-half:]}"
        tail = tail if len(tail) <= half else f"{tail[:half]}…"
    width = sum(
        0 if unicodedata.combining(letter) else 1 + (unicodedata.east_asian_width(letter) in "WF")
        for letter in head
    )
    return _numbered(str(number), head + tail), _numbered("", " " * width + "^")


def _visible(text: str) -> str:
    return printable(text).replace("\t", "    ")


def _numbered(number: str, text: str) -> str:
    """Write a line with its number, indented by four spaces so that reports show it as code."""
    return f"    {number:>3} | {text}"
