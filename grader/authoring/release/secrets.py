"""This module lists what a kit must not hold, and finds it in a file's text.

Texts are compared as sequences of words, so that layout, quotes and comment signs hide nothing.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.authoring.given import Given, is_marked_given
from grader.authoring.release.variables import secret_steps
from grader.channels import Answered
from grader.channels.answer import Answer
from grader.common.program import Position
from grader.common.scopes import bound_names
from grader.common.text import clip, decoded
from grader.extract import Cell, read_documents
from grader.extract.bindings import Function, Import
from grader.extract.parsing import Parser
from grader.extract.solution import mistake_files, with_helpers
from grader.grading.assignment import Assignment
from grader.mutation.edits import is_remark
from grader.rubric.files import read_named, read_text
from grader.rubric.model import Question, Rubric
from grader.rubric.notebook_tests import read_notebook_tests
from grader.sandbox.case import Arguments, Case

Words = tuple[str, ...]

WORD = re.compile(r"\w+(?:\.\d+)?|[-+*/%<>&|^]+")
_COMMENT = re.compile(r"#.*")
# These may stand between an input and its answer.
_JOINING_WORDS = {"is", "gives", "returns", "return", "should", "be", "equals", "->", ">>>", "|"}
# Shorter code, such as `return self.size`, is written alike by chance.
_FEWEST_WORDS = 4
# This many words in a row give part of a longer answer away.
_STRETCH_WORDS = 20
_DISTINCTIVE_LENGTH = 4
_LONGEST_CASE, _LONGEST_PUBLIC = 200, 2_000
_MOST_SEARCHED_BYTES = 2**20
_SOLUTION_REGION = re.compile(
    r"BEGIN SOLUTION.*\n((?s:.*?))^.*END SOLUTION|^(.*)# ?SOLUTION\b", re.MULTILINE
)


@dataclass(frozen=True)
class Secret:
    """A `Secret` is a sequence of words that must not stand in a row in the kit.

    `description` says what they are, for a refusal. `name` is what `given` could list to allow
    them. They may stand in a file of public tests if `may_be_in_tests`. In a `loose` one, words
    such as "gives" may come between them.
    """

    words: Words
    description: str
    name: str = ""
    may_be_in_tests: bool = False
    loose: bool = False


def cells_of(name: str, content: bytes) -> Sequence[Cell]:
    """Return a notebook's cells, or the whole of any other file as one cell."""
    documents = read_documents({name: content}).documents if name.endswith(".ipynb") else ()
    return documents[0].cells if documents else [Cell(None, "code", decoded(content).text)]


class SecretFinder:
    """A `SecretFinder` looks for many secrets in one pass over a text."""

    def __init__(self, secrets: Iterable[Secret]) -> None:
        self._by_start: dict[tuple[bool, Words], list[Secret]] = defaultdict(list)
        for secret in secrets:
            if secret.loose and secret.words[-1] in _JOINING_WORDS:
                # That word may be its whole answer, which must not be passed over.
                secret = replace(secret, loose=False)
            elif secret.loose:
                words = tuple(word for word in secret.words if word not in _JOINING_WORDS)
                secret = replace(secret, words=words)
            self._by_start[secret.loose, secret.words[:2]].append(secret)

    def find(self, name: str, content: bytes) -> Iterator[tuple[Position, Secret]]:
        """Yield each secret in a file, whether it is code, a comment, prose or data."""
        if not name.endswith(".ipynb"):
            content = content[:_MOST_SEARCHED_BYTES]
        for cell in cells_of(name, content):
            for text in dict.fromkeys([_COMMENT.sub("", cell.source), cell.source]):
                lines = enumerate(text.split("\n"), 1)
                numbered = [(word, n) for n, line in lines for word in WORD.findall(line)]
                essential = [pair for pair in numbered if pair[0] not in _JOINING_WORDS]
                for line, secret in (*self._in(numbered, False), *self._in(essential, True)):
                    yield Position(name, cell.number, line), secret

    def _in(self, numbered: list[tuple[str, int]], loose: bool) -> Iterator[tuple[int, Secret]]:
        words = tuple(word for word, _ in numbered)
        for start, (_, line) in enumerate(numbered):
            for secret in self._by_start.get((loose, words[start : start + 2]), ()):
                if words[start : start + len(secret.words)] == secret.words:
                    yield line, secret


