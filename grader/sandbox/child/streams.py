"""This module puts files in place of the standard streams."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from .encoding import TooLarge

# Windows cannot remove an open file, so there these stay in the working folder until closed.
open_names: list[str] = []


class Tap:
    """A `Tap` is a nameless file behind a standard stream, so `open(0)` and `os.write` work too."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._stream = ("stdin", "stdout", "stderr")[descriptor]
        on_windows = getattr(os, "O_TEMPORARY", 0) | getattr(os, "O_BINARY", 0)
        name = f".{self._stream}"
        self._file = os.fdopen(os.open(name, os.O_RDWR | os.O_CREAT | on_windows), "r+b", 0)
        if on_windows:
            open_names.append(name)
        else:
            os.unlink(name)
        os.dup2(self._file.fileno(), descriptor)

    def restart(self, text: str = "") -> None:
        """Hold only `text`, under a new stream: a program may have closed or replaced the last."""
        self.forget()
        self._file.write(text.encode())
        self._file.seek(0)
        os.dup2(self._file.fileno(), self._descriptor)
        mode = "w" if self._descriptor else "r"
        self.install(
            os.fdopen(self._descriptor, mode, -1, "utf-8", "backslashreplace", closefd=False)
        )

    def install(self, stream: Any) -> None:
        for name in (self._stream, f"__{self._stream}__"):
            setattr(sys, name, stream)

    def forget(self) -> None:
        if self.size():
            self._file.truncate(0)
            self._file.seek(0)

    def size(self) -> int:
        """Return how many bytes have been written so far."""
        if not self._descriptor:
            return os.fstat(self._file.fileno()).st_size
        flush([getattr(sys, self._stream)])
        return self._file.tell()

    def read(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        return self._file.read(end - start) or b""


def as_text(data: bytes, room: int) -> str:
    """Decode what was printed or written, unless it is more than `room` bytes."""
    if len(data) > room:
        raise TooLarge("is too large")
    text = data.decode("utf-8", "backslashreplace").replace("\r\n", "\n")
    # Where an object lies differs from run to run, and what is compared must not.
    return re.sub(r" at 0x[0-9A-Fa-f]{6,16}>", " at 0x…>", text) if " at 0x" in text else text


def flush(streams: Iterable[Any]) -> None:
    for stream in streams:
        try:
            stream.flush()
        except Exception:
            continue
