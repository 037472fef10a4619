"""Drafting an assignment from a solved homework: its rubric, reference, data and starter."""

import ast
import math
import os
import re
from pathlib import Path
from typing import Any

from grader.authoring.scaffold import outline
from grader.authoring.scaffold.drafting import Drafter
from grader.authoring.scaffold.moving.imported import Notebook
from grader.authoring.scaffold.outline import constants_in, names_in, set_by
from grader.authoring.scaffold.starter import Blanks
from grader.authoring.scaffold.writing import rubric_text
from grader.common.errors import GraderError
from grader.common.text import listing
from grader.extract.bindings import Definition
from grader.fixtures.solution import Solution
from grader.rubric.files import RUBRIC, read_named
from grader.rubric.seed import draw_seed
from grader.sandbox import Sandbox
from grader.sandbox.job import JobLimits

_TIMES_THE_SOLUTION = 5


def draft_assignment(path: Path, python: str | None) -> tuple[dict[str, bytes], list[str]]:
    """The assignment's files by name, and notes on what was guessed or left out."""
    if path.suffix not in (".py", ".ipynb"):
        raise GraderError(f"{path}: is not a script or a notebook. Save it as .py or .ipynb.")
    solution = Solution.read(path)
    tree = ast.parse(solution.source)
    data = {name: path.parent / name for name in constants_in(tree) if _is_beside(path, name)}
    variables: list[str] = []
    working: set[str] = set()
    if solution.cells:
        cells = [place.cell for place in solution.cells]
        variables, working = outline.notebook_variables(tree.body, cells, data)
    with Sandbox(python=python, data=data) as box:
        drafter = Drafter(solution, box.run)
        _draft_questions(drafter, tree, variables)
    questions, notes = drafter.questions, drafter.notes
    if untried := _untried(tree, drafter):
        notes.append(
            f"{listing(untried)}: left out for want of a doctest. Add one to each that students "
            "write, and draft again."
        )
    if not questions:
        refusal = (
            f"{path}: has no function, class, variable or output that grader can find cases for. "
            "Give each function a docstring with an example, such as `>>> area(2, 3)` above `6`. "
            "Or edit an example of its kind: `grader init --help` lists them."
        )
        raise GraderError("\n".join([refusal, *notes]))
    if any("unseen" in question["criteria"] for question in questions.values()):
        notes.append("The `unseen` cases are variations of the examples. Check them in fixtures/.")

    files = {f"reference/{name}": text.encode() for name, text in solution.helpers.items()}
    files[f"reference/{path.name}"] = read_named(path)
    shared: dict[str, Any] = {"reference": f"reference/{path.name}"}
    if not any("program" in question for question in questions.values()):
        starter = _starter(drafter, tree, variables, working)
        shared["starter"] = f"starter/{path.name}"
        files[shared["starter"]] = starter.encode()
        words = set(re.findall(r"\w+", starter))
        data |= {one: path.with_name(one) for one in solution.helpers if Path(one).stem in words}
    if data:
        shared["data"] = sorted(data)
        files |= {name: read_named(file) for name, file in data.items()}
    for question in questions.values():
        question |= shared
    limits = {"cpu": max(JobLimits().cpu, math.ceil(_TIMES_THE_SOLUTION * drafter.cpu))}
    rubric = {"title": path.stem, "seed": draw_seed(), "limits": limits, "questions": questions}
    return {**files, RUBRIC: rubric_text(rubric).encode()}, notes


def _draft_questions(drafter: Drafter, tree: ast.Module, variables: list[str]) -> None:
    defined = {node.name: node for node in tree.body if isinstance(node, Definition)}
    documented = {name: " ".join(outline.docstrings(node)) for name, node in defined.items()}
    examples = {name: text for name, text in documented.items() if ">>>" in text}
    reads_input = not examples and not variables and "input" in names_in(tree)
    if reads_input:
        drafter.from_program(tree)
        if drafter.questions:
            return
    functions = {name: one for name, one in defined.items() if isinstance(one, ast.FunctionDef)}
    in_examples = set(re.findall(r"\w+", " ".join(examples.values())))
    guessable = set(outline.entry_points(functions)) - in_examples
    for name, node in defined.items():
        if name in examples and not name.startswith("_"):
            drafter.from_doctests(node, set().union(*map(set_by, tree.body)))
        elif name in guessable:
            drafter.from_guesses(functions[name])
    if variables:
        drafter.from_variables(variables)
    if not drafter.questions and not reads_input:
        drafter.from_program(tree)


def _untried(tree: ast.Module, drafter: Drafter) -> list[str]:
    """The public functions and classes that neither a question nor a note accounts for."""
    questions = drafter.questions.values()
    known = {name for one in questions for name in one.get("names") or [one.get("function")]}
    known |= {note.partition(":")[0] for note in drafter.notes}
    defined = dict.fromkeys(node.name for node in tree.body if isinstance(node, Definition))
    return [name for name in defined if name not in known and outline.is_public(name)]


def _starter(drafter: Drafter, tree: ast.Module, variables: list[str], working: set[str]) -> str:
    """All is given but the answers, and private names and modules that only the answers use."""
    solution = drafter.solution
    listed = [one.get("names") or [one["function"]] for one in drafter.questions.values()]
    graded = {names[0] for names in listed}
    private = {
        name
        for node in tree.body
        for name in set_by(node)
        if re.match("_[^_]", name) or f"{getattr(node, 'module', name)}.py" in solution.helpers
    }
    given = [node for node in tree.body if not set_by(node) & (graded | private | working)]
    in_cases = {name for names in listed for name in names}
    unneeded = (working | private.difference(*map(names_in, given))) - in_cases
    if whole := [node.name for node in given if isinstance(node, Definition)]:
        drafter.notes.append(f"The starter keeps {listing(whole)} whole. Cut what students write.")
    blanks = Blanks(frozenset(graded), frozenset(variables), frozenset(unneeded))
    if not solution.cells:
        return blanks.script(solution.source)
    drafter.notes.append("The starter keeps all prose. Cut any written answers from it.")
    return blanks.notebook(Notebook.read(solution.path))


def _is_beside(solution: Path, name: object) -> bool:
    """Whether text in the solution names a data file in its folder."""
    if not isinstance(name, str):
        return False
    inside = not Path(name).is_absolute() and ".." not in Path(name).parts
    return inside and name != solution.name and os.path.isfile(solution.parent / name)
