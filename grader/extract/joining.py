"""One listing for a question whose names are answered in several files."""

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
    """Each name's definition, from as few files as may be. The file that answers most is first."""
    real = {
        name: [one for one in its if one.standing > Progress.STUB] for name, its in found.items()
    }
    merit = Counter[str]()
    for its in real.values():
        for rank, one in enumerate(its):
            merit[one.document.file] += 100 * min(one.standing, Progress.BORROWED) - rank
    picked = {
        name: max(
            its, key=lambda one: (one.standing > Progress.HANDED_OUT, merit[one.document.file])
        )
        for name, its in real.items()
        if its
    }
    return dict(sorted(picked.items(), key=lambda pair: -merit[pair[1].document.file]))


def join(picked: dict[str, Candidate], library: Library) -> tuple[Listing, dict[str, Candidate]]:
    """The listing to run, and the definitions as they stand in it. The first file comes last.

    A file that another imports is imported here too, or each of its classes would be made twice.
    """
    listings = list(dict.fromkeys(one.listing for one in picked.values()))
    if len(listings) < 2:
        return listings[0], picked
    imports = _imports(picked, listings, library)
    listings = [one for one in listings if one not in imports]
    copies = {one: replace(one, section=0) for its in listings[::-1] for one in its.statements}
    above = (one for its in imports.values() for one in its)
    joined = Listing(listings[0].path, [*above, *copies.values()])
    return joined, {
        name: one._replace(listing=joined, statement=copies[one.statement])
        if one.statement in copies
        else one
        for name, one in picked.items()
    }


def _imports(
    picked: dict[str, Candidate], listings: list[Listing], library: Library
) -> dict[Listing, list[Statement]]:
    """For each file that another imports, the statements that import its answers."""
    imports = {}
    for importer in listings:
        for module, loaded in Plan(library, importer, {}, Program("", ())).modules().items():
            for listing in listings:
                answers = [one for one in picked.values() if one.listing is listing]
                if all(_is_what_it_gives(one, loaded) for one in answers):
                    imports[listing] = [_import(module, one) for one in answers]
    # Files that import each other are joined, and so is a starter, to be seen as untouched.
    is_worked = any(one.standing > Progress.HANDED_OUT for one in picked.values())
    return imports if is_worked and len(imports) < len(listings) else {}


def _is_what_it_gives(answer: Candidate, module: Listing) -> bool:
    """Whether an import gives this definition, and with all its set-up."""
    given = module.last_real(answer.name)
    if given is None or given.origin != answer.statement.origin:
        return False
    needs = Slice(answer.listing, {answer.name: answer.statement}).needed
    return not any(one.main_only for one in needs)


def _import(module: str, answer: Candidate) -> Statement:
    node = ast.ImportFrom(module, [ast.alias(answer.name)], 0)
    return Statement(ast.unparse(node), answer.statement.origin, node)
