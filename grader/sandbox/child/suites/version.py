"""This module holds a version of the instructor's code, for students' tests to call.

The tests may use what the code does, and must learn nothing else of it. So every version shows
the reference's names, and none shows its source, its docstrings or its private attributes.
"""

from __future__ import annotations

import io
import linecache
import os
import sys
import threading
import types
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, NoReturn

from ..loading import Loader, describe_error, piece_name
from . import library
from .ledger import INSIDES
from .link import OPERATIONS
from .mirrors import SPECIAL, is_mirrored
from .student import StudentEnd
from .wary import WaryLedger

_METHODS = SPECIAL | {"__init__"}
_READABLE = _METHODS | {"__name__", "__members__", "__match_args__", "__dataclass_fields__"}
_READABLE |= {"_asdict", "_replace", "_fields", "_make", "_field_type"}
# These lead to frames, or look attributes up for their caller.
_FRAME_PREFIXES = ("gi_", "cr_", "ag_")
_CLOSED_PACKAGES = ("asyncio", "_asyncio", "_sandbox")
_FORMATTERS = ("format", "format_map")
_PATCHED_BUILTINS = ("input", "print", "open")
_ON_OBJECTS = ("start_task", "advance_task", "cancel_task", "task_result")
_ROUTINES = (types.FunctionType, types.MethodType, types.BuiltinFunctionType)
# Python's own would tell where in memory a function lies.
_OF_A_ROUTINE = {"__repr__": "<function>", "__hash__": 0}


