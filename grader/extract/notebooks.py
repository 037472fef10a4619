"""This module reads a notebook's JSON, whether or not it keeps to the schema."""

import json
import re
from typing import Any

from grader.extract.cells import Cell, CellKind, Obstacle, UnreadableError
from grader.extract.formats import tidy

MAX_CELLS = 50_000
# A comment or a code fence may have been pasted above the JSON.
_OBJECT = re.compile(r'(?:(?:```|//|#)[^\n{]*\n){0,5}\s*\{\s*("|$)')
_NOTEBOOK_KEY = re.compile(r'"(cells|worksheets|nbformat|cell_type)"\s*:')
_INLINE_IMAGE = re.compile(r"!\[[^\]\n]{0,200}\][(\[]|<img\b", re.I)
_PROSE_MAGIC = re.compile(r"\s*%%(markdown|latex|html)\b")
_IN_CONFLICT = (
    "holds an unresolved Git merge conflict, so it is not valid JSON. Keep one side, and hand it "
    "in again. The marks wait for a person."
)
_SAVE_AGAIN = "Open the notebook, save or download it again as .ipynb, and hand that in."


def is_notebook(name: str, text: str) -> bool:
    return bool(_OBJECT.match(text) and (".ipynb" in name.lower() or _NOTEBOOK_KEY.search(text)))


def read_notebook(text: str) -> dict[str, Any]:
    """Read a notebook of any format, so that it has a list under "cells".

    Each cell is left as it was saved.
    """
    notebook = _load_json(text)
    if isinstance(notebook.get("content"), dict):  # Saved from Jupyter's contents API.
        notebook = notebook["content"]
    if not isinstance(notebook.get("cells"), list):
        sheets = notebook.get("worksheets")  # Formats 2 and 3.
        if not isinstance(sheets, list):
            raise UnreadableError(f"is JSON, but not a notebook: it has no cells. {_SAVE_AGAIN}")
        notebook["cells"] = [cell for sheet in sheets for cell in _list_under(sheet, "cells")]
    return notebook


def notebook_cells(text: str) -> tuple[Cell, ...]:
    """Read the cells of a notebook from its JSON."""
    cells = read_notebook(text)["cells"]
    if len(cells) > MAX_CELLS:
        raise UnreadableError(
            f"has {len(cells):,} cells, and the limit is {MAX_CELLS:,}. "
            "Hand in a notebook that holds only your answers."
        )
    return tuple(_read_cell(number, cell) for number, cell in enumerate(cells, 1))


def _load_json(text: str) -> dict[str, Any]:
    """Parse the JSON, or raise an error that says how it is damaged."""
    # Python refuses to read a very long integer, and no number in an output matters here.
    decoder = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits[:18]))
    try:
        notebook = decoder.raw_decode(text, max(0, text.find("{")))[0]
    except json.JSONDecodeError as error:
        if "\n<<<<<<< " in text:
            raise UnreadableError(_IN_CONFLICT, Obstacle.MERGE_CONFLICT) from None
        if error.msg.startswith("Unterminated") or len(text.rstrip()) - error.pos < 8:
            cause = "is cut short: its JSON is incomplete, as after an interrupted upload"
        else:
            cause = f"is damaged: its JSON is not valid at line {error.lineno}"
        raise UnreadableError(f"{cause}. {_SAVE_AGAIN}") from None
    except RecursionError:
        raise UnreadableError(f"is JSON that is nested too deeply. {_SAVE_AGAIN}") from None
    return notebook if isinstance(notebook, dict) else {}


def _read_cell(number: int, cell: object) -> Cell:
    """Read one cell, making the best of whatever is missing or of the wrong type."""
    if not isinstance(cell, dict):
        return Cell(number, "raw", "")
    source = _read_source(cell.get("source") or cell.get("input"))
    named = str(cell.get("cell_type", "code")).lower()
    kind: CellKind = "raw"
    if named == "heading":
        level = cell["level"] if cell.get("level") in range(1, 7) else 1
        kind, source = "markdown", f"{'#' * int(level)} {' '.join(source.splitlines())}"
    elif named in ("markdown", "text", "html"):
        kind = "markdown"
    elif named == "code":
        kind = "code"
        if magic := _PROSE_MAGIC.match(source):
            kind, source = "markdown", source[magic.end() :]
    has_image = (
        bool(cell.get("attachments"))
        or (kind == "markdown" and bool(_INLINE_IMAGE.search(source)))
        or any(_is_image(output) for output in _list_under(cell, "outputs"))
    )
    match cell:
        case {"metadata": {"nbgrader": {"grade_id": str(label), **flags}}}:
            locked = bool(flags.get("locked") or flags.get("grade")) and not flags.get("solution")
            return Cell(number, kind, source, has_image=has_image, label=label, is_locked=locked)
    metadata = cell.get("metadata")
    otter = metadata.get("otter") if isinstance(metadata, dict) else None
    checks = tuple(name for name in _list_under(otter, "tests") if isinstance(name, str))
    is_ignored = "otter_ignore" in _list_under(metadata, "tags") or (
        isinstance(otter, dict) and bool(otter.get("ignore"))
    )
    return Cell(number, kind, source, has_image=has_image, checks=checks, is_ignored=is_ignored)


def _read_source(source: object) -> str:
    if isinstance(source, list):
        lines = [line for line in source if isinstance(line, str)]
        source = "".join(lines)
        if "\n" not in source and "\r" not in source:  # Some generators leave the line ends off.
            source = "\n".join(lines)
    return tidy(source) if isinstance(source, str) else ""


def _list_under(holder: object, key: str) -> list[Any]:
    items = holder.get(key) if isinstance(holder, dict) else None
    return items if isinstance(items, list) else []


def _is_image(output: object) -> bool:
    data = output.get("data", output) if isinstance(output, dict) else None
    return isinstance(data, dict) and any(
        key.startswith("image/") or key in ("png", "jpeg", "svg") for key in data
    )
