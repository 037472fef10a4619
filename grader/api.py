"""This module holds the functions that other programs may call. docs/api.md describes them."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.results import Results, SubmissionResult
from grader.rubric import load_rubric as _load_rubric
from grader.rubric.model import Rubric

AnyPath = str | PathLike[str]


def load_rubric(path: AnyPath = "grading.yaml") -> Rubric:
    """Read and check a rubric, and raise `GraderError` if it is wrong."""
    return _load_rubric(Path(path))


def grade_file(
    rubric: Rubric,
    path: AnyPath,
    *,
    only: str | Sequence[str] = (),
    python: str | None = None,
    allow_unconfined: bool = False,
) -> SubmissionResult:
    """Grade one submission (a notebook, a script, a folder or a zip), and write nothing.

    Questions that it does not attempt are left out, unless it attempts none or `only` names them.
    """
    from grader.grading.single import grade_one
    from grader.sandbox import require_confinement

    require_confinement(allow_unconfined, python or rubric.interpreter)
    return grade_one(rubric, Path(path), _as_sequence(only), python).result


def grade_class(
    rubric: Rubric,
    paths: AnyPath | Sequence[AnyPath],
    out: AnyPath = "results",
    *,
    only: str | Sequence[str] = (),
    jobs: int | None = None,
    roster: AnyPath | None = None,
    site: str | None = None,
    python: str | None = None,
    allow_unconfined: bool = False,
    restore: str | Sequence[str] = (),
    same_assignment: bool = False,
) -> Results:
    """Grade a class into the folder `out`, as `grader grade` does."""
    from grader.grading.batch import Options, grade_into
    from grader.report.publish import publish
    from grader.results.folder import ResultsFolder

    given = [paths] if isinstance(paths, str | PathLike) else paths
    if not given:
        raise GraderError("`paths` is empty. Give the class's folder or zip.")
    if jobs is not None and jobs < 1:
        raise GraderError(f"`jobs` is {jobs}. Give 1 or more, or leave it out for one a core.")
    listed = None if roster is None else Path(roster)
    folder = ResultsFolder(Path(out))
    options = Options(
        _as_sequence(only),
        jobs,
        listed,
        site,
        python,
        allow_unconfined,
        restore=_as_sequence(restore),
        same_assignment=same_assignment,
    )
    grade_into(folder, rubric, [Path(path) for path in given], options, publish)
    return read_results(out)


def read_results(path: AnyPath = "results") -> Results:
    """Read the marks in a results folder, or in a `results.json`."""
    from grader.report.publish import read_results_json
    from grader.results.folder import ResultsFolder

    path = Path(path)
    results = read_results_json(path / "results.json" if path.is_dir() else path)
    # What went wrong after the file was written is not in it.
    alarms = ResultsFolder(path if path.is_dir() else path.parent).alarms()
    return replace(results, notices=tuple(dict.fromkeys((*alarms, *results.notices))))


def _as_sequence(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
