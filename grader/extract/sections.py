"""This module finds the notebook whose figures are graded, and its code under each heading."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grader.common.program import Position, Program
from grader.common.record import Verdict
from grader.extract import absence
from grader.extract.absence import Problem
from grader.extract.answers import Finder, NameFound, named_like
from grader.extract.cells import Document
from grader.extract.extraction import Extraction
from grader.extract.headings import Spot, spans_under
from grader.extract.listing import Listing
from grader.extract.readings import Plan
from grader.extract.starter import copy_numbers
from grader.extract.statements import Statement


@dataclass(frozen=True)
class SectionFound(NameFound):
    """A `SectionFound` holds the statements `under` one heading, and those that they `rest_on`."""

    under: tuple[Statement, ...] = ()
    rest_on: tuple[Statement, ...] = ()

    @cached_property
    def needs(self) -> frozenset[Position]:
        return frozenset(statement.origin for statement in (*self.rest_on, *self.under))

    @cached_property
    def unsound(self) -> Problem | None:
        for statement in (*self.under, *self.rest_on):
            if statement.fault or statement.conflict:
                return absence.unsound(statement, "the figure", statement in self.under)
        return None


def spot_of(position: Position) -> Spot:
    return position.cell or 0, position.line


def statements_under(
    headings: Collection[str], document: Document, own: Listing
) -> dict[str, list[Statement]]:
    """Return the statements under each of the headings that the document has."""
    spots = {
        statement: spot_of(statement.origin)
        for statement in own.statements
        if statement.origin.file == document.file
    }
    spans = {name: spans_under(name, document, headings, spots.values()) for name in headings}
    return {
        name: [
            code
            for code, spot in spots.items()
            if any(start < spot < end for start, end in spans[name])
        ]
        for name in headings
        if spans[name]
    }


def with_sections(program: Program, sections: dict[str, list[Statement]]) -> Program:
    spots = {name: tuple(spot_of(code.origin) for code in sections[name]) for name in sections}
    return replace(program, sections=tuple(spots.items()))


def extract_sections(
    finder: Finder, asked: Sequence[str], headings: Sequence[str], stem: str
) -> Extraction:
    """Find the code under the `asked` headings, in a file that is likely to be called `stem`.

    `headings` are those of the whole rubric, so that all its questions get the same program.
    """
    documents = finder.bundle.documents
    if not documents:
        return Extraction(absence.no_file(finder.bundle, "the notebook"), attempted=False)
    named = named_like(stem.lower(), documents) if stem else []
    listings = {document: finder.library.listing(document) for document in documents}
    sections = {file: statements_under(headings, file, own) for file, own in listings.items()}

    def merits(document: Document) -> tuple[object, ...]:
        is_touched = not finder.untouched(listings[document])
        found = len(sections[document].keys() & asked)
        fits = bool(found), document in named, found, document.is_notebook
        return is_touched, *fits, copy_numbers(document)

    document = max(documents, key=merits)
    own = listings[document]
    if problem := finder.untouched(own):
        unreadable = absence.unreadable(finder.bundle)
        return Extraction(unreadable or problem, attempted=False, document=document)
    found: dict[str, NameFound] = {
        heading: _find_section(finder, heading, sections[document].get(heading), own)
        for heading in asked
    }
    reading = Plan(finder.library, own, {}, Program("", ())).alone()
    reading = replace(reading, program=with_sections(reading.program, sections[document]))
    # A kit does not tell the headings of hidden figures, so there any work in the file counts.
    attempted = not found or any(section.attempted for section in found.values())
    return Extraction(None, attempted, None, document, names=found, _readings=lambda: [reading])


def _find_section(
    finder: Finder, heading: str, under: list[Statement] | None, own: Listing
) -> SectionFound:
    if under is None:
        # With no heading to go by, the whole file is searched for the figure.
        return SectionFound(under=tuple(code for code in own.statements if code.can_run))
    wanted = set[str]().union(*(statement.words for statement in under))
    rest_on = []
    for statement in reversed(own.statements[: under[0].index] if under else []):
        if wanted & (statement.binds | statement.uses.stores):
            rest_on.append(statement)
            wanted |= statement.uses.now | statement.uses.later
    # A cell that was handed out may well draw what the student has worked out above it.
    holds = finder.handout("").holds
    if all(code.is_stub for code in under) or all(map(holds, (*under, *rest_on))):
        blank = Problem(Verdict.MISSING, f"No code was written under {heading}.")
        return SectionFound(blank, attempted=False)
    return SectionFound(is_variable=True, under=tuple(under), rest_on=tuple(reversed(rest_on)))
