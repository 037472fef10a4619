"""This module handles questions that ask for the figures drawn under a notebook's headings."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath

from grader.channels import Answered
from grader.channels.figures import FIGURES
from grader.common.program import Program
from grader.extract import Bundle, Extraction, read_documents
from grader.extract.answers import Finder
from grader.extract.extraction import within_limits
from grader.extract.sections import extract_sections, statements_under, with_sections
from grader.extract.solution import Solution
from grader.judging.chance import ChanceExpectation
from grader.judging.group import GroupExpectation
from grader.kinds.base import Kind
from grader.rubric.model import Question
from grader.sandbox.case import Case


class DrawnKind(Kind):
    channels = (FIGURES,)
    main_channel = FIGURES
    takes_inputs = False
    loading = "The notebook"
    before_the_cases = "before its last cell"

    @staticmethod
    def takes(question: Question) -> bool:
        return question.is_drawn

    def find(self, bundle: Bundle) -> Extraction:
        finder = Finder(bundle, self.handout.starter)
        stem = PurePosixPath(self.question.starter or self.question.reference or "").stem
        asked = self.question.drawn_headings
        return within_limits(partial(extract_sections, finder, asked, self._all_headings, stem))

    @property
    def _all_headings(self) -> list[str]:
        questions = (*self.handout.rubric.questions.values(), self.question)
        return sorted({heading for question in questions for heading in question.drawn_headings})

    def load(self, solution: Solution) -> Program:
        bundle = read_documents(solution.files())
        if not solution.cells:
            # A script has to be cut at its headings, as a student's is.
            for reading in self.find(bundle).readings():
                return self.equip(reading.program)
        program = super().load(solution)
        for document in bundle.documents:
            if document.file == solution.path.name:
                own = bundle.library.listing(document)
                return with_sections(program, statements_under(self._all_headings, document, own))
        return program

    def names_used(self, cases: Sequence[Answered]) -> frozenset[str]:
        return frozenset(answered.case.drawn for answered in cases)

    def can_share_a_run(self, group: GroupExpectation) -> bool:
        return not isinstance(group, ChanceExpectation)

    def spell(self, case: Case, program: Program, step: int = -1) -> str:
        return f"The code under {case.drawn}"
