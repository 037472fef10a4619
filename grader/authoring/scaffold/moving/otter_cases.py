"""Otter's test cases, from each form that they are kept in to criteria and their pytest files."""

import ast
import doctest
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent, indent
from typing import Any

import yaml

from grader.authoring.scaffold.moving.imported import Imported, Json, rounded
from grader.authoring.scaffold.moving.namespace import Namespace, runnable

_TEST_CONFIG = re.compile(
    r".*#\s*BEGIN\s*TEST\s*CONFIG.*\n((?s:.*?))^.*END\s*TEST\s*CONFIG.*", re.I | re.M
)
_WEIGHT = "from gradescope_utils.autograder_utils.decorators import weight\n"
_HELPER = Path(__file__).with_name("ok_format.py")


@dataclass
class OtterQuestion:
    """Each of `cases` is as the OK format has it, with `code`, a doctest, or else `function`."""

    settings: Json
    cases: list[Json] = field(default_factory=list)
    prompt: str = ""
    is_incomplete: bool = False


def stored_question(name: str, test: Any) -> OtterQuestion:
    """`test` is an OK dictionary, or the source of a test file of either of Otter's formats."""
    if isinstance(test, str):
        nodes = ast.parse(test).body
        values = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
        if "test" not in values:
            keys = {"points", "all_or_nothing"} & values.keys()
            settings = {key: ast.literal_eval(values[key]) for key in keys}
            return OtterQuestion({**settings, "name": name}, list(_decorated_cases(nodes)))
        test = ast.literal_eval(values["test"])
    question = OtterQuestion({**test, "name": name})
    for suite in test["suites"]:
        for case in suite["cases"]:
            if suite.get("type", "doctest") != "doctest" or case.get("locked"):
                question.is_incomplete = True
                continue
            texts = (suite.get("setup"), case["code"], suite.get("teardown"))
            code = "\n".join(map(dedent, filter(None, texts)))
            question.cases.append({"hidden": True, **case, "code": code})
    return question


def criteria_of(
    question: OtterQuestion, name: str, namespace: Namespace, imported: Imported
) -> Json:
    """One for the public cases and one for the hidden, whose files are added to `imported`."""
    cases, together = question.cases, question.settings.get("all_or_nothing")
    points = _points(question.settings.get("points"), [case.get("points") for case in cases])
    kinds, left = sorted({bool(case["hidden"]) for case in cases}), rounded(sum(points))
    criteria: Json = {}
    for hidden in kinds:
        own = {at: case for at, case in enumerate(cases) if bool(case["hidden"]) == hidden}
        share = 0 if together else rounded(sum(points[at] for at in own))
        marks, left = (left, 0) if hidden == kinds[-1] else (share, rounded(left - share))
        weighed = not together and len({points[at] for at in own}) > 1
        source = f"import {namespace.module}\n" + _WEIGHT * weighed
        if any("code" in case for case in own.values()):
            imported.add_file(f"tests/{_HELPER.name}", _HELPER.read_bytes())
            source += f"from {_HELPER.stem} import check\n"
        for at, case in own.items():
            decorator = f"@weight({points[at]})\n" * weighed
            source += f"\n\n{_function(f'test_{at + 1}', case, namespace, decorator)}\n"
        key = "hidden" if hidden else "public"
        messages = {case.get("failure_message") for case in own.values()}
        keys = {
            "tests": imported.add_file(f"tests/test_{name.replace('-', '_')}_{key}.py", source),
            "hidden": hidden,
            "proportional": bool(marks) and not together and len(own) > 1,
            "needs": together and list(criteria),
            "hint": len(messages) == 1 and not hidden and messages.pop(),
        }
        criteria[key] = {"marks": marks, **{one: keys[one] for one in keys if keys[one]}}
    return criteria


def _function(name: str, case: Json, namespace: Namespace, decorator: str) -> str:
    if "function" in case:
        return namespace.function(name, runnable(case["function"]), True, decorator)
    code = case["code"].strip("\n")
    examples = doctest.DocTestParser().get_examples(code)
    needs = namespace.needs([one for example in examples for one in runnable(example.source)], True)
    text = indent(f"\n{code}\n", " " * 8)
    arguments = [namespace.module, f'r"""{text}        """' if '"""' not in code else repr(code)]
    keywords = {
        "answers": " ".join(sorted(needs.students)),
        "imports": "; ".join(one.source for one in needs.repeated),
    }
    arguments += [f"{key}={value!r}" for key, value in keywords.items() if value]
    lines = "".join(f"        {one},\n" for one in arguments)
    return f"{decorator}def {name}():\n    check(\n{lines}    )"


def case_of(cell: Json) -> Json:
    """A master notebook's test cell, whose saved output is what it expects."""
    source = cell["source"]
    case: Json = {"hidden": bool(re.match(r"(?i)\s*#.*\bhidden\b", source))}
    if found := _TEST_CONFIG.match(source):
        case, source = case | (yaml.safe_load(found[1]) or {}), source[found.end() :]
    nodes = ast.parse(source).body
    outputs = (
        one.get("text") or one.get("data", {}).get("text/plain", "")
        for one in cell.get("outputs", ())
    )
    output = re.sub(r"(?m)^[ \t]*\n", "<BLANKLINE>\n", "".join(map("".join, outputs)))
    if nodes and isinstance(nodes[0], ast.FunctionDef) and len(nodes) <= 2 and not output:
        return {
            **case,
            "function": _called(nodes[0]) if nodes[0].name.startswith("test") else source,
        }
    lines = (">>> " + ast.unparse(node).replace("\n", "\n... ") for node in nodes)
    return {**case, "code": "\n".join([*lines, output])}


def _called(function: ast.FunctionDef) -> str:
    """Otter gives a test function the notebook's values of its parameters, or all as `env`."""
    function.decorator_list = []
    names = ("globals()" if one.arg == "env" else one.arg for one in function.args.args)
    return f"{ast.unparse(function)}\n{function.name}({', '.join(names)})"


def _decorated_cases(nodes: list[ast.stmt]) -> Iterator[Json]:
    shared = ""
    for node in nodes:
        match node:
            case ast.FunctionDef(decorator_list=[ast.Call(ast.Name("test_case"), _, keywords)]):
                case = {one.arg or "": ast.literal_eval(one.value) for one in keywords}
                yield {"hidden": False, **case, "function": shared + _called(node)}
            case _ if not re.match(
                r"from otter|(name|points|OK_FORMAT|all_or_nothing) =", ast.unparse(node)
            ):
                shared += ast.unparse(node) + "\n"


def _points(total: Any, given: list[float | None]) -> list[float]:
    """Otter's rule: cases with no points share what is left of the total, or else 1 point."""
    if isinstance(total, dict):
        total = total.get("each", 1) * len(given)
    if isinstance(total, list):
        total, given = None, total[: len(given)] + given[len(total) :]
    spoken = sum(filter(None, given))
    left = (0 if spoken else 1) if total is None else max(total - spoken, 0)
    return [left / given.count(None) if one is None else one for one in given]
