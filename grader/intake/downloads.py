"""This module decides whether a path is one submission or a class, and how deep the class lies."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.common.errors import GraderError
from grader.intake.attempts import Download, Inventory
from grader.intake.sites import folders, is_one_students, not_from, read_site
from grader.intake.sites.folders import may_be_work
from grader.intake.submission import TOTAL_BYTES
from grader.intake.tree import Node, given_node, is_code, is_other_archive, is_zip, split_extension
from grader.intake.zips import BadZip, bad_download, open_class

_WRAPPERS = 8


def read_downloads(
    paths: Sequence[Path], site: str | None, ignore: frozenset[str]
) -> Iterator[Download]:
    """Yield each class among the paths, and then the submissions that were named singly."""
    singles = []
    given = {(node := given_node(path)).place: (path, node) for path in paths}
    assignments = folders.assignment_folders([node for _, node in given.values()], site)
    for path, node in given.values():
        if node.place.path in ignore and node.kind == "folder":
            raise GraderError(f"{path}: is the results folder, not a class. Choose another --out.")
        if site != "plain" and is_one_students(node.name):
            singles.append(node)
        elif node in assignments and not any(map(is_one_students, node.everything)):
            guess = (
                f"{path}: was graded as the work of one student, {assignments[node].student.id}. "
                "If it holds a whole class instead, add --site plain and --prune."
            )
            yield Download(
                [assignments[node]], [], notices=(guess,) * (len(given) == 1 and not site)
            )
        elif node.kind == "folder" or _is_class_zip(node):
            try:
                root = node if node.kind == "folder" else open_class(node)
                levels = _levels_of(root, ignore)
                zipped = _zipped_downloads(path, levels[-1].nodes, site, ignore)
                yield from zipped or [_read_class(path, levels, site)]
                yield Download([], [*root.outside])
            except BadZip as error:
                raise bad_download(str(path), error) from None
        else:
            singles.append(node)
    if singles:
        yield _read_singles(singles, site)


def _is_class_zip(node: Node) -> bool:
    if is_other_archive(node.name):
        raise GraderError(
            f"{node.name}: is an archive of a kind that is not opened. Unpack it, and give the "
            "folder."
        )
    try:
        with open(node.place.path, "rb") as stream:
            head = b"" if is_code(node.name) else stream.read(4)
    except OSError:
        head = b""  # Reading it in earnest will give the cause.
    return is_zip(node.name, head)


def _zipped_downloads(
    path: Path, nodes: list[Node], site: str | None, ignore: frozenset[str]
) -> list[Download]:
    """Read sites' zips as the class, if no other work lies beside them."""
    work = list(filter(may_be_work, nodes))
    if not work or sum(node.size for node in work if node.place.inside) > TOTAL_BYTES:
        return []
    downloads = [Download([], [node for node in nodes if not may_be_work(node)])]
    for node in work:
        if node.kind != "file" or not is_zip(node.name) or is_one_students(node.name):
            return []
        try:
            root = open_class(node)
            download = _read_class(path / node.name, _levels_of(root, ignore), site)
        except (GraderError, BadZip):
            return []  # Reading it as a submission will give the cause.
        came_from = {attempt.student.site for attempt in download.attempts}
        if len({attempt.key for attempt in download.attempts}) < 2 or came_from & {
            None,
            "repositories",
        }:
            return []
        downloads += [download, Download([], [*root.outside])]
    return downloads


def _levels_of(root: Node, ignore: frozenset[str]) -> list[Inventory]:
    """Return what `root` holds, then what each folder that only wraps the rest holds."""
    levels = [_inventory(root, ignore)]
    if root.trouble:
        raise root.trouble
    while len(levels) <= _WRAPPERS and len(levels[-1].nodes) == 1:
        (only,) = levels[-1].nodes
        if only.kind != "folder" or is_one_students(only.name):
            break
        levels.append(_inventory(only, ignore))
    return levels


def _inventory(folder: Node, ignore: frozenset[str]) -> Inventory:
    """List what in a class's folder may be somebody's work."""
    nodes = [node for node in folder.children(ignore) if not _is_furniture(node, ignore)]
    ignored = (node for node in folder.everything.values() if node.place.path in ignore)
    return Inventory(folder.name, nodes, tuple(ignored))


def _is_furniture(node: Node, ignore: frozenset[str]) -> bool:
    holds_ignored = any(child.place.path in ignore for child in node.everything.values())
    emptied = (holds_ignored or node.is_environment) and not node.children(ignore)
    return emptied or node.is_results


def _read_class(path: Path, levels: list[Inventory], site: str | None) -> Download:
    if site != "plain":
        for level in levels:
            # Any folder would pass for a clone, or for a student in nbgrader's tree.
            named = site if level is levels[-1] else None
            download = read_site(str(path), level, named)
            if download and site in (None, download.attempts[0].student.site, named):
                return download
        if site:
            raise not_from(str(path), site)
    return _read_plain(path, levels)


def _read_plain(path: Path, levels: list[Inventory]) -> Download:
    """Read a class that came from no site, looking inside folders that only wrap it.

    Zipping a class puts a folder round it, and unzipping can put another of the same name.
    """
    top = levels[0]
    zipped = bool(top.nodes and top.nodes[0].place.inside)
    own_name = split_extension(top.folder)[0] if zipped else top.folder
    depth = 0
    while depth + 1 < len(levels) and levels[depth + 1].folder.casefold() == own_name.casefold():
        depth += 1
    if zipped and len(levels[-1].nodes) > 1:
        depth = len(levels) - 1
    folder, nodes, _ = levels[depth]
    notices = []
    if depth:
        notices.append(
            f"{path}: everything is in the folder {folder}, so each thing in that was taken as "
            "one submission."
        )
    elif len(nodes) == 1 and (len(levels[-1].nodes) > 1 or is_zip(nodes[0].name)):
        notices.append(
            f"{path}: was graded as the work of one student, {nodes[0].name}. If that folder or "
            "zip holds a whole class instead, give its own path."
        )
    attempts = [folders.plain_attempt(node, folder) for node in nodes]
    return Download(attempts, [], notices=tuple(notices))


def _read_singles(nodes: list[Node], site: str | None) -> Download:
    """Read submissions that were named one by one, under the ids that their sites give."""
    label = nodes[0].name if len(nodes) == 1 else f"{nodes[0].name} and the others"
    download = None if site == "plain" else read_site(label, Inventory("", nodes), site)
    if download is None and site and site != "plain":
        raise not_from(label, site)
    download = download or Download([], nodes)
    others = [
        folders.plain_attempt(node, Path(node.place.path).parent.name) for node in download.strays
    ]
    return download._replace(attempts=download.attempts + others, strays=[])
