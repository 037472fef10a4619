"""This module is the worker: a process that has done its imports, and forks a child for each job.

It receives only descriptors. Source and results pass between the child and the grading process,
so nothing of one student is ever in the memory that the next one inherits.
"""

from __future__ import annotations

import _socket
import array
import gc
import marshal
import os
import signal
from contextlib import suppress
from importlib import import_module
from typing import Any

from . import runner
from .cleaning import remove_folder
from .confine import LinuxCalls

MESSAGE_BYTES = 2**17
_MOST_DESCRIPTORS = 7


def main(control_descriptor: str, scratch: str, *warm_imports: str) -> None:
    control = _socket.socket(fileno=int(control_descriptor))
    kernel = LinuxCalls()
    kernel.shrink_thread_stacks()
    # Imports make little garbage, and looking for it would take a fifth of their time.
    gc.disable()
    runner.warm_up(warm_imports)
    child = 0
    try:
        message, rulesets = _receive(control)
        settings = marshal.loads(message)
        kernel.prepare(rulesets[0] if rulesets else None, settings["filter"])
        runner.prepare(settings["roots"])
        if "get_ready" in settings:
            module, *arguments = settings["get_ready"]
            import_module(module).get_ready(*arguments)
        # Collecting would touch, and so copy, every page that a child shares with us.
        gc.freeze()
        gc.enable()
        control.send(marshal.dumps("ready"))
        while True:
            child = _fork(_receive(control)[1], kernel)
            control.send(marshal.dumps(child))
            # Until it is asked for, the child stays unreaped, so its id cannot be reused.
            _receive(control)
            exit_report, child = _reap(child), 0
            control.send(marshal.dumps(exit_report))
    except (EOFError, ConnectionError):
        # The grading process has finished, or was killed and could not tidy up.
        if child:
            _reap(child)
        with suppress(OSError):
            remove_folder(scratch)
    os._exit(0)


def _receive(control: Any) -> tuple[bytes, list[int]]:
    descriptors = array.array("i")
    room = _socket.CMSG_SPACE(_MOST_DESCRIPTORS * descriptors.itemsize)
    message, attached, _, _ = control.recvmsg(MESSAGE_BYTES, room)
    if not message:
        raise EOFError
    for _, _, data in attached:
        descriptors.frombytes(data)
    return message, list(descriptors)


def _fork(descriptors: list[int], kernel: LinuxCalls) -> int:
    worker = os.getpid()
    child = os.fork()
    if child == 0:
        try:
            kernel.die_with(worker)
            requests, replies, output, *pipes = descriptors
            os.dup2(output, 1)
            os.dup2(output, 2)
            with open(requests, "rb", buffering=0, closefd=False) as stream:
                request = {**marshal.loads(stream.readall()), "pipes": pipes}
            runner.serve(request, replies, kernel.confine, forked=True)
        finally:
            os._exit(1)
    for descriptor in descriptors:
        os.close(descriptor)
    return child


def _reap(child: int) -> tuple[int, float, int]:
    os.kill(child, signal.SIGKILL)
    _, status, usage = os.wait4(child, 0)
    cpu = usage.ru_utime + usage.ru_stime
    return os.waitstatus_to_exitcode(status), cpu, usage.ru_maxrss * 1024
