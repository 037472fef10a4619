"""This module keeps the student's files from running in the tests' process, however they load."""

# This has no `from __future__` import, which `exec` would pass on to the tests' own code.
import builtins
import importlib.util
import os
import sys
import types
from collections.abc import Callable
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from typing import Any

from .folder import WorkingFolder


def import_from_the_suite(folder: WorkingFolder) -> None:
    """Where tests put the working folder on `sys.path`, search their own folder in its place."""
    holding_sources = {os.path.dirname(os.path.normpath(name)) for name in folder.sources}

    def finder_for(entry: str) -> FileFinder:
        relative = folder.relative(entry)
        ours = os.path.join(folder.suite, relative)
        is_inside = bool(relative) or os.path.realpath(entry) == folder.path
        if not (is_inside and (relative in holding_sources or os.path.isdir(ours))):
            raise ImportError
        return FileFinder(ours, (SourceFileLoader, SOURCE_SUFFIXES))

    while folder.path in sys.path:
        sys.path.remove(folder.path)
    sys.path_importer_cache.pop(folder.path, None)
    sys.path_hooks.insert(0, finder_for)


def load_by_path(folder: WorkingFolder, spec_for: Callable[[str, str], Any]) -> None:
    """Have `spec_from_file_location` give `spec_for(name, file)` for a file of the student's."""
    real = importlib.util.spec_from_file_location

    def spec_from_file_location(name: str, location: Any = None, **more: Any) -> Any:
        file = location and folder.source_at(location)
        return spec_for(name, file) if file else real(name, location, **more)

    vars(importlib.util)["spec_from_file_location"] = spec_from_file_location


def execute_elsewhere(folder: WorkingFolder, run: Callable[[str, dict[str, Any]], None]) -> None:
    """Have `exec` call `run(file, names)` when it is given a file of the student's."""
    real = builtins.exec
    by_text = {text.strip(): file for file, text in folder.sources.items() if text.strip()}

    def file_of(code: Any) -> str:
        if isinstance(code, types.CodeType):
            return folder.source_at(code.co_filename) if folder.relative(code.co_filename) else ""
        text = code.decode("utf-8", "replace") if isinstance(code, bytes) else code
        return by_text.get(text.replace("\r\n", "\n").strip(), "") if type(text) is str else ""

    def execute(code: Any, globals: Any = None, locals: Any = None, **more: Any) -> None:
        if globals is None:
            caller = sys._getframe(1)
            globals, locals = caller.f_globals, caller.f_locals if locals is None else locals
        if file := file_of(code):
            run(file, globals)
        else:
            real(code, globals, locals, **more)

    vars(builtins)["exec"] = execute
