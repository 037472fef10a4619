"""This module drafts a rubric, a reference, data and a starter from a solved homework."""

import ast
import math
import os
import re
import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any

from grader.authoring.scaffold import outline
from grader.authoring.scaffold.drafting import PATIENT, Drafter
from grader.authoring.scaffold.figures import FigureDraft
from grader.authoring.scaffold.moving.imported import Notebook, unused_name
from grader.authoring.scaffold.outline import constants_in, names_in, set_by
from grader.authoring.scaffold.starter import (
    Ask,
    StarterDraft,
    TopStatement,
    imported_modules,
    is_given_cell,
    parts_of,
)
from grader.authoring.scaffold.writing import rubric_text
from grader.common.errors import GraderError
from grader.common.text import listing
from grader.extract.bindings import Definition, Import
from grader.extract.solution import Solution
from grader.rubric.files import RUBRIC, read_named
from grader.rubric.seed import draw_seed
from grader.rubric.values import suggestion
from grader.sandbox import Sandbox
from grader.sandbox.job import JobLimits

_TIMES_THE_SOLUTION = 5
_QUOTED = re.compile(r"""['"]([^'"\n]+)['"]""")


def draft_assignment(
    path: Path, python: str | None, named: Collection[str] = (), ask: Ask | None = None
) -> tuple[dict[str, bytes], list[str]]:
    """Return the assignment's files by name, and notes on what was guessed or left out.

    `named` are the parts of the solution that students are given. `ask` decides about the others.
    """
    if path.suffix not in (".py", ".ipynb"):
        raise GraderError(f"{path}: is not a script or a notebook. Save it as .py or .ipynb.")
    solution = Solution.read(path)
    tree = ast.parse(solution.source)
    texts = [text for text in constants_in(tree) if isinstance(text, str)]
    # A doctest may be the only place where a data file is named.
    texts += [quoted for text in texts if ">>>" in text for quoted in _QUOTED.findall(text)]
    data = {name: path.parent / name for name in texts if _is_beside(path, name)}
    given = _given_names(solution, named)
    with Sandbox(python=python, data=data) as box:
        drafter = Drafter(solution, box.run)
        figures = FigureDraft(solution, box.run, PATIENT)
        cells = [place.cell for place in solution.cells]
        found = outline.notebook_variables(tree.body, cells, data, figures.named_in_text)
        variables = figures.without_working(name for name in found if name not in given)
        _draft_questions(drafter, tree, variables, given, bool(figures.sections))
    questions, notes = drafter.questions, drafter.notes
    notes += figures.notes
    if untried := [name for name in _unaccounted_for(tree, drafter) if name not in given]:
        notes.append(
            f"{listing(untried)}: left out for want of a doctest. Add one to each that students "
            "write, and draft again."
        )
    if not questions and not figures.sections:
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
    if any("program" in question for question in questions.values()):
        # All of a program is the answer, bar the docstring that sets the task.
        if ast.get_docstring(tree) and not solution.cells:
            shared["starter"] = f"starter/{path.name}"
            files[shared["starter"]] = f"{parts_of(solution.source)[0].source.rstrip()}\n".encode()
    else:
        starter, kept = _starter(drafter, given, ask)
        shared["starter"] = f"starter/{path.name}"
        files[shared["starter"]] = starter.encode()
        if drawn := figures.question({part.source.strip() for part in kept}):
            questions[unused_name("figures", questions)] = drawn
            notes.append(
                "The figures are `hidden`, so the kit lacks them. Remove that from one to let "
                "students check their figure and see yours."
            )
        imports = (part.node for part in kept if isinstance(part.node, Import))
        modules = {f"{module}.py" for node in imports for module in imported_modules(node)}
        data |= {name: path.with_name(name) for name in solution.helpers if name in modules}
    if data:
        shared["data"] = sorted(data)
        files |= {name: read_named(file) for name, file in data.items()}
    for question in questions.values():
        question |= shared
    limits = {"cpu": max(JobLimits().cpu, math.ceil(_TIMES_THE_SOLUTION * drafter.cpu))}
    rubric = {"title": path.stem, "seed": draw_seed(), "limits": limits, "questions": questions}
    if drafter.has_drawn or figures.sections:
        # One right route to a plot may take many times as long as another.
        del rubric["limits"]
    return {**files, RUBRIC: rubric_text(rubric).encode()}, notes


