"""This module records what a step shows on the screen: what it prints, and its prompts."""

from __future__ import annotations

from typing import Any

from ..streams import Tap, as_text
from . import BaseRecorder, Scene

_LAST_BYTES_OF_ERRORS = 1000
_LONGEST_TYPED = 200
# Past this many, a read is recorded only if something was printed or prompted before it.
_QUIET_READS = 200


class Recorder(BaseRecorder):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._output = Tap(1)
        self._errors = Tap(2) if scene.request["script"] else None
        self._reads: list[tuple[int, str, str | None]] = []
        scene.keyboard.on_read = self._note_read

    def begin_case(self) -> None:
        if self._errors:
            self._output.restart()
            self._errors.restart()

    def begin_step(self) -> None:
        self._output.forget()
        self._reads.clear()

    def _note_read(self, prompt: str, typed: str | None) -> None:
        printed = self._output.size()
        if len(self._reads) < _QUIET_READS or typed is None or prompt:
            self._reads.append((printed, prompt, typed and typed[:_LONGEST_TYPED]))
        elif printed != self._reads[-1][0]:
            self._reads.append((printed, "", ""))

    def report(self) -> Any:
        """Return each read with what was printed before it, and then what was printed last."""
        room, size = self.scene.encoder.room, self._output.size()
        printed = self._output.read(0, min(size, room + 1)) if size else b""
        as_text(printed, room)  # Refuses too much, however it is divided.
        reads, start = [], 0
        for end, prompt, typed in self._reads:
            reads.append([as_text(printed[start:end], room), prompt, typed])
            start = end
            if typed is None and self.scene.keyboard.is_still_asking:
                # What follows is its answer to an empty line that nobody typed.
                start = size
                break
        report = {
            "reads": reads,
            "last": as_text(printed[start:], room),
            "exit_message": self.scene.exit_message,
            "errors": self._last_errors(),
        }
        return {key: content for key, content in report.items() if content} or None

    def _last_errors(self) -> str:
        if self._errors is None:
            return ""
        size = self._errors.size()
        return as_text(self._errors.read(max(0, size - _LAST_BYTES_OF_ERRORS), size), size)
