"""This module types a case's input, and notices when the code asks for more than there is."""

from __future__ import annotations

import builtins
import io
import sys
from collections.abc import Callable
from typing import Any

from .streams import Tap
from .surroundings import NO_INPUT

# Longer input is data and not a dialogue, and watching each read of it would slow the code.
_LONGEST_DIALOGUE = 20_000


class Keyboard:
    """A `Keyboard` supplies the text that `input()` and `sys.stdin` read.

    Code that asks after the input has ended is given one empty line, since it may only be waiting
    for Enter. If it asks again, `give_up` is called, which does not return. With `ends_plainly`,
    the end of the input raises EOFError, as in plain Python.
    """

    def __init__(self, give_up: Callable[[], None]) -> None:
        # It is told each prompt, and what was typed: None once the input has ended.
        self.on_read: Callable[[str, str | None], None] = lambda prompt, typed: None
        self.ran_out = self.is_still_asking = False
        self._give_up = give_up
        self._tap: Tap | None = None
        self._ends_plainly = True
        self._is_in_input = False

    def plug_in(self) -> None:
        self._tap = Tap(0)
        vars(builtins)["input"] = self.input

    def restart(self, text: str, ends_plainly: bool) -> None:
        """Get ready to type `text`."""
        self._ends_plainly = ends_plainly
        if self._tap is None:
            return
        self._tap.restart(text)
        if len(text) <= _LONGEST_DIALOGUE:
            stream: Any = sys.stdin
            self._tap.install(_WatchedInput(stream.detach(), self._note_read))

    def begin_step(self) -> None:
        self.ran_out = self.is_still_asking = False

    def note_exception(self) -> None:
        """Note that the step raised. If the input had run out, the code still wanted some."""
        self.is_still_asking = self.ran_out and not self._ends_plainly

    def input(self, prompt: object = "") -> str:
        self._is_in_input = True
        try:
            line: str = sys.stdin.readline()
        finally:
            self._is_in_input = False
        self.on_read(str(prompt), line.removesuffix("\n") if line else None)
        if line:
            return line.removesuffix("\n")
        had_run_out, self.ran_out = self.ran_out, True
        if self._ends_plainly:
            raise EOFError(NO_INPUT)
        if had_run_out:
            self.is_still_asking = True
            self._give_up()
        return ""

    def _note_read(self, text: str) -> None:
        if text and not self._is_in_input:
            self.on_read("", text.removesuffix("\n"))


class _WatchedInput(io.TextIOWrapper):
    """A `_WatchedInput` is a standard input that reports each read."""

    def __init__(self, buffer: Any, note_read: Callable[[str], None]) -> None:
        super().__init__(buffer, "utf-8", "backslashreplace")
        self._note_read = note_read

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        line = super().readline(size)
        self._note_read(line)
        return line

    def read(self, size: int | None = -1) -> str:
        text = super().read(size)
        self._note_read(text)
        return text
