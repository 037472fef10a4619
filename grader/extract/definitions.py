"""This module chooses which definition is graded, within one file and among several."""

import ast
import re
import sys
from enum import IntEnum
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.common.scopes import names_bound_directly
from grader.extract.bindings import (
    Assignment,
    Function,
    arity,
    binder,
    is_data,
    is_outline,
    is_stub,
)
from grader.extract.cells import Document
from grader.extract.documents import Bundle
from grader.extract.listing import Library, Listing, absolute_module
from grader.extract.starter import Starter, copy_numbers, plain_name
from grader.extract.statements import Statement

_ARBITRARY_RULES = 4
_SET_ASIDE = re.compile(
    r"(?<![a-z])(old|draft|backup|bak|scratch|tmp|temp|tests?|wip"
    r"|naive|brute(force)?|slow|wrong|broken|unused)(?![a-z])"
)
_CALLED = re.compile(r"(?<![\w.])(\w+)[\w.]*\(")
_FINAL = re.compile(r"(?<![a-z])(final|submission|submit|solution|answers?)(?![a-z])")


class Progress(IntEnum):
    """`Progress` ranks how much of an answer a definition is. The highest one is graded.

    `BORROWED` is a helper of a separate question's answer, which may only share the name.
    """

    DATA = 0
    ABSENT_IMPORT = 1
    STUB = 2
    UNLIKELY = 3
    HANDED_OUT = 4
    BROKEN = 5
    BORROWED = 6
    ASIDE = 7
    IMPORTED = 8
    REAL = 9


class Candidate(NamedTuple):
    """A `Candidate` is one file's best definition of a name, which may be the one to grade.

    `passed_over` is a later definition in the same file that a person may want to look at.

    `imported` is whether another file takes the function from this one.
    """

    document: Document
    listing: Listing
    name: str
    statement: Statement
    standing: Progress
    passed_over: Statement | None
    imported: bool = False


def candidates(
    bundle: Bundle, names: tuple[str, ...], starter: Starter, variable: bool = False
) -> list[Candidate]:
    """Return each file's best definition of any of `names`, with the one to grade first."""
    found, library = [], bundle.library
    for document in bundle.documents:
        bests = (
            best_in(document, library.listing(document), library, name, starter, variable)
            for name in names
            if name in document.code
        )
        if here := [candidate for candidate in bests if candidate]:
            # Of equals, max keeps the first, which is the function's proper name.
            found.append(max(here, key=lambda candidate: min(candidate.standing, Progress.ASIDE)))
    sources = {_imported_file(candidate, library) for candidate in found}
    found = [candidate._replace(imported=candidate.document.file in sources) for candidate in found]
    if len(found) < 2:
        return found
    return sorted(
        found, key=lambda candidate: [*_merits(candidate, names[0], starter).values()], reverse=True
    )


def _imported_file(candidate: Candidate, library: Library) -> str | None:
    """Return the student's file from which a candidate is imported, if there is one."""
    node = candidate.statement.node
    if not isinstance(node, ast.ImportFrom):
        return None
    module = library.module(absolute_module(node, ""), candidate.listing)
    source = module and module.last_real(candidate.name)
    return source.origin.file if source else None


def is_as_likely(first: Candidate, second: Candidate, function: str, starter: Starter) -> bool:
    """Return whether only an arbitrary rule, such as the alphabet, puts the `first` file first."""
    first_merits, second_merits = (
        [*_merits(candidate, function, starter).values()] for candidate in (first, second)
    )
    return first_merits[:-_ARBITRARY_RULES] == second_merits[:-_ARBITRARY_RULES]


def why_preferred(first: Candidate, second: Candidate, function: str, starter: Starter) -> str:
    """Say which rule puts the `first` file before the `second`."""
    rival_merits = _merits(second, function, starter)
    return next(
        why
        for why, merit in _merits(first, function, starter).items()
        if merit != rival_merits[why]
    )


def best_in(
    document: Document,
    listing: Listing,
    library: Library,
    name: str,
    starter: Starter,
    variable: bool,
) -> Candidate | None:
    """Return the last real definition of `name` in one file, or else the nearest thing to one."""
    standings = {
        binding: _standing_of_value(binding, starter)
        if variable
        else _standing(binding, name, listing, library, starter)
        for binding in listing.bindings(name)
    }
    if standings and not starter.is_named_for_function(document):
        for binding in standings.keys() & starter.other_work(listing):
            standings[binding] = min(standings[binding], Progress.BORROWED)
    # A wrapper, as in `f = cache(f)`, is worth as much as what it wraps.
    best_so_far = Progress.DATA
    for binding, standing in standings.items():
        wraps = isinstance(binding.node, Assignment) and name in binding.uses.now
        if wraps and not variable and standing is Progress.REAL and best_so_far:
            standings[binding] = best_so_far
        best_so_far = max(best_so_far, standings[binding])
    if not best_so_far:
        return None
    enough = min(best_so_far, Progress.IMPORTED)
    best = [binding for binding in standings if standings[binding] >= enough]
    chosen = best[-1]
    if len(best) > 1 and (arguments := starter.arguments()) is not None:
        fitting = [binding for binding in best if _accepts(binding, arguments)]
        chosen = (fitting or best)[-1]
    later = [
        binding
        for binding, standing in standings.items()
        if binding.index > chosen.index and standing >= Progress.BROKEN
    ]
    return Candidate(
        document, listing, name, chosen, standings[chosen], later[-1] if later else None
    )


