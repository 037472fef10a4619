"""Each file's statements in order, parsed when first asked for, and the student's own modules."""

import ast
import posixpath
import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property

from grader.common.program import Position
from grader.extract.bindings import Function, Loop
from grader.extract.cells import Document, TooComplexError
from grader.extract.parsing import Parser
from grader.extract.statements import Statement

MAX_STEPS = 200_000
_LABEL = r"(?:q|question|ex|exercise|problem|task)[ .#]{0,2}\d+(?:\.\d+)*[a-z]?\b"
_QUESTION = re.compile(rf"^(?:#|\*\*|\"\"\"|<h\d>)[-#*=_ ]{{0,80}}{_LABEL}", re.I | re.M)
_HEADING = re.compile(r"^ {0,3}#{1,6} ", re.M)
_OTHER_GRADERS = frozenset({"otter", "nbgrader"})


class Listing:
    """One file's statements. `path` is its name, or the name that `%%writefile` gave."""

    def __init__(self, path: str, statements: list[Statement]) -> None:
        self.path = path
        self.statements = statements
        self._bindings: dict[str, list[Statement]] = defaultdict(list)
        self._is_small = len(statements) < 50 and sum(len(one.source) for one in statements) < 10**5
        self.is_plain_function = cache(self._is_plain_function)
        for index, statement in enumerate(statements):
            statement.index = index
            for name in statement.binds:
                self._bindings[name].append(statement)

    @property
    def names(self) -> list[str]:
        return list(self._bindings)

    def bindings(self, name: str) -> list[Statement]:
        return self._bindings.get(name, [])

    def last_real(self, name: str) -> Statement | None:
        """The binding that a module's `name` stands for."""
        return max(
            self.bindings(name),
            key=lambda one: (not one.is_stub, one.is_valid or bool(one.conflict), one.index),
            default=None,
        )

    def is_late_stub(self, statement: Statement) -> bool:
        """Whether this is a stub that would wipe out an earlier value."""
        firsts = (self.bindings(name)[0] for name in statement.binds)
        return statement.is_stub and any(one is not statement for one in firsts)

    def mentions(self, name: str) -> list[Statement]:
        """The statements in whose text `name` stands. Only these need a closer look."""
        if self._is_small:  # Cheaper than an index, where one cell holds long numbers.
            near = (
                one for one in self.statements if name in one.source or not one.source.isascii()
            )
            return [one for one in near if name in one.words]
        return self._index.get(name, [])

    @cached_property
    def _index(self) -> dict[str, list[Statement]]:
        index = defaultdict(list)
        for statement in self.statements:
            for word in statement.words:
                index[word].append(statement)
        return index

    def _is_plain_function(self, name: str) -> bool:
        """Whether a call of `name` is over when it returns, leaving no inner function behind."""
        bindings = self.bindings(name)
        return bool(bindings) and all(
            isinstance(one.node, Function) and one.uses.functions == 1 for one in bindings
        )

    def kept_by(self, statement: Statement) -> set[str]:
        """The names that what `statement` binds may go on using after it has run."""
        uses = statement.uses
        finished = {name for name in uses.calls if self.is_plain_function(name)}
        return (uses.now - finished) | uses.later

    def users(self, names: Iterable[str], budget: "Budget") -> set[str]:
        """These names, and those of all the functions and objects that may call them."""
        found = set(names)
        waiting = list(found)
        while waiting:
            name = waiting.pop()
            budget.spend(len(self.mentions(name)))
            for one in self.mentions(name):
                fresh = one.binds - found
                if fresh and not isinstance(one.node, Loop) and name in self.kept_by(one):
                    found |= fresh
                    waiting += fresh
        return found


class Budget:
    """Counts work, so that code built to make its reading slow is refused instead."""

    def __init__(self, listing: Listing) -> None:
        self._left = MAX_STEPS + 20 * len(listing.statements)

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise TooComplexError(f"following what uses what takes over {MAX_STEPS:,} steps")


