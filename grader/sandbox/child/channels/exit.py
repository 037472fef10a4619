"""This module records a run's exit status, and whether it wanted more input than it had."""

from __future__ import annotations

from typing import Any

from . import BaseRecorder


class Recorder(BaseRecorder):
    def report(self) -> Any:
        keyboard, status = self.scene.keyboard, self.scene.status
        if status is None and not keyboard.ran_out:
            return None
        return [status, keyboard.ran_out, keyboard.is_still_asking]
