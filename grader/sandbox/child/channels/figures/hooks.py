"""This module adapts a library when the student's code imports it, without importing it first."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# It is given the module, still empty, and the function that runs the module's own code.
Importer = Callable[[ModuleType, Callable[[ModuleType], None]], None]


class _Finder:
    def __init__(self, name: str, importer: Importer) -> None:
        self._name, self._importer = name, importer

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == self._name else None
        if spec is not None:
            loader: Any = spec.loader
            run = loader.exec_module
            loader.exec_module = lambda module: self._importer(module, run)
        return spec


def import_through(name: str, importer: Importer) -> None:
    """Have `importer` take charge whenever the module of this name is imported."""
    sys.meta_path.insert(0, _Finder(name, importer))


def once_imported(name: str, *adapters: Callable[[Any], None]) -> None:
    """Call each adapter with the module of this name: now if it is loaded, or else when it is."""

    def run_then_adapt(module: ModuleType, run: Callable[[ModuleType], None]) -> None:
        run(module)
        for adapt in adapters:
            adapt(module)

    if name in sys.modules:
        run_then_adapt(sys.modules[name], lambda module: None)
    else:
        import_through(name, run_then_adapt)
