"""This module guesses at slips of indentation, where lines stand too far left or right."""

from collections.abc import Iterator
from itertools import takewhile

from grader.extract.lexing import margin
from grader.extract.mending.lines import CodeLine, Slip

_LONGEST_RUN = 12
_FOLLOWS = {"else": ("if", "elif"), "elif": ("if", "elif"), "except": ("try", "except")}


def indentation_slips(lines: list[CodeLine], place: int) -> Iterator[Slip]:
    """Yield guesses at how the line at `place` should be indented. No line in `lines` is blank."""
    line, above = lines[place], lines[:place]
    own = margin(line.text)
    margins = "".join(margin(other.text) for other in lines)
    if " " in margins and "\t" in margins:
        words = "the indentation mixes tabs and spaces; indent with spaces only"
        for cost, width in ((0.5, 4), (0.6, 8)):
            edit = {
                other.row: margin(other.text).expandtabs(width) + other.text[other.start :]
                for other in lines
            }
            yield Slip(cost, words, line.row, 0, edit)
    below = lines[place + 1 :]
    body = list(takewhile(lambda other: other.start > line.start, below))
    run = list(takewhile(lambda other: other.start >= line.start, below))
    for cost, new, words in _places_for(line, above, below):
        if new == own:
            continue
        lengths = {0, len(body), len(run), *range(min(len(run), _LONGEST_RUN))}
        for length in sorted(lengths):
            moved = [line, *run[:length]]
            edit = {other.row: new + other.text[line.start :] for other in moved}
            yield Slip(cost + 0.1 * min(length, _LONGEST_RUN), words, line.row, line.start, edit)
    if line.code.endswith(":") and not body:
        words = "the colon must be followed by an indented line. Write one, or `pass` for now"
        cost = 2.5 if below and _first_word(below[0]) != "def" else 1.0
        yield line.slip(cost, words, len(line.text), len(line.text), f"\n{own}    pass")


def _first_word(line: CodeLine) -> str:
    return line.tokens[0][0] if line.tokens else ""


def _places_for(
    line: CodeLine, above: list[CodeLine], below: list[CodeLine]
) -> Iterator[tuple[float, str, str]]:
    """Yield each margin that the line could have, with a cost and the words for its reason."""
    word = _first_word(line)
    if above and above[-1].code.endswith(":"):
        outer = margin(above[-1].text)
        words = f"this line must be indented further than the `{_first_word(above[-1])}` above it"
        if below and below[0].start > len(outer):
            yield 0.9, margin(below[0].text), words
        yield 1.0, outer + ("\t" if "\t" in outer else "    "), words
        return
    if not above:
        yield 1.0, "", "this line is indented, but is in no block"
    # The blocks that are open here, from the innermost outwards.
    enclosing: list[CodeLine] = []
    for other in reversed(above):
        if not enclosing or other.start < enclosing[-1].start:
            enclosing.append(other)
    for other in enclosing:
        cost = 1.2 + min(abs(other.start - line.start), 8) / 20
        if word in _FOLLOWS:
            if _first_word(other) in _FOLLOWS[word]:
                words = f"`{word}` must stand exactly under its `{_FOLLOWS[word][0]}`"
                yield cost - 0.4, margin(other.text), words
            continue
        if line.start == 0:
            words = "this line stands at the left margin, which ends the block above it too early"
        elif line.start > enclosing[0].start:
            words = "this line is indented further than the line above, which starts no block"
        else:
            words = "this line's indentation does not match that of the block it belongs to"
        yield cost, margin(other.text), words
