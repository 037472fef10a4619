"""This package reads and checks the rubric, `grading.yaml`."""

from grader.rubric.load import load_rubric
from grader.rubric.model import in_dependency_order, select_questions

__all__ = ["in_dependency_order", "load_rubric", "select_questions"]
