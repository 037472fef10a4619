"""This module finds which statements of an instructor's solution some cases run."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from grader.common.program import Program
from grader.common.text import clip
from grader.extract.bindings import start_line
from grader.extract.solution import Solution
from grader.mutation.edits import is_remark
from grader.mutation.mutants import SPARED
from grader.sandbox.case import Seen

UNCOVERED = "pragma: no cover"
# A piece's number, the line that ran before, and the line that ran then.
Move = tuple[int, int, int]


@dataclass(unsafe_hash=True)
class _Lines:
    """A job that watches `_Lines` records each step's moves from line to line.

    They are never compared.
    """

    name: str = "lines"

    def read(self, report: Any) -> frozenset[Move]:
        return frozenset((piece, before, line) for piece, before, line in report)


LINES = _Lines()


def moves_in(all_seen: Iterable[Seen]) -> set[Move]:
    return {move for seen in all_seen for move in seen.effects.get(LINES.name, ())}


def lines_of(statement: ast.stmt) -> range:
    return range(start_line(statement), (statement.end_lineno or statement.lineno) + 1)


class Coverage:
    """A `Coverage` tells which lines of a solution's source a program's moves stand for.

    A notebook's source is all of its code.
    """

    def __init__(self, solution: Solution, program: Program) -> None:
        self.solution, self.tree = solution, ast.parse(solution.source)
        self.lines = solution.source.split("\n")
        self._cells = dict(zip(solution.cells, self.tree.body, strict=False))
        self._offsets = [
            start_line(self._cells[piece.origin]) - 1 if piece.origin in self._cells else 0
            for piece in program.pieces
        ]

    def lines_run(self, moves: Iterable[Move]) -> set[int]:
        own = range(len(self._offsets))
        return {self._offsets[piece] + line for piece, _, line in moves if piece in own}

    def not_run(self, statements: Iterable[ast.stmt], moves: Iterable[Move]) -> list[ast.stmt]:
        """Return where each stretch of code starts, within `statements`, that no move reaches."""
        run = self.lines_run(moves)
        return self.unreached(statements, lambda statement: bool(run & {*lines_of(statement)}))

    def unreached(
        self, statements: Iterable[ast.stmt], is_reached: Callable[[ast.stmt], bool]
    ) -> list[ast.stmt]:
        """Return the first statement in each block of `statements` that is not reached."""
        found = []
        for block in (block for statement in statements for block in self._blocks(statement)):
            for statement in filter(self._counts, block):
                if not is_reached(statement):
                    found.append(statement)
                    break
                found += self.unreached([statement], is_reached)
        return found

    def spell(self, statement: ast.stmt) -> str:
        """Say where a statement is, and how it starts."""
        text = clip(self.lines[statement.lineno - 1].strip(), 80)
        return f"{self.place(statement.lineno)}: `{text}`"

    def place(self, line: int) -> str:
        for origin, statement in self._cells.items():
            if line in lines_of(statement):
                return f"cell {origin.cell}, line {origin.line + line - start_line(statement)}"
        return f"line {line}"

    def _blocks(self, statement: ast.stmt) -> Iterator[list[ast.stmt]]:
        if not self._counts(statement):
            return
        clauses = (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ()))
        yield from (getattr(statement, name, []) for name in ("body", "orelse", "finalbody"))
        yield from (clause.body for clause in clauses)

    def _counts(self, statement: ast.stmt) -> bool:
        """Return whether a statement does anything when it runs, and is not excused."""
        line = self.lines[statement.lineno - 1]
        declares = isinstance(statement, ast.Global | ast.Nonlocal) or (
            isinstance(statement, ast.AnnAssign) and statement.value is None
        )
        return not (declares or is_remark(statement) or UNCOVERED in line or SPARED in line)
