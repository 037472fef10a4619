"""This module treats a program as the text of its pieces, and finds the lines that differ."""

from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from grader.common.program import Program

MOST_LINES = 3

# The text of each piece, in the order of `Program.all_pieces`.
Sources = tuple[str, ...]


class Mend(NamedTuple):
    """A `Mend` is one edit to a piece. Its `cost` is lower the likelier it is to help.

    `make` gives the piece's new text. The edit can matter only to a run that reaches one of
    `lines`. `change` is the same for the same edit in another version of the program. An edit
    that `is_certain` removes what must be an error, whether or not any case has met it yet.
    """

    cost: float
    lines: tuple[int, ...]
    change: tuple[str, str]
    make: Callable[[], str]
    is_certain: bool = False


def with_mend(sources: Sources, number: int, mend: Mend) -> Sources:
    """Return `sources` with an edit made to one piece, or unchanged if it cannot be made."""
    try:
        return with_piece(sources, number, mend.make())
    except SyntaxError:
        return sources


def with_piece(sources: Sources, number: int, text: str) -> Sources:
    return (*sources[:number], text, *sources[number + 1 :])


def with_sources(program: Program, sources: Sources) -> Program:
    """Return `program` with other text in its pieces."""
    pairs = zip(program.all_pieces, sources, strict=True)
    pieces = (replace(piece, source=text) for piece, text in pairs)
    main = tuple(next(pieces) for _ in program.pieces)
    modules = {name: tuple(next(pieces) for _ in own) for name, own in program.modules.items()}
    return replace(program, pieces=main, modules=modules)


@lru_cache(maxsize=1024)
def differences(old: str, new: str) -> list[tuple[range, range]]:
    """Return each run of changed lines with the new run in its place, counting from 0."""
    before, after = old.split("\n"), new.split("\n")
    if len(before) == len(after):
        # Most edits change one line, and the matcher is slow.
        rows = [row for row, line in enumerate(before) if line != after[row]]
        if len(rows) <= 1:
            return [(range(row, row + 1),) * 2 for row in rows]
    blocks = SequenceMatcher(None, before, after, False).get_opcodes()
    return [(range(*ends[:2]), range(*ends[2:])) for kind, *ends in blocks if kind != "equal"]


def changed_lines(old: str, new: str) -> int:
    return sum(max(len(before), len(after)) for before, after in differences(old, new))


def is_only_indented(old: str, new: str) -> bool:
    return [line.strip() for line in old.split("\n")] == [line.strip() for line in new.split("\n")]
