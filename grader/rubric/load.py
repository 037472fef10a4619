"""This module loads a rubric from its file, and checks it."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError

from grader.common.errors import GraderError
from grader.common.files import require_format
from grader.common.scopes import bound_names
from grader.common.text import clip, count
from grader.rubric.document import RubricText, Unreadable
from grader.rubric.files import read_text
from grader.rubric.model import RUBRIC_FORMAT, Rubric
from grader.rubric.problems import problems
from grader.rubric.suites import suite_problems
from grader.rubric.values import Key, suggestion

_PROBLEMS_SHOWN = 10


def load_rubric(path: Path) -> Rubric:
    """Read a rubric, or raise GraderError with the line, key and remedy of each fault."""
    if not path.exists() or path.is_dir():
        raise GraderError(
            f"{path}: there is no rubric file here. Go to the assignment's folder, name its "
            "rubric with --rubric, or start one with `grader init`."
        )
    try:
        document = RubricText(read_text(path))
    except Unreadable as error:
        raise GraderError(f"{path}, line {error.line}: {clip(str(error), 400)}") from None
    if not isinstance(document.data, dict):
        raise GraderError(
            f"{path}: is not a rubric: it has no `questions`. `grader init` writes one to edit."
        )
    # A later format may have keys that this one calls unknown, so its version is judged first.
    version = str(document.data.get("format"))
    if version.isdecimal() and len(version) < 10 and int(version):
        require_format(path, int(version), RUBRIC_FORMAT)
    try:
        rubric = Rubric.model_validate(document.data).at(path)
    except ValidationError as error:
        raise _refusal(path, document, problems(error)) from None
    if found := [*_seed_problems(rubric), *_checker_problems(rubric), *suite_problems(rubric)]:
        raise _refusal(path, document, found)
    return rubric


def _refusal(path: Path, document: RubricText, found: Iterable[tuple[Key, str]]) -> GraderError:
    """Return one error that lists a rubric's problems in the order of their lines."""
    placed = sorted((_line_of(document, at), _dotted_name(at), message) for at, message in found)
    lines = [f"{path}, line {line}: `{name}` {clip(text, 400)}" for line, name, text in placed]
    if len(lines) > _PROBLEMS_SHOWN:
        lines[_PROBLEMS_SHOWN:] = [f"({count(len(lines) - _PROBLEMS_SHOWN, 'more problem')})"]
    return GraderError("\n".join(lines))


def _dotted_name(at: Key) -> str:
    return clip(".".join(part for part in at if isinstance(part, str)), 200)


def _line_of(document: RubricText, at: Key) -> int:
    """Return a key's line. Parts that the file lacks, as with a shorthand, are passed over."""
    known: Key = ()
    for part in at:
        if (*known, part) in document.lines:
            known = (*known, part)
    return document.lines[known]


def _seed_problems(rubric: Rubric) -> Iterator[tuple[Key, str]]:
    for name, question in rubric.questions.items():
        for group, criterion in question.groups.items():
            if rubric.seed is None and criterion.uses_seed:
                yield (
                    ("questions", name, "criteria", group, "cases"),
                    "draws hidden inputs, but the rubric has no `seed`. Add the line `seed: 1` "
                    "at the top, then run `grader fixtures --new-seed`.",
                )


def _checker_problems(rubric: Rubric) -> Iterator[tuple[Key, str]]:
    for name, question in rubric.questions.items():
        places = [((), question.compare)] + [
            (("criteria", group), criterion.compare) for group, criterion in question.groups.items()
        ]
        for at, compare in places:
            if compare and compare.checker:
                file, _, function = compare.checker.rpartition(":")
                if problem := _checker_problem(rubric, question.reference, file, function):
                    yield ("questions", name, *at, "compare", "checker"), problem


def _checker_problem(rubric: Rubric, reference: str | None, file: str, function: str) -> str:
    path = rubric.folder / file
    if not path.is_file():
        return f"names {file}, which is not there. Give its path from the rubric's folder."
    if reference and path.resolve() == (rubric.folder / reference).resolve():
        return "is in the reference file. Give it a file of its own: students' kits include it."
    try:
        tree = ast.parse(read_text(path))
    except (SyntaxError, ValueError) as error:
        return f"names {file}, which is not valid Python: {error}. Correct it."
    names = sorted(bound_names(*tree.body))
    if function not in names:
        advice = suggestion(function, names) if names else "define it there."
        return f"names `{function}`, which {file} does not define; {advice}"
    return ""
