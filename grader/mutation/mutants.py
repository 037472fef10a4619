"""Small changes to a solution's source, each a slip that a student could make."""

import ast
from dataclasses import dataclass

from grader.mutation.edits import EditableSource, behaviour, slips

SPARED = "pragma: no mutate"


@dataclass(frozen=True)
class Mutant:
    """`before` and `after` are the lines that differ, starting at `line`."""

    source: str
    line: int
    before: list[str]
    after: list[str]

    @property
    def diff(self) -> list[str]:
        return [f"- {text}" for text in self.before] + [f"+ {text}" for text in self.after]


def mutants(source: str, *names: str) -> list[Mutant]:
    """Of `names` and the code that they use, or with none of the whole file, in line order."""
    code = EditableSource(source)
    found = {}
    for statement in used_by(set(names), code.tree):
        for node in behaviour(statement):
            if SPARED not in code.lines[node.lineno - 1]:
                for changed in slips(node):
                    text = code.put(node, ast.unparse(changed))
                    found[text] = _mutant(code.lines, node, text)
    return sorted(found.values(), key=lambda mutant: mutant.line)


def used_by(wanted: set[str], tree: ast.Module) -> list[ast.stmt]:
    """The statements that define those names and what they use, or with no names all."""
    if not wanted:
        return tree.body

    def names(node: ast.AST) -> set[str]:
        return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}

    def defined(statement: ast.stmt) -> set[str]:
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            return {statement.name}
        if isinstance(statement, ast.Assign):
            return set().union(*map(names, statement.targets))
        return names(statement.target) if isinstance(statement, ast.AnnAssign) else set()

    while True:
        used = [statement for statement in tree.body if defined(statement) & wanted]
        more = wanted.union(*map(names, used))
        if more == wanted:
            return used
        wanted = more


def _mutant(lines: list[str], node: ast.expr | ast.AugAssign, source: str) -> Mutant:
    first, end, after = node.lineno - 1, node.end_lineno or node.lineno, source.split("\n")
    return Mutant(
        source, node.lineno, lines[first:end], after[first : end + len(after) - len(lines)]
    )
