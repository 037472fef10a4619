"""This module cuts code into overlapping fragments that ignore its names, layout and order."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import blake2b
from keyword import iskeyword

from grader.common.program import Piece, Position
from grader.common.scopes import name_bound_by
from grader.extract import read_documents
from grader.extract.bindings import Definition, Function, start_line
from grader.extract.cells import TooComplexError
from grader.extract.listing import Library
from grader.extract.statements import Statement
from grader.insight.padding import padding

FRAGMENT = 10
_MOST_TOKENS = 50_000
_NO_CODE = ("ctx", "annotation", "returns", "type_comment", "kind", "type_params")

# A word, and the line that it stands on. A name that the student chose starts with `$`.
_Token = tuple[str, Position]


@dataclass(frozen=True)
class Fingerprint:
    """A `Fingerprint` has a submission's cells of code, and each fragment's lines by its hash."""

    cells: list[Piece]
    fragments: dict[int, set[Position]]


def fingerprint(files: Mapping[str, bytes]) -> Fingerprint:
    """Cut all the code in the files into fragments, whether or not it runs."""
    documents = read_documents(files).documents
    library, statements = Library(documents), []
    for document in documents:
        with suppress(TooComplexError):
            statements += library.listing(document).statements
    fragments: dict[int, set[Position]] = {}
    room = _MOST_TOKENS
    for tokens in _Tokens(statements).streams:
        words, lines = [word for word, _ in tokens[:room]], [line for _, line in tokens[:room]]
        room -= len(words)
        for start in range(len(words) - FRAGMENT + 1):
            found = fragments.setdefault(_hash(words[start : start + FRAGMENT]), set())
            found.update(lines[start : start + FRAGMENT])
    cells = [
        Piece(cell.source, Position(document.file, cell.number, cell.first_line))
        for document in documents
        for cell in document.cells
        if cell.kind == "code" and cell.source.strip()
    ]
    return Fingerprint(cells, fragments)


def _hash(words: list[str]) -> int:
    """Hash a fragment with its names numbered, so that it matters only which are the same."""
    names: dict[str, str] = {}
    plain = [names.setdefault(word, f"${len(names)}") if word[0] == "$" else word for word in words]
    return int.from_bytes(blake2b(" ".join(plain).encode(), digest_size=6).digest(), "big")


class _Tokens:
    """This turns code into `streams` of tokens: one for each function, and one for the rest."""

    def __init__(self, statements: list[Statement]) -> None:
        nodes = [
            node for statement in statements if statement.node for node in ast.walk(statement.node)
        ]
        self._chosen = {name for node in nodes for name in _chosen_names(node)}
        self._padding = padding([statement.node for statement in statements if statement.node])
        self.streams: list[list[_Token]] = [[]]
        for statement in statements:
            if statement.node:
                self._origin, self._top = statement.origin, start_line(statement.node)
                with suppress(RecursionError):
                    self._add(statement.node, statement.origin, self.streams[0])
            elif statement.parse_fault:
                self.streams.append(list(_tokens_of_broken(statement)))

    def _add(self, node: ast.AST, at: Position, stream: list[_Token]) -> None:
        if node in self._padding:
            return
        if isinstance(node, ast.AnnAssign) and node.value:
            node = ast.copy_location(ast.Assign([node.target], node.value), node)
        if isinstance(node, Function):
            self.streams.append(stream := [])
        if (line := self._origin.line + getattr(node, "lineno", -1) - self._top) > at.line:
            at = Position(at.file, at.cell, line)
        if isinstance(node, ast.Constant):
            stream.append(
                (ascii(node.value) if type(node.value) is not int else hex(node.value), at)
            )
            return
        if not isinstance(node, ast.Name | ast.arg | ast.arguments | ast.Expr | ast.Attribute):
            stream.append((type(node).__name__, at))
        for field, value in ast.iter_fields(node):
            for part in () if field in _NO_CODE else value if isinstance(value, list) else [value]:
                if isinstance(part, ast.AST):
                    self._add(part, at, stream)
                elif isinstance(part, str):
                    word = f".{part}" if field == "attr" else part
                    stream.append((f"${word}" if word in self._chosen else word, at))


def _chosen_names(node: ast.AST) -> list[str]:
    """Return the names that the student made up at this node. An attribute's starts with a dot."""
    if isinstance(node, ast.Attribute):
        return [f".{node.attr}"] if isinstance(node.ctx, ast.Store) else []
    name = node.asname if isinstance(node, ast.alias) else name_bound_by(node)
    if name is None:
        return []
    return [name, f".{name}"] if isinstance(node, Definition) else [name]


def _tokens_of_broken(statement: Statement) -> Iterator[_Token]:
    """Take a statement that does not parse word by word."""
    origin = statement.origin
    for number, line in enumerate(statement.source.split("\n"), origin.line):
        for word in re.findall(r"\w+|\S", line.partition("#")[0]):
            is_name = word.isidentifier() and not iskeyword(word)
            yield f"${word!a}" if is_name else ascii(word), replace(origin, line=number)
