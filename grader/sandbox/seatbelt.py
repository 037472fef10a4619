"""This module confines a process on macOS, through `sandbox-exec`."""

import json
import os
from collections.abc import Iterable

from grader.sandbox.access import Access, lies_inside
from grader.sandbox.interpreter import BOOT, Interpreter

PROGRAM = "/usr/bin/sandbox-exec"
_SYSTEM = (
    *("/System/Library", "/usr/lib", "/usr/share/zoneinfo", "/usr/share/locale"),
    *("/private/var/db/dyld", "/private/var/db/timezone", "/System/Volumes/Preboot/Cryptexes"),
    *("/opt/homebrew/Cellar", "/opt/homebrew/lib", "/usr/local/Cellar", "/usr/local/lib"),
)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
# Not `kern.proc` or `kern.procargs2`, which give other processes' environments.
_SYSCTLS = (
    *("hw.", "machdep.cpu.", "sysctl.proc_", "kern.os", "kern.version", "kern.hostname"),
    *("kern.argmax", "kern.maxfiles", "kern.ngroups", "kern.secure_kernel", "kern.usrstack"),
)
# A rule for a named operation beats any wildcard's, so each rule names what the denials name.
_READ = "file-read* file-read-data"


def prefix(interpreter: Interpreter, access: Access) -> list[str]:
    """Return the words that go before a command to confine it."""
    return [PROGRAM, "-p", profile(interpreter, access)]


def profile(interpreter: Interpreter, access: Access) -> str:
    """Write the rules for `sandbox-exec`. Where two disagree, the later one holds."""
    prefixes = [os.path.realpath(path) for path in interpreter.prefixes]
    programs = [interpreter.executable, os.path.realpath(interpreter.executable)]
    environment = os.path.dirname(os.path.dirname(interpreter.executable))
    settings = os.path.realpath(os.path.join(environment, "pyvenv.cfg"))
    # A framework build keeps its library and its real executable beside `lib`.
    frameworks = [path for path in prefixes if ".framework/" in path]
    roots = [*_SYSTEM, *frameworks, *access.roots]
    hidden = [
        secret for secret in access.hidden if any(lies_inside(secret, root) for root in roots)
    ]
    rules = [
        "(version 1)",
        "(deny default)",
        f"(allow sysctl-read {_each('sysctl-name-prefix', _SYSCTLS)})",
        "(deny process-info*)",
        "(allow process-info* (target self))",
        "(allow file-read-metadata)",
        "(allow signal (target self))",
        f"(allow process-exec {_each('literal', programs)} {_each('subpath', frameworks)})",
        f"(allow {_READ} file-map-executable {_each('subpath', roots)})",
        f"(allow {_READ} {_each('literal', ['/', settings, *programs, *_DEVICES])})",
        *(f"(deny file-read-data {_each('subpath', [path])})" for path in hidden),
        f"(allow {_READ} {_each('subpath', [os.path.realpath(os.path.dirname(BOOT))])})",
        *(f"(allow {_READ} {_each('literal', [path])})" for path in access.data),
        '(allow file-write-data (literal "/dev/null"))',
        f"(allow {_READ} file-write* {_each('subpath', [access.scratch])})",
    ]
    return "\n".join(rules)


def _each(kind: str, paths: Iterable[str]) -> str:
    return " ".join(f"({kind} {json.dumps(path, ensure_ascii=False)})" for path in paths)
