"""This module refuses an `--out` at which an export would replace somebody's own file."""

from collections.abc import Mapping
from pathlib import Path

from grader.common.errors import GraderError
from grader.results.folder import ResultsFolder
from grader.results.written import WrittenFiles


def require_free(folder: ResultsFolder, files: Mapping[Path, bytes], remedy: str = "") -> None:
    """Refuse unless every path is free, or holds an earlier export of ours, unchanged.

    The folder `export` is ours, so a changed file there is not refused. Writing renames it.
    """
    written, results = WrittenFiles(folder), folder.path.resolve()
    reserved = (folder.results_json, folder.grades_csv, folder.returned_json, folder.owners_json)
    reserved_paths = {path.resolve() for path in (*reserved, folder.marks_sqlite)}
    for path, content in files.items():
        target = path.resolve()
        if target in reserved_paths or target.is_relative_to(results / "work"):
            raise GraderError(f"{path}: is part of the results. Choose another --out.")
        if not target.is_relative_to(results / "export") and written.would_lose(path, content):
            raise GraderError(
                f"{path}: is already there, and is not as these results last wrote it. Move it "
                f"away, or choose another --out{remedy}."
            )
