"""This module names the classes and functions of libraries, so that only a name need be sent."""

from __future__ import annotations

import os
import sys
import types
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any

# The figures that a student draws are in their process, so the tests use its pyplot too.
PYPLOT = "matplotlib.pyplot"
_FOLDERS: list[str] = []
# Their classes and exceptions mean something to the test runner.
_RUNNERS = ("unittest", "pytest", "_pytest", "pluggy", "doctest", "bdb", "_sandbox")
_VALUE_MODULES = ("builtins", "collections", "datetime", "decimal", "fractions")
_UNEXPORTED = {kind.__name__: kind for kind in vars(types).values() if isinstance(kind, type)}
# Markers that are told by identity. Without theirs, a dataclass would seem to have no fields.
_SINGLETONS = {
    "builtins": ("NotImplemented", "Ellipsis"),
    "dataclasses": ("MISSING", "_FIELD", "_FIELD_CLASSVAR", "_FIELD_INITVAR"),
}


def settle() -> None:
    """Take the folders that Python now searches, but for the working one, as the library's."""
    _FOLDERS[:] = _FOLDERS or [folder + os.sep for folder in sys.path if folder != os.getcwd()]


def is_library(module: Any) -> bool:
    """Return whether this module is loaded, and is Python's or an installed package's."""
    found = sys.modules.get(module) if type(module) is str and module != "__main__" else None
    if type(found) is not types.ModuleType:
        return False
    file = vars(found).get("__file__")
    return str(file).startswith(tuple(_FOLDERS)) if file else module in sys.builtin_module_names


def load(module: str) -> None:
    """Import a module that the other process has named, if it is part of a library."""
    package = module.partition(".")[0]
    if module in sys.modules or is_runner(module) or "__main__" in module:
        return
    if package in sys.builtin_module_names or PathFinder.find_spec(package, _FOLDERS):
        import_module(module)


def is_runner(module: str) -> bool:
    return module.partition(".")[0] in _RUNNERS


def find(module: str, name: str) -> Any:
    """Return what a loaded module has under a dotted name, or None. No code runs to find it."""
    found = sys.modules.get(module)
    if type(found) is not types.ModuleType:
        return None
    for part in filter(None, name.split(".")):
        found = (
            vars(found).get(part) if type(found) is types.ModuleType or is_class(found) else None
        )
    return _UNEXPORTED.get(name) if found is None and module == "builtins" else found


def is_class(value: Any) -> bool:
    return issubclass(type(value), type)


def name_of(value: Any) -> tuple[str, str] | None:
    """Return the module and the name under which the other process has its own `value`."""
    if singleton := _as_singleton(value):
        return singleton
    if type(value) is types.ModuleType:
        module, name = value.__name__, ""
    elif is_class(value) or (callable(value) and is_library(type(value).__module__)):
        module, name = getattr(value, "__module__", ""), getattr(value, "__qualname__", "")
    else:
        return None
    known = type(name) is str and is_library(module) and find(module, name) is value
    return (module, name) if known and not is_runner(module) else None


def _as_singleton(value: Any) -> tuple[str, str] | None:
    for module, names in _SINGLETONS.items():
        loaded = vars(sys.modules[module]) if module in sys.modules else {}
        for name in names:
            if name in loaded and loaded[name] is value:
                return module, name
    return None


def is_safe_base(kind: type) -> bool:
    """Return whether deriving from this class runs none of its code, and needs no C layout."""
    return all(
        base is object or issubclass(base, BaseException)
        if is_library(base.__module__)
        else type(base) is type and vars(base).keys().isdisjoint(("__init_subclass__", "__del__"))
        for base in kind.__mro__
    )


def is_harmless(value: Any) -> bool:
    """Return whether a student's process may hand this to the tests by name, to be called."""
    if not is_class(value):
        is_a_module = type(value) is types.ModuleType and value is not sys.modules.get(PYPLOT)
        return is_a_module or bool(_as_singleton(value))
    if issubclass(value, BaseException):
        return value is not KeyboardInterrupt
    return value.__module__ in _VALUE_MODULES and value not in _UNEXPORTED.values()
