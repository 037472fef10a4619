"""This module asks the machine which means of confinement it has. `proof.py` then tries them."""

import os
import sys
from collections.abc import Callable
from enum import Enum
from functools import cache

from grader.common.errors import GraderError
from grader.common.text import listing

SWITCH = "GRADER_WITHOUT"


class Layer(str, Enum):
    """A `Layer` is one means of confining, limiting or starting a job's process."""

    LANDLOCK = "landlock"
    SECCOMP = "seccomp"
    SANDBOX_EXEC = "sandbox-exec"
    JOB_OBJECT = "job-object"
    RLIMITS = "rlimits"
    FORK = "fork"


Layers = frozenset[Layer]


def _landlock() -> str | None:
    from grader.sandbox.landlock_rules import why_unavailable

    return why_unavailable()


def _seccomp() -> str | None:
    from grader.sandbox.seccomp_filter import why_unavailable

    return why_unavailable()


_PROBES: dict[Layer, Callable[[], str | None]] = {
    Layer.LANDLOCK: _landlock,
    Layer.SECCOMP: _seccomp,
}
_OF_SYSTEM = {
    "linux": (Layer.LANDLOCK, Layer.SECCOMP, Layer.RLIMITS, Layer.FORK),
    "darwin": (Layer.SANDBOX_EXEC, Layer.RLIMITS),
    "win32": (Layer.JOB_OBJECT,),
}


def system_layers() -> tuple[Layer, ...]:
    return _OF_SYSTEM.get(sys.platform, (Layer.RLIMITS,))


def switched_off(layer: Layer) -> bool:
    names = os.environ.get(SWITCH, "").replace(",", " ").split()
    known = [member.value for member in Layer]
    if unknown := [name for name in names if name not in known]:
        raise GraderError(f"{SWITCH}: {unknown[0]!r} is no layer. Use {listing(known, 'or')}.")
    return layer.value in names


def why_missing(layer: Layer) -> str | None:
    return f"switched off by {SWITCH}" if switched_off(layer) else _probe(layer)


@cache
def _probe(layer: Layer) -> str | None:
    return _PROBES[layer]() if layer in _PROBES else None


def available_layers() -> Layers:
    """Return the layers that the machine claims. `Sandbox.layers` are those that work."""
    return frozenset(layer for layer in system_layers() if why_missing(layer) is None)


def confines_files(layers: Layers) -> bool:
    return bool(layers & {Layer.LANDLOCK, Layer.SANDBOX_EXEC})


def confines_calls(layers: Layers) -> bool:
    return bool(layers & {Layer.SECCOMP, Layer.SANDBOX_EXEC})


def level(layers: Layers) -> str:
    """Name the layers as the results record them, such as "landlock+seccomp+rlimits"."""
    return "+".join(layer.value for layer in Layer if layer in layers - {Layer.FORK}) or "none"
