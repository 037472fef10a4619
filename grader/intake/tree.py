"""Folders on disk and in zips, seen alike and without their clutter."""

import os
import stat
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Literal

from grader.errors import GraderError
from grader.intake.names import is_code, tidy
from grader.intake.submission import Place

# A "link" is anything but an ordinary file or folder. None is ever followed or opened.
Kind = Literal["file", "folder", "link"]

_JUNCTION = 0xA0000003
_CLUTTER = frozenset(
    {"__macosx", "__pycache__", "site-packages", "node_modules", "thumbs.db", "desktop.ini"}
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
# Only these go, since `python -m venv .` puts them beside the student's own files.
_ENVIRONMENT = _ENVIRONMENT_MARKS | {
    *("bin", "scripts", "lib", "lib64", "libs", "library", "dlls", "include", "share", "etc"),
    *("man", "ssl", "tools", "pkgs", "envs", "condabin", "cachedir.tag"),
}


class Node(ABC):
    """A folder that cannot be listed looks empty, so that it does not stop the rest of a class.

    `trouble` then has the error, for whoever needs that folder's content.
    """

    trouble: GraderError | None = None
    name: str
    kind: Kind
    place: Place

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def read(self) -> bytes:
        """At most `size` bytes, so that a caller who has checked the size is safe."""

    @abstractmethod
    def _list(self) -> list["Node"]: ...

    @cached_property
    def everything(self) -> dict[str, "Node"]:
        """What a folder holds, clutter included."""
        return {node.name: node for node in self._list()} if self.kind == "folder" else {}

    @property
    def is_environment(self) -> bool:
        return not _ENVIRONMENT_MARKS.isdisjoint(self.everything)

    @property
    def is_results(self) -> bool:
        """Whether `grader grade` wrote this folder."""
        work = self.everything.get("work")
        return work is not None and {"class.json", "records"} <= work.everything.keys()

    def children(self, ignore: frozenset[str] = frozenset()) -> list["Node"]:
        """What a folder holds, in the order of their names, without clutter."""
        installed = _ENVIRONMENT if self.is_environment else ()
        return [
            node
            for name, node in sorted(self.everything.items())
            if not _is_clutter(node)
            and name.lower() not in installed
            and node.place.path not in ignore
        ]


def _is_clutter(node: Node) -> bool:
    name = node.name
    if name.startswith("."):
        return node.kind != "file" or name.startswith(("._", ".#")) or not _ends_as_code(name)
    return name.lower() in _CLUTTER or name.startswith("~$") or name.endswith(("~", "\r"))


def _ends_as_code(name: str) -> bool:
    return is_code(name[name.rindex(".") :])


class DiskNode(Node):
    def __init__(self, path: str, name: str | None = None, kind: Kind | None = None) -> None:
        self.name = tidy(os.path.basename(path)) if name is None else name
        self.place = Place(path)
        self.kind = kind or _kind_of(self._status)

    @cached_property
    def _status(self) -> os.stat_result:
        try:
            return os.lstat(self.place.path)
        except OSError as error:
            raise _cannot_read(self.place.path, error) from None

    @property
    def size(self) -> int:
        return self._status.st_size

    def read(self) -> bytes:
        try:
            with open(self.place.path, "rb") as stream:
                return stream.read(self.size)
        except OSError as error:
            raise _cannot_read(self.place.path, error) from None

    def _list(self) -> list[Node]:
        nodes: dict[str, Node] = {}
        try:
            for entry in sorted(os.scandir(self.place.path), key=lambda entry: entry.name):
                name = tidy(entry.name)
                while name in nodes:
                    name = f"_{name}"
                is_file = entry.is_file(follow_symlinks=False)
                kind = "file" if is_file else _kind_of(entry.stat(follow_symlinks=False))
                nodes[name] = DiskNode(entry.path, name, kind)
        except OSError as error:
            self.trouble = _cannot_read(self.place.path, error)
        return list(nodes.values())


def _kind_of(status: os.stat_result) -> Kind:
    if stat.S_ISREG(status.st_mode):
        return "file"
    # A Windows junction looks like a folder, and leads anywhere.
    junction = getattr(status, "st_reparse_tag", 0) == _JUNCTION
    return "folder" if stat.S_ISDIR(status.st_mode) and not junction else "link"


def _cannot_read(path: str, error: OSError) -> GraderError:
    cause = (error.strerror or str(error)).lower()
    return GraderError(f"{path}: cannot be read: {cause}. Check it, and grade again.")
