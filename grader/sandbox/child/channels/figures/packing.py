"""This module defines the form in which figures leave the student's process.

A step's figures are a list of panels. A panel is one pair of axes, or a turtle's screen, and has
a list of series. A series has a kind and columns of numbers. `grader/channels/figures/model.py`
says what each kind's columns mean.
"""

from __future__ import annotations

from array import array
from binascii import b2a_base64
from collections.abc import Iterable
from typing import Any

MOST_POINTS = 500_000
MOST_PANELS = 200
LONGEST_TEXT = 200
PHOTO_SIDE = 480
_BYTES_IN_A_NUMBER = 8


def series(kind: str, *columns: Iterable[float], **details: Any) -> dict[str, Any]:
    """Return one series. Details that are empty are left out."""
    given = {name: value for name, value in details.items() if value}
    return {"kind": kind, "columns": [_pack(column) for column in columns], **given}


def _pack(column: Any) -> str:
    is_numpy = hasattr(column, "astype")
    doubles = column.astype("d") if is_numpy else array("d", column)
    return b2a_base64(doubles.tobytes(), newline=False).decode()


def short_text(text: object) -> str:
    return " ".join(str(text).split())[:LONGEST_TEXT]


def is_too_large(panels: list[dict[str, Any]]) -> bool:
    characters = sum(len(plotted["columns"][0]) for panel in panels for plotted in panel["series"])
    # Base 64 takes four characters for three bytes.
    points = characters * 3 // 4 // _BYTES_IN_A_NUMBER
    return len(panels) > MOST_PANELS or points > MOST_POINTS
