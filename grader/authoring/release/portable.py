"""This module copies an assignment into a form that grades elsewhere, with no reference."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import yaml

from grader.authoring.release.variables import decided_later, sealed_cases
from grader.channels import Answered
from grader.common.errors import GraderError
from grader.common.files import digest, file_stem
from grader.common.text import decoded
from grader.extract.solution import with_helpers
from grader.fixtures import files as stored
from grader.fixtures.files import fixture_files, group_path
from grader.fixtures.origin import data_digest
from grader.grading.assignment import Assignment
from grader.grading.task import Task
from grader.rubric.files import RUBRIC, read_named
from grader.rubric.model import Rubric, TimesReference
from grader.rubric.suites import Suite

Files = dict[str, bytes]
Withheld = Mapping[tuple[str, str], Suite]

# Hidden, so that students leave it alone: an answer is what differs from the starter kept here.
OWN_FOLDER = ".grader"
# Keys, of the rubric or of a question, that no release has. A deadline's extensions name students,
# and `python` is a path on the instructor's machine.
_LOCAL = {"python", "deadline", "reference", "model_tests", "quoted", "given"}
_SECRET = {"seed", "mistakes"}
_KEPT_OF_HIDDEN_GROUP = ("marks", "title", "needs", "hidden", "bonus")
_HEADING = "# Written by `grader release`, from the course's own.\n"


@dataclass
class Edition:
    """An `Edition` is a copy of the assignment, held as files by name.

    `sources` tells which of the instructor's files each came from. The rubric and the fixtures are
    made anew, and have no source.
    """

    files: Files = field(default_factory=dict)
    sources: dict[str, Path] = field(default_factory=dict)


def portable_edition(
    assignment: Assignment,
    public: bool,
    left_out: Collection[Path] = (),
    rewritten: Mapping[Path, bytes] = {},
) -> Edition:
    """Copy the assignment's questions, with the files that they name.

    A `public` edition lacks the hidden groups. The data files in `left_out` are not copied, and
    the files in `rewritten` get that content in place of their own.
    """
    rubric, tasks = assignment.rubric, assignment.tasks
    withheld = assignment.withheld_suites if public else {}
    data = _rubric_data(rubric, public, withheld)
    data["questions"] = {name: data["questions"][name] for name in tasks}
    for name, task in tasks.items() if public else ():
        for key in decided_later(task):
            _withhold(data["questions"][name]["criteria"], key)
    _fix_limits(data, rubric, tasks)
    edition = Edition()
    for name, question in data["questions"].items():
        if "data" in question:
            question["data"] = [
                file for file in question["data"] if rubric.folder / file not in left_out
            ]
        staying = ((file, file) for file in sorted(_suite_files(rubric, name, question, withheld)))
        for source, place in (*_move_files(rubric, name, question), *staying):
            path = rubric.folder / source
            if path not in left_out:
                content = rewritten[path] if path in rewritten else read_named(path)
                add_file(edition.files, place, content)
                edition.sources[place] = path
        groups = {group_path(rubric, name, key): key for key in tasks[name].groups}
        for path in fixture_files(rubric, name, public_only=public):
            group = groups.get(path)
            if group and _is_withheld(question["criteria"][group]):
                continue
            sealed = sealed_cases(tasks[name].groups[group]) if group and public else None
            place = path.relative_to(rubric.folder).as_posix()
            edition.files[place] = _restamped(path, question, edition.files, sealed)
    text = yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=None)
    add_file(edition.files, RUBRIC, (_HEADING + text).encode())
    return edition


def add_file(files: Files, name: str, content: bytes) -> None:
    if files.setdefault(name, content) != content:
        raise GraderError(
            f"{name}: two different files of the release would have this name. Rename the starter "
            "or the data file, and name it anew in the rubric."
        )


def _rubric_data(rubric: Rubric, public: bool, withheld: Withheld) -> dict[str, Any]:
    """Return the rubric as plain data. In a public one, hidden groups keep only their marks."""
    left_out = _LOCAL | _SECRET if public else _LOCAL
    data = rubric.model_dump(mode="json", exclude_unset=True, exclude=left_out)
    for asked, question in data["questions"].items():
        for key in left_out & question.keys():
            del question[key]
        for name, criterion in question["criteria"].items():
            is_secret = criterion.get("hidden") or criterion.get("catches")
            if public and (is_secret or (asked, name) in withheld):
                _withhold(question["criteria"], name)
    return {"format": rubric.format, **data}


def _withhold(criteria: dict[str, Any], name: str) -> None:
    kept = {key: criteria[name][key] for key in _KEPT_OF_HIDDEN_GROUP if key in criteria[name]}
    emptied: dict[str, Any] = {"drawn": ""} if "drawn" in criteria[name] else {"cases": []}
    criteria[name] = {**kept, "hidden": True, **emptied}


def _is_withheld(group: dict[str, Any]) -> bool:
    return not (group.get("cases") or group.get("drawn"))


def _fix_limits(data: dict[str, Any], rubric: Rubric, tasks: Mapping[str, Task]) -> None:
    """Turn each multiple of the reference's time into the seconds that it comes to here."""
    if isinstance(rubric.limits.cpu, TimesReference):
        del data["limits"]["cpu"]
    for name, task in tasks.items():
        question, written = task.question, data["questions"][name]
        if isinstance(question.limits.cpu, TimesReference):
            del written["limits"]["cpu"]
        for key, criterion in written["criteria"].items():
            if key in task.budgets:
                criterion["total_cpu"] = task.budgets[key]
            elif any(map(criterion.get, ("cases", "tests", "drawn", "catches"))):
                criterion["cpu"] = task.expectations[key].limits.cpu


