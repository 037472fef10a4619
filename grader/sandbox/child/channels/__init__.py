"""This package holds the half of each channel that records a step in the student's process.

A channel's module here has the channel's name, and a class called `Recorder`. Its other half is
in `grader/channels/`. A step's value and exception are always recorded, by `encoding` and by
`loading.describe_error`.
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

from ..encoding import Encoder
from ..keyboard import Keyboard


class Scene:
    """A `Scene` holds what a recorder can look at: the job's request, and the case in hand."""

    def __init__(self, request: dict[str, Any], encoder: Encoder, keyboard: Keyboard) -> None:
        self.request, self.encoder, self.keyboard = request, encoder, keyboard
        self.folder = os.getcwd()
        self.case: dict[str, Any] = {}
        # How a program ended: its exit status, and the message that it gave to `sys.exit`.
        self.status: int | None = None
        self.exit_message = ""


class BaseRecorder:
    """A recorder records one channel. It is made before any of the student's code has run."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def begin_piece(self, number: int) -> None:
        """Note that, as the program loads, its guarded piece of this number is about to run."""

    def begin_case(self) -> None:
        """Get ready for `scene.case`."""

    def begin_step(self) -> None:
        """Forget what the step before did."""

    def begin_call(self, arguments: list[Any]) -> None:
        """Note the arguments of the call that the step is about to make."""

    def report(self) -> Any:
        """Return what the step did, as JSON data, or None if there is nothing to report."""
        raise NotImplementedError


def import_recorders() -> dict[str, Any]:
    """Import every module of this folder now, since a confined process cannot read it."""
    names = (name.partition(".")[0] for name in os.listdir(__path__[0]) if name[0] not in "._")
    return {name: import_module(f"{__name__}.{name}") for name in sorted(names)}
