"""The pipeline that joins the stages, for one submission and for a class."""

from grader.grading.pipeline import Grader

__all__ = ["Grader"]