def _draft_questions(
    drafter: Drafter, tree: ast.Module, variables: list[str], given: set[str], has_figures: bool
) -> None:
    definitions = (node for node in tree.body if isinstance(node, Definition))
    defined = {node.name: node for node in definitions if node.name not in given}
    documented = {name: " ".join(outline.docstrings(node)) for name, node in defined.items()}
    examples = {name: text for name, text in documented.items() if ">>>" in text}
    reads_input = not (examples or variables or has_figures) and "input" in names_in(tree)
    if reads_input:
        drafter.from_program(tree)
        if drafter.questions:
            return
    functions = {
        name: definition
        for name, definition in defined.items()
        if isinstance(definition, ast.FunctionDef)
    }
    in_examples = set(re.findall(r"\w+", " ".join(examples.values())))
    guessable = set(outline.entry_points(functions)) - in_examples
    # In a notebook, what such a function draws is graded under its heading.
    bare = [] if has_figures else outline.entry_points(functions, take_arguments=False)
    for name, node in defined.items():
        if name in examples and not name.startswith("_"):
            drafter.from_doctests(node, set().union(*map(set_by, tree.body)))
        elif name in guessable:
            drafter.from_guesses(functions[name])
        elif name in bare:
            drafter.from_bare_call(name)
    if variables:
        drafter.from_variables(variables)
    if not (drafter.questions or has_figures or reads_input):
        drafter.from_program(tree)


def _unaccounted_for(tree: ast.Module, drafter: Drafter) -> list[str]:
    """List the public functions and classes that neither a question nor a note accounts for."""
    questions = drafter.questions.values()
    known = {
        name
        for question in questions
        for name in question.get("names") or [question.get("function")]
    }
    known |= {note.partition(":")[0] for note in drafter.notes}
    defined = dict.fromkeys(node.name for node in tree.body if isinstance(node, Definition))
    return [name for name in defined if name not in known and outline.is_public(name)]


def _given_names(solution: Solution, named: Collection[str]) -> set[str]:
    """Return the names that the source marks as given, with those that the instructor named."""
    if solution.cells:
        cells = enumerate(Notebook.read(solution.path).cells, 1)
        sources = {
            f"cell {number}": (parts_of(cell["source"], number), is_given_cell(cell))
            if cell["cell_type"] == "code"
            else ([], False)
            for number, cell in cells
        }
    else:
        sources = {"": (parts_of(solution.source), False)}
    known = {*sources, *(Path(name).stem for name in solution.helpers)}
    given = set(named)
    for parts, is_given_whole in sources.values():
        for part in parts:
            known.update(part.names)
            if is_given_whole or part.is_marked or part.names[-1] in named:
                given |= part.binds
    for name in sorted(set(named) - known):
        raise GraderError(
            f"{solution.path}: has nothing called `{name}` to give; {suggestion(name, known)}"
        )
    return given


def _starter(drafter: Drafter, given: set[str], ask: Ask | None) -> tuple[str, list[TopStatement]]:
    """Return the starter's text and the parts that it has whole, and note what it lacks."""
    solution = drafter.solution
    listed = [keys.get("names") or [keys["function"]] for keys in drafter.questions.values()]
    draft = StarterDraft(
        asked_for=frozenset(names[0] for names in listed),
        in_cases=frozenset(name for names in listed for name in names),
        helpers=frozenset(Path(name).stem for name in solution.helpers),
        given=given,
        ask=ask,
    )
    if solution.cells:
        text = draft.notebook(Notebook.read(solution.path))
    else:
        text = draft.script(solution.source)
    if draft.left_out:
        drafter.notes.append(
            f"The starter leaves out {listing(draft.left_out)}, which may be part of the answer. "
            "To hand one out, draft again with "
            f"`--given {shlex.quote(draft.left_out[0])}`, or write `# given` above its statement."
        )
    if draft.written:
        drafter.notes.append(
            f"The starter asks for a written answer in {listing(draft.written)}, with no marks. To "
            "mark one, add a question like `why: {criteria: {answer: {marks: 2, written: Q3}}}`, "
            "where Q3 is its heading, without the `#`. That covers every cell under the heading."
        )
    return text, draft.kept


def _is_beside(solution: Path, name: str) -> bool:
    """Return whether text in the solution names a data file in its folder."""
    inside = not Path(name).is_absolute() and ".." not in Path(name).parts
    return inside and name != solution.name and os.path.isfile(solution.parent / name)
