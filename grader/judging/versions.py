"""This module holds the versions of the instructor's code that a student's tests are run on."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from grader.common.program import Piece, Position, Program
from grader.common.scopes import bound_names
from grader.extract.bindings import Function
from grader.mutation.edits import is_remark

Role = Literal["reference", "mistakes", "mutants"]
_NOWHERE = Position("", None, 1)


@dataclass(frozen=True)
class Version:
    """A `Version` is the reference, a known mistake or a mutant, as the fixtures store it.

    The reference's `name` is the one by which tests import it, and its `lines` are those that good
    tests run. Another's `name` is for markers, and its `hint` for students. `helpers` are the
    sources of the instructor's other modules that it imports, by name.
    """

    role: Role
    name: str
    source: str
    hint: str = ""
    helpers: Mapping[str, str] = field(default_factory=dict)
    imports: Sequence[str] = ()
    lines: Sequence[int] = ()


@dataclass(frozen=True)
class Versions:
    """`Versions` holds the reference and the wrong versions of one question."""

    reference: Version
    wrong: tuple[Version, ...] = ()

    @classmethod
    def from_entries(cls, entries: list[Any]) -> "Versions":
        """Read the versions from a fixture, which has the reference first."""
        reference, *wrong = (Version(**entry) for entry in entries)
        return cls(reference, tuple(wrong))

    @property
    def module(self) -> str:
        return self.reference.name

    def program(self, version: Version) -> Program:
        """Make a version ready to be imported.

        A known mistake runs after the reference, so it has whatever it does not define itself.
        """
        below = [self.reference] if version.role == "mistakes" else []
        pieces = tuple(Piece(layer.source, _NOWHERE) for layer in (*below, version))
        helpers = {**self.reference.helpers, **version.helpers}
        modules: dict[str, tuple[Piece, ...]] = {
            name: (Piece(source, _NOWHERE),) for name, source in helpers.items()
        }
        return Program("", pieces, modules, self._imports, name=self.module)

    def about(self, version: Version) -> dict[str, Any]:
        """Return the options that say which names the tests may see, and how a version starts."""
        return {**self._visible_names, "as_main": [(0, self._as_main(version), False)]}

    @cached_property
    def defined(self) -> list[str]:
        """Name the reference's public functions and classes, which the tests are there to try."""
        nodes = (node for node in self._tree.body if isinstance(node, Function | ast.ClassDef))
        return sorted({node.name for node in nodes if node.name[0] != "_"} - {"main"})

    def place_of(self, line: int) -> str:
        """Name the function of the reference that holds a line, or return nothing."""
        holders = (
            node.name
            for node in ast.walk(self._tree)
            if isinstance(node, Function | ast.ClassDef)
            and node.lineno <= line <= (node.end_lineno or 0)
        )
        return ".".join(holders)

    @property
    def lines_in_functions(self) -> set[int]:
        """Return the lines at which a statement of one of the reference's functions starts."""
        functions = (node for node in ast.walk(self._tree) if isinstance(node, Function))
        nodes = (inner for node in functions for part in node.body for inner in ast.walk(part))
        return {node.lineno for node in nodes if isinstance(node, ast.stmt) and _does_work(node)}

    def lacking_members(self, mistake: Version) -> list[str]:
        """Name the members of the reference's classes that a mistake's classes lack."""
        theirs = _public_members(ast.parse(mistake.source))
        return sorted(
            f"{name}.{member}"
            for name, members in _public_members(self._tree).items()
            for member in members - theirs.get(name, members)
        )

    @cached_property
    def _tree(self) -> ast.Module:
        return ast.parse(self.reference.source)

    @cached_property
    def _imports(self) -> tuple[str, ...]:
        every = (self.reference, *self.wrong)
        return tuple(sorted({name for version in every for name in version.imports}))

    @cached_property
    def _visible_names(self) -> dict[str, list[str]]:
        """Return the names that tests may and may not see, which are the same in every version."""
        mistakes = (version for version in self.wrong if version.role == "mistakes")
        members = {name for version in mistakes for name in _members(ast.parse(version.source))}
        # Reading an attribute of a library's object does not make it a member.
        known = {node.attr for node in ast.walk(self._tree) if isinstance(node, ast.Attribute)}
        unseen = members - known - set(_members(self._tree))
        return {
            "shown": sorted(name for name in bound_names(*self._tree.body) if name[:2] != "__"),
            "unseen": sorted(name for name in unseen if name[:2] != "__"),
            "imports": list(self.reference.imports),
        }

    def _as_main(self, version: Version) -> str:
        """Return the source that runs as a program. A mistake may lean on the reference's start."""
        if version.role != "mistakes":
            return version.source
        own, start = ast.parse(version.source).body, list(filter(_is_main_block, self._tree.body))
        rest = [node for node in self._tree.body if node not in start]
        return "\n".join(
            map(ast.unparse, [*rest, *own, *([] if any(map(_is_main_block, own)) else start)])
        )


def _is_main_block(statement: ast.stmt) -> bool:
    """Return whether this is the block that runs only when the file is started as a program."""
    return isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)


def _does_work(statement: ast.stmt) -> bool:
    return not (is_remark(statement) or isinstance(statement, ast.Global | ast.Nonlocal | ast.Try))


def _members(tree: ast.AST) -> Iterator[str]:
    """Yield the names that the classes in `tree` bind, and the attributes that its code sets."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            yield from bound_names(*node.body)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr


def _public_members(tree: ast.Module) -> dict[str, set[str]]:
    """Return each class's members that tests can see. A class with bases may inherit any."""
    return {
        node.name: {name for name in _members(node) if name[0] != "_" or name.endswith("__")}
        for node in tree.body
        if isinstance(node, ast.ClassDef) and not node.bases
    }
