"""This module writes a new assignment's files. No file that is already there is replaced."""

import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.scaffold.combining import (
    are_one_assignment,
    combine_assignments,
    in_one_folder,
)
from grader.authoring.scaffold.draft import draft_assignment
from grader.authoring.scaffold.moving.carry import carry_over
from grader.authoring.scaffold.starter import Ask
from grader.authoring.scaffold.student_tests import draft_student_tests, has_wrong_versions
from grader.authoring.scaffold.writing import Files, in_scratch
from grader.common.errors import GraderError
from grader.common.files import write_file
from grader.common.text import count, listing
from grader.fixtures.generate import generate_fixtures
from grader.rubric import load_rubric
from grader.rubric.files import RUBRIC
from grader.rubric.schema import schema_text
from grader.rubric.seed import with_new_seed

_SCHEMA = "rubric.schema.json"
_EXAMPLE_PARTS = (RUBRIC, "reference", "fixtures", "starter", "submissions")
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Created:
    """A `Created` lists the files that `grader init` wrote.

    `notes` are what the instructor should look at.
    """

    files: list[str]
    notes: tuple[str, ...] = ()


def create_template(folder: Path, python: str | None = None) -> Created:
    """Write a small assignment to edit, with a seed of its own."""
    files = _read(_HERE / "template", ["."])
    files[RUBRIC] = with_new_seed(load_rubric(_HERE / "template" / RUBRIC))[1]
    return Created(_write(folder, _with_fixtures(files, python)))


def example_names() -> list[str]:
    return sorted(path.parent.name for path in _examples().glob(f"*/{RUBRIC}"))


def create_example(folder: Path, name: str = "") -> Created:
    """Write a shipped assignment and its class, from the wheel or else from the checkout."""
    places = [_examples() / name] if name else [_HERE / "example_games", _HERE.parents[2]]
    for source in places:
        if all((source / part).exists() for part in (RUBRIC, "submissions")):
            files = _read(source, ["."] if name else _EXAMPLE_PARTS)
            files = {
                key: content for key, content in files.items() if not key.startswith("results/")
            }
            files[RUBRIC] = re.sub(rb"(?<=\$schema=)\S+", _SCHEMA.encode(), files[RUBRIC])
            others = (
                f"Other examples: {listing(other for other in example_names() if other != name)}."
            )
            return Created(_write(folder, files), (others,))
    raise GraderError("This copy of grader has no example. Install it from its repository.")


def _examples() -> Path:
    return _HERE / "examples" if (_HERE / "examples").is_dir() else _HERE.parents[2] / "examples"


def create_from(
    folder: Path,
    sources: Path | Sequence[Path],
    python: str | None = None,
    given: Collection[str] = (),
    ask: Ask | None = None,
    student_tests: bool = False,
) -> Created:
    """Write an assignment that is carried over with its tests, or else drafted from solutions.

    `given` and `ask` say which parts of a solution the drafted starter keeps. With
    `student_tests`, or among wrong versions, the tests are a model of what students write.
    """
    sources = [sources] if isinstance(sources, Path) else list(dict.fromkeys(sources))
    if are_one_assignment(sources) or (student_tests and len(sources) > 1):
        with in_one_folder(sources) as together:
            return create_from(folder, together, python, given, ask, student_tests)
    if given and len(sources) > 1:
        raise GraderError("--given serves one solution. With several, write `# given` in each.")
    parts, notes, has_cases = [], [], False
    for source in sources:
        asks_for_tests = student_tests or has_wrong_versions(source)
        carried = draft_student_tests(source) if asks_for_tests else carry_over(source, python)
        if carried and given:
            raise GraderError(
                f"{source}: has tests of its own, so no starter is drafted. Leave out --given."
            )
        its_files, its_notes = carried or draft_assignment(source, python, given, ask)
        parts.append(its_files)
        notes += [note for note in its_notes if note not in notes]
        has_cases |= asks_for_tests or not carried
    files = combine_assignments(parts)
    if has_cases:
        files = _with_fixtures(files, python)
    if python:  # Every later command needs the same packages.
        path = os.path.abspath(python) if os.path.exists(python) else python
        files[RUBRIC] += f"python: {json.dumps(path, ensure_ascii=False)}\n".encode()
    return Created(_write(folder, files), tuple(notes))


def _read(source: Path, parts: Iterable[str]) -> Files:
    paths = (path for part in parts for path in (source / part, *(source / part).rglob("*")))
    return {
        path.relative_to(source).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and path.parent.name != "__pycache__"
    }


def _with_fixtures(files: Files, python: str | None) -> Files:
    with in_scratch(files) as rubric:
        generate_fixtures(rubric, python)
        return _read(rubric.folder, ["."])


def _write(folder: Path, files: Files) -> list[str]:
    files = {**files, _SCHEMA: schema_text().encode()}
    clashes = [name for name, content in files.items() if _holds_other(folder / name, content)]
    if clashes:
        first = RUBRIC if RUBRIC in clashes else clashes[0]
        others = f" (and {count(len(clashes) - 1, 'other file')})" if clashes[1:] else ""
        raise GraderError(
            f"{folder / first}: is already there{others}, so nothing was written. "
            "Choose another folder."
        )
    # The rubric goes last, so that a run which was cut short can be repeated.
    for name in sorted(files, key=RUBRIC.__eq__):
        write_file(folder / name, files[name])
    return sorted(files)


def _holds_other(path: Path, content: bytes) -> bool:
    try:
        return os.path.lexists(path) and path.read_bytes() != content
    except OSError:
        return True
