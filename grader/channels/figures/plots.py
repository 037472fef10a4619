"""This module compares one plot with the reference's: its data, how that is shown, and labels."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from grader.channels.figures.bars import bars_of, lies_across
from grader.channels.figures.model import AxisName, Panel, Series
from grader.channels.figures.names import AXES, by_name, by_order, is_word, names_in_order
from grader.channels.figures.rulers import Leeway
from grader.channels.figures.series import compare_series, worst
from grader.channels.figures.wording import FigureDifference, quoted
from grader.common.text import listing

Asked = Literal["data", "labels", "wording"]

_MOST_DECIMALS = 6
# Rounding that moves a point by more than this share of its axis changes the picture.
_SLIGHT_ROUNDING = 0.01
_MOST_NAMED_SERIES = 30


def compare_plot(
    wanted: Panel, drawn: Panel, asked: Asked, leeway: Leeway
) -> FigureDifference | None:
    if lies_across(wanted) != lies_across(drawn) and all(
        panel.of_kind("bars", "boxes") for panel in (wanted, drawn)
    ):
        turned = FigureDifference(
            "the plot shows the right data, but turned on its side", waits=True
        )
        return worst([compare_plot(wanted, _swap_axes(drawn), asked, leeway), turned])
    difference = _compare_data(wanted, drawn, leeway)
    if difference is None:
        difference = _compare_by_legend(wanted, drawn, leeway) or _compare_scales(wanted, drawn)
    elif not difference.waits:
        difference = _reconsider(difference, wanted, drawn, asked, leeway)
    return worst([difference, None if asked == "data" else _compare_labels(wanted, drawn, asked)])


def has_the_same_data(wanted: Panel, drawn: Panel, leeway: Leeway) -> bool:
    return _compare_data(wanted, drawn, leeway) is None


def _compare_data(wanted: Panel, drawn: Panel, leeway: Leeway) -> FigureDifference | None:
    return compare_series(*by_name(wanted, drawn), leeway)


def _is_plausible(wanted: Panel, drawn: Panel, leeway: Leeway) -> bool:
    difference = _compare_data(wanted, drawn, leeway)
    return difference is None or difference.waits


def _reconsider(
    difference: FigureDifference, wanted: Panel, drawn: Panel, asked: Asked, leeway: Leeway
) -> FigureDifference | None:
    """Look for a way in which other numbers may still show the same data."""
    for axis in AXES:
        if any(panel.axis(axis).names or panel.axis(axis).dates for panel in (wanted, drawn)):
            in_order = by_order(wanted, axis), by_order(drawn, axis)
            if has_the_same_data(*in_order, leeway):
                return _compare_names(wanted, drawn, axis, asked, difference)
    for axis in AXES:
        for words, change in _other_scales(wanted, drawn, axis):
            changed = drawn.with_series(
                series.changing(series.columns_on(axis), change) for series in drawn.series
            )
            if has_the_same_data(wanted, changed, leeway):
                return FigureDifference(f"the plot shows the right data, but {words}", waits=True)
    rounding = _rounding(wanted, drawn)
    if rounding and _is_plausible(wanted, drawn, Leeway(absolute=rounding)):
        gist = "the numbers differ only by rounding"
        return FigureDifference(gist, f"{gist}: {difference.sentence}", waits=True)
    if has_the_same_data(wanted, _swap_axes(drawn), leeway):
        return FigureDifference("x and y are swapped")
    return difference


def _compare_names(
    wanted: Panel, drawn: Panel, axis: AxisName, asked: Asked, difference: FigureDifference
) -> FigureDifference | None:
    """Judge data that is right from left to right, but stands at other names or dates."""
    ours, theirs = names_in_order(wanted, axis), names_in_order(drawn, axis)
    pairs = [pair for pair in zip(ours, theirs, strict=False) if all(pair)]
    if pairs and all(
        our == their or (is_word(our) and is_word(their) and _abridges(our, their))
        for our, their in pairs
    ):
        return None
    if any(our != their and their in ours for our, their in pairs):
        return difference
    if any(map(is_word, ours)) and not any(map(is_word, theirs)) and not drawn.axis(axis).dates:
        gist = f"the {axis} axis has no labels that name the data"
        names = listing([quoted(name) for _, name in wanted.axis(axis).names[:3]])
        return None if asked == "data" else FigureDifference(gist, f"{gist}, such as {names}")
    if any(map(is_word, theirs)) and not any(map(is_word, ours)) and not wanted.axis(axis).dates:
        return None  # Names in place of the reference's bare numbers only make it clearer.
    if any(map(is_word, ours + theirs)) or wanted.axis(axis).dates != drawn.axis(axis).dates:
        gist = f"the data is right, but the {axis} axis names it in another way"
        return FigureDifference(gist, waits=True)
    return difference


def _abridges(first: str, second: str) -> bool:
    """Return whether one is short for the other, as "jan" is for "january"."""
    short, long = sorted((first.rstrip("."), second.rstrip(".")), key=len)
    return long.startswith(short)


def _other_scales(
    wanted: Panel, drawn: Panel, axis: AxisName
) -> Iterator[tuple[str, Callable[[float], float]]]:
    """Yield changes of scale that would bring the student's largest number to the reference's."""
    ours, theirs = (max(map(abs, panel.values_on(axis)), default=0) for panel in (wanted, drawn))
    if not ours or not theirs or math.isclose(ours, theirs) or wanted.axis(axis).names:
        return
    factor = ours / theirs
    if 1e-100 < factor < 1e100:
        is_power_of_ten = math.isclose(factor, 10 ** round(math.log10(factor)), rel_tol=1e-6)
        if is_power_of_ten or _are_shares(wanted) != _are_shares(drawn) or _are_shares(wanted):
            yield f"on another scale along {axis}", lambda value: value * factor
    words = f"has logarithms along {axis} where the expected one has not, or the reverse"
    for base in (10, math.e, 2):
        yield from _logarithms(wanted, drawn, axis, base, words)


def _logarithms(
    wanted: Panel, drawn: Panel, axis: AxisName, base: float, words: str
) -> Iterator[tuple[str, Callable[[float], float]]]:
    ours, theirs = max(wanted.values_on(axis)), max(drawn.values_on(axis))
    if wanted.axis(axis).scale == "log" and ours > 0 and math.isclose(math.log(ours, base), theirs):
        yield words, lambda value: base**value
    if (
        drawn.axis(axis).scale == "log"
        and theirs > 0
        and math.isclose(math.log(theirs, base), ours)
    ):
        yield words, lambda value: math.log(value, base) if value > 0 else 0


def _are_shares(panel: Panel) -> bool:
    """Return whether the bars' heights or areas add up to a whole, as a density's do."""
    bars = bars_of(panel)
    totals = sum(bar.height for bar in bars), sum(bar.height * bar.width for bar in bars)
    are_counts = all(bar.height == round(bar.height) for bar in bars)
    wholes = (1,) if are_counts else (1, 100)
    return any(math.isclose(total, whole, rel_tol=1e-6) for total in totals for whole in wholes)


def _rounding(wanted: Panel, drawn: Panel) -> float:
    """Return how far rounding may have moved a value, if just one of the two was rounded."""
    axis: AxisName = "x" if lies_across(wanted) else "y"
    ours, theirs = wanted.values_on(axis), drawn.values_on(axis)
    coarse, fine = sorted((_decimals(ours), _decimals(theirs)))
    reach = 0.500001 * 10.0**-coarse
    is_slight = bool(ours) and reach <= _SLIGHT_ROUNDING * (max(ours) - min(ours))
    return reach if coarse < fine and is_slight else 0


def _decimals(values: list[float]) -> int:
    """Return how many decimal places the values need, up to `_MOST_DECIMALS`."""
    for decimals in range(_MOST_DECIMALS):
        if all(math.isclose(value, round(value, decimals), rel_tol=1e-12) for value in values):
            return decimals
    return _MOST_DECIMALS


def _swap_axes(panel: Panel) -> Panel:
    """Return the panel with x and y swapped."""

    def swap(series: Series) -> Series:
        if series.kind in ("bars", "boxes", "guide"):
            return replace(series, across=not series.across)
        return series if series.kind == "image" else replace(series, columns=series.columns[::-1])

    return replace(panel, series=tuple(map(swap, panel.series)), x=panel.y, y=panel.x)


def _compare_by_legend(wanted: Panel, drawn: Panel, leeway: Leeway) -> FigureDifference | None:
    """Compare the series that two legends name.

    Where both legends use the same words, each word must stand for the same data.
    """
    names = {series.name.casefold() for series in wanted.series if series.name}
    if not (drawn.legend and 1 < len(names) <= _MOST_NAMED_SERIES):
        return None
    if names != {series.name.casefold() for series in drawn.series if series.name}:
        return None
    for name in sorted(names):
        ours, theirs = (
            panel.with_series(series for series in panel.series if series.name.casefold() == name)
            for panel in by_name(wanted, drawn)
        )
        if len(ours.series) == len(theirs.series) and not _is_plausible(ours, theirs, leeway):
            detail = f"the legend calls the wrong data {quoted(theirs.series[0].name)}"
            return FigureDifference("the legend has its names mixed up", detail)
    return None


def _compare_scales(wanted: Panel, drawn: Panel) -> FigureDifference | None:
    for axis in AXES:
        ours, theirs = wanted.axis(axis), drawn.axis(axis)
        if ours.scale != theirs.scale:
            scales = f"is {theirs.scale}, where the expected one is {ours.scale}"
            return FigureDifference(f"the data is right, but the {axis} axis {scales}", waits=True)
        is_numeric = not (ours.names or theirs.names or wanted.of_kind("image", "bars", "boxes"))
        if is_numeric and ours.reversed != theirs.reversed:
            return FigureDifference(
                f"the data is right, but the {axis} axis runs the other way", waits=True
            )
    return None


def _compare_labels(wanted: Panel, drawn: Panel, asked: Asked) -> FigureDifference | None:
    titles = [drawn.title, drawn.heading]
    legend = wanted.legend if wanted.legend_was_asked_for else ()
    slice_names = [name for pie in drawn.of_kind("pie") for name in pie.words]
    labels = [
        ("label on the x axis", [wanted.x.label], [drawn.x.label]),
        ("label on the y axis", [wanted.y.label], [drawn.y.label]),
        ("title", [wanted.title, wanted.heading], titles),
        ("legend", legend, [*drawn.legend, *slice_names]),
        (
            "labels on its slices",
            [name for pie in wanted.of_kind("pie") for name in pie.words],
            [*slice_names, *drawn.legend],
        ),
    ]
    if missing := [part for part, ours, theirs in labels if any(ours) and not any(theirs)]:
        return FigureDifference(f"the plot has {listing(f'no {part}' for part in missing)}")
    for part, ours, theirs in labels if asked == "wording" else ():
        if difference := compare_words(part, list(ours), theirs):
            return difference
    return None


def compare_words(part: str, ours: list[str], theirs: list[str]) -> FigureDifference | None:
    """Return how the words of a title or label differ. Capitals and spacing do not count."""
    said = {text.casefold() for text in theirs}
    for text in ours:
        if text and text.casefold() not in said:
            saying = listing([quoted(text) for text in theirs if text][:5])
            detail = f"the {part} says {saying}, and should say {quoted(text)}"
            return FigureDifference(f"the {part} has other words", detail)
    return None
