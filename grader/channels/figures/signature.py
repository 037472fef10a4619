"""A short hash that is the same for students who drew the same figure, in any colours and words."""

from array import array

from grader.channels.figures.model import Axis, Drawing, Panel, Series
from grader.channels.figures.turtles import ink_of
from grader.common.files import digest


def signature_of(drawing: Drawing) -> str:
    panels = sorted(map(_of_a_panel, drawing.panels))
    return digest(panels, [drawing.too_large, drawing.other_library])


def _of_a_panel(panel: Panel) -> str:
    if panel.turtle:
        extras = [bool(panel.of_kind("fill")), bool(panel.of_kind("text"))]
        # Adding 0 turns -0.0 into 0.0.
        ink = [[side + 0.0 for place in stroke for side in place] for stroke in ink_of(panel)]
        return digest(sorted(ink), extras)
    labelled = [bool(panel.title or panel.heading), bool(panel.legend)]
    axes = [_of_an_axis(panel.x), _of_an_axis(panel.y)]
    return digest(sorted(map(_of_a_series, panel.series)), labelled, axes)


def _of_an_axis(axis: Axis) -> list[object]:
    return [bool(axis.label), axis.scale, axis.reversed, [list(name) for name in axis.names]]


def _of_a_series(series: Series) -> str:
    # The width of a chart's bars is style, and a histogram's follows from their places.
    columns = series.columns[:3] if series.kind == "bars" else series.columns
    # Single precision drops the last digits, in which two routes to one figure differ.
    numbers = (array("f", column).tobytes() for column in columns)
    return digest([series.kind, series.across, list(series.words)], *numbers)
