"""Keeping an export from landing on a file that matters."""

from pathlib import Path

from grader.errors import GraderError
from grader.export.returned import returned_path
from grader.marks import MarksFile
from grader.store import ResultsFolder


def check_destination(folder: ResultsFolder, out: Path, gradebook: Path | None = None) -> None:
    target = out.resolve()
    if gradebook and target == gradebook.resolve():
        raise GraderError(
            f"{out}: is the gradebook itself, which has the grades as they were. Choose another "
            "--out."
        )
    own = (folder.results_json, folder.grades_csv, returned_path(folder), MarksFile.of(folder).path)
    if target in (path.resolve() for path in own) or target.is_relative_to(folder.work.resolve()):
        raise GraderError(f"{out}: is part of the results. Choose another --out.")
