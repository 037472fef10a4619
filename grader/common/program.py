"""Student code as it is run: what extraction gives and the sandbox takes."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Position:
    """A place in a file as handed in. Cells of every kind and lines count from 1."""

    file: str
    cell: int | None
    line: int

    def __str__(self) -> str:
        return f"line {self.line}" if self.cell is None else f"cell {self.cell}, line {self.line}"


@dataclass(frozen=True)
class Piece:
    """Top-level statements that compile on their own, as plain Python or with top-level `await`.

    Line k of `source` is line `origin.line + k - 1` as handed in. An error in a guarded piece
    is ignored, and one that hangs or ends the process is dropped.
    """

    source: str
    origin: Position
    guarded: bool = False

    def position(self, line: int) -> Position:
        return Position(self.origin.file, self.origin.cell, self.origin.line + line - 1)


@dataclass(frozen=True)
class Setup:
    """The instructor's own code: a module, whose names every program and case finds defined."""

    name: str
    source: str


@dataclass(frozen=True)
class Program:
    """One reading of a submission.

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
    """Code that does not run: where it starts, its first line, and why."""

    origin: Position
    first_line: str
    reason: str
