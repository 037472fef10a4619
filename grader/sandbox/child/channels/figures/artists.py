"""This module reads what one of matplotlib's axes shows into series of plain numbers.

One picture has several forms inside matplotlib: dots may be a collection or a line without a
line, and a histogram may be rectangles or one polygon. Each comes out as the same kind of series.
"""

# ruff: noqa: B905, RUF007 (Python 3.9 has no `strict` or `pairwise`)
from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from .packing import series, short_text

# Where `PlotWatcher` notes, on an axes, the parts of each box plot that was drawn there.
BOX_PLOTS = "_grader_box_plots"
_LONGEST_SIDE_OF_AN_IMAGE = 100
_CORNERS_IN_THREE_DIMENSIONS = ("_verts3d", "_offsets3d", "_segments3d", "_faces", "_vec")
_NOTHING = ("None", "none", "", " ", None)

_Series = Iterator[dict[str, Any]]


def is_a(artist: Any, *class_names: str) -> bool:
    return any(kind.__name__ in class_names for kind in type(artist).__mro__)


def days_of_periods(axes: Any, ordinals: Any) -> Any:
    """Turn the numbers of pandas' periods, such as months, into matplotlib's days since 1970."""
    numpy, pandas = sys.modules["numpy"], sys.modules["pandas"]
    known = numpy.isfinite(ordinals)
    whole = numpy.where(known, ordinals, 0).round().astype("int64")
    unit = pandas.PeriodDtype(pandas.Period(ordinal=0, freq=axes.freq).freq)
    periods = pandas.arrays.PeriodArray(whole, dtype=unit)
    days = sys.modules["matplotlib.dates"].date2num(periods.to_timestamp().to_numpy())
    return numpy.where(known, days, numpy.nan)


def counts_periods(axes: Any) -> bool:
    """Return whether pandas has put a time series on these axes, with its own numbers for dates."""
    return is_a(axes.xaxis.get_major_locator(), "TimeSeries_DateLocator")


