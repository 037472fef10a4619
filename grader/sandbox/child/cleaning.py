"""This module removes whatever a finished process left in its folder."""

from __future__ import annotations

import os
import stat
from collections.abc import Container
from contextlib import suppress


def empty_folder(folder: str, keep: Container[str] = ()) -> None:
    """Empty a folder of any depth, unreadable parts too, without following a link.

    Inner folders are lifted to the top before they are emptied, so no path grows long.
    """
    while entries := [entry for entry in _entries(folder) if entry.name not in keep]:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                _unlink(entry.path)
                continue
            os.chmod(entry.path, stat.S_IRWXU)
            for inner in _entries(entry.path):
                if inner.is_dir(follow_symlinks=False):
                    os.chmod(inner.path, stat.S_IRWXU)
                    os.rename(inner.path, os.path.join(folder, os.urandom(8).hex()))
                else:
                    _unlink(inner.path)
            os.rmdir(entry.path)


def remove_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        empty_folder(folder)
        os.rmdir(folder)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return list(entries)


def _unlink(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:
        if os.name != "nt":
            raise
        # Windows will not remove a read-only file.
        os.chmod(path, stat.S_IWRITE)
        os.unlink(path)
