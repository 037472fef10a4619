"""Which definition is graded, within one file and among several."""

import ast
import re
import sys
from enum import IntEnum
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.extract.bindings import Assignment, Function, arity, binder, is_data, is_stub
from grader.extract.cells import Document
from grader.extract.library import Library, absolute_module
from grader.extract.listing import Listing
from grader.extract.statements import Statement

_SET_ASIDE = re.compile(r"(?<![a-z])(old|draft|backup|bak|scratch|tmp|temp|tests?|wip)(?![a-z])")
_COPY = re.compile(r"^copy[ _]of[ _]| ?\(\d+\)|-copy\d+|-\d+(?=\.)")
_FINAL = re.compile(r"(?<![a-z])(final|submission|submit|solution|answers?)(?![a-z])")


class Standing(IntEnum):
    """How much of an answer a definition is. The highest in a submission is graded."""

    DATA = 0
    ABSENT_IMPORT = 1
    STUB = 2
    UNLIKELY = 3
    HANDED_OUT = 4
    BROKEN = 5
    ASIDE = 6
    IMPORTED = 7
    REAL = 8


class Starter:
    """What students were handed."""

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


class Candidate(NamedTuple):
    """`passed_over` is a later definition in the same file that a person may want to look at."""

    document: Document
    listing: Listing
    name: str
    statement: Statement
    standing: Standing
    passed_over: Statement | None


def last_real(listing: Listing, name: str) -> Statement | None:
    """The binding that a module's `name` stands for."""
    return max(
        listing.bindings(name),
        key=lambda one: (not (one.node and is_stub(one.node)), not one.fault, one.index),
        default=None,
    )


def candidates(
    documents: tuple[Document, ...], library: Library, names: tuple[str, ...], starter: Starter
) -> list[Candidate]:
    """Each file's best definition under any of `names`, the one to grade first."""
    found = []
    for document in documents:
        here = [
            candidate
            for name in names
            if any(name in cell.source for cell in document.cells if cell.kind == "code")
            and (candidate := _best_in(document, library, name, starter))
        ]
        if here:
            # Of equals, max keeps the first, which is the function's proper name.
            found.append(max(here, key=lambda one: min(one.standing, Standing.ASIDE)))
    return sorted(found, key=lambda one: [*_merits(one, names[0], starter).values()], reverse=True)


def why_preferred(first: Candidate, second: Candidate, function: str, starter: Starter) -> str:
    theirs = _merits(second, function, starter)
    return next(
        why for why, ours in _merits(first, function, starter).items() if ours != theirs[why]
    )


def _best_in(document: Document, library: Library, name: str, starter: Starter) -> Candidate | None:
    listing = library.listing(document)
    standings = {
        one: _standing(one, name, listing, library, starter) for one in listing.bindings(name)
    }
    # A wrapper, as in `f = cache(f)`, is worth as much as what it wraps.
    best_so_far = Standing.DATA
    for one, standing in standings.items():
        wraps = isinstance(one.node, Assignment) and name in one.effects.now.reads
        if wraps and standing is Standing.REAL and best_so_far:
            standings[one] = best_so_far
        best_so_far = max(best_so_far, standings[one])
    if not best_so_far:
        return None
    best = [one for one in standings if standings[one] >= min(best_so_far, Standing.IMPORTED)]
    chosen = best[-1]
    if len(best) > 1 and starter.arguments is not None:
        fitting = [one for one in best if _accepts(one, starter.arguments)]
        chosen = (fitting or best)[-1]
    later = [
        one
        for one, standing in standings.items()
        if one.index > chosen.index and standing >= Standing.BROKEN
    ]
    return Candidate(
        document, listing, name, chosen, standings[chosen], later[-1] if later else None
    )


def _accepts(statement: Statement, arguments: int) -> bool:
    return not isinstance(statement.node, Function) or arguments in arity(statement.node)


def _standing(
    statement: Statement, name: str, listing: Listing, library: Library, starter: Starter
) -> Standing:
    if statement.node is None:
        return Standing.STUB if starter.holds(statement) else Standing.BROKEN
    node = binder(statement.node, name)
    if is_data(statement.node, name) or _is_switched_off(statement.node):
        return Standing.DATA
    if is_stub(node):
        return Standing.STUB
    if isinstance(node, ast.Import):
        return Standing.DATA
    if statement.fault:
        return Standing.BROKEN
    if isinstance(node, ast.ImportFrom):
        return _standing_of_import(node, name, listing, library)
    if starter.holds(statement):
        return Standing.HANDED_OUT
    if not _leads_to_code(statement, listing):
        return Standing.UNLIKELY
    return Standing.ASIDE if statement.aside else Standing.REAL


def _is_switched_off(node: ast.stmt) -> bool:
    match node:
        case ast.If(test=ast.Constant(value), orelse=[]):
            return not value
    return False


def _leads_to_code(statement: Statement, listing: Listing) -> bool:
    """Tells `f = Game().solve` and `f = cache(g)` from a reused name, as in `f = mean(xs)`."""
    found = [statement]
    seen: set[str] = set()
    for one in found:
        if one.node is None or one.effects.functions or isinstance(one.node, ast.ClassDef):
            return True
        now = one.effects.now
        callees = now.calls | {owner for owner, _ in now.methods}
        for name in sorted(listing.kept_by(one) - seen):
            seen.add(name)
            bindings = listing.bindings(name)[-3:]
            if name not in callees and any(source.effects.imports for source in bindings):
                return True
            found += bindings if len(found) < 100 else ()
    return False


def _standing_of_import(
    node: ast.ImportFrom, name: str, listing: Listing, library: Library
) -> Standing:
    module = absolute_module(node, "")
    if module.partition(".")[0] in sys.stdlib_module_names:
        return Standing.IMPORTED
    own = library.module(module, listing)
    original = next(one.name for one in node.names if name == (one.asname or one.name))
    if own is None and original != name:
        return Standing.IMPORTED
    source = own and last_real(own, original)
    if source is None:
        return Standing.ABSENT_IMPORT
    # Under its own name, the definition is graded where it stands.
    return Standing.IMPORTED if original != name else Standing.ABSENT_IMPORT


def _merits(candidate: Candidate, function: str, starter: Starter) -> dict[str, object]:
    """What puts one file before another, most telling first, in the words that explain it."""
    document = candidate.document
    path = PurePosixPath(document.file.lower())
    numbers = [int(number) for number in re.findall(r"\d{1,18}", path.name)]
    return {
        "it has a definition of its own that is valid Python": candidate.standing,
        "it uses the function's proper name": candidate.name == function,
        "its name does not mark it as old, a draft or a test": not _SET_ASIDE.search(str(path)),
        "it is a notebook or a .py file": path.suffix == ".py" or document.is_notebook,
        "its name marks it as final": bool(_FINAL.search(path.name)),
        "it has the name of the file that was handed out": _COPY.sub("", path.name)
        in starter.file_names,
        "it is in fewer folders": -len(path.parts),
        "a notebook comes before a script": document.is_notebook,
        "its name has the higher number": numbers,
        "its name comes last in alphabetical order": document.file,
    }
