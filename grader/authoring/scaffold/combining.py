"""This module makes one assignment of the several sources that `grader init --from` is given."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from grader.authoring.scaffold.moving.imported import files_in, unused_name
from grader.authoring.scaffold.moving.suites import is_a_test_file
from grader.authoring.scaffold.writing import Files, rubric_text
from grader.common.errors import GraderError
from grader.common.files import write_file
from grader.rubric.files import RUBRIC, read_named


def are_one_assignment(sources: Sequence[Path]) -> bool:
    """Return whether these are tests and their solution, and not each an assignment of its own."""
    files = [source for source in sources if source.is_file() and is_a_test_file(source)]
    folders = [source for source in sources if any(map(is_a_test_file, files_in(source)))]
    return len(sources) > 1 and (bool(files) or len(folders) == 1)


@contextmanager
def in_one_folder(sources: Sequence[Path]) -> Iterator[Path]:
    """Copy files and folders side by side into one folder, which is named after the first."""
    with tempfile.TemporaryDirectory() as scratch:
        files: Files = {}
        for source in map(Path.absolute, sources):
            # The tests run from the top of an autograder's folder.
            is_top = (source / "run_autograder").exists() or (source / "tests").is_dir()
            for path in files_in(source) if source.is_dir() else [source]:
                name = path.relative_to(source if is_top else source.parent).as_posix()
                _add(files, name, read_named(path))
        folder = Path(scratch, sources[0].resolve().stem)
        for name, content in files.items():
            write_file(folder / name, content)
        yield folder


def combine_assignments(assignments: Sequence[Files]) -> Files:
    """Return the files of an assignment that has the questions of all of these."""
    if len(assignments) == 1:
        return assignments[0]
    files: Files = {}
    rubric: dict[str, Any] = {}
    questions: dict[str, Any] = {}
    for assignment in assignments:
        own = yaml.safe_load(assignment[RUBRIC])
        limits = own.pop("limits", {})
        for name, question in own.pop("questions").items():
            question["limits"] = {**limits, **question.get("limits", {})}
            questions[unused_name(name, questions)] = question
        rubric = {**own, **rubric}
        for name in assignment.keys() - {RUBRIC}:
            _add(files, name, assignment[name])
    return {**files, RUBRIC: rubric_text({**rubric, "questions": questions}).encode()}


def _add(files: Files, name: str, content: bytes) -> None:
    if files.setdefault(name, content) != content:
        raise GraderError(f"{name}: two of the sources have a file of this name. Rename one.")
