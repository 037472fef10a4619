"""This module tells which tool an assignment comes from, and tries its tests on the solution."""

import math
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.authoring.scaffold.moving.check50 import is_check50, read_check50
from grader.authoring.scaffold.moving.imported import Imported, Json, Notebook, files_in, rounded
from grader.authoring.scaffold.moving.nbgrader import is_nbgrader, read_nbgrader
from grader.authoring.scaffold.moving.ok_project import is_ok_project, read_ok_project
from grader.authoring.scaffold.moving.otter import is_otter, read_otter
from grader.authoring.scaffold.moving.suites import read_suites
from grader.authoring.scaffold.writing import in_scratch, rubric_text
from grader.common.errors import GraderError
from grader.common.record import Finding, Verdict
from grader.common.text import clip, count, listing
from grader.grading import Grader
from grader.grading.runs import Runs
from grader.judging.suite import ONLY_BESIDE, SuiteExpectation
from grader.rubric.files import RUBRIC

_LARGEST_ZIP = 2**30
_LEAST_CPU, _MOST_CPU, _TIMES_THE_SOLUTION = 10, 120, 5
_MEMORY_MB = 2048


def carry_over(source: Path, python: str | None) -> tuple[dict[str, bytes], list[str]] | None:
    """Return an imported assignment's files and notes, or None for a file that has no tests."""
    imported = _read(source, python)
    if imported is None:
        return None
    if not imported.questions:
        raise GraderError(f"{source}: has no question with tests or points. Add one first.")
    _fill_in_marks(imported, python)
    for starter in imported.likely_starters:
        imported = _settle_starter(imported, starter, python)
    slowest = _try_on_the_solution(imported, python) if any(_suites(imported)) else 0
    text = _rubric(imported, max(_LEAST_CPU, math.ceil(_TIMES_THE_SOLUTION * slowest)))
    criteria = [
        criterion for q in imported.questions.values() for criterion in q["criteria"].values()
    ]
    total, tested = (
        round(sum(criterion["marks"] for criterion in criteria if key in criterion), 4)
        for key in ("marks", "tests")
    )
    notes = [
        f"{count(len(imported.questions), 'question')}: {total:g} marks, {tested:g} from tests."
    ]
    public = (criterion.get("tests", "") for criterion in criteria if not criterion.get("hidden"))
    if files := [file for file in dict.fromkeys(public) if file.endswith(".py")]:
        notes.append(
            f"Students get the tests in {listing(files)}. To keep a file back, give its criterion "
            "`hidden: true`."
        )
    if imported.lost:
        notes += ["Not carried over, or to be checked:", *(f"  {loss}" for loss in imported.lost)]
    return {**imported.files, RUBRIC: text}, notes


def _read(source: Path, python: str | None) -> Imported | None:
    if source.suffix.lower() == ".zip" and source.is_file():
        with _unpacked(source) as folder:
            return _read_folder(folder, source, python)
    if source.is_dir():
        return _read_folder(source, source, python)
    if source.suffix.lower() == ".ipynb":
        return _read_notebooks(source, [Notebook.read(source)])
    return None


def _read_folder(folder: Path, source: Path, python: str | None) -> Imported:
    if is_check50(folder):
        return read_check50(folder, python)
    paths = [path for path in files_in(folder) if path.suffix.lower() == ".ipynb"]
    imported = _read_notebooks(
        folder, [Notebook.read(path) for path in paths if path.parent == folder]
    )
    if imported is None and is_ok_project(folder):
        return read_ok_project(folder)
    if imported is None:
        inner = {path.parent for path in paths if is_nbgrader(Notebook.read(path))}
        inner = {parent for parent in inner if "source" in parent.resolve().parts} or inner
        if names := sorted(parent.relative_to(folder).as_posix() for parent in inner)[:5]:
            raise GraderError(
                f"{source}: is above an assignment. Give one: {listing(names, 'or')}."
            )
        imported = read_suites(folder, str(source), python)
    imported.title = source.resolve().stem
    return imported


def _read_notebooks(source: Path, notebooks: list[Notebook]) -> Imported | None:
    for recognises, read in ((is_otter, read_otter), (is_nbgrader, read_nbgrader)):
        if own := list(filter(recognises, notebooks)):
            imported = read(source, own)
            others = (notebook.path.name for notebook in notebooks if notebook not in own)
            imported.lost += [
                f"{name}: has nothing to grade, so it is left out." for name in others
            ]
            return imported
    return None


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > _LARGEST_ZIP:
                    raise zipfile.BadZipFile("it holds over 1 GiB")
                archive.extractall(scratch)
        except Exception as error:  # Each method of compression has errors of its own.
            raise GraderError(
                f"{path}: cannot be unpacked: {error}. Give it as a folder."
            ) from None
        files = files_in(Path(scratch))
        tops = {file.relative_to(scratch).parts[0] for file in files} - {"tests"}
        inner = Path(scratch, *tops) if len(tops) == 1 else Path(scratch)
        yield inner if all(inner in file.parents for file in files) else Path(scratch)


def _suites(imported: Imported) -> Iterator[tuple[str, str, Json]]:
    for name, question in imported.questions.items():
        yield from (
            (name, key, criterion)
            for key, criterion in question["criteria"].items()
            if "tests" in criterion
        )


