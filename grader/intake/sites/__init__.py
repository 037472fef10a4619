"""This package tells which site a download came from.

Each site's module has a `read` for its layout.
"""

from collections.abc import Callable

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
    repositories,
)

# Where two fit equally well, the earlier has the more telling names.
_READERS: dict[str, tuple[str, Callable[[Inventory], Download]]] = {
    "moodle": ("a Moodle download", moodle.read),
    "blackboard": ("a Blackboard download", blackboard.read),
    "brightspace": ("a Brightspace download", brightspace.read),
    "gradescope": ("a Gradescope export", gradescope.read),
    "canvas": ("a Canvas download", canvas.read),
    "nbgrader": ("an nbgrader tree", folders.read_nbgrader),
    "repositories": ("a folder of repositories", repositories.read),
}


def read_site(label: str, level: Inventory, site: str | None) -> Download | None:
    """Read a download as the named site's, or else as that of the site that fits best."""
    if site:
        forced = _READERS[site][1](level)
        return forced if forced.attempts else None
    found = {name: read(level) for name, (_, read) in _READERS.items()}
    fitting = [name for name, download in found.items() if _fits(name, download)]
    if not fitting:
        return None
    best = max(fitting, key=lambda name: found[name].evidence)
    download = found[best]
    students = len({attempt.key or attempt.student.id for attempt in download.attempts})
    notice = f"{label}: read as {_READERS[best][0]}, with {count(students, 'student')}."
    return download._replace(notices=(notice, *download.notices))


def not_from(label: str, site: str) -> GraderError:
    return GraderError(
        f"{label}: nothing in it is laid out as in {_READERS[site][0]}. Give the download as the "
        "site made it, or leave out --site."
    )


def is_one_students(name: str) -> bool:
    """Return whether a site gave this name to one student's folder or zip."""
    upload = canvas.parse(name)
    # A year and a month in a class's name fit Canvas's pattern too.
    from_canvas = upload is not None and upload.file_id > 9999
    return from_canvas or any(site.parse(name) for site in (moodle, blackboard, brightspace))


def _fits(site: str, download: Download) -> bool:
    others = sum(map(folders.may_be_work, download.strays))
    # Ordinary names can fit these two by chance, so a draw is not enough.
    margin = site in ("canvas", "nbgrader")
    return download.evidence >= max(1, others + margin)
