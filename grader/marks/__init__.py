"""People's marks: kept apart from all that grading remakes, with their whole history."""

from grader.marks.database import MarksFile
from grader.marks.sheet import MarkSheet

__all__ = ["MarkSheet", "MarksFile"]