def serve(request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> NoReturn:
    VersionEnd(request, loader, reply).serve()


class ImportedName:
    """An `ImportedName` stands for what the code imported, which tests may replace but not use."""

    def __init__(self, value: Any) -> None:
        self._value = value


class VersionEnd(StudentEnd):
    """A `VersionEnd` answers students' tests, but refuses to show how the code is written.

    `request["version"]` says which names are `shown` in the module, and which stay `unseen`.
    """

    def __init__(self, request: dict[str, Any], loader: Loader, reply: Callable[..., None]) -> None:
        super().__init__(request, loader, reply)
        about = request["version"]
        self.ledger = _VersionLedger(self, of_tests=False)
        self._shown_names, self._unseen = frozenset(about["shown"]), frozenset(about["unseen"])
        self._imports = {name.partition(".")[0] for name in about["imports"]}
        self._loader, self._name = loader, request["name"]
        self._lines: set[int] = set()
        self._was_imported = False
        # The tests can write in the working folder, so nothing is imported from it.
        sys.path[:] = [folder for folder in sys.path if folder != os.getcwd()]
        try:
            self._module = self._load()
        except BaseException as error:
            reply("load_error", describe_error(error))
            self.end("closed")
        reply("loaded")
        self._main = Loader({**request, "name": "__main__", "pieces": about["as_main"]}, reply)
        self._guarded: dict[str, Callable[..., Any]] = {
            "import": self._import,
            "run": self._run_as_main,
            "getattr": self._get,
            "setattr": self._set,
            "delattr": self._delete,
            "dir": self._names_of,
            "special": self._special,
            "member": self._member,
        }
        if about["traced"]:
            threading.settrace(self._trace)
            sys.settrace(self._trace)

    def _load(self) -> Any:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            self._loader.load()
        linecache.clearcache()
        return sys.modules[self._name]

    def _import(self, name: str | None) -> Any:
        if self._was_imported:
            self._module = self._load()
        self._was_imported = True
        self.ledger.lent.add(id(self._module))
        return self._module

    def _run_as_main(self) -> None:
        self._main.run_setup()
        vars(self._main)["_offer_source"] = lambda: None
        self._main.load()

    def _trace(self, frame: types.FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename != piece_name(0):
            return None
        self._lines.add(frame.f_lineno)
        return self._trace

    def end(self, cause: str, detail: str = "") -> NoReturn:
        self._reply("note", ["lines", sorted(self._lines)])
        super().end(cause, detail)

    def describe(self, error: BaseException) -> str:
        """Describe no error, since that would tell at which line it was raised."""
        super().describe(error)
        return ""

    # What the tests may ask.

    def operation(self, name: str, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        if name in OPERATIONS or name in _ON_OBJECTS:
            target = arguments[2] if name in ("special", "member") else arguments[0]
            is_allowed = id(target) in self.ledger.lent
        elif name == "subclass":
            bases = (base for base in arguments[1] if not (base is object or is_mirrored(base)))
            is_allowed = all(id(base) in self.ledger.lent for base in bases)
        else:
            is_allowed = name in ("import", "run", "listen", "leave")
        if not is_allowed:
            raise TypeError("the code under test cannot be used in that way")
        return self._guarded.get(name) or super().operation(name, arguments)

    def is_shown(self, name: Any) -> bool:
        """Return whether the tests may know of a class's or an object's attribute of this name."""
        if type(name) is not str or name in self._unseen:
            return False
        return name in _READABLE or not name.startswith(("_", *_FRAME_PREFIXES))

    def _require(self, target: Any, name: Any, is_changed: bool = False) -> None:
        kind = target if library.is_class(target) else type(target)
        if kind is types.ModuleType and target.__name__ == self._name:
            if name in self._shown_names or (is_changed and name in _PATCHED_BUILTINS):
                return
            raise AttributeError(f"module {self._name!r} has no attribute {name!r}")
        is_closed = issubclass(kind, (types.ModuleType, *_ROUTINES)) or (
            str(kind.__module__).partition(".")[0] in _CLOSED_PACKAGES
        )
        is_formatter = issubclass(kind, str) and name in _FORMATTERS
        is_allowed = self.is_shown(name) and not is_formatter
        if name not in _READABLE:
            is_allowed &= not is_closed
        if not is_allowed or (is_changed and name.startswith("_")):
            raise AttributeError(f"tests cannot use the attribute {name!r} of the code under test")

    def _get(self, target: Any, name: Any) -> Any:
        if name == "__doc__":
            return None
        if name == "__dict__":
            return {key: self._get(target, key) for key in self._names_of(target, vars)}
        self._require(target, name)
        value = getattr(target, name)
        is_imported = type(target) is types.ModuleType and library.is_library(
            getattr(value, "__module__", None) if callable(value) else None
        )
        return ImportedName(value) if is_imported and not self.ledger._name(value) else value

    def _set(self, target: Any, name: Any, value: Any) -> None:
        self._require(target, name, is_changed=True)
        setattr(target, name, value._value if type(value) is ImportedName else value)

    def _delete(self, target: Any, name: Any) -> None:
        self._require(target, name, is_changed=True)
        delattr(target, name)

    def _names_of(self, target: Any, listed: Callable[[Any], Any] = dir) -> list[str]:
        if type(target) is types.ModuleType:
            return sorted(self._shown_names.intersection(vars(target)))
        return sorted(name for name in listed(target) if self.is_shown(name) and name[0] != "_")

    def _special(self, owner: Any, name: Any, target: Any, *given: Any) -> Any:
        if name not in _METHODS or not (owner is None or owner in type(target).__mro__):
            raise TypeError("the code under test cannot be used in that way")
        if type(target) in _ROUTINES and name in _OF_A_ROUTINE:
            return _OF_A_ROUTINE[name]
        if type(target) is types.ModuleType:
            return f"<module {self._name!r}>"
        return OPERATIONS["special"](owner, name, target, *given)

    def _member(self, owner: Any, name: Any, target: Any) -> Any:
        self._require(target, name)
        return OPERATIONS["member"](owner, name, target)

    def apply(self, kind: str, *parts: Any) -> None:
        if kind == "seed" and parts[0] not in ("random", "numpy.random"):
            raise ValueError("unknown effect")
        super().apply(kind, *parts)

    def _patch(self, module: str, owner: str, name: str, *value: Any) -> None:
        """Follow the tests' patch only for a function of a library that the reference imports."""
        if module == "builtins":
            is_allowed = not owner and name in _PATCHED_BUILTINS
        elif module == "sys":
            is_allowed = not owner and name == "exit"
        else:
            is_public = not any(part.startswith("_") for part in (*owner.split("."), name))
            original = library.find(module, f"{owner}.{name}")
            is_imported = module.partition(".")[0] in self._imports
            is_allowed = is_public and is_imported and callable(original)
        if is_allowed:
            super()._patch(module, owner, name, *value)


class _VersionLedger(WaryLedger):
    def _introduce(self, value: Any, kind: str, parts: list[Any]) -> Any:
        if kind == "class":
            module, name, bases, members, unset = parts
            parts = [module, name, bases, sorted(filter(self._link.is_shown, members)), unset]
        return super()._introduce(value, kind, parts)

    def _refer(self, value: Any) -> Any:
        return None if isinstance(value, INSIDES) else super()._refer(value)
