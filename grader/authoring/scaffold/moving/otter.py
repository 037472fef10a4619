"""This module imports Otter's master notebooks, and released notebooks with their tests."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import yaml

from grader.authoring.scaffold.moving.imported import (
    Imported,
    Json,
    Notebook,
    files_in,
    rounded,
    unused_name,
)
from grader.authoring.scaffold.moving.notebook_tests import LIMITS, NotebookNames
from grader.authoring.scaffold.moving.otter_cases import (
    CriteriaWriter,
    OtterQuestion,
    read_stored_question,
    read_test_cell,
)
from grader.common.errors import GraderError
from grader.extract.checks import checked_in
from grader.rubric.files import read_text

_BOUNDARY = re.compile(
    r"\s*#\s+(begin|end|assignment)\s+(question|prompt|solution|tests|config)", re.I
)
_FENCED = re.compile(r"^```otter\s*\n(.*?)^```\s*$", re.M | re.S)
_IGNORED_CELL = re.compile(r"##[ \t]*ignore[ \t]*##|#[ \t]*ignore", re.I)
_IGNORED_LINE = re.compile(r"^.*# IGNORE[ \t]*(\n|$)", re.M)
_NOT_HANDED_OUT = re.compile(
    r"^.*# (SOLUTION NO PROMPT|BEGIN PROMPT|END PROMPT|SEED)[ \t]*(\n|$)", re.M
)
_SOLVED_LINE = re.compile(r"""^([ \t]*)(\w[\w.,'"[\] ]*=(?!=) ?)?.*# ?SOLUTION.*""", re.M)
_TEXT_STUB = "_Type your answer here, replacing this text._"
_END_MARK = '# grader.check("{}") tests the cells above this one.'
_NOT_CARRIED = {
    "plugins": "plugins are not run",
    "points_possible": "the total is not scaled",
    "score_threshold": "the total is not turned into pass or fail",
    "requirements": "packages are not installed: give `--python` an environment that has them",
}
_MALFORMED = (yaml.YAMLError, SyntaxError, ValueError, TypeError, LookupError, AttributeError)


def is_otter(notebook: Notebook) -> bool:
    if any(re.search(r"```\s*\nBEGIN QUESTION", cell["source"]) for cell in notebook.cells):
        raise GraderError(
            f"{notebook.path}: is in the format of Otter 3 or earlier. Give the notebook that "
            "`otter assign` puts in its `autograder` folder."
        )
    checks = (checked_in(cell["source"]) for cell in notebook.cells if cell["cell_type"] == "code")
    return _is_master(notebook) or bool(_stored_tests(notebook)) or any(checks)


def read_otter(source: Path, notebooks: list[Notebook]) -> Imported:
    imported = Imported(source.resolve().stem, limits=dict(LIMITS))
    for notebook in notebooks:
        notebook.require_python()
        with _explaining_errors(str(notebook.path)):
            _OtterReader(imported, notebook).read()
    return imported


@contextmanager
def _explaining_errors(where: str) -> Iterator[None]:
    """Turn an error in what Otter's files hold into one that says where it is."""
    try:
        yield
    except _MALFORMED as error:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        if isinstance(error, SyntaxError):
            cause = f"line {error.lineno} is not valid Python: {error.msg}"
        raise GraderError(
            f"{where}: a question or test is not as Otter writes them ({cause}). Correct it, so "
            "that Otter accepts it."
        ) from None


def _is_master(notebook: Notebook) -> bool:
    return any(_boundary(cell) == "begin question" for _, cell in _numbered_cells(notebook.cells))


def _boundary(cell: Json) -> str:
    """Return the block that a raw cell opens or closes, such as "begin tests", if there is one."""
    found = _BOUNDARY.match(cell["source"]) if cell["cell_type"] == "raw" else None
    return f"{found[1]} {found[2]}".lower() if found else ""


def _numbered_cells(cells: list[Json]) -> Iterator[tuple[int, Json]]:
    """Yield each cell with its number. A block fenced as `otter` stands for a raw cell."""
    for number, cell in enumerate(cells, 1):
        texts = (
            _FENCED.split(cell["source"]) if cell["cell_type"] == "markdown" else [cell["source"]]
        )
        for index, text in enumerate(texts):
            if len(texts) == 1 or text.strip():
                kind = "raw" if index % 2 else cell["cell_type"]
                yield number, {**cell, "source": text, "cell_type": kind}


def _stored_tests(notebook: Notebook) -> Json:
    return dict((notebook.metadata.get("otter") or {}).get("tests") or {})


def _new_cell(kind: str, source: str) -> Json:
    return {"cell_type": kind, "metadata": {}, "source": source}


class _OtterReader:
    """This reader gathers one notebook's questions, and its cells as solved and as handed out."""

    def __init__(self, imported: Imported, notebook: Notebook) -> None:
        self.imported, self.notebook = imported, notebook
        self.names = NotebookNames()
        self.settings: Json = {}
        self.questions: list[OtterQuestion] = []
        self.solved: list[Json] = []
        self.handed_out: list[Json] = []
        # Where a master notebook is being read: its question, and the block within that.
        self._question, self._block, self._has_prompt = OtterQuestion({}), "", False

    def read(self) -> None:
        notebook, imported = self.notebook, self.imported
        if _is_master(notebook):
            for number, cell in _numbered_cells(notebook.cells):
                with _explaining_errors(f"{notebook.path}, cell {number}"):
                    self._read_master_cell(cell, f"{notebook.path}, cell {number}")
            if self._has_tests_but_no_marked_solution():
                # The notebook has only blanks, or only answers.
                self.solved = []
                imported.likely_starters.append(f"starter/{notebook.path.name}")
        else:
            self._read_released()
        generate = self.settings.get("generate")
        grading = generate if isinstance(generate, dict) else {}
        for key in filter({**self.settings, **grading}.get, _NOT_CARRIED):
            self._report_lost(f"`{key}`", _NOT_CARRIED[key])
        seeded = self._carry_seed(grading)
        common: Json = {"module": notebook.module}
        for key, cells in (("reference", self.solved), ("starter", self.handed_out)):
            if cells:
                place = f"{key}/{notebook.path.name}"
                common[key] = imported.add_file(place, notebook.with_cells(cells))
        data, staff_files = self._carry_files()
        common |= {"data": data} if data else {}
        writer = CriteriaWriter(imported, self.names, seeded, staff_files)
        for question in self.questions:
            self._add_question(question, writer, common)

    def _has_tests_but_no_marked_solution(self) -> bool:
        versions = (replace(self.notebook, cells=cells) for cells in (self.solved, self.handed_out))
        has_tests = any(question.cases for question in self.questions)
        return has_tests and len({version.code for version in versions}) == 1

    def _report_lost(self, what: str, words: str) -> None:
        self.imported.lost.append(f"{self.notebook.path.name}, {what}: {words}.")

    def _carry_seed(self, grading: Json) -> bool | str:
        """Make Otter's seed the rubric's, and return the value for the tests' key `seeded`."""
        settings = self.settings.get("seed")
        settings = settings if isinstance(settings, dict) else {"autograder_value": settings}
        seed = grading.get("seed", settings.get("autograder_value"))
        variable = grading.get("seed_variable") or settings.get("variable")
        if variable and settings.get("student_value") is not None:
            assignment = re.compile(rf"(?m)^([ \t]*{re.escape(variable)})[ \t]*=(?!=).*")
            theirs = rf"\1 = {int(settings['student_value'])}"
            self.handed_out = [
                {**cell, "source": assignment.sub(theirs, cell["source"])}
                for cell in self.handed_out
            ]
        if seed is None:
            return False
        if self.imported.settings.setdefault("seed", int(seed)) != seed:
            self._report_lost("`seed`", "differs from another notebook's. Import each on its own")
        return str(variable) if variable else True

    def _carry_files(self) -> tuple[list[str], list[str]]:
        """Return the files that students are given, and those that only the tests have."""
        folder = self.notebook.path.parent

        def listed(*names: str) -> list[Path]:
            paths = [folder / name for name in names if ".." not in Path(name).parts]
            for name in names:
                if folder / name not in paths or not (folder / name).exists():
                    self._report_lost(
                        f"`{name}`", "is not in the notebook's folder, so it is left out"
                    )
            inside = (files_in(path) if path.is_dir() else [path] for path in paths)
            return [file for files in inside for file in files if file.is_file()]

        given = listed(*self.settings.get("files") or ())
        for_staff = listed(*self.settings.get("autograder_files") or ())
        without_tests = replace(self.notebook, cells=self.solved or self.handed_out)
        given += [path for path in without_tests.files_beside() if path not in for_staff]
        tests = (
            case.get("doctest") or case["function"]
            for question in self.questions
            for case in question.cases
        )
        cells = [_new_cell("code", test.replace(">>> ", "")) for test in tests]
        for_staff += replace(self.notebook, cells=cells).files_beside()
        return (
            self.imported.add_data(folder, sorted(set(given))),
            self.imported.add_data(folder, sorted({*for_staff} - {*given})),
        )

    def _read_master_cell(self, cell: Json, where: str) -> None:
        source, boundary, question = cell["source"], _boundary(cell), self._question
        if _IGNORED_CELL.match(source):
            return
        if boundary == "assignment config":
            self.settings = yaml.safe_load(source) or {}
            if file := self.settings.get("config_file"):
                common = yaml.safe_load(read_text(self.notebook.path.parent / file))
                self.settings = common | self.settings
        elif boundary == "begin question":
            self._question, self._has_prompt = OtterQuestion(dict(yaml.safe_load(source))), False
            if "name" not in self._question.settings:
                raise ValueError("it has no `name`")
        elif boundary == "end question":
            if question.cases:
                self.solved.append(_new_cell("code", _END_MARK.format(question.settings["name"])))
                self.handed_out.append(self.solved[-1])
            question.place = self.names.place
            self.questions.append(question)
        elif boundary:
            self._block = boundary.removeprefix("begin ")
            self._has_prompt |= self._block == "prompt"
        elif self._block != "tests":
            self._add_cell(cell, where)
        elif cell["cell_type"] == "code" and source.strip():
            ok_format = (self.settings.get("tests") or {}).get("ok_format", True)
            question.cases.append(read_test_cell(cell, ok_format))
            if question.cases[-1].get("checks_nothing"):
                self.imported.lost.append(f"{where}: calls nothing, so every answer passes it.")

    def _add_cell(self, cell: Json, where: str) -> None:
        source = _IGNORED_LINE.sub("", _without_regions(cell["source"], "IGNORE", "", where))
        solved, question = {**cell, "source": source}, self._question
        self.solved.append(solved)
        if cell["cell_type"] == "code":
            self.handed_out.append(_without_solution(solved, where))
            self.names.add_cell(source, self.handed_out[-1]["source"])
        elif self._block != "solution" or "otter_include" in cell["metadata"].get("tags", ()):
            self.handed_out.append(solved)
            question.prompt = question.prompt or source
        elif question.settings.get("manual") and not self._has_prompt:
            self.handed_out.append(_new_cell("markdown", _TEXT_STUB))
            self._has_prompt = True

    def _read_released(self) -> None:
        """Read a notebook that Otter has written. Its tests are in its metadata or in `tests/`."""
        notebook, folder = self.notebook, self.notebook.path.parent / "tests"
        stored = _stored_tests(notebook) or {
            path.stem: read_text(path) for path in sorted(folder.glob("[!_]*.py"))
        }
        if not stored:
            raise GraderError(
                f"{notebook.path}: has checks, but no tests in its metadata or in {folder}. "
                "Put that folder beside it, or give Otter's master notebook."
            )
        questions = {}
        for name, test in stored.items():
            with _explaining_errors(f"{notebook.path}, the tests of `{name}`"):
                questions[name] = read_stored_question(name, test, "ok.grade(" in notebook.code)
        if not any(case["hidden"] for question in questions.values() for case in question.cases):
            self._report_lost("as released", "has no hidden test. Those are in the master notebook")
        cells = notebook.cells
        self._classify_released(cells)
        ends = {name: len(cells) - 1 for name in questions}
        ends |= {name: at for at, cell in enumerate(cells) for name in checked_in(cell["source"])}
        for at, cell in enumerate(cells):
            if cell["cell_type"] == "code":
                self.names.add_cell(cell["source"], (self.handed_out or cells)[at]["source"])
            elif "<!-- BEGIN QUESTION -->" in cell["source"]:
                text = "\n".join(below["source"] for below in cells[at : at + 2])
                settings = dict(re.findall(r"(?m)^(name|points): *([\w.]+)", cell["source"]))
                points = float(settings.get("points", 0))
                manual = {"name": "written", **settings, "points": points, "manual": True}
                self.questions.append(OtterQuestion(manual, prompt=text))
            ended = (question for name, question in questions.items() if ends[name] == at)
            self.questions += [replace(question, place=self.names.place) for question in ended]

    def _classify_released(self, cells: list[Json]) -> None:
        """Decide whether a released notebook gives the solution, the starter, or both."""
        code = self.notebook.code
        if re.search(r"# (BEGIN )?SOLUTION", code):  # As in Otter's `autograder` folder.
            self.solved = cells
            self.handed_out = [_without_solution(cell, str(self.notebook.path)) for cell in cells]
        elif re.search(r"\.\.\.|YOUR CODE|NotImplementedError", code):
            self.handed_out = cells
            self.imported.likely_starters.append(f"starter/{self.notebook.path.name}")
        else:
            self.solved = cells
            self._report_lost(
                "as released", "has no blanks, so it is the solution. Add a `starter`"
            )

    def _add_question(self, question: OtterQuestion, writer: CriteriaWriter, common: Json) -> None:
        label, points = str(question.settings["name"]), question.settings.get("points")
        name = unused_name(label, self.imported.questions)
        criteria = writer.criteria_of(question, name) if question.cases else {}
        if question.settings.get("manual"):
            marks = 0 if question.cases else points or 0
            criteria["answer"] = {
                "marks": rounded(marks),
                **self._written_answer_keys(question.prompt),
            }
            if not marks:
                self._report_lost(
                    f"`{name}`", "has no points for what a person marks. Set its `marks`"
                )
        if question.is_incomplete:
            self._report_lost(f"`{label}`", "a suite that is locked, or is no doctest, is left out")
        if criteria:
            self.imported.questions[name] = {**common, "criteria": criteria}
        else:
            self._report_lost(f"`{label}`", "has no tests and is not manual, so it is left out")

    def _written_answer_keys(self, prompt: str) -> Json:
        """Return the keys that find a written answer by the first words of its question.

        If other lines begin with those words too, the criterion is only `manual`.
        """

        def opening(text: str, words: int) -> list[str]:
            lines = re.sub(r"(?s)<!--.*?-->|[#*_]|</?\w+>", "", text).splitlines()
            return [" ".join(line.split()[:words]).rstrip(".:") for line in lines if line.strip()]

        prose = "\n".join(
            cell["source"] for cell in self.notebook.cells if cell["cell_type"] == "markdown"
        )
        for words in (2, 8):
            for heading in opening(prompt, words)[:1]:
                is_label = re.fullmatch(r"[\w ,.:'?-]+", heading) and (
                    words > 2 or heading[-1:].isdigit()
                )
                if is_label and opening(prose, words).count(heading) == 1:
                    return {"written": heading}
        return {"manual": True}


def _without_solution(cell: Json, where: str) -> Json:
    """Return a cell as students get it, with its solution taken out."""
    source = cell["source"]
    if cell["cell_type"] == "code":
        source = _without_regions(_NOT_HANDED_OUT.sub("", source), "SOLUTION", "...", where)
        return {**cell, "source": _SOLVED_LINE.sub(r"\1\2...", source)}
    is_answer = "otter_assign_solution_cell" in cell["metadata"].get("tags", ()) or re.match(
        r"(?i)(<[^<>]*>|[^\w<])*solution\b", source
    )
    return _new_cell("markdown", _TEXT_STUB) if is_answer else cell


def _without_regions(source: str, name: str, stub: str, where: str) -> str:
    """Put `stub` in the place of the lines from each `BEGIN name` to its `END name`."""

    def indented(found: re.Match[str]) -> str:
        return f"{found[1]}{stub}\n" if stub and "NO PROMPT" not in found[2] else ""

    begin = rf"(?i:#\s*BEGIN\s*{name})"
    region = rf"^([ \t]*)(.*{begin}.*)\n(?s:.*?)END {name}.*\n?"
    left = re.sub(region, indented, source, flags=re.M)
    if re.search(rf"(?m)^[ \t]*{begin}", left):
        raise GraderError(f"{where}: has `BEGIN {name}` with no `END {name}`. Add that.")
    return left if left == source else left.rstrip("\n")
