"""This module describes feedback as data. Only a report turns it into text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from grader.common.program import Position

Topic = Literal["headline", "case", "position", "hint", "graded"]


@dataclass(frozen=True)
class Remark:
    """A `Remark` is one line of feedback, with the topic that it is about.

    A `headline` says what went wrong, a `case` line shows the failing case, a `position` names the
    student's line, a `hint` suggests a remedy, and `graded` says which definition was graded.
    """

    text: str
    topic: Topic = "headline"

    def __str__(self) -> str:
        return f"Hint: {self.text}" if self.topic == "hint" else self.text

    @property
    def is_said_once(self) -> bool:
        """Return whether a reader who has met this line need not be shown it again."""
        return self.topic in ("hint", "graded")


@dataclass(frozen=True)
class Feedback:
    """`Feedback` holds all that there is to say about a failure.

    `remarks` are for the student. `for_staff` tells what those keep back about hidden cases.
    `position` is the student's line that failed.
    """

    remarks: tuple[Remark, ...] = ()
    for_staff: tuple[Remark, ...] = ()
    position: Position | None = None


@dataclass(frozen=True)
class Hold:
    """A `Hold` says why a failure may not be the student's, so that its marks wait for a person.

    `cause` is a short phrase that is the same for every student who waits for the same reason, so
    that one decision can settle them all. `words` are what the student is told, and `for_staff`
    what only a marker is.
    """

    cause: str
    words: str
    for_staff: str = ""


def remarks_of(text: str, topic: Topic = "headline") -> tuple[Remark, ...]:
    """Make a remark of each line of `text`."""
    return tuple(Remark(line, topic) for line in text.split("\n")) if text else ()


def hint(text: str) -> tuple[Remark, ...]:
    """Make a hint of `text`, or nothing if it is empty."""
    return (Remark(text, "hint"),) if text else ()


def as_text(remarks: Iterable[Remark]) -> str:
    return "\n".join(map(str, remarks))
