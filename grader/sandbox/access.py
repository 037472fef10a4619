"""This module decides which files student code may touch, whichever layer enforces it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grader.sandbox.interpreter import Interpreter

_OWN_PACKAGE = Path(__file__).parents[1]
# A line of a package's RECORD. Jupyter's thousands of files are for browsers.
_SHARED_FILE = re.compile(r"^((?:\.\./)+share/(?!jupyter/|man/)[^,\n]+),", re.MULTILINE)


@dataclass(frozen=True)
class Access:
    """An `Access` lists the real paths that a job may read, and the one folder that it may write.

    The `hidden` paths stay unreadable even where they lie inside one of the `roots`.
    """

    roots: tuple[str, ...]
    hidden: tuple[str, ...]
    data: tuple[str, ...]
    scratch: str


def plan_access(
    interpreter: Interpreter, scratch: str, data: Iterable[Path], private: Iterable[Path]
) -> Access:
    """Work out what a job may touch: Python's own files, its data and its working folder."""
    # An installed grader carries the example assignments, with their answers.
    copies = [Path(folder, _OWN_PACKAGE.name) for folder in interpreter.packages]
    hidden = {os.path.realpath(path) for path in (*private, _OWN_PACKAGE, *copies) if path.exists()}
    # A Python from conda has time zones of its own.
    zones = (Path(prefix, "share/zoneinfo").resolve() for prefix in interpreter.prefixes)
    data_of_python = [str(folder) for folder in zones if folder.is_dir()]
    return Access(
        roots=(*interpreter.roots, *data_of_python, *_package_data(interpreter, hidden)),
        hidden=tuple(sorted(hidden)),
        data=tuple(os.path.realpath(path) for path in data),
        scratch=scratch,
    )


def _package_data(interpreter: Interpreter, hidden: set[str]) -> list[str]:
    """List the files that installed packages keep under `share`.

    Outside an environment, other programs keep files there too, so the whole folder will not do.
    """
    prefix = Path(interpreter.prefix).resolve()
    share = prefix / "share"
    is_environment = (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists()
    if is_environment and not share.is_symlink() and not hidden & {str(prefix), str(share)}:
        return [str(share)] if share.is_dir() else []
    found: set[Path] = set()
    for folder in map(Path, interpreter.packages):
        for record in folder.glob("*.dist-info/RECORD"):
            with suppress(OSError):
                names = _SHARED_FILE.findall(record.read_text("utf-8", "replace"))
                found.update((folder / name).resolve() for name in names)
    return sorted(str(path) for path in found if path.is_file())


def lies_inside(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip(os.sep) + os.sep)
