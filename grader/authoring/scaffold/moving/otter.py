"""Reading Otter's master notebooks, and released notebooks with their tests."""

import ast
import doctest
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent, indent
from typing import Any

import yaml

from grader.authoring.scaffold.moving.imported import (
    Imported,
    Json,
    Notebook,
    replace_regions,
    rounded,
    unused_name,
)
from grader.authoring.scaffold.moving.namespace import Namespace, runnable
from grader.common.errors import GraderError
from grader.extract.checks import checked_in
from grader.rubric.files import read_text

_BOUNDARY = re.compile(
    r"\s*#\s+(begin|end|assignment)\s+(question|prompt|solution|tests|config)", re.I
)
_FENCED = re.compile(r"^```otter\s*\n(.*?)^```\s*$", re.M | re.S)
_TEST_CONFIG = re.compile(
    r".*#\s*BEGIN\s*TEST\s*CONFIG.*\n((?s:.*?))^.*END\s*TEST\s*CONFIG.*", re.I | re.M
)
_IGNORED_CELL = re.compile(r"\s*##?\s*ignore\s*(##)?\s*(\n|$)", re.I)
_NOT_HANDED_OUT = re.compile(
    r"^.*# (SOLUTION NO PROMPT|BEGIN PROMPT|END PROMPT|SEED)[ \t]*(\n|$)", re.M
)
_SOLVED_LINE = re.compile(r"^([ \t]*)((?:[\w.]+(?:\[.*?\])*,? *)+=(?!=) ?)?.*# ?SOLUTION.*", re.M)
_WEIGHT = "from gradescope_utils.autograder_utils.decorators import weight\n"
_NOT_CARRIED = {
    "seed": "random numbers are not seeded between cells",
    "plugins": "plugins are not run",
    "points_possible": "the total is not scaled",
    "score_threshold": "the total is not turned into pass or fail",
    "requirements": "packages are not installed: give `--python` an environment that has them",
}


@dataclass
class _Part:
    """One of Otter's questions: its settings, and its test cases in the OK format.

    A case has `code`, a doctest, or else `function`, the source of a function that asserts.
    """

    settings: Json
    cases: list[Json] = field(default_factory=list)
    prompt: str = ""


def is_otter(notebook: Notebook) -> bool:
    if any(re.search(r"```\s*\nBEGIN QUESTION", cell["source"]) for cell in notebook.cells):
        raise GraderError(
            f"{notebook.path}: is in the format of Otter 3 or earlier. Give the notebook that "
            "`otter assign` puts in its `autograder` folder."
        )
    checks = (checked_in(cell["source"]) for cell in notebook.cells if cell["cell_type"] == "code")
    return _is_master(notebook) or bool(_stored_tests(notebook)) or any(checks)


def read_otter(source: Path, notebooks: list[Notebook]) -> Imported:
    imported = Imported(source.resolve().stem)
    for notebook in notebooks:
        notebook.require_python()
        try:
            _Reader(imported, notebook).read()
        except (yaml.YAMLError, SyntaxError, ValueError, TypeError, LookupError) as error:
            cause = str(error).partition("\n")[0]
            raise GraderError(
                f"{notebook.path}: a question or test is not as Otter writes them "
                f"({type(error).__name__}: {cause}). Correct it, so that Otter accepts it."
            ) from None
    return imported


def _is_master(notebook: Notebook) -> bool:
    return any(_boundary(cell) == "begin question" for cell in _unfenced(notebook.cells))


def _boundary(cell: Json) -> str:
    found = _BOUNDARY.match(cell["source"]) if cell["cell_type"] == "raw" else None
    return f"{found[1]} {found[2]}".lower() if found else ""


def _unfenced(cells: list[Json]) -> Iterator[Json]:
    """A block fenced as `otter` in Markdown stands for a raw cell."""
    for cell in cells:
        texts = (
            _FENCED.split(cell["source"]) if cell["cell_type"] == "markdown" else [cell["source"]]
        )
        for index, text in enumerate(texts):
            if len(texts) == 1 or text.strip():
                yield {**cell, "source": text, **({"cell_type": "raw"} if index % 2 else {})}


def _stored_tests(notebook: Notebook) -> Json:
    return dict((notebook.metadata.get("otter") or {}).get("tests") or {})


def _new_cell(kind: str, source: str) -> Json:
    return {"cell_type": kind, "metadata": {}, "source": source}


