"""Serving a file that was handed in or out, by the path that it had on the student's machine."""

from __future__ import annotations

import builtins
import io
import os
import posixpath
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

_FOLDER = os.getcwd()
_given: dict[str, str] = {}


def offer(names: Iterable[str]) -> None:
    """These files lie in the working folder."""
    for name in names:
        while name.strip("/"):
            _given.setdefault(name.casefold(), os.path.join(_FOLDER, name))
            name = posixpath.dirname(name)


def forgive_paths() -> None:
    """Before packages are imported, since some keep their own hold on `open`."""
    vars(builtins)["open"] = vars(io)["open"] = _Forgiving(open)
    for name in ("stat", "listdir", "scandir", "chdir"):
        setattr(os, name, _Forgiving(getattr(os, name)))


class _Forgiving:
    """A builtin that tries again with the file that was meant. A function would bind to classes."""

    def __init__(self, real: Any) -> None:
        self.__wrapped__, self.__name__ = real, real.__name__

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self.__wrapped__(*arguments, **keywords)
        except (FileNotFoundError, PermissionError):
            if _given and arguments and (meant := _meant(arguments[0])):
                with suppress(OSError):
                    return self.__wrapped__(meant, *arguments[1:], **keywords)
            raise


def _meant(path: Any) -> str | None:
    """Case and slashes aside. Of a path that leads elsewhere, the longest end that fits counts."""
    if isinstance(path, int):
        return None
    text, here = (_plain(one) for one in (os.fsdecode(path), os.getcwd()))
    is_absolute = text[1:2] == ":" or text.startswith(("/", "~"))
    full = posixpath.normpath(text if is_absolute else f"{here}/{text}")
    inside = f"{_plain(_FOLDER)}/"
    if full.startswith(inside):
        return _given.get(full[len(inside) :])
    parts = full.split("/")
    ends = ("/".join(parts[start:]) for start in range(len(parts)))
    return next(filter(None, map(_given.get, ends)), None) or _only_one_called(parts[-1])


def _only_one_called(name: str) -> str | None:
    """A file may have been handed in within a folder that it lacked at home."""
    places = [real for one, real in _given.items() if one.endswith(f"/{name}")]
    return places[0] if len(places) == 1 and os.path.isfile(places[0]) else None


def _plain(path: str) -> str:
    return path.replace("\\", "/").casefold()
