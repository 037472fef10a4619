"""This module runs one job to show that confinement allows what it should and shuts the rest.

Landlock accepts rules for WSL's /mnt/c and Docker Desktop's bind mounts, and grants nothing there.
"""

import ctypes
import os
import sys
from collections.abc import Iterable

from grader.common.errors import SandboxFault
from grader.common.program import Piece, Position, Program
from grader.sandbox.access import Access
from grader.sandbox.case import pack_inputs
from grader.sandbox.job import Job, JobLimits, Run
from grader.sandbox.layers import Layer, Layers, confines_calls, confines_files

_PR_SET_DUMPABLE = 4
_SOURCE = """\
import os

def prove(roots, data, shut, others):
    for path in roots:
        os.scandir(path).close() if os.path.isdir(path) else os.close(os.open(path, os.O_RDONLY))
    for path in data:
        os.close(os.open(path, os.O_RDONLY))
    os.close(os.open("proof", os.O_RDWR | os.O_CREAT))
    for attempt, targets, what in (os.open, shut, "files"), (os.kill, others, "processes"):
        for target in targets:
            try:
                attempt(target, 0)
            except PermissionError:
                continue
            return f"it is accepted, but does not shut off other {what}"
    return ""
"""
_PROGRAM = Program("prove", (Piece(_SOURCE, Position("", None, 1)),))
_MOVE = (
    "Keep Python's environment and TMPDIR on Linux's own disk, and not under /mnt/c or in a "
    "folder that is shared with the host"
)
_REMEDIES = {
    Layer.LANDLOCK: _MOVE,
    Layer.SECCOMP: "Under emulation, use an image that is built for this machine's own processor",
    Layer.SANDBOX_EXEC: "It fails inside another sandbox; try a plain terminal or another Python",
}
CONFINING = frozenset(_REMEDIES)


def failure(run: Run, layers: Layers, access: Access) -> str:
    """Say what goes wrong when `run` confines a job with `layers`, if anything."""
    shut = [__file__] if confines_files(layers) else []
    others = [os.getpid()] if confines_calls(layers) else []
    inputs = pack_inputs([(list(access.roots), list(access.data), shut, others)])
    try:
        observation = run(Job(_PROGRAM, inputs, JobLimits(cpu=60, wall=60)))
    except SandboxFault as fault:
        return str(fault)
    if raised := observation.load_error or next((seen.raised for seen in observation.seen), None):
        return f"it shuts what it was told to allow: {raised.message}"
    return str(observation.seen[0].value) if observation.seen else observation.detail


def with_remedy(layer: Layer, cause: str) -> str:
    return f"{cause}. {_REMEDIES[layer]}"


def close_own_memory(layers: Iterable[Layer]) -> None:
    """Stop /proc from showing our environment and memory, where there is no Landlock to do it."""
    if sys.platform == "linux" and Layer.LANDLOCK not in layers:
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, *[ctypes.c_ulong(0)] * 4)
