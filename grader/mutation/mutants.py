"""This module makes mutants of a solution, each with one slip that a student could make."""

import ast
from collections.abc import Container
from dataclasses import dataclass

from grader.common.scopes import bound_names, same_scope
from grader.mutation.edits import Changeable, EditableSource, behaviour, slips

SPARED = "pragma: no mutate"


@dataclass(frozen=True)
class Mutant:
    """A `Mutant` is a solution with one slip in it.

    `before` and `after` are the lines that differ, starting at `line`.
    """

    source: str
    line: int
    before: list[str]
    after: list[str]

    @property
    def diff(self) -> list[str]:
        return [f"- {text}" for text in self.before] + [f"+ {text}" for text in self.after]


def mutants(source: str, *names: str, lines: Container[int] | None = None) -> list[Mutant]:
    """Make the mutants of a file, in line order.

    Only the code that `names` use is changed, if any are given, and only on these `lines`.
    """
    code = EditableSource(source)
    found = {}
    for statement in used_by(set(names), code.tree):
        for node in behaviour(statement):
            is_wanted = lines is None or node.lineno in lines
            if is_wanted and SPARED not in code.lines[node.lineno - 1]:
                for changed in slips(node):
                    text = code.put(node, ast.unparse(changed))
                    found[text] = _mutant(code.lines, node, text)
    return sorted(found.values(), key=lambda mutant: mutant.line)


def used_by(wanted: set[str], tree: ast.Module) -> list[ast.stmt]:
    """Return the statements that set these names or what they use. With no names, return all."""
    if not wanted:
        return tree.body

    def names(node: ast.AST) -> set[str]:
        return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}

    def defined(statement: ast.stmt) -> set[str]:
        """Name what a statement binds, and what it changes by `x += 1` or `x[k] = 1`."""
        targets = (
            target
            for inner in same_scope([statement])
            if isinstance(inner, ast.Assign | ast.AugAssign)
            for target in (inner.targets if isinstance(inner, ast.Assign) else [inner.target])
        )
        changed = (getattr(target, "value", target) for target in targets)
        return set(bound_names(statement)).union(*map(names, changed))

    while True:
        used = [statement for statement in tree.body if defined(statement) & wanted]
        more = wanted.union(*map(names, used))
        if more == wanted:
            return used
        wanted = more


def _mutant(lines: list[str], node: Changeable, source: str) -> Mutant:
    first, end, after = node.lineno - 1, node.end_lineno or node.lineno, source.split("\n")
    return Mutant(
        source, node.lineno, lines[first:end], after[first : end + len(after) - len(lines)]
    )