class ArtistReader:
    """An `ArtistReader` reads the series that are drawn on one pair of axes."""

    def __init__(self, axes: Any) -> None:
        self._axes = axes
        self._numpy: Any = sys.modules["numpy"]
        self._counts_periods = counts_periods(axes)
        self._unread = {
            id(artist): artist
            for artist in (*axes.images, *axes.patches, *axes.collections, *axes.lines)
            if artist.get_visible() and not self._is_transparent(artist)
        }

    def read(self) -> list[dict[str, Any]]:
        if self._axes.name == "3d":
            return [self._in_three_dimensions(artist) for artist in self._unread.values()]
        # What belongs to a larger whole is read first, and so is not read again as a loose part.
        found = [*self._box_plots(), *self._containers(), *self._pie()]
        for artist in self._unread.values():
            found += self._loose(artist)
        return [plotted for plotted in found if plotted["columns"][0] or plotted["kind"] == "other"]

    def _is_transparent(self, artist: Any) -> bool:
        return not self._numpy.any(artist.get_alpha()) and artist.get_alpha() is not None

    def _take(self, artists: Any) -> list[Any]:
        return [artist for artist in artists if self._unread.pop(id(artist), None) is not None]

    def _floats(self, values: Any) -> Any:
        return self._numpy.ma.filled(self._numpy.ma.asarray(values, dtype=float), self._numpy.nan)

    def _at_places(self, kind: str, places: Any, artist: Any, **details: Any) -> dict[str, Any]:
        """Return a series of (x, y) places, in which an unknown place is a gap."""
        places = self._floats(places).reshape(-1, 2)
        known = self._numpy.isfinite(places).all(axis=1)
        if kind == "line" and not (known[1:] & known[:-1]).any():
            # With no two places to join, only its markers can show.
            kind, known = "points", known & bool(details.pop("marked", False))
        if kind == "points" or not known.any():
            places = places[known]
        else:
            places = self._numpy.where(known[:, None], places, self._numpy.nan)
        xs, ys = places.T
        if self._counts_periods:
            xs = days_of_periods(self._axes, xs)
        return series(kind, xs, ys, **_looks(artist), **details)

    def _joined(self, pieces: Any) -> Any:
        """Return several runs of places as one, with a gap after each."""
        gap = [[self._numpy.nan] * 2]
        runs = [part for piece in pieces if len(piece) for part in (self._floats(piece), gap)]
        return self._numpy.concatenate(runs) if runs else []

    def _box_plots(self) -> _Series:
        for parts in getattr(self._axes, BOX_PLOTS, ()):
            medians = self._take(parts["medians"])
            for artists in parts.values():
                self._take(artists)
            whiskers = parts["whiskers"]
            for median, low, high in zip(medians, whiskers[::2], whiskers[1::2]):
                ends = median.get_xydata()
                across = bool(ends[0][0] == ends[1][0])
                place, value = (1, 0) if across else (0, 1)
                lower, upper = low.get_xydata()[:, value], high.get_xydata()[:, value]
                numbers = [ends[:, place].mean(), ends[0][value], *lower[::-1], *upper]
                if self._numpy.isfinite(numbers).all():
                    yield series("boxes", *([number] for number in numbers), across=across)

    def _containers(self) -> _Series:
        for container in self._axes.containers:
            if is_a(container, "BarContainer"):
                if bars := self._take(container.patches):
                    across = getattr(container, "orientation", None) == "horizontal"
                    # A histogram names its first bar, and a bar chart the container.
                    name = _name(container) or _name(bars[0])
                    yield self._bars([bar.get_bbox().bounds for bar in bars], across, bars[0], name)
            elif is_a(container, "ErrorbarContainer"):
                _, caps, spans = container.lines
                self._take(caps)
                for span in self._take(spans):
                    yield self._at_places("errors", self._joined(span.get_segments()), span)

    def _bars(self, boxes: Any, across: bool, artist: Any, name: str) -> dict[str, Any]:
        boxes = self._floats(boxes).reshape(-1, 4)
        left, bottom, width, height = boxes[self._numpy.isfinite(boxes).all(axis=1)].T
        if across:
            left, bottom, width, height = bottom, left, height, width
        columns = (left + width / 2, height, bottom, abs(width))
        looks = {**_looks(artist), "name": name}
        return series("bars", *(column[width != 0] for column in columns), across=across, **looks)

    def _pie(self) -> _Series:
        wedges = self._take([patch for patch in self._axes.patches if is_a(patch, "Wedge")])
        shares = [(wedge.theta2 - wedge.theta1) / 360 for wedge in wedges]
        yield series("pie", shares, words=[_name(wedge) for wedge in wedges])

    def _loose(self, artist: Any) -> _Series:
        if is_a(artist, "Line2D"):
            yield from self._line(artist)
        elif is_a(artist, "PathCollection"):
            yield self._at_places("points", artist.get_offsets(), artist)
        elif is_a(artist, "LineCollection"):
            yield self._at_places("line", self._joined(artist.get_segments()), artist)
        elif is_a(artist, "AxesImage", "QuadMesh"):
            yield self._image(artist)
        elif is_a(artist, "Shadow") or _is_only_for_the_legend(artist):
            return
        elif is_a(artist, "Patch"):
            yield self._patch(artist)
        else:
            yield from self._collection(artist)

    def _line(self, line: Any) -> _Series:
        places = line.get_xydata()
        joined = line.get_linestyle() not in _NOTHING and line.get_linewidth() > 0
        marked = line.get_marker() not in _NOTHING
        transform = line.get_transform()
        if is_a(line, "AxLine", "_AxLine"):
            ends = self._axes.transData.inverted().transform(transform.transform(places))
            yield self._at_places("other", ends, line)
        elif transform is self._axes.get_yaxis_transform():
            yield series("guide", places[:1, 1], across=True, **_looks(line))
        elif transform is self._axes.get_xaxis_transform():
            at = places[:1, 0]
            at = days_of_periods(self._axes, at) if self._counts_periods else at
            yield series("guide", at, **_looks(line))
        elif joined:
            yield self._at_places("line", places, line, marked=marked)
        elif marked:
            yield self._at_places("points", places, line)

    def _patch(self, patch: Any) -> dict[str, Any]:
        corners = patch.get_patch_transform().transform(patch.get_path().vertices)
        if is_a(patch, "Polygon", "StepPatch") and (steps := _steps_of_a_histogram(corners)):
            return self._bars(steps, False, patch, _name(patch))
        return self._at_places("shape", corners, patch)

    def _collection(self, collection: Any) -> _Series:
        outlines = self._joined(path.vertices for path in collection.get_paths())
        if is_a(collection, "Quiver", "Barbs"):
            arrows = self._numpy.column_stack([collection.U, collection.V])
            places = self._joined([collection.get_offsets(), arrows])
            yield self._at_places("other", places, collection)
        elif is_a(collection, "PolyCollection") and collection.get_array() is None:
            yield self._at_places("shape", outlines, collection)
        else:
            # Colours may carry its numbers, as in a plot of hexagons.
            values = collection.get_array()
            values = self._floats([] if values is None else values).ravel()
            coloured = self._numpy.column_stack([values, values])
            places = self._joined([outlines, collection.get_offsets(), coloured])
            yield self._at_places("other", places, collection)

    def _image(self, image: Any) -> dict[str, Any]:
        """Return the cells as they are seen, from the top left. A large image is averaged down."""
        numpy = self._numpy
        cells = self._floats(image.get_array())
        if is_a(image, "QuadMesh"):
            corners = image.get_coordinates()
            cells = cells.reshape(corners.shape[0] - 1, corners.shape[1] - 1, -1)
            first_row, last_row = corners[0, 0, 1], corners[-1, 0, 1]
        else:
            _, _, first_row, last_row = image.get_extent()
            if image.origin == "upper":
                first_row, last_row = last_row, first_row
            if cells.ndim == 3 and image.get_array().dtype.kind in "ui":
                cells = cells / 255
        if (first_row < last_row) != bool(self._axes.yaxis_inverted()):
            cells = cells[::-1]
        cells = numpy.atleast_3d(cells)[:, :, :3]
        whole = list(cells.shape[:2])
        for axis, side in enumerate(whole):
            if side > _LONGEST_SIDE_OF_AN_IMAGE:
                blocks = numpy.array_split(numpy.nan_to_num(cells), _LONGEST_SIDE_OF_AN_IMAGE, axis)
                cells = numpy.stack([block.mean(axis) for block in blocks], axis)
        colours = cells.reshape(-1, cells.shape[2]).T
        return series("image", *colours, size=whole, row_length=cells.shape[1])

    def _in_three_dimensions(self, artist: Any) -> dict[str, Any]:
        """Return an artist's corners. matplotlib keeps them privately, so they may not be found."""
        kept = (getattr(artist, name, None) for name in _CORNERS_IN_THREE_DIMENSIONS)
        parts: Any = next((corners for corners in kept if corners is not None), [])
        numbers = self._numpy.concatenate([[], *(self._floats(part).ravel() for part in parts)])
        return series("other", numbers)


