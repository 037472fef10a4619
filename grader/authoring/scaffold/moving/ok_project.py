"""This module imports a project of Berkeley's `ok`: a `.ok` file, its sources and their tests."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, indent

from grader.authoring.scaffold.moving.imported import Imported, Json, files_in, rounded, unused_name
from grader.common.errors import GraderError
from grader.rubric.files import read_named, read_text

_HELPER = Path(__file__).with_name("ok_format.py")
_BLANK = r"\*\*\* YOUR CODE HERE \*\*\*."
_UNFILLED = re.compile(rf"{_BLANK}\s*(?:# END|^(?:def|class|@)|\Z)", re.M)
_TO_BE_WRITTEN = re.compile(rf"{_BLANK}|# BEGIN (?:PROBLEM|SOLUTION|Problem|Question)")
_IMPORT = re.compile(
    r"^[ \t]*(?:>>> |\.\.\. +)?(?:from +([\w.]+) +import|import +([\w., ]+))", re.M
)
_EXAMPLES = re.compile(r"^[ \t]*>>> .*(?:\n[ \t]*\S.*)*", re.M)
_MALFORMED = (ValueError, SyntaxError, TypeError, LookupError, AttributeError)


@dataclass(frozen=True)
class _OkQuestion:
    """An `_OkQuestion` is one of `ok`'s questions.

    Each suite that passes earns an equal share of `points`. If its tests are doctests, `module` is
    the one that they stand in.
    """

    name: str
    points: float
    suites: list[Json]
    module: str = ""

    @property
    def code(self) -> str:
        texts = (
            text
            for suite in self.suites
            for text in (suite.get("setup", ""), *(case["code"] for case in suite["cases"]))
        )
        return "\n".join(texts)


def is_ok_project(folder: Path) -> bool:
    return any(path.is_file() for path in folder.glob("*.ok"))


def read_ok_project(folder: Path) -> Imported:
    path = min(folder.glob("*.ok"))
    try:
        return _Project(folder, json.loads(read_text(path))).read()
    except _MALFORMED as error:
        raise GraderError(
            f"{path}: it, or a test that it names, is not as `ok` writes them "
            f"({type(error).__name__}: {error}). Correct it, so that `ok` accepts it."
        ) from None


class _Project:
    """A `_Project` reads the folder of an `ok` project, as its `.ok` file describes it."""

    def __init__(self, folder: Path, config: Json) -> None:
        self.folder, self.config = folder, config
        self.imported = Imported(str(config.get("name") or folder.resolve().name))
        names = [name for name in config["src"] if re.fullmatch(r"(\w+/)*\w+\.py", name)]
        if not names:
            raise GraderError(
                f"{folder}: its `src` names no Python file, and only those are graded."
            )
        self.sources = {_module_at(name): read_text(folder / name) for name in names}

    def read(self) -> Imported:
        questions = {question.name: question for question in self._read_questions()}
        written = self._modules_to_write(questions.values())
        files = {module: self._carry_source(module) for module in written}
        tests = "\n".join(question.code for question in questions.values())
        given = self._given_files(tests, written)
        data = self.imported.add_data(self.folder, given)
        self.imported.add_file(f"tests/{_HELPER.name}", _HELPER.read_bytes())
        scored = self.config.get("default_tests") or list(questions)
        for question in questions.values():
            imports = _modules_imported(question.code)
            module = max(written, key=lambda name: (imports.count(name), name in question.code))
            name = unused_name(question.name, self.imported.questions)
            points = question.points if question.name in scored else 0
            if question.points and not points:
                self.imported.lost.append(
                    f"`{name}`: is not among `default_tests`, so it has 0 marks, not "
                    f"{question.points:g}."
                )
            self.imported.questions[name] = {
                "module": module,
                **files[module],
                **({"data": data} if data else {}),
                "criteria": self._write_criteria(question, name, module, points),
            }
        return self.imported

    def _modules_to_write(self, questions: Iterable[_OkQuestion]) -> list[str]:
        """Return the modules that have blanks or graded doctests. Students only read the others."""
        with_doctests = {question.module for question in questions}
        written = [
            module
            for module, text in self.sources.items()
            if module in with_doctests or _TO_BE_WRITTEN.search(text)
        ] or list(self.sources)
        self.imported.lost += [
            f"`{module}`: has no blank, so every student's tests use your copy of it."
            for module in self.sources
            if module not in written
        ]
        return written

    def _carry_source(self, module: str) -> Json:
        """Take a file for the starter if most of its blanks are empty, or else for the solution."""
        text, file = self.sources[module], f"{module.replace('.', '/')}.py"
        is_blank = 2 * len(_UNFILLED.findall(text)) > len(re.findall(_BLANK, text))
        key = "starter" if is_blank else "reference"
        if is_blank:
            self.imported.likely_starters.append(f"starter/{file}")
        else:
            self.imported.lost.append(f"{file}: is taken for the solution. Add a `starter`.")
        return {key: self.imported.add_file(f"{key}/{file}", read_named(self.folder / file))}

    def _given_files(self, tests: str, written: list[str]) -> list[Path]:
        """Return the modules that the code and tests import, and the files that any of it names."""
        texts, given = [tests, *(self.sources[module] for module in written)], []
        for text in texts:
            for module in _modules_imported(text):
                path = self._path_of(module)
                if path.is_file() and module not in written and path not in given:
                    given.append(path)
                    texts.append(read_text(path))
        named = (path for path in files_in(self.folder) if path.suffix not in ("", ".py", ".ok"))
        return given + [path for path in named if any(path.name in text for text in texts)]

    def _path_of(self, module: str) -> Path:
        return self.folder / f"{module.replace('.', '/')}.py"

    def _read_questions(self) -> Iterator[_OkQuestion]:
        for pattern, kind in self.config["tests"].items():
            pattern, _, only = pattern.partition(":")
            for path in sorted(self.folder.glob(pattern)):
                if kind == "doctest":
                    questions = _read_doctests(path, _module_at(path.relative_to(self.folder)))
                    yield from (question for question in questions if only in ("", question.name))
                elif kind == "ok_test":
                    yield from self._read_test_file(path)
                else:
                    self.imported.lost.append(f"{path.name}: is a `{kind}`, so it is left out.")

    def _read_test_file(self, path: Path) -> Iterator[_OkQuestion]:
        for node in ast.parse(read_text(path), path.name).body:
            match node:
                case ast.Assign([ast.Name("test")], value):
                    test = ast.literal_eval(value)
                    scored = [suite for suite in test["suites"] if suite.get("scored", True)]
                    suites = [suite for suite in scored if suite["type"] == "doctest"]
                    if len(suites) < len(scored) or (test["points"] and not suites):
                        self.imported.lost.append(
                            f"{path.name}: a suite that is not a doctest is left out."
                        )
                    if suites:
                        yield _OkQuestion(path.stem, test["points"], suites)

    def _write_criteria(self, question: _OkQuestion, name: str, module: str, points: float) -> Json:
        """Make a question's criteria. Beside hidden cases, public ones give only feedback."""
        public = [
            {**suite, "cases": cases}
            for suite in question.suites
            if (cases := [case for case in suite["cases"] if not case.get("hidden")])
        ]
        versions = {"tests": question.suites}
        if has_hidden := public != question.suites:
            versions = {**({"public": public} if public else {}), "hidden": question.suites}
        criteria = {}
        for key, suites in versions.items():
            stem = re.sub(r"\W", "_", f"test_{name}_{key}" if has_hidden else f"test_{name}")
            marks = 0 if key == "public" else rounded(points)
            criteria[key] = {
                "marks": marks,
                "tests": self.imported.add_file(
                    f"tests/{stem}.py", self._pytest_source(suites, module)
                ),
                **({"hidden": True} if key == "hidden" else {}),
                **({"proportional": True} if marks and len(suites) > 1 else {}),
            }
        return criteria

    def _pytest_source(self, suites: list[Json], module: str) -> str:
        """Write a pytest file, with a test for each suite."""
        imports = _modules_imported(_OkQuestion("", 0, suites).code)
        own = dict.fromkeys([module, *(name for name in imports if self._path_of(name).is_file())])
        parts = [
            "".join(f"import {name}\n" for name in own) + f"from {_HELPER.stem} import check\n"
        ]
        for number, suite in enumerate(suites, 1):
            around = {key: _quoted(suite[key]) for key in ("setup", "teardown") if suite.get(key)}
            if any(case.get("locked") for case in suite["cases"]):
                around["key"] = repr(self.config.get("name", ""))
            keywords = "".join(f", {key}={key}" for key in around)
            lines = [f"{key} = {text}" for key, text in around.items()]
            lines += [f"check({_quoted(case['code'])}{keywords})" for case in suite["cases"]]
            body = indent("\n".join(lines or ["pass"]), "    ")
            parts.append(f"def test_suite_{number}():\n{body}\n")
        return "\n\n".join(parts)


def _read_doctests(path: Path, module: str) -> Iterator[_OkQuestion]:
    """Make a question, worth one point, of each function, class or method that has examples."""
    waiting = [("", node) for node in ast.parse(read_text(path), path.name).body]
    for prefix, node in waiting:
        if isinstance(node, ast.ClassDef):
            waiting += [(f"{prefix}{node.name}.", inner) for inner in node.body]
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            blocks = _EXAMPLES.findall(ast.get_docstring(node, clean=False) or "")
            case = {"code": "\n".join(map(dedent, blocks))}
            suite = {"setup": f">>> from {module} import *", "cases": [case]}
            yield from [_OkQuestion(prefix + node.name, 1, [suite], module)] if blocks else ()


def _module_at(path: str | Path) -> str:
    return ".".join(Path(path).with_suffix("").parts)


def _modules_imported(text: str) -> list[str]:
    found = _IMPORT.findall(text)
    return [
        name
        for package, plain in found
        for name in ([package] if package else re.findall(r"(?:^|,) *([\w.]+)", plain))
    ]


def _quoted(examples: str) -> str:
    text = dedent(examples).strip("\n").rstrip()
    return repr(text) if '"""' in text else f'r"""\n{text}\n"""'