def secrets_of(assignment: Assignment, given: Given) -> Iterator[Secret]:
    """Yield the solutions' code, the hidden tests, and each hidden input with its answer."""
    rubric = assignment.rubric
    questions = rubric.questions.values()
    graded = {name for question in questions for name in question.graded_names}
    programs = {rubric.folder / (q.reference or "") for q in questions if q.program}
    statements = list(_given_statements(rubric))
    shared = {*given.names, *(bound_names(*statements) - graded), *map(ast.unparse, statements)}
    for path in _solution_files(rubric):
        yield from _SolutionReader(path, graded, shared, path in programs).secrets()
    for question in questions:
        for path in mistake_files(rubric.folder / question.mistakes) if question.mistakes else ():
            yield Secret(_code_words(read_text(path)), f"the known mistake {path}")
        if question.model_tests and (path := rubric.folder / question.model_tests).is_file():
            yield Secret(_code_words(read_text(path)), f"the model tests in {path}")
    for file in {suite.file for suite in assignment.withheld_suites.values()}:
        yield from _hidden_tests(rubric.folder / file)
    for task in assignment.tasks.values():
        cases = {True: list[Answered](), False: list[Answered]()}
        for name, group in task.fixtures.groups.items():
            for answered in group.cases:
                is_secret = task.question.criteria[name].hidden or list(secret_steps(answered))
                cases[bool(is_secret)].append(answered)
        yield from _hidden_cases(task.question, cases[True], cases[False])


def _solution_files(rubric: Rubric) -> list[Path]:
    """Return the references and the modules that they import, unless the rubric provides those."""
    questions = rubric.questions.values()
    named = (name for question in questions for name in (question.setup, *question.data) if name)
    provided = {Path(name).name for name in named}
    files: dict[Path, None] = {}
    for question in questions:
        reference = rubric.folder / (question.reference or "")
        if reference.is_file():
            helpers = with_helpers(reference, question.module)
            files |= dict.fromkeys(p for p in helpers if p == reference or p.name not in provided)
    return list(files)


def _given_statements(rubric: Rubric) -> Iterator[ast.stmt]:
    """Yield the statements of `setup` files, and those that starters mark as given."""
    questions = rubric.questions.values()
    setups = {question.setup for question in questions}
    for name in filter(None, {*setups, *(question.starter for question in questions)}):
        path = rubric.folder / name
        for cell in cells_of(path.name, read_named(path)) if path.is_file() else ():
            for statement, _, is_marked in _statements(cell):
                if is_marked or name in setups:
                    yield statement


def _statements(cell: Cell) -> Iterator[tuple[ast.stmt, str, bool]]:
    """Yield a cell's statements, each with its source and whether it is marked as given."""
    lines = cell.source.split("\n")
    found = Parser().cell(cell.source, Position("", None, 1)) if cell.kind == "code" else []
    for statement in found:
        if statement.node:
            start = statement.origin.line
            below = start + len(getattr(statement.node, "decorator_list", ()))
            is_marked = is_marked_given(lines, start) or is_marked_given(lines, below)
            yield statement.node, statement.source, is_marked


@dataclass(frozen=True)
class _SolutionReader:
    """A `_SolutionReader` finds the answers in one file of the solution.

    The `shared` names and statements are no secret.
    """

    path: Path
    graded: set[str]
    shared: set[str]
    is_program: bool

    def secrets(self) -> Iterator[Secret]:
        cells = cells_of(self.path.name, read_named(self.path))
        code = [cell for cell in cells if cell.kind == "code"]
        if any(cell.label or _SOLUTION_REGION.search(cell.source) for cell in code):
            # nbgrader's and Otter's sources mark the answers, and so the rest is given.
            for cell in code:
                for region in _SOLUTION_REGION.finditer(cell.source):
                    yield from self._whole(region[1] or region[2] or "", "")
            return
        for cell in code:
            yield from self._whole(cell.source if len(cells) == 1 else "", "")
            others = []
            for node, source, is_marked in _statements(cell):
                names = bound_names(node)
                is_shared = self.shared & {*names, ast.unparse(node)}
                # A program's docstring states the task, and so belongs in its starter too.
                if is_marked or is_shared or isinstance(node, Import) or is_remark(node):
                    continue
                if isinstance(node, Function | ast.ClassDef):
                    yield from self._bodies(node, node.name)
                elif names & self.graded:
                    yield from self._whole(source, min(names & self.graded))
                elif self.is_program or _computes(node):
                    others.append(source)
            yield from self._stretches("\n".join(others), "")
            yield from self._whole("\n".join(others) if self.is_program else "", "")

    def _bodies(self, node: ast.stmt, name: str) -> Iterator[Secret]:
        if isinstance(node, Function):
            yield from self._whole(_body(node), name)
            yield from self._stretches(_body(node), name)
        elif isinstance(node, ast.ClassDef):
            for member in node.body:
                if (inner := f"{name}.{getattr(member, 'name', '')}") not in self.shared:
                    yield from self._bodies(member, inner)

    def _whole(self, source: str, name: str) -> Iterator[Secret]:
        if len(words := _code_words(source)) >= _FEWEST_WORDS and not _is_a_stub(source):
            yield self._secret(words, name)

    def _stretches(self, source: str, name: str) -> Iterator[Secret]:
        words = _code_words(source)
        for start in range(len(words) - _STRETCH_WORDS + 1):
            yield self._secret(words[start : start + _STRETCH_WORDS], name)

    def _secret(self, words: Words, name: str) -> Secret:
        what = f"the code of `{name}`" if name else "code"
        return Secret(words, f"{what} from the solution, {self.path}", name)


