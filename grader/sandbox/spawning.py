"""This module starts a new interpreter for each job, where forking is absent or unsafe.

On Windows, a Job Object limits it. That does not confine files.
"""

import ctypes
import marshal
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from ctypes import Structure, byref, c_int64, c_size_t, c_uint32, c_uint64, c_void_p, sizeof
from dataclasses import replace
from typing import IO, Any, cast

from grader.sandbox.interpreter import Interpreter, deep_stack
from grader.sandbox.process import CHUNK_BYTES, Process, ProcessEnd, Usage

_DRAIN_SECONDS = 2
_NO_WINDOW = 0x08000000
_ACTIVE_PROCESS, _PROCESS_MEMORY, _NO_ERROR_DIALOG, _KILL_ON_CLOSE = 0x8, 0x100, 0x400, 0x2000
_EXTENDED_LIMIT_INFORMATION = 9
_TICKS_A_SECOND = 10**7


class SpawnedProcess(Process):
    """A `SpawnedProcess` runs one job through `child/once.py`. `prefix` goes before the command."""

    def __init__(
        self,
        interpreter: Interpreter,
        prefix: list[str],
        scratch: str,
        settings: dict[str, Any],
        request: dict[str, Any],
        reply_room: int,
        job_object_memory: int | None,
        pipes: Sequence[int] = (),
    ) -> None:
        super().__init__(reply_room)
        ruleset = [] if settings["ruleset"] is None else [settings["ruleset"]]
        inherited: dict[str, Any] = {"pass_fds": [*ruleset, *pipes]}
        if sys.platform == "win32":
            import msvcrt

            pipes = [msvcrt.get_osfhandle(descriptor) for descriptor in pipes]
            for handle in pipes:
                os.set_handle_inheritable(handle, True)
            handles = {"handle_list": list(pipes)}
            inherited = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList=handles)}
        request = {**request, "pipes": list(pipes)}
        with deep_stack():
            started = subprocess.Popen(
                [*prefix, *interpreter.command("once", str(os.getpid()))],
                env=interpreter.environment(scratch),
                cwd=scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                **inherited,
                start_new_session=sys.platform != "win32",
                creationflags=_NO_WINDOW if sys.platform == "win32" else 0,
            )
        self._popen, self.pid = cast(Any, started), started.pid
        self._job_object = None
        # Next to nothing on Windows; but Wine gives our own CPU time for any process.
        self._cpu_before = self._windows_cpu() if sys.platform == "win32" else 0.0
        # Windows cannot poll pipes.
        self._reply_reader = _read_on_a_thread(self._popen.stdout, self.add_reply)
        self._output_reader = _read_on_a_thread(self._popen.stderr, self.printed.add)
        try:
            if job_object_memory:
                self._job_object = JobObject(int(self._popen._handle), job_object_memory)
            message = marshal.dumps((settings, request), 4)
            with suppress(BrokenPipeError):
                self._popen.stdin.write(b"%d\n%b" % (len(message), message))
                self._popen.stdin.flush()
        except BaseException:
            self.finish()
            raise

    def collect(self, seconds: float) -> bool:
        self._reply_reader.join(seconds)
        return not self._reply_reader.is_alive()

    def usage(self) -> Usage:
        usage = super().usage()
        return replace(usage, cpu=usage.cpu - self._cpu_before)

    def _windows_cpu(self) -> float:
        times = _, _, kernel, user = [c_uint64() for _ in range(4)]
        _call("GetProcessTimes", c_void_p(int(self._popen._handle)), *map(byref, times))
        return (kernel.value + user.value) / _TICKS_A_SECOND

    def finish(self) -> ProcessEnd:
        if sys.platform == "win32":
            self._popen.kill()
            ended = ProcessEnd(self._popen.wait(), self._windows_cpu() - self._cpu_before)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            _, status, usage = os.wait4(self.pid, 0)
            self._popen.returncode = os.waitstatus_to_exitcode(status)
            # Its peak memory is left out: across an exec, it includes the grader's own.
            ended = ProcessEnd(self._popen.returncode, usage.ru_utime + usage.ru_stime)
        if self._job_object:
            self._job_object.close()
        with suppress(OSError):
            self._popen.stdin.close()
        self._reply_reader.join(_DRAIN_SECONDS)
        self._output_reader.join(_DRAIN_SECONDS)
        return ended


def _read_on_a_thread(stream: IO[bytes], keep: Callable[[bytes], None]) -> threading.Thread:
    def read() -> None:
        with stream:
            while data := os.read(stream.fileno(), CHUNK_BYTES):
                keep(data)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


class _BasicLimits(Structure):
    _fields_ = (
        ("user_time_limits", c_int64 * 2),
        ("flags", c_uint32),
        ("working_set_limits", c_size_t * 2),
        ("most_processes", c_uint32),
        ("affinity", c_size_t),
        ("classes", c_uint32 * 2),
    )


class _ExtendedLimits(Structure):
    _fields_ = (
        ("basic", _BasicLimits),
        ("io_counters", c_uint64 * 6),
        ("process_memory", c_size_t),
        ("job_memory_and_peaks", c_size_t * 3),
    )


def _call(name: str, *arguments: object) -> int:
    if sys.platform == "win32":
        function = getattr(ctypes.WinDLL("kernel32", use_last_error=True), name)
        function.restype = c_void_p if name == "CreateJobObjectW" else ctypes.c_int
        if result := function(*arguments):
            return int(result)
        raise ctypes.WinError(ctypes.get_last_error())
    raise OSError("Job Objects need Windows")


class JobObject:
    """A `JobObject` limits a Windows process's memory, and stops it from starting another.

    The process ends when this is closed or the grader dies.
    """

    def __init__(self, process_handle: int, memory: int) -> None:
        self._handle = c_void_p(_call("CreateJobObjectW", None, None))
        limits = _ExtendedLimits(process_memory=memory)
        limits.basic.flags = _ACTIVE_PROCESS | _PROCESS_MEMORY | _NO_ERROR_DIALOG | _KILL_ON_CLOSE
        limits.basic.most_processes = 1
        information = (_EXTENDED_LIMIT_INFORMATION, byref(limits), sizeof(limits))
        _call("SetInformationJobObject", self._handle, *information)
        _call("AssignProcessToJobObject", self._handle, c_void_p(process_handle))

    def close(self) -> None:
        _call("CloseHandle", self._handle)
