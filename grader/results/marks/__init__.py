"""People's marks: kept apart from all that grading remakes, with their whole history."""

from grader.results.marks.database import MarksFile
from grader.results.marks.sheet import MarkSheet

__all__ = ["MarkSheet", "MarksFile"]
