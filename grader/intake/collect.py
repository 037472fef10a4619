"""This module finds the submissions at the paths on a command line.

Sites and rosters are imported when a class is read, so that checking one file starts quickly.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.record import Student
from grader.common.text import listing
from grader.intake.submission import Class, Part, Submission
from grader.intake.tree import Node, given_node, split_extension, tidy

SITES = (
    "canvas",
    "moodle",
    "blackboard",
    "brightspace",
    "gradescope",
    "nbgrader",
    "repositories",
    "plain",
)


def find_one(path: Path) -> Submission:
    """Take a file, a folder or a zip as one submission."""
    node = given_node(path)
    if node.kind == "folder":
        return Submission(Student(node.name), (Part("", node.place),))
    return Submission(Student(split_extension(node.name)[0]), (Part(node.name, node.place),))


def find_class(
    paths: Sequence[Path],
    *,
    site: str | None = None,
    roster: Path | None = None,
    ignore: Sequence[Path] = (),
    owners: Mapping[str, Student] | None = None,
) -> Class:
    """Return the submissions in `paths`, in the order of their ids.

    A folder or a zip is a class, and any other file is one submission. `site` overrides what is
    recognised. What is at the paths in `ignore`, such as the results folder, is nobody's work.
    `owners` has the student whom the instructor named for a submission, by the submission's id.
    """
    from grader.intake.attempts import latest_attempts, with_unique_ids
    from grader.intake.downloads import read_downloads
    from grader.intake.owners import give_to_owners

    if site is not None and site not in SITES:
        raise GraderError(f"{site} is not a known site. Choose from {listing(SITES, 'or')}.")
    ignored = frozenset(os.path.realpath(path) for path in (*ignore, *filter(None, [roster])))
    downloads = list(read_downloads(paths, site, ignored))
    attempts = [replace(work, ignore=ignored) for its in downloads for work in its.attempts]
    unassigned = [_stray_name(node) for download in downloads for node in download.strays]
    notices = [notice for download in downloads for notice in download.notices]
    if not attempts:
        raise GraderError(
            f"{listing(map(str, paths))}: no submissions are there. Give the class's folder or "
            "zip, or a student's notebook or script."
        )
    owners = owners or {}
    submissions, lapsed = give_to_owners(with_unique_ids(latest_attempts(attempts)), owners)
    notices += [
        f"{owners[name].id} has now handed in work under their own id, so {name} is no longer "
        "counted as theirs."
        for name in lapsed
    ]
    listed: tuple[Student, ...] = ()
    if roster is not None:
        from grader.intake.roster import apply_roster, read_roster

        people = read_roster(roster)
        listed = tuple(person.student for person in people)
        submissions, remarks = apply_roster(roster, people, submissions)
        notices += remarks
    submissions.sort(key=lambda work: (work.student.id.casefold(), work.student.id))
    return Class(tuple(submissions), tuple(unassigned), tuple(notices), tuple(lapsed), listed)


def _stray_name(node: Node) -> str:
    name = "/".join(node.place.inside) or tidy(node.place.path)
    return f"{name}/" if node.kind == "folder" else name
