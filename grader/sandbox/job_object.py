"""Limits on Windows, through a Job Object. It does not confine files."""

import ctypes
import sys
from ctypes import Structure, byref, c_int64, c_size_t, c_uint32, c_uint64, c_void_p, sizeof

_ACTIVE_PROCESS, _PROCESS_MEMORY, _NO_ERROR_DIALOG, _KILL_ON_CLOSE = 0x8, 0x100, 0x400, 0x2000
_EXTENDED_LIMIT_INFORMATION = 9
_TICKS_A_SECOND = 10**7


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
    """The process can start no other, and ends when this is closed or the grader dies."""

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


def cpu_seconds(process_handle: int) -> float:
    created, exited, kernel, user = (c_uint64() for _ in range(4))
    _call("GetProcessTimes", c_void_p(process_handle), *map(byref, (created, exited, kernel, user)))
    return (kernel.value + user.value) / _TICKS_A_SECOND
