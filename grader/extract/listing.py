"""This module lists each file's statements, and finds the student's own modules."""

import ast
import posixpath
import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from grader.common.program import Position
from grader.extract.bindings import Function, defines
from grader.extract.cells import Document
from grader.extract.parsing import Parser
from grader.extract.statements import Statement

_LABEL = r"(?:q|question|ex|exercise|problem|task)[ .#]{0,2}\d+(?:\.\d+)*[a-z]?\b"
_QUESTION = re.compile(rf"^(?:#|\*\*|\"\"\"|<h\d>)[-#*=_ ]{{0,80}}{_LABEL}", re.I | re.M)
_HEADING = re.compile(r"^ {0,3}#{1,6} ", re.M)
_WRITES = re.compile(r"""(?:%%|run_cell_magic\(\s*u?["'])(?:write)?file\b""")
# Tools that merge notebooks put Git's markers in cells of their own, within some formatting.
_CONFLICT_MARKER = re.compile(r"(?:<\w[^<>]*>|[`*])*(<{7}|>{7}) [^\n]*\s*")
_OTHER_GRADERS = frozenset({"otter", "nbgrader"})


class Listing:
    """A `Listing` holds one file's statements in order, and looks them up by name.

    `path` is the file's name, or the name that `%%writefile` gave it.
    """

    def __init__(self, path: str, statements: list[Statement]) -> None:
        self.path = path
        self.statements = statements
        self._bindings: dict[str, list[Statement]] = defaultdict(list)
        self._is_plain_function = cache(self._find_if_plain)
        for index, statement in enumerate(statements):
            statement.index = index
            for name in sorted(statement.binds):
                self._bindings[name].append(statement)

    @property
    def names(self) -> list[str]:
        return list(self._bindings)

    @cached_property
    def files(self) -> set[str]:
        return {statement.origin.file for statement in self.statements}

    def bindings(self, name: str) -> list[Statement]:
        return self._bindings.get(name, [])

    def defines(self, name: str) -> bool:
        """Return whether `name` is a function or a class here, and not a variable."""
        return any(
            defines(binding.node, name)
            if binding.node
            else binding.source.startswith(("def", "class", "@"))
            for binding in self.bindings(name)
        )

    def last_real(self, name: str) -> Statement | None:
        """Return the binding that a module's `name` stands for."""
        return max(
            self.bindings(name),
            key=lambda binding: (
                not binding.is_stub,
                binding.is_valid or bool(binding.conflict),
                binding.index,
            ),
            default=None,
        )

    def is_late_stub(self, statement: Statement) -> bool:
        """Return whether this is a stub that would wipe out an earlier value."""
        firsts = (self.bindings(name)[0] for name in statement.binds)
        return statement.is_stub and any(first is not statement for first in firsts)

    def mentions(self, name: str) -> list[Statement]:
        """Return the statements whose text has `name` in it. Only these need a closer look."""
        return self._index.get(name, [])

    @cached_property
    def _index(self) -> dict[str, list[Statement]]:
        index = defaultdict(list)
        for statement in self.statements:
            for word in statement.words:
                index[word].append(statement)
        return index

    def _find_if_plain(self, name: str) -> bool:
        """Return whether a call of `name` leaves no inner function behind when it returns."""
        bindings = self.bindings(name)
        return bool(bindings) and all(
            isinstance(binding.node, Function) and binding.uses.functions == 1
            for binding in bindings
        )

    def kept_by(self, statement: Statement) -> set[str]:
        """Return the names that what `statement` binds may go on using after it has run."""
        uses = statement.uses
        finished = {name for name in uses.calls if self._is_plain_function(name)}
        return (uses.now - finished) | uses.later


