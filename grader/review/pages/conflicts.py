"""This page settles marks on which two markers differ, or whose student or criterion is gone."""

from flask import Blueprint, Response, render_template, request

from grader.common.files import digest
from grader.results.marks import strays
from grader.results.marks.marker import OutOfDate
from grader.results.marks.merge import disputes, resolve
from grader.review.classroom import key_of
from grader.review.context import marker, saved, snapshot

routes = Blueprint("conflicts", __name__, url_prefix="/conflicts")
_GONE = "This has changed since you opened the page. Reload to see it."


@routes.get("")
def page() -> str:
    now = snapshot()
    astray = [
        (stray, digest(str(stray)), len(keys), _destinations(stray))
        for stray, keys in now.strays.items()
    ]
    return render_template("conflicts.html", conflicts=disputes(now.sheet), strays=astray)


@routes.post("/<int:version>")
def settle(version: int) -> Response:
    shown = (version, request.form.get("ours", type=int))
    for dispute in disputes(snapshot().sheet):
        if (dispute.change.version, dispute.ours.version if dispute.ours else 0) == shown:
            action = resolve(marker(), [dispute], request.form["keep"] == "theirs")
            return saved(action, "Conflict settled.")
    raise OutOfDate(_GONE)


@routes.post("/strays/<tag>")
def rehome(tag: str) -> Response:
    stray = next((stray for stray in snapshot().strays if digest(str(stray)) == tag), None)
    if stray is None:
        raise OutOfDate(_GONE)
    if "aside" in request.form:
        return saved(marker().set_aside(stray), "Set aside. The history keeps them.")
    to = {key_of(name): name for name in _destinations(stray)}.get(request.form["to"])
    if to is None:
        raise OutOfDate("Choose where the marks should go.")
    return saved(marker().move(stray, to), "Marks moved.")


def _destinations(stray: strays.Stray) -> list[str]:
    if stray.what == "student":
        return [row.id for row in snapshot().rows.values()]
    return strays.destinations(snapshot().sheet, stray)
