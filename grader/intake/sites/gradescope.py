"""This module reads a Gradescope export.

It has a folder for each submission, and `submission_metadata.yml` says whose each is.
"""

import re
from dataclasses import replace
from typing import Any

from grader.common.errors import GraderError
from grader.common.record import IDENTITY, Flag, Student
from grader.common.text import count, listing
from grader.intake.attempts import Attempt, Download, Inventory, as_part
from grader.intake.times import parse_time
from grader.intake.tree import Node

_METADATA = "submission_metadata.yml"
_FOLDER = re.compile(r"submission_[0-9]+")
_NULL = ("", "~", "null")


def read(level: Inventory) -> Download:
    nodes = {node.name: node for node in level.nodes}
    metadata_file = nodes.pop(_METADATA, None)
    if metadata_file is None or metadata_file.kind != "file":
        return Download([], level.nodes)
    metadata = _load(metadata_file)
    attempts, strays = [], []
    for name, node in nodes.items():
        if name in metadata or _FOLDER.fullmatch(name):
            attempts.append(_attempt(node, metadata.get(name)))
        else:
            strays.append(node)
    notices = []
    if absent := [name for name in metadata if name not in nodes]:
        notices.append(
            f"{_METADATA} lists {count(len(absent), 'submission')} that the export lacks: "
            f"{listing(absent)}. Export it again."
        )
    return Download(attempts, strays, len(attempts), tuple(notices))


def _load(node: Node) -> dict[str, Any]:
    import yaml

    # This loader builds only text, lists and dicts: Ruby's tags do no harm, and 007 stays 007.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        metadata = yaml.load(node.read(), loader)
    except (yaml.YAMLError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise GraderError(
            f"{'/'.join((node.place.path, *node.place.inside))}: is damaged, so nobody's work can "
            "be told apart. Export it again, or grade by folder name with --site plain."
        )
    return metadata


def _attempt(node: Node, details: Any) -> Attempt:
    submitters = _field(details, "submitters")
    team = [_student(member) for member in submitters] if isinstance(submitters, list) else []
    team = [member for member in team if member.id]
    flags = () if team else (Flag(IDENTITY, f"{_METADATA} does not say whose this is."),)
    first, *partners = team or [Student(node.name, site="gradescope")]
    student = replace(
        first,
        identifiers={**first.identifiers, "gradescope_submission": node.name},
        site_files=(node.name,),
        submitted_at=parse_time(_text(details, "created_at")),
        partners=tuple(partners),
    )
    # A name alone does not show that two submissions are one student's.
    key = " ".join(sorted(member.id for member in team)) if first.identifiers else None
    longer = (f"{student.id}_{node.name}",)
    return Attempt(student, (as_part(node),), flags, key=key, longer_ids=longer)


def _student(submitter: Any) -> Student:
    name, email, number = (_text(submitter, key) for key in ("name", "email", "sid"))
    given = {"email": email, "student_number": number}
    identifiers = {kind: value for kind, value in given.items() if value}
    return Student(email or number or name, name, "gradescope", identifiers)


def _field(mapping: Any, key: str) -> Any:
    return mapping.get(f":{key}", mapping.get(key)) if isinstance(mapping, dict) else None


def _text(mapping: Any, key: str) -> str:
    value = _field(mapping, key)
    return value.strip() if isinstance(value, str) and value not in _NULL else ""
