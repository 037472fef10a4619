"""Reading nbgrader's source notebooks."""

import ast
import re
from pathlib import Path

from grader.authoring.scaffold.moving.imported import (
    Imported,
    Json,
    Notebook,
    files_in,
    replace_regions,
    rounded,
    unused_name,
)
from grader.authoring.scaffold.moving.namespace import Namespace, runnable, statements
from grader.common.errors import GraderError
from grader.extract.statements import Statement

_CODE_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
_TEXT_STUB = "YOUR ANSWER HERE"
_AUTOTEST = re.compile(r"^\s*#+ *(HASHED +)?AUTOTEST\b", re.M)
_HEADING = re.compile(r"^#{1,6} +(.+?)\s*(?:[(\[][^(\[]*(?:points?|pts|marks?)[)\]])?\s*$", re.M)
_SCORE = """\
score = ({0})
is_number = isinstance(score, (int, float)) and not isinstance(score, bool)
set_score(score if is_number and 0 <= score < {1} else {1})
"""
_PARTIAL_CREDIT = "from gradescope_utils.autograder_utils.decorators import partial_credit\n"


def is_nbgrader(notebook: Notebook) -> bool:
    return any(_flags(cell).get("grade") or _flags(cell).get("task") for cell in notebook.cells)


def read_nbgrader(source: Path, notebooks: list[Notebook]) -> Imported:
    """`source` is a notebook, or an assignment's folder, all of which students are given."""
    imported = Imported(source.resolve().stem)
    if source.is_dir():
        data = imported.add_data(source, (p for p in files_in(source) if p.suffix != ".ipynb"))
    else:
        data = imported.add_data(source.parent, notebooks[0].files_beside())
    for notebook in notebooks:
        _NbgraderReader(imported, notebook, data, several=len(notebooks) > 1).read()
    return imported


def _is_released(notebook: Notebook) -> bool:
    answers = [one["source"] for one in notebook.cells if _flags(one).get("solution")]
    blank = any("# YOUR CODE HERE" in one and "NotImplementedError" in one for one in answers)
    return blank and "BEGIN SOLUTION" not in notebook.code


def _flags(cell: Json) -> Json:
    flags = cell["metadata"].get("nbgrader")
    return flags if isinstance(flags, dict) else {}


