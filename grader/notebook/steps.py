"""The top-level statements of code that has run."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from grader.extract.bindings import bound_names
from grader.extract.effects import effects_of
from grader.extract.statements import first_line
from grader.extract.usage import Effects


@dataclass(frozen=True, eq=False)
class Step:
    """`cell` counts from 0."""

    cell: int
    node: ast.stmt
    cell_lines: list[str]

    @property
    def when(self) -> tuple[int, int, int]:
        return self.cell, self.node.lineno, self.node.col_offset

    @property
    def lines(self) -> range:
        return range(first_line(self.node), (self.node.end_lineno or self.node.lineno) + 1)

    @cached_property
    def binds(self) -> frozenset[str]:
        return bound_names(self.node)

    @cached_property
    def effects(self) -> Effects:
        return effects_of(self.node)

    @cached_property
    def text(self) -> str:
        whole_lines = self.cell_lines[self.lines[0] - 1 : self.lines[-1]]
        return "\n".join(whole_lines).rstrip()

    def assigns_literal(self, value: object) -> bool:
        """Whether this is `name = <literal>`, and the literal is `value`."""
        if not isinstance(self.node, ast.Assign | ast.AnnAssign) or self.node.value is None:
            return False
        try:
            literal = ast.literal_eval(self.node.value)
            return type(literal) is type(value) and bool(literal == value)
        except Exception:
            # Not a literal, or `value` holds something, such as an array, with its own `==`.
            return False


def steps_of(cell: int, source: str) -> Iterator[Step]:
    """There are none if `source` is not valid Python: none of it then ran."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError):
        return
    lines = source.split("\n")
    yield from (Step(cell, node, lines) for node in body)
