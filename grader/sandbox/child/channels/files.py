"""This module records the text of the files that a case must write."""

from __future__ import annotations

import os
from typing import Any

from ..streams import as_text
from . import BaseRecorder


class Recorder(BaseRecorder):
    def report(self) -> Any:
        return {name: self._text_of(name) for name in self.scene.case.get("writes", ())} or None

    def _text_of(self, name: str) -> str | None:
        room = self.scene.encoder.room
        try:
            with open(os.path.join(self.scene.folder, name), "rb") as file:
                return as_text(file.read(room + 1), room)
        except OSError:
            return None
