"""This module gets a `tests` criterion ready to be graded."""

import re
import sys
from dataclasses import replace
from importlib.machinery import PathFinder
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.program import Program
from grader.extract.solution import Solution
from grader.judging.suite import SuiteExpectation
from grader.rubric.files import read_named
from grader.rubric.model import Question, Rubric
from grader.rubric.suites import Suite
from grader.sandbox.interpreter import Interpreter

# The tests' process uses private parts of pytest. `pyproject.toml` has the same bounds.
_PYTEST_VERSIONS = ("8", "9")
_DEFINED = re.compile(rb'(?m)^(?: *")?(?:async )?(?:def|class) ([A-Za-z]\w*)')


def require_pytest(rubric: Rubric, interpreter: Interpreter) -> None:
    from importlib.metadata import distributions

    versions = [found.version for found in distributions(name="pytest", path=interpreter.packages)]
    recent = versions and versions[0].partition(".")[0] in _PYTEST_VERSIONS
    if not (recent and PathFinder.find_spec("pytest_timeout", interpreter.packages)):
        raise GraderError(
            f"{rubric.path}: has `tests`, which need pytest 8 or 9 and pytest-timeout in the "
            f"Python that runs students' code. Run: {interpreter.executable} -m pip install "
            '"pytest>=8,<10" pytest-timeout'
        )


def suite_expectation(
    rubric: Rubric,
    name: str,
    key: str,
    interpreter: Interpreter,
    off_limits: frozenset[str],
    reference: Program | None,
) -> SuiteExpectation:
    """Describe the suite of the criterion `key`, in the question `name`, to the tests' process."""
    question, suite = rubric.questions[name], Suite.read(rubric, name, key)
    criterion, files = question.criteria[key], sorted(suite.files)
    options = {
        "file": suite.file,
        "selector": suite.selector,
        "settings": suite.settings,
        "isolated": criterion.isolated,
        "module": suite.module,
        "files": files,
        "hidden_files": [] if criterion.hidden else sorted(suite.files_of_hidden_suites()),
        "content": digest(*(read_named(rubric.folder / file) for file in files)),
        "imports": sorted(suite.imports),
        "words": sorted(suite.words),
        "expected_names": sorted(_expected_names(rubric, question) & suite.words),
    }
    unknown = suite.imports - {suite.module, *off_limits}
    return SuiteExpectation(
        options=options,
        hidden=criterion.hidden,
        proportional=criterion.proportional,
        uses=suite.names_used,
        off_limits=off_limits,
        unknown_modules=frozenset(name for name in unknown if not _is_there(name, interpreter)),
        reference=reference,
    )


def with_modules_for_tests(solution: Solution, rubric: Rubric, question: Question) -> Solution:
    """Add to the reference the files beside it that its tests import or start, and it does not."""
    names = [name for name, other in rubric.questions.items() if other is question]
    for suite in (Suite.read(rubric, name, key) for name in names for key in question.suites):
        wanted = {module.replace(".", "/") + ".py" for module in suite.imports - {suite.module}}
        wanted |= {file for file in suite.named if file.endswith(".py")}
        tests_own = {(rubric.folder / file).resolve() for file in suite.files}
        for file in sorted(wanted - {f"{suite.module}.py"}):
            path = solution.root / file
            if path.is_file() and path != solution.path and path.resolve() not in tests_own:
                other = Solution.read(path)
                helpers = {**other.helpers, file: other.source, **solution.helpers}
                helpers.pop(solution.path.name, None)
                imports = tuple(sorted({*solution.imports, *other.imports}))
                solution = replace(solution, helpers=helpers, imports=imports)
    return solution


def _is_there(module: str, interpreter: Interpreter) -> bool:
    package = module.partition(".")[0]
    provided = (*sys.stdlib_module_names, "gradescope_utils", "check50")
    return package in provided or bool(PathFinder.find_spec(package, interpreter.packages))


def _expected_names(rubric: Rubric, question: Question) -> set[str]:
    """Name what students must define, which `import *` must bring even in a builtin's place."""
    paths = (rubric.folder / name for name in (question.starter, question.reference) if name)
    texts = map(read_named, filter(Path.is_file, paths))
    found = (name.decode() for text in texts for name in _DEFINED.findall(text))
    return {*question.graded_names, *found}
