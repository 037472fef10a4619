"""This module writes the files that people read, without losing what a person changed in one.

`work/written.json` has a hash of each such file as it was last written. A file that differs from
its hash is somebody's own, and is renamed before another takes its place.
"""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from grader.common.files import cannot_write, digest, write_file
from grader.common.text import clip, listing, log_line
from grader.results.folder import DamagedFile, ResultsFolder, holding, read_stored, to_json

WRITTEN_FORMAT = 2
_CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class _WrittenFile:
    """This stores a hash for each path from the results folder. Format 1 had only `hashes`."""

    files: dict[str, str] = field(default_factory=dict)
    hashes: tuple[str, ...] = ()
    format: int = WRITTEN_FORMAT


class WrittenFiles:
    """This knows which files are still as grader wrote them. `kept` lists those it has renamed."""

    def __init__(self, folder: ResultsFolder) -> None:
        self.kept: list[Path] = []
        self._results = os.path.abspath(folder.path)
        self._ledger = folder.work / "written.json"
        stored = _WrittenFile()
        if self._ledger.exists():
            with suppress(DamagedFile):  # Every file is then taken for somebody's own.
                stored = read_stored(self._ledger, _WrittenFile, WRITTEN_FORMAT)
        self._files, self._hashes = dict(stored.files), stored.hashes

    def would_lose(self, path: Path, content: bytes) -> bool:
        """Return whether writing `content` would replace something that grader did not write."""
        there = path.read_bytes() if path.is_file() else b""
        return not (
            there in (b"", content)
            or hashlib.sha256(there).hexdigest() == self._files.get(self._key(path))
            or digest(there) in self._hashes
        )

    def write(self, path: Path, content: bytes) -> None:
        if self.would_lose(path, content):
            self._set_aside(path)
        write_file(path, content)
        self._files[self._key(path)] = hashlib.sha256(content).hexdigest()

    def keep_if_changed(self, path: Path, word: str = "edited") -> None:
        """Rename a file that has changed since it was noted, with `word` in its new name."""
        noted = self._files.get(self._key(path))
        if noted and path.is_file() and _hash_of(path) != noted:
            self._set_aside(path, word)

    def note(self, path: Path) -> None:
        """Remember a file that was too large to be given to `write`."""
        self._files[self._key(path)] = _hash_of(path)

    def remove_others(self, current: Iterable[Path], directory: Path, suffix: str) -> None:
        """Remove our files that have no successor, such as a page for the wrong student."""
        inside = self._key(directory)
        for key in self._files.keys() - map(self._key, current):
            parent, name = os.path.split(key)
            if (parent or os.curdir) == inside and name.endswith(suffix):
                self.keep_if_changed(directory / name)
                (directory / name).unlink(missing_ok=True)
                del self._files[key]

    @property
    def notice(self) -> str:
        """Return a sentence that names the files which were kept, or nothing if none was."""
        words = "Files that had been changed by hand were written anew. The changes are kept in"
        return f"{words} {clip(listing(map(str, self.kept)), 400)}." if self.kept else ""

    def save(self) -> None:
        files = dict(sorted(self._files.items()))
        write_file(self._ledger, to_json(_WrittenFile(files, self._hashes)))

    def _set_aside(self, path: Path, word: str = "edited") -> None:
        new_path = unused_path(path, word)
        try:
            path.rename(new_path)
        except OSError as error:
            raise cannot_write(new_path, error) from error
        self.kept.append(new_path)

    def _key(self, path: Path) -> str:
        try:
            return os.path.relpath(path, self._results).replace(os.sep, "/")
        except ValueError:  # It is on another of Windows's drives.
            return os.path.abspath(path)


@contextmanager
def writing(folder: ResultsFolder) -> Iterator[WrittenFiles]:
    """Let one writer at a time write files for people, and report any edits that it kept."""
    with holding(folder.work / "written.lock"):
        written = WrittenFiles(folder)
        try:
            yield written
        finally:
            if written.kept:
                # Many commands write the reports, and each of them must say this.
                logging.getLogger(__name__).warning(log_line(written.notice))
            written.save()


def unused_path(path: Path, word: str) -> Path:
    """Return a free path beside this one, such as `ann-edited-1.txt` for `ann.txt`."""
    paths = (path.with_stem(f"{path.stem}-{word}-{number}") for number in count(1))
    return next(candidate for candidate in paths if not candidate.exists())


def _hash_of(path: Path) -> str:
    hasher = hashlib.sha256()
    with path.open("rb") as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            hasher.update(chunk)
    return hasher.hexdigest()
