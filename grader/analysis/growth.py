"""This module fits the usual classes of growth to counted steps."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from operator import mul
from typing import NamedTuple

from grader.analysis.bounds import (
    CONSTANT,
    FACTORIAL,
    LINEAR,
    LINEARITHMIC,
    LOGARITHMIC,
    QUADRATIC,
    ROOT,
    Bound,
)
from grader.analysis.traces import Traces, trace
from grader.common.program import Program
from grader.fixtures import Fixtures
from grader.sandbox.job import Run

Point = tuple[int, int]
Term = Callable[[float], float]

_FEWEST_POINTS = 5
_SMALLEST_SIZE = 4
_LOWEST_TOP = 12
# Each class with its lower terms, which matter at small sizes. Those in one row compete.
_MODELS: tuple[dict[Bound, tuple[Term, ...]], ...] = (
    {LINEAR: (float,)},
    {LINEARITHMIC: (float, lambda n: n * math.log(n)), QUADRATIC: (float, lambda n: n**2)},
    {
        Bound(power=3): (float, lambda n: n**2, lambda n: n**3),
        Bound(power=4): (float, lambda n: n**2, lambda n: n**3, lambda n: n**4),
    },
)
# For noisy counts: the slopes on log-log axes that each class may show.
_SLOPES = {
    LINEAR: (0.85, 1.09),
    LINEARITHMIC: (1.16, 1.36),
    QUADRATIC: (1.75, 2.15),
    Bound(power=3): (2.7, 3.15),
}


class Growth(NamedTuple):
    """`Growth` says how a function's work grows.

    `bound` is spelt like "O(n)", or is None if no class fits. `points` are (n, steps).
    """

    bound: str | None
    points: tuple[Point, ...]


def measure_growth(program: Program, fixtures: Fixtures, run: Run) -> Growth:
    """Trace a program at each of the question's sizes, and fit a class to its steps."""
    if not fixtures.sizes:
        return Growth(None, ())
    points = points_of(trace(program, fixtures, (), run))
    bound = fit(points)
    return Growth(str(bound) if bound else None, points)


def points_of(traces: Traces) -> tuple[Point, ...]:
    """Return each size at which the call finished, with its number of steps."""
    return tuple((n, call.steps) for n, call in traces.ladder.items() if call.finished)


def fit(points: Sequence[Point]) -> Bound | None:
    """Return the class that fits the worst case so far at each n, or None if the fit is poor."""
    if len(points) < _FEWEST_POINTS:
        return None
    worst = list(zip((n for n, _ in points), accumulate((s for _, s in points), max), strict=True))
    if bound := _fit_exponential(worst, clearly=True):
        return bound
    top = worst[-1][0]
    usable = [point for point in worst if point[0] >= _SMALLEST_SIZE]
    if top < _LOWEST_TOP or len(usable) < _FEWEST_POINTS or _falls_away(points):
        return None
    upper = [point for point in usable if point[0] * 16 >= top]
    return (
        _fit_sublinear(usable)
        or _fit_polynomial(upper)
        or _fit_by_slope(upper)
        or _fit_exponential(points, clearly=False)
    )


def _falls_away(points: Sequence[Point]) -> bool:
    """Return whether large inputs take far less work than small ones, so that no class fits."""
    small = (steps for n, steps in points if 3 * n <= points[-1][0])
    large = (steps for n, steps in points[-3:] if 3 * n > points[-1][0])
    return max(small, default=0) > 2 * max(large) + 100


def _fit_exponential(points: Sequence[Point], clearly: bool) -> Bound | None:
    """Fit an exponential or n!, if one fits.

    Uneven counts blur the difference from a power, so the fit need not hold `clearly` once no power
    fits.
    """
    upper = [point for point in points if point[0] * (3.5 if clearly else 6) >= points[-1][0]]
    if len(upper) < 4 or upper[-1][1] < 25 * upper[0][1]:
        return None
    sizes, logs = [float(n) for n, _ in upper], [math.log(steps) for _, steps in upper]
    rate, misses = _fit_line(sizes, logs)
    power, power_misses = _log_slope(upper)
    share = 0.5 if clearly or power < 2.5 else 1
    if (
        _sum_of_squares(misses) > share * _sum_of_squares(power_misses)
        or max(map(abs, misses)) > 0.7
    ):
        return None
    ratios = [(n, after / before) for (m, before), (n, after) in pairwise(upper) if n == m + 1]
    if len(ratios) >= 3 and all(abs(ratio / n - 1) < 0.3 for n, ratio in ratios[-3:]):
        (_, first), *_, (_, last) = ratios
        if last > first + 1.5:
            return FACTORIAL
    if len(upper) >= 8 and max(map(abs, misses)) < 0.25:
        # Lower terms flatten the start of a smooth curve.
        rate, _ = _fit_line(sizes[-5:], logs[-5:])
    return Bound(base=max(1.1, round(math.exp(rate), 1)))


