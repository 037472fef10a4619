"""This module follows the figures that matplotlib makes, and reads them as panels."""

# ruff: noqa: B905 (Python 3.9 has no `strict`)
from __future__ import annotations

import sys
from binascii import b2a_base64
from collections.abc import MutableMapping
from contextlib import suppress
from functools import wraps
from io import BytesIO
from typing import Any
from weakref import WeakKeyDictionary

from .artists import BOX_PLOTS, ArtistReader, counts_periods, days_of_periods, is_a
from .hooks import once_imported
from .packing import PHOTO_SIDE, series, short_text

_MOST_NAMES = 5000
_UNASKED = "_grader_unasked"

_Panel = dict[str, Any]


class PlotWatcher:
    """A `PlotWatcher` follows every figure, even one that is saved and then cleared or closed."""

    def __init__(self) -> None:
        # For each figure, its panels as they were each time that it was shown or saved.
        self._views: MutableMapping[Any, list[list[_Panel]]] = WeakKeyDictionary()
        self._reported: MutableMapping[Any, list[_Panel]] = WeakKeyDictionary()
        # This keeps a figure alive until its case is over, though the code may have let go of it.
        self._made_in_this_case: list[Any] = []
        self._last_shown: list[Any] = []
        once_imported("matplotlib", _keep_the_back_end)
        once_imported("matplotlib.axes", _note_box_plots, _note_unasked_legends, _quieten_axes)
        once_imported("matplotlib.figure", self._follow_figures)
        once_imported("matplotlib.pyplot", self._follow_show)

    def _follow_figures(self, module: Any) -> None:
        make, save = module.Figure.__init__, module.Figure.savefig

        @wraps(make)
        def make_and_follow(figure: Any, *arguments: Any, **options: Any) -> None:
            make(figure, *arguments, **options)
            self._views[figure] = []
            self._made_in_this_case.append(figure)

        @wraps(save)
        def save_and_look(figure: Any, *arguments: Any, **options: Any) -> None:
            save(figure, *arguments, **options)
            self._look_at(figure)

        module.Figure.__init__, module.Figure.savefig = make_and_follow, save_and_look
        module.Figure.__repr__ = object.__repr__

    def _follow_show(self, pyplot: Any) -> None:
        @wraps(pyplot.show)
        def show(*arguments: Any, block: bool | None = None, **options: Any) -> None:
            if block is not False:
                self.show()

        pyplot.show = show

    def show(self) -> None:
        """Look at the open figures and close them, so that what comes next is on a new one."""
        windows = list(_open_windows().values())
        self._last_shown = windows or self._last_shown
        for window in windows:
            self._look_at(window.canvas.figure)
        self.close_all()

    def close_all(self) -> None:
        _open_windows().clear()

    def _look_at(self, figure: Any) -> None:
        panels = _read_figure(figure)
        views = self._views.setdefault(figure, [])
        if views and _only_adds_to(views[-1], panels):
            views.pop()
        if panels:
            views.append(panels)

    def start_afresh(self) -> None:
        """Close every figure, and count nothing that has been drawn so far."""
        self.new_panels()
        self.close_all()
        self._made_in_this_case.clear()

    def new_panels(self, whole: bool = False) -> list[_Panel]:
        """Return what has been drawn since the last call, or the `whole` of each changed panel."""
        found = []
        for figure in list(self._views):
            # matplotlib marks a figure as stale whenever anything in it changes.
            is_unchanged = not figure.stale and not self._views[figure]
            if is_unchanged and figure in self._reported:
                continue
            self._look_at(figure)
            views, self._views[figure] = self._views[figure], []
            before = self._reported.get(figure, [])
            for panels in views:
                changed = [panel for panel in panels if panel not in before]
                found += changed if whole else _without(changed, before)
            self._reported[figure] = views[-1] if views else []
            figure.stale = False
        # A later step may ask pyplot about the figure that this one showed.
        if not _open_windows():
            _open_windows().update((window.num, window) for window in self._last_shown)
        self._last_shown = []
        return found


def _open_windows() -> Any:
    """Return pyplot's own table of its open figures."""
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    return helpers.Gcf.figs if helpers else {}


def _keep_the_back_end(matplotlib: Any) -> None:
    """Ignore `matplotlib.use("TkAgg")`, which is harmless at home but fails with no screen."""
    matplotlib.use = lambda backend, **options: None


def _quieten_axes(module: Any) -> None:
    """Keep labels and sizes out of the repr of axes and figures that are returned or passed in.

    They are then compared as figures, and not once more as values.
    """
    module.Axes.__repr__ = object.__repr__


def _note_box_plots(module: Any) -> None:
    """Note which lines belong to each box plot as it is drawn, since only loose lines remain."""
    draw = module.Axes.bxp

    @wraps(draw)
    def draw_and_note(axes: Any, *arguments: Any, **options: Any) -> Any:
        parts = draw(axes, *arguments, **options)
        vars(axes).setdefault(BOX_PLOTS, []).append(dict(parts))
        return parts

    module.Axes.bxp = draw_and_note


def _note_unasked_legends(module: Any) -> None:
    """Note each legend that pandas adds to a single series, which nobody may have wanted."""
    draw = module.Axes.legend

    @wraps(draw)
    def draw_and_note(axes: Any, *arguments: Any, **options: Any) -> Any:
        legend = draw(axes, *arguments, **options)
        caller = sys._getframe(1).f_globals.get("__name__", "")
        setattr(legend, _UNASKED, caller.startswith("pandas.") and len(legend.get_texts()) == 1)
        return legend

    module.Axes.legend = draw_and_note


