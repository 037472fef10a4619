"""Finding a function in what a student handed in, with all that it needs and nothing else."""

from grader.extract.cells import Cell, Document
from grader.extract.documents import Bundle, read_documents

__all__ = ["Bundle", "Cell", "Document", "read_documents"]
