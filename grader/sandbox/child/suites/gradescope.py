"""This module provides what tests import from gradescope-utils, which need not be installed."""

from __future__ import annotations

import functools
import os
import sys
import types
from collections.abc import Callable
from typing import Any

_PACKAGE = "gradescope_utils.autograder_utils"


def provide(handed_in: list[str], runner: Any = None) -> None:
    """Make the modules of gradescope-utils importable.

    `handed_in` are the submission's files, and `runner` stands for `JSONTestRunner`.
    """
    names = {os.path.basename(path) for path in handed_in}
    modules: dict[str, dict[str, Any]] = {
        "decorators": {
            **{name: _setting(name) for name in ("weight", "number", "visibility", "tags")},
            "hide_errors": lambda val="Test failed": _setting("hide_errors")(val),
            "partial_credit": lambda weight: _reporting("score", _setting("weight")(weight)),
            "leaderboard": lambda *_, **__: _reporting("leaderboard_value", _setting("ranked")(1)),
        },
        "files": {
            "SUBMISSION_BASE": os.getcwd(),
            "check_submitted_files": lambda paths, base="": [
                path for path in paths if os.path.basename(path) not in names
            ],
        },
        "json_test_runner": {"JSONTestRunner": runner},
    }
    for name, members in modules.items():
        module = sys.modules[f"{_PACKAGE}.{name}"] = types.ModuleType(f"{_PACKAGE}.{name}")
        vars(module).update(members)
    for name in ("gradescope_utils", _PACKAGE):
        sys.modules[name] = types.ModuleType(name)
    for name in [_PACKAGE, *(f"{_PACKAGE}.{module}" for module in modules)]:
        parent, _, child = name.rpartition(".")
        setattr(sys.modules[parent], child, sys.modules[name])


def _setting(name: str) -> Callable[..., Any]:
    """Make a decorator that keeps its argument on the test, as `__NAME__`."""

    def decorator(val: Any = None, *_: Any) -> Callable[[Any], Any]:
        def mark(test: Any) -> Any:
            setattr(test, f"__{name}__", val)
            return test

        return mark

    return decorator


def _reporting(name: str, mark: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make a decorator that gives a test a function `set_NAME`, and keeps that one's argument."""

    def decorate(test: Any) -> Any:
        @functools.wraps(test)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            keywords[f"set_{name}"] = functools.partial(setattr, wrapper, f"__{name}__")
            return test(*arguments, **keywords)

        return mark(wrapper)

    return decorate
