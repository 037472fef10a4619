"""Reading Otter's master notebooks, and released notebooks with their tests."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import yaml

from grader.authoring.scaffold.moving.imported import (
    Imported,
    Json,
    Notebook,
    replace_regions,
    rounded,
    unused_name,
)
from grader.authoring.scaffold.moving.namespace import Namespace
from grader.authoring.scaffold.moving.otter_cases import (
    OtterQuestion,
    case_of,
    criteria_of,
    stored_question,
)
from grader.common.errors import GraderError
from grader.extract.checks import checked_in
from grader.rubric.files import read_text

_BOUNDARY = re.compile(
    r"\s*#\s+(begin|end|assignment)\s+(question|prompt|solution|tests|config)", re.I
)
_FENCED = re.compile(r"^```otter\s*\n(.*?)^```\s*$", re.M | re.S)
_IGNORED_CELL = re.compile(r"\s*##?\s*ignore\s*(##)?\s*(\n|$)", re.I)
_NOT_HANDED_OUT = re.compile(
    r"^.*# (SOLUTION NO PROMPT|BEGIN PROMPT|END PROMPT|SEED)[ \t]*(\n|$)", re.M
)
_SOLVED_LINE = re.compile(r"""^([ \t]*)(\w[\w.,'"[\] ]*=(?!=) ?)?.*# ?SOLUTION.*""", re.M)
_TEXT_STUB = "_Type your answer here, replacing this text._"
_END_MARK = '# grader.check("{}") tests the cells above this one.'
_NOT_CARRIED = {
    "seed": "is not applied, so right answers fail tests of exact random values. Rewrite those",
    "plugins": "plugins are not run",
    "points_possible": "the total is not scaled",
    "score_threshold": "the total is not turned into pass or fail",
    "requirements": "packages are not installed: give `--python` an environment that has them",
}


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
            _OtterReader(imported, notebook).read()
        except (
            yaml.YAMLError,
            SyntaxError,
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
        ) as error:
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


class _OtterReader:
    def __init__(self, imported: Imported, notebook: Notebook) -> None:
        self.imported, self.notebook = imported, notebook
        self.namespace = Namespace(notebook.module)
        self.common: Json = {"module": notebook.module}
        self.settings: Json = {}
        self.added: list[Json] = []

    def read(self) -> None:
        notebook, imported = self.notebook, self.imported
        versions = self._master() if _is_master(notebook) else self._released()
        for key, cells in zip(("reference", "starter"), versions, strict=True):
            if cells:
                place = f"{key}/{notebook.path.name}"
                self.common[key] = imported.add_file(place, notebook.with_cells(cells))
        generate = self.settings.get("generate")
        settings = {**self.settings, **(generate if isinstance(generate, dict) else {})}
        folder = notebook.path.parent
        without_tests = replace(notebook, cells=versions[0] or versions[1])
        # What only the tests read is no `data`, which students are given.
        imported.add_data(folder, notebook.files_beside(settings.get("autograder_files", ())))
        if data := imported.add_data(folder, without_tests.files_beside(settings.get("files", ()))):
            self.common["data"] = data
        for key in filter(settings.get, _NOT_CARRIED):
            self._lose(f"`{key}`", _NOT_CARRIED[key])
        for question in self.added:
            question |= self.common

    def _lose(self, what: str, words: str) -> None:
        self.imported.lost.append(f"{self.notebook.path.name}, {what}: {words}.")

    def _master(self) -> tuple[list[Json], list[Json]]:
        solved, handed_out = list[Json](), list[Json]()
        part, block, has_prompt = OtterQuestion({}), "", False
        for cell in _unfenced(self.notebook.cells):
            source, kind, boundary = cell["source"], cell["cell_type"], _boundary(cell)
            if boundary == "assignment config":
                self.settings = yaml.safe_load(source) or {}
                if file := self.settings.get("config_file"):
                    self.settings |= yaml.safe_load(read_text(self.notebook.path.parent / file))
            elif boundary == "begin question":
                part, has_prompt = OtterQuestion(dict(yaml.safe_load(source))), False
            elif boundary == "end question":
                if part.cases:
                    solved.append(_new_cell("code", _END_MARK.format(part.settings["name"])))
                    handed_out.append(solved[-1])
                self._add(part)
            elif boundary:
                block = boundary.removeprefix("begin ")
                has_prompt |= block == "prompt"
            elif block == "tests":
                part.cases += [case_of(cell)] if kind == "code" and source.strip() else []
            elif not _IGNORED_CELL.match(source):
                where = f"{self.notebook.path}, `{part.settings.get('name', 'first cells')}`"
                source = replace_regions(source, "IGNORE", "", where)
                source = re.sub(r"(?im)^.*# ?(IGNORE|SEED)[ \t]*(\n|$)", "", source)
                solved.append({**cell, "source": source})
                if kind == "code":
                    handed_out.append(_handed_out(solved[-1], where))
                    self.namespace.add(source, handed_out[-1]["source"])
                elif block != "solution" or "otter_include" in cell["metadata"].get("tags", ()):
                    handed_out.append(solved[-1])
                    part.prompt = part.prompt or source
                elif part.settings.get("manual") and not has_prompt:
                    handed_out.append(_new_cell("markdown", _TEXT_STUB))
                    has_prompt = True
        return solved, handed_out

    def _released(self) -> tuple[list[Json], list[Json]]:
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
        parts = {name: stored_question(name, test) for name, test in stored.items()}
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
                manual = {"name": "written", **settings, "points": points, "manual": True}
                self._add(OtterQuestion(manual, prompt=text))
            for name in parts:
                if places[name] == at:
                    self._add(parts[name])
        if not any(case["hidden"] for part in parts.values() for case in part.cases):
            self._lose("as released", "has no hidden test. Those are in the master notebook")
        if re.search(r"# (BEGIN )?SOLUTION", self.notebook.code):  # As in Otter's `autograder`.
            return cells, [_handed_out(one, str(self.notebook.path)) for one in cells]
        if not re.search(r"\.\.\.|YOUR CODE|NotImplementedError", self.notebook.code):
            self._lose(
                "as released", "has no blanks, so it is taken for the solution. Add a `starter`"
            )
            return cells, []
        self._lose("as released", "has no solution, so no test was tried. Add one as `reference`")
        return [], cells

    def _add(self, part: OtterQuestion) -> None:
        label, points = str(part.settings["name"]), part.settings.get("points")
        name = unused_name(label, self.imported.questions)
        criteria = criteria_of(part, name, self.namespace, self.imported) if part.cases else {}
        if part.settings.get("manual"):
            marks = 0 if part.cases else points or 0
            criteria["answer"] = {"marks": rounded(marks), **self._written(part.prompt)}
            if not marks:
                self._lose(f"`{name}`", "has no points for what a person marks. Set its `marks`")
        if part.is_incomplete:
            self._lose(f"`{label}`", "a suite that is locked, or is no doctest, is left out")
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


def _handed_out(cell: Json, where: str) -> Json:
    source = cell["source"]
    if cell["cell_type"] == "code":
        source = replace_regions(_NOT_HANDED_OUT.sub("", source), "SOLUTION", "...", where)
        return {**cell, "source": _SOLVED_LINE.sub(r"\1\2...", source)}
    is_answer = "otter_assign_solution_cell" in cell["metadata"].get("tags", ()) or re.match(
        r"(?i)(<[^<>]*>|[^\w<])*solution\b", source
    )
    return _new_cell("markdown", _TEXT_STUB) if is_answer else cell
