"""This module handles questions with no code, which only a person marks."""

from grader.extract import Bundle, Extraction
from grader.kinds.base import Kind
from grader.rubric.model import Question


class ProseKind(Kind):
    @staticmethod
    def takes(question: Question) -> bool:
        return not question.has_code

    def find(self, bundle: Bundle) -> Extraction:
        return Extraction(attempted=False)

    @property
    def needs_code(self) -> bool:
        return False
