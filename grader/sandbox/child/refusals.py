"""This module tells the grading process what the sandbox refused, even if the code hid the error.

Nothing here confines anything. A notice can only make marks wait for a person, so forging one
earns nothing. Files are noticed in `paths.py`, and the rest by an audit hook.
"""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable
from typing import Any

_MOST_OF_A_KIND, _LONGEST_DETAIL = 30, 200
_UNIX_SOCKET = 1
# The audit events of calls that are always refused, each with the kind of its notice.
_REFUSED = {
    **dict.fromkeys(("os.system", "os.exec", "os.posix_spawn", "subprocess.Popen"), "process"),
    **dict.fromkeys(("os.fork", "os.forkpty", "os.spawn", "os.startfile"), "process"),
    **dict.fromkeys(("socket.getaddrinfo", "socket.gethostbyname", "socket.__new__"), "network"),
    "sqlite3.connect": "write",
}
# Beginners tidy the screen with these. `os.system` raises nothing, so they lose nothing by it.
_ONLY_FOR_SHOW = ("cls", "clear", "pause", "color", "title")
_SHORTAGES = {
    errno.ENOMEM: "memory",
    errno.EMFILE: "open files",
    # NumPy gives no number when it cannot write.
    **dict.fromkeys((errno.EFBIG, errno.ENOSPC, errno.EDQUOT, None), "disk"),
}
_FOLDER = os.getcwd()
_listeners: list[Callable[..., None]] = []
_told: dict[str, set[str]] = {}


def start_noticing(send: Callable[..., None]) -> None:
    """Report from now on. What packages tried while they were imported does not count."""
    _listeners.append(send)
    sys.addaudithook(_audit)


def notice(kind: str, detail: str = "") -> None:
    """Report something once. `sandbox/job.py` lists the kinds."""
    for send in _listeners:
        told = _told.setdefault(kind, set())
        if detail not in told and len(told) < _MOST_OF_A_KIND:
            told.add(detail)
            send("notice", kind, detail[:_LONGEST_DETAIL])


def notice_shortage(error: BaseException) -> None:
    """Report an exception that may mean that the machine, and not the rubric, left too little."""
    kind, innermost = type(error), error.__traceback__
    while innermost and innermost.tb_next:
        innermost = innermost.tb_next
    raised_in = innermost.tb_frame.f_globals.get("__name__") if innermost else None
    if issubclass(kind, MemoryError):
        notice("shortage", "memory")
    elif kind is RuntimeError and raised_in == "threading":
        notice("shortage", "threads")
    elif kind.__name__ == "OperationalError":
        notice("shortage", "disk")
    elif type(error) is OSError:
        for number, name in _SHORTAGES.items():
            if error.errno == number:
                notice("shortage", name)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _REFUSED:
        return
    first = arguments[0] if arguments else ""
    detail = os.fsdecode(first) if isinstance(first, (str, bytes, os.PathLike)) else ""
    if event == "socket.__new__" and arguments[1] == _UNIX_SOCKET:
        return  # asyncio wakes itself through a pair of these, which is allowed.
    if event == "sqlite3.connect" and os.path.abspath(detail).startswith(_FOLDER):
        return
    if event == "os.system" and detail.strip().partition(" ")[0].lower() in _ONLY_FOR_SHOW:
        return
    notice(_REFUSED[event], detail)