class Library:
    """A submission's files as listings."""

    def __init__(self, documents: tuple[Document, ...]) -> None:
        self._documents = {document.file: document for document in documents}
        self._listings: dict[str, Listing] = {}
        self._written: dict[str, list[Statement]] = {}
        self.module = cache(self._find_module)
        self._module_files = {
            _module_path(name): name
            for name in sorted(self._documents, key=lambda name: name.lower().endswith(".py"))
        }

    def listing(self, document: Document) -> Listing:
        """The document's statements, with those of any file that it takes in with `%run`."""
        if document.file not in self._listings:
            statements = self._statements(document, {document.file})
            self._listings[document.file] = Listing(document.file, statements)
        return self._listings[document.file]

    def written(self, document: Document, file: str) -> Listing | None:
        """What the document writes to `file` with `%%writefile`."""
        self.listing(document)
        place = _module_path(posixpath.join(posixpath.dirname(document.file), file))
        found = self._written.get(place)
        return Listing(f"{place}.py", [replace(one) for one in found]) if found else None

    def _statements(self, document: Document, seen: set[str]) -> list[Statement]:
        parser = Parser()
        statements: list[Statement] = []
        folder = posixpath.dirname(document.file)
        for statement in _in_sections(document, parser):
            named = parser.runs.get(statement)
            file = named and self._module_files.get(_module_path(posixpath.join(folder, named)))
            if file and file not in seen and len(seen) < 50:
                seen.add(file)
                taken = self._statements(self._documents[file], seen)
                statements += [replace(one, section=statement.section) for one in taken]
            elif package_of(statement) in _OTHER_GRADERS:
                statements.append(replace(statement, node=None, why_not_run="another grader"))
            else:
                statements.append(statement)
        for name, written in parser.written.items():
            self._written[_module_path(posixpath.join(folder, name))] = written
        return statements

    def _find_module(self, name: str, main: Listing) -> Listing | None:
        """The student's own module of this dotted name, for a program whose file is `main`."""
        path = name.replace(".", "/")
        beside = posixpath.join(posixpath.dirname(main.path), path)
        known = [*self._written, *self._module_files]
        places = [beside, beside + "/__init__"]
        if name.partition(".")[0] not in sys.stdlib_module_names:
            # Elsewhere in the submission, it is found as if by a change to sys.path.
            ends = (f"/{path}", f"/{path}/__init__")
            places += sorted((one for one in known if f"/{one}".endswith(ends)), key=len)
        for place in places:
            key = f"import {place}"
            if key not in self._listings:
                if place in self._written:
                    statements = [replace(one) for one in self._written[place]]
                elif (file := self._module_files.get(place)) and file != main.path:
                    statements = self._statements(self._documents[file], {file})
                else:
                    continue
                imported = [one for one in statements if not one.main_only]
                self._listings[key] = Listing(f"{place}.py", imported)
            return self._listings[key]
        return None


def _in_sections(document: Document, parser: Parser) -> Iterator[Statement]:
    """A section starts at a Markdown heading, or at a comment such as `# Question 4`."""
    section = 0
    for cell in document.cells:
        starts, line, position = [], cell.first_line, 0
        for found in () if document.is_history else _QUESTION.finditer(cell.source):
            line, position = line + cell.source.count("\n", position, found.start()), found.start()
            starts.append(line)
        if cell.kind == "code":
            origin = Position(document.file, cell.number, cell.first_line)
            for statement in parser.cell(cell.source, origin):
                statement.section = section + bisect_right(starts, statement.origin.line)
                yield statement
        section += len(starts) + (cell.kind != "code" and bool(_HEADING.search(cell.source)))


def _module_path(file: str) -> str:
    folder, name = posixpath.split(posixpath.normpath(file))
    return posixpath.join(folder, name.partition(".")[0])


def package_of(statement: Statement) -> str | None:
    """The package that an import statement draws on."""
    node = statement.node
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return None
    return (getattr(node, "module", None) or node.names[0].name).partition(".")[0]


def absolute_module(node: ast.ImportFrom, package: str) -> str:
    """The module that `from ... import` names, when it stands in a module of `package`."""
    parts = package.split(".") if package and node.level else []
    base = parts[: max(0, len(parts) - node.level + 1)]
    return ".".join([*base, *filter(None, [node.module])])
