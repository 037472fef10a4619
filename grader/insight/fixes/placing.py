"""This module carries edits from the pieces that ran to the scripts and cells handed in."""

from collections.abc import Sequence
from dataclasses import replace

from grader.common.program import Piece, Position
from grader.common.results import Fix
from grader.insight.fixes.ownership import Original
from grader.insight.fixes.sources import Sources, changed_lines, differences
from grader.results.marks import copies
from grader.results.marks.model import Edit


def changed_parts(parts: Sequence[Edit]) -> list[Edit]:
    """Return the parts that an edit has changed."""
    return [part for part in parts if part.after != part.before]


def original_of(parts: Sequence[Edit], pieces: Sequence[Piece]) -> Original:
    """Return the code that ran for a copy, with the lines in which that copy was repaired."""
    places = {
        Position(part.file, part.cell, row + 1)
        for part in parts
        for _, after in differences(part.before, part.after)
        for row in after
    }
    repaired = frozenset(
        (number, line)
        for number, piece in enumerate(pieces)
        for line in range(1, piece.source.count("\n") + 2)
        if piece.position(line) in places
    )
    spent = sum(changed_lines(part.before, part.after) for part in parts)
    return Original(tuple(piece.source for piece in pieces), repaired, spent)


def place_edits(parts: Sequence[Edit], pieces: Sequence[Piece], sources: Sources) -> list[Edit]:
    """Put the lines in which `sources` differ from `pieces` into `parts`, and change no other."""
    texts = {(part.file, part.cell): part.after.split("\n") for part in parts}
    pairs = sorted(zip(pieces, sources, strict=True), key=lambda pair: -pair[0].origin.line)
    for piece, source in pairs:
        lines, top = texts.get((piece.origin.file, piece.origin.cell), []), piece.origin.line - 1
        old, new = piece.source.split("\n"), source.split("\n")
        if old != new and top < len(lines):
            # A piece that stood inside a block has lost that block's indentation.
            margin = lines[top].removesuffix(old[0]) if lines[top].endswith(old[0]) else ""
            for before, after in reversed(differences(piece.source, source)):
                lines[top + before.start : top + before.stop] = [margin + new[row] for row in after]
    return [replace(part, after="\n".join(texts[part.file, part.cell])) for part in parts]


def as_fix(edits: Sequence[Edit]) -> Fix:
    """Return what the results say of some edits: their diff, and where they start."""
    first = edits[0]
    before, after = first.before.split("\n"), first.after.split("\n")
    same = (old == new for old, new in zip(before, after, strict=False))
    line = next((k for k, equal in enumerate(same, 1) if not equal), min(len(before), len(after)))
    is_script = len(edits) == 1 and first.cell is None
    position = Position(first.file, first.cell, line)
    return Fix(copies.diff(edits), position, first.after if is_script else None)
