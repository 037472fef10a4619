"""This module finds the files of a `tests` criterion: its own, and the others that it mentions."""

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.common.errors import GraderError
from grader.rubric.files import read_text
from grader.rubric.model import Rubric
from grader.rubric.values import Key

_SETTINGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_HOLE = re.compile(r"\{[^{}]*\}|%\d*[sd]")
_LONGEST_NAME = 200
_NOT_DATA = (".pyc", ".ipynb")


def split_selector(tests: str) -> tuple[str, str]:
    """Split `FILE::SELECTOR` into a plain path and the rest, which keeps its `::`."""
    file, mark, selector = tests.partition("::")
    return Path(os.path.normpath(file)).as_posix(), mark + selector


def suite_problems(rubric: Rubric) -> Iterator[tuple[Key, str]]:
    """Yield the key of each `tests` criterion whose file cannot be used, with the reason."""
    hidden: dict[str, bool] = {}
    for name, question in rubric.questions.items():
        for key, criterion in question.suites.items():
            at = ("questions", name, "criteria", key, "tests")
            file = split_selector(criterion.tests or "")[0]
            if Path(file).is_absolute() or file.startswith("../"):
                yield at, f"names {file}, which is outside the rubric's folder. Move it inside."
            elif not (rubric.folder / file).is_file():
                yield at, f"names {file}, which is no file. Give its path from the rubric's folder."
            elif (rubric.folder / file).resolve() in answer_paths(rubric):
                yield at, f"names {file}, which is a solution. Give the tests a file of their own."
            elif hidden.setdefault(file, criterion.hidden) != criterion.hidden:
                yield (
                    at,
                    f"names {file}, which serves both a public and a hidden criterion. Students "
                    "get a public file whole, so move the hidden tests to a file of their own.",
                )


def answer_paths(rubric: Rubric) -> list[Path]:
    """List the solutions and their answers, which no test may read."""
    names: list[str | None] = (
        ["fixtures"]
        if any(asked.groups or asked.catching for asked in rubric.questions.values())
        else []
    )
    for question in rubric.questions.values():
        module = question.module and question.module.replace(".", "/") + ".py"
        names += [question.reference, question.mistakes, question.program, module]
        names += [question.model_tests]
    return [(rubric.folder / name).resolve() for name in names if name]


