"""This module lets folders on disk and in zips be read alike, without their clutter."""

import os
import re
import stat
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Container
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from grader.common.errors import GraderError

MEGABYTE = 2**20

_CODE = re.compile(r"\.(pyw?|ipynb|qmd)\b", re.IGNORECASE)
# These are zips inside, but nobody means them as a folder of work.
_DOCUMENTS = (
    *(".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".numbers", ".key", ".epub"),
    *(".npz", ".pt", ".pth", ".keras", ".jar", ".whl", ".egg"),
)
_OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".tgz", ".gz", ".bz2", ".xz")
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


class Place(NamedTuple):
    """A place says where a file or folder is: at `path`, or at `inside` in the zip at `path`."""

    path: str
    inside: tuple[str, ...] = ()


def is_code(name: str) -> bool:
    """Return whether a file is a script or notebook, even one named `a1.ipynb.txt`."""
    return _CODE.search(name) is not None


def is_zip(name: str, head: bytes = b"") -> bool:
    lowered = name.lower()
    return lowered.endswith(".zip") or (
        head.startswith(b"PK\x03\x04") and not lowered.endswith(_DOCUMENTS)
    )


def is_code_or_zip(name: str) -> bool:
    return is_code(name) or is_zip(name)


def is_other_archive(name: str) -> bool:
    return name.lower().endswith(_OTHER_ARCHIVES)


def split_extension(name: str) -> tuple[str, str]:
    stem, dot, extension = name.rpartition(".")
    return (stem, dot + extension) if stem else (name, "")


def tidy(name: str) -> str:
    """Return the same spelling of a name, whichever system wrote it."""
    if name.isascii():
        return name
    try:
        name.encode()
    except UnicodeEncodeError:
        # Bytes that are not UTF-8, as an old unzip leaves them.
        name = re.sub("[\ud800-\udfff]", lambda found: chr(ord(found.group()) & 0xFF), name)
    return unicodedata.normalize("NFC", name)


def unused_name(name: str, taken: Container[str], start: int = 2) -> str:
    """Return `name` if it is free, or else `name (2).py` and so on from `start`."""
    stem, extension = split_extension(name)
    while name in taken:
        name = f"{stem} ({start}){extension}"
        start += 1
    return name


def shared_start(names: Collection[str], joint: str) -> str:
    """Return what all of `names` begin with, up to and including a `joint`."""
    first, last = min(names, default=""), max(names, default="")
    end = next((at for at, letter in enumerate(first) if letter != last[at]), len(first))
    return first[: first.rfind(joint, 0, end) + 1]


class Node(ABC):
    """A node is a file or a folder, on disk or in a zip.

    A folder that cannot be listed looks empty, so that it does not stop the rest of a class.
    `trouble` then has the error, for whoever needs that folder's content. `outside` has the entries
    that lead out of a class's zip.
    """

    trouble: GraderError | None = None
    outside: tuple["Node", ...] = ()
    name: str
    kind: Kind
    place: Place

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def read(self) -> bytes:
        """Return at most `size` bytes, so that a caller who has checked the size is safe."""

    @abstractmethod
    def _list(self) -> list["Node"]: ...

    @cached_property
    def everything(self) -> dict[str, "Node"]:
        """Return what a folder holds, clutter included."""
        return {node.name: node for node in self._list()} if self.kind == "folder" else {}

    @property
    def is_environment(self) -> bool:
        return not _ENVIRONMENT_MARKS.isdisjoint(self.everything)

    @property
    def is_results(self) -> bool:
        """Return whether `grader grade` wrote this folder."""
        work = self.everything.get("work")
        return work is not None and {"class.json", "records"} <= work.everything.keys()

    def children(self, ignore: frozenset[str] = frozenset()) -> list["Node"]:
        """Return what a folder holds, in the order of the names, without clutter."""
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
            raise cannot_read(self.place.path, error) from None

    @property
    def size(self) -> int:
        return self._status.st_size

    def read(self) -> bytes:
        try:
            with open(self.place.path, "rb") as stream:
                return stream.read(self.size)
        except OSError as error:
            raise cannot_read(self.place.path, error) from None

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
            self.trouble = cannot_read(self.place.path, error)
        return list(nodes.values())


def given_node(path: Path) -> Node:
    """Return the node at a path that the user gave. A link is followed, and keeps its name."""
    if not os.path.exists(path):
        raise GraderError(f"{path}: there is no such file or folder. Check the path.")
    node = DiskNode(os.path.realpath(path), tidy(os.path.basename(os.path.abspath(path))))
    if node.kind == "link":
        raise GraderError(f"{path}: is not an ordinary file or folder. Save it as one first.")
    return node


def _kind_of(status: os.stat_result) -> Kind:
    if stat.S_ISREG(status.st_mode):
        return "file"
    # A Windows junction looks like a folder, and leads anywhere.
    junction = getattr(status, "st_reparse_tag", 0) == _JUNCTION
    return "folder" if stat.S_ISDIR(status.st_mode) and not junction else "link"


def cannot_read(path: str, error: OSError) -> GraderError:
    cause = (error.strerror or str(error)).lower()
    return GraderError(f"{path}: cannot be read: {cause}. Check it, and grade again.")
