"""This module describes a drawing as plain data, and reads one from a student's process."""

import math
from array import array
from base64 import b64decode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, TypeAdapter, ValidationError

from grader.sandbox.child.channels.figures.packing import (
    LONGEST_TEXT,
    MOST_PANELS,
    MOST_POINTS,
    PHOTO_SIDE,
)
from grader.sandbox.child.decoding import Malformed

Kind = Literal[
    "line", "points", "bars", "boxes", "pie", "image", "guide", "errors", "shape", "other",
    "stroke", "fill", "stamp", "text",
]  # fmt: skip
AxisName = Literal["x", "y"]
Place = tuple[float, float]

# Beyond this, sums and squares would overflow.
_LARGEST = 1e150
_COLUMNS: dict[Kind, tuple[int, ...]] = {
    "bars": (4,),
    "boxes": (6,),
    "pie": (1,),
    "guide": (1,),
    "image": (1, 3),
    "other": (1, 2),
}
_WITH_GAPS = ("line", "errors", "shape", "other", "image")
_MOST_CELLS = 100 * 100


def _unpack(packed: object) -> Sequence[float]:
    """Decode a column of floats from base 64. Any that is too large to work with becomes NaN."""
    if not isinstance(packed, str):
        raise ValueError("not a column")
    numbers = array("d", b64decode(packed, validate=True))
    if sum(map(abs, numbers)) < _LARGEST:
        return numbers
    return array("d", (number if abs(number) < _LARGEST else math.nan for number in numbers))


_Column = Annotated[Sequence[float], PlainValidator(_unpack)]
_Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
_Number = Annotated[float, Field(gt=-_LARGEST, lt=_LARGEST)]
_Count = Annotated[int, Field(ge=0, le=10**9)]


@dataclass(frozen=True)
class Series:
    """A `Series` is one thing drawn. Its columns are x and y, with NaN for a gap, except in these:

    - `bars`: the place of each bar's middle, its height, its foot and its width.
    - `boxes`: each box's place, median, low whisker and quartile, and high quartile and whisker.
    - `guide`, a line across the whole panel: its place.
    - `pie`: each slice's share. `words` has their names.
    - `image`: its cells, row by row, in one column or as red, green and blue. They are averaged
      down from `size`, which is (rows, columns), to rows of `row_length`.

    `across` says that bars, boxes or a guide lie horizontally. `name` is what a legend calls the
    series. A series of the kind `other` is one whose numbers we have, but cannot interpret.
    """

    kind: Kind
    columns: tuple[_Column, ...]
    name: _Text = ""
    colour: _Text = ""
    across: bool = False
    marked: bool = False
    second_axis: bool = False
    width: _Number = 1
    words: tuple[_Text, ...] = ()
    size: tuple[_Count, _Count] = (0, 0)
    row_length: _Count = 0

    @property
    def rows(self) -> list[tuple[float, ...]]:
        return list(zip(*self.columns, strict=True))

    @property
    def runs(self) -> list[list[Place]]:
        """Return the unbroken stretches of a series that has an x and a y."""
        runs: list[list[Place]] = [[]]
        for x, y in zip(self.columns[0], self.columns[1], strict=True):
            if not math.isnan(x + y):
                runs[-1].append((x, y))
            elif runs[-1]:
                runs.append([])
        return [run for run in runs if run]

    def columns_on(self, axis: AxisName) -> tuple[int, ...]:
        """Return the numbers of the columns that are measured along this axis."""
        holds_places = (axis == "y") == self.across
        match self.kind:
            case "bars":
                return (0, 3) if holds_places else (1, 2)
            case "boxes":
                return (0,) if holds_places else (1, 2, 3, 4, 5)
            case "guide":
                return (0,) if holds_places else ()
            case "pie" | "image":
                return ()
        return () if len(self.columns) == 1 else (0,) if axis == "x" else (1,)

    def values_on(self, axis: AxisName) -> list[float]:
        """Return every number on this axis that the series reaches."""
        numbers = self.columns_on(axis)
        if self.kind != "bars":
            return [value for n in numbers for value in self.columns[n] if not math.isnan(value)]
        if numbers == (1, 2):
            return [end for _, height, foot, _ in self.rows for end in (foot, foot + height)]
        return [place + side * width for place, _, _, width in self.rows for side in (-0.5, 0.5)]

    def changing(self, numbers: Iterable[int], change: Callable[[float], float]) -> "Series":
        """Return a copy with `change` applied to each value in the columns of these numbers."""
        columns = list(self.columns)
        for number in numbers:
            columns[number] = array("d", map(change, columns[number]))
        return replace(self, columns=tuple(columns))


