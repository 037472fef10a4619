"""This module finds the Python that runs student code, and knows how to start it."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grader.common.errors import GraderError
from grader.sandbox.child.describe import describe

BOOT = str(Path(__file__).parent / "child" / "boot.py")
STACK_BYTES = 2**30
_OLDEST = (3, 9)
_INSIDE_AN_ENVIRONMENT = ("bin/python3", "bin/python", "Scripts/python.exe", "python.exe")
# Some builds of Python cannot start without these.
_INHERITED = ("LD_LIBRARY_PATH", "SYSTEMROOT")
_FIXED = {
    "PYTHONUTF8": "1",
    "PYTHONIOENCODING": "utf-8:backslashreplace",
    "PYTHONBREAKPOINT": "0",
    "MPLBACKEND": "Agg",
    # Its own fonts are the same on every machine, and quick to list.
    "MPL_IGNORE_SYSTEM_FONTS": "1",
    "TZ": "UTC",
    "USER": "student",
    # Idle threads of a maths library spin, and that would count as the student's CPU time.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    # Or each forked process would look up the same symbols for itself.
    "LD_BIND_NOW": "1",
}


@dataclass(frozen=True)
class Interpreter:
    """An `Interpreter` describes one installation of Python, as `child/describe.py` found it."""

    executable: str
    base_executable: str
    version: str
    prefix: str
    prefixes: list[str]
    standard_library: str
    packages: list[str]
    user_base: str | None
    hash_seed: int = 0

    @property
    def roots(self) -> list[str]:
        """List the folders of Python and its packages, without an environment's other files."""
        libraries = [
            os.path.join(prefix, name)
            for prefix in self.prefixes
            for name in ("lib", "lib64", "DLLs")
        ]
        wanted = (*libraries, self.standard_library, *self.packages)
        return sorted({os.path.realpath(path) for path in wanted if os.path.isdir(path)})

    @property
    def installed(self) -> list[str]:
        """List what lies in its folders of packages, which changes whenever one is installed."""
        folders = filter(os.path.isdir, self.packages)
        return sorted({name for folder in folders for name in os.listdir(folder)} - {"__pycache__"})

    def command(self, *arguments: str) -> list[str]:
        # In a Windows environment, python.exe only launches the real one as a second process.
        program = self.base_executable if sys.platform == "win32" else self.executable
        return [program, BOOT, *arguments]

    def environment(self, scratch: str) -> dict[str, str]:
        """Return a job's environment variables, which hold nothing private to the instructor."""
        variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        variables |= _FIXED | dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), scratch)
        variables["PYTHONHASHSEED"] = str(self.hash_seed)
        if self.user_base:
            variables["PYTHONUSERBASE"] = self.user_base
        if sys.platform == "win32" and self.executable != self.base_executable:
            variables["__PYVENV_LAUNCHER__"] = self.executable
        return variables


@cache
def find_interpreter(python: str | None) -> Interpreter:
    """Find the Python that a command, path or environment's folder names. None means our own."""
    if python is None:
        return Interpreter(**describe())
    remedy = "Name a Python interpreter, or the folder of a virtual or conda environment."
    candidates = (python, *(os.path.join(python, name) for name in _INSIDE_AN_ENVIRONMENT))
    program = next(filter(None, map(shutil.which, candidates)), None)
    if program is None:
        raise GraderError(f"{python}: no Python was found there. {remedy}")
    try:
        answer = subprocess.run(
            [os.path.abspath(program), "-E", BOOT, "describe"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        found = Interpreter(**json.loads(answer.stdout.splitlines()[-1]))
    except (OSError, ValueError, TypeError, IndexError, subprocess.TimeoutExpired):
        raise GraderError(f"{python}: does not run as Python 3.9 or later. {remedy}") from None
    if tuple(map(int, found.version.split("."))) < _OLDEST:
        raise GraderError(f"{python}: is Python {found.version}. Name Python 3.9 or later.")
    return found


@contextmanager
def deep_stack() -> Iterator[None]:
    """Give a large stack to the processes that are started inside this block.

    Linux sets a program's room for its stack when it starts, from the starter's limit.
    """
    if sys.platform != "linux":
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    wanted = STACK_BYTES if hard == resource.RLIM_INFINITY else min(STACK_BYTES, hard)
    resource.setrlimit(resource.RLIMIT_STACK, (wanted, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))
