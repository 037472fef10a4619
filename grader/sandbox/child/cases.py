"""Taking the steps of each case, and reporting what each step did."""

from __future__ import annotations

import atexit
import builtins
import gc
import io
import os
import re
import sys
from collections.abc import Callable
from os import _exit
from time import thread_time
from typing import Any

from .cleaning import empty_folder
from .decoding import rebuild
from .encoding import Encoder, TooLarge
from .loading import Loader, describe_error
from .surroundings import place_files, seed

_NOTING = "__note_arguments__"
_BUFFERED = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}


class CaseRunner:
    """Made before the student's clock starts. `overhead` is the CPU time that reporting takes."""

    def __init__(
        self, request: dict[str, Any], cases: list[Any], send: Callable[..., None]
    ) -> None:
        self.overhead = 0.0
        self._ours_since: float | None = None
        self._request, self._send = request, send
        self._encoder = Encoder(request["room"], strict=request["exact"])
        self._watch = request["watch"]
        self._streams = (sys.stdout, sys.stderr)
        self._folder = os.getcwd()
        self._arguments: Any = None
        self._writes: Any = ()
        self._cases = [self._prepared(case) for case in cases]
        # Plain calls need none, and in a forked process this copies sixty pages.
        only_calls = all(case.get("is_call") for case in self._cases)
        self._builtins = {} if only_calls else dict(vars(builtins))
        self._taps: dict[int, _Tap] = {}
        if any("stdin" in case for case in self._cases) or request["script"]:
            self._taps[0] = _Tap(0)
        if "printed" in self._watch:
            self._taps[1] = _Tap(1)
        if request["script"]:
            self._taps[2] = _Tap(2)

    def _prepared(self, case: Any) -> dict[str, Any]:
        if isinstance(case, list):
            return {"steps": [rebuild(case)], "is_call": not self._request["script"]}
        # The steps may be the first to use it, and it must be there to be seeded.
        __import__("random")
        steps = [self._compiled(s) if isinstance(s, str) else rebuild(s) for s in case["steps"]]
        return {**case, "steps": steps}

    def _compiled(self, line: str) -> Any:
        """As in a doctest, an expression gives a value."""
        import ast

        statement: Any = ast.parse(line).body[0]
        call = getattr(statement, "value", None)
        if "arguments" in self._watch and isinstance(call, ast.Call):
            call.func = ast.Call(ast.Name(_NOTING, ast.Load()), [call.func], [])
            ast.fix_missing_locations(statement)
        if isinstance(statement, ast.Expr):
            return compile(ast.Expression(statement.value), "<step>", "eval", dont_inherit=True)
        return compile(ast.Module([statement], []), "<step>", "exec", dont_inherit=True)

    def run(self, loader: Loader) -> None:
        if self._request["script"]:
            function, namespace = _as_a_command(loader, self._builtins), {}
            vars(os)["_exit"] = self._exit
        else:
            namespace = loader.load()
            function = loader.function_in(namespace)
        # The program's names stand among the builtins, where a case's own variables hide them.
        wanted, known, copies = self._request["names"], dict(self._builtins), {}
        self._send("loaded")
        try:
            for case in self._cases:
                if "names" in case:
                    # Another group starts here, and must find the values as they were loaded.
                    wanted, known = case["names"], dict(self._builtins)
                    copies = _copies(namespace, case["copied"])
                self._surround(case)
                self._writes = case.get("writes", ())
                variables = {_NOTING: self._noting, "__builtins__": known}
                for step in case["steps"]:
                    if not isinstance(step, list):
                        # Anew each time, since the program may have given a name another value.
                        known.update(loader.names_for_cases(namespace, wanted), **copies)
                    self._take(step, function, variables)
        except TooLarge as error:
            self._send("too_large", str(error))
        self._count_overhead()

    def _surround(self, case: dict[str, Any]) -> None:
        if self._request["script"] or "files" in case or "writes" in case:
            os.chdir(self._folder)
            # On Windows, the taps keep their names for as long as they are open.
            empty_folder(self._folder, keep=[tap.name for tap in self._taps.values() if tap.name])
            own = {name: text.encode() for name, text in case.get("files", {}).items()}
            place_files(own, {})
            links = {name: to for name, to in self._request["links"].items() if name not in own}
            handed_in = self._request["files"].items()
            # What an earlier run at home left behind must not pass for this run's work.
            place_files(
                {n: data for n, data in handed_in if n not in case.get("writes", ())}, links
            )
        if case.get("is_call"):
            return
        if 0 in self._taps:
            self._taps[0].restart(case.get("stdin", ""))
        if self._request["script"]:
            self._taps[1].restart()
            self._taps[2].restart()
        sys.argv = [self._request["file"], *case.get("argv", ())]
        seed()

    def _noting(self, function: Any) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            self._arguments = [*arguments, *keywords.values()]
            return function(*arguments, **keywords)

        return call

    def _take(self, step: Any, function: Any, variables: dict[str, Any]) -> None:
        self._arguments = step if isinstance(step, list) else None
        if 1 in self._taps:
            self._taps[1].forget()
        self._count_overhead()
        try:
            try:
                value = function(*step) if isinstance(step, list) else eval(step, variables)
            finally:
                self._ours_since = thread_time()
            self._encoder.numpy_types.clear()
            reply = ["value", self._encoder.encode(value), sorted(self._encoder.numpy_types)]
        except (MemoryError, TooLarge):
            raise
        except BaseException as error:
            reply = ["raised", describe_error(error)]
        self._reply(reply)

    def _reply(self, reply: list[Any]) -> None:
        flush(self._streams)
        effects = self._effects() if self._watch or self._writes else None
        self._send(*reply, *([effects] if effects else []))

    def _exit(self, status: int) -> None:
        """A script's `os._exit` ends its run with that status. Later runs need a new process."""
        self._reply(["value", int(status), []])
        self._send("done")
        _exit(0)

    def _count_overhead(self) -> None:
        """All that happens between one step's end and the next one's start is our work."""
        if self._ours_since is not None:
            self.overhead += thread_time() - self._ours_since
            self._ours_since = None

    def _effects(self) -> dict[str, Any]:
        effects: dict[str, Any] = {}
        if 1 in self._taps:
            effects["printed"] = self._taps[1].text(self._encoder.room)
        if 2 in self._taps:
            effects["errors"] = self._taps[2].tail()
        if "arguments" in self._watch and self._arguments is not None:
            effects["arguments"] = self._encoder.encode(self._arguments)
        if self._writes:
            effects["files"] = {name: self._written(name) for name in self._writes}
        return effects

    def _written(self, name: str) -> str | None:
        try:
            with open(os.path.join(self._folder, name), "rb") as file:
                return _text(file, self._encoder.room)
        except OSError:
            return None


