"""This module imports nbgrader's source notebooks."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.scaffold.moving.imported import (
    Imported,
    Json,
    Notebook,
    files_in,
    rounded,
    unused_name,
)
from grader.authoring.scaffold.moving.notebook_tests import (
    LIMITS,
    NotebookNames,
    add_tests_file,
    statements,
)
from grader.common.errors import GraderError
from grader.rubric.files import read_text

_AUTOTEST = re.compile(r"^\s*#+ *(HASHED +)?AUTOTEST\b", re.M)
_HEADING = re.compile(r"^#{1,6} +(.+?)\s*(?:[(\[][^(\[]*(?:points?|pts|marks?)[)\]])?\s*$", re.M)
_MADE_UP_ID = re.compile(r"cell-[0-9a-f]{8,}")
_CONFIG = "nbgrader_config.py"
# nbgrader's own defaults, by the last word of each setting's name, as it spells them.
_SETTINGS: Json = {
    "begin_solution_delimeter": "BEGIN SOLUTION",
    "end_solution_delimeter": "END SOLUTION",
    "begin_test_delimeter": "BEGIN HIDDEN TESTS",
    "end_test_delimeter": "END HIDDEN TESTS",
    "begin_mark_scheme_delimeter": "BEGIN MARK SCHEME",
    "end_mark_scheme_delimeter": "END MARK SCHEME",
    "code_stub": {"python": "# YOUR CODE HERE\nraise NotImplementedError()"},
    "text_stub": "YOUR ANSWER HERE",
    "timeout": LIMITS["cpu"],
}
# The other settings that can change a mark.
_NOT_CARRIED = {
    "penalty_method": "is not applied. Give the rubric a `deadline` with a penalty",
    "plugin_class": "is not run",
    "sanitize_preprocessors": "are not run",
    "autograde_preprocessors": "are not run",
}


def is_nbgrader(notebook: Notebook) -> bool:
    return any(_flags(cell).get("grade") or _flags(cell).get("task") for cell in notebook.cells)


def read_nbgrader(source: Path, notebooks: list[Notebook]) -> Imported:
    """Import nbgrader's source notebooks. If `source` is a folder, students get all its files."""
    settings = _read_course_settings(notebooks[0].path)
    imported = Imported(source.resolve().stem)
    imported.lost += [
        f"{_CONFIG}, `{name}`: {fate}." for name, fate in _NOT_CARRIED.items() if name in settings
    ]
    imported.limits = {**LIMITS, "cpu": max(settings["timeout"], LIMITS["cpu"])}
    if source.is_dir():
        data = imported.add_data(source, (p for p in files_in(source) if p.suffix != ".ipynb"))
    else:
        data = imported.add_data(source.parent, notebooks[0].files_beside())
    for notebook in notebooks:
        _NbgraderReader(imported, notebook, settings, data, several=len(notebooks) > 1).read()
    return imported


def _read_course_settings(notebook: Path) -> Json:
    """Read the plain values in the course's `nbgrader_config.py`, which is not run."""
    settings = dict(_SETTINGS)
    for folder in list(notebook.resolve().parents)[2::-1]:
        with suppress(SyntaxError):
            text = read_text(folder / _CONFIG) if (folder / _CONFIG).is_file() else ""
            for node in ast.parse(text).body:
                match node:
                    case ast.Assign([ast.Attribute(attr=name)], value) if name in _NOT_CARRIED:
                        if ast.unparse(value) != "'none'":
                            settings[name] = True
                    case ast.Assign([ast.Attribute(attr=name)], value) if name in settings:
                        with suppress(ValueError, TypeError):
                            if type(given := ast.literal_eval(value)) is type(settings[name]):
                                settings[name] = given
    return settings


def _flags(cell: Json) -> Json:
    flags = cell["metadata"].get("nbgrader")
    return flags if isinstance(flags, dict) else {}


