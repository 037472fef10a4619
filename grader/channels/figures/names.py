"""This module renumbers the axes of two panels, so that the same name has the same number.

pandas draws the bars of 2019 and 2020 at 0 and 1, and writes the years under them. pyplot draws
them at 2019 and 2020. A bar goes by what is written under it.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from grader.channels.figures.model import AxisName, Panel, Series
from grader.channels.figures.wording import days_of

AXES: tuple[AxisName, ...] = ("x", "y")
_LARGEST = 1e150


def by_name(wanted: Panel, drawn: Panel) -> tuple[Panel, Panel]:
    """Return both panels with each named place moved to where that name belongs."""
    for axis in AXES:
        places: dict[str, float] = {}
        has_words = any(_has_words(panel, axis) for panel in (wanted, drawn))
        wanted, drawn = (
            _move_to_names(panel, axis, places, has_words) for panel in (wanted, drawn)
        )
    return wanted, drawn


def by_order(panel: Panel, axis: AxisName) -> Panel:
    """Return the panel with its places along this axis numbered from 0, and with no names."""
    snap = _snapping(panel, axis) or (lambda place: place)
    order = sorted(set(map(snap, _places(panel, axis))))
    ranks = {place: float(rank) for rank, place in enumerate(order)}
    moved = _with_places(panel, axis, lambda place: ranks.get(snap(place), place))
    return moved.with_axis(axis, replace(panel.axis(axis), names=(), dates=False, period=0))


def names_in_order(panel: Panel, axis: AxisName) -> list[str]:
    """Return what is written at each place that has data, or "" where nothing is."""
    snap = _snapping(panel, axis) or (lambda place: place)
    names = dict(panel.axis(axis).names)
    return [
        names.get(place, "").casefold() for place in sorted(set(map(snap, _places(panel, axis))))
    ]


def is_word(name: str) -> bool:
    return bool(name) and _as_number(name) is None and _as_date(name) is None


def _has_words(panel: Panel, axis: AxisName) -> bool:
    names = panel.axis(axis).names
    return any(is_word(name) for _, name in names) and _snapping(panel, axis) is not None


def _as_number(name: str) -> float | None:
    with suppress(ValueError):
        number = float(name.replace("−", "-"))
        return number if abs(number) < _LARGEST else None
    return None


def _as_date(name: str) -> float | None:
    with suppress(ValueError):
        return days_of(datetime.fromisoformat(name))
    return None


def _move_to_names(
    panel: Panel, axis: AxisName, places: dict[str, float], has_words: bool
) -> Panel:
    """Return the panel with its data moved to the number, date or word that is written at it.

    `places` gathers the place of each word, and is shared by the two panels.
    """
    old, snap = panel.axis(axis), _snapping(panel, axis)
    if snap is None:
        return panel.with_axis(axis, replace(old, names=()))
    moves, dates = {}, False
    for place, name in old.names:
        number = _as_number(name)
        if has_words:
            # Half-way, so that no name can be taken for a bare number.
            moves[place] = places.setdefault(name.casefold(), len(places) + 0.5)
        elif number is None:
            moves[place], dates = _as_date(name) or 0, True
        else:
            moves[place] = number
    names = tuple((moves[place], name) for place, name in old.names if has_words)
    moved = _with_places(panel, axis, lambda place: moves.get(snap(place), place))
    if not has_words:
        # A bar's width means nothing among the new numbers.
        moved = moved.with_series(
            series.changing([3], lambda width: 0)
            if 3 in series.columns_on(axis) and series.kind == "bars"
            else series
            for series in moved.series
        )
    return moved.with_axis(axis, replace(old, names=names, dates=dates))


def _place_column(series: Series, axis: AxisName) -> tuple[int, ...]:
    columns = series.columns_on(axis)
    if series.kind in ("bars", "boxes"):
        return (0,) if 0 in columns else ()
    return columns


def _places(
    panel: Panel, axis: AxisName, kinds: tuple[str, ...] = ("bars", "boxes", "line", "points")
) -> list[float]:
    return [
        place
        for series in panel.series
        if series.kind in kinds
        for number in _place_column(series, axis)
        for place in series.columns[number]
        if not math.isnan(place)
    ]


def _with_places(panel: Panel, axis: AxisName, move: Callable[[float], float]) -> Panel:
    return panel.with_series(
        series.changing(_place_column(series, axis), move) for series in panel.series
    )


def _snapping(panel: Panel, axis: AxisName) -> Callable[[float], float] | None:
    """Return a function from a place to the named place that it stands at, if all data has one."""
    named = sorted({place for place, _ in panel.axis(axis).names})
    if not named:
        return None
    has_groups = bool(_places(panel, axis, ("bars", "boxes")))
    spacing = min((right - left for left, right in pairwise(named)), default=1)
    # The bars of a group stand side by side around their name.
    reach = 0.5 * spacing if has_groups else 0

    def snap(place: float) -> float:
        index = bisect_left(named, place - reach)
        return named[index] if index < len(named) and named[index] <= place + reach else place

    places = set(_places(panel, axis, ("bars", "boxes")) if has_groups else _places(panel, axis))
    return (
        snap
        if places and set(map(snap, places)) <= set(named) and not _is_crowded(panel, axis, snap)
        else None
    )


def _is_crowded(panel: Panel, axis: AxisName, snap: Callable[[float], float]) -> bool:
    """Return whether the numbers under the bars are a scale, as in a histogram, not names."""
    are_own_numbers = all(_as_number(name) == place for place, name in panel.axis(axis).names)
    columns = [series.columns[0] for series in panel.of_kind("bars") if _place_column(series, axis)]
    return are_own_numbers and any(len(set(map(snap, column))) < len(column) for column in columns)
