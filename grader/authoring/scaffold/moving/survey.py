"""This module runs tests on an instructor's solution, to see which other files they use."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from grader.authoring.scaffold.writing import in_scratch, rubric_text
from grader.common.program import Program
from grader.grading import Grader
from grader.rubric.files import RUBRIC

_NOTHING = "_nothing"
_LIMITS = {"cpu": 120, "memory_mb": 2048}


@dataclass(frozen=True)
class FileUse:
    """A `FileUse` is one thing that the file `by` did while the tests of `test_file` ran.

    It `ran`, `started`, `read` or `wrote` the file `what`, or `lacked` a module of that name.
    A file was `passed` if a test gave its name to such a module, which has no solution to open it.
    A `tool` is a file that is there to run tests, and `runner` is a setting of Gradescope's runner.
    """

    test_file: str
    kind: str
    by: str
    what: str


def survey(
    files: Mapping[str, bytes], tests: Iterable[str], runners: list[str], python: str | None
) -> list[FileUse]:
    """Run each file of `tests` in a confined copy of `files`, after the scripts in `runners`."""
    criteria = {
        f"t{number}": {"marks": 1, "tests": name, "isolated": False}
        for number, name in enumerate(tests)
    }
    questions = {"q": {"module": _NOTHING, "criteria": criteria}}
    rubric = rubric_text({"limits": _LIMITS, "questions": questions}).encode()
    sightings: list[FileUse] = []
    with in_scratch({**files, RUBRIC: rubric}) as draft, Grader(draft, python=python) as grader:
        for suite in grader.assignment.tasks["q"].suites.values():
            options = {**suite.options, "files": sorted(files), "survey": {"runners": runners}}
            job = replace(suite, options=options).job(Program("", (), name=_NOTHING))
            notes = grader.run(job).notes
            found: list[Any] = next((seen for kind, seen, _ in notes if kind == "surveyed"), [])
            sightings += [FileUse(suite.options["file"], *sighting) for sighting in found]
    return sightings