def _copies(values: dict[str, Any], names: list[str]) -> dict[str, Any]:
    from copy import deepcopy

    try:
        return deepcopy({name: values[name] for name in names if name in values})
    except Exception:
        return {}  # A generator, say, which the steps then share.


def _as_a_command(loader: Loader, pristine: dict[str, Any]) -> Callable[[], int]:
    """A function that runs the script as `python` would, and returns its exit status."""

    def run() -> int:
        try:
            loader.load()
            status: Any = 0
        except SystemExit as stop:
            status = stop.code
        finally:
            _wind_up(loader)
            vars(builtins).update(pristine)
        if status is not None and not isinstance(status, int):
            print(status, file=sys.stderr, flush=True)
            return 1
        return int(status or 0)

    return run


def _wind_up(loader: Loader) -> None:
    """What Python does at exit, which closes the files that a script left open."""
    threading = sys.modules.get("threading")
    # Outside Linux the script has a thread of its own, and the main thread waits for it.
    ours = (threading.current_thread(), threading.main_thread()) if threading else ()
    for thread in threading.enumerate() if threading else ():
        if not thread.daemon and thread not in ours:
            thread.join()
    atexit._run_exitfuncs()
    # The collector may close a file's descriptor before the buffers that are above it.
    flush([sys.stdout, sys.stderr, *(one for one in gc.get_objects() if type(one) in _BUFFERED)])
    loader.unload()
    gc.collect()


class _Tap:
    """A nameless file in place of a standard stream, so that `open(0)` and `os.write` work too."""

    _TAIL_BYTES = 1000

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._stream = ("stdin", "stdout", "stderr")[descriptor]
        # Windows cannot remove an open file, but has a flag for that.
        on_windows = getattr(os, "O_TEMPORARY", 0) | getattr(os, "O_BINARY", 0)
        name = f".{self._stream}"
        self._file = os.fdopen(os.open(name, os.O_RDWR | os.O_CREAT | on_windows), "r+b", 0)
        self.name = name if on_windows else None
        if not on_windows:
            os.unlink(name)
        os.dup2(self._file.fileno(), descriptor)

    def restart(self, text: str = "") -> None:
        """With a new stream too, since a script may have closed or replaced the last."""
        self.forget()
        self._file.write(text.encode())
        self._file.seek(0)
        os.dup2(self._file.fileno(), self._descriptor)
        mode = "w" if self._descriptor else "r"
        stream = os.fdopen(self._descriptor, mode, -1, "utf-8", "backslashreplace", closefd=False)
        for name in (self._stream, f"__{self._stream}__"):
            setattr(sys, name, stream)

    def forget(self) -> None:
        if self._descriptor:
            flush([getattr(sys, self._stream)])
        self._file.truncate(0)
        self._file.seek(0)

    def text(self, room: int) -> str:
        flush([getattr(sys, self._stream)])
        self._file.seek(0)
        return _text(self._file, room)

    def tail(self) -> str:
        self._file.seek(max(0, self._file.tell() - self._TAIL_BYTES))
        return _text(self._file, 2 * self._TAIL_BYTES)


def _text(file: Any, room: int) -> str:
    data: bytes = file.read(room + 1)
    if len(data) > room:
        raise TooLarge("is too large")
    text = data.decode("utf-8", "backslashreplace").replace("\r\n", "\n")
    # Where an object lies differs from run to run, and what is compared must not.
    return re.sub(r" at 0x[0-9A-Fa-f]{6,16}>", " at 0x…>", text) if " at 0x" in text else text


def flush(streams: Any) -> None:
    for stream in streams:
        try:
            stream.flush()
        except Exception:
            continue
