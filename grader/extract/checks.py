"""A notebook as it stands where one of nbgrader's or Otter's tests runs."""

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
    """Return the notebook as far as the test `label`, with its locked cells as they were handed
    out.

    If its cell was deleted, the next cell that is left of the starter's shows where it stood.
    """
    given = starter.cells if starter else ()
    end = _end(document.cells, label)
    if end is None:
        sources = [cell.source for cell in document.cells]
        for cell in given[_end(given, label) or len(given) :]:
            if cell.label:
                end = _end(document.cells, cell.label)
            elif cell.kind == "markdown" and sources.count(cell.source) == 1:
                end = sources.index(cell.source)
            if end is not None:
                break
    # Of a cell and its copies, nbgrader takes the last for the original.
    originals = {cell.label: cell for cell in document.cells}
    locked = {cell.label: cell for cell in given if cell.label and cell.is_locked}
    cells = (
        replace(locked[cell.label], number=cell.number)
        if cell.label in locked and originals[cell.label] is cell
        else cell
        for cell in document.cells[:end]
    )
    return replace(document, cells=tuple(cells))


def _end(cells: tuple[Cell, ...], label: str) -> int | None:
    """Return how many cells have run by the time of the test `label`, or None if it is gone."""
    for index, cell in reversed(list(enumerate(cells))):
        if cell.label == label:
            return index
        if cell.kind == "code" and label in checked_in(cell.source):
            return index + 1
    return None
