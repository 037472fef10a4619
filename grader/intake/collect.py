"""What the paths on a command line stand for.

Sites and rosters are imported when a class is read, so that checking one file starts quickly.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from grader.common.errors import GraderError
from grader.common.record import Student
from grader.common.text import listing
from grader.intake.submission import TOTAL_BYTES, Class, Part, Submission
from grader.intake.tree import (
    DiskNode,
    Node,
    is_code,
    is_other_archive,
    is_zip,
    split_extension,
    tidy,
)
from grader.intake.zips import BadZip, bad_download, open_class, open_download

if TYPE_CHECKING:
    from grader.intake.attempts import Download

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
    """A file, a folder or a zip, taken as one submission."""
    node = _given(path)
    if node.kind == "folder":
        return Submission(Student(node.name), (Part("", node.place),))
    return Submission(Student(split_extension(node.name)[0]), (Part(node.name, node.place),))


def find_class(
    paths: Sequence[Path],
    *,
    site: str | None = None,
    roster: Path | None = None,
    ignore: Sequence[Path] = (),
) -> Class:
    """The submissions in `paths`, in the order of their ids.

    A folder or a zip is a class, and any other file is one submission. `site` overrides what is
    recognised. What is at the paths in `ignore`, such as the results folder, is nobody's work.
    """
    from grader.intake.attempts import latest, with_unique_ids

    if site is not None and site not in SITES:
        raise GraderError(f"{site} is not a known site. Choose from {listing(SITES, 'or')}.")
    ignored = frozenset(os.path.realpath(path) for path in (*ignore, *filter(None, [roster])))
    attempts = []
    unassigned: list[str] = []
    notices: list[str] = []
    for download in _downloads(paths, site, ignored):
        attempts += download.attempts
        unassigned += [*map(_stray_name, download.strays), *download.outside]
        notices += download.notices
    if not attempts:
        raise GraderError(
            f"{listing(map(str, paths))}: no submissions are there. Give the class's folder or "
            "zip, or a student's notebook or script."
        )
    submissions = [attempt.as_submission(ignored) for attempt in with_unique_ids(latest(attempts))]
    if roster is not None:
        from grader.intake.roster import apply_roster

        submissions, remarks = apply_roster(roster, submissions)
        notices += remarks
    submissions.sort(key=lambda one: (one.student.id.casefold(), one.student.id))
    return Class(tuple(submissions), tuple(unassigned), tuple(notices))


def _downloads(
    paths: Sequence[Path], site: str | None, ignore: frozenset[str]
) -> Iterator["Download"]:
    """Each class, then the single submissions."""
    from grader.intake import sites
    from grader.intake.attempts import Download
    from grader.intake.sites import folders

    singles = []
    given = {(node := _given(path)).place: (path, node) for path in paths}
    assignments = folders.assignment_folders([node for _, node in given.values()], site)
    for path, node in given.values():
        if node.place.path in ignore and node.kind == "folder":
            raise GraderError(f"{path}: is the results folder, not a class. Choose another --out.")
        if site != "plain" and sites.is_one_students(node.name):
            singles.append(node)
        elif node in assignments:
            yield Download([folders.nbgrader_attempt(assignments[node], [node])], [], 1)
        elif node.kind == "folder" or _is_class_zip(node):
            root, outside = (node, ()) if node.kind == "folder" else open_class(node.place.path)
            try:
                download = _zipped_downloads(path, root, site, ignore)
                download = download or sites.read_folder(str(path), root, site, ignore)
            except BadZip as error:
                raise bad_download(str(path), error) from None
            yield download._replace(outside=(*download.outside, *outside))
        else:
            singles.append(node)
    if singles:
        yield sites.read_singles(singles, site)


def _zipped_downloads(
    path: Path, folder: Node, site: str | None, ignore: frozenset[str]
) -> "Download | None":
    """Sites' zips with no other work beside them are the class, and not students' own."""
    from grader.intake import sites
    from grader.intake.attempts import Download

    nodes = sites.levels_of(folder, ignore)[-1].nodes
    work = [node for node in nodes if sites.may_be_work(node)]
    if not work or sum(node.size for node in work if node.place.inside) > TOTAL_BYTES:
        return None
    whole = Download([], [node for node in nodes if node not in work], 0)
    for node in work:
        if node.kind != "file" or not is_zip(node.name) or sites.is_one_students(node.name):
            return None
        try:
            root, outside = open_download(node)
            one = sites.read_folder(str(path / node.name), root, site, ignore)
        except (GraderError, BadZip):
            return None  # Reading it as a submission will give the cause.
        came_from = {attempt.student.site for attempt in one.attempts}
        if len({attempt.key for attempt in one.attempts}) < 2 or came_from & {None, "repositories"}:
            return None
        whole = Download(
            whole.attempts + one.attempts,
            whole.strays + one.strays,
            0,
            whole.notices + one.notices,
            whole.outside + outside,
        )
    return whole


def _given(path: Path) -> Node:
    """A link that the user names is followed, and keeps the name that they gave it."""
    if not os.path.exists(path):
        raise GraderError(f"{path}: there is no such file or folder. Check the path.")
    node = DiskNode(os.path.realpath(path), tidy(os.path.basename(os.path.abspath(path))))
    if node.kind == "link":
        raise GraderError(f"{path}: is not an ordinary file or folder. Save it as one first.")
    return node


def _is_class_zip(node: Node) -> bool:
    if is_other_archive(node.name):
        raise GraderError(
            f"{node.name}: is an archive of a kind that is not opened. Unpack it, and give the "
            "folder."
        )
    if is_zip(node.name) or is_code(node.name):
        return is_zip(node.name)
    try:
        with open(node.place.path, "rb") as stream:
            return is_zip(node.name, stream.read(4))
    except OSError:
        return False  # Reading it as a submission will give the cause.


def _stray_name(node: Node) -> str:
    name = "/".join(node.place.inside) or tidy(node.place.path)
    return f"{name}/" if node.kind == "folder" else name
