"""This module handles questions about a notebook that runs once, with tests among its cells."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from importlib.machinery import PathFinder
from itertools import groupby
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.program import Piece, Program
from grader.extract import Bundle, Extraction, Problem, Reading, read_documents
from grader.extract.answers import Finder, named_like
from grader.extract.extraction import within_limits
from grader.extract.layout import lay_out
from grader.extract.readings import WHOLE
from grader.extract.solution import Solution
from grader.judging.notebook import NotebookExpectation
from grader.judging.notebook_runs import NotebookPlan, PlacedTest
from grader.judging.outcome import Expectation
from grader.kinds.module import ModuleKind
from grader.rubric.files import read_named
from grader.rubric.model import Question
from grader.rubric.notebook_tests import read_notebook_tests
from grader.sandbox.interpreter import Interpreter

_NEEDED = {"IPython": "ipython", "pytest": "pytest"}
# Packages that are slow to import and safe to fork, so that a worker loads them once.
_SLOW = {"numpy", "pandas", "matplotlib", "scipy", "seaborn", "sklearn", "statsmodels"}
_SLOW |= {"sympy", "datascience"}
_IMPORT = re.compile(r"^[ \t>.]*(?:from +([\w.]+) +)?import +\(?([\w., *]+)", re.M)


class NotebookKind(ModuleKind):
    @staticmethod
    def takes(question: Question) -> bool:
        return question.has_tests_in_a_notebook

    def find(self, bundle: Bundle) -> Extraction:
        return within_limits(lambda: self._find(bundle))

    def _find(self, bundle: Bundle, may_be_untouched: bool = False) -> Extraction:
        finder = Finder(bundle, self.handout.starter, self.handout.rubric.file_stems)
        located = finder.file(self.file_name)
        if isinstance(located, Problem):
            return Extraction(located, attempted=False)
        document, listing = located
        if not may_be_untouched and (problem := finder.untouched(listing)):
            return Extraction(problem, attempted=False, document=document)
        starter = next(iter(named_like(self.question.module, finder.starter.documents)), None)
        labels = dict.fromkeys(test.file.in_place_of for test in self._all_tests)
        checks = {test.file.after_check for test in self._all_tests}
        layout = lay_out(document, starter, list(filter(None, labels)), checks)
        program = Program("", layout.pieces, places=tuple(layout.places.items()))
        notes = (
            f"The test cell `{label}` is not in the notebook. It was run where it had stood."
            for label in layout.deleted
            if label in self._own_places
        )
        reading = Reading(WHOLE, program, ())
        return Extraction(document=document, notes=tuple(notes), _readings=lambda: [reading])

    @property
    def shares_its_file(self) -> bool:
        return True

    def graded_code(self, program: Program) -> tuple[Piece, ...]:
        """Return the cells between the question's tests and the tests before them."""
        places, end = dict(program.places), len(program.pieces)
        own = [places.get(place, end) for place in self._own_places]
        start = max((place for place in places.values() if place < min(own)), default=0)
        return program.pieces[start : max(own)]

    def read_solution(self, path: Path) -> Solution:
        """Read a notebook without its test cells, so that no mutant changes those."""
        solution = super().read_solution(path)
        cells = {piece.origin.cell for piece in self._as_handed_in(solution).pieces}
        own = [piece for piece in solution.as_program(None).pieces if piece.origin.cell in cells]
        if not (solution.cells and own):
            return solution
        source = "\n".join(piece.source for piece in own)
        return replace(solution, source=source, cells=tuple(piece.origin for piece in own))

    def load(self, solution: Solution) -> Program:
        """Make a program of a solution. A mutant keeps every cell but the one that it changes."""
        program = self._as_handed_in(solution)
        if solution.cells and self.reference and solution.path == self.reference.path:
            before, after = (_cells_of(version) for version in (self.reference, solution))
            pieces = (
                piece if before.get(cell) == after.get(cell) else replace(piece, source=after[cell])
                for piece, cell in ((piece, piece.origin.cell) for piece in program.pieces)
            )
            program = replace(program, pieces=tuple(pieces))
        return self.equip(program)

    def _as_handed_in(self, solution: Solution) -> Program:
        found = self._find(read_documents(self.as_submission(solution)), may_be_untouched=True)
        return next((reading.program for reading in found.readings()), Program("", ()))

    def tests(self, name: str, interpreter: Interpreter) -> dict[str, Expectation]:
        self._require_packages(interpreter)
        plan = NotebookPlan(self._all_tests, self._options())
        return {
            key: NotebookExpectation(
                whole_plan=plan,
                path=criterion.tests or "",
                isolated=criterion.isolated,
                hidden=criterion.hidden,
                proportional=criterion.proportional,
                uses=frozenset(read_notebook_tests(self._path(criterion.tests)).answers),
                off_limits=self.handout.off_limits,
            )
            for key, criterion in self.question.suites.items()
        }

    def _path(self, name: str | None) -> Path:
        return self.handout.rubric.folder / (name or "")

    @cached_property
    def _all_tests(self) -> tuple[PlacedTest, ...]:
        """List every question's tests of this notebook, since each may prepare for the next."""
        secrecy = {
            criterion.tests or "": criterion.hidden
            for question in self.handout.rubric.questions.values()
            if question.module == self.question.module and question.has_tests_in_a_notebook
            for criterion in question.suites.values()
        }
        files = {path: read_notebook_tests(self._path(path)) for path in secrecy}
        return tuple(
            PlacedTest(path, file, number, secrecy[path])
            for path, file in files.items()
            for number in range(len(file.tests))
        )

    @cached_property
    def _own_places(self) -> set[str]:
        paths = {criterion.tests for criterion in self.question.suites.values()}
        return {test.place for test in self._all_tests if test.path in paths}

    def _options(self) -> dict[str, object]:
        """Gather what each run of the notebook needs to know, whichever tests it has."""
        files = list({test.path: test.file for test in self._all_tests}.values())
        seeded = next((file.seeded for file in files if file.seeded), False)
        seed = self.handout.rubric.seed if seeded else None
        tests = [text for file in files for text in (*file.given, *(t.source for t in file.tests))]
        starters = self.handout.starter.documents if self.handout.starter else ()
        notebook = [document.code for document in named_like(self.question.module, starters)]
        packages = _slow_imports([*notebook, self.reference.source if self.reference else ""])
        # Values of these cross by copying, whether or not a test imports them.
        crossing = {"numpy"} if packages else set()
        crossing |= {"pandas"}.intersection(packages)
        data = sorted({name for file in files for name in file.files})
        return {
            "seed": (seed, "" if seeded is True else seeded),
            "words": sorted({word for file in files for word in file.words}),
            "answers": sorted({name for file in files for name in file.answers}),
            "patches": sorted({name for file in files for name in file.patches}),
            "packages": packages,
            "tests_packages": sorted({*crossing, *_slow_imports(tests)}),
            "content": digest(
                [(test.path, test.hidden) for test in self._all_tests],
                *(file.model_dump_json() for file in files),
                *(read_named(self._path(name)) for name in data),
            ),
        }

    def _require_packages(self, interpreter: Interpreter) -> None:
        for module, package in _NEEDED.items():
            if not PathFinder.find_spec(module, interpreter.packages):
                raise GraderError(
                    f"{self.handout.rubric.path}: has a notebook's tests, which need {module} in "
                    f"the Python that runs students' code. Run: {interpreter.executable} -m pip "
                    f"install {package}"
                )


def _cells_of(solution: Solution) -> dict[int | None, str]:
    pieces = groupby(solution.as_program(None).pieces, lambda piece: piece.origin.cell)
    return {cell: "\n".join(piece.source for piece in group) for cell, group in pieces}


def _slow_imports(sources: Iterable[str]) -> list[str]:
    """List the modules of slow packages that the code may import."""
    modules = set()
    for package, names in _IMPORT.findall("\n".join(sources)):
        inner = re.findall(r"(?:^|,) *([\w.]+)", names)
        modules |= {package, *(f"{package}.{name}" for name in inner)} if package else {*inner}
    if any(module.startswith("matplotlib") for module in modules):
        modules.add("matplotlib.pyplot")
    return sorted(module for module in modules if module.partition(".")[0] in _SLOW)
