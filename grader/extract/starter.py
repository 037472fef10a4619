"""What students were handed, as a guide to reading what they hand in."""

import re
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from grader.extract.bindings import Function, arity
from grader.extract.cells import Document
from grader.extract.library import Library
from grader.extract.listing import Listing, last_real
from grader.extract.slicing import Slice
from grader.extract.statements import Statement

_DEFINED = re.compile(r"\ndef (\w+)")
_COPY = re.compile(r"^copy[ _]of[ _]| ?\(\d+\)|-copy\d+|-\d+(?=\.)")


class Starter:
    def __init__(self, documents: tuple[Document, ...], function: str) -> None:
        self._documents, self._function = documents, function
        self.file_names = {PurePosixPath(one.file).name.lower() for one in documents}

    @cached_property
    def _statements(self) -> list[Statement]:
        library = Library(self._documents)
        return [one for file in self._documents for one in library.listing(file).statements]

    @cached_property
    def _text(self) -> str:
        code = (cell.source for one in self._documents for cell in one.cells if cell.kind == "code")
        return "\n".join(code)

    @cached_property
    def _separate_functions(self) -> list[str]:
        """Those of the other files that were handed out, if this function has a file of its own."""
        files = [_functions(file) for file in self._documents]
        ours = {name for names in files if self._function in names for name in names}
        return [name for names in files for name in names if ours and name not in ours]

    def is_named_for_function(self, document: Document) -> bool:
        """Whether `document` has the name of the file in which the function was handed out."""
        return any(
            self._function in _functions(file) and plain_name(file) == plain_name(document)
            for file in self._documents
        )

    def other_work(self, listing: Listing) -> dict[Statement, str]:
        """What the answers to separate questions need of `listing`, with the function that does."""
        needed: dict[Statement, str] = {}
        for name in self._separate_functions:
            if (answer := last_real(listing, name)) and not self.holds(answer):
                part = Slice(listing, {name: answer}, is_own=lambda _: False)
                needed |= dict.fromkeys(part.focus.core & part.needed.keys(), name)
        return needed

    def holds(self, statement: Statement) -> bool:
        # The last line rules out nearly every answer without the cost of parsing the starter.
        last_line = statement.source.rstrip().rpartition("\n")[2].strip()
        return last_line in self._text and any(
            statement.gist == one.gist for one in self._statements
        )

    @cached_property
    def arguments(self) -> int | None:
        """How many arguments the function takes there."""
        nodes = (one.node for one in self._statements if self._function in one.binds)
        return next((arity(node).start for node in nodes if isinstance(node, Function)), None)


@lru_cache(maxsize=16)  # Every submission is read against the same files.
def _functions(document: Document) -> list[str]:
    code = (cell.source for cell in document.cells if cell.kind == "code")
    return [name for source in code for name in _DEFINED.findall(f"\n{source}")]


def plain_name(document: Document) -> str:
    return _COPY.sub("", PurePosixPath(document.file.lower()).name)