def _move_files(rubric: Rubric, name: str, question: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Point `question` at each file's new place, and give the old place with the new."""
    own = f"{OWN_FOLDER}/{file_stem(name)}"
    if starter := question.get("starter"):
        question["starter"] = f"{own}/{Path(starter).name}"
        yield starter, question["starter"]
    if setup := question.get("setup"):
        # Beside the starter, where students can import it.
        question["setup"] = Path(setup).name
        yield setup, question["setup"]
    for index, source in enumerate(question.get("data", ())):
        if _leads_outside(source):
            question["data"][index] = Path(source).name
        yield source, PurePosixPath(question["data"][index]).as_posix()
    for index, holder in enumerate((question, *question["criteria"].values())):
        if checker := (holder.get("compare") or {}).get("checker"):
            source, _, function = checker.rpartition(":")
            place = f"{own}/checker_{index}.py"
            holder["compare"]["checker"] = f"{place}:{function}"
            yield source, place
            for helper in list(with_helpers(rubric.folder / source))[1:]:
                yield str(Path(source).with_name(helper.name)), f"{own}/{helper.name}"


def _suite_files(
    rubric: Rubric, name: str, question: dict[str, Any], withheld: Withheld
) -> set[str]:
    """Return the files of the suites that `question` has kept, and tell it what they import."""
    kept = [key for key, criterion in question["criteria"].items() if criterion.get("tests")]
    suites = [Suite.read(rubric, name, key) for key in kept]
    if suites and rubric.questions[name].graded_names:
        question["imported_as"] = suites[0].module
    else:
        question.pop("imported_as", None)
    paths = {path for suite in suites for path in suite.files}
    spelt = {part for suite in suites for part in suite.named}
    for hidden in withheld.values() if suites else ():
        if hidden.file in paths:
            raise GraderError(
                f"{rubric.folder / hidden.file}: holds hidden tests, but a public suite imports "
                "it, so it was not released. Move what they share to a file of its own."
            )
        paths -= {file for file in hidden.files if Path(file).name in hidden.named - spelt}
    return paths


def _leads_outside(path: str) -> bool:
    written = PureWindowsPath(path)
    return bool(written.anchor) or ".." in written.parts


def _restamped(
    path: Path, question: dict[str, Any], files: Files, sealed: list[Answered] | None
) -> bytes:
    """Return a fixture that is fresh beside the copied files, which may have been moved or cut.

    Any `sealed` cases take the place of its own.
    """
    fixture = stored.read(path, "Run `grader fixtures`.")
    # A short reference could be guessed from its hash.
    made_from = {key: stamp for key, stamp in fixture.made_from.items() if key != "reference"}
    if "data" in made_from:
        names = question.get("data", ())
        contents = {name: files[PurePosixPath(name).as_posix()] for name in names}
        made_from["data"] = data_digest(contents)
    if "setup" in made_from:
        made_from["setup"] = digest(_text_of(files[question["setup"]]).rstrip())
    if sealed:
        return stored.render(made_from, [case.entry() for case in sealed], fixture.decided).encode()
    return stored.restamped(fixture, made_from).encode()


def _text_of(content: bytes) -> str:
    text = decoded(content).text.lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n")
