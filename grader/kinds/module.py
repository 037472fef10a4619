"""This module handles questions that ask for a whole file, which cases and tests import by name."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from grader.common.program import Program
from grader.extract import Bundle, Extraction, read_documents
from grader.extract.extraction import extract_module
from grader.extract.solution import Solution
from grader.kinds.base import Kind
from grader.rubric.model import Question


class ModuleKind(Kind):
    @staticmethod
    def takes(question: Question) -> bool:
        return bool(question.module)

    def find(self, bundle: Bundle) -> Extraction:
        starter, reserved = self.handout.starter, self.handout.rubric.file_stems
        return extract_module(bundle, self.question.module, self.question.until, starter, reserved)

    @property
    def needs_code(self) -> bool:
        """Return False where a person marks everything, and `module` only names the notebook."""
        return not all(criterion.by_a_person for criterion in self.question.criteria.values())

    @property
    def file_name(self) -> str:
        return self.question.module.replace(".", "/") + ".py"

    @property
    def shares_its_file(self) -> bool:
        return bool(self.question.until)

    def read_solution(self, path: Path) -> Solution:
        return Solution.read(path, self.question.module)

    def load(self, solution: Solution) -> Program:
        """Make a program of a solution. With `until`, a notebook ends where a student's would."""
        program = replace(super().load(solution), name=self.question.module)
        if not (self.question.until and solution.cells):
            return program
        pieces = (piece for piece in program.pieces if piece.origin.cell in self._cells_that_run)
        return replace(program, pieces=tuple(pieces))

    @cached_property
    def _cells_that_run(self) -> set[int | None]:
        files = self.as_submission(self.reference) if self.reference else {}
        readings = self.find(read_documents(files)).readings()
        return {piece.origin.cell for reading in readings for piece in reading.program.pieces}
