"""This module finds the headings of a solved notebook under which a figure is drawn."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from grader.authoring.scaffold.outline import assigned
from grader.channels.figures import FIGURES, drawn_in
from grader.extract import read_documents
from grader.extract.headings import headings_over
from grader.extract.sections import spot_of, statements_under, with_sections
from grader.extract.solution import Solution
from grader.extract.statements import Statement
from grader.sandbox.case import Case, pack_cases
from grader.sandbox.job import Job, JobLimits, Run

_MARKS = 2


class FigureDraft:
    """A `FigureDraft` runs a notebook once, to see where it draws.

    `sections` has the code under each heading that drew something. `notes` say what was left out.
    `named_in_text` are the words that the notebook's text sets as code.
    """

    def __init__(self, solution: Solution, run: Run, limits: JobLimits) -> None:
        self.sections: dict[str, list[Statement]] = {}
        self.notes: list[str] = []
        bundle = read_documents(solution.files())
        notebook = next(file for file in bundle.documents if file.file == solution.path.name)
        prose = "\n".join(cell.source for cell in notebook.cells if cell.kind != "code")
        self.named_in_text = set(re.findall(r"`(\w+)`", prose))
        own = bundle.library.listing(notebook)
        headings = headings_over(notebook, [spot_of(code.origin) for code in own.statements])
        if not solution.cells or not headings:
            return
        sections = statements_under(headings, notebook, own)
        program = replace(with_sections(solution.as_program(None), sections), data=None)
        cases = pack_cases(map(Case.of_heading, sections))
        observation = run(Job(program, cases, limits, watch=(FIGURES,)))
        for heading, seen in zip(sections, observation.seen, strict=False):
            drawing = drawn_in(seen).drawing
            if drawing.panels:
                self.sections[heading] = sections[heading]
            elif drawing.too_large:
                self.notes.append(f"{heading}: left out, since it draws more than grader reads.")
        # A title encloses the questions' headings, and would mark their figures a second time.
        drawn = [set(under) for under in self.sections.values()]
        self.sections = {
            heading: under
            for heading, under in self.sections.items()
            if not any(inner < set(under) for inner in drawn)
        }

    def without_working(self, variables: Iterable[str]) -> list[str]:
        """Leave out the variables that only serve a figure, which students may name as they like.

        One that the text mentions as code is asked for.
        """
        nodes = (code.node for under in self.sections.values() for code in under if code.node)
        working = set[str]().union(*map(assigned, nodes))
        return [name for name in variables if name not in working - self.named_in_text]

    def question(self, handed_out: Collection[str] = ()) -> dict[str, Any] | None:
        """Return a question with a criterion for each heading whose code is not all `handed_out`.

        They are hidden, since a public one would put the figure's numbers into the students' kit.
        """
        criteria: dict[str, Any] = {}
        for heading, under in self.sections.items():
            if any(code.node and code.source.strip() not in handed_out for code in under):
                name = "_".join(re.findall(r"[a-z0-9]+", heading.lower())[:5])
                name = name if name[:1].isalpha() else f"figure_{name}".rstrip("_")
                name += f"_{len(criteria) + 1}" if name in criteria else ""
                criteria[name] = {"marks": _MARKS, "drawn": heading, "hidden": True}
        return {"criteria": criteria} if criteria else None
