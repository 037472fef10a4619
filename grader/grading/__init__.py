"""This package joins the stages of grading into a pipeline, for one submission and for a class."""

from grader.grading.pipeline import Grader

__all__ = ["Grader"]