def _numbers_of(panels: list[_Panel]) -> list[tuple[str, ...]]:
    return [tuple(plotted["columns"]) for panel in panels for plotted in panel["series"]]


def _only_adds_to(earlier: list[_Panel], later: list[_Panel]) -> bool:
    return set(_numbers_of(earlier)) <= set(_numbers_of(later))


def _without(panels: list[_Panel], earlier: list[_Panel]) -> list[_Panel]:
    """Leave out the series that were there already. A panel that only gained labels stays whole."""
    before = {tuple(panel["place"]): panel["series"] for panel in earlier}
    trimmed = []
    for panel in panels:
        old = before.get(tuple(panel["place"]), [])
        added = [plotted for plotted in panel["series"] if plotted not in old]
        trimmed.append({**panel, "series": added or panel["series"]})
    return trimmed


def _read_figure(figure: Any) -> list[_Panel]:
    """Return the panels that show something. Twin axes, which lie on each other, are one panel."""
    twins: dict[tuple[float, ...], list[Any]] = {}
    for outer in figure.axes:
        for axes in (outer, *outer.child_axes):
            if axes.get_visible() and not hasattr(axes, "_colorbar"):
                place = tuple(round(side, 3) for side in axes.get_position(original=True).bounds)
                twins.setdefault((id(axes.figure), *place), []).append(axes)
    panels = []
    for (_, *sides), stack in twins.items():
        try:
            panel = _read_panel(stack)
        except MemoryError:
            raise
        except Exception:
            # Ours may be the fault, so a person is asked to look.
            panel = {"series": [series("other", [])]}
        if panel["series"]:
            panels.append({**panel, "place": [float(side) for side in sides]})
    for panel in panels:
        if any(plotted["kind"] == "other" for plotted in panel["series"]):
            panel["photo"] = _photo_of(figure)
            break
    return panels


def _photo_of(figure: Any) -> str:
    """Have matplotlib render a figure that grader cannot draw, so that a marker can see it."""
    png = BytesIO()
    with suppress(Exception):
        figure.canvas.print_figure(
            png, format="png", dpi=PHOTO_SIDE / max(figure.get_size_inches())
        )
    return b2a_base64(png.getvalue(), newline=False).decode()


def _read_panel(stack: list[Any]) -> _Panel:
    axes, figure = stack[0], stack[0].figure
    drawn = []
    for layer in stack:
        on_second_axis = layer is not axes and not axes.get_shared_y_axes().joined(axes, layer)
        read = ArtistReader(layer).read()
        drawn += [{**plotted, "second_axis": True} for plotted in read] if on_second_axis else read
    if not drawn:
        return {"series": []}
    titles = [layer.get_title(side) for layer in stack for side in ("center", "left", "right")]
    legends = [*(layer.get_legend() for layer in stack), *figure.legends]
    legends = [legend for legend in legends if legend is not None and legend.get_visible()]
    entries = [short_text(text.get_text()) for legend in legends for text in legend.get_texts()]
    return {
        "series": drawn,
        "title": _first_text(titles),
        "heading": _text_of(figure, "_suptitle"),
        "legend": entries[:_MOST_NAMES],
        "legend_was_asked_for": not all(getattr(legend, _UNASKED, False) for legend in legends),
        "x": _read_axis(stack, "x"),
        "y": _read_axis(stack, "y"),
    }


def _read_axis(stack: list[Any], name: str) -> dict[str, Any]:
    axes = stack[0]
    axis = getattr(axes, f"{name}axis")
    # In a grid that shares this axis, only the outer panels carry its label.
    sharing = getattr(axes, f"get_shared_{name}_axes")().get_siblings(axes)
    neighbours = [other for other in axes.figure.axes if other in sharing]
    labels = [getattr(other, f"get_{name}label")() for other in (*stack, *neighbours)]
    scale = "polar" if axes.name == "polar" else axis.get_scale()
    read = {
        "label": _first_text([*labels, _text_of(axes.figure, f"_sup{name}label")]),
        "scale": scale if scale in ("linear", "log", "polar") else "uneven",
        "reversed": bool(axis.get_inverted()),
    }
    converter = axis.get_converter() if hasattr(axis, "get_converter") else axis.converter
    if name == "x" and counts_periods(axes):
        numpy = sys.modules["numpy"]
        starts = days_of_periods(axes, axis.get_data_interval()[0] + numpy.arange(13.0))
        return {**read, "dates": True, "period": float(numpy.diff(starts).max())}
    if is_a(converter, "DateConverter", "ConciseDateConverter", "_SwitchableDateConverter"):
        return {**read, "dates": True}
    return {**read, "names": _names_on(axis)}


def _names_on(axis: Any) -> list[list[Any]]:
    """Return the places that carry a name in place of their own number, each with that name."""
    formatter = axis.get_major_formatter()
    is_fixed = is_a(axis.get_major_locator(), "FixedLocator") and is_a(formatter, "FuncFormatter")
    if not is_fixed and not is_a(formatter, "FixedFormatter", "StrCategoryFormatter"):
        return []
    places = [float(place) for place in axis.get_majorticklocs()][:_MOST_NAMES]
    names = map(short_text, formatter.format_ticks(places))
    return [[place, name] for place, name in zip(places, names) if name]


def _text_of(figure: Any, attribute: str) -> str:
    text = getattr(figure, attribute, None)
    return short_text(text.get_text()) if text else ""


def _first_text(texts: list[str]) -> str:
    return next(filter(None, map(short_text, texts)), "")
