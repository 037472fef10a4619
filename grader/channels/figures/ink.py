"""This module compares lines as ink, in which the strokes' order and direction leave no trace.

Places are in pixels. A stroke of no length is a dot.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from grader.channels.figures.model import Place

Stroke = tuple[Place, Place]

# The work is counted, not timed, so that the same drawings always give the same outcome.
_MOST_STEPS = 2_000_000
_NEIGHBOURS = sorted(((x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)), key=lambda at: at != (0, 0))


class TooIntricate(Exception):
    """The drawings differ in so many strokes that comparing them would take too long."""


@dataclass(frozen=True)
class FarthestPoint:
    """A `FarthestPoint` is the place in one drawing that lies farthest from the other's ink."""

    distance: float = 0
    place: Place = (0, 0)


def strokes_of(runs: Iterable[Sequence[Place]]) -> set[Stroke]:
    """Break lines into their straight strokes, each with its ends in a fixed order."""
    strokes = set()
    for run in runs:
        places = [(round(x, 4), round(y, 4)) for x, y in run]
        for start, end in pairwise(places if len(places) > 1 else places * 2):
            strokes.add((min(start, end), max(start, end)))
    return strokes


class InkMeasure:
    """An `InkMeasure` finds how far one drawing strays from another.

    Distances up to `unseen` count as none, and those over `far` as infinite.
    """

    def __init__(self, unseen: float, far: float) -> None:
        self._unseen, self._far = unseen, far
        self._cell = max(2 * far, 4)
        self._steps = 0

    def stray(self, strokes: set[Stroke], others: set[Stroke]) -> FarthestPoint:
        """Return where `strokes` are farthest from `others`."""
        worst = FarthestPoint()
        own = sorted(strokes - others)
        cells = self._by_cell(others) if own else {}
        nearby: list[Stroke] = []
        for stroke in own:
            for place in self._places_along(stroke, spacing=2):
                # The stroke that was near the last place is most likely near this one too.
                if nearby and _distance(place, nearby[0]) <= self._unseen:
                    continue
                distance, nearby = self._nearest(place, cells)
                if distance > self._far:
                    return FarthestPoint(math.inf, place)
                if distance > max(self._unseen, worst.distance):
                    worst = FarthestPoint(distance, place)
        return worst

    def _nearest(
        self, place: Place, cells: dict[tuple[int, int], list[Stroke]]
    ) -> tuple[float, list[Stroke]]:
        column, row = self._cell_of(place)
        least, nearest = math.inf, []
        for right, up in _NEIGHBOURS:
            for stroke in cells.get((column + right, row + up), ()):
                self._count_steps(1)
                if (distance := _distance(place, stroke)) < least:
                    least, nearest = distance, [stroke]
                    if least <= self._unseen:
                        return least, nearest
        return least, nearest

    def _by_cell(self, strokes: set[Stroke]) -> dict[tuple[int, int], list[Stroke]]:
        """File each stroke under every cell of a grid that it passes through."""
        cells = defaultdict(list)
        for stroke in sorted(strokes):
            for cell in set(map(self._cell_of, self._places_along(stroke, spacing=self._cell / 2))):
                cells[cell].append(stroke)
        return cells

    def _cell_of(self, place: Place) -> tuple[int, int]:
        return int(place[0] // self._cell), int(place[1] // self._cell)

    def _places_along(self, stroke: Stroke, spacing: float) -> Iterator[Place]:
        (x, y), (end_x, end_y) = stroke
        parts = 1 + int(min(math.dist(*stroke) / spacing, _MOST_STEPS))
        self._count_steps(parts)
        for part in range(parts + 1):
            yield x + (end_x - x) * part / parts, y + (end_y - y) * part / parts

    def _count_steps(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooIntricate


def _distance(place: Place, stroke: Stroke) -> float:
    (x, y), (end_x, end_y) = stroke
    run, rise = end_x - x, end_y - y
    squared_length = run * run + rise * rise
    along = ((place[0] - x) * run + (place[1] - y) * rise) / squared_length if squared_length else 0
    along = min(1, max(0, along))
    return math.hypot(place[0] - x - along * run, place[1] - y - along * rise)
