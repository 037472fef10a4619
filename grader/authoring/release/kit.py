"""This module gathers the files of the students' kit."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from grader.authoring.release.output import render, requirements
from grader.authoring.release.portable import Edition, Files, add_file
from grader.authoring.release.proof import prove_kit
from grader.authoring.release.wheel import build_wheel
from grader.common.files import file_stem
from grader.grading.assignment import Assignment
from grader.grading.task import Task
from grader.rubric.model import Question

_OLDEST_PYTHON = (3, 10)
_FOR_PROSE = "answers.md"


def kit_files(assignment: Assignment, edition: Edition, packages: Sequence[str]) -> Files:
    """Return all the kit's files, once it is proved that `edition` gives no answer away."""
    prove_kit(assignment, edition)
    rubric, tasks, public = assignment.rubric, assignment.tasks, edition.files
    contents = {source: public[place] for place, source in edition.sources.items()}
    wheel, content = build_wheel(public, rubric)
    files = {**public, wheel: content}
    answers = _answer_files(tasks)
    for name, questions in answers.items():
        for question in (tasks[key].question for key in questions):
            if question.starter:
                add_file(files, name, contents[rubric.folder / question.starter])
        files.setdefault(name, _blank_file(name, [tasks[key].question for key in questions]))

    has_notebook = any(name.endswith(".ipynb") for name in answers)
    values = {
        "has_notebook": has_notebook,
        "title": rubric.title,
        "questions": {name: task.question for name, task in tasks.items()},
        "answers": answers,
        "commands": {name: _command(name, questions) for name, questions in answers.items()},
        "wheel": wheel,
        "packages": packages,
        "python": course_python(assignment),
    }
    add_file(files, "README.md", render("README.md", **values))
    # CI has no Jupyter, and reading a notebook's magics needs IPython.
    for_notebooks = ["ipython"] if has_notebook else []
    add_file(files, "requirements.txt", requirements([*packages, *for_notebooks]))
    add_file(files, ".github/workflows/check.yml", render("github.yml", **values))
    add_file(files, ".gitlab-ci.yml", render("gitlab.yml", **values))
    return files


def course_python(assignment: Assignment) -> str:
    """Return the version that grades the class, or the oldest that grader runs on, as "3.12"."""
    version = tuple(map(int, assignment.interpreter.version.split(".")[:2]))
    return ".".join(map(str, max(version, _OLDEST_PYTHON)))


def _answer_files(tasks: Mapping[str, Task]) -> dict[str, list[str]]:
    """Return the files that students write in, each with its questions."""
    answers: dict[str, list[str]] = {}
    for name, task in tasks.items():
        answers.setdefault(_file_for(name, task), []).append(name)
    return answers


def _file_for(name: str, task: Task) -> str:
    """Name a question's own file, or else another's starter that has a place for its answer."""
    question, starters = task.question, task.kind.handout.starter_files
    if own := Path(question.starter or "").name or task.kind.file_name:
        return own
    places = [rf"\b{re.escape(heading)}\b" for heading in _headings(question)]
    places += (rf"\b(?:(?:def|class) {asked}\b|{asked} =)" for asked in question.graded_names)
    for file, text in starters.items():
        if any(re.search(place.encode(), text) for place in places):
            return file
    if question.has_code:
        return f"{file_stem(name)}.py"
    return next(iter(starters), _FOR_PROSE)


def _headings(question: Question) -> list[str]:
    criteria = question.criteria.values()
    headings = (part.written.heading if part.written else part.drawn for part in criteria)
    return list(filter(None, headings))


def _blank_file(name: str, questions: list[Question]) -> bytes:
    """Write what stands in a file for which the instructor gave no starter."""
    if name != _FOR_PROSE:
        return f"# Write {questions[0].handed_in} here.\n".encode()
    headings = (heading for question in questions for heading in _headings(question))
    return "".join(f"## {heading}\n\n" for heading in headings).encode()


def _command(file: str, questions: list[str]) -> str:
    """Write the command that checks a file. It names the questions, so CI notices a missing one."""
    only = (word for name in questions for word in ("--only", name))
    return shlex.join(["grader", "check", file, *only])
