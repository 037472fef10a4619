"""What has run in a kernel or a script, and which of it made the functions that are there now."""

import ast
import builtins
import functools
import inspect
import json
import linecache
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

from grader.notebook.steps import Step, steps_of

# These run their cell in the user's namespace.
_RUNNING_MAGIC = re.compile(r"\s*%%(?:time|capture|prun)\b.*\n")
_LEADING_BLANKS = re.compile(r"(?:[ \t]*\n)*")


def ipython_shell() -> Any:
    """None in a plain script."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


class Session:
    """`values` are the namespace's names, with `name` for the function that is checked."""

    def __init__(self, namespace: dict[str, Any], name: str, function: object) -> None:
        self._namespace = namespace
        self.values = {**namespace, name: function}
        shell = ipython_shell()
        self.is_kernel = shell is not None and shell.user_global_ns is namespace
        path = namespace.get("__file__") or ""
        self.file = "this notebook" if self.is_kernel else Path(path).name or "this session"
        self._cells: list[str] = []
        self.steps: list[Step] = []
        for source in _history(shell) if self.is_kernel else [_run_so_far(path, namespace)]:
            self._add_cell(source)

    def homes(self, name: str) -> list[Step]:
        """The statements that hold the code of `name`, and of whatever it wraps."""
        functions = _functions_within(self.values.get(name), set())
        own = (one for one in functions if one.__globals__ is self._namespace)
        return list(dict.fromkeys(filter(None, map(self.home, own))))

    def home(self, function: FunctionType) -> Step | None:
        code = function.__code__
        source = "".join(linecache.getlines(code.co_filename))
        for made in steps_of(0, source):
            if code.co_firstlineno in made.lines and _defines(made, code.co_name):
                if made.text not in (step.text for step in self.steps):
                    # It came by `%run`, or from a cell that history does not keep.
                    self._add_cell(source)
                same = [one for one in self.steps if one.text == made.text]
                return next((one for one in reversed(same) if _defines(one, code.co_name)), None)
        # Python keeps no source for what ran under `%%time`.
        return next((one for one in reversed(self.steps) if _defines(one, code.co_name)), None)

    def files(self, steps: Iterable[Step]) -> dict[str, bytes]:
        """`steps` alone, each in its own cell and line, with the student's modules they use."""
        kept = {(step.cell, line) for step in steps for line in step.lines}
        cells = [
            "\n".join(
                text if (cell, line) in kept else ""
                for line, text in enumerate(source.split("\n"), 1)
            )
            for cell, source in enumerate(self._cells)
        ]
        code = "\n".join(cells)
        if self.is_kernel:
            listed = [{"cell_type": "code", "source": source} for source in cells]
            text = json.dumps({"cells": listed, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
        else:
            text = code
        folder = Path(self._namespace.get("__file__") or "").parent
        return {**_own_modules(code, folder), self.file: text.encode("utf-8", "replace")}

    def _add_cell(self, source: str) -> None:
        known = {*self.values, *vars(builtins), *(name for one in self.steps for name in one.binds)}
        for step in steps_of(len(self._cells), source):
            simple = isinstance(step.node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr)
            if simple and self.is_kernel and not step.effects.now.reads <= known | step.binds:
                # It raised NameError, and the cell ended there.
                break
            self.steps.append(step)
            known |= step.binds
        self._cells.append(source)


def _history(shell: Any) -> Iterator[str]:
    history = shell.history_manager
    for raw, python in zip(history.input_hist_raw[1:], history.input_hist_parsed[1:], strict=False):
        skipped = ""
        if magic := _RUNNING_MAGIC.match(raw):
            skipped, raw = magic[0], raw[magic.end() :]
            with suppress(SyntaxError):
                python = shell.transform_cell(raw)
        # IPython drops leading blank lines, and the student still sees them.
        blanks = _LEADING_BLANKS.match(raw)
        yield "\n" * (skipped + (blanks[0] if blanks else "")).count("\n") + python.lstrip("\n")


def _run_so_far(path: str, namespace: dict[str, Any]) -> str:
    """A script's source, as far as the statement that is running."""
    linecache.checkcache(path)
    lines = linecache.getlines(path)
    frame = inspect.currentframe()
    while frame and not (frame.f_globals is namespace and frame.f_code.co_name == "<module>"):
        frame = frame.f_back
    for step in steps_of(0, "".join(lines)) if frame else ():
        if frame and frame.f_lineno in step.lines:
            return "".join(lines[: step.lines[-1]])
    return "".join(lines)


def _defines(step: Step, name: str) -> bool:
    return any(
        name == ("<lambda>" if isinstance(node, ast.Lambda) else node.name)
        for node in ast.walk(step.node)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
    )


def _functions_within(value: Any, seen: set[int]) -> Iterator[FunctionType]:
    """Through wrappers of every kind: closures, `functools`, classes and their instances."""
    if not callable(value) or id(value) in seen:
        return
    seen.add(id(value))
    inner = list(getattr(value, "__dict__", {}).values())
    if isinstance(value, FunctionType):
        yield value
        for cell in value.__closure__ or ():
            with suppress(ValueError):
                inner.append(cell.cell_contents)
    elif isinstance(value, functools.partial):
        inner.append(value.func)
    elif inspect.ismethod(value):
        inner.append(value.__func__)
    for one in inner:
        yield from _functions_within(one, seen)


def _own_modules(code: str, folder: Path) -> dict[str, bytes]:
    """The loaded modules that lie in `folder`, if `code` or one of them names them."""
    nearby = {}
    for name, module in list(sys.modules.items()):
        file = inspect.getattr_static(module, "__file__", None)
        stem = name.replace(".", "/")
        for relative in (f"{stem}.py", f"{stem}/__init__.py"):
            if isinstance(file, str) and Path(file) == (folder / relative).absolute():
                nearby[relative] = name.partition(".")[0]
    files: dict[str, bytes] = {}
    words = set(re.findall(r"\w+", code)) - {"grader"}
    while wanted := [one for one, package in nearby.items() if package in words]:
        for relative in wanted:
            del nearby[relative]
            with suppress(OSError):
                files[relative] = (folder / relative).read_bytes()
                words |= set(re.findall(r"\w+", files[relative].decode("latin-1"))) - {"grader"}
    return files
