"""This module handles questions that ask for one function."""

from dataclasses import replace
from typing import Any

from grader.common.program import Program
from grader.extract import Bundle, Extraction
from grader.extract.extraction import extract
from grader.extract.solution import Solution
from grader.kinds.base import Kind
from grader.rubric.model import Question
from grader.sandbox.case import Case, as_arguments


class FunctionKind(Kind):
    gives_up_when_slow = True
    loading = "The code that the function needs"
    before_the_cases = "before the function could be called"

    @staticmethod
    def takes(question: Question) -> bool:
        return bool(question.function)

    def find(self, bundle: Bundle) -> Extraction:
        starter, reserved = self.handout.starter, self.handout.rubric.file_stems
        return extract(bundle, self.question.function, self.question.aliases, starter, reserved)

    def load(self, solution: Solution) -> Program:
        return replace(super().load(solution), function=self.question.function)

    def case_from(self, generated: Any) -> Case:
        return Case.of_call(as_arguments(generated))