@dataclass
class Suite:
    """A `Suite` is what reading one criterion's tests tells. Paths start at the rubric's folder.

    `files` are the tests, any `conftest.py`, the helpers that they import and the data that they
    may name; `named` are those that they spell out.
    `imports` are the modules that are none of these, and `words` all in their source.
    """

    rubric: Rubric
    question: str
    file: str
    selector: str
    files: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    _patterns: list[str] = field(default_factory=list)
    _trees: dict[str, ast.Module] = field(default_factory=dict)

    @classmethod
    def read(cls, rubric: Rubric, question: str, criterion: str) -> "Suite":
        """Read a criterion's tests, and gather the helpers and data that they need."""
        tests = rubric.questions[question].criteria[criterion].tests or ""
        suite = cls(rubric, question, *split_selector(tests))
        if rubric.questions[question].has_tests_in_a_notebook:
            from grader.rubric.notebook_tests import read_notebook_tests

            suite.files = {suite.file, *read_notebook_tests(rubric.folder / suite.file).files}
            return suite
        suite._add_source(suite.file)
        for folder in suite._folders:
            for name in ("conftest.py", "__init__.py"):
                if (rubric.folder / folder / name).is_file():
                    suite._add_source(str(folder / name))
        suite.files.update(filter(None, [suite.settings]), suite._find_data())
        return suite

    @cached_property
    def settings(self) -> str | None:
        """Return the file that holds the course's settings for pytest, if there is one."""
        names = (str(folder / name) for folder in self._folders for name in _SETTINGS)
        present = (name for name in names if (self.rubric.folder / name).is_file())
        section = re.compile(r"(?m)^\[(tool[.:])?pytest")
        return next((name for name in present if section.search(self._read_text(name))), None)

    @cached_property
    def module(self) -> str:
        """Return the name by which the tests import what the question grades."""
        question = self.rubric.questions[self.question]
        if question.module or question.program:
            return question.module or Path(question.program).stem
        names = self._possible_modules
        return next((name for name in names if name in self.imports), names[0])

    @property
    def may_hide_tests(self) -> bool:
        """Return whether it has gradescope-utils' `@visibility`. Only a run shows what it hides."""
        return "visibility" in self.words and "gradescope_utils" in self.imports

    def files_of_hidden_suites(self) -> set[str]:
        """Return those of `files` that a hidden suite names more exactly than this one does."""
        data = {name for name in self.files if not name.endswith(".py")} - {self.file}
        hidden = {
            name
            for question in self.rubric.questions.values()
            for criterion in question.suites.values()
            if criterion.hidden and (name := split_selector(criterion.tests or "")[0]) in self.files
        }
        for asked, question in self.rubric.questions.items() if data else ():
            for key, criterion in question.suites.items():
                other = Suite.read(self.rubric, asked, key)
                if other.file != self.file and (criterion.hidden or other.may_hide_tests):
                    shared = data & other.files
                    hidden |= {
                        name
                        for name in shared
                        if other._parts_named(name) - self._parts_named(name)
                    }
        return hidden

    def _parts_named(self, path: str) -> set[str]:
        """Return the parts of a path that a string in the source names, or has a pattern for."""
        return {
            part
            for part in path.split("/")
            if part in self.named or any(fnmatchcase(part, pattern) for pattern in self._patterns)
        }

    @property
    def names_used(self) -> frozenset[str]:
        """Return the names in the selected tests, and in all that is not a test."""
        chosen = self.selector[2:].partition("::")[0].partition("[")[0]
        statements = [top for tree in self._trees.values() for top in tree.body]
        kept = [top for top in statements if not chosen or _test_name(top) in (None, chosen)]
        nodes = (node for statement in kept for node in ast.walk(statement))
        return frozenset(filter(None, (getattr(n, "id", getattr(n, "attr", "")) for n in nodes)))

    @property
    def _possible_modules(self) -> list[str]:
        question = self.rubric.questions[self.question]
        if question.imported_as:
            return [question.imported_as]
        names = (question.starter, self.question, question.function, question.reference)
        stems = [Path(name).stem for name in names if name]
        return (
            []
            if question.module or question.program
            else [*filter(str.isidentifier, stems), "submission"]
        )

    @property
    def _folders(self) -> list[PurePosixPath]:
        return list(PurePosixPath(self.file).parents)

    def _read_text(self, name: str) -> str:
        return read_text(self.rubric.folder / name)

    def _add_source(self, name: str) -> None:
        """Add a file of Python or of doctests, with the helpers that it imports."""
        if name in self.files:
            return
        self.files.add(name)
        text = self._read_text(name)
        self.words.update(re.findall(r"[^\W\d]\w*", text))
        tree = self._trees[name] = self._parse(name, text)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    self._add_import(alias.name, self._folders)
            elif isinstance(node, ast.ImportFrom):
                here = list(PurePosixPath(name).parents)[node.level - 1 : node.level]
                for alias in node.names:
                    dotted = f"{node.module or ''}.{alias.name}".strip(".")
                    self._add_import(dotted, here if node.level else self._folders)
            elif isinstance(node, ast.Call) and node.args and "import" in ast.unparse(node.func):
                # Such as `importlib.import_module("work")`.
                self._add_import(_string_pattern(node.args[0]) or "*", self._folders)

    def _parse(self, name: str, text: str) -> ast.Module:
        try:
            if name.endswith(".py"):
                return ast.parse(text)
            from doctest import DocTestParser

            examples = DocTestParser().get_examples(text, name)
        except (SyntaxError, ValueError) as error:
            line = f", line {error.lineno}" if isinstance(error, SyntaxError) else ""
            cause = getattr(error, "msg", error)
            raise GraderError(
                f"{self.rubric.folder / name}{line}: is not valid: {cause}. Fix it."
            ) from None
        valid = [
            example.source for example in examples if "SyntaxError" not in (example.exc_msg or "")
        ]
        return self._parse(f"{name}.py", "".join(valid)) if valid else ast.Module([], [])

    def _add_import(self, dotted: str, folders: list[PurePosixPath]) -> None:
        """Add each package and module on the way to `dotted`, wherever the suite has them."""
        parts = dotted.split(".")
        for end in range(1, len(parts) + 1):
            stems = [folder.joinpath(*parts[:end]) for folder in folders]
            names = [f"{stem}{ending}" for stem in stems for ending in (".py", "/__init__.py")]
            found = [name for name in names if self._may_include(name)]
            if found and parts[0] not in self._possible_modules:
                self._add_source(found[0])
                if not found[0].endswith("/__init__.py"):
                    # The rest is a name in that module.
                    return
            else:
                self.imports.add(".".join(parts[:end]))

    def _may_include(self, name: str) -> bool:
        """Return whether a file exists and may go with the tests, as no solution or rubric may."""
        path = self.rubric.folder / name
        return path.is_file() and not any(map(path.resolve().is_relative_to, self._answers))

    @cached_property
    def _answers(self) -> list[Path]:
        return [*answer_paths(self.rubric), self.rubric.path.resolve()]

    def _find_data(self) -> Iterator[str]:
        """Yield the files that a string in the source names, or whose folder it names."""
        nodes = (node for tree in self._trees.values() for node in ast.walk(tree))
        texts = {text for text in map(_string_pattern, nodes) if len(text) < _LONGEST_NAME}
        parts = {
            part for text in texts for part in re.split(r"[/\\]", text) if re.search(r"\w", part)
        }
        self.named = {part for part in parts if "*" not in part}
        self._patterns = [part for part in parts if "*" in part]
        suites = (
            suite
            for question in self.rubric.questions.values()
            for suite in question.suites.values()
        )
        others = {split_selector(suite.tests or "")[0] for suite in suites}
        graded = self.module.rpartition(".")[2] + ".py"
        waiting = [(folder, False) for folder in self._folders]
        for folder, is_named in waiting:
            for path in sorted((self.rubric.folder / folder).iterdir()):
                name = folder / path.name
                named = bool(self._parts_named(path.name))
                if path.is_dir():
                    if (named or is_named) and not path.is_symlink() and name not in self._folders:
                        waiting.append((name, True))
                elif path.suffix == ".py":
                    # A script that the tests start or hand out, and no copy of the graded file.
                    if path.name in parts and path.name != graded and str(name) not in others:
                        yield from filter(self._may_include, [str(name)])
                elif (
                    (named or is_named) and path.suffix not in _NOT_DATA and str(name) not in others
                ):
                    yield from filter(self._may_include, [str(name)])


def _test_name(statement: ast.stmt) -> str | None:
    """Return the name of a test or of a class of tests, and None for any other statement."""
    if isinstance(statement, ast.ClassDef):
        return statement.name if any(map(_test_name, statement.body)) else None
    name: str = getattr(statement, "name", "")
    return name if name.startswith("test") else None


def _string_pattern(node: ast.AST) -> str:
    """Return a string's text, with `*` for what is filled in or added when the tests run."""
    if isinstance(node, ast.JoinedStr):
        return "".join(
            str(part.value) if isinstance(part, ast.Constant) else "*" for part in node.values
        )
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return (_string_pattern(node.left) or "*") + (_string_pattern(node.right) or "*")
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return _HOLE.sub("*", vars(node)["value"]) if is_text else ""
