"""nbgrader: `submitted/<student>/<assignment>/`, with a `timestamp.txt` among the files."""

from pathlib import Path

from grader.common.record import Student
from grader.common.text import listing as in_words
from grader.intake.sites.download import Attempt, Download, Inventory, small_text
from grader.intake.submission import Part
from grader.intake.times import parse_time
from grader.intake.tree import Node, tidy

_SUBMITTED = "submitted"
_TIMESTAMP = "timestamp.txt"
_COURSE = frozenset(
    {"source", "release", "autograded", "feedback", "gradebook.db", "nbgrader_config.py"}
)


def read(listing: Inventory) -> Download:
    for node in listing.nodes:
        if node.name == _SUBMITTED and node.kind == "folder":
            inner = read(Inventory(_SUBMITTED, node.children()))
            beside = [one for one in listing.nodes if one is not node and one.name not in _COURSE]
            return inner._replace(strays=inner.strays + beside)

    attempts, strays, evidence = [], [], 0
    seen: set[str] = set()
    for node in listing.nodes:
        inside = node.children()
        assignments = [one for one in inside if one.kind == "folder"]
        if not assignments:
            strays.append(node)
            continue
        attempts.append(attempt(node.name, assignments))
        strays += [one for one in inside if one.kind != "folder"]
        seen.update(one.name for one in assignments)
        stamped = any(_TIMESTAMP in one.everything for one in assignments)
        evidence += stamped or (listing.folder == _SUBMITTED and inside == assignments)
    notices = []
    if len(seen) > 1:
        notices.append(
            f"The tree holds the assignments {in_words(sorted(seen))}, and all were read. To "
            f"grade one, with its times, give its folders: {_SUBMITTED}/*/{min(seen)}"
        )
    return Download(attempts, strays, evidence, tuple(notices))


def assignment_folders(given: list[Node], site: str | None) -> dict[Node, str]:
    """Those of the paths that `submitted/*/ASSIGNMENT` stands for, each with its student."""
    students = {
        node: tidy(above.name)
        for node in given
        if node.kind == "folder"
        and (above := Path(node.place.path).parent).parent.name == _SUBMITTED
    }
    stamped = site is None and any(_TIMESTAMP in node.everything for node in students)
    return students if stamped or site == "nbgrader" else {}


def attempt(username: str, assignments: list[Node]) -> Attempt:
    alone = len(assignments) == 1
    stamp = small_text(assignments[0].everything.get(_TIMESTAMP)) if alone else ""
    student = Student(
        id=username,
        site="nbgrader",
        identifiers={"username": username},
        site_files=tuple(f"{username}/{one.name}" for one in assignments),
        submitted_at=parse_time(stamp),
    )
    parts = tuple(
        Part(child.name if alone else f"{one.name}/{child.name}", child.place)
        for one in assignments
        for child in one.children()
        if child.name != _TIMESTAMP
    )
    return Attempt(username, student, parts, files=tuple(part.name for part in parts))
