"""This module compares the lines of two panels."""

import math
from bisect import bisect_left

from grader.channels.figures.ink import InkMeasure, TooIntricate, strokes_of
from grader.channels.figures.model import Panel, Place
from grader.channels.figures.rulers import Rulers
from grader.channels.figures.wording import FigureDifference, ordinal, two_numbers
from grader.common.text import count

Run = list[Place]

# In pixels, on a plot that is 400 wide and high.
_SAME_INK = 0.002
_UNSEEN = 1.0
_SLIGHT = 12.0
# With fewer points, a line is taken for data; with more, it may be a sampled curve.
_POINTS_IN_A_CURVE = 20
_MOST_PAIRS_TRIED = 250_000
_GIST = "a line has other numbers"


def runs_of(panel: Panel) -> list[Run]:
    return [run for series in panel.of_kind("line") for run in series.runs]


def compare_lines(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    all_ours, all_theirs = runs_of(wanted), runs_of(drawn)
    ours = _unmatched(all_ours, all_theirs, rulers)
    theirs = _unmatched(all_theirs, all_ours, rulers)
    if not ours and not theirs:
        return None
    if _gap(all_ours, all_theirs, rulers, _SAME_INK, _SAME_INK) == 0:
        return None
    numbers = f"has {count(len(all_theirs), 'line')}, and should have {len(all_ours):,}"
    if not ours:
        if all(_is_straight(run, rulers) for run in theirs):
            return FigureDifference("the plot also has a straight line of its own", waits=True)
        return FigureDifference("the plot has a line too many", f"the plot {numbers}")
    if not theirs:
        return FigureDifference("a line is missing", f"the plot {numbers}")
    doubts = []
    for our_run in ours[:_POINTS_IN_A_CURVE]:
        their_run = min(theirs, key=lambda run: _unlikeness(our_run, run, rulers))
        index = all_theirs.index(their_run)
        name = f"the {ordinal(index)} line" if len(all_theirs) > 1 else "the line"
        difference = _compare_curves(our_run, their_run, name, rulers)
        if difference and not difference.waits:
            return difference
        doubts.append(difference)
    if len(ours) != len(theirs) or len(ours) > _POINTS_IN_A_CURVE:
        doubts.append(FigureDifference("the plot has other lines", f"the plot {numbers}", True))
    return next(filter(None, doubts), None)


def _unmatched(runs: list[Run], others: list[Run], rulers: Rulers) -> list[Run]:
    """Return the lines whose points no line among `others` has."""
    exact = {tuple(run) for run in others}
    doubtful = [run for run in runs if tuple(run) not in exact]
    if len(doubtful) * len(others) > _MOST_PAIRS_TRIED:
        return doubtful
    return [run for run in doubtful if not any(_same(run, other, rulers) for other in others)]


def _same(ours: Run, theirs: Run, rulers: Rulers) -> bool:
    return len(ours) == len(theirs) and (
        all(map(rulers.same, ours, theirs)) or all(map(rulers.same, ours, reversed(theirs)))
    )


def _gap(ours: list[Run], theirs: list[Run], rulers: Rulers, unseen: float, far: float) -> float:
    """Return the greatest distance in pixels between the two sets of lines."""
    if abs(_reach(ours, rulers) - _reach(theirs, rulers)) > 4 * far:
        return math.inf
    our_ink, their_ink = (
        strokes_of([(rulers.x.pixels(x), rulers.y.pixels(y)) for x, y in run] for run in runs)
        for runs in (ours, theirs)
    )
    measure = InkMeasure(unseen, far)
    try:
        missing = measure.stray(our_ink, their_ink).distance
        return (
            missing if missing > far else max(missing, measure.stray(their_ink, our_ink).distance)
        )
    except TooIntricate:
        return math.inf


def _reach(runs: list[Run], rulers: Rulers) -> float:
    """Return the sum of the extremes, which tells most unlike lines apart at little cost."""
    xs, ys = zip(*(place for run in runs for place in run), strict=True) if runs else ([0.0], [0.0])
    return sum(rulers.x.pixels(end(xs)) + rulers.y.pixels(end(ys)) for end in (min, max))


def _is_straight(run: Run, rulers: Rulers) -> bool:
    return _gap([run], [[min(run), max(run)]], rulers, _UNSEEN, _UNSEEN) == 0


def _unlikeness(ours: Run, theirs: Run, rulers: Rulers) -> float:
    """Return a rough distance between two lines, judged by their ends and their middles."""

    def landmarks(run: Run) -> list[float]:
        places = (run[0], run[len(run) // 2], run[-1])
        return [
            side for x, y in sorted(places) for side in (rulers.x.pixels(x), rulers.y.pixels(y))
        ]

    return math.dist(landmarks(ours), landmarks(theirs))


def _compare_curves(ours: Run, theirs: Run, name: str, rulers: Rulers) -> FigureDifference | None:
    """Compare two lines that do not have the same points. They may still be the same curve."""
    if (ours[0] < ours[-1]) != (theirs[0] < theirs[-1]):
        theirs = theirs[::-1]
    is_curve = max(len(ours), len(theirs)) >= _POINTS_IN_A_CURVE
    if is_curve and _same(ours, [(x + ours[0][0] - theirs[0][0], y) for x, y in theirs], rulers):
        if {ours[0][0], theirs[0][0]} == {0, 1}:
            gist = f"{name} has the right heights, but counts from {theirs[0][0]:.0f} along x"
            return FigureDifference(gist, waits=True)
    elif is_curve and _is_sampled_otherwise(ours, theirs, rulers):
        gap = _gap([ours], [theirs], rulers, _UNSEEN, _SLIGHT)
        if gap == 0:
            return None
        if gap < math.inf or _agree_where_both_are(ours, theirs, rulers):
            return FigureDifference(f"{name} may be the right curve, at other x", waits=True)
    return FigureDifference(_GIST, _first_wrong_point(ours, theirs, name, rulers))


def _is_sampled_otherwise(ours: Run, theirs: Run, rulers: Rulers) -> bool:
    """Return whether the x differ by more than some points being left off an end."""
    fewer, more = sorted(([x for x, _ in ours], [x for x, _ in theirs]), key=len)
    start = next((index for index, x in enumerate(more) if rulers.x.same(x, fewer[0])), len(more))
    stretch = more[start : start + len(fewer)]
    return len(stretch) < len(fewer) or not all(map(rulers.x.same, stretch, fewer))


def _agree_where_both_are(ours: Run, theirs: Run, rulers: Rulers) -> bool:
    """Return whether two curves have the same heights over the stretch of x that they share."""
    sparse, dense = sorted((sorted(ours), sorted(theirs)), key=_density)
    shared = [(x, y) for x, y in sparse if dense[0][0] < x <= dense[-1][0]]
    for x, y in shared:
        index = bisect_left(dense, (x, -math.inf))
        (left, before), (right, after) = dense[index - 1], dense[index]
        height = before + (after - before) * (x - left) / (right - left)
        if abs(rulers.y.pixels(height) - rulers.y.pixels(y)) > 2 * _UNSEEN:
            return False
    return len(shared) > 1


def _density(run: Run) -> float:
    return len(run) / (run[-1][0] - run[0][0] or 1)


def _first_wrong_point(ours: Run, theirs: Run, name: str, rulers: Rulers) -> str:
    if len(ours) == len(theirs) and _same(sorted(ours), sorted(theirs), rulers):
        return f"{name} has the right points, but joins them in another order"
    for index, (wanted, drawn) in enumerate(zip(ours, theirs, strict=False)):
        if rulers.same(wanted, drawn):
            continue
        if rulers.x.same(wanted[0], drawn[0]) and not rulers.y.axis.names:
            height, right_height = two_numbers(drawn[1], wanted[1])
            where = rulers.x.text(wanted[0])
            return f"at x = {where}, {name} is at {height}, and should be at {right_height}"
        point = f"the {ordinal(index)} point of {name}"
        return f"{point} is {rulers.text(drawn)}, and should be {rulers.text(wanted)}"
    return f"{name} ends at {rulers.text(theirs[-1])}, and should end at {rulers.text(ours[-1])}"
