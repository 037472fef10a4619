"""This module reads clones named `<assignment>-<login>`, from GitHub Classroom or Classroom 50."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from grader.common.errors import GraderError
from grader.common.record import Student
from grader.common.text import listing
from grader.intake.attempts import Download, Inventory, text_of
from grader.intake.people import columns, people, read_people_table
from grader.intake.sites.folders import plain_attempt
from grader.intake.tables import TableFile
from grader.intake.times import parse_time, sort_key
from grader.intake.tree import Node, is_code_or_zip, shared_start

_DOWNLOAD = re.compile(r"(.+)(?:-submissions|_submissions_[0-9T_]+)(?:\.zip)?")
_SCORES = "scores.csv"


class _HandIn(NamedTuple):
    """A hand-in is a row of `scores.csv`, which is repeated for each member of a team."""

    time: datetime
    tag: str
    pushed_by: str
    review_url: str


_HandIns = dict[str, _HandIn | None]


def read(level: Inventory) -> Download:
    """Read a folder of clones, one for each student or team.

    Students can set the dates of commits, so times come only from Classroom 50's scores.
    """
    folders = [node for node in level.nodes if node.kind == "folder"]
    names = [node.name for node in folders]
    scores = next((node for node in (*level.nodes, *level.ignored) if node.name == _SCORES), None)
    hand_ins = _last_hand_ins(scores) if scores and folders else {}
    known_prefix = _prefix_from_folder(level.folder, names) or _prefix_from_logins(names, hand_ins)
    prefix = known_prefix or (shared_start(names, "-") if len(names) > 1 else "")
    logins = {name: name.removeprefix(prefix) or name for name in names}
    teammates = _teammates(logins, hand_ins)
    joined = {login for team in teammates.values() for login in team}

    attempts, strays = [], []
    for node in level.nodes:
        attempt = plain_attempt(node, level.folder)
        if node.kind == "folder" and logins[node.name].casefold() in joined:
            strays.append(node)
        elif node.kind == "folder":
            student = _student(prefix, node.name, teammates.get(node.name, []), hand_ins)
            attempts.append(replace(attempt, student=student))
        elif is_code_or_zip(node.name):
            attempts.append(attempt)
        elif not (node is scores and hand_ins):
            strays.append(node)
    notices = []
    if lacking := teammates.get(None):
        notices.append(
            f"{_SCORES} says that {listing(lacking)} handed in, but no one clone here is theirs. "
            "Download the class again."
        )
    clones = sum(bool(known_prefix) or ".git" in node.everything for node in folders)
    # One clone alone may be the instructor's own repository, with the class in it.
    telling = 2 * clones > len(attempts) and (known_prefix or clones > 1)
    return Download(attempts, strays, clones if telling else 0, tuple(notices))


def _student(prefix: str, clone: str, teammates: list[str], hand_ins: _HandIns) -> Student:
    """Return a clone's owner with their partners. A clone that is named for nobody is a team's."""
    login = clone.removeprefix(prefix) or clone
    is_team = teammates and login.casefold() not in hand_ins
    last = hand_ins.get(teammates[0] if is_team else login.casefold())
    partners = (Student(prefix + mate, "", "repositories", {"login": mate}) for mate in teammates)
    return Student(
        clone,
        site="repositories",
        identifiers={"team" if is_team else "login": login},
        submitted_at=last.time if last else None,
        partners=tuple(partners),
    )


def _teammates(logins: dict[str, str], hand_ins: _HandIns) -> dict[str | None, list[str]]:
    """Find the clone of each student who handed in with a clone that is not their own.

    The hand-in's address names it, or else its owner has the same hand-in. `logins` are by clone.
    Those whose clone cannot be found are under None.
    """
    by_name = {clone.casefold(): clone for clone in logins}
    by_hand_in = defaultdict(list)
    for clone, login in logins.items():
        by_hand_in[hand_ins.get(login.casefold())].append(clone)
    named = {
        login: [
            by_name[step] for step in hand_in.review_url.casefold().split("/") if step in by_name
        ]
        for login, hand_in in hand_ins.items()
        if hand_in
    }
    in_use = {clone for clones in named.values() for clone in clones}
    # A student may accept the assignment, and then leave that clone to join a classmate's.
    owners = {
        login.casefold()
        for clone, login in logins.items()
        if clone in in_use or len(named.get(login.casefold(), ())) != 1
    }
    found = defaultdict(list)
    for login, clones in named.items():
        if login not in owners:
            clones = clones or by_hand_in[hand_ins[login]]
            found[clones[0] if len(clones) == 1 else None].append(login)
    return found


def _prefix_from_folder(folder: str, clones: list[str]) -> str:
    """Return what stands before each login, if the download's own name says so."""
    found = _DOWNLOAD.fullmatch(folder)
    return f"{found[1]}-" if found and all(n.startswith(f"{found[1]}-") for n in clones) else ""


def _prefix_from_logins(clones: list[str], logins: _HandIns) -> str:
    """Return the shortest start of the clones' names that leaves a known login in each."""
    shared = shared_start(clones, "-")
    for prefix in (shared[: at + 1] for at, letter in enumerate(shared) if letter == "-"):
        if all(name.removeprefix(prefix).casefold() in logins for name in clones):
            return prefix
    return ""


def _last_hand_ins(scores: Node) -> _HandIns:
    """Return each login's last hand-in, if it has one. The file has a row for every time."""
    try:
        table = read_people_table(TableFile(scores.name, text_of(scores).encode()))
    except GraderError:
        return {}  # It is some other file of that name, and is listed as belonging to nobody.
    if "datetime" not in table.header:
        return {}
    every: dict[str, list[_HandIn]] = {}
    for person in people(table, columns(table)):
        own = every.setdefault(person.student.identifiers.get("username", "").casefold(), [])
        if time := parse_time(person.submitted):
            cells = dict(zip(table.header, person.row.cells, strict=False))
            details = ("submission_tag", "submitted_by", "review_url")
            own.append(_HandIn(time, *(cells.get(heading, "") for heading in details)))
    return {
        login: max(own, key=lambda hand_in: sort_key(hand_in.time), default=None)
        for login, own in every.items()
    }
