"""This module draws figures afresh from their data, as SVG, so that it needs no matplotlib.

A picture shows what was compared. It leaves out notes, grids and most styling.
"""

import math
from collections import defaultdict
from itertools import accumulate, cycle
from xml.etree.ElementTree import Element, tostring

from grader.channels.figures import paper
from grader.channels.figures.model import Axis, Drawing, Panel, Place, Series
from grader.channels.figures.paper import INK, add, path_through, safe_colour, write
from grader.channels.figures.scales import Scale
from grader.common.text import count

_WIDTH, _HEIGHT = 440, 330
_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 400, 28, 255
_MOST_PANELS = 12
# About how many places a picture holds, which keeps it to some tens of kilobytes.
_MOST_PLACES = 6000
_MOST_STROKES = 20_000
_MOST_IN_A_LEGEND = 14
_PALETTE = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f")
_HEAT = ((68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37))


def picture_of(drawing: Drawing) -> str:
    """Return a whole SVG document, or "" if nothing was drawn."""
    panels = drawing.panels[:_MOST_PANELS]
    if not panels:
        return ""
    columns = 1 if len(panels) == 1 else 2
    left_out = len(drawing.panels) - len(panels)
    width = columns * _WIDTH
    height = math.ceil(len(panels) / columns) * _HEIGHT + (24 if left_out else 0)
    sizes = {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    root = Element("svg", sizes, xmlns="http://www.w3.org/2000/svg")
    add(root, "rect", width=width, height=height, fill="white")
    for index, panel in enumerate(panels):
        corner = f"translate({index % columns * _WIDTH} {index // columns * _HEIGHT})"
        tile = add(root, "g", transform=corner, font_family="sans-serif", font_size=11)
        tile.attrib.update({"stroke-linecap": "round", "stroke-linejoin": "round"})
        if panel.turtle:
            _draw_screen(tile, panel)
        elif panel.photo:
            address = f"data:image/png;base64,{panel.photo}"
            add(tile, "image", width=_WIDTH, height=_HEIGHT, href=address)
        else:
            _draw_plot(tile, panel, _MOST_PLACES // len(panels))
    if left_out:
        write(root, width / 2, height - 8, f"and {count(left_out, 'more plot')}")
    return tostring(root, encoding="unicode")


def _draw_screen(tile: Element, panel: Panel) -> None:
    """Show a turtle's ink at its own size or smaller, with a cross where the turtle started."""
    xs, ys = [0, *panel.values_on("x")], [0, *panel.values_on("y")]
    pen = max((abs(series.width) for series in panel.series), default=1)
    room = (
        (_WIDTH - 50) / (max(xs) - min(xs) + pen + 1),
        (_HEIGHT - 50) / (max(ys) - min(ys) + pen + 1),
    )
    zoom = min(2, *room)
    middle_x, middle_y = (max(xs) + min(xs)) / 2, (max(ys) + min(ys)) / 2

    def pixel(place: Place) -> Place:
        x, y = _WIDTH / 2 + zoom * (place[0] - middle_x), _HEIGHT / 2 - zoom * (place[1] - middle_y)
        return round(x, 1), round(y, 1)

    add(tile, "rect", width=_WIDTH, height=_HEIGHT, fill=safe_colour(panel.background, "white"))
    add(tile, "path", d="M{:g},{:g}m-5,0h10m-5,-5v10".format(*pixel((0, 0))), stroke="#aaa")
    # A colour that SVG does not know is taken from this group.
    ink = add(tile, "g", stroke=INK, fill="#bbb")
    left = _MOST_STROKES
    for series in panel.series:
        colour, runs = (
            safe_colour(series.colour),
            [list(map(pixel, run))[:left] for run in series.runs],
        )
        if series.kind == "stroke":
            width = f"{max(0.7, zoom * series.width):.1f}"
            add(ink, "path", d=path_through(runs), fill="none", stroke=colour, stroke_width=width)
        elif series.kind == "text" and runs:
            write(ink, *runs[0][0], " ".join(series.words), fill=colour, text_anchor="start")
        else:
            add(ink, "path", d=path_through(runs), fill=colour, stroke="none", fill_rule="evenodd")
        left -= 5 + len(series.columns[0])
        if left <= 0:
            write(tile, _WIDTH / 2, 14, "Only the first part of this large drawing is shown.")
            break
    size = f"{max(xs) - min(xs):.0f} × {max(ys) - min(ys):.0f}; the cross is (0, 0)"
    write(tile, _WIDTH - 6, _HEIGHT - 6, size, text_anchor="end", fill="#777")


def _draw_plot(tile: Element, panel: Panel, most_places: int) -> None:
    title = " / ".join(filter(None, (panel.heading, panel.title)))
    write(tile, (_LEFT + _RIGHT) / 2, 18, title, 56, font_size=13)
    if pies := panel.of_kind("pie"):
        _draw_pie(tile, pies[0])
    else:
        for image in panel.of_kind("image")[:1]:
            _draw_image(tile, image)
        _draw_on_axes(tile, _flattened(panel), most_places)
    write(tile, (_LEFT + _RIGHT) / 2, _HEIGHT - 10, panel.x.label)
    write(tile, 14, (_TOP + _BOTTOM) / 2, panel.y.label, 42, turn=-90)
    _draw_legend(tile, panel)


def _flattened(panel: Panel) -> Panel:
    """Return a polar plot's lines and dots as x and y."""
    if panel.x.scale != "polar":
        return panel
    flat = []
    for series in panel.of_kind("line", "points", "shape"):
        xs = [radius * math.cos(angle) for angle, radius in series.rows]
        ys = [radius * math.sin(angle) for angle, radius in series.rows]
        flat.append(Series(series.kind, (xs, ys), series.name, series.colour))
    return Panel(tuple(flat)) if len(flat) == len(panel.series) else panel


def _draw_on_axes(tile: Element, panel: Panel, most_places: int) -> None:
    box = {"x": _LEFT, "y": _TOP, "width": _RIGHT - _LEFT, "height": _BOTTOM - _TOP}
    add(tile, "rect", **box, fill="none", stroke=INK)
    along = panel.values_on("x")
    if not along and not panel.values_on("y"):
        return
    # A box has no width of its own.
    along += [
        place + side
        for box in panel.of_kind("boxes")
        if not box.across
        for place in box.columns[0]
        for side in (-0.4, 0.4)
    ]
    x = Scale.fitting(along, panel.x, _LEFT, _RIGHT)
    _draw_ticks_below(tile, x)
    for is_second in (False, True):
        layer = panel.with_series(
            series for series in panel.series if series.second_axis == is_second
        )
        if not layer.series:
            continue
        up = layer.values_on("y")
        up += [
            place + side
            for box in layer.of_kind("boxes")
            if box.across
            for place in box.columns[0]
            for side in (-0.4, 0.4)
        ]
        y = Scale.fitting(up, Axis() if is_second else panel.y, _BOTTOM, _TOP)
        edge, outward = (_RIGHT, 1) if is_second else (_LEFT, -1)
        for pixel, text in y.ticks():
            add(tile, "path", d=f"M{edge},{pixel}h{4 * outward}", stroke=INK)
            anchor = "start" if is_second else "end"
            write(tile, edge + 6 * outward, pixel + 3, text, 9, text_anchor=anchor, font_size=9)
        _draw_series(tile, layer, x, y, most_places)


def _draw_ticks_below(tile: Element, scale: Scale) -> None:
    ticks = scale.ticks()
    is_crowded = 6 * len(ticks) * max((len(text) for _, text in ticks), default=0) > _RIGHT - _LEFT
    for pixel, text in ticks:
        add(tile, "path", d=f"M{pixel},{_BOTTOM}v4", stroke=INK)
        if is_crowded:
            write(tile, pixel + 3, _BOTTOM + 12, text, 12, -45, text_anchor="end", font_size=9)
        else:
            write(tile, pixel, _BOTTOM + 15, text, font_size=9)


def _draw_series(tile: Element, panel: Panel, x: Scale, y: Scale, most_places: int) -> None:
    """Draw the series. Those of one kind and colour share a path, as there may be thousands."""
    paths: dict[tuple[str, str], list[list[Place]]] = defaultdict(list)
    for series in panel.series:
        colour = safe_colour(series.colour, INK if series.kind == "boxes" else _PALETTE[0])
        if len(paths) > most_places // 10:
            colour = _PALETTE[0]
        runs = [[(x.pixel(a), y.pixel(b)) for a, b in run] for run in _outlines(series)]
        if series.kind == "guide":
            for at in series.columns[0]:
                across: list[Place] = [(_LEFT, y.pixel(at)), (_RIGHT, y.pixel(at))]
                runs.append(
                    across if series.across else [(x.pixel(at), _TOP), (x.pixel(at), _BOTTOM)]
                )
        paths[series.kind, colour] += runs
        if series.marked:
            paths["points", colour] += runs
    total = sum(len(run) for runs in paths.values() for run in runs)
    for (kind, colour), runs in paths.items():
        share = min(1, most_places / max(1, total))
        if kind == "points":
            dots = [place for run in runs for place in run]
            kept = paper.thinned_dots(dots, max(10, int(share * len(dots))))
            width = 5 if len(dots) < 500 else 3
            add(
                tile,
                "path",
                d=path_through([dot] for dot in kept),
                stroke=colour,
                stroke_width=width,
            )
            continue
        runs = runs[:: math.ceil(len(runs) / most_places) or 1]
        outline = path_through(
            paper.thinned_run(run, max(10, int(share * len(run)))) for run in runs
        )
        if kind == "bars":
            add(tile, "path", d=outline, fill=colour, stroke="white", stroke_width=0.3)
        elif kind == "shape":
            add(
                tile,
                "path",
                d=outline,
                fill=colour,
                fill_opacity=0.3,
                stroke=colour,
                stroke_width=0.5,
            )
        else:
            add(tile, "path", d=outline, fill="none", stroke=colour, stroke_width=1.4)


def _outlines(series: Series) -> list[list[Place]]:
    runs: list[list[Place]] = []
    if series.kind == "bars":
        for place, height, foot, width in series.rows:
            left, right, top = place - width / 2, place + width / 2, foot + height
            runs.append([(left, foot), (left, top), (right, top), (right, foot)])
    elif series.kind == "boxes":
        for place, median, low, lower, upper, high in series.rows:
            left, right = place - 0.3, place + 0.3
            runs.append(
                [(left, lower), (left, upper), (right, upper), (right, lower), (left, lower)]
            )
            runs.append([(left, median), (right, median)])
            runs += [[(place, low), (place, lower)], [(place, upper), (place, high)]]
    elif series.kind != "image" and len(series.columns) > 1:
        return series.runs
    return [[(y, x) for x, y in run] for run in runs] if series.across else runs


def _draw_pie(tile: Element, pie: Series) -> None:
    middle_x, middle_y, radius = (_LEFT + _RIGHT) / 2, (_TOP + _BOTTOM) / 2 + 15, 100

    def on_rim(turns: float, reach: float = radius) -> Place:
        angle = math.tau * turns
        return round(middle_x + reach * math.cos(angle), 1), round(
            middle_y - reach * math.sin(angle), 1
        )

    shares = [min(1, abs(share)) for share in pie.columns[0][:100]]
    for share, end, name, colour in zip(
        shares, accumulate(shares), pie.words, cycle(_PALETTE), strict=False
    ):
        rim = [on_rim(end - share * step / 40) for step in range(41)]
        add(
            tile,
            "path",
            d=path_through([[(middle_x, middle_y), *rim]]),
            fill=colour,
            stroke="white",
        )
        x, y = on_rim(end - share / 2, radius + 12)
        anchor = "start" if x > middle_x else "end"
        write(tile, x, y + 3, f"{share:.1%} {name}", 20, text_anchor=anchor)


def _draw_image(tile: Element, image: Series) -> None:
    if len(image.columns) == 1:
        known = [cell for cell in image.columns[0] if not math.isnan(cell)]
        low, high = min(known, default=0), max(known, default=0)
        colours = [_heat_colour((cell - low) / (high - low or 1)) for cell in image.columns[0]]
        values = f"{low:.4g} (dark) to {high:.4g} (light); "
    else:
        colours = [[255 * min(1, max(0, part)) for part in cell] for cell in image.rows]
        values = ""
    pixels = bytes(round(part) for colour in colours for part in colour)
    box = {"x": _LEFT, "y": _TOP, "width": _RIGHT - _LEFT, "height": _BOTTOM - _TOP}
    address = paper.png_address(pixels, image.row_length)
    add(tile, "image", **box, href=address, preserveAspectRatio="none", image_rendering="pixelated")
    size = f"{count(image.size[0], 'row')}, {count(image.size[1], 'column')}"
    write(tile, (_LEFT + _RIGHT) / 2, _BOTTOM + 40, values + size, 80, font_size=9)


def _heat_colour(share: float) -> list[float]:
    """Return the red, green and blue of a heat map's cell, for a `share` from 0 to 1."""
    if math.isnan(share):
        return [255, 255, 255]
    step = min(int(share * (len(_HEAT) - 1)), len(_HEAT) - 2)
    part = share * (len(_HEAT) - 1) - step
    return [
        low + part * (high - low) for low, high in zip(_HEAT[step], _HEAT[step + 1], strict=True)
    ]


def _draw_legend(tile: Element, panel: Panel) -> None:
    entries = panel.legend[:_MOST_IN_A_LEGEND]
    if not entries:
        return
    colours = {series.name: series.colour for series in panel.series}
    width = 24 + 5 * min(22, max(map(len, entries)))
    left = _RIGHT - width - 4
    box = {"x": left, "y": _TOP + 4, "width": width, "height": 11 * len(entries) + 5}
    add(tile, "rect", **box, fill="white", fill_opacity=0.75, stroke="#ccc")
    for row, entry in enumerate(entries):
        y = _TOP + 15 + 11 * row
        add(
            tile,
            "rect",
            x=left + 4,
            y=y - 6,
            width=9,
            height=6,
            fill=safe_colour(colours.get(entry, ""), "#ccc"),
        )
        write(tile, left + 17, y, entry, 22, text_anchor="start", font_size=9)
