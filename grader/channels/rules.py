"""This module holds the rules by which one group's steps are compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.channels.answer import Answer
from grader.channels.checker import Checker
from grader.rubric.model import Compare
from grader.values.equality import Equality
from grader.values.parts import floats_in
from grader.values.residue import Magnitudes

if TYPE_CHECKING:
    from grader.channels.base import Channel


@dataclass(frozen=True)
class Rules:
    """`Rules` joins the rubric's `compare` with the channels of the question's kind.

    `main` is the channel that carries the answer, which a checker judges. `answers` are all of the
    group's, since one answer is judged in the light of the others.
    """

    compare: Compare
    folder: Path
    channels: tuple["Channel", ...]
    main: "Channel"
    answers: Sequence[Answer] = ()
    _magnitudes: dict[str, Magnitudes] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def checker(self) -> Checker | None:
        return Checker(self.folder, self.compare.checker) if self.compare.checker else None

    @cached_property
    def equality(self) -> Equality:
        return Equality(self.compare.tolerance, self.compare.types)

    @cached_property
    def watched(self) -> tuple["Channel", ...]:
        """Return the channels that a student's process must record, beyond value and exception."""
        return tuple(
            channel for channel in self.channels if channel.is_effect and channel.is_watched(self)
        )

    @cached_property
    def compared(self) -> tuple["Channel", ...]:
        """Return the channels in which a student's steps are compared."""
        return tuple(
            channel for channel in self.channels if not channel.is_effect or channel in self.watched
        )

    def magnitudes(self, channel: "Channel", part: Callable[[Answer], Any]) -> Magnitudes:
        """Return the sizes of the floats in one channel's part of all the group's answers."""
        if channel.name not in self._magnitudes:
            parts = list(map(part, self.answers))
            self._magnitudes[channel.name] = Magnitudes(partial(floats_in, parts, channel.is_text))
        return self._magnitudes[channel.name]
