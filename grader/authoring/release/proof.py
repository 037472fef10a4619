"""This module proves that a kit gives no answer away, before the kit is written."""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import yaml

from grader.authoring.given import Given, is_marked_given
from grader.authoring.release.hidden_calls import tables_of_hidden_calls
from grader.authoring.release.portable import Edition
from grader.authoring.release.secrets import SecretFinder, cells_of, secrets_of
from grader.authoring.scaffold.starter import imported_modules
from grader.common.errors import GraderError
from grader.common.program import Position
from grader.common.record import QuestionRecord, Verdict
from grader.common.text import decoded, marks_text
from grader.extract import read_documents
from grader.extract.bindings import Function, Import, is_outline, start_line
from grader.grading import Grader
from grader.grading.assignment import Assignment
from grader.results.score import automatic_score
from grader.rubric.files import RUBRIC, read_named
from grader.rubric.model import Question
from grader.rubric.suites import Suite, split_selector

_MOST_SHOWN = 10
_HIDDEN_ROWS = "holds cases that only hidden tests try, with their answers"
_TESTING_PACKAGES = {"pytest", "unittest", "doctest", "hypothesis", "gradescope_utils"}
# What nbgrader, Otter and gradescope-utils write beside code that is only for staff.
_FOR_STAFF = re.compile(
    r"#.*BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)|# ?SOLUTION\b|^#+ ?IGNORE\b|^## ?(?i:ignore) ?##"
)
_FOR_STAFF_IN_TEXT = re.compile(r"^\W*BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)\W*$")
_DEFINED = re.compile(r"^(?:(?:async +)?def +|class +)(\w+)|^(\w+) *=(?!=)", re.MULTILINE)


@dataclass(frozen=True)
class Leak:
    """A `Leak` is something in one of the instructor's files that gives an answer away.

    `name` is what `given` could list to allow it, if not the whole file.
    """

    path: Path
    position: Position
    problem: str
    name: str = ""


def prove_kit(assignment: Assignment, edition: Edition) -> None:
    """Raise GraderError, naming each file and line, if the edition gives an answer away."""
    rubric, given = assignment.rubric, Given.of(assignment.rubric)
    files = {
        source: edition.files[place]
        for place, source in edition.sources.items()
        if not given.has_file(source)
    }
    written = {**files, rubric.path: edition.files[RUBRIC]}
    leaks = [
        *_written_leaks(assignment, written, given),
        *(Leak(*found, _HIDDEN_ROWS) for found in tables_of_hidden_calls(assignment, files)),
        *_further_modules(assignment, files),
        *_earning_files(assignment, files),
    ]
    distinct = list({(leak.path, leak.name, leak.problem): leak for leak in leaks[::-1]}.values())
    if not distinct:
        return
    distinct.reverse()
    lines = [f"{leak.path}, {leak.position}: {leak.problem}." for leak in distinct[:_MOST_SHOWN]]
    if distinct[_MOST_SHOWN:]:
        lines.append(f"There are {len(distinct) - _MOST_SHOWN} more.")
    entries = dict.fromkeys(
        leak.name or Path(os.path.relpath(leak.path, rubric.folder)).as_posix()
        for leak in distinct
        if leak.path != rubric.path
    )
    remedy = "Take the answer out, or make the cases strict enough that the file earns nothing."
    if entries:
        line = yaml.safe_dump([*rubric.given, *entries], default_flow_style=True, width=10**6)
        remedy += f" If students are meant to have it, add this to {rubric.path}:\n"
        remedy += f"  given: {line.strip()}"
    raise GraderError(
        "\n".join(["The kit would give answers away, so nothing was written.", *lines, remedy])
    )


def files_of_tests(assignment: Assignment) -> set[Path]:
    """Return the files that the rubric's `tests` criteria name."""
    rubric = assignment.rubric
    suites = (suite for q in rubric.questions.values() for suite in q.suites.values())
    return {rubric.folder / split_selector(suite.tests or "")[0] for suite in suites}


def _written_leaks(
    assignment: Assignment, files: Mapping[Path, bytes], given: Given
) -> Iterator[Leak]:
    """Yield what can be read in the files: solutions, hidden cases, and code marked for staff."""
    finder, tests = SecretFinder(secrets_of(assignment, given)), files_of_tests(assignment)
    for path, content in files.items():
        found = list(finder.find(path.name, content))
        if found and path == assignment.rubric.path:
            # The kit's rubric is written anew, so its lines are not the instructor's.
            own = {secret: at for at, secret in finder.find(path.name, read_named(path))}
            found = [(own.get(secret, position), secret) for position, secret in found]
        for position, secret in found:
            if not (secret.may_be_in_tests and path in tests):
                yield Leak(path, position, f"holds {secret.description}", secret.name)
        if path.suffix in (".py", ".ipynb"):
            yield from _marked_for_staff(path, content)


def _marked_for_staff(path: Path, content: bytes) -> Iterator[Leak]:
    for cell in cells_of(path.name, content):
        for number, line in enumerate(cell.source.split("\n"), 1):
            if (_FOR_STAFF if cell.kind == "code" else _FOR_STAFF_IN_TEXT).search(line):
                yield Leak(path, Position(path.name, cell.number, number), "is marked for staff")
    tree = _syntax_tree(path, content)
    constants = {
        ast.unparse(node.targets[0]): ast.unparse(node.value)
        for node in tree.body
        if isinstance(node, ast.Assign)
    }
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        called = ast.unparse(call.func)
        if called.split(".")[-1] == "visibility" or called == "check50.hidden":
            spelt = map(ast.unparse, (*call.args, *(keyword.value for keyword in call.keywords)))
            if any(constants.get(value, value) != "'visible'" for value in spelt):
                yield Leak(path, Position(path.name, None, call.lineno), "holds a hidden test")


