"""This module writes a release into a folder. Only what an earlier release wrote is replaced."""

import io
import json
import os
import shlex
import sys
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.authoring.release.portable import OWN_FOLDER
from grader.channels.figures import FIGURES
from grader.common.errors import GraderError
from grader.common.files import cannot_write, digest, require_format, write_file
from grader.common.text import marks_text
from grader.extract.solution import Solution
from grader.grading.assignment import Assignment
from grader.results.written import unused_path

ZIP_NAME = "autograder.zip"
_MANIFEST = f"{OWN_FOLDER}/release.json"
_MANIFEST_FORMAT = 1


def write_kit(folder: Path, files: Mapping[str, bytes], rubric: Path) -> None:
    """Write the kit, and remove what only an earlier kit had, such as a group now hidden."""
    if rubric.resolve().is_relative_to(folder.resolve()) or (folder / ZIP_NAME).exists():
        raise GraderError(
            f"{folder}: holds the hidden answers, and a kit is for students. Choose another --out."
        )
    earlier = _earlier_kit(folder)
    stamps = {name: _stamp(content) for name, content in files.items()}
    for name in {**earlier, **files}:
        path = folder / name
        if os.path.lexists(path) and _stamp_on_disk(path) not in (
            earlier.get(name),
            stamps.get(name),
        ):
            raise GraderError(
                f"{path}: is not as `grader release` wrote it, so nothing was written. Move it "
                "away, or choose another --out."
            )
    for name in earlier.keys() - files.keys():
        try:
            (folder / name).unlink(missing_ok=True)
        except OSError as error:
            raise cannot_write(folder / name, error) from error
    for name, content in files.items():
        write_file(folder / name, content)
    manifest = {"format": _MANIFEST_FORMAT, "files": stamps}
    write_file(folder / _MANIFEST, json.dumps(manifest, indent=1) + "\n")


def write_autograder(folder: Path, content: bytes) -> Path | None:
    """Write Gradescope's zip. If one there was made or changed by hand, return its new name."""
    for place in (folder.resolve(), *folder.resolve().parents):
        if (place / _MANIFEST).exists():
            raise GraderError(
                f"{place}: is a students' kit, and the autograder holds the hidden answers. "
                "Choose another --out."
            )
    path, kept = folder / ZIP_NAME, None
    if path.is_file() and not _is_as_written(path):
        kept = path.rename(unused_path(path, "edited"))
    stamped = io.BytesIO(content)
    with zipfile.ZipFile(stamped, "a") as archive:
        archive.comment = _stamp_of_zip(archive)
    write_file(path, stamped.getvalue())
    return kept


def _is_as_written(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == _stamp_of_zip(archive)
    return False


def _stamp_of_zip(archive: zipfile.ZipFile) -> bytes:
    checksums = [(entry.filename, entry.CRC) for entry in archive.infolist()]
    return f"grader autograder, format 1, {digest(checksums)}".encode()


def _earlier_kit(folder: Path) -> dict[str, str]:
    path = folder / _MANIFEST
    if not path.is_file():
        return {}
    try:
        manifest = json.loads(path.read_bytes())
        require_format(path, manifest.get("format"), _MANIFEST_FORMAT)
        inside = folder.resolve()
        return {
            name: stamp
            for name, stamp in manifest["files"].items()
            if (folder / name).resolve().is_relative_to(inside)
        }
    except (OSError, ValueError, KeyError, AttributeError):
        raise GraderError(f"{path}: is damaged. Release into an empty folder.") from None


def _stamp(content: bytes) -> str:
    """Hash a file's content without regard to its line endings, which Git may have changed."""
    return digest(content.replace(b"\r\n", b"\n"))


def _stamp_on_disk(path: Path) -> str:
    try:
        return _stamp(path.read_bytes())
    except OSError:
        return "unreadable"


def render(template: str, **values: object) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(shell=shlex.quote, yaml=_yaml_text, marks=marks_text)
    return environment.get_template(f"{template}.jinja").render(values).encode()


def requirements(packages: Iterable[str]) -> bytes:
    lines = ["# Packages that answers may import.", *packages]
    return "".join(f"{line}\n" for line in lines).encode()


def usual_packages(assignment: Assignment) -> tuple[str, ...]:
    """Return what to install unasked. Other modules' names may not be their packages' names."""
    used = set(other_packages(assignment))
    groups = (group for task in assignment.tasks.values() for group in task.groups.values())
    # pandas draws with matplotlib, which the reference need not import.
    if any(FIGURES.has_plots(group.rules) for group in groups):
        used.add("matplotlib")
    return ("numpy", *sorted(used & {"matplotlib", "pandas", "scipy", "seaborn"}))


def other_packages(assignment: Assignment) -> list[str]:
    """List what the references and `setup` files import, beyond Python's modules and NumPy."""
    questions = [task.question for task in assignment.tasks.values()]
    named = {
        (name, question.module)
        for question in questions
        for name in (question.reference, question.setup)
        if name
    }
    paths = {assignment.rubric.folder / name: module for name, module in named}
    solutions = (Solution.read(path, paths[path]) for path in paths if path.is_file())
    imports = (name for solution in solutions for name in solution.imports)
    given = (*paths, *(Path(name) for question in questions for name in question.data))
    own = {*sys.stdlib_module_names, *(path.stem for path in given), "numpy", "grader"}
    return sorted({name.partition(".")[0] for name in imports} - own)


def _yaml_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
