"""This page ranks the pairs that `grader similar` found, and shows each side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, render_template, request, url_for

from grader.common.program import Position
from grader.common.record import SIMILAR_CODE
from grader.insight.fingerprints import fingerprint
from grader.results.folder import ResultsFolder
from grader.results.insights import Insights
from grader.review.classroom import StudentRow, key_of
from grader.review.context import row_at, said, snapshot
from grader.review.pages.searches import search_status
from grader.review.render.code import number_lines

routes = Blueprint("similar", __name__)

_PAIRS_A_PAGE = 100


@dataclass(frozen=True)
class Pair:
    """A pair is `row`'s match with another student, of this term or an earlier one.

    `other` is that student's key.
    """

    row: StudentRow
    other: str
    match: dict[str, Any]

    @property
    def keys(self) -> frozenset[str]:
        return frozenset((self.row.key, self.other))

    @property
    def address(self) -> str:
        return url_for("similar.pair", key=self.row.key, other=self.other)


def _pairs_of(row: StudentRow) -> Iterator[Pair]:
    for insight in Insights(snapshot().folder, "similar").standing(row.record).values():
        for match in insight.evidence["matches"]:
            yield Pair(row, key_of(match["term"] + match["other"]), match)


def _ranked() -> list[Pair]:
    """Return each pair once, the strongest first."""
    pairs: dict[frozenset[str], Pair] = {}
    for row in snapshot().flagged(SIMILAR_CODE):
        for pair in _pairs_of(row):
            pairs.setdefault(pair.keys, pair)
    return sorted(
        pairs.values(), key=lambda pair: (-pair.match["weight"], pair.row.key, pair.other)
    )


@routes.get("/similar")
def page() -> str:
    search, pairs = search_status("similar"), _ranked()
    start = max(0, request.args.get("from", 0, type=int))
    end = start + _PAIRS_A_PAGE
    return render_template("similar.html", search=search, pairs=pairs, start=start, end=end)


@routes.get("/similar/<key>/<other>")
def pair(key: str, other: str) -> str:
    row, now, pairs = row_at(key), snapshot(), _ranked()
    asked = next((found for found in _pairs_of(row) if found.other == other), None)
    if asked is None:
        abort(404, "That pair is no longer flagged.")
    match, rank = asked.match, [ranked.keys for ranked in pairs].index(asked.keys)
    folder = ResultsFolder.open(Path(match["term"])) if match["term"] else now.folder
    record = folder.record(match["other"]) or abort(404, "The other submission is gone.")
    # An earlier term's student has no row, but their name must be veiled like anyone's.
    rows = [row, now.rows.get(other) or StudentRow(other, record, row.result, frozenset(), ())]
    prints = [
        fingerprint(now.folder.handed_in(row.id)),
        fingerprint(folder.handed_in(match["other"])),
    ]
    shared = [
        (fragment, number)
        for fragment, number in match["holders"]
        if all(fragment in side.fragments for side in prints)
    ]
    sides = []
    for whose, found in zip(rows, prints, strict=True):
        holders: dict[Position, int] = {}
        for fragment, number in sorted(shared, key=lambda held: -held[1]):
            holders |= dict.fromkeys(found.fragments[fragment], number)
        sides.append(
            (whose, number_lines(found.cells, {}, partial(said, row=whose), ran=True), holders)
        )
    return render_template("pair.html", match=match, sides=sides, pairs=pairs, rank=rank)
