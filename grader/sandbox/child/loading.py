"""This module runs a program's pieces, to get what the program defines."""

from __future__ import annotations
import __future__

import os
import sys
import types
from _ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from collections import deque
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from time import process_time
from typing import Any

from .refusals import notice_shortage

PIECE_PREFIX = "<piece "
_CO_COROUTINE = 0x80
_LAZY = __future__.annotations.compiler_flag
_MOST_ERRORS = 500
_SCRATCH = os.getcwd()
_MESSAGE_CHARACTERS = 600
_INNERMOST_FRAMES = 8


def piece_name(number: int, files: Sequence[str] = ()) -> str:
    """Return the file name under which a piece is compiled, and which its frames then carry.

    If `files` has the student's file for each piece, the name ends with that file's path.
    """
    return f"{PIECE_PREFIX}{number}>" + (f"/{files[number]}" if files else "")


def piece_number(file: str) -> int:
    """Return the number of the piece that a frame's file name stands for."""
    return int(file[len(PIECE_PREFIX) :].partition(">")[0])


class Loader:
    """A `Loader` runs a program's pieces, and is the import hook for the student's own modules.

    A piece is (number, source, guarded). `send` hears when a guarded piece starts and ends.
    """

    def __init__(self, request: dict[str, Any], send: Callable[..., None]) -> None:
        self._request = request
        self._send = send
        self._modules: dict[str, list[Any]] = dict(request["modules"])
        self._name: str = request["name"]
        if self._name != "__main__":
            self._modules[self._name] = request["pieces"]
        self.setup_names: dict[str, Any] = {}
        self._setup_error: BaseException | None = None
        self._namespaces: list[dict[str, Any]] = []
        self._packages = {
            name[:end] for name in self._modules for end, mark in enumerate(name) if mark == "."
        }
        self._compiled: dict[int, types.CodeType] = {}
        self._errors = 0
        self.before_piece: Callable[[int], None] = lambda number: None
        # Held so that the worker's own script is not torn down when it is replaced.
        self._own_main = sys.modules["__main__"]
        if self._modules:
            sys.meta_path.insert(0, self)

    def run_setup(self) -> None:
        """Run the instructor's code, once. An error in it is raised by `load`."""
        if self._request["setup"]:
            name, source = self._request["setup"]
            module = sys.modules[name] = types.ModuleType(name)
            module.__file__ = os.path.abspath(f"{name}.py")
            try:
                exec(compile(source, f"{name}.py", "exec", dont_inherit=True), vars(module))
            except BaseException as error:
                self._setup_error = error
            self.setup_names = {k: v for k, v in vars(module).items() if not k.startswith("__")}

    def load(self) -> dict[str, Any]:
        """Run the program afresh, and return its namespace."""
        if self._setup_error:
            raise self._setup_error
        self._offer_source()
        for name in (*self._modules, *self._packages):
            sys.modules.pop(name, None)
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        main.__file__ = os.path.abspath(self._request["file"])
        if self._name != "__main__":
            return vars(import_module(self._name))
        vars(main)["__builtins__"] = sys.modules["builtins"]
        self._run(self._request["pieces"], vars(main))
        return vars(main)

    def rewrite(self, number: int, source: str) -> str:
        """Give a piece other text from the next `load` on, and return the text that it had."""
        self._compiled.pop(number, None)
        for pieces in (self._request["pieces"], *self._modules.values()):
            for place, (its_number, before, guarded) in enumerate(pieces):
                if its_number == number:
                    pieces[place] = number, source, guarded
                    return str(before)
        raise LookupError(number)

    def unload(self) -> None:
        """Let go of all that the program made, as Python does at exit."""
        while self._namespaces:
            namespace = self._namespaces.pop()
            for name in reversed(list(namespace)):
                namespace[name] = None

    def function(self) -> Any:
        return self.function_in(self.load())

    def function_in(self, namespace: dict[str, Any]) -> Any:
        name = self._request["function"]
        if name and name not in namespace:
            raise NameError(f"name {name!r} is not defined")
        return namespace.get(name)

    def names_for_cases(self, namespace: dict[str, Any], wanted: Any) -> dict[str, Any]:
        """Return the names that cases see: the instructor's, and those the question asks for."""
        function = self.function_in(namespace)
        if function:
            return {**self.setup_names, **dict.fromkeys(wanted, function)}
        if wanted:
            return {
                **self.setup_names,
                **{asked: namespace[asked] for asked in wanted if asked in namespace},
            }
        hidden = vars(sys.modules["builtins"])
        own = {name: value for name, value in namespace.items() if name not in hidden}
        package = self._name.partition(".")[0]
        return {package: sys.modules[package], **own, **self.setup_names}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._modules and name not in self._packages:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=name in self._packages)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        module.__file__ = os.path.abspath(module.__name__.replace(".", os.sep) + ".py")
        self._run(self._modules.get(module.__name__, []), vars(module))

    def _offer_source(self) -> None:
        """Let `inspect` and its like find the text of the student's functions."""
        everything = (self._request["pieces"], *self._modules.values())
        pieces = [piece for its in everything for piece in its]
        if "linecache" in sys.modules or any("inspect" in source for _, source, _ in pieces):
            import linecache

            for number, source, _ in pieces:
                name = piece_name(number, self._request["piece_files"])
                linecache.cache[name] = len(source), None, f"{source}\n".splitlines(True), name

    def _run(self, pieces: list[Any], namespace: dict[str, Any]) -> None:
        namespace.update(self.setup_names)
        if self._request["script"]:
            self._namespaces.append(namespace)
        flags = PyCF_ALLOW_TOP_LEVEL_AWAIT | (_LAZY if self._request["lazy_annotations"] else 0)
        for number, source, guarded in pieces:
            if guarded:
                self.before_piece(number)
                self._send("guard", number)
                started = process_time()
            try:
                if number not in self._compiled:
                    name = piece_name(number, self._request["piece_files"])
                    self._compiled[number] = compile(source, name, "exec", flags, True)
                code = self._compiled[number]
                flags |= code.co_flags & _LAZY
                result = eval(code, namespace)
                may_be_inspected = self._request["serve"] or "inspect" in sys.modules
                if may_be_inspected and source.startswith(("class ", "@")):
                    _place_classes(source, code, namespace)
                if code.co_flags & _CO_COROUTINE:
                    import asyncio

                    asyncio.run(result)
            except BaseException as error:
                if not guarded:
                    raise
                self._errors += 1
                if self._errors <= _MOST_ERRORS:
                    self._send("dropped", number, describe_error(error))
            if guarded:
                self._send("guarded", number, process_time() - started)


def _place_classes(source: str, code: types.CodeType, namespace: dict[str, Any]) -> None:
    """Give each class its line in the file, by which `inspect` finds it from Python 3.13."""
    for inner in code.co_consts:
        defined = namespace.get(getattr(inner, "co_name", ""))
        if isinstance(defined, type) and "__firstlineno__" in vars(defined):
            import linecache

            text = "".join(linecache.getlines(namespace.get("__file__", "")))
            above = text.count("\n", 0, max(0, text.find(source)))
            type.__setattr__(defined, "__firstlineno__", inner.co_firstlineno + above)


def describe_error(error: BaseException) -> list[Any]:
    """Describe an exception for a reply, with the places in the program that it came through."""
    notice_shortage(error)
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
    frames = [[piece_number(file), line or 1] for file, line in places]
    module = error.name if isinstance(error, ImportError) else None
    types = [kind.__name__[:100] for kind in type(error).__mro__[:-1][:20]]
    return [types, message, frames, module if isinstance(module, str) else None]
