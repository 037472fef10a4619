"""This module serves the panel that starts a search, and says if its findings are old."""

from dataclasses import dataclass

from flask import Blueprint, Response, abort, jsonify

from grader.results.searches import changed_since, last_search
from grader.review.context import sitting, snapshot
from grader.review.searcher import SearchProgress

routes = Blueprint("searches", __name__, url_prefix="/search/<any(fixes, audit, similar):command>")


@dataclass(frozen=True)
class SearchStatus:
    """This says whether a search is running, and whether its findings are out of date.

    `changed` counts the students whom the last search did not see as they now are.

    It is None if no search is known to have reached its end.
    """

    command: str
    progress: SearchProgress
    has_begun: bool
    changed: int | None

    @property
    def is_current(self) -> bool:
        return self.changed == 0 and not self.progress.running


def search_status(command: str) -> SearchStatus:
    # Read first: a search that ended after the class was read must still be shown as running.
    progress = sitting().searcher.progress(command)
    now = snapshot()
    search, changed = last_search(now.folder, command), None
    if search:
        records = (row.record for row in now.rows.values())
        changed = len(changed_since(search, command, records, now.folder.info.questions))
    has_begun = bool(search) or (now.folder.work / command).exists()
    return SearchStatus(command, progress, has_begun, changed)


@routes.post("")
def start(command: str) -> Response:
    folder = snapshot().folder
    if folder.pack:
        abort(404, "A pack is part of a class, so it cannot be searched.")
    sitting().searcher.start(command, folder, sitting().allow_unconfined)
    return jsonify(message="")


@routes.post("/stop")
def stop(command: str) -> Response:
    if sitting().searcher.progress(command).running:
        sitting().searcher.close()
    return jsonify(message="")


@routes.get("")
def progress(command: str) -> Response:
    found = sitting().searcher.progress(command)
    return jsonify(running=found.running, done=found.done, total=found.total)
