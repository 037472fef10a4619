"""Timing a command with everything that it starts."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


class Failed(SystemExit):
    """A command ended with an error."""


@dataclass(frozen=True)
class Timing:
    """Seconds on the clock, seconds of CPU in all processes, and the largest process in MB."""

    wall: float
    cpu: float
    largest: float
    output: str


def timed(
    command: Sequence[object],
    cwd: Path,
    cores: Sequence[int] = (),
    env: dict[str, str] | None = None,
) -> Timing:
    pinned = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*pinned, *map(str, command)], cwd=cwd, env=env, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        lines = output.read().decode().splitlines()
    said = "\n".join([line for line in lines if "| INFO]" not in line][-60:])
    if process.returncode:
        raise Failed(f"{command} failed:\n{said}")
    return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, said)
