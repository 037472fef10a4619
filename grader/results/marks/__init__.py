"""This package keeps people's marks with their history, apart from all that grading remakes."""

from grader.results.marks.database import MarksFile
from grader.results.marks.sheet import MarkSheet

__all__ = ["MarkSheet", "MarksFile"]
