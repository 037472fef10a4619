"""GitHub counts a notebook's lines in its JSON, where a position counts them in a cell."""

import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from grader.model.program import Position

_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(strict=False)


def line_in_file(path: Path, position: Position) -> int | None:
    """None for a zip, and for a notebook that is damaged or older than format 4."""
    try:
        if position.cell is None:
            return None if zipfile.is_zipfile(path) else position.line
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        cells = _member(text, text.index("{"), "cells")
        source = _member(text, list(_values(text, cells))[position.cell - 1], "source")
        return text.count("\n", 0, _part_with_line(text, source, position.line)) + 1
    except (OSError, ValueError, LookupError, AttributeError, RecursionError):
        return None


def _part_with_line(text: str, source: int, line: int) -> int:
    """A cell's source is one string, or a list of strings that need not be one a line."""
    if text[source] == "[":
        for part in _values(text, source):
            content = _DECODER.raw_decode(text, part)[0]
            if line <= content.count("\n") + (not content.endswith("\n")):
                return part
            line -= content.count("\n")
    return source


def _member(text: str, opening: int, key: str) -> int:
    starts = _values(text, opening)
    pairs = zip(starts, starts, strict=True)
    return {_DECODER.raw_decode(text, name)[0]: value for name, value in pairs}[key]


def _values(text: str, opening: int) -> Iterator[int]:
    """Where each item of an array starts, or each key and value of an object."""
    at = opening + 1
    while (gap := _BETWEEN.match(text, at)) and text[gap.end()] not in "]}":
        yield gap.end()
        at = _DECODER.raw_decode(text, gap.end())[1]
