"""Starting a new interpreter for each job, where forking is absent or unsafe."""

import marshal
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any, cast

from grader.sandbox.interpreter import Interpreter, deep_stack
from grader.sandbox.process import CHUNK_BYTES, Exit, Process

_DRAIN_SECONDS = 2
_NO_WINDOW = 0x08000000


class SpawnedProcess(Process):
    """The grading process's end of `child/once.py`. `prefix` goes before the command."""

    def __init__(
        self,
        interpreter: Interpreter,
        prefix: list[str],
        scratch: str,
        settings: dict[str, Any],
        request: dict[str, Any],
        reply_room: int,
        job_object_memory: int | None,
        channel: Sequence[int] = (),
    ) -> None:
        super().__init__(reply_room)
        ruleset = [] if settings["ruleset"] is None else [settings["ruleset"]]
        inherited: dict[str, Any] = {"pass_fds": [*ruleset, *channel]}
        if sys.platform == "win32":
            import msvcrt

            channel = [msvcrt.get_osfhandle(one) for one in channel]
            for handle in channel:
                os.set_handle_inheritable(handle, True)
            handles = {"handle_list": list(channel)}
            inherited = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList=handles)}
        request = {**request, "channel": list(channel)}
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
        # Windows cannot poll pipes.
        self._reply_reader = _read_on_a_thread(self._popen.stdout, self.add_reply)
        self._output_reader = _read_on_a_thread(self._popen.stderr, self.printed.add)
        try:
            if job_object_memory:
                from grader.sandbox.job_object import JobObject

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

    def finish(self) -> Exit:
        if sys.platform == "win32":
            from grader.sandbox.job_object import cpu_seconds

            self._popen.kill()
            ended = Exit(self._popen.wait(), cpu_seconds(int(self._popen._handle)))
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            _, status, usage = os.wait4(self.pid, 0)
            self._popen.returncode = os.waitstatus_to_exitcode(status)
            # Its peak memory is left out: across an exec, it includes the grader's own.
            ended = Exit(self._popen.returncode, usage.ru_utime + usage.ru_stime)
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