class Library:
    """A `Library` parses a submission's files on demand, and finds the student's own modules."""

    def __init__(self, documents: tuple[Document, ...]) -> None:
        self._documents = {document.file: document for document in documents}
        self._parsed = cache(self._parse)
        self._listing = cache(lambda file: Listing(file, self._statements(file, {file})))
        self.module = cache(self._find_module)
        # Of tools.ipynb, tools.v2.py and tools.py, the last is the module.
        ranked = sorted(
            self._documents,
            key=lambda name: (name.lower().endswith(".py"), name == f"{_module_path(name)}.py"),
        )
        self._module_files = {_module_path(name): name for name in ranked}

    def listing(self, document: Document) -> Listing:
        return self._listing(document.file)

    def written(self, document: Document, file: str) -> Listing | None:
        """Return what the document writes to `file` with `%%writefile`."""
        place = _module_path(_beside(document.file, file))
        found = self._written.get(place, {}).get(document.file)
        return (
            Listing(f"{place}.py", [replace(statement) for statement in found]) if found else None
        )

    @cached_property
    def _written(self) -> dict[str, dict[str, list[Statement]]]:
        """Return the modules that `%%writefile` makes, by path and then by the writing file."""
        written: dict[str, dict[str, list[Statement]]] = {}
        for file, document in self._documents.items():
            if _WRITES.search(document.code):
                for name, statements in self._parsed(file)[1].written.items():
                    written.setdefault(_module_path(_beside(file, name)), {})[file] = statements
        return written

    def _parse(self, file: str) -> tuple[list[Statement], Parser]:
        parser = Parser()
        return list(_in_sections(self._documents[file], parser)), parser

    def _statements(self, file: str, seen: set[str]) -> list[Statement]:
        """Return a file's statements, with those of any file that it takes in with `%run`."""
        own, parser = self._parsed(file)
        statements: list[Statement] = []
        for statement in own:
            taken = parser.runs.get(statement) and _beside(file, parser.runs[statement])
            if taken and taken not in self._documents:
                taken = self._module_files.get(_module_path(taken))
            if taken and taken not in seen and len(seen) < 50:
                seen.add(taken)
                statements += [
                    replace(inner, section=statement.section)
                    for inner in self._statements(taken, seen)
                ]
            elif _package_of(statement) in _OTHER_GRADERS:
                statements.append(replace(statement, node=None, why_not_run="another grader"))
            else:
                statements.append(statement)
        return statements

    def _find_module(self, name: str, main: Listing) -> Listing | None:
        """Return the student's own module of this dotted name, as the file `main` would find it."""
        path = name.replace(".", "/")
        beside = posixpath.join(posixpath.dirname(main.path), path)
        places = [beside, beside + "/__init__"]
        if name.partition(".")[0] not in sys.stdlib_module_names:
            # Elsewhere in the submission, it is found as if by a change to sys.path.
            known, ends = [*self._written, *self._module_files], (f"/{path}", f"/{path}/__init__")
            places += sorted(
                (known_path for known_path in known if f"/{known_path}".endswith(ends)), key=len
            )
        for place in places:
            # What the program itself writes replaces a file; what another notebook writes does not.
            written, file = self._written.get(place, {}), self._module_files.get(place)
            ours = [module for writer, module in written.items() if writer in main.files]
            if file and file != main.path and not ours:
                statements = self._statements(file, {file})
            elif written:
                statements = (ours or list(written.values()))[-1]
            else:
                continue
            return Listing(
                f"{place}.py",
                [replace(statement) for statement in statements if not statement.main_only],
            )
        return None


def _in_sections(document: Document, parser: Parser) -> Iterator[Statement]:
    """Yield a file's statements, each with the number of its section.

    A section starts at a Markdown heading, or at a comment such as `# Question 4`.
    """
    section, conflict = 0, None
    for cell in document.cells:
        origin = Position(document.file, cell.number, cell.first_line)
        if cell.kind != "code" and (marker := _CONFLICT_MARKER.fullmatch(cell.source)):
            conflict = origin if "<" in marker[1] else None
        starts, line, position = [], cell.first_line, 0
        for found in () if document.is_history else _QUESTION.finditer(cell.source):
            line, position = line + cell.source.count("\n", position, found.start()), found.start()
            starts.append(line)
        if cell.kind == "code":
            for statement in parser.cell(cell.source, origin):
                statement.conflict = statement.conflict or conflict
                statement.section = section + bisect_right(starts, statement.origin.line)
                yield statement
        section += len(starts) + (cell.kind != "code" and bool(_HEADING.search(cell.source)))


def _beside(file: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), path))


def _module_path(file: str) -> str:
    folder, name = posixpath.split(file)
    return posixpath.join(folder, name.partition(".")[0])


def _package_of(statement: Statement) -> str | None:
    """Return the package that an import statement draws on."""
    node = statement.node
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return None
    return (getattr(node, "module", None) or node.names[0].name).partition(".")[0]


def absolute_module(node: ast.ImportFrom, package: str) -> str:
    """Return the module that `from ... import` names, when it stands in a module of `package`."""
    parts = package.split(".") if package and node.level else []
    base = parts[: max(0, len(parts) - node.level + 1)]
    return ".".join([*base, *filter(None, [node.module])])
