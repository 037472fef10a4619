"""This module is the student's end of the link, which does what the tests ask of the code."""

from __future__ import annotations

import builtins
import io
import json
import os
import sys
import types
import warnings
from collections import UserList, UserString
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from functools import cache
from importlib import import_module
from numbers import Integral, Real
from typing import Any, NoReturn

from ..loading import Loader, describe_error
from ..surroundings import NO_INPUT, leave_frames_uncounted, present_depth
from .library import is_library
from .link import OPERATIONS, Link
from .twins import is_array

_ABSENT = object()
_SHOWN_TO_MARKERS = 4000
_SECONDS_A_TURN = 0.01
_PLAIN_FORMS: dict[type, Callable[[Any], Any]] = {
    Mapping: lambda value: dict(value.items()),
    Set: set,
    UserList: list,
    UserString: str,
    Integral: int,
    Real: float,
}


def serve(request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> NoReturn:
    StudentEnd(request, loader, reply).serve()


class StudentModules:
    """`StudentModules` runs a student's module afresh each time that the tests import it."""

    def __init__(self, request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> None:
        self._request, self._loader, self._reply = request, loader, reply
        self._imported: set[str | None] = set()
        self._folder = os.getcwd()

    def module(self, name: str | None) -> Any:
        """Import one of the student's modules, or with None the one that is graded.

        The graded one is always loaded first, since loading it forgets the others.
        """
        again = name in self._imported
        if not self._imported or (again and name is None):
            namespace = self._loader.load()
            if function := self._loader.function_in(namespace):
                namespace.update(dict.fromkeys(self._request["names"], function))
            self._reply("loaded")
        elif again and name:
            sys.modules.pop(name, None)
        self._imported.add(name)
        return import_module(name or self._request["name"])

    def run_as_main(self) -> types.ModuleType:
        loader = Loader({**self._request, "name": "__main__"}, self._reply)
        loader.run_setup()
        self._reply("loaded")
        module = types.ModuleType("__main__")
        vars(module).update(loader.load())
        return module

    def execute(self, file: str, name: str) -> Any:
        """Run a file just as it is, as the module of this name."""
        module = types.ModuleType(name)
        module.__file__ = os.path.abspath(file)
        with open(os.path.join(self._folder, file), "rb") as stream:
            exec(compile(stream.read(), file, "exec", dont_inherit=True), vars(module))
        return module


class StudentEnd(Link):
    """A `StudentEnd` answers the tests' questions. `reply` speaks to the grading process."""

    def __init__(self, request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> None:
        super().__init__(request["pipes"], request["room"], of_tests=False)
        self._reply, modules = reply, StudentModules(request, loader, reply)
        self._effects: list[tuple[Any, ...]] = []
        self._texts: list[str] = []
        self._stream = "stdout"
        self._text_room, self._shown = request["room"] // 2, 0
        self._originals: dict[tuple[int, str], Any] = {}
        self._operations: dict[str, Callable[..., Any]] = {
            **OPERATIONS,
            "import": modules.module,
            "run": modules.run_as_main,
            "execute": modules.execute,
            "subclass": lambda name, bases, members: _subclass(name, bases, dict(members)),
            "plain": _plain,
            "library": import_module,
            "pickle": lambda value: import_module("pickle").dumps(value),
            "unpickle": self.unpickled,
            "start_task": _start_task,
            "advance_task": _advance_task,
            "cancel_task": lambda task: _advance_task(task) if task.cancel() else None,
            "task_result": lambda task: task.result(),
            "listen": self._listen,
            "leave": lambda: self.end("closed"),
        }

    def serve(self) -> NoReturn:
        # Held here, or replacing one would close the buffer that its successor wraps.
        streams = [_OutputToTests(self, name).as_text() for name in ("stdout", "stderr")]
        sys.stdout, sys.stderr = streams
        sys.stdin = _InputFromTests(self)
        vars(builtins)["input"] = _input
        # A test may expect a RecursionError just past the limit.
        leave_frames_uncounted(present_depth() + 1)
        self._turn.acquire()
        while True:
            _, *question = self.receive()
            # The student's own threads may call back meanwhile.
            self._turn.release()
            answer = self.perform(*question)
            self._turn.acquire()
            self.send(*answer)
            del question, answer

    def operation(self, name: str, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        return self._operations[name]

    def class_attribute(self, mirror: type, real: type | None, name: str) -> Any:
        """Look a name up on a class of the tests', or on our own copy if it is a library's."""
        if real and is_library(real.__module__):
            return getattr(real, name)
        return super().class_attribute(mirror, real, name)

    def unpickled(self, data: bytes) -> Any:
        return import_module("pickle").loads(data)

    def signature_of(self, target: Any) -> Any:
        inspect = import_module("inspect")
        parameters = [
            inspect.Parameter(name, kind, default=... if has_default else inspect.Parameter.empty)
            for name, kind, has_default in self.ask("signature", target)
        ]
        return inspect.Signature(parameters)

    def describe(self, error: BaseException) -> str:
        if isinstance(error, MemoryError) and self.ledger.is_ours(error):
            self.end("memory")
        return json.dumps(describe_error(error))

    def write(self, stream: str, text: str) -> None:
        if stream != self._stream:
            self._happened()
            self._stream = stream
        if self._text_room > 0:
            self._texts.append(text[: self._text_room])
            self._text_room -= len(text)
        if self._shown < _SHOWN_TO_MARKERS:
            self._shown += len(text)
            os.write(1, text[:_SHOWN_TO_MARKERS].encode())

    def _happened(self, *effects: tuple[Any, ...]) -> None:
        texts, self._texts = self._texts, []
        if text := "".join(texts):
            self._effects.append((self._stream, text))
        self._effects += effects

    def effects(self) -> tuple[Any, ...]:
        self._happened(("overhead", int(self.overhead * 1e6)))
        effects, self._effects = self._effects, []
        self._text_room = self._room // 2
        return tuple(effects)

    def apply(self, kind: str, *parts: Any) -> None:
        if kind == "seed":
            import_module(parts[0]).seed(*parts[1:])
        elif kind == "settings":
            folder, argv = parts
            os.chdir(folder or ".")
            sys.argv[:] = argv or sys.argv
        elif kind == "recursion":
            sys.setrecursionlimit(parts[0])
        elif kind == "environ":
            os.environ.clear()
            os.environ.update(parts[0])
        else:
            with suppress(ImportError, AttributeError):
                self._patch(*parts)

    def _patch(self, module: str, owner: str, name: str, *value: Any) -> None:
        """Replace a library's attribute as the tests did, or with no value put it back."""
        target: Any = import_module(module)
        for part in filter(None, owner.split(".")):
            target = getattr(target, part)
        original = self._originals.setdefault((id(target), name), vars(target).get(name, _ABSENT))
        if value or original is not _ABSENT:
            setattr(target, name, value[0] if value else original)
        else:
            delattr(target, name)

    def end(self, cause: str, detail: str = "") -> NoReturn:
        if cause == "too_large":
            self._reply("too_large", detail)
        elif cause == "memory":
            self._reply("memory")
        if cause != "malformed":
            self._reply("done")
        os._exit(0)

    def _listen(self, to_warnings: bool, to_logs: bool) -> None:
        if to_warnings:
            warnings.simplefilter("always")
            vars(warnings)["showwarning"] = lambda text, kind, *_: self._happened(
                ("warning", kind, str(text))
            )
        if to_logs:
            logging = import_module("logging")
            handler = logging.Handler()
            handler.emit = lambda record: self._happened(
                ("log", record.name, record.levelno, record.getMessage())
            )
            logging.root.addHandler(handler)
            logging.root.setLevel(logging.NOTSET)


class _OutputToTests(io.RawIOBase):
    def __init__(self, end: StudentEnd, name: str) -> None:
        self._end, self._name = end, name

    def as_text(self) -> io.TextIOWrapper:
        buffer: Any = self
        return io.TextIOWrapper(buffer, "utf-8", "backslashreplace", "", write_through=True)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._end.write(self._name, str(data, "utf-8", "replace"))
        return len(data)


class _InputFromTests(io.TextIOBase):
    def __init__(self, end: StudentEnd) -> None:
        self._end = end

    @property
    def buffer(self) -> Any:
        return _InputBytes(self)

    def reconfigure(self, **_: Any) -> None:
        """Do nothing, since the tests' stream has already decoded its text."""

    def read(self, size: int | None = -1) -> Any:
        return self._end.ask("stdin", "read", size)

    def readline(self, size: int = -1) -> Any:  # type: ignore[override]
        return self._end.ask("stdin", "readline", size)


class _InputBytes(io.BufferedIOBase):
    def __init__(self, text: _InputFromTests) -> None:
        self._text = text

    def read(self, size: int | None = -1) -> Any:
        return self._text.read(size).encode()

    def readline(self, size: int = -1) -> Any:  # type: ignore[override]
        return self._text.readline(size).encode()


def _input(prompt: object = "") -> str:
    sys.stdout.write(str(prompt))
    line: str = sys.stdin.readline()
    if not line:
        raise EOFError(NO_INPUT)
    return line.removesuffix("\n")


@cache
def _event_loop() -> Any:
    """Return the one loop of all tests, since tasks and queues outlive a single `await`."""
    return import_module("asyncio").new_event_loop()


def _start_task(awaitable: Any) -> Any:
    async def wait() -> Any:
        return await awaitable

    task = _event_loop().create_task(wait())
    task.add_done_callback(lambda _: _event_loop().stop())
    return task


def _advance_task(task: Any) -> bool:
    """Run the event loop for a moment, or until a task ends, and say whether this one has."""
    if not task.done():
        loop = _event_loop()
        timer = loop.call_later(_SECONDS_A_TURN, loop.stop)
        try:
            loop.run_forever()
        finally:
            timer.cancel()
    return bool(task.done())


def _subclass(name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
    return types.new_class(name, bases, {}, lambda body: body.update(members))


def _plain(value: Any) -> Any:
    """Return what `value` holds, if it acts as plain data without being a subclass of any."""
    forms = (form(value) for kind, form in _PLAIN_FORMS.items() if isinstance(value, kind))
    return import_module("numpy").asarray(value) if is_array(value) else next(forms, NotImplemented)
