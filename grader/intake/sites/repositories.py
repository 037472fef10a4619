"""Clones named `<assignment>-<login>`, as GitHub Classroom and Classroom 50 download them."""

import re
from dataclasses import replace
from datetime import datetime

from grader.common.errors import GraderError
from grader.intake.attempts import Download, Inventory, text_of
from grader.intake.people import columns, people, read_people_table
from grader.intake.sites.folders import plain_attempt
from grader.intake.tables import TableFile
from grader.intake.times import parse_time, sort_key
from grader.intake.tree import Node, is_code_or_zip, shared_start

_DOWNLOAD = re.compile(r"(.+)(?:-submissions|_submissions_[0-9T_]+)(?:\.zip)?")
_SCORES = "scores.csv"


def read(level: Inventory) -> Download:
    """Read a folder of clones, one for each student.

    Students can set the dates of commits, so times come only from Classroom 50's scores.
    """
    folders = [node for node in level.nodes if node.kind == "folder"]
    names = [node.name for node in folders]
    scores = next((node for node in level.nodes if node.name == _SCORES), None)
    times = _times_by_login(scores) if scores and folders else {}
    known_prefix = _prefix_from_folder(level.folder, names) or _prefix_from_logins(names, times)
    prefix = known_prefix or (shared_start(names, "-") if len(names) > 1 else "")

    attempts, strays = [], []
    for node in level.nodes:
        attempt = plain_attempt(node, level.folder)
        if node.kind == "folder":
            login = node.name.removeprefix(prefix) or node.name
            student = replace(
                attempt.student,
                site="repositories",
                identifiers={"login": login},
                submitted_at=times.get(login.casefold()),
            )
            attempts.append(replace(attempt, student=student))
        elif is_code_or_zip(node.name):
            attempts.append(attempt)
        elif not (node is scores and times):
            strays.append(node)
    clones = sum(bool(known_prefix) or ".git" in node.everything for node in folders)
    # One clone alone may be the instructor's own repository, with the class in it.
    telling = 2 * clones > len(attempts) and (known_prefix or clones > 1)
    return Download(attempts, strays, clones if telling else 0)


def _prefix_from_folder(folder: str, clones: list[str]) -> str:
    """Return what stands before each login, if the download's own name says so."""
    found = _DOWNLOAD.fullmatch(folder)
    return f"{found[1]}-" if found and all(n.startswith(f"{found[1]}-") for n in clones) else ""


def _prefix_from_logins(clones: list[str], logins: dict[str, datetime | None]) -> str:
    """Return the shortest start of the clones' names that leaves a known login in each."""
    shared = shared_start(clones, "-")
    for prefix in (shared[: at + 1] for at, letter in enumerate(shared) if letter == "-"):
        if all(name.removeprefix(prefix).casefold() in logins for name in clones):
            return prefix
    return ""


def _times_by_login(scores: Node) -> dict[str, datetime | None]:
    """Return when each student last handed in. The file has a row for every time."""
    try:
        table = read_people_table(TableFile(scores.name, text_of(scores).encode()))
    except GraderError:
        return {}  # It is some other file of that name, and is listed as belonging to nobody.
    if "datetime" not in table.header:
        return {}
    times: dict[str, list[datetime]] = {}
    for person in people(table, columns(table)):
        own = times.setdefault(person.student.identifiers.get("username", "").casefold(), [])
        own += filter(None, [parse_time(person.submitted)])
    return {login: max(own, key=sort_key, default=None) for login, own in times.items()}