@dataclass(frozen=True)
class Axis:
    """An axis holds what is needed to read the numbers along one side of a panel.

    `names` stand at some places in place of numbers. With `dates`, numbers are days since 1970.

    `period` is the length in days of the months or years by which pandas counted, if it did.
    """

    label: _Text = ""
    scale: Literal["linear", "log", "polar", "uneven"] = "linear"
    reversed: bool = False
    dates: bool = False
    period: _Number = 0
    names: tuple[tuple[_Number, _Text], ...] = ()


@dataclass(frozen=True)
class Panel:
    """A `Panel` is one pair of axes, or a turtle's screen.

    `heading` is the title of the figure that holds it. `photo` is that whole figure as a PNG file
    in base 64, which is sent only with a series that grader cannot draw.
    """

    series: tuple[Series, ...]
    turtle: bool = False
    background: _Text = ""
    title: _Text = ""
    heading: _Text = ""
    legend: tuple[_Text, ...] = ()
    legend_was_asked_for: bool = False
    x: Axis = Axis()
    y: Axis = Axis()
    photo: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/=]*$", max_length=8 * PHOTO_SIDE**2)] = ""

    def of_kind(self, *kinds: Kind) -> list[Series]:
        return [series for series in self.series if series.kind in kinds]

    def axis(self, name: AxisName) -> Axis:
        return self.x if name == "x" else self.y

    def with_axis(self, name: AxisName, axis: Axis) -> "Panel":
        return replace(self, x=axis) if name == "x" else replace(self, y=axis)

    def with_series(self, series: Iterable[Series]) -> "Panel":
        return replace(self, series=tuple(series))

    def values_on(self, axis: AxisName) -> list[float]:
        return [value for series in self.series for value in series.values_on(axis)]


@dataclass(frozen=True)
class Drawing:
    """A `Drawing` is all that one step drew.

    It has no panels if it was `too_large` to send, or may have been drawn by an `other_library`.
    If a notebook `lacks_heading`, the panels are all that it drew anywhere.
    """

    panels: Annotated[tuple[Panel, ...], Field(max_length=MOST_PANELS)] = ()
    too_large: bool = False
    other_library: bool = False
    lacks_heading: bool = False


_READER = TypeAdapter(Drawing)


def read_drawing(data: Any) -> Drawing:
    """Return what a student's process says that it drew. Any of it may be forged."""
    try:
        drawing = _READER.validate_python(data)
    except ValidationError:
        raise Malformed("not a drawing") from None
    panels = [panel.with_series(map(_check_series, panel.series)) for panel in drawing.panels]
    if sum(len(series.columns[0]) for panel in panels for series in panel.series) > MOST_POINTS:
        raise Malformed("too many points")
    return replace(drawing, panels=tuple(panels))


def _check_series(series: Series) -> Series:
    """Refuse a series of the wrong shape, and drop rows with NaN unless they stand for gaps."""
    lengths = {len(column) for column in series.columns}
    if len(series.columns) not in _COLUMNS.get(series.kind, (2,)) or len(lengths) != 1:
        raise Malformed("a series has the wrong columns")
    length = lengths.pop()
    if series.kind == "image" and not (
        0 < series.row_length <= length <= _MOST_CELLS and length % series.row_length == 0
    ):
        raise Malformed("an image is not a rectangle")
    if series.kind == "pie" and len(series.words) != length:
        raise Malformed("a pie has the wrong number of names")
    if series.kind in _WITH_GAPS or not math.isnan(sum(map(sum, series.columns))):
        return series
    known = [not math.isnan(sum(row)) for row in series.rows]
    columns = [array("d", compress(column, known)) for column in series.columns]
    return replace(series, columns=tuple(columns), words=tuple(compress(series.words, known)))