def _accepts(statement: Statement, arguments: int) -> bool:
    return not isinstance(statement.node, Function) or arguments in arity(statement.node)


def _standing(
    statement: Statement, name: str, listing: Listing, library: Library, starter: Starter
) -> Progress:
    """Judge how much of an answer the statement is, as a definition of a function or a class."""
    if statement.newer_python or statement.conflict:
        return Progress.ASIDE if statement.aside else Progress.REAL
    if statement.node is None:
        return Progress.STUB if starter.holds(statement) else Progress.BROKEN
    node = binder(statement.node, name)
    if (
        is_data(statement.node, name)
        or _is_switched_off(statement.node)
        or _restores(statement, name)
    ):
        return Progress.DATA
    if is_stub(node):
        return Progress.STUB
    if isinstance(node, ast.Import):
        return Progress.DATA
    if statement.fault:
        return Progress.BROKEN
    if isinstance(node, ast.ImportFrom):
        return _standing_of_import(node, name, listing, library)
    if starter.holds(statement):
        return Progress.HANDED_OUT
    if is_outline(node) or not _leads_to_code(statement, listing):
        return Progress.UNLIKELY
    return Progress.ASIDE if statement.aside else Progress.REAL


def _standing_of_value(statement: Statement, starter: Starter) -> Progress:
    """Judge how much of an answer the statement is, as the value of a variable."""
    if statement.is_stub:
        return Progress.STUB
    if not (statement.is_valid or statement.conflict):
        return Progress.STUB if starter.holds(statement) else Progress.BROKEN
    if statement.aside:
        return Progress.DATA
    return Progress.HANDED_OUT if starter.holds(statement) else Progress.REAL


def _restores(statement: Statement, name: str) -> bool:
    """Return whether this is a test that takes a function away, and puts it back with `finally`."""
    node = statement.node
    last = node.finalbody if isinstance(node, ast.Try) else []
    return any(
        isinstance(statement, ast.Assign) and name in names_bound_directly(statement)
        for statement in last
    )


def _is_switched_off(node: ast.stmt) -> bool:
    match node:
        case ast.If(test=ast.Constant(value), orelse=[]):
            return not value
    return False


def _leads_to_code(statement: Statement, listing: Listing) -> bool:
    """Return whether the statement may give a function.

    `f = cache(g)` may, and `f = mean(xs)` does not.
    """
    found = [statement]
    seen: set[str] = set()
    for binding in found:
        if binding.node is None or binding.uses.functions or isinstance(binding.node, ast.ClassDef):
            return True
        callees = set(_CALLED.findall(binding.source))
        for name in sorted(listing.kept_by(binding) - seen):
            seen.add(name)
            bindings = listing.bindings(name)[-3:]
            if name not in callees and any(source.uses.imports for source in bindings):
                return True
            found += bindings if len(found) < 100 else ()
    return False


def _standing_of_import(
    node: ast.ImportFrom, name: str, listing: Listing, library: Library
) -> Progress:
    """Judge how much of an answer an import is, by what it imports from."""
    module = absolute_module(node, "")
    if module.partition(".")[0] in sys.stdlib_module_names:
        return Progress.IMPORTED
    own = library.module(module, listing)
    original = next(alias.name for alias in node.names if name == (alias.asname or alias.name))
    if own is None and original != name:
        return Progress.IMPORTED
    source = own and own.last_real(original)
    if source is None:
        return Progress.ABSENT_IMPORT
    # Under its own name, the definition is graded where it stands.
    return Progress.IMPORTED if original != name else Progress.ABSENT_IMPORT


def _merits(candidate: Candidate, function: str, starter: Starter) -> dict[str, object]:
    """Return what puts one file before another, most telling first, each under its explanation."""
    document, standing = candidate.document, candidate.standing
    path = PurePosixPath(document.file.lower())
    return {
        "it has a definition of its own that is valid Python": min(standing, Progress.BORROWED),
        "its definition is not an import, a trial or another question's helper": standing,
        "it is the notebook that is running": document.is_history,
        "it uses the function's proper name": candidate.name == function,
        "its name does not mark it as old, a draft or a test": not _SET_ASIDE.search(str(path)),
        "it is a notebook or a .py file": path.suffix == ".py" or document.is_notebook,
        "its name marks it as final": bool(_FINAL.search(path.name)),
        "it has the name of the file that was handed out": plain_name(document)
        in starter.file_names,
        "another file imports the function from it": candidate.imported,
        # These last rules say nothing of which file the student meant.
        "it is in fewer folders": -len(path.parts),
        "a notebook comes before a script": document.is_notebook,
        "its name has the higher number": copy_numbers(document),
        "its name comes last in alphabetical order": document.file,
    }
