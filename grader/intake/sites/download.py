"""What a site's reader is given, and what it gives back."""

from typing import NamedTuple

from grader.common.record import Flag, Student
from grader.intake.submission import Part
from grader.intake.tree import Node

_METADATA_BYTES = 2**20


class Inventory(NamedTuple):
    """The entries at one level of a download, and the name of the folder that holds them."""

    folder: str
    nodes: list[Node]


class Attempt(NamedTuple):
    """Attempts with the same `key` are one student's, and with None there is no telling.

    `longer_ids` are tried in turn when two students would have the same id. `files` are the
    names at the top of the attempt, where there may be other attempts to compare it with.
    """

    key: str | None
    student: Student
    parts: tuple[Part, ...]
    longer_ids: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    files: tuple[str, ...] = ()


class Download(NamedTuple):
    """`evidence` counts the entries that only this site would have named so."""

    attempts: list[Attempt]
    strays: list[Node]
    evidence: int
    notices: tuple[str, ...] = ()


def whole(node: Node) -> Part:
    """A file under its own name, or a folder's content."""
    return Part("" if node.kind == "folder" else node.name, node.place)


def small_text(node: Node | None) -> str:
    """A receipt or a time stamp; empty if there is none."""
    if node is None or node.kind != "file" or node.size > _METADATA_BYTES:
        return ""
    content = node.read()
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16", "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")
