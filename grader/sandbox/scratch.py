"""This module manages the one folder that student code may write to."""

import os
import stat
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from grader.common.files import cannot_write
from grader.sandbox.accounts import share_folder
from grader.sandbox.child.cleaning import empty_folder, remove_folder


class Scratch:
    """A `Scratch` is the working folder that a sandbox's jobs use in turn, emptied after each.

    What is `given` to every job does not count against the limits.
    """

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given_entries = sum(name.count("/") + 1 for name in given)
        # Windows gets copies, where other systems get links.
        self._given_bytes = sum(map(os.path.getsize, given.values())) if os.name == "nt" else 0
        try:
            self.path = os.path.realpath(tempfile.mkdtemp(prefix="grader-scratch-"))
            share_folder(self.path)
        except OSError as error:
            raise cannot_write(Path(error.filename or "the temporary folder"), error) from error

    def holds_more_than(self, size: int, files: int, pid: int | None = None) -> bool:
        """Return whether the folder is over its limits, counting removed files that `pid` holds."""
        size += self._given_bytes - (_removed_but_open(pid) if pid else 0)
        files += self._given_entries
        folders = [self.path]
        while folders and size >= 0:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        files -= 1
                        if files < 0:
                            return True
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
                        elif not entry.is_symlink():
                            with suppress(FileNotFoundError):
                                size -= entry.stat(follow_symlinks=False).st_size
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                # A folder that cannot be looked into could hold anything.
                return True
        return size < 0

    def empty(self) -> None:
        empty_folder(self.path)

    def remove(self) -> None:
        remove_folder(self.path)


def _removed_but_open(pid: int) -> int:
    sizes = {}
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                file = descriptor.stat()
                if stat.S_ISREG(file.st_mode) and file.st_nlink == 0:
                    sizes[file.st_ino] = file.st_size
    return sum(sizes.values())
