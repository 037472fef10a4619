"""This module reads what students were handed, as a guide to reading what they hand in."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from grader.extract.bindings import Function, arity
from grader.extract.cells import Document
from grader.extract.documents import Bundle
from grader.extract.listing import Listing
from grader.extract.needs import Slice
from grader.extract.statements import Statement

_DEFINED = re.compile(r"^def (\w+)", re.M)
_COPY = re.compile(r"^copy[ _]of[ _]| ?\(\d+\)|-copy\d+|-\d+(?=\.)")


class Starter:
    """A `Starter` holds the handed-out files, as they bear on the question about `function`."""

    def __init__(self, bundle: Bundle, function: str) -> None:
        self.bundle, self.function = bundle, function
        self.file_names = {
            PurePosixPath(document.file).name.lower() for document in bundle.documents
        }

    def _statements(self) -> Iterator[Statement]:
        for document in self.bundle.documents:
            yield from self.bundle.library.listing(document).statements

    def holds(self, statement: Statement) -> bool:
        """Return whether the statement was handed out, apart from its comments and spacing."""
        # The last line rules out nearly every answer without the cost of parsing the starter.
        last_line = statement.source.rstrip().rpartition("\n")[2].strip()
        return any(last_line in document.code for document in self.bundle.documents) and any(
            statement.gist == given.gist for given in self._statements()
        )

    def arguments(self) -> int | None:
        """Return how many arguments the function takes in the files that were handed out."""
        nodes = (given.node for given in self._statements() if self.function in given.binds)
        return next((arity(node).start for node in nodes if isinstance(node, Function)), None)

    def is_named_for_function(self, document: Document) -> bool:
        """Return whether `document` is named like the handed-out file that has the function."""
        return any(
            self.function in _functions(file) and plain_name(file) == plain_name(document)
            for file in self.bundle.documents
        )

    def other_work(self, listing: Listing) -> dict[Statement, str]:
        """Return the statements that other questions' answers need, each with that answer's name.

        A question counts only if it was handed out in another file than this one.
        """
        files = [_functions(file) for file in self.bundle.documents]
        ours = {name for names in files if self.function in names for name in names}
        needed: dict[Statement, str] = {}
        for name in (name for names in files for name in names if ours and name not in ours):
            if (answer := listing.last_real(name)) and not self.holds(answer):
                used = Slice(listing, {name: answer}).values.values()
                needed |= dict.fromkeys(filter(None, used), name)
        return needed


@lru_cache(maxsize=16)  # Every submission is read against the same files.
def _functions(document: Document) -> list[str]:
    return _DEFINED.findall(document.code)


def copy_numbers(document: Document) -> list[int]:
    """Return the numbers in a file's name, which are higher in a later copy."""
    return [int(digits) for digits in re.findall(r"\d{1,18}", PurePosixPath(document.file).name)]


def plain_name(document: Document) -> str:
    """Return a file's name without what a browser or a course site adds to a copy."""
    return _COPY.sub("", PurePosixPath(document.file.lower()).name)
