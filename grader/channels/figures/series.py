"""This module compares the series of two panels, kind by kind."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from grader.channels.figures.bars import bars_of, compare_bars, compare_boxes, lies_across
from grader.channels.figures.lines import compare_lines, runs_of
from grader.channels.figures.model import Axis, Kind, Panel, Place, Series
from grader.channels.figures.rulers import Leeway, Ruler, Rulers
from grader.channels.figures.wording import FigureDifference, ordinal, quoted, two_numbers
from grader.common.text import count, listing

_WORDS: dict[Kind, str] = {
    "line": "a line",
    "points": "dots",
    "bars": "bars",
    "boxes": "a box plot",
    "pie": "a pie",
    "image": "an image",
    "errors": "error bars",
    "guide": "a line across it",
    "shape": "a shaded area",
    "other": "a kind of chart that grader cannot read",
}
_HARD_TO_READ: tuple[Kind, ...] = ("shape", "other")
_SIDE_OF_A_PICTURE = 30


def worst(differences: Iterable[FigureDifference | None]) -> FigureDifference | None:
    """Return the first difference that is surely wrong, or else the first that waits."""
    doubt = None
    for difference in filter(None, differences):
        if not difference.waits:
            return difference
        doubt = doubt or difference
    return doubt


def compare_series(wanted: Panel, drawn: Panel, leeway: Leeway) -> FigureDifference | None:
    """Compare two panels whose numbers mean the same on both axes."""
    rulers = Rulers.between(wanted, drawn, leeway)
    wanted, drawn = (
        _reclassify_lines(wanted, drawn, rulers),
        _reclassify_lines(drawn, wanted, rulers),
    )
    return worst(_differences(wanted, drawn, rulers))


def _differences(wanted: Panel, drawn: Panel, rulers: Rulers) -> Iterator[FigureDifference | None]:
    drawn = _without_markers(drawn, wanted, rulers)
    ours, theirs = _kinds(wanted), _kinds(drawn)
    unasked = [kind for kind in theirs if kind not in ours and kind != "guide"]
    if lies_across(wanted) != lies_across(drawn) and {"bars", "boxes"} & set(ours) & set(theirs):
        yield FigureDifference("the plot has its axes swapped, and other numbers")
    for kind in ours:
        if kind in theirs:
            yield _COMPARISONS[kind](wanted, drawn, rulers)
        else:
            unsure = kind in _HARD_TO_READ or any(other in _HARD_TO_READ for other in unasked)
            should = f"has {_name_kinds(unasked)}, and should" if unasked else "should also"
            sentence = f"the plot {should} have {_WORDS[kind]}"
            yield FigureDifference(sentence, waits=unsure)
    corners = [place for run in runs_of(drawn) for place in run]
    if "line" in unasked and "points" in ours and not rulers.first_absent(_dots(wanted), corners):
        yield FigureDifference("the dots are joined by a line, and should not be")
    if unasked:
        yield FigureDifference(f"the plot also has {_name_kinds(unasked)}", waits=True)


def _kinds(panel: Panel) -> list[Kind]:
    return list(
        dict.fromkeys(series.kind for series in panel.series if series.kind in _COMPARISONS)
    )


def _name_kinds(kinds: Iterable[Kind]) -> str:
    return listing(_WORDS[kind] for kind in kinds)


def _reclassify_lines(panel: Panel, other: Panel, rulers: Rulers) -> Panel:
    """Give a line the kind that it stands for: the other panel's guide, or a bar's spread."""
    guides = other.of_kind("guide")
    bar_width = max((bar.width for bar in bars_of(panel)), default=0)
    tidied = []
    for series in panel.series:
        if series.kind == "line" and (guides or bar_width) and series.runs:
            xs, ys = series.values_on("x"), series.values_on("y")
            along = ys if lies_across(panel) else xs
            if flat := next((guide for guide in guides if _lies_on(guide, xs, ys, rulers)), None):
                series = flat
            elif max(along) - min(along) < bar_width:
                series = replace(series, kind="shape")
        tidied.append(series)
    return panel.with_series(tidied)


def _lies_on(guide: Series, xs: list[float], ys: list[float], rulers: Rulers) -> bool:
    ruler, values = (rulers.y, ys) if guide.across else (rulers.x, xs)
    return all(ruler.same(place, value) for place in guide.columns[0] for value in values)


def _dots(panel: Panel, kind: Kind = "points") -> list[Place]:
    return [place for series in panel.of_kind(kind) for run in series.runs for place in run]


def _without_markers(drawn: Panel, wanted: Panel, rulers: Rulers) -> Panel:
    """Treat a line's markers as style, unless the reference has dots there."""
    dots = _dots(wanted)
    if not dots:
        only_markers = not rulers.first_absent(_dots(drawn), _dots(wanted, "line"))
        if only_markers and drawn.of_kind("line"):
            return drawn.with_series(series for series in drawn.series if series.kind != "points")
        return drawn
    marked = [series for series in drawn.of_kind("line") if series.marked]
    if marked and wanted.of_kind("line") and rulers.first_absent(dots, _dots(drawn)):
        return drawn.with_series(
            [*drawn.series, *(replace(line, kind="points") for line in marked)]
        )
    return drawn


