"""Keeping an export from landing on a file that matters."""

import zipfile
from pathlib import Path

from grader.common.errors import GraderError
from grader.report.export.returned import returned_path, was_written
from grader.results.folder import ResultsFolder
from grader.results.marks import MarksFile


def check_grades_destination(
    folder: ResultsFolder, out: Path, content: bytes, gradebook: Path | None
) -> None:
    if gradebook and out.resolve() == gradebook.resolve():
        raise GraderError(
            f"{out}: is the gradebook itself, which has the grades as they were. Choose another "
            "--out."
        )
    _check_apart_from_results(folder, out)
    if _is_taken(folder, out) and not (was_written(folder, out) or _has_heading(out, content)):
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
    own = (folder.results_json, folder.grades_csv, returned_path(folder), MarksFile.of(folder).path)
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