def _rubric(imported: Imported, cpu: int) -> bytes:
    cpu = max(cpu, imported.limits.get("cpu", 0))
    limits = {**imported.limits, "cpu": cpu, "memory_mb": _MEMORY_MB}
    heading = {"title": imported.title, **imported.settings, "limits": limits}
    return rubric_text({**heading, "questions": imported.questions}).encode()


@contextmanager
def _grader(imported: Imported, python: str | None, cpu: int = _MOST_CPU) -> Iterator[Grader]:
    files = {**imported.files, RUBRIC: _rubric(imported, cpu)}
    with in_scratch(files) as rubric, Grader(rubric, python=python) as grader:
        yield grader


def _fill_in_marks(imported: Imported, python: str | None) -> None:
    """Give each file of tests that has no marks yet its tests' weights, or a mark for each test."""
    unset = [
        (name, key, criterion)
        for name, key, criterion in _suites(imported)
        if criterion["marks"] is None
    ]
    if not unset:
        return
    for _, _, criterion in unset:
        criterion["marks"] = 0
    found = []
    with _grader(imported, python) as grader:
        for name, key, _ in unset:
            suite = grader.assignment.tasks[name].suites[key]
            run = suite.run(suite.program_to_try, grader.run)
            found.append((name, key, run))
    weighted = any(test.weight is not None for _, _, run in found for test in run.tests.values())
    for name, key, run in found:
        criteria, tests = imported.questions[name]["criteria"], run.tests.values()
        file = criteria[key]["tests"]
        skipped = {n for n, tested in run.outcomes.items() if tested.verdict is Verdict.SKIPPED}
        counted = (test for number, test in run.tests.items() if number not in skipped)
        marks = rounded(sum((test.weight or 0) if weighted else 1 for test in counted))
        criteria[key] |= {
            "marks": marks,
            **({"hidden": True} if tests and all(t.hidden for t in tests) else {}),
        }
        if not tests:
            imported.lost.append(f"{file}: its tests could not be counted. Set `marks`.")
        elif any(kind == "ended" and unused for kind, unused, _ in run.observation.notes):
            fate = "a person marks it" if marks else "it is left out"
            imported.lost.append(f"{file}: uses none of the students' code, so {fate}.")
            criteria[key] = {"marks": marks, "manual": True}
            if not marks and len(criteria) > 1:
                del criteria[key]


def _settle_starter(imported: Imported, starter: str, python: str | None) -> Imported:
    """Make a file that seems to have blanks the solution, if it earns most of its marks.

    A solution often keeps the lines that marked its blanks, and must never be handed out.
    """
    marks = {
        (name, key): criterion["marks"]
        for name, key, criterion in _suites(imported)
        if imported.questions[name].get("starter") == starter
    }
    solved, earned, lost = imported.with_starter_as_reference(starter), 0.0, 0.0
    half = sum(marks.values()) / 2
    with _grader(solved, python, _LEAST_CPU) as grader:
        for name, key, finding in _findings_on_the_solution(grader, (name for name, _ in marks)):
            if finding.verdict is Verdict.PASSED:
                earned += marks[name, key]
            else:
                lost += marks[name, key]
            if earned > half or lost >= half:
                break
    file = starter.partition("/")[2]
    if earned > half:
        solved.lost.append(f"{file}: passes its tests, so it is the solution. Add a `starter`.")
        return solved
    imported.lost.append(f"{file}: has no solution, so it is the starter. Add a `reference`.")
    return imported


def _try_on_the_solution(imported: Imported, python: str | None) -> float:
    """List the tests that the solution fails, and return the most CPU that any other took."""
    slowest, names = 0.0, (name for name, _, _ in _suites(imported))
    with _grader(imported, python) as grader:
        for name, key, finding in _findings_on_the_solution(grader, names):
            if finding.verdict is Verdict.PASSED:
                slowest = max(slowest, float(finding.evidence.get("cpu", 0)))
            else:
                suite = grader.assignment.tasks[name].suites.get(key)
                imported.lost.append(f"`{name}.{key}`: {_why_it_fails(finding, suite, grader)}")
    return slowest


def _findings_on_the_solution(
    grader: Grader, questions: Iterable[str]
) -> Iterator[tuple[str, str, Finding]]:
    """Grade the solution, and yield each tested criterion's question, key and finding."""
    # One run of a notebook serves all of its questions.
    runs = Runs(grader.sandbox)
    for name in dict.fromkeys(questions):
        task = grader.assignment.tasks[name]
        if task.kind.reference:
            files = task.kind.as_submission(task.kind.reference)
            record = grader.assess(files, [name], runs)[name]
            yield from ((name, key, record.findings[key]) for key in task.question.suites)


def _why_it_fails(finding: Finding, suite: SuiteExpectation | None, grader: Grader) -> str:
    if finding.held_for == ONLY_BESIDE and suite and suite.reference:
        outcome = suite.run(suite.reference, grader.run)
        names = clip(listing(map(outcome.spell, sorted(outcome.passed_only_in_one_process))), 240)
        return (
            f"the solution passes {names} only in the tests' own process, so right answers will "
            "wait for a person. `grader verify` says what to do."
        )
    if finding.held_for == ONLY_BESIDE:
        return (
            "the solution passes it only in the tests' own process, so right answers will wait for "
            "a person. Change the test, or set `isolated: false`, which lets code forge its marks."
        )
    cause = clip(" ".join((finding.revealed or finding.message).split()), 240)
    return f"the solution fails it, so mend it before you grade. {cause}"
