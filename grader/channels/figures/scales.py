"""This module lays out a picture's axes: where a value lies along one, and which ticks it has."""

import math
from dataclasses import dataclass
from datetime import datetime

from grader.channels.figures.model import Axis
from grader.channels.figures.wording import date_of, days_of, number_text

_TICKS = 6
_MOST_NAMES = 25
_MARGIN = 0.05


@dataclass(frozen=True)
class Scale:
    """A `Scale` lays the values from `low` to `high` along the pixels from `start` to `end`."""

    axis: Axis
    low: float
    high: float
    start: float
    end: float

    @classmethod
    def fitting(cls, values: list[float], axis: Axis, start: float, end: float) -> "Scale":
        if axis.scale == "log":
            values = [math.log10(value) for value in values if value > 0]
        low, high = min(values, default=0), max(values, default=1)
        margin = _MARGIN * (high - low) if high - low > 1e-100 else 0.5
        margin = max(margin, 1e-9 * abs(high))
        ends = (end, start) if axis.reversed else (start, end)
        return cls(axis, low - margin, high + margin, *ends)

    def pixel(self, value: float) -> float:
        if self.axis.scale == "log":
            value = math.log10(value) if value > 0 else self.low
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + min(1, max(0, share)) * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        """Return each tick's pixel and text."""
        if self.axis.names:
            ticks = list(self.axis.names[:: math.ceil(len(self.axis.names) / _MOST_NAMES)])
        elif self.axis.scale == "log":
            powers = [power for power in _round_numbers(self.low, self.high) if power % 1 == 0]
            powers = powers or _round_numbers(self.low, self.high)
            ticks = [(10.0**power, f"{10.0**power:.3g}") for power in powers]
        elif self.axis.dates:
            ticks = _date_ticks(self.low, self.high)
        else:
            ticks = [(value, number_text(value)) for value in _round_numbers(self.low, self.high)]
        inside = sorted((self.start, self.end))
        placed = [(self.pixel(value), text) for value, text in ticks]
        return [(pixel, text) for pixel, text in placed if inside[0] < pixel < inside[1]]


def _round_numbers(low: float, high: float) -> list[float]:
    rough = (high - low) / _TICKS
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10, 20) if power * times >= rough)
    return [number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _date_ticks(low: float, high: float) -> list[tuple[float, str]]:
    first, last = date_of(low), date_of(high)
    months = range(12 * first.year + first.month, 12 * last.year + last.month)
    if len(months) < 3:
        form = "%d %b" if high - low > _TICKS else "%d %b %H:%M"
        return [(days, date_of(days).strftime(form)) for days in _round_numbers(low, high)]
    rough = math.ceil(len(months) / _TICKS)
    step = next((step for step in (1, 2, 3, 6) if step >= rough), 12 * math.ceil(rough / 12))
    dates = [datetime(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
    return [(days_of(date), date.strftime("%Y" if step >= 12 else "%b %Y")) for date in dates]
