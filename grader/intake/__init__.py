"""From folders, zips and course sites' downloads to one submission a student."""

from grader.intake.collect import SITES, find_class, find_one
from grader.intake.deadline import Lateness, lateness, unmatched_extensions
from grader.intake.limits import Refused
from grader.intake.reading import read_files
from grader.intake.submission import Class, Submission

__all__ = [
    "SITES",
    "Class",
    "Lateness",
    "Refused",
    "Submission",
    "find_class",
    "find_one",
    "lateness",
    "read_files",
    "unmatched_extensions",
]
