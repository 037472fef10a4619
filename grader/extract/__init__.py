"""Finding a function in what a student handed in, with all that it needs and nothing else."""

from grader.extract.absence import Problem
from grader.extract.cells import Cell, Document
from grader.extract.documents import Bundle, read_documents
from grader.extract.extraction import Extraction, extract
from grader.extract.readings import Reading

__all__ = [
    "Bundle",
    "Cell",
    "Document",
    "Extraction",
    "Problem",
    "Reading",
    "extract",
    "read_documents",
]
