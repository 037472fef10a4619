"""One job, inside the student's process.

Replies are lines of JSON, each a list that starts with its kind; `sandbox/replies.py` reads
them. Only the first, `ready`, is sent before student code has run, and so only it is trusted.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable
from os import _exit, write
from time import process_time, thread_time
from typing import Any, NoReturn

from .decoding import decode
from .encoding import Encoder, TooLarge
from .loading import PIECE_PREFIX, Loader
from .probes import PROBES
from .surroundings import furnish, place_files

# Not `random` or `threading`: each adds a hook that makes every fork much dearer.
_COMMON_IMPORTS = ("bisect", "collections", "functools", "heapq", "itertools", "math", "typing")
_SCRATCH = os.getcwd()
_MESSAGE_CHARACTERS = 600
_INNERMOST_FRAMES = 8
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def warm_up(imports: Iterable[str]) -> None:
    """Do once what every child would otherwise do for itself."""
    _import_all([*_COMMON_IMPORTS, *imports])
    compile("def warm(n): return n", "<warm>", "exec")
    decode(json.loads(_to_json(Encoder().encode([(1, "a")]))))


def prepare(roots: list[str]) -> None:
    """Forget the folders that cannot be read, such as an editable install's."""
    inside = tuple(root + os.sep for root in roots)
    sys.path[:] = [one for one in sys.path if (os.path.realpath(one) + os.sep).startswith(inside)]
    furnish()


def serve(request: dict[str, Any], replies: int, confine: Callable[..., None]) -> NoReturn:
    def send(*reply: Any) -> None:
        data = (_to_json(reply) + "\n").encode()
        while data:
            data = data[write(replies, data) :]

    try:
        confine(request["rlimits"], replies)
        # The folder is still empty, so no import can run anything of the student's off the clock.
        missing = _import_all(request["imports"])
        place_files(request["files"], request["links"])
    except Exception as error:
        send("fault", str(error))
        _exit(1)
    inputs = decode(json.loads(request["inputs"]))
    loader = Loader(request, send)
    _seed()
    sys.path.append(os.getcwd())
    sys.setrecursionlimit(request["recursion"])
    streams = (sys.stdout, sys.stderr)
    # Under a CPU limit, Linux moves the process's clock only in coarse ticks.
    send("ready", max(process_time(), thread_time()), missing)

    try:
        if request["probe"]:
            probe = PROBES[request["probe"]]
            probe(loader.load, inputs, request["options"], lambda note: send("note", note))
        else:
            _call_each(loader.load(), inputs, Encoder(request["room"]), send, streams)
    except MemoryError:
        send("memory")
    except BaseException as error:
        send("load_error", _describe(error))
    _flush(streams)
    send("done")
    _exit(0)


def _call_each(
    function: Any, inputs: list[Any], encoder: Encoder, send: Callable[..., None], streams: Any
) -> None:
    send("loaded")
    for arguments in inputs:
        try:
            value = function(*arguments)
            encoder.numpy_types.clear()
            encoded = encoder.encode(value)
        except MemoryError:
            raise
        except TooLarge as error:
            send("too_large", str(error))
            return
        except BaseException as error:
            send("raised", _describe(error))
        else:
            send("value", encoded, sorted(encoder.numpy_types))
        _flush(streams)


def _import_all(names: Iterable[str]) -> list[str]:
    """The packages that cannot be imported here. A wrong name inside one is not among them."""
    missing = []
    for name in names:
        package = name.partition(".")[0]
        if "__main__" in name or package == "grader":
            continue
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            lacking = (error.name or package).partition(".")[0]
            if lacking not in sys.modules:
                missing.append(lacking)
        except BaseException:
            missing.append(package)
    return missing


def _seed() -> None:
    """Code that draws random numbers gets the same marks every time."""
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random").seed(0)
    if "random" in sys.modules:
        sys.modules["random"].seed(0)


def _flush(streams: Any) -> None:
    for stream in streams:
        try:
            stream.flush()
        except Exception:
            continue


def _describe(error: BaseException) -> list[Any]:
    try:
        # The scratch folder's name differs from run to run, and feedback should not.
        message = str(error).replace(_SCRATCH, ".")[:_MESSAGE_CHARACTERS]
    except BaseException:
        message = "(its text could not be read)"
    places: deque[tuple[Any, Any]] = deque(maxlen=_INNERMOST_FRAMES)
    entry = error.__traceback__
    while entry is not None:
        file = entry.tb_frame.f_code.co_filename
        if file.startswith(PIECE_PREFIX):
            places.append((file, entry.tb_lineno))
        entry = entry.tb_next
    if isinstance(error, SyntaxError) and str(error.filename).startswith(PIECE_PREFIX):
        places.append((error.filename, error.lineno))
        message = str(error.msg)[:_MESSAGE_CHARACTERS]
    frames = [[int(file[len(PIECE_PREFIX) : -1]), line or 1] for file, line in places]
    module = error.name if isinstance(error, ImportError) else None
    types = [kind.__name__[:100] for kind in type(error).__mro__[:-1][:20]]
    return [types, message, frames, module if isinstance(module, str) else None]
