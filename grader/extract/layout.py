"""This module lays out a notebook's cells from top to bottom, with its tests among them."""

from collections.abc import Collection
from dataclasses import dataclass

from grader.common.program import Piece, Position
from grader.extract.cells import Cell, Document
from grader.extract.checks import checked_in, place_by_neighbours, with_locked_cells


@dataclass(frozen=True)
class Layout:
    """A layout says where each test stands among the cells of a student's notebook.

    `places` says how many of the `pieces` run before each test. With none, a test comes last.

    `deleted` are the test cells that the notebook no longer has.
    """

    pieces: tuple[Piece, ...]
    places: dict[str, int]
    deleted: tuple[str, ...]


def lay_out(
    document: Document, starter: Document | None, labels: Collection[str], checks: Collection[str]
) -> Layout:
    """Place nbgrader's test cells, which go by their `labels`, and Otter's `checks`."""
    given = starter.cells if starter else ()
    cells = with_locked_cells(document.cells, given)
    found = {label: _find_test_cell(cells, given, label) for label in labels}
    ends = {
        label: place_by_neighbours(cells, given, label) if index is None else index
        for label, index in found.items()
    }
    ends |= {name: end for name, end in _find_checks(cells, given).items() if name in checks}
    tests = set(found.values())
    code = [
        index
        for index, cell in enumerate(cells)
        if cell.kind == "code" and cell.source.strip() and not cell.is_ignored
        if index not in tests
    ]
    places = {
        name: sum(index < end for index in code) for name, end in ends.items() if end is not None
    }
    pieces = tuple(_piece_of(document, cells[index]) for index in code)
    if document.is_history:
        # What a kernel has run is in the order of running, so the latest answers are at its end.
        return Layout(pieces, {}, ())
    deleted = (label for label, index in found.items() if index is None and document.is_notebook)
    return Layout(pieces, places, tuple(deleted))


def _find_test_cell(cells: tuple[Cell, ...], given: tuple[Cell, ...], label: str) -> int | None:
    """Find a test cell by its id or, since some editors drop the ids, by its text."""
    labelled = [index for index, cell in enumerate(cells) if cell.label == label]
    texts = {cell.source.strip() for cell in given if cell.label == label} - {""}
    alike = [
        index for index, cell in enumerate(cells) if cell.source.strip() in texts and not cell.label
    ]
    is_unique = sum(cell.source.strip() in texts for cell in given) == 1
    return max(labelled or (alike if is_unique else ()), default=None)


def _find_checks(cells: tuple[Cell, ...], given: tuple[Cell, ...]) -> dict[str, int]:
    """Find the end of the last cell that has Otter check each question.

    A comment counts only if it was handed out, as it is in a starter that grader wrote.
    """
    handed_out = {line for cell in given if "#" in cell.source for line in cell.source.split("\n")}
    ends: dict[str, int] = {}
    for end, cell in enumerate(cells, 1):
        lines = cell.source.split("\n") if cell.kind == "code" else ()
        live = (line if line in handed_out else line.partition("#")[0] for line in lines)
        ends |= dict.fromkeys([*cell.checks, *checked_in("\n".join(live))], end)
    return ends


def _piece_of(document: Document, cell: Cell) -> Piece:
    """Make a piece of a cell without its first empty lines, which IPython does not number."""
    lines = cell.source.split("\n")
    empty = next(number for number, line in enumerate(lines) if line.strip())
    origin = Position(document.file, cell.number, cell.first_line + empty)
    return Piece("\n".join(lines[empty:]), origin)
