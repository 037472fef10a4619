"""What students were handed, as a guide to reading what they hand in."""

import re
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from grader.extract.bindings import Function, arity
from grader.extract.cells import Document
from grader.extract.listing import Library, Listing
from grader.extract.needs import Slice
from grader.extract.statements import Statement

_DEFINED = re.compile(r"\ndef (\w+)")
_COPY = re.compile(r"^copy[ _]of[ _]| ?\(\d+\)|-copy\d+|-\d+(?=\.)")


class Starter:
    def __init__(self, documents: tuple[Document, ...], function: str) -> None:
        self._documents, self._function = documents, function
        self.file_names = {PurePosixPath(one.file).name.lower() for one in documents}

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
            if (answer := listing.last_real(name)) and not self.holds(answer):
                used = Slice(listing, {name: answer}).values.values()
                needed |= dict.fromkeys(filter(None, used), name)
        return needed

    def holds(self, statement: Statement) -> bool:
        # The last line rules out nearly every answer without the cost of parsing the starter.
        last_line = statement.source.rstrip().rpartition("\n")[2].strip()
        return last_line in self._text and any(
            statement.gist == one.gist for one in _statements(self._documents)
        )

    @cached_property
    def arguments(self) -> int | None:
        """How many arguments the function takes there."""
        nodes = (one.node for one in _statements(self._documents) if self._function in one.binds)
        return next((arity(node).start for node in nodes if isinstance(node, Function)), None)


@lru_cache(maxsize=16)  # Every submission is read against the same files.
def _functions(document: Document) -> list[str]:
    code = (cell.source for cell in document.cells if cell.kind == "code")
    return [name for source in code for name in _DEFINED.findall(f"\n{source}")]


@lru_cache(maxsize=4)
def _statements(documents: tuple[Document, ...]) -> list[Statement]:
    library = Library(documents)
    return [one for file in documents for one in library.listing(file).statements]


def plain_name(document: Document) -> str:
    """A file's name without what a browser or a course site adds to a copy."""
    return _COPY.sub("", PurePosixPath(document.file.lower()).name)
