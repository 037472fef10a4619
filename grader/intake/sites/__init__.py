"""Telling which site a folder or zip came from, and at what depth its submissions lie."""

from collections.abc import Callable
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.text import count
from grader.intake.attempts import Download, Inventory
from grader.intake.sites import (
    blackboard,
    brightspace,
    canvas,
    folders,
    gradescope,
    moodle,
)
from grader.intake.tree import Node, is_code, is_zip, split_extension

# Where two fit equally well, the earlier has the more telling names.
_READERS: dict[str, tuple[str, Callable[[Inventory], Download]]] = {
    "moodle": ("a Moodle download", moodle.read),
    "blackboard": ("a Blackboard download", blackboard.read),
    "brightspace": ("a Brightspace download", brightspace.read),
    "gradescope": ("a Gradescope export", gradescope.read),
    "canvas": ("a Canvas download", canvas.read),
    "nbgrader": ("an nbgrader tree", folders.read_nbgrader),
    "repositories": ("a folder of repositories", folders.read_repositories),
}
_WRAPPERS = 8


def read_folder(label: str, root: Node, site: str | None, ignore: frozenset[str]) -> Download:
    """`root` is a folder or an opened zip, and `label` is its path as the instructor gave it."""
    levels = levels_of(root, ignore)
    if site != "plain":
        for listing in levels:
            # Any folder would pass for a clone, or for a student in nbgrader's tree.
            named = site if listing is levels[-1] else None
            download = _read_site(label, listing, named)
            if download and site in (None, download.attempts[0].student.site, named):
                return download
        if site:
            raise _not_from(label, site)
    return _read_plain(label, root, levels)


def levels_of(root: Node, ignore: frozenset[str]) -> list[Inventory]:
    """What `root` holds, then what each folder that only wraps the rest holds."""
    levels = [Inventory(root.name, _entries(root, ignore))]
    if root.trouble:
        raise root.trouble
    while len(levels) <= _WRAPPERS and (only := _only_folder(levels[-1])):
        levels.append(Inventory(only.name, _entries(only, ignore)))
    return levels


def may_be_work(node: Node) -> bool:
    return node.kind == "folder" or is_code(node.name) or is_zip(node.name)


def read_singles(nodes: list[Node], site: str | None) -> Download:
    """Submissions named one by one. Each is graded, under the id that its site's name gives it."""
    label = nodes[0].name if len(nodes) == 1 else f"{nodes[0].name} and the others"
    download = None if site == "plain" else _read_site(label, Inventory("", nodes), site)
    if download is None and site not in (None, "plain"):
        raise _not_from(label, str(site))
    download = download or Download([], nodes, 0)
    others = [
        folders.plain_attempt(node, Path(node.place.path).parent.name) for node in download.strays
    ]
    return download._replace(attempts=download.attempts + others, strays=[])


def _read_site(label: str, listing: Inventory, site: str | None) -> Download | None:
    """As the named site's download, or else as that of the site which fits it best."""
    if site:
        forced = _READERS[site][1](listing)
        return forced if forced.attempts else None
    found = {name: read(listing) for name, (_, read) in _READERS.items()}
    fitting = [name for name, download in found.items() if _fits(name, download)]
    if not fitting:
        return None
    best = max(fitting, key=lambda name: found[name].evidence)
    download = found[best]
    students = len({attempt.key or attempt.student.id for attempt in download.attempts})
    notice = f"{label}: read as {_READERS[best][0]}, with {count(students, 'student')}."
    return download._replace(notices=(notice, *download.notices))


def _not_from(label: str, site: str) -> GraderError:
    return GraderError(
        f"{label}: nothing in it is laid out as in {_READERS[site][0]}. Give the download as the "
        "site made it, or leave out --site."
    )


def is_one_students(name: str) -> bool:
    """Whether a site gave this name to one student's folder or zip."""
    upload = canvas.parse(name)
    # A year and a month in a class's name fit Canvas's pattern too.
    from_canvas = upload is not None and upload.file_id > 9999
    return from_canvas or any(site.parse(name) for site in (moodle, blackboard, brightspace))


def _entries(folder: Node, ignore: frozenset[str]) -> list[Node]:
    """What in a class's folder may be somebody's work."""
    return [node for node in folder.children(ignore) if not _is_furniture(node, ignore)]


def _is_furniture(node: Node, ignore: frozenset[str]) -> bool:
    holds_ignored = any(child.place.path in ignore for child in node.everything.values())
    emptied = (holds_ignored or node.is_environment) and not node.children(ignore)
    return emptied or node.is_results


def _fits(site: str, download: Download) -> bool:
    others = sum(map(may_be_work, download.strays))
    # Ordinary names can fit these two by chance, so a draw is not enough.
    margin = site in ("canvas", "nbgrader")
    return download.evidence >= max(1, others + margin)


def _only_folder(listing: Inventory) -> Node | None:
    only = listing.nodes[0] if len(listing.nodes) == 1 else None
    return only if only and only.kind == "folder" and not is_one_students(only.name) else None


def _read_plain(label: str, root: Node, levels: list[Inventory]) -> Download:
    """Zipping a class puts a folder round it, and unzipping can put another of the same name."""
    zipped = bool(levels[0].nodes and levels[0].nodes[0].place.inside)
    own_name = split_extension(root.name)[0] if zipped else root.name
    depth = 0
    while depth + 1 < len(levels) and levels[depth + 1].folder.casefold() == own_name.casefold():
        depth += 1
    if zipped and len(levels[-1].nodes) > 1:
        depth = len(levels) - 1
    listing = levels[depth]
    notices = []
    if depth:
        notices.append(
            f"{label}: everything is in the folder {listing.folder}, so each thing in that was "
            "taken as one submission."
        )
    elif len(listing.nodes) == 1 and (len(levels[-1].nodes) > 1 or is_zip(listing.nodes[0].name)):
        notices.append(
            f"{label}: holds only {listing.nodes[0].name}, which was taken as one student's work. "
            "If that is the class, give its own path."
        )
    return folders.read_plain(listing)._replace(notices=tuple(notices))
