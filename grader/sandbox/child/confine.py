"""This module applies the confinement that the grading process built."""

from __future__ import annotations

import _thread
import ctypes
import os
import resource
import signal
import sys
from contextlib import suppress

# The filter is compiled once, with this where the process's own id belongs.
OWN_PID_MARK = 0x3E5A17C9

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_PR_SET_DUMPABLE = 4
_SECCOMP_MODE_FILTER = 2
_LANDLOCK_RESTRICT_SELF = 446
_CAPABILITY_VERSION_3 = 0x20080522
# Root keeps its right to read, since Python may live in another user's home. Landlock rules files.
_DAC_CAPABILITIES = 0b110
_THREAD_STACK_BYTES = 16 * 2**20
_ABOVE_ALL_DESCRIPTORS = 256


class _FilterProgram(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def set_rlimits(rlimits: dict[str, int]) -> None:
    for name, wanted in rlimits.items():
        kind = getattr(resource, name)
        hard = resource.getrlimit(kind)[1]
        value = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        # macOS refuses a limit on address space; the grading process watches memory anyway.
        with suppress(ValueError):
            resource.setrlimit(kind, (value, value))


class LinuxCalls:
    """`LinuxCalls` looks up the system calls once, so that a forked child has only to make them."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._prctl, self._syscall = self._libc.prctl, self._libc.syscall
        self._prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
        self._syscall.argtypes = [ctypes.c_long] * 3
        self._ruleset: int | None = None
        self._filter = b""

    def prepare(self, ruleset: int | None, seccomp_filter: bytes) -> None:
        """Keep these for `confine`, and give up what neither we nor a child will need."""
        self._ruleset, self._filter = ruleset, seccomp_filter
        _check(self._prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no-new-privs")
        if ruleset is None:
            # Otherwise a child could write to our memory through /proc, and so escape its filter.
            self._prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
        header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
        held = (ctypes.c_uint32 * 6)()
        _check(self._libc.capget(header, held), "reading capabilities")
        kept = (ctypes.c_uint32 * 6)(held[0] & _DAC_CAPABILITIES, held[1] & _DAC_CAPABILITIES)
        _check(self._libc.capset(header, kept), "dropping capabilities")

    def shrink_thread_stacks(self) -> None:
        """Stop each new thread from reserving as much as the main thread's huge stack."""
        if not hasattr(self._libc, "pthread_setattr_default_np"):
            _thread.stack_size(_THREAD_STACK_BYTES)
            return
        attributes = (ctypes.c_uint64 * 32)()
        self._libc.pthread_attr_init(attributes)
        self._libc.pthread_attr_setstacksize(attributes, ctypes.c_size_t(_THREAD_STACK_BYTES))
        self._libc.pthread_setattr_default_np(attributes)

    def die_with(self, parent: int) -> None:
        self._prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        if os.getppid() != parent:
            os._exit(1)

    def confine(self, rlimits: dict[str, int], keep: list[int]) -> None:
        """Shut this process in, and close every descriptor but the standard three and `keep`."""
        if self._ruleset is not None:
            _check(self._syscall(_LANDLOCK_RESTRICT_SELF, self._ruleset, 0), "Landlock")
            os.close(self._ruleset)
        else:
            # The grading process looks at our open files.
            self._prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)
        first = 3
        for descriptor in [*sorted(keep), max(_ABOVE_ALL_DESCRIPTORS, *keep) + 1]:
            os.closerange(first, descriptor)
            first = descriptor + 1
        set_rlimits(rlimits)
        if self._filter:
            mark, pid = (n.to_bytes(4, sys.byteorder) for n in (OWN_PID_MARK, os.getpid()))
            instructions = self._filter.replace(mark, pid)
            program = _FilterProgram(len(instructions) // 8, instructions)
            address = ctypes.addressof(program)
            _check(self._prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, address, 0, 0), "seccomp")


def _check(result: int, what: str) -> None:
    if result != 0:
        raise OSError(f"{what} failed: {os.strerror(ctypes.get_errno())}")
