"""What was exported, and to where: `returned.json`, and the files that may be written again."""

import zipfile
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import write_file
from grader.results.folder import ResultsFolder, read_stored, to_json
from grader.results.marks import MarksFile

RETURNED_FORMAT = 1


@dataclass(frozen=True)
class Returned:
    """One export, with its grades by student id. The first release kept no `maximum`.

    `assigned` has the instructor's choices, as in `ExportOptions.assign`.
    """

    at: str
    site: str
    column: str
    questions: tuple[str, ...]
    grades: dict[str, Decimal]
    maximum: Decimal | None = None
    assigned: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class History:
    """`files` are those that exports wrote, and so may write again."""

    exports: tuple[Returned, ...]
    files: tuple[str, ...] = ()
    format: int = RETURNED_FORMAT


def _path(folder: ResultsFolder) -> Path:
    return folder.path / "returned.json"


def read_history(folder: ResultsFolder) -> History:
    path = _path(folder)
    if not path.exists():
        return History(())
    try:
        return read_stored(path, History, RETURNED_FORMAT)
    except GraderError as error:
        # Grading again would not bring this file back, whatever the usual remedy says.
        cause, usual, _ = str(error).partition(" Run `grader grade`")
        remedy = " Restore it, or move it away to forget what was returned." if usual else ""
        raise GraderError(cause + remedy) from None


def add(folder: ResultsFolder, export: Returned, file: Path) -> None:
    before = read_history(folder)
    exports = before.exports
    if not exports or replace(exports[-1], at=export.at) != export:
        exports += (export,)
    files = tuple(dict.fromkeys((*before.files, str(file.resolve()))))
    write_file(_path(folder), to_json(History(exports, files)) + b"\n")


def check_grades_destination(
    folder: ResultsFolder, out: Path, content: bytes, gradebook: Path | None
) -> None:
    if gradebook and out.resolve() == gradebook.resolve():
        raise GraderError(
            f"{out}: is the gradebook itself, which has the grades as they were. Choose another "
            "--out."
        )
    _check_apart_from_results(folder, out)
    was_written = str(out.resolve()) in read_history(folder).files
    if _is_taken(folder, out) and not (was_written or _has_heading(out, content)):
        fill = "" if gradebook else ", or give it as --gradebook to have a copy filled in"
        raise GraderError(
            f"{out}: is already there, and is not an earlier export. Choose another --out{fill}."
        )


def check_feedback_destination(folder: ResultsFolder, out: Path) -> None:
    _check_apart_from_results(folder, out)
    if _is_taken(folder, out) and not _is_zip_of_pages(out):
        raise GraderError(
            f"{out}: is already there, and is not earlier feedback. Choose another --out."
        )


def _check_apart_from_results(folder: ResultsFolder, out: Path) -> None:
    target = out.resolve()
    own = (folder.results_json, folder.grades_csv, _path(folder), MarksFile.of(folder).path)
    if target in (path.resolve() for path in own) or target.is_relative_to(folder.work.resolve()):
        raise GraderError(f"{out}: is part of the results. Choose another --out.")


def _is_taken(folder: ResultsFolder, out: Path) -> bool:
    is_ours = out.resolve().is_relative_to((folder.path / "export").resolve())
    return not is_ours and out.is_file() and out.stat().st_size > 0


def _has_heading(path: Path, content: bytes) -> bool:
    heading = content.splitlines(keepends=True)[0]
    try:
        with path.open("rb") as stream:
            return stream.read(len(heading)) == heading
    except OSError:
        return False


def _is_zip_of_pages(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return all(name.endswith(".html") for name in archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False
