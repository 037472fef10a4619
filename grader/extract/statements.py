"""This module defines the top-level statement, which is the unit that is run or left out."""

import ast
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, islice

from grader.common.program import Position
from grader.common.scopes import bound_names, target_names, walrus_targets
from grader.extract.bindings import Definition, is_stub, start_line
from grader.extract.lexing import dedent, is_code, margin
from grader.extract.syntax import REMEMBERED, Fault, compile_fault, remembering, version_needed
from grader.extract.uses import Uses, uses_of

_WORD = re.compile(r"\w+")
_LOOKS_DEFINED = re.compile(
    r"^(?:[>. ]*(?:async\s+)?(?i:def|class)\s+(\w+)|type (\w+)(?=\[| *=)"
    r"|(\w+)\s*=(?!=)|(\w+)\([\w, ]*\)\s*:)",
    re.M,
)
_AT = re.compile(rb"[ \t\f]*@")
_MAX_SEPARATED = 100
_remembered_uses = lru_cache(maxsize=64)(uses_of)  # `parse` gives the same node again.


@dataclass(eq=False, repr=False)
class Statement:
    """A `Statement` is one top-level statement of a student's file.

    `node` is None for what is not Python: it has a `parse_fault`, or else `why_not_run`.

    `main_only` stood under `if __name__ == "__main__"`. `aside` stood under a magic such as
    `%%timeit`, whose definitions do not outlive it. `section` counts the headings above it.
    `conflict` is where the Git merge conflict starts that it is part of.
    """

    source: str
    origin: Position
    node: ast.stmt | None = None
    parse_fault: Fault | None = None
    why_not_run: str = ""
    main_only: bool = False
    aside: bool = False
    conflict: Position | None = None
    section: int = 0
    index: int = 0

    @cached_property
    def uses(self) -> Uses:
        study = _remembered_uses if len(self.source) <= REMEMBERED else uses_of
        return study(self.node) if self.node else Uses()

    @cached_property
    def words(self) -> frozenset[str]:
        return _words(self.source)

    @cached_property
    def binds(self) -> frozenset[str]:
        """Return the names that this binds, guessed from its text if it does not parse."""
        if self.node is None:
            found = _LOOKS_DEFINED.search(self.source) if self.parse_fault else None
            return frozenset(filter(None, found.groups() if found else ()))
        if ":=" in self.source and not isinstance(self.node, Definition):
            return bound_names(self.node) | walrus_targets(self.node)
        return bound_names(self.node)

    @cached_property
    def fault(self) -> Fault | None:
        return self.parse_fault or (compile_fault(self.source) if self.node else None)

    @cached_property
    def newer_python(self) -> str:
        """Return the version of Python that would read this, if its only fault is to be too new."""
        return version_needed(self.source) if self.parse_fault else ""

    @property
    def is_valid(self) -> bool:
        """Return whether this or a newer Python reads it."""
        return not self.fault or bool(self.newer_python)

    @cached_property
    def gist(self) -> str:
        return gist(self.source)

    @property
    def can_run(self) -> bool:
        return self.node is not None and not self.fault and not self.conflict

    @property
    def is_stub(self) -> bool:
        return self.node is not None and is_stub(self.node)

    @property
    def asks_for_input(self) -> bool:
        now = self.uses.now
        return "input" in now or ("sys" in now and bool(self.words & {"stdin", "argv"}))

    def covers(self, position: Position) -> bool:
        here, below = self.origin, position.line - self.origin.line
        same_cell = (here.file, here.cell) == (position.file, position.cell)
        return same_cell and 0 <= below <= self.source.count("\n")

    def position(self, line: int) -> Position:
        return replace(self.origin, line=self.origin.line + line - 1)


@remembering
def _words(source: str) -> frozenset[str]:
    # Python reads `ﬁll` as `fill`.
    plain = source if source.isascii() else unicodedata.normalize("NFKC", source)
    return frozenset(_WORD.findall(plain))


def gist(source: str) -> str:
    """Return `source` without comment lines or spacing, so that copies can be recognised."""
    return "".join("".join(filter(is_code, source.split("\n"))).split())


def split(source: str, nodes: list[ast.stmt], origin: Position) -> Iterator[Statement]:
    """Turn parsed source into statements.

    A `__main__` guard is opened up, and an import of several names is split into one for each.
    """
    encoded = source.encode()  # A node's columns count bytes.
    line_starts = [0, *accumulate(len(line) + 1 for line in encoded.split(b"\n"))]

    def first_line(node: ast.stmt) -> int:
        line = start_line(node)
        # A decorator's expression may start below its `@`.
        while 1 < line < node.lineno and not _AT.match(encoded, line_starts[line - 1]):
            line -= 1
        return line

    def text(node: ast.stmt) -> str:
        start, last = line_starts[first_line(node) - 1], node.end_lineno or node.lineno
        end = line_starts[last - 1] + (node.end_col_offset or 0)
        if not (hasattr(node, "body") or hasattr(node, "cases")):
            return encoded[start + node.col_offset : end].decode(errors="replace")
        # A block has its lines to itself. A stray backslash at its end would go on into nothing.
        rest = encoded[end : line_starts[last] - 1]
        lines = (encoded[start:end] + (b"" if rest.strip() == b"\\" else rest)).decode()
        return dedent(lines, margin(lines))

    def statements(block: list[ast.stmt], main_only: bool) -> Iterator[Statement]:
        for node in block:
            start = Position(origin.file, origin.cell, origin.line + first_line(node) - 1)
            if isinstance(node, ast.If) and _is_main_guard(node.test) and not node.orelse:
                yield from statements(node.body, main_only=True)
                continue
            for part in _separate(node):
                written = text(node) if part is node else ast.unparse(ast.copy_location(part, node))
                yield Statement(written, start, part, main_only=main_only)

    return statements(nodes, main_only=False)


def _separate(node: ast.stmt) -> list[ast.stmt]:
    """Split `import a, b` in two.

    `a, b = 3, input()` is split too, if neither value reads `a` or `b`.
    """
    match node:
        case ast.Import([_, _, *_] as aliases):
            return [ast.Import([alias]) for alias in aliases]
        case ast.ImportFrom(module, [_, _, *_] as aliases, level):
            return [ast.ImportFrom(module, [alias], level) for alias in aliases]
        case ast.Assign([ast.Tuple(names) as target], ast.Tuple(values) as value):
            within = list(islice(ast.walk(value), _MAX_SEPARATED))
            reads = {part.id for part in within if isinstance(part, ast.Name)}
            plain = all(isinstance(name, ast.Name) for name in names) and len(names) == len(values)
            simple = len(within) < _MAX_SEPARATED and ast.Starred not in map(type, values)
            if plain and simple and "input" in reads and reads.isdisjoint(target_names(target)):
                return [ast.Assign([name], part) for name, part in zip(names, values, strict=True)]
    return [node]


def _is_main_guard(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False
