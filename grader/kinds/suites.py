"""Making a `tests` criterion ready to be graded."""

import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.program import Program
from grader.judging.suite import SuiteExpectation
from grader.rubric.files import read_named
from grader.rubric.model import Question, Rubric
from grader.rubric.suites import Suite
from grader.sandbox.interpreter import Interpreter

_DEFINED = re.compile(rb'(?m)^(?: *")?(?:async )?(?:def|class) ([A-Za-z]\w*)')


def require_pytest(rubric: Rubric, interpreter: Interpreter) -> None:
    from importlib.metadata import distributions

    versions = [one.version for one in distributions(name="pytest", path=interpreter.packages)]
    recent = versions and int(versions[0].partition(".")[0]) >= 8
    if not (recent and PathFinder.find_spec("pytest_timeout", interpreter.packages)):
        raise GraderError(
            f"{rubric.path}: has `tests`, which need pytest 8 or later and pytest-timeout in the "
            f"Python that runs students' code. Run: {interpreter.executable} -m pip install "
            "--upgrade pytest pytest-timeout"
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
        "content": digest(*(read_named(rubric.folder / one) for one in files)),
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


def _is_there(module: str, interpreter: Interpreter) -> bool:
    package = module.partition(".")[0]
    provided = (*sys.stdlib_module_names, "gradescope_utils")
    return package in provided or bool(PathFinder.find_spec(package, interpreter.packages))


def _expected_names(rubric: Rubric, question: Question) -> set[str]:
    """What students are meant to define, which `import *` must bring even in a builtin's place."""
    paths = (rubric.folder / one for one in (question.starter, question.reference) if one)
    texts = map(read_named, filter(Path.is_file, paths))
    found = (name.decode() for text in texts for name in _DEFINED.findall(text))
    return {*question.graded_names, *found}
