"""This module puts off drawing a notebook's figures until a test looks at one.

pyplot draws each open figure when its cell ends, which is most of what a plot costs. Nobody sees
the pixels, but a test may ask for what drawing works out, such as where a legend was placed.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from ..suites.library import PYPLOT


class UndrawnFigures:
    """This class holds the figures that pyplot would have drawn by now."""

    def __init__(self) -> None:
        self._figures: WeakSet[Any] = WeakSet()
        if PYPLOT in sys.modules:
            vars(sys.modules[PYPLOT])["draw_all"] = self._put_off

    def _put_off(self, force: bool = False) -> None:
        managers = sys.modules["matplotlib._pylab_helpers"].Gcf.get_all_fig_managers()
        self._figures.update(manager.canvas.figure for manager in managers)

    def draw_before_using(self, values: Iterable[Any]) -> None:
        """Draw the figures, if a test is about to use one of matplotlib's objects."""
        if not self._figures:
            return
        artist = sys.modules["matplotlib.artist"].Artist
        if any(issubclass(type(value), artist) for value in values):
            while self._figures:
                # In Jupyter, a figure that cannot be drawn does not fail a later test either.
                with suppress(Exception):
                    self._figures.pop().draw_without_rendering()