class _NbgraderReader:
    """Test cells with no other code between them make a question, and the manual cells another."""

    def __init__(self, imported: Imported, notebook: Notebook, data: list[str], several: bool):
        self.imported, self.notebook = imported, notebook
        self.namespace = Namespace(notebook.module)
        self.prefix = f"{notebook.module.strip('_')[:20].strip('_')}-" if several else ""
        self.common: Json = {
            "module": notebook.module,
            "reference": f"reference/{notebook.path.name}",
            "starter": f"starter/{notebook.path.name}",
            **({"data": data} if data else {}),
        }
        if _is_released(notebook):
            del self.common["reference"]
            imported.lost.append(
                f"{notebook.path.name}: looks like a released copy, with no solution or hidden "
                "test. Those are in nbgrader's `source` folder."
            )
        self.heading = self.answer = self.question = self.manual = ""

    def read(self) -> None:
        self.notebook.require_python()
        solved, handed_out = [], []
        for number, cell in enumerate(self.notebook.cells, 1):
            flags, where = _flags(cell), f"{self.notebook.path.name}, cell {number}"
            source = replace_regions(cell["source"], "HIDDEN TESTS", "", where)
            stub = _CODE_STUB if cell["cell_type"] == "code" else _TEXT_STUB
            blank = replace_regions(source, "SOLUTION", stub, where)
            blank = stub if flags.get("solution") and blank == source else blank
            blank = replace_regions(blank, "MARK SCHEME", "", where)
            solved.append({**cell, "source": source})
            handed_out.append({**cell, "source": blank})
            self._cell(cell, blank, where)
        for key, cells in (("reference", solved), ("starter", handed_out)):
            if key in self.common:
                self.imported.add_file(self.common[key], self.notebook.with_cells(cells))

    def _cell(self, cell: Json, handed_out: str, where: str) -> None:
        flags, source, is_code = _flags(cell), cell["source"], cell["cell_type"] == "code"
        label, points = str(flags.get("grade_id", "")), _points(flags, where)
        if not is_code and not flags.get("solution"):
            self.heading = [self.heading, *_HEADING.findall(source)][-1].strip("*_ ")
        is_test = is_code and flags.get("grade") and not flags.get("solution")
        if is_test and _AUTOTEST.search(source):
            self.imported.lost.append(f"{where}: AUTOTEST lines are not run, so a person marks it.")
            self._by_a_person(label, points, {"manual": True})
        elif is_test:
            self._test(label, points, source, handed_out, where)
        elif flags.get("grade") and flags.get("solution"):
            written = {"heading": self.heading or label, "cell": label}
            self._by_a_person(label, points, {"written": written})
        elif flags.get("grade") or flags.get("task"):
            self._by_a_person(label, points, {"manual": True})
        if is_test:
            self.namespace.add(source, handed_out, "test")
        elif is_code:
            locked = flags.get("locked") and not flags.get("solution")
            self.namespace.add(source, handed_out, "locked" if locked else "open")
            self.answer = label if flags.get("solution") else self.answer
            self.question = "" if runnable(source) or flags.get("solution") else self.question

    def _add_question(self, words: str, **keys: object) -> str:
        name = unused_name(words, self.imported.questions)
        self.imported.questions[name] = {**keys, **self.common, "criteria": {}}
        return name

    def _named(self, label: str) -> str:
        """A cell's id, unless nbgrader made that up."""
        made_up = not label or re.fullmatch(r"cell-[0-9a-f]{8,}", label)
        return re.sub(r"\W+", "_", self.heading.lower())[:24] if made_up else label

    def _by_a_person(self, label: str, points: float, kind: Json) -> None:
        self.manual = self.manual or self._add_question(self.prefix[:-1] or "manual")
        criteria = self.imported.questions[self.manual]["criteria"]
        name = unused_name(self._named(label), criteria)
        criteria[name] = {**self._title, "marks": points, **kind}

    @property
    def _title(self) -> Json:
        return {"title": self.heading} if self.heading else {}

    def _test(self, label: str, points: float, source: str, visible: str, where: str) -> None:
        """A cell's points need all of it, so its visible part alone is only for feedback."""
        whole, shown = runnable(source), runnable(visible)
        not_run = [one for one in statements(source) if one.fault or not one.node or one.aside]
        for one in not_run:
            self.imported.lost.append(f"{where}: `{one.source.splitlines()[0]}` is not run.")
        if not _does_something(whole) or any(one.fault for one in not_run):
            self.imported.lost.append(f"{where}: has no test that can run, so a person marks it.")
            self._by_a_person(label, points, {"manual": True})
            return
        if not self.question:
            words = self.prefix + (self._named(self.answer) or "q")
            self.question = self._add_question(words, **self._title, until=label)
        criteria = self.imported.questions[self.question]["criteria"]
        has_hidden = [one.gist for one in whole] != [one.gist for one in shown]
        name = unused_name(re.sub(r"^cell-[0-9a-f]{8,}$", "tests", label), criteria)
        if has_hidden and _does_something(shown):
            criteria[f"{name}-visible"] = self._criterion(f"{name}-visible", 0, shown, False)
        criteria[name] = self._criterion(name, points, whole, has_hidden)

    def _criterion(self, name: str, points: float, body: list[Statement], hidden: bool) -> Json:
        function = f"test_{name.replace('-', '_').removeprefix('test_')}"
        header, decorator = f"import {self.namespace.module}\n", ""
        if points and self._ends_in_a_score(body):
            body = body[:-1] + runnable(_SCORE.format(body[-1].source, points))
            header, decorator = header + _PARTIAL_CREDIT, f"@partial_credit({points})\n"
        code = self.namespace.function(function, body, hidden, decorator)
        taken = {Path(one).stem.lower() for one in self.imported.files}
        stem = unused_name(f"test_{self.question}_{name}".replace("-", "_").lower(), taken)
        tests = self.imported.add_file(f"tests/{stem}.py", f"{header}\n\n{code}\n")
        keys = {"hidden": hidden, "proportional": decorator}
        return {"marks": points, "tests": tests, **{key: True for key in keys if keys[key]}}

    def _ends_in_a_score(self, body: list[Statement]) -> bool:
        """nbgrader gives part of the points to a cell whose value is a number."""
        match body[-1].node:
            case ast.Expr(ast.Name() | ast.BinOp() | ast.IfExp()):
                return True
            case ast.Expr(ast.Call(ast.Name(name))):
                own = [*self.namespace.needs(body, True).repeated, *body]
                return name in ("sum", "round", "min", "max") or any(
                    name in one.binds and "return " in one.source for one in own
                )
        return False


def _does_something(body: list[Statement]) -> bool:
    return any(one.uses.now or isinstance(one.node, ast.Assert | ast.Raise) for one in body)


def _points(flags: Json, where: str) -> float:
    try:
        return rounded(float(flags.get("points") or 0))
    except (TypeError, ValueError, OverflowError):
        raise GraderError(f"{where}: its points are not a number. Correct them.") from None
