"""This module reads Otter's test cases in each of their forms, and makes criteria of them."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import dedent
from typing import Any

import yaml

from grader.authoring.scaffold.moving.imported import Imported, Json, rounded
from grader.authoring.scaffold.moving.notebook_tests import NotebookNames, add_tests_file

_TEST_CONFIG = re.compile(
    r".*#\s*BEGIN\s*TEST\s*CONFIG.*\n((?s:.*?))^.*END\s*TEST\s*CONFIG.*", re.I | re.M
)
_ABOUT_THE_FILE = re.compile(r"from otter|(name|points|OK_FORMAT|all_or_nothing) =")


@dataclass
class OtterQuestion:
    """An `OtterQuestion` is one of Otter's questions, as it was read.

    Each of `cases` has Otter's settings for it, and its `doctest` or its `function`. `place` is
    where the question ends among the notebook's statements.
    """

    settings: Json
    cases: list[Json] = field(default_factory=list)
    prompt: str = ""
    is_incomplete: bool = False
    place: int = 0


def read_stored_question(name: str, test: Any, by_suite: bool) -> OtterQuestion:
    """Read a question from an OK dictionary, or from the source of one of Otter's test files.

    With `by_suite`, a suite's marks need all of its cases to pass, as they do under OK itself.
    """
    if isinstance(test, str):
        nodes = ast.parse(test).body
        values = {
            ast.unparse(node.targets[0]): node.value
            for node in nodes
            if isinstance(node, ast.Assign)
        }
        if "test" not in values:
            keys = {"points", "all_or_nothing"} & values.keys()
            settings = {key: ast.literal_eval(values[key]) for key in keys}
            return OtterQuestion({**settings, "name": name}, list(_decorated_cases(nodes)))
        test = ast.literal_eval(values["test"])
    question = OtterQuestion({**test, "name": name})
    for suite in test["suites"]:
        is_doctest = suite.get("type", "doctest") == "doctest"
        cases = [case for case in suite["cases"] if is_doctest and not case.get("locked")]
        question.is_incomplete |= len(cases) < len(suite["cases"])
        if by_suite and cases:
            code = "\n".join(dedent(case["code"]) for case in cases)
            hidden = any(case.get("hidden") for case in cases)
            points = {} if suite.get("scored", True) else {"points": 0}
            cases = [{"code": code, "hidden": hidden, **points}]
        for case in cases:
            texts = (suite.get("setup"), case["code"], suite.get("teardown"))
            code = "\n".join(map(dedent, filter(None, texts))).strip("\n")
            question.cases.append({"hidden": True, **case, "doctest": f"{code}\n"})
    return question


def _decorated_cases(nodes: list[ast.stmt]) -> Iterator[Json]:
    """Yield a case for each test function, with all else that its file defines for it to use."""
    cases: list[tuple[Json, str]] = []
    shared = ""
    for node in nodes:
        match node:
            case ast.FunctionDef(decorator_list=[ast.Call(ast.Name("test_case"), _, keywords)]):
                node.decorator_list = []
                settings = {given.arg or "": ast.literal_eval(given.value) for given in keywords}
                cases.append((settings, ast.unparse(node)))
            case _ if not _ABOUT_THE_FILE.match(ast.unparse(node)):
                shared += ast.unparse(node) + "\n"
    for settings, function in cases:
        yield {"hidden": False, **settings, "function": f"{shared}{function}\n"}


def read_test_cell(cell: Json, ok_format: bool) -> Json:
    """Read a master notebook's test cell. In the OK format, it expects its saved output."""
    source = cell["source"]
    case: Json = {"hidden": bool(re.match(r"(?i)[ \t]*#.*\bhidden\b", source))}
    if found := _TEST_CONFIG.match(source):
        case |= yaml.safe_load(found[1]) or {}
        source = "\n" * found[0].count("\n") + source[found.end() :]
    nodes = ast.parse(source).body
    if not ok_format:
        if not (0 < len(nodes) <= 2 and isinstance(nodes[0], ast.FunctionDef)):
            raise ValueError("with `ok_format: false`, a test is one function and a call of it")
        return {**case, "function": ast.unparse(nodes[0]) + "\n"}
    outputs = (
        output.get("text") or output.get("data", {}).get("text/plain", "")
        for output in cell.get("outputs", ())
        if output.get("name") != "stderr"
    )
    output = re.sub(r"(?m)^[ \t]*\n", "<BLANKLINE>\n", "".join(map("".join, outputs)))
    lines = (">>> " + ast.unparse(node).replace("\n", "\n... ") for node in nodes)
    checks_nothing = all(isinstance(node, ast.FunctionDef) for node in nodes)
    return {**case, "doctest": "\n".join([*lines, output]), "checks_nothing": checks_nothing}


@dataclass
class CriteriaWriter:
    """A `CriteriaWriter` turns Otter's questions into criteria, and adds their files of tests.

    `seeded` is the value of that key in each file. `staff_files` are for the hidden tests alone.
    """

    imported: Imported
    names: NotebookNames
    seeded: bool | str
    staff_files: list[str]

    def criteria_of(self, question: OtterQuestion, name: str) -> Json:
        """Make a criterion of the public cases and one of the hidden, and add their files."""
        cases, together = question.cases, question.settings.get("all_or_nothing")
        points = _share_points(
            question.settings.get("points"), [case.get("points") for case in cases]
        )
        by_secrecy: dict[bool, list[Json]] = {False: [], True: []}
        for number, case in enumerate(cases):
            style = "function" if "function" in case else "doctest"
            test = {"number": number + 1, "points": points[number], style: case[style]}
            test |= {"message": str(case["failure_message"])} if case.get("failure_message") else {}
            by_secrecy[bool(case["hidden"]) or self._needs_a_staff_file(case[style])].append(test)
        groups = {hidden: tests for hidden, tests in by_secrecy.items() if tests}
        left, criteria = rounded(sum(points)), dict[str, Json]()
        for hidden, tests in groups.items():
            share = 0 if together else rounded(sum(test["points"] for test in tests))
            marks, left = (left, 0) if hidden == max(groups) else (share, rounded(left - share))
            key = "hidden" if hidden else "public"
            code = "\n".join(test.get("function") or test["doctest"] for test in tests)
            content = {
                "after_check": str(question.settings["name"]),
                "seeded": self.seeded,
                **self.names.keys_for(question.place, code),
                "files": self.staff_files if hidden else [],
                "tests": tests,
            }
            keys = {
                "tests": add_tests_file(self.imported, f"{name}_{key}", content),
                "hidden": hidden,
                "proportional": bool(marks) and not together and len(tests) > 1,
                "needs": together and list(criteria),
            }
            criteria[key] = {"marks": marks, **{name: keys[name] for name in keys if keys[name]}}
        return criteria

    def _needs_a_staff_file(self, code: str) -> bool:
        """Return whether a test names a file that students are not given, and so must be hidden."""
        for file in self.staff_files:
            name = re.escape(file.rpartition("/")[2].removesuffix(".py"))
            if re.search(rf"\b{name}\b", code):
                return True
        return False


def _share_points(total: Any, given: list[float | None]) -> list[float]:
    """Return each case's points. Those with none share the rest of the total, or else 1 point."""
    if isinstance(total, dict):
        total = total.get("each", 1) * len(given)
    if isinstance(total, list):
        total, given = None, total[: len(given)] + given[len(total) :]
    assigned = sum(filter(None, given))
    left = (0 if assigned else 1) if total is None else max(total - assigned, 0)
    return [left / given.count(None) if points is None else points for points in given]
