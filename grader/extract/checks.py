"""This module restores a notebook as it stands where one of nbgrader's or Otter's tests runs."""

import re
from dataclasses import replace

from grader.extract.cells import Cell, Document

_CHECK = re.compile(
    r"""\b(?:grader\.check|ok\.grade)\( *["'](?:tests/)?([^"'\n]{1,99}?)(?:\.py)?["']"""
)


def checked_in(source: str) -> list[str]:
    """Return the questions that this cell asks Otter or OK to check."""
    return _CHECK.findall(source)


def until(document: Document, label: str, starter: Document | None) -> Document:
    """Return the notebook as far as the test `label`, with its locked cells put back."""
    given = starter.cells if starter else ()
    end = _cells_run_before(document.cells, label)
    end = place_by_neighbours(document.cells, given, label) if end is None else end
    return replace(document, cells=with_locked_cells(document.cells, given)[:end])


def place_by_neighbours(cells: tuple[Cell, ...], given: tuple[Cell, ...], label: str) -> int | None:
    """Return where a deleted test cell stood, by the next of the `given` cells that is left."""
    sources = [cell.source for cell in cells]
    test = _cells_run_before(given, label)
    for cell in () if test is None else given[test:]:
        if cell.label and (end := _cells_run_before(cells, cell.label)) is not None:
            return end
        if cell.kind == "markdown" and sources.count(cell.source) == 1:
            return sources.index(cell.source)
    return None


def with_locked_cells(cells: tuple[Cell, ...], given: tuple[Cell, ...]) -> tuple[Cell, ...]:
    """Return the cells, with each of nbgrader's locked ones as it was `given`."""
    # Of a cell and its copies, nbgrader takes the last for the original.
    originals = {cell.label: cell for cell in cells}
    locked = {cell.label: cell for cell in given if cell.label and cell.is_locked}
    return tuple(
        replace(locked[cell.label], number=cell.number)
        if cell.label in locked and originals[cell.label] is cell
        else cell
        for cell in cells
    )


def _cells_run_before(cells: tuple[Cell, ...], label: str) -> int | None:
    """Return how many cells have run by the time of the test `label`, or None if it is gone."""
    for index, cell in reversed(list(enumerate(cells))):
        if cell.label == label:
            return index
        if cell.kind == "code" and label in checked_in(cell.source):
            return index + 1
    return None
