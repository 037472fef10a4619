"""This module is the process that runs one job, where there is no fork.

The request comes on standard input, replies leave on standard output, and what the student
prints leaves on standard error.
"""

from __future__ import annotations

import marshal
import os
import sys
import threading
from typing import Any

from . import runner

# Windows refuses 256 MB or more.
_STACK_BYTES = 255 * 2**20
_THREAD_STACK_BYTES = 16 * 2**20


def main(parent: str) -> None:
    replies, lifeline = os.dup(1), os.dup(0)
    os.dup2(2, 1)
    with open(lifeline, "rb", closefd=False) as stream:
        settings, request = marshal.loads(stream.read(int(stream.readline())))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform == "win32":
        import msvcrt

        request["pipes"] = [msvcrt.open_osfhandle(handle, 0) for handle in request["pipes"]]
    runner.warm_up(filter(None, [request["serve"]]))
    runner.prepare(settings["roots"])

    if sys.platform == "linux":
        from .confine import LinuxCalls

        kernel = LinuxCalls()
        kernel.shrink_thread_stacks()
        kernel.die_with(int(parent))
        kernel.prepare(settings["ruleset"], settings["filter"])
        runner.serve(request, replies, kernel.confine)
    else:
        _serve_on_a_deep_stack(request, replies, lifeline)


def _serve_on_a_deep_stack(request: dict[str, Any], replies: int, lifeline: int) -> None:
    """Run the job on a new thread, since outside Linux the main thread's stack cannot grow."""

    def confine(rlimits: dict[str, int], keep: list[int]) -> None:
        threading.stack_size(_THREAD_STACK_BYTES)
        if sys.platform != "win32":
            from .confine import set_rlimits

            set_rlimits(rlimits)

    threading.stack_size(_STACK_BYTES)
    student = threading.Thread(target=runner.serve, args=(request, replies, confine))
    student.start()
    if sys.platform == "win32":
        # The Job Object ends us with the grader, and a pending read would stall imports.
        student.join()
    else:
        os.read(lifeline, 1)
    os._exit(1)
