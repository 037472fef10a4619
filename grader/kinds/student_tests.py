"""This module handles questions that ask for tests, which earn marks by catching wrong code."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.common.errors import GraderError
from grader.common.program import Piece, Position, Program
from grader.common.record import Verdict
from grader.extract import Bundle, Extraction, Problem, Reading, absence
from grader.extract.answers import named_like
from grader.extract.cells import Document
from grader.extract.extraction import extract_program
from grader.extract.readings import WHOLE
from grader.extract.solution import Solution
from grader.judging.catching import CatchExpectation
from grader.judging.outcome import Expectation
from grader.judging.versions import Versions
from grader.kinds.base import Kind
from grader.kinds.suites import require_pytest
from grader.rubric.files import read_text
from grader.rubric.model import Question
from grader.sandbox.interpreter import Interpreter

_TEST = re.compile(r"(?m)^\s*(?:(?:async +)?def +test|class +\w+\(.*TestCase)")
_DOCTEST = re.compile(r"(?m)^\s*>>> ")


def _is_of_tests(code: str) -> bool:
    """Return whether a file holds tests. The examples in an answer may be the handout's own."""
    return bool(_TEST.search(code) or (_DOCTEST.search(code) and "def " not in code))


class StudentTestsKind(Kind):
    """This kind grades students' tests. The instructor's own answer to it is `model_tests`."""

    loading = "Loading the tests"

    @staticmethod
    def takes(question: Question) -> bool:
        return bool(question.student_tests)

    @property
    def file_name(self) -> str:
        return self.question.student_tests

    @property
    def _path(self) -> PurePosixPath:
        return PurePosixPath(self.file_name)

    # Finding the tests

    def find(self, bundle: Bundle) -> Extraction:
        if self._path.suffix != ".py":
            return self._find_doctests(bundle)
        untouched = None
        for candidates in self._candidates(bundle):
            found = [self._read(bundle, document) for document in candidates]
            if attempted := [extraction for extraction in found if extraction.attempted]:
                rivals = (rival.document.file for rival in attempted[1:] if rival.document)
                return replace(attempted[0], rivals=tuple(rivals))
            untouched = untouched or next(iter(found), None)
        return untouched or Extraction(absence.no_file(bundle, self.file_name), attempted=False)

    def _candidates(self, bundle: Bundle) -> Iterator[list[Document]]:
        """Yield the files of the right name, and then those with tests that no question takes."""
        documents, name = bundle.documents, self._path.name
        named = named_like(self._path.stem.lower(), documents)
        yield sorted(named, key=lambda doc: (doc.is_notebook, len(doc.file), doc.file))
        yield [doc for doc in documents if bundle.library.written(doc, name)]
        if any(name.lower() in unread.lower() for unread in bundle.failures):
            return
        stems = self.handout.rubric.file_stems
        taken = [doc for stem in stems for doc in named_like(stem, documents)]
        words = set(re.findall(r"[a-z0-9]+", self._path.stem.lower())) - {"test", "tests"}
        free = [doc for doc in documents if doc not in taken and _is_of_tests(doc.code)]
        related = [doc for doc in free if any(word in doc.code.lower() for word in words)]
        yield related or (free if len(self.handout.rubric.questions) == 1 else [])

    def _read(self, bundle: Bundle, document: Document) -> Extraction:
        is_written = bundle.library.written(document, self._path.name)
        file = self._path.name if is_written else document.file
        alone = replace(bundle, documents=(document,))
        return extract_program(alone, file, self.handout.starter, (), set())

    def _find_doctests(self, bundle: Bundle) -> Extraction:
        texts = {**{doc.file: doc.text for doc in bundle.documents}, **bundle.prose}
        named = [
            file for file in texts if PurePosixPath(file).name.lower() == self._path.name.lower()
        ]
        files = named or [file for file, text in bundle.prose.items() if _DOCTEST.search(text)]
        if not files:
            message = (
                f"There is no {self.file_name} in what was handed in. Give your tests that name."
            )
            return Extraction(Problem(Verdict.MISSING, message), attempted=False)
        file = min(files, key=len)
        starter = self.handout.starter
        if starter and texts[file] in starter.prose.values():
            message = f"{file} is still as it was handed out: no answer was written in it."
            return Extraction(Problem(Verdict.MISSING, message), attempted=False)
        program = Program("", (Piece(texts[file], Position(file, None, 1)),))
        return Extraction(_readings=lambda: [Reading(WHOLE, program, ())])

    def equip(self, program: Program) -> Program:
        return replace(super().equip(program), script=False)

    # The instructor's own tests

    @cached_property
    def reference(self) -> Solution | None:
        """Return the model tests. They may be absent only where the solution is absent too."""
        name, folder = self.question.model_tests, self.handout.rubric.folder
        path = folder / (name or "")
        if name and (folder / (self.question.reference or "")).is_file() and not path.is_file():
            raise GraderError(
                f"{self.handout.rubric.path}: `model_tests` names {name}, which is no file. Give "
                "its path from the rubric's folder."
            )
        return self.read_solution(path) if path.is_file() else None

    def read_solution(self, path: Path) -> Solution:
        if self._path.suffix != ".py":
            return Solution(path, read_text(path), path.parent, {}, ())
        solution = Solution.read(path)
        tested = Path(self.question.reference or "").name
        helpers = {name: text for name, text in solution.helpers.items() if name != tested}
        conftest = path.with_name("conftest.py")
        helpers |= {conftest.name: read_text(conftest)} if conftest.is_file() else {}
        return replace(solution, helpers=helpers)

    # Running the criteria

    def catchers(self, versions: Versions, interpreter: Interpreter) -> dict[str, Expectation]:
        require_pytest(self.handout.rubric, interpreter)
        criteria = self.question.catching
        return {
            key: CatchExpectation(
                file=self.file_name,
                versions=versions,
                role=criterion.catches,
                is_first=key == next(iter(criteria)),
                hidden=criterion.hidden,
                proportional=criterion.proportional,
                off_limits=self.handout.off_limits,
            )
            for key, criterion in criteria.items()
            if criterion.catches
        }
