"""This module reads a Blackboard download.

Its files are named `<assignment>_<username>_attempt_<time>_<file name>`, and each attempt has a
receipt.
"""

import re
from datetime import datetime, timezone
from typing import NamedTuple

from grader.common.record import Student
from grader.intake.attempts import Attempt, Download, Inventory, group_entries, text_of
from grader.intake.submission import Part
from grader.intake.tree import Node, shared_start, tidy, unused_name

_STAMP = re.compile(r"_attempt_([0-9]{4}(?:-[0-9]{2}){5})(?:_(.+)|\.txt)\Z", re.DOTALL)
_NAME = re.compile(r"[^:\n]{1,30}: *(.{0,300}) \(([^()\n]{1,100})\)")
_FILE = re.compile(r"^[ \t]*Original filename: (.+)\n[ \t]*Filename: (.+)$", re.MULTILINE)
_IN_UTC = re.compile(r"^Date Submitted: .{0,80}?\d:(\d\d):(\d\d).{0,12} (?:UTC|GMT)$", re.MULTILINE)


class BlackboardEntry(NamedTuple):
    """This is what the name of one of Blackboard's files says.

    `prefix` is the assignment with the username. `file` is empty for the receipt.
    """

    prefix: str
    time: datetime
    file: str


class Receipt(NamedTuple):
    name: str
    username: str
    in_utc: bool
    original_names: dict[str, str]


def parse(entry: str) -> BlackboardEntry | None:
    found = _STAMP.search(entry)
    if not found or not found.start():
        return None
    year, month, day, hour, minute, second = map(int, found[1].split("-"))
    try:
        time = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    return BlackboardEntry(entry[: found.start()], time, found[2] or "")


def parse_receipt(text: str) -> Receipt:
    """Read who handed in, and the files' original names, from a receipt.

    The student writes the middle of it, so only its first lines and last list are believed.
    """
    lines = tidy(text).strip().splitlines()
    who = _NAME.fullmatch(lines[0].strip()) if lines else None
    files = "\n".join(lines).rpartition("\nFiles:")[2]
    originals = {
        stored.strip(): re.split(r"[/\\]", original)[-1].strip()
        for original, stored in _FILE.findall(files)
    }
    return Receipt(
        name=who[1].strip() if who else "",
        username=who[2] if who else "",
        in_utc=_IN_UTC.search("\n".join(lines[:3])) is not None,
        original_names={stored: name for stored, name in originals.items() if name.strip(".")},
    )


def read(level: Inventory) -> Download:
    groups, strays = group_entries(level, parse, lambda entry: (entry.prefix, entry.time))
    found = {key: {entry.file: node for entry, node in own} for key, own in groups.items()}
    receipts = {key: parse_receipt(text_of(nodes.get(""))) for key, nodes in found.items()}
    named = {
        prefix: receipt
        for (prefix, _), receipt in receipts.items()
        if receipt.username and prefix.endswith(f"_{receipt.username}")
    }
    assignment = _assignment({prefix for prefix, _ in found}, named)
    attempts = []
    for (prefix, time), nodes in found.items():
        receipt = receipts[prefix, time]
        username = named[prefix].username if prefix in named else _username(prefix, assignment)
        student = Student(
            id=username,
            name=named.get(prefix, receipt).name,
            site="blackboard",
            identifiers={"username": username},
            site_files=tuple(node.name for node in nodes.values()),
            submitted_at=time.replace(tzinfo=timezone.utc) if receipt.in_utc else time,
        )
        attempts.append(Attempt(student, _parts(nodes, receipt), key=prefix, longer_ids=(prefix,)))
    return Download(attempts, strays, len(level.nodes) - len(strays))


def _assignment(prefixes: set[str], named: dict[str, Receipt]) -> str:
    """Return the assignment's part of the prefixes.

    Both halves of a prefix may hold underscores, so a receipt or the others show the join.
    """
    for prefix, receipt in named.items():
        return prefix.removesuffix(receipt.username)
    return shared_start(prefixes, "_")


def _username(prefix: str, assignment: str) -> str:
    if assignment and prefix.startswith(assignment):
        return prefix.removeprefix(assignment) or prefix
    return prefix.rpartition("_")[2] or prefix


def _parts(nodes: dict[str, Node], receipt: Receipt) -> tuple[Part, ...]:
    parts: dict[str, Part] = {}
    for file, node in nodes.items():
        if file:
            name = unused_name(receipt.original_names.get(node.name, file), parts)
            parts[name] = Part(name, node.place)
    return tuple(parts.values())
