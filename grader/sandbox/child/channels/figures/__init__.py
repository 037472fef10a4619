"""This package records what a step draws with matplotlib or `turtle`."""

from __future__ import annotations

import json
from typing import Any

from .. import BaseRecorder, Scene
from .packing import is_too_large
from .plots import PlotWatcher
from .turtles import TurtleWatcher

_OTHER_LIBRARIES = ("plotly", "altair", "bokeh")


class Recorder(BaseRecorder):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._plots, self._turtles = PlotWatcher(), TurtleWatcher()
        # The other half is left for the values and the printed text.
        self._room = scene.request["room"] // 2
        self._sections = {name: set(spots) for name, spots in scene.request["sections"] or ()}
        # What was drawn as the notebook ran, in batches, each with the headings that it was under.
        self._batches: list[tuple[set[str], list[dict[str, Any]]]] = []
        self._cell = 0
        self._headings: set[str] = set()

    def begin_piece(self, number: int) -> None:
        spots = self.scene.request["spots"]
        if self.scene.request["sections"] is None or number >= len(spots):
            return
        headings = {name for name, under in self._sections.items() if spots[number] in under}
        if headings != self._headings:
            self._end_batch()
        elif spots[number][0] != self._cell:
            self._plots.show()  # As Jupyter does at the end of a cell.
        self._cell, self._headings = spots[number][0], headings

    def _end_batch(self) -> None:
        panels = [*self._plots.new_panels(whole=True), *self._turtles.new_panels()]
        self._batches.append((self._headings, panels))
        self._plots.close_all()

    def begin_case(self) -> None:
        if "drawn" in self.scene.case:
            self._end_batch()
        self._plots.start_afresh()
        self._turtles.start_afresh()

    def report(self) -> Any:
        heading = self.scene.case.get("drawn")
        if heading is None:
            return self._as_a_drawing([*self._plots.new_panels(), *self._turtles.new_panels()])
        is_found = heading in self._sections
        batches = (panels for under, panels in self._batches if heading in under or not is_found)
        drawing = self._as_a_drawing([panel for panels in batches for panel in panels])
        return drawing if is_found else {**(drawing or {}), "lacks_heading": True}

    def _as_a_drawing(self, panels: list[dict[str, Any]]) -> dict[str, Any] | None:
        if not panels:
            is_unseen = any(
                name.startswith(_OTHER_LIBRARIES) for name in self.scene.request["imports"]
            )
            return {"other_library": True} if is_unseen else None
        size = len(json.dumps(panels))
        if is_too_large(panels) or size > self._room:
            return {"too_large": True}
        self._room -= size
        return {"panels": panels}
