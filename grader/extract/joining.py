"""This module makes one listing for a question whose names are answered in several files."""

import ast
from collections import Counter
from dataclasses import replace

from grader.common.program import Program
from grader.extract.definitions import Candidate, Progress
from grader.extract.listing import Library, Listing
from grader.extract.needs import Slice
from grader.extract.readings import Plan
from grader.extract.statements import Statement


def pick(found: dict[str, list[Candidate]]) -> dict[str, Candidate]:
    """Choose each name's definition, from as few files as possible.

    The file that answers most comes first.
    """
    real = {
        name: [candidate for candidate in options if candidate.standing > Progress.STUB]
        for name, options in found.items()
    }
    merit = Counter[str]()
    for options in real.values():
        for rank, candidate in enumerate(options):
            merit[candidate.document.file] += (
                100 * min(candidate.standing, Progress.BORROWED) - rank
            )
    picked = {
        name: max(
            options,
            key=lambda candidate: (
                candidate.standing > Progress.HANDED_OUT,
                merit[candidate.document.file],
            ),
        )
        for name, options in real.items()
        if options
    }
    return dict(sorted(picked.items(), key=lambda pair: -merit[pair[1].document.file]))


def join(picked: dict[str, Candidate], library: Library) -> tuple[Listing, dict[str, Candidate]]:
    """Join the files into one listing, with the first file last, and find the definitions in it.

    A file that another imports is imported here too, or each of its classes would be made twice.
    """
    listings = list(dict.fromkeys(candidate.listing for candidate in picked.values()))
    if len(listings) < 2:
        return listings[0], picked
    imports = _imports(picked, listings, library)
    listings = [listing for listing in listings if listing not in imports]
    copies = {
        statement: replace(statement, section=0)
        for listing in listings[::-1]
        for statement in listing.statements
    }
    above = (statement for group in imports.values() for statement in group)
    joined = Listing(listings[0].path, [*above, *copies.values()])
    return joined, {
        name: candidate._replace(listing=joined, statement=copies[candidate.statement])
        if candidate.statement in copies
        else candidate
        for name, candidate in picked.items()
    }


def _imports(
    picked: dict[str, Candidate], listings: list[Listing], library: Library
) -> dict[Listing, list[Statement]]:
    """Return, for each file that another imports, the statements that import its answers."""
    imports = {}
    for importer in listings:
        for module, loaded in Plan(library, importer, {}, Program("", ())).modules().items():
            for listing in listings:
                answers = [
                    candidate for candidate in picked.values() if candidate.listing is listing
                ]
                if all(_is_what_it_gives(answer, loaded) for answer in answers):
                    imports[listing] = [_import_statement(module, answer) for answer in answers]
    # Files that import each other are joined, and so is a starter, to be seen as untouched.
    is_worked = any(candidate.standing > Progress.HANDED_OUT for candidate in picked.values())
    return imports if is_worked and len(imports) < len(listings) else {}


def _is_what_it_gives(answer: Candidate, module: Listing) -> bool:
    """Return whether an import gives this definition, and with all its set-up."""
    given = module.last_real(answer.name)
    if given is None or given.origin != answer.statement.origin:
        return False
    needs = Slice(answer.listing, {answer.name: answer.statement}).needed
    return not any(statement.main_only for statement in needs)


def _import_statement(module: str, answer: Candidate) -> Statement:
    node = ast.ImportFrom(module, [ast.alias(answer.name)], 0)
    return Statement(ast.unparse(node), answer.statement.origin, node)
