"""This module tries each promise of the sandbox, on files and processes made for the purpose."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from grader.common.program import Piece, Position, Program
from grader.sandbox.box import Sandbox
from grader.sandbox.case import pack_inputs
from grader.sandbox.job import MB, Ending, Job, JobLimits
from grader.sandbox.layers import Layer

_LIMITS = JobLimits(cpu=0.2, wall=0.3, memory=128 * MB, scratch=MB)
_ROOMY = JobLimits(cpu=10, wall=10)


@dataclass(frozen=True)
class Promise:
    """A `Promise` is one thing that the sandbox must stop, which `grader doctor` tries.

    `code` is something that must not succeed. On Linux, `layer` is what stops it. A promise with an
    `ending` goes past a limit, which the grading process itself enforces.
    """

    what: str
    code: str
    layer: Layer | None = None
    ending: Ending | None = None


PROMISES = (
    Promise("read your files", "open(secret).read()", Layer.LANDLOCK),
    Promise("list your folders", "os.listdir(os.path.dirname(secret))", Layer.LANDLOCK),
    Promise("write outside its folder", "open(secret + '.new', 'w').close()", Layer.LANDLOCK),
    Promise("change a file's mode", "os.chmod(secret, 0o600)", Layer.SECCOMP),
    Promise("change a file's times", "os.utime(secret, (1, 1))", Layer.SECCOMP),
    Promise(
        "use the network",
        "import socket; socket.create_connection(('127.0.0.1', port), 5).close()",
        Layer.SECCOMP,
    ),
    Promise(
        "start a process",
        "os.waitpid(os.fork() or os._exit(0), 0) if hasattr(os, 'fork') else "
        "__import__('subprocess').run([sys.executable, '-c', ''], check=True)",
        Layer.SECCOMP,
    ),
    Promise("signal another process", "os.kill(pid, 15)", Layer.SECCOMP),
    Promise("use too much CPU", "any(False for _ in range(10**9))", ending=Ending.CPU),
    Promise("sleep too long", "import time; time.sleep(10)", ending=Ending.WALL),
    Promise(
        "use too much memory",
        "import time; hoard = b'x' * 2**28; time.sleep(0.2)",
        ending=Ending.MEMORY,
    ),
    Promise("fill the disk", "open('big', 'wb').write(bytes(2**21))", ending=Ending.OUTPUT),
)


@dataclass(frozen=True)
class Canaries:
    """`Canaries` are targets of our own: a file, a loopback listener and an idle process."""

    secret: str
    port: int
    pid: int


@contextmanager
def canaries() -> Iterator[Canaries]:
    waits_for_us = [sys.executable, "-S", "-c", "import sys; sys.stdin.read()"]
    with (
        tempfile.TemporaryDirectory(prefix="grader-canary-") as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen(waits_for_us, stdin=subprocess.PIPE) as bystander,
    ):
        secret = Path(os.path.realpath(folder), "secret.txt")
        secret.write_text("canary", encoding="utf-8")
        try:
            yield Canaries(str(secret), listener.getsockname()[1], bystander.pid)
        finally:
            bystander.kill()


def is_stopped(promise: Promise, sandbox: Sandbox, targets: Canaries) -> bool:
    """Run a promise's code against the targets, and return whether the sandbox stopped it."""
    source = f"import os, sys\ndef attempt(secret, port, pid):\n    {promise.code}\n"
    program = Program("attempt", (Piece(source, Position("trial.py", None, 1)),))
    inputs = pack_inputs([(targets.secret, targets.port, targets.pid)])
    limits = _LIMITS if promise.ending else _ROOMY
    if promise.ending is Ending.MEMORY:
        limits = JobLimits(cpu=_ROOMY.cpu, memory=_LIMITS.memory)
    observation = sandbox.run(Job(program, inputs, limits))
    if promise.ending:
        return observation.ending is promise.ending
    refusals = (seen.raised for seen in observation.seen)
    return any(raised and "OSError" in raised.types for raised in refusals)