def _compare_dots(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    ours, theirs = _dots(wanted), _dots(drawn)
    missing = rulers.first_absent(ours, theirs)
    extra = rulers.first_absent(theirs, ours + _dots(wanted, "line"))
    if not missing and not extra:
        return None
    gist = "the dots are in other places"
    if missing and extra and rulers.x.same(missing[0], extra[0]):
        where = f"the dot at {rulers.text(extra)} should be at {rulers.text(missing)}"
    elif missing:
        where = f"there is no dot at {rulers.text(missing)}"
    else:
        where = f"there should be no dot at {rulers.text(extra or theirs[0])}"
    if len(ours) != len(theirs):
        where = f"the plot has {count(len(theirs), 'dot')}, and should have {len(ours):,}: {where}"
    return FigureDifference(gist, where)


def _compare_guides(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    """Check that each of the reference's guides is there.

    Guides of the student's own, such as a line at zero, are a matter of style.
    """
    for guide in wanted.of_kind("guide"):
        ruler, axis = (rulers.y, "y") if guide.across else (rulers.x, "x")
        parallel = [other for other in drawn.of_kind("guide") if other.across == guide.across]
        for place in guide.columns[0]:
            if not any(ruler.same(place, at) for other in parallel for at in other.columns[0]):
                detail = f"there should be a line across the plot at {axis} = {ruler.text(place)}"
                return FigureDifference("a line across the plot is missing", detail)
    return None


def _compare_errors(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    ours, theirs = _dots(wanted, "errors"), _dots(drawn, "errors")
    gist = "the error bars have other lengths"
    if missing := rulers.first_absent(ours, theirs):
        return FigureDifference(gist, f"an error bar should end at {rulers.text(missing)}")
    if extra := rulers.first_absent(theirs, ours):
        return FigureDifference(gist, f"no error bar should end at {rulers.text(extra)}")
    return None


def _compare_shapes(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    ours, theirs = _dots(wanted, "shape"), _dots(drawn, "shape")
    if rulers.first_absent(ours, theirs) or rulers.first_absent(theirs, ours):
        return FigureDifference("a shape or shaded area has another outline", waits=True)
    return None


def _compare_others(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    """Compare the series of kinds that we cannot read.

    What we cannot read passes only if it gave numbers, and the very same ones.
    """
    ours, theirs = (
        [
            value
            for series in panel.of_kind("other")
            for column in series.columns
            for value in column
        ]
        for panel in (wanted, drawn)
    )
    is_known = all(len(series.columns[0]) for series in wanted.of_kind("other"))
    if is_known and len(ours) == len(theirs) and _first_unlike(ours, theirs, rulers) is None:
        return None
    return FigureDifference(f"the plot has {_WORDS['other']}", waits=True)


def _first_unlike(ours: list[float], theirs: list[float], rulers: Rulers) -> int | None:
    known = [value for value in ours if not math.isnan(value)]
    ruler = Ruler.over(known, Axis(), rulers.stated)
    for index, (right, value) in enumerate(zip(ours, theirs, strict=True)):
        if not ruler.same(right, value) and not (math.isnan(right) and math.isnan(value)):
            return index
    return None


def _compare_pies(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    ours, theirs = _slices(wanted), _slices(drawn)
    if len(ours) != len(theirs):
        detail = f"the pie has {count(len(theirs), 'slice')}, and should have {len(ours)}"
        return FigureDifference("the pie has another number of slices", detail)
    our_names, their_names = ([name.casefold() for name, _ in pie] for pie in (ours, theirs))
    by_name = our_names == their_names and all(our_names)
    if not by_name:
        ours, theirs = (sorted(pie, key=lambda part: -part[1]) for pie in (ours, theirs))
    index = _first_unlike([share for _, share in ours], [share for _, share in theirs], rulers)
    if index is not None:
        which = (
            f"the slice {quoted(theirs[index][0])}"
            if by_name
            else f"the {ordinal(index)} largest slice"
        )
        share, right_share = two_numbers(100 * theirs[index][1], 100 * ours[index][1])
        detail = f"{which} is {share}%, and should be {right_share}%"
        return FigureDifference("the slices have other sizes", detail)
    if all(our_names) and all(their_names) and not by_name:
        return FigureDifference("the slices have the right sizes, but other names", waits=True)
    return None


def _slices(panel: Panel) -> list[tuple[str, float]]:
    pies = panel.of_kind("pie")
    slices = [part for pie in pies for part in zip(pie.words, pie.columns[0], strict=True)]
    return sorted(
        (part for part in slices if part[1]), key=lambda part: (part[0].casefold(), part[1])
    )


def _compare_images(wanted: Panel, drawn: Panel, rulers: Rulers) -> FigureDifference | None:
    ours, theirs = wanted.of_kind("image"), drawn.of_kind("image")
    if len(ours) != len(theirs):
        return FigureDifference("the plot has another number of images", waits=True)
    return worst(_compare_image(*pair, rulers) for pair in zip(ours, theirs, strict=True))


def _compare_image(ours: Series, theirs: Series, rulers: Rulers) -> FigureDifference | None:
    right, cells = _cells(ours), _cells(theirs)
    if ours.size != theirs.size or len(right) != len(cells):
        sizes = "{} rows and {} columns, and should have {} and {}".format(*theirs.size, *ours.size)
        if ours.size == theirs.size:
            return FigureDifference("the image gives its colours in another way", waits=True)
        # A picture can be drawn at any fineness, while a table has its rows and columns.
        is_picture = min(*ours.size, *theirs.size) >= _SIDE_OF_A_PICTURE
        return FigureDifference("the image has another size", f"the image has {sizes}", is_picture)
    index = _first_unlike(right, cells, rulers)
    if index is None:
        return None
    if _first_unlike(right, _cells(theirs, upside_down=True), rulers) is None:
        return FigureDifference("the image is upside down", waits=True)
    if _first_unlike(_stretched(right), _stretched(cells), rulers) is None:
        return FigureDifference("the image looks right, but is on another scale", waits=True)
    gist = "the image has other values"
    if len(ours.columns) > 1 or len(right) != math.prod(ours.size):
        return FigureDifference(gist)
    row, column = divmod(index, ours.row_length)
    value, right_value = (
        "empty" if math.isnan(cell) else cell for cell in (cells[index], right[index])
    )
    if not isinstance(value, str) and not isinstance(right_value, str):
        value, right_value = two_numbers(value, right_value)
    cell = f"the cell in row {row + 1}, column {column + 1}"
    return FigureDifference(gist, f"{cell} is {value}, and should be {right_value}")


def _cells(image: Series, upside_down: bool = False) -> list[float]:
    starts = range(0, len(image.columns[0]), image.row_length)[:: -1 if upside_down else 1]
    rows = (
        column[start : start + image.row_length] for column in image.columns for start in starts
    )
    return [cell for row in rows for cell in row]


def _stretched(cells: list[float]) -> list[float]:
    """Return the cells from 0 to 1, as a colour map sees them."""
    ruler = Ruler.over([cell for cell in cells if not math.isnan(cell)], Axis(), Leeway())
    return [(cell - ruler.low) / ruler.span for cell in cells]


_COMPARISONS: dict[Kind, Callable[[Panel, Panel, Rulers], FigureDifference | None]] = {
    "line": compare_lines,
    "points": _compare_dots,
    "bars": compare_bars,
    "boxes": compare_boxes,
    "pie": _compare_pies,
    "image": _compare_images,
    "guide": _compare_guides,
    "errors": _compare_errors,
    "shape": _compare_shapes,
    "other": _compare_others,
}
