"""A notebook or a script, as cells."""

from dataclasses import dataclass
from typing import Literal

CellKind = Literal["code", "markdown", "raw"]


@dataclass(frozen=True)
class Cell:
    """`number` is None in a script, where `first_line` is the line of the file that it starts on.

    `has_image` tells of an attachment, an inline image or an image output.
    """

    number: int | None
    kind: CellKind
    source: str
    first_line: int = 1
    has_image: bool = False


@dataclass(frozen=True)
class Document:
    file: str
    is_notebook: bool
    cells: tuple[Cell, ...]

    @property
    def code_size(self) -> int:
        return sum(len(cell.source) for cell in self.cells if cell.kind == "code")


class UnreadableError(Exception):
    """A file cannot be read. The message goes on from its name, with the cause and the remedy."""


class TooComplexError(Exception):
    """Code is far past anything written by hand: too many statements, or too entangled."""
