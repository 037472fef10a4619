"""This module reports now and then where a long run is, so that feedback can name its loop."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
from collections.abc import Callable
from typing import Any

from .loading import PIECE_PREFIX, piece_number

_FIRST_SECONDS, _THEN_EVERY = 0.08, 0.04
_INNERMOST_FRAMES = 12
_OURS = __name__.partition(".")[0]


def report_whereabouts(send: Callable[..., None]) -> None:
    """Start a timer of CPU time. A quick run ends before it first rings, and pays nothing."""

    def report(signal: int, frame: Any) -> None:
        # A reply of our own may be half written.
        if frame is None or frame.f_globals.get("__package__") == _OURS:
            return
        places = []
        for _ in range(_INNERMOST_FRAMES):
            if frame.f_code.co_filename.startswith(PIECE_PREFIX):
                number = piece_number(frame.f_code.co_filename)
                places.append([number, frame.f_lineno or frame.f_code.co_firstlineno])
            if (frame := frame.f_back) is None:
                break
        if places:
            send("at", places)

    try:
        _signal.signal(_signal.SIGPROF, report)
        _signal.setitimer(_signal.ITIMER_PROF, _FIRST_SECONDS, _THEN_EVERY)
    except (AttributeError, ValueError):
        return  # Windows has no such timer, and only a main thread can have one.
