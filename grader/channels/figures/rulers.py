"""This module decides when two numbers in a plot are the same."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from grader.channels.figures.model import Axis, AxisName, Panel, Place
from grader.channels.figures.wording import value_text

# Plots are often made from 32-bit numbers, which hold about seven digits.
_DIGITS = 1e-6
_MOST_OF_THE_SPAN = 1e-4
_RESIDUE = 1e-12
_PIXELS = 400


@dataclass(frozen=True)
class Leeway:
    """A `Leeway` is a tolerance beyond the usual one, such as the rubric's."""

    absolute: float = 0
    relative: float = 0


@dataclass(frozen=True)
class Ruler:
    """A `Ruler` measures one axis, on which the reference's numbers run from `low` to `high`."""

    axis: Axis
    low: float
    high: float
    leeway: Leeway

    @classmethod
    def over(cls, values: Collection[float], axis: Axis, leeway: Leeway) -> "Ruler":
        if axis.scale == "log":
            values = [value for value in values if value > 0]
        return cls(axis, min(values, default=0), max(values, default=0), leeway)

    @property
    def span(self) -> float:
        return self.high - self.low or abs(self.high) or 1

    def margin(self, wanted: float) -> float:
        """Return how far a number may lie from `wanted` and still count as the same."""
        usual = min(_DIGITS * abs(wanted), _MOST_OF_THE_SPAN * self.span)
        residue = 0 if self.axis.scale == "log" else _RESIDUE * self.span
        return max(usual + residue, self.leeway.absolute, self.leeway.relative * abs(wanted))

    def same(self, wanted: float, drawn: float) -> bool:
        return wanted == drawn or abs(wanted - drawn) <= self.margin(wanted)

    def pixels(self, value: float) -> float:
        """Return where the value would lie on a plot of an ordinary size."""
        if self.axis.scale == "log" and 0 < self.low < self.high and value > 0:
            above = math.log(value) - math.log(self.low)
            return _PIXELS * above / (math.log(self.high) - math.log(self.low) or 1)
        return max(-1e6, min(1e6, _PIXELS * (value - self.low) / self.span))

    def text(self, value: float) -> str:
        return value_text(value, self.axis)


@dataclass(frozen=True)
class Rulers:
    """`Rulers` holds a ruler for each axis, and the tolerance that the rubric `stated`."""

    x: Ruler
    y: Ruler
    stated: Leeway

    @classmethod
    def between(cls, wanted: Panel, drawn: Panel, leeway: Leeway) -> "Rulers":
        def ruler(name: AxisName) -> Ruler:
            ours, theirs = wanted.axis(name), drawn.axis(name)
            # pandas puts a month at its first day, where matplotlib has the day that was given.
            period = 0 if ours.period and theirs.period else 0.999 * (ours.period + theirs.period)
            values = wanted.values_on(name)
            # A tolerance is meant for measurements, and not for the years or days that they are of.
            counts_off = name == "x" and all(value % 1 == 0 for value in values)
            stated = Leeway() if ours.dates or ours.names or counts_off else leeway
            axis = Axis(scale=ours.scale, dates=ours.dates, names=theirs.names + ours.names)
            own = Leeway(max(stated.absolute, period), stated.relative)
            return Ruler.over(values, axis, own)

        return cls(ruler("x"), ruler("y"), leeway)

    def same(self, wanted: Place, drawn: Place) -> bool:
        return self.x.same(wanted[0], drawn[0]) and self.y.same(wanted[1], drawn[1])

    def text(self, place: Place) -> str:
        return f"({self.x.text(place[0])}, {self.y.text(place[1])})"

    def first_absent(self, places: Iterable[Place], among: Iterable[Place]) -> Place | None:
        """Return the leftmost of `places` that is not `among` the others."""
        others = set(among)
        doubtful = sorted(set(places) - others)
        heights_at = defaultdict(list)
        for x, y in sorted(others) if doubtful else ():
            heights_at[x].append(y)
        xs = list(heights_at)
        for x, y in doubtful:
            wide, high = self.x.margin(x), self.y.margin(y)
            near = range(bisect_left(xs, x - wide), bisect_right(xs, x + wide))
            stacks = (heights_at[xs[index]] for index in near)
            if not any(bisect_left(ys, y - high) < bisect_right(ys, y + high) for ys in stacks):
                return x, y
        return None
