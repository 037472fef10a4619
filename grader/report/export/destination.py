"""Writing exports and feedback without replacing a file that is somebody's own.

The results folder keeps a hash of all that it has written. Only such a file may be replaced.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.files import digest, write_file
from grader.results.folder import DamagedFile, ResultsFolder, read_stored, to_json

WRITTEN_FORMAT = 1


@dataclass(frozen=True)
class _Written:
    hashes: tuple[str, ...]
    format: int = WRITTEN_FORMAT


def require_free(folder: ResultsFolder, files: Mapping[Path, bytes], remedy: str = "") -> None:
    """Refuse unless every path is free, or holds an earlier export of ours, unchanged."""
    ours, results = _hashes(folder), folder.path.resolve()
    reserved = (folder.results_json, folder.grades_csv, folder.returned_json, folder.owners_json)
    reserved_paths = {path.resolve() for path in (*reserved, folder.marks_sqlite)}
    for path, content in files.items():
        target = path.resolve()
        if target in reserved_paths or target.is_relative_to(results / "work"):
            raise GraderError(f"{path}: is part of the results. Choose another --out.")
        if target.is_relative_to(results / "export") or not path.is_file():
            continue
        there = path.read_bytes()
        if there and there != content and digest(there) not in ours:
            raise GraderError(
                f"{path}: is already there, and is not as these results last wrote it. Move it "
                f"away, or choose another --out{remedy}."
            )


def write_noted(folder: ResultsFolder, files: Mapping[Path, bytes]) -> None:
    """Write the files, and note that they are ours to replace."""
    hashes = _hashes(folder) | {digest(content) for content in files.values()}
    write_file(_path(folder), to_json(_Written(tuple(sorted(hashes)))))
    for path, content in files.items():
        write_file(path, content)


def remove_other_pages(folder: ResultsFolder, out: Path, current: Mapping[Path, bytes]) -> None:
    """Remove our earlier pages that have no successor, such as one for the wrong student."""
    ours = _hashes(folder)
    for path in out.glob("*.html"):
        if path not in current and path.is_file() and digest(path.read_bytes()) in ours:
            path.unlink()


def _path(folder: ResultsFolder) -> Path:
    return folder.work / "written.json"


def _hashes(folder: ResultsFolder) -> set[str]:
    try:
        stored = _path(folder).exists() and read_stored(_path(folder), _Written, WRITTEN_FORMAT)
    except DamagedFile:
        return set()
    return set(stored.hashes) if stored else set()
