"""This module starts each job's process by forking a worker that is already running (Linux)."""

import marshal
import os
import select
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from grader.common.errors import SandboxFault
from grader.sandbox.accounts import Account, process_options
from grader.sandbox.interpreter import Interpreter, deep_stack
from grader.sandbox.process import CHUNK_BYTES, Process, ProcessEnd

_ANSWER_BYTES = 256
_SECONDS_TO_ANSWER = 120
# Most jobs end within this time, so during it only the end of the replies wakes us.
_QUIET_SECONDS = 0.02


class Worker:
    """A `Worker` starts `child/worker.py`, and talks to it from the grading process."""

    def __init__(
        self, interpreter: Interpreter, scratch: str, warm_imports: Sequence[str], account: Account
    ) -> None:
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.settimeout(_SECONDS_TO_ANSWER)
        with theirs, deep_stack():
            self._process = subprocess.Popen(
                interpreter.command("worker", str(theirs.fileno()), scratch, *warm_imports),
                env=interpreter.environment(scratch),
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                # Ctrl-C goes to the grader alone, and the worker outlives it to tidy up.
                start_new_session=True,
                **process_options(account),
            )
        self.pid = self._process.pid
        self.is_configured = self.is_ready = False

    def configure(self, settings: dict[str, Any]) -> None:
        ruleset = settings["ruleset"]
        self.send(marshal.dumps(settings, 4), [] if ruleset is None else [ruleset])
        self.is_configured = True

    def wait_until_ready(self) -> None:
        """Wait for a worker that has been configured to finish its imports."""
        self.is_ready = self.answer() == "ready"

    def send(self, message: bytes, descriptors: Sequence[int] = ()) -> None:
        try:
            socket.send_fds(self._control, [message], descriptors)
        except ConnectionError:
            raise self._died() from None

    def answer(self) -> Any:
        try:
            return marshal.loads(self._control.recv(_ANSWER_BYTES))
        except (ConnectionError, EOFError):
            raise self._died() from None

    def _died(self) -> SandboxFault:
        self._process.kill()
        last_words = self._process.communicate()[0].decode("utf-8", "replace").splitlines()[-1:]
        return SandboxFault(": ".join(["the worker process died", *last_words]))

    def close(self) -> None:
        """End the worker. Its child, if it has one, dies with it."""
        self._process.kill()
        self._process.wait()
        self._control.close()
        if self._process.stdout:
            self._process.stdout.close()


class ForkedProcess(Process):
    """A `ForkedProcess` is a job's process that a worker has forked."""

    def __init__(
        self, worker: Worker, request: dict[str, Any], reply_room: int, pipes: Sequence[int] = ()
    ) -> None:
        super().__init__(reply_room)
        self._worker = worker
        their_request, our_request = os.pipe()
        self._replies, their_replies = os.pipe()
        self._output, their_output = os.pipe()
        self._open = {self._replies: self.add_reply, self._output: self.printed.add}
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLHUP)
        self._listening = False
        theirs = [their_request, their_replies, their_output]
        try:
            with suppress(BrokenPipeError), open(our_request, "wb") as stream:
                try:
                    worker.send(b"fork", [*theirs, *pipes])
                finally:
                    for descriptor in theirs:
                        os.close(descriptor)
                stream.write(marshal.dumps(request, 4))
            self.pid = worker.answer()
        except BaseException:
            self._close()
            raise

    def collect(self, seconds: float) -> bool:
        until = time.monotonic() + seconds
        if not self._listening:
            self._listening = True
            self._poll.poll(min(seconds, _QUIET_SECONDS) * 1000)
            for descriptor in self._open:
                self._poll.register(descriptor, select.POLLIN)
        while self._replies in self._open:
            left = max(0, until - time.monotonic())
            for descriptor, _ in self._poll.poll(left * 1000):
                if not self._read(descriptor):
                    self._poll.unregister(descriptor)
            if not left:
                break
        return self._replies not in self._open

    def finish(self) -> ProcessEnd:
        try:
            self._worker.send(b"reap")
            ended = ProcessEnd(*self._worker.answer())
            for descriptor in list(self._open):
                # Without seccomp, a process that the student started may still hold the pipe.
                os.set_blocking(descriptor, False)
                with suppress(BlockingIOError):
                    self._read(descriptor)
            return ended
        finally:
            self._close()

    def _read(self, descriptor: int) -> bool:
        data = os.read(descriptor, CHUNK_BYTES)
        if data:
            self._open[descriptor](data)
        else:
            del self._open[descriptor]
        return bool(data)

    def _close(self) -> None:
        os.close(self._replies)
        os.close(self._output)
