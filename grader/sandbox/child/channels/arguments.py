"""This module records a call's arguments as the call left them, and which of them it changed."""

from __future__ import annotations

from typing import Any

from ..encoding import Encoder, TooLarge
from ..standins import Opaque
from . import BaseRecorder, Scene


class Recorder(BaseRecorder):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._arguments: list[Any] | None = None
        self._before: list[Any] = []

    def begin_step(self) -> None:
        self._arguments = None

    def begin_call(self, arguments: list[Any]) -> None:
        self._arguments = arguments
        self._before = list(map(self._encoded, arguments))

    def report(self) -> Any:
        if self._arguments is None:
            return None
        after = list(map(self._encoded, self._arguments))
        changed = [place for place, before in enumerate(self._before) if after[place] != before]
        return {"after": after, "changed": changed}

    def _encoded(self, argument: Any) -> Any:
        """Encode an argument, or only its class if it is too large or holds itself."""
        encoder = Encoder(self.scene.request["room"], fields=self.scene.encoder.fields)
        try:
            return encoder.encode(argument)
        except TooLarge:
            return Opaque(type(argument).__name__).data
