"""What code written for a notebook or a laptop expects to find around it."""

from __future__ import annotations

import builtins
import importlib
import os
import sys
import types
from collections.abc import Callable
from typing import Any

NO_INPUT = "input() was called, but nobody is there to type"


def _nothing(*arguments: Any, **keywords: Any) -> None:
    return None


class _Shell:
    """Stands for IPython's shell: magics and shell lines do nothing."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return _nothing


def _input(prompt: object = "") -> str:
    """The prompt is not shown, since it is no part of what a program prints."""
    line: str = sys.stdin.readline()
    if not line:
        raise EOFError(NO_INPUT)
    return line.removesuffix("\n")


def furnish() -> None:
    vars(builtins).update(display=_nothing, get_ipython=_Shell, input=_input)
    stand_in = types.ModuleType("grader")
    vars(stand_in).update(check=_nothing)
    sys.modules["grader"] = stand_in
    sys.argv = [""]
    sys.dont_write_bytecode = True
    if sys.platform != "win32":
        _forgive_raising_the_stack()
        for name in ("chmod", "utime"):
            _forgive_inside(os.getcwd(), name)


def _forgive_raising_the_stack() -> None:
    """A well-known recipe for deep recursion asks for a stack that is already large enough."""
    import resource

    real = resource.setrlimit

    def setrlimit(kind: int, limits: tuple[int, int]) -> None:
        if kind != resource.RLIMIT_STACK:
            real(kind, limits)

    vars(resource).update(setrlimit=setrlimit)


def _forgive_inside(scratch: str, name: str) -> None:
    """Modes and times can be changed nowhere, yet `shutil.copy` and its like try to."""
    real = getattr(os, name)

    def change(path: Any, *arguments: Any, **keywords: Any) -> None:
        try:
            real(path, *arguments, **keywords)
        except PermissionError:
            if isinstance(path, int):
                raise
            if not os.fsdecode(os.path.realpath(path)).startswith(scratch + os.sep):
                raise
            os.stat(path)

    setattr(os, name, change)


def seed() -> None:
    """Code that draws random numbers gets the same marks every time."""
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random").seed(0)
    if "random" in sys.modules:
        sys.modules["random"].seed(0)


def place_files(files: dict[str, bytes], links: dict[str, str]) -> None:
    """Put the rubric's data, then the submission's other files, in the working folder."""
    for name, target in links.items():
        _make_parents(name)
        if sys.platform == "win32":
            import shutil

            shutil.copyfile(target, name)
        else:
            os.symlink(target, name)
    for name, content in files.items():
        try:
            _make_parents(name)
            with open(name, "xb") as stream:
                stream.write(content)
        except (OSError, ValueError):
            # A name that is taken, or that this system cannot spell.
            continue


def _make_parents(name: str) -> None:
    if os.path.dirname(name):
        os.makedirs(os.path.dirname(name), exist_ok=True)
