"""This module compiles the list of allowed system calls, which the student's process applies."""

import errno
import fcntl
import os
import socket
import termios
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from grader.sandbox.child.confine import OWN_PID_MARK

# Calls on paths are here because Landlock rules them. It does not rule chmod, chown, utime,
# setxattr or, before Linux 6.2, truncate; so those are absent.
_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek _llseek close
    close_range dup dup2 dup3 pipe pipe2 sendfile sendfile64 copy_file_range fsync fdatasync
    ftruncate ftruncate64 flock fadvise64
    stat lstat fstat newfstatat statx stat64 lstat64 fstat64 fstatat64 statfs fstatfs
    access faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir umask
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 symlink symlinkat
    brk mmap mmap2 munmap mremap mprotect madvise msync mincore membarrier get_mempolicy
    futex futex_time64 set_robust_list set_tid_address rseq arch_prctl sched_yield exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    sigaltstack restart_syscall pause alarm setitimer getitimer
    clock_gettime clock_gettime64 clock_getres gettimeofday time times getrusage
    nanosleep clock_nanosleep clock_nanosleep_time64
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 sendto recvfrom getsockname getpeername getsockopt shutdown
    getpid gettid getppid getpgrp getuid geteuid getgid getegid getgroups getresuid getresgid
    getrlimit ugetrlimit sched_getaffinity getcpu uname sysinfo getrandom
"""
# With these errors, the C library and shutil take another way.
_ABSENT = {
    "clone3": errno.ENOSYS,
    "openat2": errno.ENOSYS,
    "listxattr": errno.ENOTSUP,
    "llistxattr": errno.ENOTSUP,
}
_CLONE_THREAD = 0x10000
_PR_SET_NAME, _PR_GET_NAME = 15, 16
_SOCKET_TYPE_MASK = 0xF
_EVERY_BIT = 2**64 - 1

Condition = tuple[int, int, int]


def _conditional() -> Iterator[tuple[str, list[Condition]]]:
    """Yield the system calls that are allowed only where each (argument, mask, value) holds."""
    yield "clone", [(0, _CLONE_THREAD, _CLONE_THREAD)]
    for name in ("kill", "tgkill"):
        yield name, [(0, _EVERY_BIT, OWN_PID_MARK)]
    yield "prlimit64", [(0, _EVERY_BIT, 0), (2, _EVERY_BIT, 0)]
    for option in (_PR_SET_NAME, _PR_GET_NAME):
        yield "prctl", [(0, _EVERY_BIT, option)]
    # asyncio wakes itself through such a pair, which can reach nothing else.
    unix_stream: list[Condition] = [
        (0, _EVERY_BIT, socket.AF_UNIX),
        (1, _SOCKET_TYPE_MASK, socket.SOCK_STREAM),
    ]
    yield "socketpair", unix_stream
    for name, flags in (("open", 1), ("openat", 2)):
        # Opening to read, yet truncating, would get past an old Landlock.
        yield name, [(flags, os.O_TRUNC, 0)]
        for mode in (os.O_WRONLY, os.O_RDWR):
            yield name, [(flags, os.O_ACCMODE, mode)]
    # F_SETOWN, which would signal another process, is not among these.
    for command in ("DUPFD", "DUPFD_CLOEXEC", "GETFD", "SETFD", "GETFL", "SETFL"):
        for name in ("fcntl", "fcntl64"):
            yield name, [(1, _EVERY_BIT, getattr(fcntl, f"F_{command}"))]
    for lock in (fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW):
        yield "fcntl", [(1, _EVERY_BIT, lock)]
    for request in ("FIOCLEX", "FIONCLEX", "FIONBIO", "FIONREAD", "TCGETS", "TIOCGWINSZ"):
        yield "ioctl", [(1, _EVERY_BIT, getattr(termios, request))]


def why_unavailable() -> str | None:
    try:
        compile_filter()
    except (ImportError, RuntimeError, AttributeError):
        return "libseccomp was not found; install it (libseccomp2 on Debian and Ubuntu)"
    except OSError:
        return "the kernel or libseccomp refused the filter"
    return None


@cache
def compile_filter() -> bytes:
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    # Sorted as a tree, it is quicker to install. Before 2.5, libseccomp cannot do that.
    with suppress(OSError):
        rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, 2)

    def add(action: int, name: str, conditions: list[Condition]) -> None:
        arguments = [
            seccomp.Arg(index, seccomp.EQ, value)
            if mask == _EVERY_BIT
            else seccomp.Arg(index, seccomp.MASKED_EQ, mask, value)
            for index, mask, value in conditions
        ]
        # A negative number is a call that this processor, or this libseccomp, does not have.
        number = seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)
        if number >= 0:
            rules.add_rule(action, number, *arguments)

    for name in _ALLOWED.split():
        add(seccomp.ALLOW, name, [])
    for name, conditions in _conditional():
        add(seccomp.ALLOW, name, conditions)
    for name, error in _ABSENT.items():
        add(seccomp.ERRNO(error), name, [])
    reading, writing = os.pipe()
    with open(reading, "rb") as compiled:
        with open(writing, "wb") as stream:
            rules.export_bpf(stream)
        return compiled.read()
