"""This module shows what a student drew beside what the reference drew."""

import base64
import re
from collections.abc import Callable
from html import escape, unescape
from typing import NamedTuple

from grader.common.record import FigurePair

_WRITING = re.compile(r"(?<=>)[^<>]+(?=</text>)")


class ShownFigure(NamedTuple):
    """A figure is shown by its `address` in an `img`, where an SVG can run and fetch nothing."""

    caption: str
    address: str


def figures_for_student(pair: FigurePair | None, reveal: bool = False) -> list[ShownFigure]:
    """Return those of the two that a student may see. `reveal` shows a hidden criterion's too."""
    if pair is None:
        return []
    drawn = "" if pair.hides_drawn and not reveal else pair.drawn
    expected = "" if pair.hides_expected and not reveal else pair.expected
    return _shown({"Your figure": drawn, "The expected figure": expected})


def figures_for_staff(pair: FigurePair, censor: Callable[[str], str]) -> list[ShownFigure]:
    """Return both. A title may hold the student's name, so all that they wrote passes `censor`."""
    drawn = _WRITING.sub(lambda text: escape(censor(unescape(text[0]))), pair.drawn)
    expected = "The reference's figure" + (", for markers only" if pair.hides_expected else "")
    return _shown({"The student's figure": drawn, expected: pair.expected})


def _shown(pictures: dict[str, str]) -> list[ShownFigure]:
    return [
        ShownFigure(caption, f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}")
        for caption, svg in pictures.items()
        if svg
    ]
