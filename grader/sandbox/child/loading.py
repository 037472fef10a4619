"""Running a program's pieces, to get its function."""

from __future__ import annotations
import __future__

import os
import sys
import types
from _ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from time import process_time
from typing import Any

PIECE_PREFIX = "<piece "
_CO_COROUTINE = 0x80


class Loader:
    """Also the import hook for the student's own modules.

    A piece is (number, source, guarded). `send` hears when a guarded piece starts and ends.
    """

    def __init__(self, request: dict[str, Any], send: Callable[..., None]) -> None:
        self._request = request
        self._send = send
        self._modules: dict[str, list[Any]] = dict(request["modules"])
        self._packages = {
            name[:end] for name in self._modules for end, mark in enumerate(name) if mark == "."
        }
        self._compiled: dict[int, types.CodeType] = {}
        # Held so that the worker's own script is not torn down when it is replaced.
        self._own_main = sys.modules["__main__"]
        if self._modules:
            sys.meta_path.insert(0, self)

    def load(self) -> Any:
        """The function, from a fresh namespace."""
        for name in (*self._modules, *self._packages):
            sys.modules.pop(name, None)
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        main.__file__ = os.path.abspath(self._request["file"])
        vars(main)["__builtins__"] = sys.modules["builtins"]
        self._run(self._request["pieces"], vars(main))
        name = self._request["function"]
        if name not in vars(main):
            raise NameError(f"name {name!r} is not defined")
        return vars(main)[name]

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

    def _run(self, pieces: list[Any], namespace: dict[str, Any]) -> None:
        flags = PyCF_ALLOW_TOP_LEVEL_AWAIT
        for number, source, guarded in pieces:
            if guarded:
                self._send("guard", number)
                started = process_time()
            try:
                if number not in self._compiled:
                    name = f"{PIECE_PREFIX}{number}>"
                    self._compiled[number] = compile(source, name, "exec", flags, True)
                code = self._compiled[number]
                flags |= code.co_flags & __future__.annotations.compiler_flag
                result = eval(code, namespace)
                if code.co_flags & _CO_COROUTINE:
                    import asyncio

                    asyncio.run(result)
            except BaseException:
                if not guarded:
                    raise
            if guarded:
                self._send("guarded", number, process_time() - started)
