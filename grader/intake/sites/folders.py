"""This module reads a class with a file or folder for each student, such as nbgrader's tree."""

import os
from pathlib import Path

from grader.common.record import Student
from grader.common.text import listing
from grader.intake.attempts import Attempt, Download, Inventory, as_part, defined_names, text_of
from grader.intake.submission import Part
from grader.intake.times import parse_time
from grader.intake.tree import Node, is_code, is_code_or_zip, is_zip, split_extension, tidy

_SUBMITTED = "submitted"
_TIMESTAMP = "timestamp.txt"
_MOST_FILES_OF_A_STUDENT = 12
_COURSE = frozenset(
    {"source", "release", "autograded", "feedback", "gradebook.db", "nbgrader_config.py"}
)


def plain_attempt(node: Node, folder: str) -> Attempt:
    student_id = node.name if node.kind == "folder" else split_extension(node.name)[0]
    longer = (node.name, f"{folder}/{node.name}") if folder else (node.name,)
    return Attempt(Student(student_id), (as_part(node),), longer_ids=longer)


def read_nbgrader(level: Inventory) -> Download:
    """Read `submitted/<student>/<assignment>/`, whose files include a `timestamp.txt`."""
    for node in level.nodes:
        if node.name == _SUBMITTED and node.kind == "folder":
            inner = read_nbgrader(Inventory(_SUBMITTED, node.children()))
            beside = [
                entry for entry in level.nodes if entry is not node and entry.name not in _COURSE
            ]
            return inner._replace(strays=inner.strays + beside)

    if level.folder == _SUBMITTED and (by_assignment := _assignment_first(level.nodes)):
        return by_assignment

    attempts, strays, evidence = [], [], 0
    seen: set[str] = set()
    for node in level.nodes:
        inside = node.children()
        assignments = [entry for entry in inside if entry.kind == "folder"]
        if not assignments:
            strays.append(node)
            continue
        attempts.append(nbgrader_attempt(node.name, assignments))
        strays += [entry for entry in inside if entry.kind != "folder"]
        seen.update(entry.name for entry in assignments)
        stamped = any(_TIMESTAMP in entry.everything for entry in assignments)
        evidence += stamped or (level.folder == _SUBMITTED and inside == assignments)
    notices = []
    if len(seen) > 1:
        notices.append(
            f"The tree holds the assignments {listing(sorted(seen))}, and all were read. To "
            f"grade one, with its times, give its folders: {_SUBMITTED}/*/{min(seen)}"
        )
    return Download(attempts, strays, evidence, tuple(notices))


def _assignment_first(nodes: list[Node]) -> Download | None:
    """Read `submitted/<assignment>/<student>/`, if the tree is laid out so.

    A lone folder of folders is likelier an assignment than a class of one, unless nbgrader has
    stamped them and they hold different work.
    """
    folders = [node for node in nodes if node.kind == "folder"]
    inside = folders[0].children() if len(folders) == 1 else []
    students = [node for node in inside if node.kind == "folder"]
    work = [name for node in students for name in node.everything if is_code(name)]
    stamped = any(_TIMESTAMP in node.everything for node in students)
    if len(students) < 2 or (stamped and len(set(work)) == len(work)):
        return None
    attempts = [nbgrader_attempt(node.name, [node]) for node in students]
    strays = [node for node in (*nodes, *inside) if node.kind != "folder"]
    notice = f"{folders[0].name} was taken as the assignment, and each folder in it as a student."
    return Download(attempts, strays, len(attempts), (notice,))


def assignment_folders(given: list[Node], site: str | None) -> dict[Node, Attempt]:
    """Read the paths that `submitted/*/ASSIGNMENT` or `submitted/*` stands for.

    Such a path could also be a class's folder, so what it holds must fit one student.
    """
    if site not in (None, "nbgrader"):
        return {}
    found, students = {}, {}
    for node in (node for node in given if node.kind == "folder"):
        above = Path(node.place.path).parent
        if above.parent.name == _SUBMITTED:
            students[node] = tidy(above.name)
        elif above.name == _SUBMITTED:
            inside = node.children()
            if [entry.kind for entry in inside] == ["folder"] and _is_from_nbgrader(inside[0]):
                found[node] = nbgrader_attempt(node.name, inside)
    if site or _are_students(list(students)):
        found |= {node: nbgrader_attempt(name, [node]) for node, name in students.items()}
    return found


def _are_students(folders: list[Node]) -> bool:
    """Return whether each of these folders is one student's, and not a class's."""
    if any(map(_is_from_nbgrader, folders)):
        return True
    if len(folders) == 1:
        return not _holds_classmates(folders[0])
    # Students' folders hold files of the same names, and classes' folders do not.
    work = [name for node in folders for name in node.everything if is_code(name)]
    alike = 0 < 2 * len(set(work)) <= len(work)
    return alike or all(len(list(filter(may_be_work, node.children()))) <= 1 for node in folders)


def _holds_classmates(folder: Node) -> bool:
    """Return whether a folder's entries repeat each other, as answers to one question do."""
    works = list(filter(may_be_work, folder.children()))
    contents: list[str] = []
    for node in works:
        if node.kind == "folder":
            contents += filter(is_code, node.everything)
        else:
            contents += [".zip"] if is_zip(node.name) else defined_names(text_of(node))
    return len(works) > _MOST_FILES_OF_A_STUDENT or 0 < 3 * len(set(contents)) <= 2 * len(contents)


def may_be_work(node: Node) -> bool:
    return node.kind == "folder" or is_code_or_zip(node.name)


def _is_from_nbgrader(assignment: Node) -> bool:
    """Return whether a folder has a time stamp, a file of its own name, or a course around it."""
    course = Path(assignment.place.path).parents[2]
    signs = (f"source/{assignment.name}", f"release/{assignment.name}", "nbgrader_config.py")
    return (
        _TIMESTAMP in assignment.everything
        or any(split_extension(name)[0] == assignment.name for name in assignment.everything)
        or any(os.path.exists(course / sign) for sign in signs)
    )


def nbgrader_attempt(username: str, assignments: list[Node]) -> Attempt:
    alone = len(assignments) == 1
    stamp = text_of(assignments[0].everything.get(_TIMESTAMP)) if alone else ""
    student = Student(
        id=username,
        site="nbgrader",
        identifiers={"username": username},
        site_files=tuple(f"{username}/{folder.name}" for folder in assignments),
        submitted_at=parse_time(stamp),
    )
    parts = tuple(
        Part(child.name if alone else f"{folder.name}/{child.name}", child.place)
        for folder in assignments
        for child in folder.children()
        if child.name != _TIMESTAMP
    )
    return Attempt(student, parts, key=username)
