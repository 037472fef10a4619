"""Timing a command with everything that it starts."""

import json
import os
import subprocess
import sys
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
    # Linux counts a starter's peak memory as the started program's own, so the starter is small.
    starter = [sys.executable, "-I", __file__, *pinned, *map(str, command)]
    ended = subprocess.run(starter, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    said = "\n".join([line for line in ended.stderr.splitlines() if "| INFO]" not in line][-60:])
    if ended.returncode:
        raise Failed(f"{command} failed:\n{said}")
    wall, cpu, largest = json.loads(ended.stdout)
    return Timing(wall, cpu, largest, said)


def _start(command: list[str]) -> int:
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    print(json.dumps([wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]))
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode


if __name__ == "__main__":
    sys.exit(_start(sys.argv[1:]))