class _Reader:
    def __init__(self, imported: Imported, notebook: Notebook) -> None:
        self.imported, self.notebook = imported, notebook
        self.namespace = Namespace(notebook.module)
        self.common: Json = {"module": notebook.module}
        self.settings: Json = {}
        self.added: list[Json] = []

    def read(self) -> None:
        notebook, imported = self.notebook, self.imported
        if _is_master(notebook):
            solved, handed_out = self._master()
            reference = notebook.with_cells(solved)
            self.common["reference"] = imported.add_file(
                f"reference/{notebook.path.name}", reference
            )
        else:
            handed_out = self._released()
        starter = notebook.with_cells(handed_out)
        self.common["starter"] = imported.add_file(f"starter/{notebook.path.name}", starter)
        generate = self.settings.get("generate")
        settings = {**self.settings, **(generate if isinstance(generate, dict) else {})}
        listed = [*settings.get("files", ()), *settings.get("autograder_files", ())]
        if data := imported.add_data(notebook.path.parent, notebook.files_beside(listed)):
            self.common["data"] = data
        for key in filter(settings.get, _NOT_CARRIED):
            self._lose(f"`{key}`", _NOT_CARRIED[key])
        for question in self.added:
            question |= {**self.common, "criteria": question.pop("criteria")}

    def _lose(self, what: str, words: str) -> None:
        self.imported.lost.append(f"{self.notebook.path.name}, {what}: {words}.")

    def _master(self) -> tuple[list[Json], list[Json]]:
        solved, handed_out = list[Json](), list[Json]()
        part, block, has_prompt = _Part({}), "", False
        for cell in _unfenced(self.notebook.cells):
            source, kind, boundary = cell["source"], cell["cell_type"], _boundary(cell)
            if boundary == "assignment config":
                self.settings = yaml.safe_load(source) or {}
                if file := self.settings.get("config_file"):
                    self.settings |= yaml.safe_load(read_text(self.notebook.path.parent / file))
            elif boundary == "begin question":
                part, has_prompt = _Part(dict(yaml.safe_load(source))), False
            elif boundary == "end question":
                if part.cases:
                    mark = (
                        f'# grader.check("{part.settings["name"]}") tests the cells above this one.'
                    )
                    solved.append(_new_cell("code", mark))
                    handed_out.append(solved[-1])
                self._add(part)
            elif boundary:
                block = boundary.removeprefix("begin ")
                has_prompt |= block == "prompt"
            elif block == "tests":
                part.cases += [_case_of(cell)] if kind == "code" and source.strip() else []
            elif not _IGNORED_CELL.match(source):
                where = f"{self.notebook.path}, `{part.settings.get('name', 'first cells')}`"
                source = replace_regions(source, "IGNORE", "", where)
                source = re.sub(r"(?im)^.*# ?IGNORE[ \t]*(\n|$)", "", source)
                solved.append({**cell, "source": source})
                if kind == "code":
                    blank = _without_solutions(source, where)
                    handed_out.append({**cell, "source": blank})
                    self.namespace.add(source, blank)
                elif block != "solution" or "otter_include" in cell["metadata"].get("tags", ()):
                    handed_out.append(solved[-1])
                    part.prompt = part.prompt or source
                elif part.settings.get("manual") and not has_prompt:
                    handed_out.append(
                        _new_cell("markdown", "_Type your answer here, replacing this text._")
                    )
                    has_prompt = True
        return solved, handed_out

    def _released(self) -> list[Json]:
        """Its tests are in its metadata, or else in `tests/`."""
        folder = self.notebook.path.parent / "tests"
        stored = _stored_tests(self.notebook) or {
            path.stem: read_text(path) for path in sorted(folder.glob("[!_]*.py"))
        }
        if not stored:
            raise GraderError(
                f"{self.notebook.path}: has checks, but no tests in its metadata or in {folder}. "
                "Put that folder beside it, or give Otter's master notebook."
            )
        parts = {name: self._stored_part(name, test) for name, test in stored.items()}
        cells = self.notebook.cells
        places = {name: len(cells) - 1 for name in parts}
        places |= {name: at for at, cell in enumerate(cells) for name in checked_in(cell["source"])}
        for at, cell in enumerate(cells):
            if cell["cell_type"] == "code":
                self.namespace.add(cell["source"], cell["source"])
            elif "<!-- BEGIN QUESTION -->" in cell["source"]:
                text = "\n".join(one["source"] for one in cells[at : at + 2])
                settings = dict(re.findall(r"(?m)^(name|points): *([\w.]+)", cell["source"]))
                points = float(settings.get("points", 0))
                self._add(
                    _Part(
                        {"name": "written", **settings, "points": points, "manual": True}, [], text
                    )
                )
            for name in parts:
                if places[name] == at:
                    self._add(parts[name])
        self._lose("as released", "has no solution, so no test was tried. Add one as `reference`")
        if not any(case.get("hidden", True) for part in parts.values() for case in part.cases):
            self._lose("as released", "has no hidden test. Those are in the master notebook")
        return cells

    def _stored_part(self, name: str, test: Any) -> _Part:
        if isinstance(test, str):
            nodes = ast.parse(test).body
            assigned = {
                ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)
            }
            if "test" not in assigned:
                keys = {"points", "all_or_nothing"} & assigned.keys()
                settings = {key: ast.literal_eval(assigned[key]) for key in keys}
                return _Part({**settings, "name": name}, list(_decorated_cases(nodes)))
            test = ast.literal_eval(assigned["test"])
        part = _Part({**test, "name": name})
        for suite in test["suites"]:
            if suite.get("type", "doctest") != "doctest" or any(
                c.get("locked") for c in suite["cases"]
            ):
                self._lose(f"`{name}`", "a suite that is locked, or is no doctest, is left out")
                continue
            for case in suite["cases"]:
                texts = (suite.get("setup"), case["code"], suite.get("teardown"))
                part.cases.append({**case, "code": "\n".join(map(dedent, filter(None, texts)))})
        return part

    def _add(self, part: _Part) -> None:
        label, points = str(part.settings["name"]), part.settings.get("points")
        name = unused_name(label, self.imported.questions)
        criteria = self._tests(name, part) if part.cases else {}
        if part.settings.get("manual"):
            marks = 0 if part.cases else points or 0
            criteria["answer"] = {"marks": rounded(marks), **self._written(part.prompt)}
            if not marks:
                self._lose(f"`{name}`", "has no points for what a person marks. Set its `marks`")
        if not criteria:
            self._lose(f"`{label}`", "has no tests and is not manual, so it is left out")
            return
        self.added.append({**({"until": label} if part.cases else {}), "criteria": criteria})
        self.imported.questions[name] = self.added[-1]

    def _written(self, prompt: str) -> Json:
        """The answer stands under the first words of its question, if they begin no other line."""

        def opening(text: str, words: int) -> list[str]:
            lines = re.sub(r"(?s)<!--.*?-->|[#*_]|</?\w+>", "", text).splitlines()
            return [" ".join(line.split()[:words]).rstrip(".:") for line in lines if line.strip()]

        prose = "\n".join(c["source"] for c in self.notebook.cells if c["cell_type"] == "markdown")
        for words in (2, 8):
            for heading in opening(prompt, words)[:1]:
                is_label = re.fullmatch(r"[\w ,.:'?-]+", heading) and (
                    words > 2 or heading[-1:].isdigit()
                )
                if is_label and opening(prose, words).count(heading) == 1:
                    return {"written": heading}
        return {"manual": True}

    def _tests(self, name: str, part: _Part) -> Json:
        """A criterion for the public cases, and one for the hidden."""
        points = _points(part.settings.get("points"), [case.get("points") for case in part.cases])
        together, left = part.settings.get("all_or_nothing"), rounded(sum(points))
        kinds = sorted({bool(case.get("hidden", True)) for case in part.cases})
        criteria: Json = {}
        for hidden in kinds:
            own = [
                i for i, case in enumerate(part.cases) if bool(case.get("hidden", True)) == hidden
            ]
            marks = (
                left
                if hidden == kinds[-1]
                else 0
                if together
                else rounded(sum(points[i] for i in own))
            )
            left = rounded(left - marks)
            weighed = not together and len({points[i] for i in own}) > 1
            functions = [
                f"@weight({points[i]})\n" * weighed + self._function(f"test_{i + 1}", part.cases[i])
                for i in own
            ]
            header = f"import {self.namespace.module}\n" + _WEIGHT * weighed
            if any("code" in part.cases[i] for i in own):
                self.imported.add_file(
                    "tests/ok_format.py", Path(__file__).with_name("ok_format.py").read_bytes()
                )
                header += "from ok_format import check\n"
            key = "hidden" if hidden else "public"
            file = f"tests/test_{name.replace('-', '_')}_{key}.py"
            self.imported.add_file(file, header + "".join(f"\n\n{one}\n" for one in functions))
            keys = {
                "hidden": hidden,
                "proportional": bool(marks) and not together and len(own) > 1,
                "needs": list(criteria) if together else [],
                "hint": " ".join(
                    dict.fromkeys(part.cases[i].get("failure_message") or "" for i in own)
                ).strip(),
            }
            criteria[key] = {"marks": marks, "tests": file, **{k: v for k, v in keys.items() if v}}
        return criteria

    def _function(self, name: str, case: Json) -> str:
        module = self.namespace.module
        if "function" in case:
            return self.namespace.function(name, runnable(case["function"]), True)
        code = case["code"].strip("\n")
        examples = doctest.DocTestParser().get_examples(code)
        needs = self.namespace.needs([s for one in examples for s in runnable(one.source)], True)
        text = indent(f"\n{code}\n", " " * 8)
        arguments = [module, f'r"""{text}        """' if '"""' not in code else repr(code)]
        keywords = {
            "answers": " ".join(sorted(needs.students)),
            "imports": "; ".join(one.source for one in needs.repeated),
        }
        arguments += [f"{key}={value!r}" for key, value in keywords.items() if value]
        return (
            f"def {name}():\n    check(\n" + "".join(f"        {a},\n" for a in arguments) + "    )"
        )


def _without_solutions(source: str, where: str) -> str:
    source = replace_regions(_NOT_HANDED_OUT.sub("", source), "SOLUTION", "...", where)
    return _SOLVED_LINE.sub(r"\1\2...", source)


def _case_of(cell: Json) -> Json:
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
        total, given = (
            None,
            [one for one, _ in zip(total, given, strict=False)] + given[len(total) :],
        )
    spoken = sum(filter(None, given))
    left = (0 if spoken else 1) if total is None else max(total - spoken, 0)
    return [left / given.count(None) if one is None else one for one in given]