@dataclass(frozen=True)
class _TestCell:
    """A `_TestCell` is a cell of tests, kept until all of the notebook's names are known."""

    question: str
    label: str
    points: float
    source: str
    visible: str
    place: int


class _NbgraderReader:
    """This reader adds one nbgrader notebook's questions, solution and starter to an import.

    Test cells with no other code between them make one question. All that a person marks makes
    another.
    """

    def __init__(
        self, imported: Imported, notebook: Notebook, settings: Json, data: list[str], several: bool
    ) -> None:
        self.imported, self.notebook, self.settings = imported, notebook, settings
        self.names = NotebookNames(is_solved=not self._is_released())
        self.prefix = f"{notebook.module.strip('_')[:20].strip('_')}-" if several else ""
        self.common: Json = {
            "module": notebook.module,
            "reference": f"reference/{notebook.path.name}",
            "starter": f"starter/{notebook.path.name}",
            **({"data": data} if data else {}),
        }
        if not self.names.is_solved:
            del self.common["reference"]
            imported.lost.append(
                f"{notebook.path.name}: looks like a released copy, with no solution or hidden "
                "test. Those are in nbgrader's `source` folder."
            )
        self.heading = self.answer = self.question = self.manual = ""
        self.tests: list[_TestCell] = []

    def _is_released(self) -> bool:
        answers = [cell["source"] for cell in self.notebook.cells if _flags(cell).get("solution")]
        blank = any(
            "# YOUR CODE HERE" in text and "NotImplementedError" in text for text in answers
        )
        return blank and self.settings["begin_solution_delimeter"] not in self.notebook.code

    def read(self) -> None:
        self.notebook.require_python()
        code_stub = str({**_SETTINGS["code_stub"], **self.settings["code_stub"]}["python"])
        solved, handed_out = [], []
        for number, cell in enumerate(self.notebook.cells, 1):
            where = f"{self.notebook.path.name}, cell {number}"
            source = self._replace_regions(cell["source"], "test", "", where)
            stub = code_stub if cell["cell_type"] == "code" else self.settings["text_stub"]
            blank = self._replace_regions(source, "solution", stub, where)
            is_all_answer = _flags(cell).get("solution") and blank == source
            blank = stub if is_all_answer and self.names.is_solved else blank
            blank = self._replace_regions(blank, "mark_scheme", "", where)
            solved.append({**cell, "source": source})
            handed_out.append({**cell, "source": blank})
            self._read_cell(cell, blank, where)
        for test in self.tests:
            self._add_criteria(test)
        for key, cells in (("reference", solved), ("starter", handed_out)):
            if key in self.common:
                self.imported.add_file(self.common[key], self.notebook.with_cells(cells))

    def _replace_regions(self, source: str, region: str, stub: str, where: str) -> str:
        """Put `stub` in the place of each region of this kind, with the lines that mark it."""
        begin, end = (self.settings[f"{side}_{region}_delimeter"] for side in ("begin", "end"))
        kept, is_inside = [], False
        for line in source.split("\n"):
            if begin in line:
                margin, is_inside = line[: len(line) - len(line.lstrip())], True
                kept += [margin + text for text in stub.splitlines()]
            elif end in line:
                is_inside = False
            elif not is_inside:
                kept.append(line)
        if is_inside:
            raise GraderError(f"{where}: has `{begin}` with no `{end}`. Add that.")
        return "\n".join(kept)

    def _read_cell(self, cell: Json, handed_out: str, where: str) -> None:
        flags, source, is_code = _flags(cell), cell["source"], cell["cell_type"] == "code"
        label, points = str(flags.get("grade_id", "")), _read_points(flags, where)
        if not is_code and not flags.get("solution"):
            self.heading = [self.heading, *_HEADING.findall(source)][-1].strip("*_ ")
        if is_code and flags.get("grade") and not flags.get("solution"):
            self._read_test(label, points, source, handed_out, where)
            return
        if flags.get("grade") and flags.get("solution"):
            written = {"heading": self.heading or label, "cell": label}
            self._add_manual_criterion(label, points, {"written": written})
        elif flags.get("grade") or flags.get("task"):
            self._add_manual_criterion(label, points, {"manual": True})
        if is_code:
            is_locked = bool(flags.get("locked")) and not flags.get("solution")
            self.names.add_cell(source, handed_out, is_locked)
            self.answer = label if flags.get("solution") else self.answer
            self.question = "" if statements(source) or flags.get("solution") else self.question

    def _read_test(self, label: str, points: float, source: str, visible: str, where: str) -> None:
        cause = ""
        if _AUTOTEST.search(source):
            cause = "AUTOTEST lines are not run"
        elif broken := [statement for statement in statements(source) if statement.fault]:
            cause = f"line {broken[0].origin.line} is not valid Python"
        elif not label or label in (test.label for test in self.tests):
            cause = "has no id of its own, by which to find it in a student's notebook"
        if cause:
            self.imported.lost.append(f"{where}: {cause}, so a person marks it.")
            self._add_manual_criterion(label, points, {"manual": True})
            return
        if points and not statements(source):
            self.imported.lost.append(f"{where}: tests nothing, so every answer earns its points.")
        if not self.question:
            words = self.prefix + (self._readable_name(self.answer) or "q")
            self.question = self._add_question(words, **self._title)
        self.tests.append(
            _TestCell(self.question, label, points, source, visible, self.names.place)
        )

    def _add_criteria(self, test: _TestCell) -> None:
        """Add a test cell's criterion. If it is hidden, its visible part gets one with no marks."""
        criteria = self.imported.questions[test.question]["criteria"]
        name = unused_name("tests" if _MADE_UP_ID.fullmatch(test.label) else test.label, criteria)
        whole, shown = (
            [statement.gist for statement in statements(source)]
            for source in (test.source, test.visible)
        )
        if whole != shown and shown:
            criteria[f"{name}-visible"] = self._write_criterion(
                test, f"{name}-visible", test.visible, 0
            )
        criteria[name] = self._write_criterion(test, name, test.source, test.points)
        criteria[name] |= {"hidden": True} if whole != shown else {}

    def _write_criterion(self, test: _TestCell, name: str, source: str, points: float) -> Json:
        keys = {
            "in_place_of": test.label,
            **self.names.keys_for_cell(test.place, source, test.visible),
            "tests": [{"points": points, "cell": source if source.strip() else "pass"}],
        }
        file = add_tests_file(self.imported, f"{test.question}_{name}", keys)
        return {"marks": points, "tests": file, **({"proportional": True} if points else {})}

    def _add_question(self, words: str, **keys: object) -> str:
        name = unused_name(words, self.imported.questions)
        self.imported.questions[name] = {**keys, **self.common, "criteria": {}}
        return name

    def _readable_name(self, label: str) -> str:
        """Return a cell's id, or its heading where nbgrader made the id up."""
        is_made_up = not label or _MADE_UP_ID.fullmatch(label)
        return re.sub(r"\W+", "_", self.heading.lower())[:24] if is_made_up else label

    def _add_manual_criterion(self, label: str, points: float, kind: Json) -> None:
        self.manual = self.manual or self._add_question(self.prefix[:-1] or "manual")
        criteria = self.imported.questions[self.manual]["criteria"]
        name = unused_name(self._readable_name(label), criteria)
        criteria[name] = {**self._title, "marks": points, **kind}

    @property
    def _title(self) -> Json:
        return {"title": self.heading} if self.heading else {}


def _read_points(flags: Json, where: str) -> float:
    try:
        return rounded(float(flags.get("points") or 0))
    except (TypeError, ValueError, OverflowError):
        raise GraderError(f"{where}: its points are not a number. Correct them.") from None