def _further_modules(assignment: Assignment, files: Mapping[Path, bytes]) -> Iterator[Leak]:
    """Yield each helper of the tests that builds on the students' module, and tests nothing.

    Such a file is more of the solution, and would stand in for the student's own when graded.
    """
    rubric = assignment.rubric
    suites = [
        Suite.read(rubric, name, key)
        for name, task in assignment.tasks.items()
        for key in task.question.suites
    ]
    asked_for = {suite.module.partition(".")[0] for suite in suites}
    helpers = {rubric.folder / file for suite in suites for file in suite.files}
    helpers -= {*files_of_tests(assignment), *rubric.data_files.values()}
    for path in sorted(helpers & files.keys()):
        nodes = list(ast.walk(_syntax_tree(path, files[path])))
        imports = {node: imported_modules(node) for node in nodes if isinstance(node, Import)}
        is_for_testing = any(isinstance(node, ast.Assert) for node in nodes) or any(
            modules & _TESTING_PACKAGES for modules in imports.values()
        )
        building = [node for node, modules in imports.items() if modules & asked_for]
        if building and not is_for_testing:
            problem = "looks like more of the solution, since it builds on the students' module"
            yield Leak(path, Position(path.name, None, building[0].lineno), problem)


def _syntax_tree(path: Path, content: bytes) -> ast.Module:
    """Return a script's syntax tree, or an empty one for any other file."""
    try:
        return ast.parse(content if path.suffix == ".py" else "")
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _earning_files(assignment: Assignment, files: Mapping[Path, bytes]) -> Iterator[Leak]:
    """Hand the files in to the whole rubric, hidden groups included, and yield those that earn."""
    rubric = assignment.rubric
    questions = {name: task.question for name, task in assignment.tasks.items()}
    starter_of = {name: rubric.folder / q.starter for name, q in questions.items() if q.starter}
    # Grading knows the starter, and would call it unattempted however well it works.
    unknown = {name: q.model_copy(update={"starter": None}) for name, q in questions.items()}
    tests, wanted = files_of_tests(assignment), _names_asked_for(assignment)
    with Grader(
        rubric.model_copy(update={"questions": unknown}), None, assignment.python
    ) as grader:
        starters = {path.name: files[path] for path in starter_of.values() if path in files}
        asked = [name for name, path in starter_of.items() if path in files]
        for name, record in (grader.assess(starters, asked) if asked else {}).items():
            if marks := sum(_scores(questions[name], record).values()):
                yield _leak_of_marks(starter_of[name], name, record, marks)

        for path, content in files.items():
            documents = read_documents({path.name: content}).documents
            if not documents:
                continue
            # A suite is slow to run, so a file of tests is tried only if it could be an answer.
            if path not in tests or _defined_names(documents[0].code) & wanted:
                others = [name for name in questions if starter_of.get(name) != path]
                yield from _earning_as_it_is(grader, path, content, others)
            yield from _oracles(grader, path, content)


def _earning_as_it_is(
    grader: Grader, path: Path, content: bytes, names: list[str]
) -> Iterator[Leak]:
    """Yield a leak for each question on which a file does better than one that does nothing."""
    for name, record in grader.assess({path.name: content}, names).items():
        question = grader.assignment.tasks[name].question
        scores = _scores(question, record)
        tested = [key for key in grader.assignment.tasks[name].expectations if scores[key]]
        if tested:
            idle = _scores(question, grader.assess({"idle.py": b"idle = 1\n"}, [name])[name])
            if any(scores[key] > idle[key] for key in tested):
                yield _leak_of_marks(path, name, record, sum(scores.values(), Decimal(0)))


def _oracles(grader: Grader, path: Path, content: bytes) -> Iterator[Leak]:
    """Yield each function that, once renamed, passes every group of a question."""
    given, lines = Given.of(grader.assignment.rubric), decoded(content).text.split("\n")
    graded = {
        name for task in grader.assignment.tasks.values() for name in task.question.graded_names
    }
    for node in _syntax_tree(path, content).body:
        if not isinstance(node, Function) or node.name.startswith("test") or is_outline(node):
            continue
        if node.name in graded | given.names or is_marked_given(lines, start_line(node)):
            continue
        for name, task in grader.assignment.tasks.items():
            if not (task.question.function and task.expectations):
                continue
            renamed = content + f"\n{task.question.function} = {node.name}\n".encode()
            findings = grader.assess({path.name: renamed}, [name])[name].findings
            if all(findings[key].verdict is Verdict.PASSED for key in task.expectations):
                problem = f"`{node.name}` gives every answer of `{name}`"
                yield Leak(path, Position(path.name, None, node.lineno), problem, node.name)


def _names_asked_for(assignment: Assignment) -> set[str]:
    """Return the names that questions grade, and those that their references define."""
    names = set()
    questions = [task.question for task in assignment.tasks.values()]
    for path in {assignment.rubric.folder / (question.reference or "") for question in questions}:
        for cell in cells_of(path.name, read_named(path)) if path.is_file() else ():
            names |= _defined_names(cell.source)
    return names.union(*(question.graded_names for question in questions))


def _defined_names(code: str) -> set[str]:
    return {"".join(found) for found in _DEFINED.findall(code)}


def _scores(question: Question, record: QuestionRecord) -> dict[str, Decimal]:
    findings = record.findings.items()
    return {key: automatic_score(question.criteria[key], finding) for key, finding in findings}


def _leak_of_marks(path: Path, question: str, record: QuestionRecord, marks: Decimal | int) -> Leak:
    position = record.definition or Position(path.name, None, 1)
    problem = f"handed in as it is, it earns {marks_text(Decimal(marks))} for `{question}`"
    return Leak(path, position, problem)
