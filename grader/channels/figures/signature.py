"""This module hashes a drawing, so that the same figure in any colours and words hashes alike."""

from array import array

from grader.channels.figures.model import Axis, Drawing, Panel, Series
from grader.channels.figures.turtles import ink_of
from grader.common.files import digest


def signature_of(drawing: Drawing) -> str:
    panels = sorted(map(_hash_panel, drawing.panels))
    return digest(panels, [drawing.too_large, drawing.other_library])


def _hash_panel(panel: Panel) -> str:
    if panel.turtle:
        extras = [bool(panel.of_kind("fill")), bool(panel.of_kind("text"))]
        # Adding 0 turns -0.0 into 0.0.
        ink = [[side + 0.0 for place in stroke for side in place] for stroke in ink_of(panel)]
        return digest(sorted(ink), extras)
    labelled = [bool(panel.title or panel.heading), bool(panel.legend)]
    axes = [_axis_traits(panel.x), _axis_traits(panel.y)]
    return digest(sorted(map(_hash_series, panel.series)), labelled, axes)


def _axis_traits(axis: Axis) -> list[object]:
    return [bool(axis.label), axis.scale, axis.reversed, [list(name) for name in axis.names]]


def _hash_series(series: Series) -> str:
    # The width of a chart's bars is style, and a histogram's follows from their places.
    columns = series.columns[:3] if series.kind == "bars" else series.columns
    # Single precision drops the last digits, in which two routes to one figure differ.
    numbers = (array("f", column).tobytes() for column in columns)
    return digest([series.kind, series.across, list(series.words)], *numbers)
