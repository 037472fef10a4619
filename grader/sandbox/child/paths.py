"""This module lets code find files by the paths that they had on the student's machine.

A call that fails is tried again inside the working folder, so this opens nothing that the
confinement shuts. A call that still fails is reported, since the fault may be ours.
"""

from __future__ import annotations

import builtins
import glob
import io
import os
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from .refusals import notice

_FOLDER = os.getcwd()
_OWN_TEMPORARY = os.path.join(_FOLDER, ".tmp")
_TEMPORARY = re.compile(r"(?:/tmp|/var/tmp|[a-z]:/(?:windows/)?te?mp)(?:/|$)", re.IGNORECASE)
_ELSEWHERE = re.compile(r"/|[A-Za-z]:[/\\]")
_LISTING = ("listdir", "scandir")
_LOOKING = ("stat", "lstat", "chdir", *_LISTING)
_MOVING = ("rename", "replace")
_CHANGING = ("mkdir", "remove", "unlink", "rmdir", *_MOVING)
# Libraries look at the machine in these, and manage without.
_MACHINE_FOLDERS = ("/proc/", "/sys/", "/etc/", "/dev/")
_OUR_FOLDER = os.path.dirname(__file__)
_make_folder = os.mkdir
_given: dict[str, str] = {}
# pytest looks for these in every folder above a test, and acts on any that it finds.
_MARKERS = ("__init__.py", "conftest.py")


def offer(names: Iterable[str]) -> None:
    """Record that these files lie in the working folder."""
    for name in names:
        while name.strip("/"):
            _given.setdefault(name.casefold(), os.path.join(_FOLDER, name))
            name = posixpath.dirname(name)


def forgive_paths() -> None:
    """Wrap the calls that take a path. Do it before packages take their own hold on `open`."""
    vars(builtins)["open"] = vars(io)["open"] = _Forgiving(open, finds_given=True)
    for name in (*_LOOKING, *_CHANGING, "open"):
        setattr(os, name, _Forgiving(getattr(os, name), finds_given=name in _LOOKING))
    if os.sep == "/":
        vars(glob)["iglob"] = _taking_backslashes(glob.iglob)


def forgive_paths_in_libraries() -> None:
    """Wrap the libraries that go round those calls, if the code has imported them."""
    if "sqlite3" in sys.modules:
        _forgive_databases(sys.modules["sqlite3"])
    if "pathlib" in sys.modules and os.sep == "/":
        path_class = sys.modules["pathlib"].Path
        for name in ("glob", "rglob"):
            setattr(path_class, name, _taking_backslashes(getattr(path_class, name)))


def _taking_backslashes(real: Any) -> Any:
    def search(*arguments: Any, **options: Any) -> Any:
        return real(*map(_with_slashes, arguments), **options)

    return search


def _with_slashes(pattern: Any) -> Any:
    if not isinstance(pattern, str) or "\\" not in pattern:
        return pattern
    # The names come back with slashes, which the code may not expect.
    notice("backslash", pattern)
    return pattern.replace("\\", "/")


def _forgive_databases(sqlite3: Any) -> None:
    real = sqlite3.connect

    def connect(database: Any, *arguments: Any, **keywords: Any) -> Any:
        # SQLite makes an empty database where it finds none, so the path is mended beforehand.
        path = in_own_temporary(database)
        if path and not os.access(path, os.F_OK):
            path = _given_file_meant(database) or path
        return real(path, *arguments, **keywords)

    sqlite3.connect = connect


