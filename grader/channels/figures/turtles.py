"""This module compares two turtles' drawings by their ink."""

import cmath
import math
from collections.abc import Iterator
from itertools import islice, pairwise

from grader.channels.figures.ink import FarthestPoint, InkMeasure, Stroke, TooIntricate, strokes_of
from grader.channels.figures.model import Panel, Place
from grader.channels.figures.wording import FigureDifference, number_text

# In pixels. Corners rounded to whole pixels are the same ink, and so is a circle of other steps.
_UNSEEN = 0.75
_SLIGHT = 3.0
_SLIGHT_SHARE_OF_A_CURVE = 0.03
_STROKES_IN_A_CURVE = 12
_GENTLE_TURN = math.radians(20.1)
_DIRECTIONS = 90
_MOST_FITS = 48


def compare_ink(wanted: Panel, drawn: Panel) -> FigureDifference | None:
    ours, theirs = ink_of(wanted), ink_of(drawn)
    if not ours:
        return None
    if not theirs:
        return FigureDifference("the turtle drew no lines")
    try:
        difference = _compare_strokes(ours, theirs)
        if difference and difference.waits and _is_the_same_curve(wanted, drawn):
            difference = None
    except TooIntricate:
        gist = "the drawing differs from the expected one in too many strokes to compare"
        return FigureDifference(gist, waits=True)
    if difference is None and wanted.of_kind("fill") and not drawn.of_kind("fill"):
        return FigureDifference("the lines are right, but nothing is filled in", waits=True)
    return difference


def ink_of(panel: Panel) -> set[Stroke]:
    """Return a turtle's strokes, with the outlines of its fills and a dot for each stamp."""
    runs = [run for series in panel.of_kind("stroke") for run in series.runs]
    runs += [run + run[:1] for series in panel.of_kind("fill") for run in series.runs]
    for series in panel.of_kind("stamp"):
        # Its shape is a matter of style, so it counts as a dot where the turtle stood.
        runs += [run[:1] for run in series.runs]
    return strokes_of(runs)


def _compare_strokes(ours: set[Stroke], theirs: set[Stroke]) -> FigureDifference | None:
    measure = InkMeasure(_UNSEEN, _slight_distance(ours))
    missing, extra = measure.stray(ours, theirs), measure.stray(theirs, ours)
    if not missing.distance and not extra.distance:
        return None
    if max(missing.distance, extra.distance) < math.inf:
        return FigureDifference(
            "the drawing is within a few pixels of the expected one", waits=True
        )
    our_size, their_size = math.dist(*_widest(ours)[0]), math.dist(*_widest(theirs)[0])
    if our_size and their_size and _has_the_same_shape(ours, theirs, measure):
        if abs(our_size - their_size) <= _slight_distance(ours):
            gist = "the drawing has the right shape and size, but is moved, turned or mirrored"
            return FigureDifference(gist, waits=True)
        gist = "the drawing has the right shape, but not the right size"
        sizes = f"it is {their_size:.0f} across, and should be {our_size:.0f}"
        return FigureDifference(gist, f"{gist}: {sizes}")
    if missing.distance == math.inf:
        gist = "a part of the drawing is missing"
        return FigureDifference(gist, f"{gist}: there should be ink at {_where(missing)}")
    gist = "the drawing has a line too many"
    return FigureDifference(gist, f"{gist}: there should be no ink at {_where(extra)}")


def _is_the_same_curve(wanted: Panel, drawn: Panel) -> bool:
    """Return whether two curves differ only by the length of their steps.

    A curve that starts with a step forward lies half a step from one that starts with a turn.
    """
    steps = _step_of_a_curve(wanted), _step_of_a_curve(drawn)
    ours, theirs = ink_of(wanted), ink_of(drawn)
    sizes = math.dist(*_widest(ours)[0]), math.dist(*_widest(theirs)[0])
    if not all(steps) or abs(sizes[0] - sizes[1]) > 2 * _UNSEEN:
        return False
    reach = _UNSEEN + max(steps) / 2
    measure = InkMeasure(reach, reach)
    return not measure.stray(ours, theirs).distance and not measure.stray(theirs, ours).distance


def _step_of_a_curve(panel: Panel) -> float:
    """Return the usual length of a step, or 0 unless most steps end in a gentle turn."""
    gentle, corners = [], 0
    for run in (run for series in panel.of_kind("stroke") for run in series.runs):
        moves = [complex(*end) - complex(*start) for start, end in pairwise(run) if start != end]
        corners += len(moves[1:])
        turns = ((abs(move), abs(cmath.phase(after / move))) for move, after in pairwise(moves))
        gentle += [length for length, turn in turns if 1e-6 < turn < _GENTLE_TURN]
    is_curve = len(gentle) >= max(_STROKES_IN_A_CURVE, corners / 2)
    return sorted(gentle)[len(gentle) // 2] if is_curve else 0


def _slight_distance(strokes: set[Stroke]) -> float:
    """Return how far apart two drawings may lie and still count as near.

    A curve that is made of other steps starts off a little to one side.
    """
    size = math.dist(*_widest(strokes)[0])
    is_curved = len(strokes) >= _STROKES_IN_A_CURVE
    return max(_SLIGHT, size * _SLIGHT_SHARE_OF_A_CURVE if is_curved else 0)


def _where(stray: FarthestPoint) -> str:
    return "({}, {})".format(*(number_text(round(side)) for side in stray.place))


def _widest(strokes: set[Stroke]) -> list[Stroke]:
    """Return the pairs of places that lie farthest apart, or nearly so, the widest first."""
    places = sorted({place for stroke in strokes for place in stroke})
    pairs = set()
    for turn in range(_DIRECTIONS):
        right, up = math.cos(math.pi * turn / _DIRECTIONS), math.sin(math.pi * turn / _DIRECTIONS)
        reach = [x * right + y * up for x, y in places]
        first, last = places[reach.index(min(reach))], places[reach.index(max(reach))]
        pairs.add((min(first, last), max(first, last)))
    ordered = sorted(pairs, key=lambda pair: (-math.dist(*pair), pair))
    return [pair for pair in ordered if math.dist(*pair) >= 0.99 * math.dist(*ordered[0])]


def _has_the_same_shape(ours: set[Stroke], theirs: set[Stroke], measure: InkMeasure) -> bool:
    """Return whether one drawing can be moved, turned, mirrored and scaled onto the other."""
    try:
        return any(
            measure.stray(fitted, ours).distance < math.inf
            and measure.stray(ours, fitted).distance < math.inf
            for fitted in islice(_fits(theirs, _widest(ours)[0]), _MOST_FITS)
        )
    except TooIntricate:
        return False


def _fits(strokes: set[Stroke], target: Stroke) -> Iterator[set[Stroke]]:
    """Yield the drawing moved, turned, mirrored and scaled so that a widest pair is on `target`."""
    origin, end = (complex(*place) for place in target)
    for pair in _widest(strokes):
        for first, last in (pair, pair[::-1]):
            for up in (1, -1):
                start = complex(first[0], up * first[1])
                turn = (end - origin) / (complex(last[0], up * last[1]) - start)
                runs: list[list[Place]] = []
                for stroke in strokes:
                    moved = (origin + turn * (complex(x, up * y) - start) for x, y in stroke)
                    runs.append([(place.real, place.imag) for place in moved])
                yield strokes_of(runs)
