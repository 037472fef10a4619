"""This module finds a student's other modules, when they ask for one file to be checked."""

import re
from collections.abc import Sequence
from pathlib import Path

from grader.common.text import decoded
from grader.grading.assignment import Assignment
from grader.rubric.files import read_named
from grader.rubric.model import Rubric


def own_modules_beside(path: Path, assignment: Assignment) -> list[Path]:
    """Return the modules beside a file that it or its tests import, bar the instructor's own."""
    if path.suffix not in (".py", ".ipynb") or not path.is_file():
        return []
    tests = (test for task in assignment.tasks.values() for test in task.tests.values())
    texts = [f"import {name}" for test in tests for name in test.modules_wanted]
    texts.append(decoded(read_named(path)).text)
    others = [
        module
        for module in sorted(path.parent.glob("*.py"))
        if module != path and module.is_file() and not _is_provided(module, assignment.rubric)
    ]
    found: list[Path] = []
    while more := [module for module in others if module not in found and _imports(texts, module)]:
        found += more
        texts += (decoded(read_named(module)).text for module in more)
    return found


def _is_provided(module: Path, rubric: Rubric) -> bool:
    """Return whether a file is a solution, or has the name of one that the rubric supplies."""
    return any(
        module.name in (Path(name).name for name in (*question.data, question.setup or ""))
        or module.resolve() == (rubric.folder / (question.reference or "")).resolve()
        for question in rubric.questions.values()
    )


def _imports(texts: Sequence[str], module: Path) -> bool:
    """Return whether a script, or a notebook's JSON, has a line that imports this module."""
    line = rf"""(?m)(?:^|"|\\n)[ \t]*(?:from|import(?: +[\w. ]+,)*) +{re.escape(module.stem)}\b"""
    return any(module.stem in text and re.search(line, text) for text in texts)
