"""This module describes a student's code as extraction gives it and the sandbox takes it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Position:
    """A `Position` is a place in a file as it was handed in.

    Lines count from 1, and so do a notebook's cells, whatever their kind.
    """

    file: str
    cell: int | None
    line: int

    def __str__(self) -> str:
        return f"line {self.line}" if self.cell is None else f"cell {self.cell}, line {self.line}"


@dataclass(frozen=True)
class Piece:
    """A `Piece` is a run of top-level statements that compiles alone, with `await` allowed.

    Line k of `source` is line `origin.line + k - 1` as handed in. An error in a guarded piece
    is ignored, and one that hangs or ends the process is dropped.
    """

    source: str
    origin: Position
    guarded: bool = False

    def position(self, line: int) -> Position:
        """Return where a line of this piece stands in the file that was handed in."""
        return Position(self.origin.file, self.origin.cell, self.origin.line + line - 1)


@dataclass(frozen=True)
class Setup:
    """A `Setup` is a module of the instructor's, whose names every program and case may use."""

    name: str
    source: str


@dataclass(frozen=True)
class Program:
    """A `Program` is the code that runs for one reading of a submission.

    `pieces` run in order in one namespace, whose `__name__` is `name`; a `script` is run anew
    for each case. Calls go to `function`, if there is one, and steps know it by any of `names`.
    With no function, steps see `names`, or with none of those the whole module.

    `modules` are the student's own, by dotted name, run when imported.
    `imports` are the other modules that the code names, dotted; they are loaded before the
    clock starts. A `__future__` import applies to the pieces after it. With `lazy_annotations`,
    no annotation is evaluated, as in Python 3.14.

    `data` are the question's files, each as its name in the working folder and its real path. If
    that is None, the program gets all that its sandbox has.
    """

    function: str
    pieces: tuple[Piece, ...]
    modules: dict[str, tuple[Piece, ...]] = field(default_factory=dict)
    imports: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    name: str = "__main__"
    script: bool = False
    setup: Setup | None = None
    lazy_annotations: bool = False
    # For a notebook whose figures are graded: the cell and line of each piece under each heading.
    sections: tuple[tuple[str, tuple[tuple[int, int], ...]], ...] | None = None
    # For a notebook whose pieces are whole cells: how many of them run before each of its tests.
    places: tuple[tuple[str, int], ...] = ()
    # For tests that start or read it: the script just as it came, and all the submission's files.
    text: str = ""
    handed_in: tuple[str, ...] = ()
    data: tuple[tuple[str, str], ...] | None = None

    @property
    def all_pieces(self) -> tuple[Piece, ...]:
        """Return the main pieces, then each module's. The sandbox numbers pieces in this order."""
        return self.pieces + tuple(piece for module in self.modules.values() for piece in module)


@dataclass(frozen=True)
class LeftOut:
    """A `LeftOut` notes code that does not run: where it starts, its first line, and why."""

    origin: Position
    first_line: str
    reason: str
