"""Dividing a script into cells, where Jupyter, Colab, VS Code or Jupytext marked them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from grader.extract.cells import Cell, CellKind
from grader.extract.lexing import is_code, lines_in_strings

_COLAB_MAGIC = "# Commented out IPython magic to ensure Python compatibility."
_MARKER = re.compile(rf"^(?:# ?%%(?: .*)?|# In\[[\d *]*\]:.*|{re.escape(_COLAB_MAGIC)})$", re.M)
_PROSE_MARKER = re.compile(r"\[(markdown|md|raw)\]")
_HIDDEN_MAGIC = re.compile(r"# (%(?:time|run) .*|%%[a-z].*)")
_FRONT_MATTER = re.compile(r"---\n(?:.*\n){0,5}?(?:jupyter|jupytext|kernelspec):")
_CODE_FENCE = re.compile(r"```+ ?(?:\{code-cell\}|\{?i?python)")


def script_cells(text: str) -> tuple[Cell, ...]:
    if not _MARKER.search(text):
        return (Cell(None, "code", text),)
    lines = text.split("\n")
    quoted = lines_in_strings(text)
    marks = [i for i, line in enumerate(lines) if _MARKER.match(line) and i not in quoted]
    starts = [0]
    for start, end in pairwise([*marks, len(lines)]):
        # A marker in the middle of a function divides nothing.
        first_code = next(filter(is_code, lines[start:end]), "")
        if start and not first_code.startswith((" ", "\t")):
            starts.append(start)
    return tuple(
        cell
        for start, end in pairwise([*starts, len(lines)])
        for cell in _marked_cells(lines[start:end], start + 1)
    )


def _marked_cells(lines: list[str], first_line: int) -> Iterator[Cell]:
    marker = lines[0] if _MARKER.match(lines[0]) else ""
    comments = next((i for i, line in enumerate(lines) if is_code(line)), len(lines))
    if prose := _PROSE_MARKER.search(marker):
        kind: CellKind = "raw" if prose[1] == "raw" else "markdown"
        yield Cell(None, kind, "\n".join(map(_uncomment, lines[1:comments])), first_line + 1)
        lines, first_line = lines[comments:], first_line + comments
    elif marker == _COLAB_MAGIC and lines[1:] and lines[1].startswith("# %%"):
        # Colab comments out the whole of a cell that has a cell magic.
        end = next((i for i, line in enumerate(lines) if not line.startswith("#")), len(lines))
        yield Cell(None, "code", "\n".join(map(_uncomment, lines[1:end])), first_line + 1)
        lines, first_line = lines[end:], first_line + end
    elif marker == _COLAB_MAGIC:
        lines = [hidden[1] if (hidden := _HIDDEN_MAGIC.match(line)) else line for line in lines]
    if any(lines):
        yield Cell(None, "code", "\n".join(lines), first_line)


def _uncomment(line: str) -> str:
    return line.removeprefix("#").removeprefix(" ")


def is_markdown_notebook(text: str) -> bool:
    """Whether this is a notebook that Jupytext or Quarto saved as Markdown."""
    return bool(_FRONT_MATTER.match(text))


def markdown_cells(text: str) -> tuple[Cell, ...]:
    cells: list[Cell] = []
    lines = text.split("\n")
    kind: CellKind = "markdown"
    start = 0
    for index, line in enumerate(lines):
        if line.startswith("```") if kind == "code" else _CODE_FENCE.match(line):
            cells.append(Cell(None, kind, "\n".join(lines[start:index]), start + 1))
            kind, start = "markdown" if kind == "code" else "code", index + 1
    return (*cells, Cell(None, kind, "\n".join(lines[start:]), start + 1))
