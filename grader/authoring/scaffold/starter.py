"""Taking the answers out of a solution, and leaving all else as it was written."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import indent

from grader.authoring.scaffold.moving.imported import Notebook
from grader.authoring.scaffold.moving.namespace import statements
from grader.authoring.scaffold.outline import assigned, names_in, set_by
from grader.extract.bindings import Definition, Function, start_line
from grader.extract.lexing import margin


@dataclass(frozen=True)
class Blanks:
    """`definitions` lose their bodies, `variables` their values, and `working` goes altogether."""

    definitions: frozenset[str]
    variables: frozenset[str]
    working: frozenset[str]

    def script(self, source: str) -> str:
        lines = source.split("\n")
        for start, end, sharing in reversed(_by_lines(source)):
            blanked = [self._blanked(text) for text in sharing]
            if blanked != sharing:
                text, lead = "\n".join(filter(None, blanked)), margin(lines[start])
                # What is indented stands under `if __name__ == "__main__"`, which needs a body.
                lines[start:end] = [indent(text or "pass", lead)] if text or lead else []
        return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines))

    def notebook(self, solved: Notebook) -> str:
        cells = [
            {**cell, "source": self.script(cell["source"])} if cell["cell_type"] == "code" else cell
            for cell in solved.cells
        ]
        return solved.with_cells(cells)

    def _blanked(self, source: str) -> str:
        """What is left of one statement."""
        statement = ast.parse(source).body[0]
        if isinstance(statement, Definition) and statement.name in self.definitions:
            lines = source.split("\n")
            for start, end, text in reversed(list(_bodies(statement, lines))):
                lines[start:end] = [text]
            return "\n".join(lines)
        answers, names = sorted(assigned(statement) & self.variables), names_in(statement)
        if answers and isinstance(statement, ast.Assign):
            return " = ".join([*map(ast.unparse, statement.targets), "..."])
        builds_an_answer = isinstance(statement, ast.For | ast.While) and names & self.variables
        if builds_an_answer or (set_by(statement) | names) & self.working:
            return ""
        return "\n".join(f"{name} = ..." for name in answers) or source


def _by_lines(source: str) -> list[tuple[int, int, list[str]]]:
    """Each stretch of lines, from one index up to another, with the statements that share it."""
    stretches: list[tuple[int, int, list[str]]] = []
    for one in statements(source):
        if one.node:
            start, above = one.origin.line - 1, list[str]()
            end = start + (one.node.end_lineno or 0) - start_line(one.node) + 1
            if stretches and start < stretches[-1][1]:
                start, _, above = stretches.pop()
            stretches.append((start, end, [*above, one.source]))
    return stretches


def _bodies(node: ast.stmt, lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The lines of each function's body, and the text to put there."""
    if isinstance(node, ast.ClassDef):
        for inner in node.body:
            yield from _bodies(inner, lines)
    elif isinstance(node, Function) and (body := node.body[ast.get_docstring(node) is not None :]):
        start = start_line(body[0]) - 1
        lead = lines[start].encode()[: body[0].col_offset].decode()
        # Comments above the first statement explain the answer.
        while not lead.strip() and re.match(r"\s*(#|$)", lines[start - 1]):
            start -= 1
        yield start, node.end_lineno or 0, f"{lead}raise NotImplementedError"
