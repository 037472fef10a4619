"""Taking the answers out of a solution, and leaving all else as it was written."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from grader.authoring.scaffold.outline import assigned, names_in, set_by
from grader.extract.bindings import Definition, Function, start_line

# The lines from one index up to another, and the text to put there.
Edit = tuple[int, int, str]
_MAGIC = re.compile(r"(?m)^([ \t]*)[%!].*")


@dataclass(frozen=True)
class Blanks:
    """`definitions` lose their bodies, `variables` their values, and `working` goes altogether."""

    definitions: frozenset[str]
    variables: frozenset[str]
    working: frozenset[str]

    def script(self, source: str) -> str:
        try:
            tree = ast.parse(_MAGIC.sub(r"\1pass", source))
        except SyntaxError:
            return source  # A cell in another language, which the reference did not run either.
        lines = source.split("\n")
        edits = [edit for statement in tree.body for edit in self._edits(statement, lines)]
        for start, end, text in reversed(edits):
            lines[start:end] = [text] if text else []
        return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines))

    def notebook(self, text: str) -> str:
        notebook: dict[str, Any] = json.loads(text)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                source = self.script("".join(cell["source"]))
                cell.update(source=source.splitlines(True), outputs=[], execution_count=None)
        notebook.get("metadata", {}).pop("widgets", None)
        return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"

    def _edits(self, statement: ast.stmt, lines: list[str]) -> Iterator[Edit]:
        span = start_line(statement) - 1, statement.end_lineno or 0
        if isinstance(statement, Definition) and statement.name in self.definitions:
            yield from _without_body(statement, lines)
        elif isinstance(statement, ast.Assign) and assigned(statement) & self.variables:
            yield *span, " = ".join([*map(ast.unparse, statement.targets), "..."])
        elif (set_by(statement) | names_in(statement)) & self.working or self._works_on(statement):
            yield *span, ""
        elif answers := sorted(assigned(statement) & self.variables):
            yield *span, "\n".join(f"{name} = ..." for name in answers)

    def _works_on(self, statement: ast.stmt) -> bool:
        """Whether it is a loop that builds an answer up."""
        return isinstance(statement, ast.For | ast.While) and bool(
            names_in(statement) & self.variables
        )


def _without_body(node: ast.stmt, lines: list[str]) -> Iterator[Edit]:
    if isinstance(node, ast.ClassDef):
        for inner in node.body:
            yield from _without_body(inner, lines)
    elif isinstance(node, Function) and (body := node.body[ast.get_docstring(node) is not None :]):
        start = start_line(body[0]) - 1
        lead = lines[start].encode()[: body[0].col_offset].decode()
        # Comments above the first statement explain the answer.
        while not lead.strip() and re.match(r"\s*(#|$)", lines[start - 1]):
            start -= 1
        yield start, node.end_lineno or 0, f"{lead}raise NotImplementedError"
