"""This module builds the Landlock ruleset, which the student's process only has to apply."""

import ctypes
import os
from collections.abc import Iterator

from grader.sandbox.access import Access, lies_inside

# What the loader and the standard library read.
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/usr/share/locale", "/usr/share/fonts", "/etc/localtime"),
    *("/etc/mime.types", "/etc/apache2/mime.types", "/etc/httpd/conf/mime.types"),
    *("/dev/urandom", "/dev/random", "/dev/zero", "/proc/cpuinfo", "/sys/devices/system/cpu"),
)


def why_unavailable() -> str | None:
    try:
        import landlock

        # The library reads errno even after a call that succeeded.
        ctypes.set_errno(0)
        landlock.landlock_abi_version()
    except ImportError:
        return "the landlock package is not installed; install grader again"
    except Exception:
        return "the kernel lacks it or has it disabled; it needs Linux 5.13, and gVisor has none"
    return None


def build_ruleset(access: Access) -> int:
    """Build Landlock's rules, and return their descriptor, which the caller closes."""
    from landlock import FSAccess, Ruleset

    ctypes.set_errno(0)
    ruleset = Ruleset()

    def allow(path: str, rights: FSAccess) -> None:
        ctypes.set_errno(0)
        ruleset.allow(path, rules=rights)

    system = {os.path.realpath(path) for path in _SYSTEM if os.path.exists(path)}
    for root in sorted({*system, *access.roots}):
        if os.path.isdir(root):
            allow(root, FSAccess.READ_DIR)
        for path in _around(root, access.hidden):
            allow(path, FSAccess.READ_FILE)
    for path in access.data:
        allow(path, FSAccess.READ_FILE)
    allow(os.devnull, FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    special = FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK | FSAccess.MAKE_SOCK | FSAccess.EXECUTE
    allow(access.scratch, FSAccess.all() & ~special)
    return int(ruleset._fd)


def _around(path: str, hidden: tuple[str, ...]) -> Iterator[str]:
    """Yield all of `path` but what is hidden inside it, since Landlock can only allow."""
    if not any(lies_inside(secret, path) for secret in hidden):
        yield path
        return
    with os.scandir(path) as entries:
        inner = [entry.path for entry in entries if not entry.is_symlink()]
    for entry_path in inner:
        if entry_path not in hidden:
            yield from _around(entry_path, hidden)
