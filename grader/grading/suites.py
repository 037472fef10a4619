"""Making a `tests` criterion ready to be graded, and running it."""

import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from importlib.machinery import PathFinder
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.program import Program
from grader.extract import Bundle, extract_for, read_documents
from grader.fixtures.solution import Solution, equipped, setup_of
from grader.grading.runs import Runs
from grader.judging.suite import SuiteComparison, SuiteExpectation
from grader.rubric.files import read_named
from grader.rubric.model import Question, Rubric
from grader.rubric.suites import Suite
from grader.sandbox.interpreter import Interpreter
from grader.sandbox.job import JobLimits

# Each costs a whole time limit, so a suite in which everything hangs is not waited for.
MOST_STOPS = 3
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
    """With the usual limits, since a limit may be a multiple of the reference's time on it."""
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
    return SuiteExpectation(
        options,
        JobLimits(),
        criterion.hidden,
        criterion.proportional,
        suite.names_used,
        off_limits,
        frozenset(
            one
            for one in suite.imports - {suite.module, *off_limits}
            if not _is_there(one, interpreter)
        ),
        reference,
    )


def reference_for_suites(
    rubric: Rubric, question: Question, starter: Bundle | None
) -> Program | None:
    """The reference, read whole as a submission is: a notebook may end before its last cell."""
    path = rubric.folder / (question.reference or "")
    if not (question.suites and path.is_file()):
        return None
    bundle = read_documents(Solution.read(path, question.module).as_submission(question))
    readings = [one for one in extract_for(question, bundle, starter).readings() if not one.doubt]
    setup = setup_of(rubric, question)
    return equipped(readings[-1].program, question, setup) if readings else None


def _is_there(module: str, interpreter: Interpreter) -> bool:
    package = module.partition(".")[0]
    provided = (*sys.stdlib_module_names, "gradescope_utils")
    return package in provided or bool(PathFinder.find_spec(package, interpreter.packages))


def companions(
    suites: Iterable[SuiteExpectation], question: Question, bundle: Bundle
) -> tuple[Program, ...]:
    """The submission's other modules that the tests import, each read whole."""
    files = {f"/{one.file}" for one in bundle.documents}
    found = []
    for name in sorted({name for suite in suites for name in suite.unknown_modules}):
        if any(file.endswith(f"/{name.replace('.', '/')}.py") for file in files):
            asked = Question.model_construct(module=name, criteria=question.criteria)
            found += [one.program for one in extract_for(asked, bundle).readings()][-1:]
    return tuple(found)


def _expected_names(rubric: Rubric, question: Question) -> set[str]:
    """What students are meant to define, which `import *` must bring even in a builtin's place."""
    paths = (rubric.folder / one for one in (question.starter, question.reference) if one)
    texts = map(read_named, filter(Path.is_file, paths))
    found = (name.decode() for text in texts for name in _DEFINED.findall(text))
    return {*question.graded_names, *found}


def run_suite(program: Program, expectation: SuiteExpectation, runs: Runs) -> SuiteComparison:
    """Where each test has its share, those after one that stops the process get a new one."""

    def observed(first: int) -> SuiteComparison:
        job = expectation.job(program, first)
        run = SuiteComparison(expectation, program, (runs.fairly(job),))
        # A timeout of the suite's own is in elapsed time, which neighbours add to.
        return replace(run, observations=(runs(replace(job, attempt=2)),)) if run.timed_out else run

    run = observed(0)
    while expectation.proportional and run.untried and len(run.observations) < MOST_STOPS:
        run = replace(run, observations=run.observations + observed(run.untried[0]).observations)
    if expectation.reference and run.withheld:
        job = expectation.job(expectation.reference)
        run = replace(
            run, of_reference=SuiteComparison(expectation, expectation.reference, (runs(job),))
        )
    return run
