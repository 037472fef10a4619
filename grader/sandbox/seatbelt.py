"""Confinement on macOS, through `sandbox-exec`."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable

from grader.sandbox.access import Access, lies_inside, plan_access
from grader.sandbox.interpreter import BOOT, Interpreter, find_interpreter

PROGRAM = "/usr/bin/sandbox-exec"
_SYSTEM = (
    *("/System/Library", "/usr/lib", "/usr/share/zoneinfo", "/usr/share/locale"),
    *("/private/var/db/dyld", "/private/var/db/timezone", "/System/Volumes/Preboot/Cryptexes"),
    *("/opt/homebrew/Cellar", "/opt/homebrew/lib", "/usr/local/Cellar", "/usr/local/lib"),
)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


def prefix(interpreter: Interpreter, access: Access) -> list[str]:
    """What goes before a command to confine it."""
    return [PROGRAM, "-p", profile(interpreter, access)]


def profile(interpreter: Interpreter, access: Access) -> str:
    """Where rules disagree, the later one holds."""
    prefixes = [os.path.realpath(path) for path in interpreter.prefixes]
    programs = [interpreter.executable, os.path.realpath(interpreter.executable)]
    environment = os.path.dirname(os.path.dirname(interpreter.executable))
    settings = os.path.realpath(os.path.join(environment, "pyvenv.cfg"))
    # A framework build keeps its library and its real executable beside `lib`.
    frameworks = [path for path in prefixes if ".framework/" in path]
    roots = [*_SYSTEM, *frameworks, *access.roots]
    hidden = [one for one in access.hidden if any(lies_inside(one, root) for root in roots)]
    rules = [
        "(version 1)",
        "(deny default)",
        "(allow sysctl-read)",
        "(allow file-read-metadata)",
        "(allow signal (target self))",
        f"(allow process-exec {_each('literal', programs)} {_each('subpath', frameworks)})",
        f"(allow file-read* file-map-executable {_each('subpath', roots)})",
        f"(allow file-read* {_each('literal', ['/', settings, *programs, *_DEVICES])})",
        *(f"(deny file-read-data {_each('subpath', [path])})" for path in hidden),
        f"(allow file-read* {_each('subpath', [os.path.realpath(os.path.dirname(BOOT))])})",
        *(f"(allow file-read* {_each('literal', [path])})" for path in access.data),
        '(allow file-write-data (literal "/dev/null"))',
        f"(allow file-read* file-write* {_each('subpath', [access.scratch])})",
    ]
    return "\n".join(rules)


def _each(kind: str, paths: Iterable[str]) -> str:
    return " ".join(f"({kind} {json.dumps(path, ensure_ascii=False)})" for path in paths)


def why_unavailable() -> str | None:
    """It is deprecated and fails inside another sandbox, so it is tried before it is trusted."""
    interpreter = find_interpreter(None)
    with tempfile.TemporaryDirectory() as folder:
        scratch = os.path.realpath(folder)
        access = plan_access(interpreter, scratch, (), ())
        try:
            trial = subprocess.run(
                [*prefix(interpreter, access), *interpreter.command("describe")],
                env=interpreter.environment(scratch),
                cwd=scratch,
                capture_output=True,
            )
        except OSError:
            return f"{PROGRAM} was not found"
    return "Python does not start under it" if trial.returncode else None
