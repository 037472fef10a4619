"""This module words a difference between two drawings, and the numbers in it."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from grader.channels.figures.model import Axis
from grader.common.text import clip, one_line

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_EPOCH = datetime(1970, 1, 1)
_DAYS_THAT_PYTHON_HOLDS = (-719_000, 2_900_000)


@dataclass(frozen=True)
class FigureDifference:
    """This tells how a student's figure differs from the reference's.

    `sentence` says what differs, and may give the reference's numbers. `gist` gives none, and
    nothing that the student wrote, so it may be said of a hidden case.

    With `waits`, the drawing may be right all the same, and so a person decides.
    """

    gist: str
    detail: str = ""
    waits: bool = False

    @property
    def sentence(self) -> str:
        return self.detail or self.gist

    def within(self, where: str) -> "FigureDifference":
        """Return this difference, starting with where it is, such as "in the second plot"."""
        return replace(self, gist=f"{where}, {self.gist}", detail=f"{where}, {self.sentence}")


def ordinal(index: int) -> str:
    """Return "first" for 0, and so on."""
    if index < len(_ORDINALS):
        return _ORDINALS[index]
    number = index + 1
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number:,}{ending or 'th'}"


def quoted(text: str) -> str:
    return f"“{one_line(clip(text, 60))}”"


def number_text(value: float, digits: int = 6) -> str:
    if value == round(value) and abs(value) < 1e15:
        return str(round(value))
    return f"{value:.{digits}g}"


def two_numbers(first: float, second: float) -> tuple[str, str]:
    """Return both with as few digits as tell them apart, and at least six."""
    digits = next((n for n in range(6, 17) if f"{first:.{n}g}" != f"{second:.{n}g}"), 6)
    return number_text(first, digits), number_text(second, digits)


def date_of(days: float) -> datetime:
    earliest, latest = _DAYS_THAT_PYTHON_HOLDS
    return _EPOCH + timedelta(seconds=round(min(max(days, earliest), latest) * 86400))


def days_of(date: datetime) -> float:
    return (date.replace(tzinfo=None) - _EPOCH) / timedelta(days=1)


def value_text(value: float, axis: Axis) -> str:
    """Return a value as its axis shows it: a name, a date or a number."""
    if name := dict(axis.names).get(value):
        return quoted(name)
    if axis.dates:
        return date_of(value).isoformat(" ").removesuffix(" 00:00:00")
    return number_text(value, 7)