class _Forgiving:
    """A `_Forgiving` wraps a builtin, and tries a failed call again with the file that was meant.

    It is not a function, because a function would become a method when stored in a class.
    """

    def __init__(self, real: Any, finds_given: bool) -> None:
        self.__wrapped__, self.__name__ = real, real.__name__
        self._finds_given = finds_given

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        for name in () if arguments else {"file", "path"} & keywords.keys():
            arguments = (keywords.pop(name),)
        if self.__name__ in _LISTING and not _caller().startswith(__package__):
            notice("listed", _shown(arguments[0] if arguments else "."))
        try:
            return self.__wrapped__(*arguments, **keywords)
        except (FileNotFoundError, PermissionError) as error:
            if arguments and not isinstance(arguments[0], int):
                for other in self._other_tries(arguments):
                    with suppress(FileNotFoundError, PermissionError):
                        return self.__wrapped__(*other, **keywords)
                self._report(error, arguments, keywords, _caller())
            raise

    def _other_tries(self, arguments: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
        paths = arguments[: 2 if self.__name__ in _MOVING else 1]
        moved = tuple(map(in_own_temporary, paths))
        if moved != paths:
            yield (*moved, *arguments[len(paths) :])
        # Otherwise a copy of a given file in /tmp would seem to be there before it is made.
        if self._finds_given and _given and (moved == paths or self.__name__ == "open"):
            meant = _given_file_meant(arguments[0])
            yield from [(meant, *arguments[1:])] if meant else []

    def _report(
        self, error: OSError, arguments: tuple[Any, ...], keywords: dict[str, Any], caller: str
    ) -> None:
        path, is_absent = _shown(arguments[0]), isinstance(error, FileNotFoundError)
        mode = arguments[1] if arguments[1:] else keywords.get("mode", "r")
        writes = mode & (os.O_WRONLY | os.O_RDWR) if isinstance(mode, int) else set(mode) - {*"rbt"}
        if path.startswith(("<", _OUR_FOLDER)) or (is_absent and caller.startswith(__package__)):
            return  # A traceback looks for our source, and for files such as "<string>".
        is_change = self.__name__ in _CHANGING or (self.__name__ == "open" and writes)
        if is_absent and not (is_change and _ELSEWHERE.match(path)):
            notice("missed", path)
        elif is_change:
            notice("write", path)
        elif caller == "__main__" or not path.startswith(_MACHINE_FOLDERS):
            notice("read", path)


def _caller() -> str:
    """Name the module that called a `_Forgiving` builtin."""
    frame = sys._getframe(1).f_back
    return str(frame.f_globals.get("__name__")) if frame else ""


def _shown(path: Any) -> str:
    """Spell a path from the working folder if it lies there, since that folder's name varies."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        return "."
    full = os.path.abspath(os.fsdecode(path))
    return os.path.relpath(full, _FOLDER) if full.startswith(_FOLDER) else full


def in_own_temporary(path: Any) -> Any:
    """Move a path in the machine's temporary folder to this process's own. Leave any other."""
    text = posixpath.normpath(os.fsdecode(path).replace("\\", "/"))
    start = _TEMPORARY.match(text)
    if not start or text.startswith(_FOLDER.replace("\\", "/")):
        return path
    inside = text[start.end() :]
    # A deeper path needs a folder that the code has made, and this one with it.
    if "/" not in inside:
        with suppress(OSError):
            _make_folder(_OWN_TEMPORARY)
    return os.path.join(_OWN_TEMPORARY, inside)


def _given_file_meant(path: Any) -> str | None:
    """Find the given file that a path names, whatever its letter case and its slashes.

    Of a path that leads out of the working folder, the longest end that fits counts.
    """
    text, here = _plain(os.fsdecode(path)), _plain(os.getcwd())
    is_absolute = text[1:2] == ":" or text.startswith(("/", "~"))
    full = posixpath.normpath(text if is_absolute else f"{here}/{text}")
    inside = f"{_plain(_FOLDER)}/"
    if full.startswith(inside):
        return _given.get(full[len(inside) :])
    parts = full.split("/")
    if parts[-1] in _MARKERS:
        return None
    ends = ("/".join(parts[start:]) for start in range(len(parts)))
    return next(filter(None, map(_given.get, ends)), None) or _only_file_called(parts[-1])


def _only_file_called(name: str) -> str | None:
    """Find a file that was handed in within a folder that it lacked at home."""
    places = [real for given, real in _given.items() if given.endswith(f"/{name}")]
    return places[0] if len(places) == 1 and os.path.isfile(places[0]) else None


def _plain(path: str) -> str:
    return path.replace("\\", "/").casefold()
