"""This module notices what tests arrange around the code: patches, seeds and settings."""

from __future__ import annotations

import functools
import os
import sys
import types
from collections.abc import Callable, Iterator
from os import getcwd
from typing import Any
from unittest import mock

import pytest

from . import library

_ABSENT = object()
# Tests assign to these without any tool's help.
_OFTEN_ASSIGNED = {
    "builtins": ("input", "print", "open"),
    "random": ("random", "randint", "randrange", "choice", "shuffle", "uniform", "sample"),
    "time": ("sleep", "time"),
}
# Text goes to and from whichever stream the tests have in place.
_STREAMS = {("sys", "", name) for name in ("stdin", "stdout", "stderr")}
# It names the test, with its parameters.
CURRENT_TEST = "PYTEST_CURRENT_TEST"


class Surroundings:
    """This class notices what the tests patch in a library, or in one of `shared_modules`."""

    def __init__(self, shared_modules: list[str]) -> None:
        self._shared_modules = shared_modules
        # Each has its owner, its first value and the value that was last sent.
        self._watched: dict[tuple[str, str, str], list[Any]] = {}
        self._calls: list[tuple[Any, ...]] = []
        self._settings = _settings()
        self._environ = _variables()

    def watch(self) -> None:
        for module, names in _OFTEN_ASSIGNED.items():
            for name in names:
                self._notice(sys.modules[module], name, getattr(sys.modules[module], name))
        call_after(
            mock._patch,
            "__enter__",
            lambda patch: self._notice(patch.target, patch.attribute, patch.temp_original),
        )
        call_after(
            pytest.MonkeyPatch,
            "setattr",
            lambda patcher, *_, **__: self._notice(*patcher._setattr[-1]),
        )
        call_after(sys, "setrecursionlimit", lambda limit: self._calls.append(("recursion", limit)))
        for module in filter(sys.modules.__contains__, ("random", "numpy.random")):
            call_after(
                sys.modules[module], "seed", functools.partial(self._seeded, sys.modules[module])
            )

    def _seeded(self, module: Any, *arguments: Any, **keywords: Any) -> None:
        seed = [*arguments, *keywords.values()][:1]
        self._calls.append(("seed", module.__name__, *seed))

    def _notice(self, target: Any, name: str, original: Any) -> None:
        if type(target) is types.ModuleType:
            module, owner = target.__name__, ""
        elif type(target) is type:
            module, owner = target.__module__, target.__qualname__
        else:
            return
        shared = library.is_library(module) or module in self._shared_modules
        if shared and not library.is_runner(module) and (module, owner, name) not in _STREAMS:
            self._watched.setdefault((module, owner, name), [vars(target), original, original])

    def changes(self) -> Iterator[tuple[Any, ...]]:
        for place, entry in self._watched.items():
            namespace, first, sent = entry
            now = entry[2] = namespace.get(place[2], first)
            if now is not sent:
                yield ("patch", *place) if now is first else ("patch", *place, now)
        if (settings := _settings()) != self._settings:
            yield ("settings", *(None if a == b else a for a, b in zip(settings, self._settings)))  # noqa: B905
            self._settings = settings
        if (variables := _variables()) != self._environ:
            self._environ = variables
            yield "environ", tuple(pair for pair in os.environ.items() if pair[0] != CURRENT_TEST)
        while self._calls:
            yield self._calls.pop(0)


def _settings() -> tuple[Any, ...]:
    return getcwd(), tuple(sys.argv)


def _variables() -> Any:
    """Return the raw environment. Comparing `os.environ` would decode it for every message."""
    variables = vars(os.environ)["_data"].copy()
    variables.pop(CURRENT_TEST if os.name == "nt" else CURRENT_TEST.encode(), None)
    return variables


def call_after(owner: Any, name: str, then: Callable[..., None]) -> None:
    """Have `then` called with the same arguments, after each call of one of `owner`'s functions."""
    real = getattr(owner, name)

    @functools.wraps(real)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        result = real(*arguments, **keywords)
        then(*arguments, **keywords)
        return result

    setattr(owner, name, wrapper)
