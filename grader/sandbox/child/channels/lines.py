"""This module records which of a solution's lines each step ran.

It never watches students' code.
"""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from ..loading import PIECE_PREFIX, piece_number
from . import BaseRecorder, Scene


class Recorder(BaseRecorder):
    """This recorder reports each move from line to line, as [piece, line before, line].

    Loading counts as part of the first step.
    """

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._moves: set[tuple[int, int, int]] = set()
        import threading

        threading.settrace(self._enter)
        sys.settrace(self._enter)

    def _enter(self, frame: FrameType, *_: Any) -> Any:
        file = frame.f_code.co_filename
        if not file.startswith(PIECE_PREFIX):
            return None
        piece, last = piece_number(file), 0

        def follow(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal last
            if event == "line":
                self._moves.add((piece, last, frame.f_lineno))
                last = frame.f_lineno
            return follow

        return follow

    def report(self) -> Any:
        moves, self._moves = self._moves, set()
        return sorted(moves)