def _is_only_for_the_legend(artist: Any) -> bool:
    """Return whether this is a rectangle of no size, which seaborn adds for each bar colour."""
    return is_a(artist, "Rectangle") and artist.get_width() == artist.get_height() == 0


def _steps_of_a_histogram(corners: Any) -> list[tuple[float, float, float, float]]:
    """Return the bars that an outline of steps encloses, or none if it has another shape."""
    floor, bars = corners[0][1], []
    for (x, y), (next_x, next_y) in zip(corners, corners[1:]):
        if x != next_x and y != next_y:
            return []
        if next_x > x:
            bars.append((x, floor, next_x - x, y - floor))
    return bars if len(bars) > 1 else []


def _name(artist: Any) -> str:
    """Return what a legend would call an artist. matplotlib's own names begin with `_`."""
    label = short_text(artist.get_label() or "")
    return "" if label.startswith("_") else label


def _looks(artist: Any) -> dict[str, str]:
    colour = artist.get_color() if is_a(artist, "Line2D", "LineCollection") else None
    colours = sys.modules["matplotlib.colors"]
    every = colours.to_rgba_array(artist.get_facecolor() if colour is None else colour)
    shown = len(every) and every[0][3] > 0
    return {"name": _name(artist), "colour": colours.to_hex(every[0]) if shown else ""}
