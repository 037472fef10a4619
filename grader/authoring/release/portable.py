"""An assignment's files in a form that grades on another machine, with no reference."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import yaml

from grader.common.errors import GraderError
from grader.common.files import file_stem
from grader.fixtures import files as stored
from grader.fixtures.files import fixture_files
from grader.fixtures.origin import data_digest
from grader.fixtures.solution import mistake_files, with_helpers
from grader.grading.assignment import Task
from grader.rubric.files import RUBRIC, read_named
from grader.rubric.model import Rubric, TimesReference
from grader.rubric.suites import Suite

Files = dict[str, bytes]

# Hidden, so that students leave it alone: an answer is what differs from the starter kept here.
OWN_FOLDER = ".grader"
# Keys, of the rubric or of a question, that no release has. A deadline's extensions name students,
# and `python` is a path on the instructor's machine.
_LOCAL = {"python", "deadline", "reference", "quoted"}
_SECRET = {"seed", "mistakes"}
_KEPT_OF_HIDDEN_GROUP = ("marks", "title", "needs", "hidden", "bonus")


def portable_files(rubric: Rubric, tasks: Mapping[str, Task], public: bool) -> Files:
    """The rubric, cut down to `tasks`, with every file that it names."""
    data = _rubric_data(rubric, public)
    data["questions"] = {name: data["questions"][name] for name in tasks}
    _fix_limits(data, rubric, tasks)
    files: Files = {}
    for name, question in data["questions"].items():
        staying = ((one, one) for one in sorted(_suite_files(rubric, name, question, public)))
        for source, place in (*_move_files(rubric, name, question), *staying):
            content = read_named(rubric.folder / source)
            if place not in files:
                _refuse_solutions(rubric, source, content)
            add_file(files, place, content)
        moved = question.get("data", []) != rubric.questions[name].data
        for path in fixture_files(rubric, name, public_only=public):
            content = _restamped(path, question, files) if moved else read_named(path)
            files[path.relative_to(rubric.folder).as_posix()] = content
    text = yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=None)
    add_file(
        files, RUBRIC, f"# Written by `grader release`, from the course's own.\n{text}".encode()
    )
    return files


def add_file(files: Files, name: str, content: bytes) -> None:
    if files.setdefault(name, content) != content:
        raise GraderError(
            f"{name}: two different files of the release would have this name. Rename the starter "
            "or the data file, and name it anew in the rubric."
        )


def _refuse_solutions(rubric: Rubric, name: str, content: bytes) -> None:
    """Catches a rubric that names the wrong file, and a starter saved with the answer in it."""
    released = b"".join(content.split())
    for question in rubric.questions.values():
        paths = [rubric.folder / question.reference] if question.reference else []
        paths += mistake_files(rubric.folder / question.mistakes) if question.mistakes else []
        for path in filter(Path.is_file, paths):
            solution = b"".join(read_named(path).split())
            if solution and solution in released:
                raise GraderError(
                    f"{rubric.folder / name}: holds all of {path}, so it was not released. Take "
                    "that code out, or name another file in the rubric."
                )


def _rubric_data(rubric: Rubric, public: bool) -> dict[str, Any]:
    """As data to write as YAML. In a public one, hidden groups keep their marks, and no cases."""
    left_out = _LOCAL | _SECRET if public else _LOCAL
    data = rubric.model_dump(mode="json", exclude_unset=True, exclude=left_out)
    withheld = withheld_suites(rubric) if public else {}
    for asked, question in data["questions"].items():
        for key in left_out & question.keys():
            del question[key]
        for name, criterion in question["criteria"].items():
            if public and (criterion.get("hidden") or (asked, name) in withheld):
                kept = {key: criterion[key] for key in _KEPT_OF_HIDDEN_GROUP if key in criterion}
                question["criteria"][name] = {**kept, "hidden": True, "cases": []}
    return {"format": rubric.format, **data}


def _fix_limits(data: dict[str, Any], rubric: Rubric, tasks: Mapping[str, Task]) -> None:
    """A multiple of the reference's time becomes the seconds that it comes to here."""
    if isinstance(rubric.limits.cpu, TimesReference):
        del data["limits"]["cpu"]
    for name, task in tasks.items():
        question, written = task.question, data["questions"][name]
        if isinstance(question.limits.cpu, TimesReference):
            del written["limits"]["cpu"]
        for key, criterion in written["criteria"].items():
            if key in task.budgets:
                criterion["total_cpu"] = task.budgets[key]
            elif criterion.get("cases") or criterion.get("tests"):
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


def _suite_files(rubric: Rubric, name: str, question: dict[str, Any], public: bool) -> set[str]:
    """The files of the suites that `question` has kept. It is told what they import."""
    kept = [key for key, criterion in question["criteria"].items() if criterion.get("tests")]
    suites = [Suite.read(rubric, name, key) for key in kept]
    if suites and rubric.questions[name].graded_names:
        question["imported_as"] = suites[0].module
    else:
        question.pop("imported_as", None)
    paths = {path for suite in suites for path in suite.files}
    spelt = {part for suite in suites for part in suite.named}
    for hidden in withheld_suites(rubric).values() if public and suites else ():
        if hidden.file in paths:
            raise GraderError(
                f"{rubric.folder / hidden.file}: holds hidden tests, but a public suite imports "
                "it, so it was not released. Move what they share to a file of its own."
            )
        paths -= {one for one in hidden.files if Path(one).name in hidden.named - spelt}
    return paths


def withheld_suites(rubric: Rubric) -> dict[tuple[str, str], Suite]:
    """By question and criterion. One hidden test keeps its whole file from students."""
    return {
        (name, key): suite
        for name, question in rubric.questions.items()
        for key, criterion in question.suites.items()
        if (suite := Suite.read(rubric, name, key)).has_hidden_tests or criterion.hidden
    }


def _leads_outside(path: str) -> bool:
    written = PureWindowsPath(path)
    return bool(written.anchor) or ".." in written.parts


def _restamped(path: Path, question: dict[str, Any], files: Files) -> bytes:
    """A fixture knows its data files by their paths, and one of those has changed."""
    fixture = stored.read(path, "Run `grader fixtures`.")
    if "data" not in fixture.made_from:
        return read_named(path)
    stamp = data_digest({name: files[PurePosixPath(name).as_posix()] for name in question["data"]})
    return stored.render({**fixture.made_from, "data": stamp}, fixture.entries).encode()
