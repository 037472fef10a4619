"""This module lets tests share a working folder with code that may write anything there."""

from __future__ import annotations

import builtins
import functools
import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from os import fstat, lstat, remove
from os.path import abspath, isdir, isfile, islink, join, lexists, realpath
from typing import Any

from .. import paths
from .surroundings import call_after

# Where Gradescope keeps the tests and the submission. Here both are in the working folder.
_GRADESCOPE = re.compile(r"/autograder/(source|submission)(/|$)")


class WorkingFolder:
    """A `WorkingFolder` finds and opens the files that tests name, here or in their own folder.

    `suite` is the folder that holds the tests, and `given` the files that both sides may read.
    `sources` has the text of each of the student's Python files, by its path in this folder.
    """

    def __init__(self, suite: str, given: list[str], sources: Mapping[str, str]) -> None:
        self.path = os.getcwd()
        self.suite, self._given, self.sources = suite, given, sources
        self._linked: set[str] = set()
        self._open = builtins.open
        # Whether the tests have read a file of the student's.
        self.was_read = False

    def relative(self, file: Any) -> str:
        """Return the path of `file` within this folder, or "" if it lies elsewhere."""
        if isinstance(file, int):
            return ""
        path = os.fsdecode(file)
        if found := _GRADESCOPE.match(path):
            path = join(self.path, path[found.end() :])
        return _below(self.path, abspath(path))

    def source_at(self, file: Any) -> str:
        """Return the student's file that a path means: the one there, or else one of that name."""
        path = abspath(os.fsdecode(file))
        relative = self.relative(file) or _below(self.suite, path)
        if relative.replace(os.sep, "/") in self.sources:
            return relative.replace(os.sep, "/")
        if self._is_readable(path) or self._is_readable(join(self.suite, relative)):
            return ""
        name = os.path.basename(path)
        return min(
            (source for source in self.sources if source.split("/")[-1] == name),
            key=len,
            default="",
        )

    def share(self, entries: list[str]) -> None:
        """Let the tests find these `entries` of their own folder by relative paths.

        The student's process cannot read through the links. It can replace one, or make its own
        that leads to an answer, so `open` goes past them, and follows no other link out.
        """
        self._linked.update(entries)
        for name in entries:
            # Windows lets few make links, and there `open` alone finds the files.
            with suppress(OSError):
                os.symlink(join(self.suite, name), name)
        paths.offer(self.sources)

        @functools.wraps(self._open)
        def guarded(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
            return self.open(file, mode, *arguments, **keywords)

        vars(builtins)["open"] = vars(io)["open"] = guarded
        for name in ("remove", "unlink"):
            # What the tests clear away was left by an earlier run of theirs.
            call_after(os, name, lambda path, **_: self._linked.discard(self.relative(path)))

    def open(self, file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        relative = self.relative(file)
        if not relative and str(file).endswith(".py") and "r" in mode:
            # Tests may look for the student's file beside themselves.
            relative = self.source_at(file)
        if not relative or keywords.get("opener"):
            return self._open(file, mode, *arguments, **keywords)
        file, ours = join(self.path, relative), join(self.suite, relative)
        self.was_read |= relative.replace(os.sep, "/") in self.sources
        if relative in self._linked and "w" in mode:
            with suppress(OSError):
                os.remove(file)
        elif relative.partition(os.sep)[0] in self._linked and lexists(ours) and "r" in mode:
            return self._open(ours, mode, *arguments, **keywords)
        elif "r" not in mode:
            self._unfold(os.path.dirname(relative))
        stream = self._open(file, mode, *arguments, **keywords)
        found = realpath(file)
        is_that_file = lstat(found)[1:3] == fstat(stream.fileno())[1:3]
        if is_that_file and (self.relative(found) or os.fsdecode(found) in self._given):
            return stream
        stream.close()
        raise FileNotFoundError(f"{relative} is a link to a file elsewhere")

    # What a program that the tests start needs.

    def to_start_in(self, folder: Any) -> str:
        """Return where to start a program, given the `cwd` that a test asked for.

        That is the matching place in the working folder, or else the working folder itself.
        """
        path = os.fsdecode(folder or os.getcwd())
        relative = self.relative(path) or _below(self.suite, abspath(path))
        self._unfold(relative)
        return join(self.path, relative) if isdir(join(self.path, relative)) else self.path

    def find_script(self, script: str, folder: str) -> str:
        """Return the path by which a program that runs in `folder` finds a test's script."""
        source = self.source_at(join(folder, script))
        if not source:
            return self.hand_over(script, folder)
        return os.path.relpath(join(self.path, source), folder)

    def hand_over(self, word: str, folder: str) -> str:
        """Copy in any file of the suite's that a command's word names. Return the word to use."""
        path = join(folder, word)
        relative = self.relative(path) or _below(self.suite, abspath(path))
        if not relative or "\0" in word:
            return word
        here, ours = join(self.path, relative), join(self.suite, relative)
        self._unfold(os.path.dirname(relative))
        is_absent = realpath(here) not in self._given and (islink(here) or not lexists(here))
        if is_absent and self._is_readable(ours):
            with self._open(ours, "rb") as original:
                self.write(relative, original.read())
        return here if os.path.isabs(word) else word

    def redirect(self, file: str, mode: str, folder: Any) -> int:
        """Open a file that a shell's line names, and return a descriptor for it."""
        with self.open(join(self.to_start_in(folder), file), mode) as stream:
            return os.dup(stream.fileno())

    def write(self, relative: str, content: bytes) -> None:
        """Make a new file, whatever was in its place."""
        path = join(self.path, relative)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if lexists(path):
            remove(path)
        with self._open(path, "xb") as stream:
            stream.write(content)

    def _unfold(self, relative: str) -> None:
        """Turn each link on the way to a folder of the suite's into a real folder of links."""
        here, ours = self.path, self.suite
        for part in filter(None, relative.split(os.sep)):
            here, ours = join(here, part), join(ours, part)
            if islink(here) and isdir(ours):
                remove(here)
                os.mkdir(here)
                for name in os.listdir(ours):
                    os.symlink(join(ours, name), join(here, name))

    def _is_readable(self, path: str) -> bool:
        """Return whether a file can be read at this very path, as a solution there cannot."""
        try:
            os.close(os.open(path, os.O_RDONLY))
        except (OSError, ValueError):
            return False
        return isfile(path)


def _below(folder: str, path: str) -> str:
    return path[len(folder) + 1 :] if path.startswith(folder + os.sep) else ""