def _is_a_stub(source: str) -> bool:
    return source.strip().startswith("raise NotImplementedError")


def _computes(statement: ast.stmt) -> bool:
    """Return whether a statement does more than spell out data."""
    return any(
        isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        for node in ast.walk(statement)
    )


def _body(function: Function) -> str:
    statements = function.body[ast.get_docstring(function) is not None :]
    return "\n".join(map(ast.unparse, statements))


def _code_words(source: str) -> Words:
    return tuple(WORD.findall(_COMMENT.sub("", source)))


def _hidden_tests(path: Path) -> Iterator[Secret]:
    """Yield the body of each hidden test. A hidden file often repeats the public tests."""
    source = read_text(path)
    bodies = [source]
    if path.suffix == ".py":
        functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, Function))
        bodies += [_body(function) for function in functions if function.name.startswith("test")]
    elif path.suffix in (".yaml", ".yml"):
        bodies += [test.source for test in read_notebook_tests(path).tests]
    for words in map(_code_words, bodies):
        if len(words) >= _FEWEST_WORDS:
            yield Secret(words, f"a hidden test of {path}", may_be_in_tests=True)


def _hidden_cases(
    question: Question, hidden: Iterable[Answered], public: Iterable[Answered]
) -> list[Secret]:
    """Return the ways to write hidden cases down, less those that can be read into a public one.

    The words of a hidden `total([1, 2])` with its 3 are all in a public `total([1, 2, 3])`.
    """
    secrets = [secret for answered in hidden for secret in _spellings(question, answered)]
    published = "\n".join(
        _as_written(question, answered)
        for answered in public
        if _is_short(answered, _LONGEST_PUBLIC)
    )
    found = SecretFinder(secrets).find("", published.encode())
    harmless = {secret.description for _, secret in found}
    return [secret for secret in secrets if secret.description not in harmless]


def _is_short(answered: Answered, longest: int) -> bool:
    stored = (answered.case.packed(), *(answer.stored for answer in answered.answers))
    return sum(len(str(part)) for part in stored) <= longest


def _as_written(question: Question, answered: Answered) -> str:
    """Write a case as a doctest would, with each step above its answer."""
    case = answered.case
    return "\n".join(
        f"{'' if isinstance(step, str) else question.function or ''} {_input_of(case, step)} "
        f"{_text_of(answer)}"
        for step, answer in zip(case.steps, answered.answers, strict=False)
    )


def _input_of(case: Case, step: str | Arguments) -> str:
    return step if isinstance(step, str) else " ".join([*map(repr, step), *case.argv, case.stdin])


def _text_of(answer: Answer) -> str:
    return answer.stored.get("printed") or repr(answer.value)


def _spellings(question: Question, answered: Answered) -> Iterator[Secret]:
    """Yield the ways in which a case of one step may be written down beside its answer."""
    case, (seen, *later) = answered.case, answered.answers
    if later or seen.raises or not _is_short(answered, _LONGEST_CASE):
        return
    step = case.steps[0]
    typed = _input_of(case, step)
    inputs = tuple(WORD.findall(typed))
    answer = tuple(WORD.findall(_text_of(seen)))
    called = (question.function,) if question.function and not isinstance(step, str) else ()
    shown = f"{called[0]}({', '.join(map(repr, step))})" if called else " ".join(typed.split())
    description = f"the hidden case `{clip(shown, 60)}` with its answer"
    if answer and (called or isinstance(step, str)):
        yield Secret((*called, *inputs, *answer), description, loose=True)
    # Without the function's name, as in a table, only an unusual answer is no coincidence.
    if inputs and any(_is_distinctive(word) for word in set(answer) - set(inputs)):
        yield Secret((*inputs, *answer), description, loose=True)


def _is_distinctive(word: str) -> bool:
    return len(word) >= _DISTINCTIVE_LENGTH and word not in ("True", "False", "None")
