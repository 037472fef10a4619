"""This module works out the bars and points of a chart. The templates draw them as inline SVG."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from grader.common.text import marks_text

_MOST_BARS = 31
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 346, 12, 166
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class ScoreBand:
    """A band counts the scores from `low` up to, but not including, `high`."""

    low: Decimal
    high: Decimal
    students: int

    @property
    def label(self) -> str:
        return f"{marks_text(self.low)} to under {marks_text(self.high)}"


def histogram(scores: Sequence[Decimal], most: Decimal) -> list[ScoreBand]:
    most = max(most, *scores)  # Bonus marks may pass the maximum.
    widths = (Decimal(step) * 10**power for power in range(12) for step in (1, 2, 5))
    width = next(width for width in widths if most / width < _MOST_BARS)
    counts = Counter(int(score / width) for score in scores)
    return [ScoreBand(n * width, (n + 1) * width, counts[n]) for n in range(int(most / width) + 1)]


@dataclass(frozen=True)
class GrowthPlot:
    """This places the points of a plot of steps against n.

    Both axes are logarithmic, so a power of n is a straight line, and its slope is the exponent.
    """

    student: list[tuple[float, float]]
    reference: list[tuple[float, float]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def growth_plot(
    student: Sequence[Sequence[int]], reference: Sequence[Sequence[int]]
) -> GrowthPlot | None:
    theirs, ours = (
        [(n, steps) for n, steps in points if n > 0 and steps > 0]
        for points in (student, reference)
    )
    sizes = sorted({n for n, _ in theirs + ours})
    if not theirs or len(sizes) < 2:
        return None
    heights = [math.log10(steps) for _, steps in theirs + ours]
    low = math.floor(min(heights))
    high = max(math.ceil(max(heights)), low + 1)

    def across(n: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.log(n / sizes[0], sizes[-1] / sizes[0]), 1)

    def up(power: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (power - low) / (high - low), 1)

    x_ticks: list[tuple[float, str]] = []
    for n in sizes:
        if not x_ticks or across(n) - x_ticks[-1][0] > 40:
            x_ticks.append((across(n), f"{n:,}"))
    powers = range(low, high + 1, math.ceil((high - low) / 5))
    return GrowthPlot(
        [(across(n), up(math.log10(steps))) for n, steps in theirs],
        [(across(n), up(math.log10(steps))) for n, steps in ours],
        x_ticks,
        [(up(power), "10" + str(power).translate(_RAISED)) for power in powers],
    )
