"""This package reads folders, zips and course sites' downloads as one submission a student."""

from grader.intake.collect import SITES, find_class, find_one
from grader.intake.submission import Class, Refused, Submission, read_files

__all__ = [
    "SITES",
    "Class",
    "Refused",
    "Submission",
    "find_class",
    "find_one",
    "read_files",
]
