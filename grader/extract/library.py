"""A submission's listings, parsed when first asked for, and finding its own modules."""

import ast
import posixpath
import sys
from dataclasses import replace
from functools import cache

from grader.extract.cells import Document
from grader.extract.listing import Listing, read_statements
from grader.extract.parsing import Parser
from grader.extract.statements import Statement


class Library:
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

    def _statements(self, document: Document, seen: set[str]) -> list[Statement]:
        parser = Parser()
        statements: list[Statement] = []
        folder = posixpath.dirname(document.file)
        for statement in read_statements(document, parser):
            named = parser.runs.get(statement)
            file = named and self._module_files.get(_module_path(posixpath.join(folder, named)))
            if file and file not in seen and len(seen) < 50:
                seen.add(file)
                for taken in self._statements(self._documents[file], seen):
                    taken.question, taken.section = statement.question, statement.section
                    statements.append(taken)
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


def _module_path(file: str) -> str:
    folder, name = posixpath.split(posixpath.normpath(file))
    return posixpath.join(folder, name.partition(".")[0])


def absolute_module(node: ast.ImportFrom, package: str) -> str:
    """The module that `from ... import` names, when it stands in a module of `package`."""
    parts = package.split(".") if package and node.level else []
    base = parts[: max(0, len(parts) - node.level + 1)]
    return ".".join([*base, *filter(None, [node.module])])
