"""This module describes a file as cells, and finds the cells of one that is saved as text."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from textwrap import dedent as dedent_text
from typing import Literal

from grader.extract.bindings import start_line
from grader.extract.lexing import dedent, is_code, lines_in_strings, margin
from grader.extract.syntax import Fault, parse

CellKind = Literal["code", "markdown", "raw"]

_COLAB_MAGIC = "# Commented out IPython magic to ensure Python compatibility."
_MARKER = re.compile(rf"^(?:# ?%%(?: .*)?|# In\[[\d *]*\]:.*|{re.escape(_COLAB_MAGIC)})$", re.M)
_PROSE_MARKER = re.compile(r"\[(markdown|md|raw)\]")
_HIDDEN_MAGIC = re.compile(r"# (%(?:time|run) .*|%%[a-z].*)")
_FRONT_MATTER = re.compile(r"---\n(?:.*\n){0,5}?(?:jupyter|jupytext|kernelspec):")
_CODE_FENCE = re.compile(r"```+ ?(?:\{code-cell\}|\{?i?python)")
_QUARTO_FENCE = re.compile(r"^```+ ?\{python[ ,}]", re.M)
_NOT_EVALUATED = re.compile(r"^#\| *eval: *false", re.M)
_MARIMO = re.compile(r"^app = marimo\.App\(", re.M)


@dataclass(frozen=True)
class Cell:
    """A `Cell` is one cell of a notebook, or one part of a script.

    `number` is None in a script, where `first_line` is the line of the file that it starts on.

    `has_image` tells of an attachment, an inline image or an image output. `label` is nbgrader's
    name for the cell, and `is_locked` says that students were not meant to change it.
    """

    number: int | None
    kind: CellKind
    source: str
    first_line: int = 1
    has_image: bool = False
    label: str = ""
    is_locked: bool = False
    # From Otter's metadata: the questions to check after this cell, and whether to skip it.
    checks: tuple[str, ...] = ()
    is_ignored: bool = False


@dataclass(frozen=True)
class Document:
    """A `Document` is one file that holds code, as a sequence of cells.

    `is_history` is for all that a kernel has run, where only each name's last value counts.
    """

    file: str
    is_notebook: bool
    cells: tuple[Cell, ...]
    is_history: bool = False
    # A script's whole text.
    text: str = field(default="", compare=False, repr=False)

    @cached_property
    def code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.kind == "code")


class Obstacle(Enum):
    """An `Obstacle` is what keeps a file from being read, as far as the verdict depends on it."""

    EMPTY = auto()
    MERGE_CONFLICT = auto()
    OTHER = auto()


class UnreadableError(Exception):
    """A file cannot be read. The message goes on from its name, with the cause and the remedy."""

    def __init__(self, message: str, obstacle: Obstacle = Obstacle.OTHER) -> None:
        super().__init__(message)
        self.obstacle = obstacle


class TooComplexError(Exception):
    """Code is far past anything written by hand. The message names the limit."""


def script_cells(text: str) -> tuple[Cell, ...]:
    """Divide a script where Jupyter, Colab, VS Code, Jupytext or marimo marked its cells."""
    is_marimo = _MARIMO.search(text)
    if not (is_marimo or _MARKER.search(text)):
        return (Cell(None, "code", text),)
    lines, nodes = text.split("\n"), parse(text)
    # A marker within a statement divides nothing. In what is not Python, indentation must tell.
    if isinstance(nodes, Fault):
        within = lines_in_strings(text)
    elif is_marimo:
        return _marimo_cells(lines, nodes)
    else:
        within = {i for node in nodes for i in range(start_line(node), node.end_lineno or 0)}
    marks = [i for i, line in enumerate(lines) if _MARKER.match(line) and i not in within]
    starts = [0]
    for start, end in pairwise([*marks, len(lines)]):
        first_code = next(filter(is_code, lines[start:end]), "")
        if start and not first_code.startswith((" ", "\t")):
            starts.append(start)
    return tuple(
        cell
        for start, end in pairwise([*starts, len(lines)])
        for cell in _marked_cells(lines[start:end], start + 1)
    )


def _marked_cells(lines: list[str], first_line: int) -> Iterator[Cell]:
    """Yield the cells between two markers, restoring what an exporter commented out."""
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


def _marimo_cells(lines: list[str], nodes: list[ast.stmt]) -> tuple[Cell, ...]:
    """Return the cells of a marimo notebook, in an order in which they can run.

    Each is a function, which takes the names that it uses and returns those that it defines.
    """
    cells: list[Cell] = []
    takes: dict[int, list[str]] = {}
    gives: dict[str, int] = {}
    for node in nodes:
        marks = [ast.unparse(decorator) for decorator in getattr(node, "decorator_list", ())] or [
            ""
        ]
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() if marks[0].startswith("app.cell"):
                body = node.body
                if isinstance(body[-1], ast.Return):
                    given = (part for part in ast.walk(body[-1]) if isinstance(part, ast.Name))
                    gives |= {name.id: len(cells) for name in given}
                    body = body[:-1]
                takes[len(cells)] = [parameter.arg for parameter in node.args.args]
                cells.append(_block_cell(lines, body))
            case ast.FunctionDef() | ast.ClassDef() if marks[0].startswith("app."):
                start = node.decorator_list[0].end_lineno or node.lineno
                source = "\n".join(lines[start : node.end_lineno])
                cells.append(Cell(None, "code", source, start + 1))
            case ast.With(body=body):
                cells.append(_block_cell(lines, body))
            case ast.Expr(ast.Call(ast.Attribute(attr="_unparsable_cell"), [ast.Constant(), *_])):
                text = vars(node.value)["args"][0]
                cells.append(Cell(None, "code", dedent_text(str(text.value)), text.lineno))
    # marimo runs a cell after those that it uses, wherever they stand. Prose stays in its place.
    after = {at: {gives[name] for name in takes.get(at, ()) if name in gives} for at in takes}
    code = [at for at, cell in enumerate(cells) if cell.kind == "code"]
    if any(at < other for at in code for other in after.get(at, ())):
        with suppress(CycleError):
            order = TopologicalSorter({at: after.get(at, ()) for at in code}).static_order()
            moved = dict(zip(code, order, strict=False))
            cells = [cells[moved.get(at, at)] for at in range(len(cells))]
    return tuple(cells)


def _block_cell(lines: list[str], body: list[ast.stmt]) -> Cell:
    """Return the cell that the body of one of marimo's functions stands for."""
    match body:
        case []:
            return Cell(None, "code", "")
        case [ast.Expr(ast.Call(ast.Attribute(attr="md"), [ast.Constant(str(text)) as given]))]:
            return Cell(None, "markdown", dedent_text(text), given.lineno)
    start = start_line(body[0])
    source = "\n".join(lines[start - 1 : body[-1].end_lineno])
    return Cell(None, "code", dedent(source, margin(lines[start - 1])), start)


def is_markdown_notebook(name: str, text: str) -> bool:
    """Return whether this is a notebook that Jupytext or Quarto saved as Markdown."""
    is_quarto = ".qmd" in name.lower() or text.startswith("---\n")
    return bool(_FRONT_MATTER.match(text) or (is_quarto and _QUARTO_FENCE.search(text)))


def markdown_cells(text: str) -> tuple[Cell, ...]:
    """Divide a Markdown notebook into its prose and its blocks of code."""
    # Quarto runs only the blocks that have braces; the others are shown.
    fence = _QUARTO_FENCE if _QUARTO_FENCE.search(text) else _CODE_FENCE
    cells: list[Cell] = []
    lines = text.split("\n")
    kind: CellKind = "markdown"
    start = 0
    for index, line in enumerate(lines):
        if line.startswith("```") if kind == "code" else fence.match(line):
            source = "\n".join(lines[start:index])
            switched_off = kind == "code" and _NOT_EVALUATED.search(source)
            cells.append(Cell(None, "raw" if switched_off else kind, source, start + 1))
            kind, start = "markdown" if kind == "code" else "code", index + 1
    return (*cells, Cell(None, kind, "\n".join(lines[start:]), start + 1))
