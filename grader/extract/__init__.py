"""This package finds what a question grades in a submission, and the ways to run it."""

from grader.extract.absence import Problem
from grader.extract.answers import NameFound
from grader.extract.cells import Cell, Document
from grader.extract.documents import Bundle, read_documents
from grader.extract.extraction import Extraction, extract
from grader.extract.readings import Reading

__all__ = [
    "Bundle",
    "Cell",
    "Document",
    "Extraction",
    "NameFound",
    "Problem",
    "Reading",
    "extract",
    "read_documents",
]
