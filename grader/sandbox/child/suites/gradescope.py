"""What suites import from gradescope-utils, so that it need not be installed."""

from __future__ import annotations

import functools
import os
import sys
import types
from collections.abc import Callable
from typing import Any

_PACKAGE = "gradescope_utils.autograder_utils"


def provide(handed_in: list[str]) -> None:
    names = {os.path.basename(one) for one in handed_in}
    modules: dict[str, dict[str, Any]] = {
        "decorators": {
            **{name: _setting(name) for name in ("weight", "number", "visibility", "tags")},
            "hide_errors": lambda text="Test failed": _setting("hide_errors")(text),
            "partial_credit": lambda weight: _reporting("score", _setting("weight")(weight)),
            "leaderboard": lambda *_, **__: _reporting("leaderboard_value", lambda test: test),
        },
        "files": {
            "SUBMISSION_BASE": os.getcwd(),
            "check_submitted_files": lambda paths, base="": [
                one for one in paths if os.path.basename(one) not in names
            ],
        },
        "json_test_runner": {"JSONTestRunner": None},
    }
    for name, members in modules.items():
        module = sys.modules[f"{_PACKAGE}.{name}"] = types.ModuleType(f"{_PACKAGE}.{name}")
        vars(module).update(members)
    for name in ("gradescope_utils", _PACKAGE):
        sys.modules[name] = types.ModuleType(name)
    for name in [_PACKAGE, *(f"{_PACKAGE}.{one}" for one in modules)]:
        parent, _, child = name.rpartition(".")
        setattr(sys.modules[parent], child, sys.modules[name])


def _setting(name: str) -> Callable[..., Any]:
    def decorator(value: Any = None, *_: Any, val: Any = None) -> Callable[[Any], Any]:
        def mark(test: Any) -> Any:
            setattr(test, f"__{name}__", value if val is None else val)
            return test

        return mark

    return decorator


def _reporting(name: str, mark: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The test is given a function `set_NAME`, whose argument is kept on the test."""

    def decorate(test: Any) -> Any:
        @functools.wraps(test)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            keywords[f"set_{name}"] = functools.partial(setattr, wrapper, f"__{name}__")
            return test(*arguments, **keywords)

        return mark(wrapper)

    return decorate