def _fit_sublinear(points: Sequence[Point]) -> Bound | None:
    """Fit a class below O(n), by comparing the rise in the two halves of the range."""
    (low, first), (top, last) = points[0], points[-1]
    middle, between = min(points[1:-1], key=lambda point: abs(math.log(point[0] ** 2 / low / top)))
    if last - between <= 0.02 * last and last - between <= 2:
        return CONSTANT if top >= 3 * middle else None
    expected = math.log(top / middle) / math.log(middle / low)
    if between == first or top < 16 * low:
        return None
    ratio = (last - between) / (between - first) / expected
    if 1.9 < ratio < 4.5 and _misfit(points, (math.sqrt,)) <= (3 if ratio > 2.4 else 1):
        return ROOT
    return LOGARITHMIC if ratio < 2.2 else None


def _fit_polynomial(points: Sequence[Point]) -> Bound | None:
    """Fit a power of n or n log n, preferring the lower class."""
    for models in _MODELS:
        misfits = {
            bound: _misfit(points, terms)
            for bound, terms in models.items()
            if len(points) >= len(terms) + 3
        }
        fitting = [bound for bound, misfit in misfits.items() if misfit <= 1]
        if fitting:
            # The higher class has to earn its place: a wrong one would count against a student.
            low, high = fitting[0], fitting[-1]
            best = high if 4 * misfits[high] < misfits[low] else low
            exact = best == LINEAR or 10 * misfits[best] < _misfit(points, (float,))
            steep = exact or _log_slope(points)[0] > 1.12
            return best if steep and _bends_like(points, best) else None
    return None


def _bends_like(points: Sequence[Point], bound: Bound) -> bool:
    """Return whether the curve steepens as its class does.

    With enough terms, even noise would fit.
    """
    (n0, s0), (n1, s1), (n2, s2) = points[0], points[len(points) // 2], points[-1]
    early, late = (s1 - s0) / (n1 - n0), (s2 - s1) / (n2 - n1)
    if bound == LINEAR:
        return late > 0
    return late > 1.1 * early * math.pow(n2 / n1, max(0, bound.power - 2))


def _fit_by_slope(points: Sequence[Point]) -> Bound | None:
    """Choose a class for noisy counts, by their slope on logarithmic axes."""
    upper = [point for point in points if point[0] * 10 >= points[-1][0]]
    if len(upper) < _FEWEST_POINTS:
        return None
    slope, misses = _log_slope(upper)
    if max(map(abs, misses)) > 0.25:
        return None
    return next((bound for bound, (low, high) in _SLOPES.items() if low <= slope <= high), None)


def _log_slope(points: Sequence[Point]) -> tuple[float, list[float]]:
    return _fit_line([math.log(n) for n, _ in points], [math.log(steps) for _, steps in points])


def _misfit(points: Sequence[Point], terms: Sequence[Term]) -> float:
    """Return the worst miss of the best fit, where 1 is a miss of 1% and of a step or two in n."""
    allowed = [steps * (0.01 + 1.5 / n) for n, steps in points]
    sizes = [n for n, _ in points]
    columns = [[1.0] * len(points), *([term(n) for n in sizes] for term in terms)]
    values, *columns = (
        [value / room for value, room in zip(column, allowed, strict=True)]
        for column in ([float(steps) for _, steps in points], *columns)
    )
    # Least squares by Gram-Schmidt: what is left of the values is the misses.
    while columns:
        axis = columns.pop(0)
        values, *columns = (_without_component(column, axis) for column in (values, *columns))
    return max(map(abs, values))


def _without_component(column: list[float], axis: list[float]) -> list[float]:
    """Return a vector without its component along `axis`."""
    share = sum(map(mul, column, axis)) / (_sum_of_squares(axis) or 1)
    return [value - share * along for value, along in zip(column, axis, strict=True)]


def _fit_line(xs: list[float], ys: list[float]) -> tuple[float, list[float]]:
    """Return the slope of the best straight line, and how far it misses each point."""
    xs, ys = (_without_component(values, [1.0] * len(values)) for values in (xs, ys))
    return sum(map(mul, xs, ys)) / _sum_of_squares(xs), _without_component(ys, xs)


def _sum_of_squares(values: list[float]) -> float:
    return math.fsum(map(mul, values, values))
